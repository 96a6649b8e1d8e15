//! Goes through the store, and gives a verdict for every capture and every set of goldens. It writes nothing.

use std::path::Path;

use anyhow::{Result, bail};
use twox_hash::XxHash3_64;

use super::job::CheckJob;
use super::request::{Check, Checked};
use crate::capture::Capture;
use crate::files::{Access, FolderLock};
use crate::replay::Player;
use crate::verify::store::{Entry, Snapshot};
use crate::verify::verdict::{Status, Verdict};

impl Check<'_> {
    /// Checks the captures that `wanted` names, or all. One that fails does not stop the others.
    pub fn run(
        &self,
        wanted: &[String],
        mut deliver: impl FnMut(&Entry, Checked) -> Result<()>,
    ) -> Result<()> {
        let _lock = FolderLock::acquire(&self.store.golden, Access::Read, self.waiting)?;
        let all = self.store.entries()?;
        let selected = self.store.select(&all, wanted)?;
        // If every capture is external and absent, list them as skipped before failing.
        let (has_work, chosen) = (selected.ensure_captures(), selected.entries);
        if has_work.is_err() && !chosen.iter().all(|entry| entry.is_external()) {
            return has_work;
        }
        let mut dealt = 0;
        for entry in chosen {
            let mut checked = Checked { verdict: Verdict::new(&entry.name), ..Checked::default() };
            if let Err(error) = self.entry(entry, &mut dealt, &mut checked) {
                checked.verdict.set_error(&error);
            }
            if checked.verdict.status() == Status::Failed {
                checked.verdict.accept = Some(self.accept_command(entry, &checked.verdict));
            }
            deliver(entry, checked)?;
        }
        has_work
    }

    fn entry(&self, entry: &Entry, dealt: &mut u64, checked: &mut Checked) -> Result<()> {
        let verdict = &mut checked.verdict;
        if let Some(fault) = &entry.fault {
            bail!("{fault}");
        }
        let Some(folder) = &entry.goldens else {
            let path = entry.capture.as_ref().expect("an entry has a capture or goldens");
            let mut player = Player::new(&Capture::open(path)?)?.keep_going(self.keep_going);
            if player.next().transpose()?.is_none() {
                bail!("the capture has no frames");
            }
            verdict.problem = Some("it has no goldens".into());
            return Ok(());
        };
        let mut snapshot = Snapshot::read(folder)?;
        let dealt_before = std::mem::replace(dealt, *dealt + snapshot.frame_count());
        let hash = XxHash3_64::oneshot(snapshot.to_string().as_bytes());
        verdict.goldens_hash = Some(format!("{hash:016x}"));
        match &entry.capture {
            Some(path) => {
                snapshot.options.keep_going |= self.keep_going;
                let job = CheckJob::new(self, path, folder, snapshot)?;
                checked.drawn = Some(job.run(dealt_before, verdict, &mut checked.diagnostics)?);
            }
            None if snapshot.options.external => {
                verdict.skipped = Some("the external capture is absent".into())
            }
            None => verdict.problem = Some("its goldens have no capture".into()),
        }
        Ok(())
    }

    fn accept_command(&self, entry: &Entry, verdict: &Verdict) -> String {
        let profile = self.profile.map(Path::to_string_lossy);
        let mut options = Vec::new();
        if entry.capture.is_none() {
            options.push("--prune");
        } else {
            options.extend(profile.iter().flat_map(|profile| ["--profile", profile]));
            options.extend(self.renderer.iter().flat_map(|it| ["--renderer", it.as_str()]));
            options.extend(self.keep_going.then_some("--keep-going"));
            options.extend((!verdict.lost.is_empty()).then_some("--force"));
        }
        self.store.bless_command(&options, &entry.name)
    }
}
