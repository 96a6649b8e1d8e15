//! Random sequences of commands and accidents, against a simple model of the store.
//!
//! Nothing may pass where pixels differ, and no golden may be lost without `--force` or a rightful
//! `--prune`. The seeds fix the steps; only the moment at which a kill lands varies.

use std::collections::{BTreeMap, BTreeSet};
use std::process::{Command, Stdio};
use std::time::Instant;

use fastrand::Rng;
use vpxm::{GoldenStore, PixelHash};
use vpxm_verify::Snapshot;

use super::{Project, recoloured};
use crate::support::{BINARY, BLUE, GREEN, RED, for_seeds};

const NAMES: [&str; 4] = ["a", "b", "night/c", "night/d"];
const COLOURS: [[f32; 3]; 3] = [RED, GREEN, BLUE];

/// Each frame's index into [`COLOURS`].
type Frames = Vec<usize>;

#[derive(Clone, Debug, PartialEq)]
struct Recording {
    ending: &'static str,
    bytes: Vec<u8>,
    /// The whole frames among the bytes; none if the file is unusable.
    frames: Frames,
}

#[derive(Clone, Default, PartialEq)]
struct Model {
    captures: BTreeMap<&'static str, Recording>,
    goldens: BTreeMap<String, Frames>,
}

impl Model {
    fn passes(&self) -> bool {
        let captures = self.captures.iter().map(|(name, capture)| (*name, &capture.frames));
        !self.goldens.is_empty() && captures.eq(self.goldens.iter().map(|(name, it)| (&**name, it)))
    }

    /// The goldens after `bless`, and whether it succeeds.
    fn blessed(&self, force: bool, prune: bool) -> (BTreeMap<String, Frames>, bool) {
        let mut goldens = self.goldens.clone();
        let has_capture = |name: &String| self.captures.contains_key(&**name);
        let has_archive = self.captures.values().any(|capture| capture.ending.ends_with("xz"));
        let is_doubtful =
            !goldens.keys().all(has_capture) && (has_archive || !goldens.keys().any(has_capture));
        if self.captures.is_empty() || prune && is_doubtful && !force {
            return (goldens, false);
        }
        goldens.retain(|name, _| !prune || has_capture(name));
        let mut succeeds = true;
        for (&name, Recording { frames, .. }) in &self.captures {
            let is_shorter = goldens.get(name).is_some_and(|old| frames.len() < old.len());
            if frames.is_empty() || is_shorter && !force {
                succeeds = false;
            } else {
                goldens.insert(name.into(), frames.clone());
            }
        }
        (goldens, succeeds)
    }
}

fn record(frames: &[usize]) -> Vec<u8> {
    recoloured(frames.len() as u32, |frame| COLOURS[frames[frame as usize]]).0.bytes().into()
}

struct Session<'a> {
    project: Project,
    rng: Rng,
    model: Model,
    /// The picture of each colour.
    hashes: &'a [PixelHash],
    /// What each shard saw when it last ran, if that run reached a verdict.
    shards: [Option<Model>; 2],
    /// Goldens whose pictures a killed `--prune` may have begun to remove.
    half_pruned: BTreeSet<String>,
    /// The steps that had each outcome, over all sessions.
    seen: &'a mut BTreeSet<(&'static str, bool)>,
}

