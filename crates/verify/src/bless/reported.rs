//! Makes goldens of what a check drew, as its report tells.
//!
//! A report may come from anyone. It chooses no path, and changes no stored setting: its names are only
//! looked up among the store's own, and its pictures are decoded, held to their hashes and encoded again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use vpxm_image::Picture;
use vpxm_replay::FrameSet;
use vpxm_wire::capture::Capture;
use vpxm_wire::protocol::Profile;

use super::request::{Bless, BlessDetails};
use super::update::Update;
use crate::store::{Entry, GoldenOptions, Snapshot, objections_to, stored_picture, stored_profile};
use crate::verdict::{Objection, Recording, Status, Verdict};

/// The report of a whole check.
pub struct Reported<'a> {
    /// By name.
    pub verdicts: BTreeMap<String, Verdict>,
    pub folder: &'a Path,
    /// Where that keeps the new picture of a capture's frame.
    pub picture: fn(&Path, &str, u64) -> PathBuf,
}

impl Reported<'_> {
    /// The failures among `chosen`. If no capture was named, also those that this store has never heard of.
    pub(super) fn failures(&self, chosen: &[&Entry], is_named: bool) -> Result<Vec<Entry>> {
        let mut entries = BTreeMap::new();
        for name in self.verdicts.keys().filter(|_| !is_named) {
            entries.insert(name, Entry { name: name.clone(), ..Entry::default() });
        }
        entries.extend(chosen.iter().map(|&entry| (&entry.name, entry.clone())));
        entries.retain(|&name, _| {
            self.verdicts.get(name).map_or(is_named, |it| it.status() > Status::Passed)
        });
        ensure!(
            !entries.is_empty(),
            "there is nothing to accept: the report shows no such failure"
        );
        Ok(entries.into_values().collect())
    }

    /// Whether the check had this capture, and so may have new goldens for it.
    pub(super) fn had_capture(&self, name: &str) -> bool {
        self.verdicts.get(name).is_some_and(|it| it.recording.is_some() || it.error.is_some())
    }

    /// What the check drew, if the goldens are still those that it compared with.
    fn recording(&self, entry: &Entry) -> Result<&Recording> {
        let verdict = self.verdicts.get(&entry.name).context("the report does not have it")?;
        if let Some(error) = &verdict.error {
            bail!("its check was incomplete: {error}");
        }
        let recording = verdict.recording.as_ref().context(
            "the report holds no new goldens for it: its notes say why, unless an older vpxm wrote it",
        )?;
        let snapshot = entry.goldens.as_deref().map(Snapshot::read).transpose()?;
        ensure!(
            snapshot.map(|it| it.fingerprint()) == verdict.goldens_hash,
            "its goldens or their settings are no longer those that were checked"
        );
        Ok(recording)
    }
}

impl Bless<'_> {
    pub(super) fn accept(
        &self,
        report: &Reported<'_>,
        entry: &Entry,
        path: &Path,
        details: &mut BlessDetails,
    ) -> Result<()> {
        let recording = report.recording(entry)?;
        let (basis, count) = (&recording.basis, recording.frame_count);
        let capture = Capture::open(path)?.content_hash()?;
        ensure!(
            format!("{capture:032x}") == basis.capture,
            "{} is no longer the capture that was checked",
            path.display()
        );
        let checked = GoldenOptions::parse(&basis.settings).context("the report's settings")?;
        let as_checked = |options: &mut GoldenOptions| {
            if entry.goldens.is_none() {
                *options = GoldenOptions { external: false, ..checked.clone() };
                (self.revise)(options);
            }
            (options.own_renderer, options.own_decoder) =
                (checked.own_renderer, checked.own_decoder);
            options.chosen_profile = checked.chosen_profile;
            options.keep_going |= checked.keep_going;
        };
        let update = Update::begin(self, entry, &as_checked, &mut details.remarks)?;
        let (options, home) = (&update.options, &update.home);
        ensure!(
            *options == GoldenOptions { external: options.external, ..checked },
            "the settings are not those that were checked; `check --new` chooses those of a capture with no goldens"
        );
        if let (None, Some(settings)) = (&entry.goldens, options.unusual()) {
            details.remarks.push(format!("its settings are those of the report: {settings}"));
        }
        ensure!(
            stored_profile::fingerprint(home) == basis.stored_profile,
            "its stored profile is no longer the one that was checked"
        );
        let profile = basis.profile.as_deref().map(Profile::parse).transpose();
        let profile = profile.context("the report's profile")?;

        let (chosen, given) = (options.frames.with_last_numbered(count), recording.frames.keys());
        ensure!(
            chosen.numbers().take_while(|&frame| frame < count).eq(given.clone().copied())
                && given.len() > 0
                && u32::try_from(count).is_ok()
                && profile.is_none() == options.own_decoder,
            "the report's account of it is incomplete"
        );
        let keys = options.key_frames(&FrameSet::of(given.copied()));
        let is_new =
            |&key: &u64| stored_picture(home, key, recording.frames[&key].pixels).is_none();
        let pictures = FrameSet::of(keys.numbers().filter(is_new));
        let mut objections = recording.objections.clone();
        objections.extend(objections_to(home, count, &pictures)?);
        Objection::raise(objections, self.force)?;
        for frame in pictures.numbers() {
            let file = (report.picture)(report.folder, &entry.name, frame);
            let lack =
                || format!("neither the store nor the report has a sound picture of frame {frame}");
            let picture = Picture::read(&file).with_context(lack)?;
            let image =
                picture.as_plain().filter(|it| it.hash() == recording.frames[&frame].pixels);
            options.tolerance.ensure_can_fail(picture.size())?;
            update.stage_picture(frame, image.with_context(lack)?)?;
        }
        update.commit(recording, capture, basis.scene_version, profile.as_ref(), details)
    }
}
