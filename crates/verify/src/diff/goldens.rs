//! Compares two golden stores: every frame's hash, the settings and the profiles.
//!
//! A picture is a key frame of either store, or is drawn again from the capture that was blessed. Either
//! way it counts only if it has the stored hash.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::Itertools;
use vpxm_base::files::{folder_of, relative_name};
use vpxm_base::text::shortened;
use vpxm_image::{Correction, PixelHash, frame_file};
use vpxm_replay::{FrameSet, Player};
use vpxm_wire::capture::Capture;
use vpxm_wire::protocol::Profile;

use super::folders::{Folder, ensure_named_frames, left_out, on_one_side};
use super::pairs::Series;
use super::series::Comparison;
use crate::judge::Source;
use crate::render::open_capture;
use crate::store::{
    Entry, GoldenStore, ORIGINS, Origins, PROFILE, SNAPSHOT, Snapshot, store_files, stored_profile,
};
use crate::verdict::{Shortlist, Verdict};

/// One capture's goldens.
struct Goldens<'a> {
    folder: &'a Path,
    snapshot: Snapshot,
    profile: Option<Profile>,
    capture_hash: Option<u128>,
}

impl Folder {
    /// The folders of goldens, by their paths below this one.
    pub(super) fn goldens(&self) -> BTreeMap<String, &Path> {
        // Goldens that have lost their snapshot must not pass as a few pictures.
        let is_ours = |file: &&PathBuf| {
            file.ends_with(SNAPSHOT)
                || file.ends_with(ORIGINS) && Origins::read(folder_of(file)).is_some()
        };
        let folders = self.others.iter().filter(is_ours).map(|it| folder_of(it));
        folders.map(|folder| (relative_name(&self.root, folder), folder)).collect()
    }
}

