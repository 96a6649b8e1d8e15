//! Goes through the store: blesses each capture, and prunes goldens that have none.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use vpxm_base::files::{Access, FolderLock};

use super::request::{Bless, BlessDetails, BlessOutcome};
use crate::parallel::{CAPTURES_AHEAD, map_in_order};
use crate::store::{Entry, clashes, prune, swap};

impl Bless<'_> {
    /// Blesses the captures that `wanted` names, or all. One that fails does not stop the others.
    pub fn run(
        &self,
        wanted: &[String],
        mut deliver: impl FnMut(&Entry, Result<BlessOutcome>, BlessDetails),
    ) -> Result<()> {
        let golden = &self.store.golden;
        // Locking makes the folder, so check first that the call is not a mistake.
        self.ensure_work(&self.store.entries()?, wanted)?;
        let _lock = FolderLock::acquire(golden, Access::Write, self.waiting)?;
        swap::recover(golden)?;
        let all = self.store.entries()?;
        let (chosen, from) = (self.store.select(&all, wanted)?.entries, self.from);
        let chosen = match from {
            Some(report) => report.failures(&chosen, !wanted.is_empty())?,
            None => chosen.into_iter().cloned().collect(),
        };

        let mut names: BTreeSet<_> = all.iter().map(|entry| entry.name.clone()).collect();
        for entry in chosen.iter().filter(|entry| entry.capture.is_none()) {
            let outcome = self.orphan(entry);
            if matches!(outcome, Ok(BlessOutcome::Pruned)) {
                names.remove(&entry.name);
            }
            deliver(entry, outcome, BlessDetails::default());
        }
        let names = Vec::from_iter(names);
        let clashes =
            clashes(&names).into_iter().flat_map(|clash| [(clash.0, clash), (clash.1, clash)]);
        let clashes: BTreeMap<_, _> = clashes.collect();
        let bless = |(entry, path): (&'_ Entry, &'_ PathBuf)| {
            let mut details = BlessDetails::default();
            let outcome = match (&entry.fault, clashes.get(&*entry.name)) {
                (Some(fault), _) => Err(anyhow!("{fault}")),
                (_, Some((one, other, how))) => Err(anyhow!(
                    "the goldens of {one} and {other} would overlap: {how}; --prune removes those without a capture"
                )),
                _ => match from {
                    Some(report) => self.accept(report, entry, path, &mut details),
                    None => self.record(entry, path, &mut details),
                },
            };
            Ok((entry.clone(), outcome.map(|()| BlessOutcome::Blessed), details))
        };
        let captures = chosen.iter().filter_map(|entry| Some(Ok((entry, entry.capture.as_ref()?))));
        map_in_order(self.jobs, CAPTURES_AHEAD, captures, bless, |(entry, outcome, details)| {
            deliver(&entry, outcome, details);
            Ok(())
        })?;
        // What cannot be tidied now is tidied by the next run.
        let _ = swap::recover(golden);
        Ok(())
    }

    /// Refuses a run that has nothing to do, or that would prune because `--captures` was mistyped.
    fn ensure_work(&self, all: &[Entry], wanted: &[String]) -> Result<()> {
        let selected = self.store.select(all, wanted)?;
        if !self.prune || wanted.is_empty() {
            selected.has_captures?;
        }
        if self.prune && !self.force {
            self.store.ensure_safe_to_prune(all, &selected.entries, wanted)?;
        }
        Ok(())
    }

    fn orphan(&self, entry: &Entry) -> Result<BlessOutcome> {
        let was_checked = self.from.is_some_and(|it| it.had_capture(&entry.name));
        let Some(folder) = entry.goldens.as_deref().filter(|_| !was_checked) else {
            bail!("the capture that was checked is not in {}", self.store.captures.display());
        };
        if self.prune {
            entry.options().context("cannot tell whether it is external, so it stays")?;
        }
        Ok(match (entry.is_external(), self.prune) {
            (true, _) => BlessOutcome::Skipped("the external capture is absent"),
            (_, false) => {
                BlessOutcome::Skipped("its goldens have no capture; --prune removes them")
            }
            _ => prune(&self.store.golden, folder).map(|()| BlessOutcome::Pruned)?,
        })
    }
}
