//! Joins the reports of shards into the one that a single run would have given.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use vpxm_base::files::{self, ensure_no_links};
use vpxm_base::text::cannot_read;
use vpxm_verify::{Shard, Shortlist, Status, Verdict};

use super::names::{golden_path, picture_path, stem};
use super::{Job, Report};

/// Every shard of one run, in order, each with its folder.
pub struct Shards<'a>(Vec<(&'a PathBuf, Report)>);

impl<'a> Shards<'a> {
    pub fn read(folders: &'a [PathBuf]) -> Result<Self> {
        let read = |folder: &'a PathBuf| Ok((folder, Report::read(folder)?));
        let mut shards = folders.iter().map(read).collect::<Result<Vec<_>>>()?;
        shards.sort_by_key(|(_, report)| report.shard.index());
        ensure_one_run(&shards)?;
        Ok(Self(shards))
    }

    /// The report that the joined verdicts belong in.
    pub fn empty_report(&self) -> Report {
        Report::new(Job::Check, Shard::WHOLE, self.0[0].1.max_findings)
    }

    /// Hands `deliver` each capture's whole verdict, with its findings' pictures in memory. Those of
    /// new key frames are copied to the report in `out`.
    pub fn join(
        mut self,
        out: &Path,
        mut deliver: impl FnMut(Verdict) -> Result<()>,
    ) -> Result<()> {
        for index in 0..self.0[0].1.verdicts.len() {
            let mut shortlist = Shortlist::new(self.0[0].1.max_findings);
            let mut parts = Vec::new();
            for (folder, report) in &mut self.0 {
                let mut part = std::mem::take(&mut report.verdicts[index]);
                for finding in part.findings.drain(..) {
                    shortlist.offer(finding.frame, finding.weight(), (*folder, finding));
                }
                for frame in part.recording.iter().flat_map(|it| it.pictures.numbers()) {
                    let path = golden_path(&part.name, frame);
                    files::write(&out.join(&path), &read_picture(folder, &path)?)?;
                }
                parts.push(part);
            }
            let mut verdict = parts.into_iter().reduce(Verdict::joined).expect("there is a shard");
            verdict.inputs.clear();
            if verdict.status() != Status::Failed {
                (verdict.recording, verdict.invocations, verdict.accept) = (None, None, None);
            }
            let is_new = verdict.goldens_hash.is_none();
            for (folder, mut finding) in shortlist.finish(is_new).into_values() {
                // The paths are worked out again: a report from elsewhere may not choose what we read.
                for view in std::mem::take(&mut finding.pictures).into_keys() {
                    let path = picture_path(&stem(&verdict.name, finding.frame), view);
                    finding.pngs.insert(view, read_picture(folder, &path)?);
                }
                verdict.findings.push(finding);
            }
            deliver(verdict)?;
        }
        Ok(())
    }
}

/// A link could bring any file of this machine into the merged report, and a pipe might never end.
fn read_picture(folder: &Path, picture: &str) -> Result<Vec<u8>> {
    let path = folder.join(picture);
    ensure_no_links(folder, &path)?;
    ensure!(path.is_file(), "{} is missing, or is not a plain file", path.display());
    fs::read(&path).with_context(|| cannot_read(&path))
}

/// Each shard must be there once, and all must have seen the same captures and goldens.
fn ensure_one_run(shards: &[(&PathBuf, Report)]) -> Result<()> {
    let count = shards.first().context("there is no report to merge")?.1.shard.count();
    for [(one_folder, one), (other_folder, other)] in shards.array_windows() {
        let both = format!("{} and {}", one_folder.display(), other_folder.display());
        let (a, b) = (one.shard, other.shard);
        ensure!(a.count() == b.count(), "{both} are shards {a} and {b}, of different runs");
        ensure!(a != b, "{both} are both shard {a}");
        let same_captures =
            one.verdicts.iter().map(|it| &it.name).eq(other.verdicts.iter().map(|it| &it.name));
        ensure!(same_captures, "{both} did not check the same captures");
        for (one, other) in one.verdicts.iter().zip(&other.verdicts) {
            let name = &one.name;
            ensure!(
                one.goldens_hash == other.goldens_hash,
                "{both} had different goldens for {name}"
            );
            ensure!(one.skipped == other.skipped, "only one of {both} had the capture {name}");
            // A shard that could not read an input has an error to tell, which says more.
            let mut inputs = one.inputs.keys().chain(other.inputs.keys());
            if one.error.is_none()
                && other.error.is_none()
                && let Some(input) =
                    inputs.find(|&key| one.inputs.get(key) != other.inputs.get(key))
            {
                bail!("{both} did not have the same {input} for {name}; run the shards again");
            }
        }
    }
    let present = |index: &u32| shards.iter().any(|(_, report)| report.shard.index() == *index);
    let missing: Vec<_> =
        (1..=count).filter(|it| !present(it)).take(10).map(|it| format!("{it}/{count}")).collect();
    if !missing.is_empty() {
        bail!("the report of shard {} is missing, so there is no verdict", missing.join(", "));
    }
    Ok(())
}
