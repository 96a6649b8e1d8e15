//! `info`, `dump`, `pick`, `trim`, `export`, and `render`'s debug pictures.

mod dump;
mod export;
mod follow;
mod info;
mod pick;
mod shots;
mod trim;

use serde_json::Value;
use tempfile::TempDir;
use vpxm::Frame;

use crate::support::{Builder, Run, vpxm};

/// A folder that holds the capture as `c.bin`.
struct Saved(TempDir);

impl Saved {
    fn new(bytes: &[u8]) -> Self {
        let saved = Self(TempDir::new().unwrap());
        std::fs::write(saved.0.path().join("c.bin"), bytes).unwrap();
        saved
    }

    /// `line` is a command and its options; the capture goes between them.
    fn run(&self, line: &str) -> Run {
        let mut args: Vec<_> = line.split(' ').collect();
        args.insert(1, "c.bin");
        vpxm(&self.0, &args)
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json")).exits(0).stdout).unwrap()
    }

    #[track_caller]
    fn dump(&self, options: &str) -> Vec<Value> {
        let run = self.run(format!("dump --json {options}").trim()).exits(0);
        run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }
}

/// Commits, and gives that frame.
fn commit(builder: &mut Builder) -> Frame {
    builder.commit();
    builder.player().last().unwrap().unwrap()
}
