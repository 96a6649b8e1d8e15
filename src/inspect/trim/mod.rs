//! A small capture with the same pictures.
//!
//! Records are chosen, never rewritten, so every word that we do not understand survives. Each node
//! remembers which records last wrote it: `needs` gathers those over the chosen frames, and `sieve` copies
//! them, with whatever later undid them. The result is then rendered, and compared with the source.

mod needs;
mod sieve;

use std::fs::File;
use std::io::{BufWriter, Seek, Write};

use anyhow::{Context, Result, bail, ensure};

use self::needs::{FrameNeeds, Needs};
use self::sieve::Sieve;
use crate::capture::Capture;
use crate::image::PixelHash;
use crate::protocol::{Diagnostics, Encoder, Note, Profile};
use crate::replay::{Engine, FrameSet, Player, Settings, Worker};
use crate::scene::{Frame, FrameNumber};
use crate::text::no_frames;

pub struct Trim<'a> {
    /// It is read more than once.
    pub capture: &'a Capture,
    /// What the remark in the output calls the source.
    pub source_name: &'a str,
    pub profile: Profile,
    pub keep_going: bool,
    pub frames: FrameSet,
    /// The pixels are compared under these.
    pub settings: Settings,
    pub keep_unknown: bool,
    /// Also leaves out geometry that lies outside the view in every chosen frame.
    pub in_view_only: bool,
}

pub struct Trimmed {
    /// A temporary file, read from its start.
    pub file: File,
    /// The chosen frames' numbers in the source.
    pub frames: Vec<FrameNumber>,
    /// How many records of unknown actions it keeps.
    pub unknown_records: u64,
    /// Whether the frames turned out to depend on overwritten records, so that all of those were kept.
    pub kept_history: bool,
    /// From reading the source.
    pub diagnostics: Diagnostics,
}

impl Trim<'_> {
    /// Fails rather than give a capture whose pictures differ. `tick` hears of each frame rendered.
    pub fn run(&self, engine: &Engine, tick: impl Fn() + Sync) -> Result<Trimmed> {
        let (mut needs, mut hashes, mut frames) = (Needs::default(), Vec::new(), Vec::new());
        let mut selection = self.player()?.select(self.frames.clone());
        let survey = |worker: &mut Worker, frame: Frame| {
            let list = self
                .settings
                .draw_list(&frame)
                .with_context(|| format!("frame {}", frame.number))?;
            let hash = worker.render_stage(&list.stage, &self.settings).hash();
            Ok((frame.number, hash, FrameNeeds::of(&frame, &list, self.in_view_only)))
        };
        engine.map_in_order(&mut selection, survey, |(number, hash, frame_needs)| {
            tick();
            frames.push(number);
            hashes.push(hash);
            needs.add(frame_needs);
            Ok(())
        })?;
        ensure!(!frames.is_empty(), no_frames(self.capture.path()));

        let remark = format!("trimmed from {}, frames {}", self.source_name, self.range(&frames));
        for kept_history in [false, true] {
            let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
            let mut out = BufWriter::with_capacity(1 << 18, &file);
            let mut encoder = Encoder::new(self.profile.clone(), &mut out);
            encoder.note(Note::Profile(self.profile.to_toml().as_bytes()))?;
            encoder.note(Note::Remark(remark.as_bytes()))?;
            let sieve = Sieve::new(&needs, self.keep_unknown, kept_history);
            let unknown_records = sieve.copy(self.player()?, &mut out)?;
            out.flush().context("cannot write a temporary file")?;
            drop(out);
            file.rewind()?;
            if self.hashes(engine, file.try_clone()?, &tick).is_ok_and(|found| found == hashes) {
                file.rewind()?;
                let diagnostics = selection.player().diagnostics().clone();
                return Ok(Trimmed { file, frames, unknown_records, kept_history, diagnostics });
            }
        }
        bail!(
            "{}: the trimmed capture would not draw the same pictures",
            self.capture.path().display()
        )
    }

    fn player(&self) -> Result<Player> {
        Ok(Player::with_profile(self.capture, self.profile.clone())?.keep_going(self.keep_going))
    }

    /// As it was asked for, unless that needs the source to make sense.
    fn range(&self, frames: &[FrameNumber]) -> String {
        let (asked, runs) =
            (self.frames.to_string(), FrameSet::from_iter(frames.iter().copied()).to_string());
        if asked.contains('/') && !self.frames.has_last() { asked } else { runs }
    }

    /// Reads the output as any command would: under the profile that it carries.
    fn hashes(
        &self,
        engine: &Engine,
        file: File,
        tick: &(impl Fn() + Sync),
    ) -> Result<Vec<PixelHash>> {
        let mut hashes = Vec::new();
        let player = Player::new(&Capture::from_reader("the trimmed capture", file)?)?;
        engine.replay(
            player,
            &self.settings,
            |_, image| image.hash(),
            |hash| {
                tick();
                hashes.push(hash);
                Ok(())
            },
        )?;
        Ok(hashes)
    }
}