impl Session<'_> {
    fn step(&mut self) {
        let name = *self.rng.choice(&NAMES).unwrap();
        match self.rng.u8(..20) {
            0..=2 => {
                let frames: Frames =
                    (0..self.rng.usize(1..6)).map(|_| self.rng.usize(..3)).collect();
                self.put(name, Recording { ending: ".raw.bin", bytes: record(&frames), frames });
            }
            3..=5 => self.mishap(name),
            6..=9 => self.bless(),
            10..=11 => self.killed_bless(),
            12 => self.prune_from_a_subfolder(),
            13..=14 => {
                let passed = self.project.run(&["check"]).code == 0;
                self.judge("check", passed, self.model.passes());
            }
            _ => self.shards_and_merge(),
        }
        assert_eq!(self.stored(), self.model.goldens);
    }

    fn take(&mut self, name: &str) -> Option<Recording> {
        let capture = self.model.captures.remove(name)?;
        self.project.remove(&format!("captures/{name}{}", capture.ending));
        Some(capture)
    }

    fn put(&mut self, name: &'static str, capture: Recording) {
        self.take(name);
        println!("{name}{} holds {:?}", capture.ending, capture.frames);
        self.project.write(&format!("captures/{name}{}", capture.ending), &capture.bytes);
        self.model.captures.insert(name, capture);
    }

    /// Deletes, renames, corrupts or cuts a capture.
    fn mishap(&mut self, mut name: &'static str) {
        let Some(mut capture) = self.take(name) else { return };
        let corrupt =
            |ending, bytes: &[u8]| Recording { ending, bytes: bytes.into(), frames: vec![] };
        match self.rng.u8(..8) {
            0 => return println!("{name} is deleted"),
            1..=2 => name = *self.rng.choice(&NAMES).unwrap(),
            3 => capture = corrupt(".raw.bin.xz", b"\xfd7zXZ\0"),
            4 => capture = corrupt(".raw.bin", b"version https://git-lfs.github.com/spec/v1\n"),
            _ if capture.frames.is_empty() => {}
            _ => {
                capture.frames.truncate(self.rng.usize(..capture.frames.len()));
                let into_next_record = if self.rng.bool() { 10 } else { 0 };
                capture.bytes.truncate(record(&capture.frames).len() + into_next_record);
            }
        }
        self.put(name, capture);
    }

    fn bless_command(&mut self) -> (Command, (BTreeMap<String, Frames>, bool)) {
        let (force, prune) = (self.rng.u8(..3) == 0, self.rng.bool());
        let mut command = Command::new(BINARY);
        command.current_dir(self.project.path("")).stdout(Stdio::null()).stderr(Stdio::null());
        command.args(["bless", "--ss", "1", "--gamma", "linear"]);
        command.args(force.then_some("--force")).args(prune.then_some("--prune"));
        println!("bless, force {force}, prune {prune}");
        (command, self.model.blessed(force, prune))
    }

    fn bless(&mut self) {
        let (mut command, (goldens, succeeds)) = self.bless_command();
        assert_eq!(command.status().unwrap().code(), Some(if succeeds { 0 } else { 2 }));
        self.seen.insert(("bless", succeeds));
        self.model.goldens = goldens;
        if succeeds {
            self.half_pruned.retain(|name| !self.model.captures.contains_key(&**name));
            self.half_pruned.retain(|name| self.model.goldens.contains_key(name));
        }
    }

    /// Each capture's goldens must be wholly the old ones or wholly the new.
    fn killed_bless(&mut self) {
        let (mut command, (new, _)) = self.bless_command();
        let (mut child, work) = (command.spawn().unwrap(), self.project.path("golden/.vpxm-bless"));
        // The kill is aimed at the writing, which is a small part of the run.
        while !work.exists() && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        let (start, delay) = (Instant::now(), self.rng.u128(..3000));
        while start.elapsed().as_micros() < delay {}
        child.kill().unwrap();
        child.wait().unwrap();
        let (old, stored) = (&self.model.goldens, self.stored());
        println!("killed, leaving {stored:?}");
        for name in NAMES {
            assert!([old.get(name), new.get(name)].contains(&stored.get(name)), "{name}");
        }
        self.half_pruned.extend(stored.keys().filter(|name| !new.contains_key(*name)).cloned());
        self.model.goldens = stored;
    }

    fn prune_from_a_subfolder(&mut self) {
        if !self.model.goldens.is_empty() {
            self.project.run(&["bless", "--captures", "captures/night", "--prune"]).exits(2);
        }
    }

    /// Each shard runs, stops early, or does not run and leaves its earlier report.
    fn shards_and_merge(&mut self) {
        for (index, (shard, out)) in [("1/2", "s1"), ("2/2", "s2")].into_iter().enumerate() {
            let captures = match self.rng.u8(..6) {
                0 | 1 => continue,
                2 => "typo",
                _ => "captures",
            };
            println!("shard {shard} of {captures}");
            self.project.run(&["check", "--shard", shard, "--out", out, "--captures", captures]);
            self.shards[index] = (captures != "typo").then(|| self.model.clone());
        }
        let passed = self.project.run(&["merge", "s1", "s2", "--out", "all"]).code == 0;
        let [one, other] = &self.shards;
        self.judge("merge", passed, one == other && one.as_ref().is_some_and(Model::passes));
        let report =
            std::fs::read_to_string(self.project.path("all/report.json")).unwrap_or("{}".into());
        assert_eq!(
            serde_json::from_str::<serde_json::Value>(&report).unwrap()["status"] == "passed",
            passed
        );
    }

    fn judge(&mut self, step: &'static str, passed: bool, should_pass: bool) {
        assert!(should_pass || !passed, "{step} passed wrongly");
        if should_pass && !passed {
            assert!(!self.half_pruned.is_empty(), "{step} failed wrongly");
            self.shards = [None, None];
            ["s1", "s2"].iter().for_each(|out| _ = std::fs::remove_dir_all(self.project.path(out)));
        }
        self.seen.insert((step, passed));
    }

    fn stored(&self) -> BTreeMap<String, Frames> {
        let store = GoldenStore::new(self.project.path("captures"), self.project.path("golden"));
        let colour = |hash: &PixelHash| self.hashes.iter().position(|it| it == hash).unwrap();
        let read = |entry: vpxm_verify::Entry| {
            let text = std::fs::read_to_string(entry.goldens?.join("frames.snap")).unwrap();
            Some((
                entry.name,
                Snapshot::parse(&text).unwrap().hashes.values().map(colour).collect(),
            ))
        };
        store.entries().unwrap().into_iter().filter_map(read).collect()
    }
}

#[test]
fn no_sequence_passes_wrongly_or_loses_a_golden() {
    let pictures = recoloured(3, |frame| COLOURS[frame as usize]).0.pictures();
    let (hashes, mut seen) = (Vec::from_iter(pictures.iter().map(|it| it.hash())), BTreeSet::new());
    let seeds = std::env::var("VPXM_MODEL_SEEDS").map_or(8, |count| count.parse().unwrap());
    for_seeds(seeds, |seed| {
        let mut session = Session {
            project: Project::new(),
            rng: Rng::with_seed(seed),
            model: Model::default(),
            hashes: &hashes,
            shards: [None, None],
            half_pruned: BTreeSet::new(),
            seen: &mut seen,
        };
        (0..50).for_each(|_| session.step());
    });
    assert_eq!(seen.len(), 6, "each step must both succeed and fail: {seen:?}");
}