impl Comparison<'_> {
    pub(super) fn stores(
        &self,
        top_name: &str,
        sides: [&Folder; 2],
        deliver: &mut dyn FnMut(Verdict) -> Result<()>,
    ) -> Result<()> {
        ensure!(
            self.judge.correction == Correction::default(),
            "goldens are compared by their hashes, to which no correction applies"
        );
        if let Some(folder) = self.captures {
            ensure!(folder.is_dir(), "--captures: {} is not a folder", folder.display());
        }
        let (stores, mut known) = (sides.map(Folder::goldens), BTreeSet::new());
        let captures = Vec::from_iter(sides.iter().flat_map(|side| self.captures_of(&side.root)));
        for name in BTreeSet::from_iter(stores.iter().flat_map(BTreeMap::keys)) {
            let folders = stores.each_ref().map(|store| store.get(name).copied());
            for folder in folders.into_iter().flatten() {
                known.extend(store_files(folder)?);
            }
            let name = if name.is_empty() { top_name } else { name };
            let verdict = match folders {
                [Some(old), Some(new)] => self.goldens(name, [old, new], &captures),
                [_, Some(new)] => self.added(name, new),
                [_, None] => Ok(on_one_side(name, true)),
            };
            deliver(verdict.unwrap_or_else(|error| Verdict::of_error(name, &error)))?;
        }
        let others = sides.iter().flat_map(|side| side.files()).filter(|it| !known.contains(*it));
        left_out(others, "no part of the goldens").into_iter().try_for_each(deliver)
    }

    /// Those of the nearest `captures` folder beside or above `root`. Without any, there are fewer pictures.
    fn captures_of(&self, root: &Path) -> Vec<Entry> {
        let root = root.canonicalize().unwrap_or_default();
        let mut above = root.ancestors().skip(1).map(|folder| folder.join(GoldenStore::CAPTURES));
        let folder = self.captures.map(PathBuf::from).or_else(|| above.find(|it| it.is_dir()));
        folder.and_then(|it| GoldenStore::new(it, &root).entries().ok()).unwrap_or_default()
    }

    fn goldens(&self, name: &str, folders: [&Path; 2], captures: &[Entry]) -> Result<Verdict> {
        let sides = [&Goldens::read(folders[0])?, &Goldens::read(folders[1])?];
        ensure_named_frames(sides.iter().flat_map(|it| it.snapshot.hashes.keys()), &self.frames)?;
        let paths = folders.map(|folder| folder.canonicalize().unwrap_or_default());
        let named = captures.iter().filter(|it| paths.iter().any(|path| path.ends_with(&it.name)));
        let captures = Vec::from_iter(named.filter_map(|it| it.capture.as_deref()).dedup());
        let series = |sides| self.golden_series(sides, &captures);
        let mut verdict = self.series(name, [series(sides)?, series([sides[1], sides[0]])?]);

        let mut changed = Vec::new();
        let [old, new] = sides.map(Goldens::description);
        for ((what, old), (_, new)) in old.into_iter().zip(new).filter(|(old, new)| old != new) {
            let [old, new] = [&old - &new, &new - &old].map(|lines| match lines.is_empty() {
                true => "none".into(),
                false => shortened(&lines.iter().join(", "), 400).to_string(),
            });
            verdict.notes.push(format!("{what}: {old} -> {new}"));
            changed.push(what);
        }
        verdict.problem =
            (!changed.is_empty()).then(|| format!("{} changed", changed.join(" and ")));
        if sides[0].capture_hash.zip(sides[1].capture_hash).is_some_and(|(old, new)| old != new) {
            verdict.notes.push("the capture's bytes changed".into());
        }
        if !verdict.unpictured.is_empty() {
            let why = "a frame is shown only where each side stores its picture, or its blessed capture is at hand and draws it again";
            verdict.notes.push(why.into());
        }
        let tolerance = &sides[1].snapshot.options.tolerance;
        if !tolerance.is_exact() && self.judge.tolerance.is_exact() && verdict.worst().is_some() {
            verdict
                .notes
                .push(format!("every changed pixel counts here; `check` forgives {tolerance}"));
        }
        // After a skipped frame, B's frames go by A's numbers.
        if self.skipped.iter().all(FrameSet::is_empty) {
            self.show_added(sides[1], &verdict.extra.clone(), &mut verdict)?;
        }
        Ok(Verdict { needed: None, ..verdict })
    }

    fn added(&self, name: &str, folder: &Path) -> Result<Verdict> {
        let goldens = Goldens::read(folder)?;
        let Snapshot { options, frame_count, .. } = &goldens.snapshot;
        let mut verdict = Verdict { frames: *frame_count, ..on_one_side(name, false) };
        verdict.notes.extend(options.unusual().map(|it| format!("the settings: {it}")));
        self.show_added(&goldens, &self.frames.with_last_numbered(*frame_count), &mut verdict)?;
        Ok(verdict)
    }

    /// Shows the key frames among `frames`, which the old side lacks, as far as there is room.
    fn show_added(
        &self,
        new: &Goldens<'_>,
        frames: &FrameSet,
        verdict: &mut Verdict,
    ) -> Result<()> {
        let mut shortlist =
            Shortlist::new(self.max_findings.saturating_sub(verdict.findings.len()));
        let keys = new.pictures().filter(|(frame, ..)| frames.has(*frame));
        keys.for_each(|(frame, hash, file)| shortlist.offer(frame, 0, (hash, file)));
        let mut sound = Vec::new();
        for (frame, (hash, file)) in shortlist.finish(true) {
            let source = Source { hash: Some(hash), ..Source::file(file) };
            match source.load(self.judge.alpha, &mut self.engine.worker()) {
                (_, Some(fault)) => verdict.add_corrupt(frame, fault),
                (picture, None) => sound.push((frame, Source { picture, ..source })),
            }
        }
        verdict.findings.extend(self.judge.show_new(sound, self.pictures, self.engine)?);
        verdict.findings.sort_by_key(|finding| finding.frame);
        Ok(())
    }

    /// The frames of `ours`. Only those that `theirs` has with another hash are given a way to be drawn.
    fn golden_series<'a>(
        &self,
        [ours, theirs]: [&'a Goldens<'a>; 2],
        captures: &[&Path],
    ) -> Result<Series<'a>> {
        let Snapshot { options, frame_count, hashes } = &ours.snapshot;
        let frames = self.frames.with_last_numbered(*frame_count);
        let hashes = hashes.iter().filter(move |(frame, _)| frames.has(**frame));
        let differs =
            |(frame, hash): &_| theirs.snapshot.hashes.get(*frame).is_some_and(|it| it != *hash);
        let differing = FrameSet::of(hashes.clone().filter(differs).map(|(&frame, _)| frame));
        let mut scenes =
            self.replay(ours, &differing, captures)?.map(|it| it.select(differing.clone()));
        let keys = ours.snapshot.key_frames();
        let pictures = theirs.pictures().chain(ours.pictures());
        let pictures = BTreeMap::from_iter(pictures.map(|(_, hash, file)| (hash.0, file)));
        Ok(Box::new(hashes.map(move |(&frame, &hash)| {
            let file = keys.has(frame).then(|| ours.folder.join(frame_file(frame)));
            let mut source = Source { hash: Some(hash), file, ..Source::default() };
            if differing.has(frame) {
                source.file = source.file.or_else(|| pictures.get(&hash.0).cloned());
                // The user's renderer may read what we cannot, and the hashes still tell what changed.
                let scene = scenes.as_mut().and_then(Iterator::next);
                let scene = scene.filter(|it| it.is_ok() || options.own_decoder).transpose()?;
                source.scene = scene.map(|scene| (scene, options.settings));
                source.is_foreign = options.own_renderer && source.scene.is_some();
            }
            Ok((frame, source))
        })))
    }

    /// A player of the capture that was blessed, if it is among `captures` and there are `frames` to draw.
    fn replay(
        &self,
        goldens: &Goldens<'_>,
        frames: &FrameSet,
        captures: &[&Path],
    ) -> Result<Option<Player>> {
        let options = &goldens.snapshot.options;
        let hash = |path: &Path| Capture::open(path).ok()?.content_hash().ok();
        let is_blessed =
            |path: &&&Path| goldens.capture_hash.is_some_and(|it| Some(it) == hash(path));
        let Some(path) = captures.iter().filter(|_| !frames.is_empty()).find(is_blessed) else {
            return Ok(None);
        };
        // A profile from before the decoder stays in the store, and has no part in its goldens.
        let player = match (options.own_decoder, &goldens.profile, self.decoder) {
            (false, Some(profile), _) => {
                Player::with_profile(&Capture::open(path)?, profile.clone())?
            }
            (true, _, Some(decoder)) => Player::new(&open_capture(path, Some(decoder), frames)?)?,
            _ => return Ok(None),
        };
        Ok(Some(player.keep_going(options.keep_going).view(options.view)))
    }
}

