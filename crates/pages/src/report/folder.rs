//! The folder that a report is written to. Only files that a report made are replaced or removed.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use vpxm_base::files;
use vpxm_base::files::{Access, FolderLock, ensure_no_links, lies_within};
use vpxm_verify::Verdict;

use super::names::{IMAGES, golden_path, is_picture_file, picture_path, script_path, stem};
use super::{MARK, Report, junit, markdown, page};

pub(super) const JSON: &str = "report.json";
const DOCUMENTS: [&str; 4] = ["index.html", "junit.xml", "summary.md", JSON];

pub struct ReportFolder {
    path: PathBuf,
    _lock: FolderLock,
}

impl ReportFolder {
    /// Makes the folder, keeps other runs out of it, and withdraws its earlier verdict.
    pub fn open(path: &Path, waiting: &dyn Fn(&Path)) -> Result<Self> {
        let lock = FolderLock::acquire(path, Access::Write, waiting)?;
        remove_documents(path)?;
        ensure_no_links(path, &path.join(IMAGES))?;
        for document in DOCUMENTS.map(|name| path.join(name)) {
            ensure_no_links(path, &document)?;
            ensure!(
                !document.exists(),
                "will not replace {}, which is not from a vpxm report; choose another --out",
                document.display()
            );
        }
        Ok(Self { path: path.into(), _lock: lock })
    }

    /// Removes the verdict of an earlier run, if there is one. A run does this before anything that
    /// can fail, so that one which stops early cannot be taken to have passed.
    pub fn withdraw(path: &Path, waiting: &dyn Fn(&Path)) -> Result<()> {
        if !Self::holds_report(path) {
            return Ok(());
        }
        let _lock = FolderLock::acquire(path, Access::Write, waiting)?;
        remove_documents(path)
    }

    /// Whether the folder has any file of a report, whole or withdrawn.
    pub fn holds_report(path: &Path) -> bool {
        DOCUMENTS.iter().any(|name| is_ours(&path.join(name))) || pictures(path).next().is_some()
    }

    /// Whether a report in `folder` would replace or remove `file`.
    pub fn would_touch(folder: &Path, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        is_picture_file(&name) && lies_within(file, &folder.join(IMAGES))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Moves the verdict's pictures from memory to disk.
    pub fn store_pictures(&self, verdict: &mut Verdict) -> Result<()> {
        for finding in &mut verdict.findings {
            let (stem, pngs) =
                (stem(&verdict.name, finding.frame), std::mem::take(&mut finding.pngs));
            for (view, png) in &pngs {
                let path = picture_path(&stem, *view);
                files::write(&self.path.join(&path), png)?;
                finding.pictures.insert(*view, path);
            }
            files::write(&self.path.join(script_path(&stem)), page::script(&pngs).as_bytes())?;
        }
        Ok(())
    }

    /// Where the report in `folder` keeps a key frame's new picture.
    pub fn golden_file(folder: &Path, name: &str, frame: u64) -> PathBuf {
        folder.join(golden_path(name, frame))
    }

    /// Writes the four documents, and removes the pictures of earlier reports.
    pub fn write(&self, report: &Report) -> Result<()> {
        let texts = [
            page::render(report),
            junit::render(report)?,
            markdown::render(report),
            report.to_json(),
        ];
        for (name, text) in DOCUMENTS.iter().zip(texts) {
            files::write(&self.path.join(name), text.as_bytes())?;
        }
        let mut wanted = BTreeSet::new();
        for verdict in &report.verdicts {
            let keys = verdict.recording.iter().flat_map(|it| it.pictures.numbers());
            wanted.extend(keys.map(|frame| golden_path(&verdict.name, frame)));
            for finding in &verdict.findings {
                wanted.insert(script_path(&stem(&verdict.name, finding.frame)));
                wanted.extend(finding.pictures.values().cloned());
            }
        }
        let mut stale = pictures(&self.path).filter(|picture| !wanted.contains(picture));
        stale.try_for_each(|picture| files::remove(&self.path.join(picture)))
    }
}

/// `report.json` is written last and removed first, as `merge` trusts it.
fn remove_documents(folder: &Path) -> Result<()> {
    let documents = DOCUMENTS.iter().rev().map(|name| folder.join(name));
    documents.filter(|it| !it.is_symlink() && is_ours(it)).try_for_each(|it| files::remove(&it))
}

fn is_ours(document: &Path) -> bool {
    memchr::memmem::find(&files::first_bytes(document, 100), MARK.as_bytes()).is_some()
}

/// The paths within `folder` of the pictures that reports have left there.
fn pictures(folder: &Path) -> impl Iterator<Item = String> {
    let entries = fs::read_dir(folder.join(IMAGES)).into_iter().flatten().flatten();
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    names.filter(|name| is_picture_file(name)).map(|name| format!("{IMAGES}/{name}"))
}
