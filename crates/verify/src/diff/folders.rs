//! Compares two folders of pictures: their series by frame, and their other files by name.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use vpxm_image::ImageFolder;
use vpxm_replay::FrameSet;

use super::pairs::Series;
use super::series::Comparison;
use crate::judge::Source;
use crate::verdict::Verdict;

/// By the path below the side's own.
pub type Folders = BTreeMap<String, ImageFolder>;

impl Comparison<'_> {
    pub(super) fn folders(
        &self,
        top_name: &str,
        mut sides: [Folders; 2],
        deliver: &mut dyn FnMut(Verdict) -> Result<()>,
    ) -> Result<()> {
        let frames = self.frames.clone().unwrap_or_else(FrameSet::all);
        for folder in sides.iter().flat_map(|side| side.keys().cloned()).collect::<BTreeSet<_>>() {
            let mut listings =
                sides.each_mut().map(|side| side.remove(&folder).unwrap_or_default());
            if listings.iter().any(|it| it.numbered.is_empty() && !it.named.is_empty()) {
                listings.iter_mut().for_each(ImageFolder::name_all);
            }
            if listings.iter().any(|it| !it.numbered.is_empty()) {
                let name = if folder.is_empty() { top_name } else { &folder };
                let mut verdict =
                    self.series(name, listings.each_ref().map(|it| series_of(it, &frames)));
                if let Err(error) = ensure_named_frames(&listings.each_ref(), &frames) {
                    verdict.error = Some(error.to_string());
                }
                deliver(with_counting_hint(verdict))?;
            }
            for file in listings.iter().flat_map(|it| it.named.keys()).collect::<BTreeSet<_>>() {
                let name =
                    if folder.is_empty() { file.clone() } else { format!("{folder}/{file}") };
                deliver(match listings.each_ref().map(|it| it.named.get(file)) {
                    [Some(expected), Some(actual)] => self.files(&name, [expected, actual]),
                    [expected, _] => {
                        let side = if expected.is_some() { "first" } else { "second" };
                        Verdict {
                            problem: Some(format!("only the {side} folder has it")),
                            ..Verdict::new(&name)
                        }
                    }
                })?;
            }
        }
        Ok(())
    }
}

pub fn series_of<'a>(listing: &'a ImageFolder, frames: &FrameSet) -> Series<'a> {
    let frames =
        frames.with_last_numbered(listing.numbered.keys().next_back().map_or(0, |last| last + 1));
    let wanted = listing.numbered.iter().filter(move |(frame, _)| frames.has(**frame));
    Box::new(wanted.map(|(&frame, path)| Ok((frame, Source::file(path)))))
}

pub fn with_counting_hint(mut verdict: Verdict) -> Verdict {
    let (unmatched, last) = ([&verdict.lost, &verdict.extra], verdict.frames.saturating_sub(1));
    if last > 0 && [0, last].iter().all(|&end| unmatched.contains(&&FrameSet::of([end]))) {
        verdict.add_note("if one side's files count from 1, say so with --first-number".into());
    }
    verdict
}

/// Refuses `frames` if it names one that none of `listings` has. An open range names only its start.
pub fn ensure_named_frames(listings: &[&ImageFolder], frames: &FrameSet) -> Result<()> {
    let Some(highest) = frames.highest_named() else { return Ok(()) };
    let last = listings.iter().filter_map(|it| it.numbered.keys().next_back()).max();
    if let Some(last) = last.filter(|&&last| highest > last) {
        bail!("there is no frame {highest}: the last file is frame {last}");
    }
    let is_absent = |number: &u64| !listings.iter().any(|it| it.numbered.contains_key(number));
    match frames.numbers().take_while(|&number| number <= highest).find(is_absent) {
        Some(number) => bail!("there is no frame {number}: no file has that number"),
        None => Ok(()),
    }
}