impl<'a> Goldens<'a> {
    fn read(folder: &'a Path) -> Result<Self> {
        let profile =
            folder.join(PROFILE).exists().then(|| stored_profile::read(folder)).transpose()?;
        let capture_hash = Origins::read(folder).map(|origins| origins.capture);
        Ok(Self { folder, snapshot: Snapshot::read(folder)?, profile, capture_hash })
    }

    /// Each key frame, with its hash and its file.
    fn pictures(&self) -> impl Iterator<Item = (u64, PixelHash, PathBuf)> {
        let keys = self.snapshot.key_frames();
        let hashes = self.snapshot.hashes.iter().filter(move |(frame, _)| keys.has(**frame));
        hashes.map(|(&frame, &hash)| (frame, hash, self.folder.join(frame_file(frame))))
    }

    /// All but the hashes, in parts, as lines that stand alone. A profile's comments and spelling do not count.
    fn description(&self) -> [(&'static str, BTreeSet<String>); 3] {
        let profile = self.profile.as_ref().map(Profile::to_toml).unwrap_or_default();
        let lines = profile.lines().filter(|line| !line.is_empty()).scan("", |table, line| {
            *table = if line.starts_with('[') { line } else { table };
            Some(if line == *table { line.into() } else { format!("{table} {line}").trim().into() })
        });
        [
            ("the settings", self.snapshot.options.to_string().lines().map(Into::into).collect()),
            ("the profile", lines.collect()),
            ("the number of frames", [self.snapshot.frame_count.to_string()].into()),
        ]
    }
}
