//! A small capture with the same pictures, and the evidence that a better profile would need.
//!
//! Records are chosen, never rewritten, so every word that we do not understand survives. One pass renders
//! the chosen frames, `needs` finds the records that they depend on, and `sieve` copies those, with whatever
//! later undid them and the create of each node that they name. The result is then rendered, and compared with the source.

mod drawn;
mod needs;
mod scope;
mod sieve;

use std::fs::File;
use std::io::Seek;

use anyhow::{Result, bail, ensure};
use vpxm_base::text::no_frames;
use vpxm_image::{Image, PixelHash};
use vpxm_replay::{Engine, FrameSet, Input, Player, Settings, Worker};
use vpxm_wire::capture::{ByteOffset, Capture};
use vpxm_wire::protocol::{Command, Diagnostics};
use vpxm_wire::scene::{Frame, FrameNumber};

use self::drawn::{DrawnUploads, Use};
use self::needs::Needs;
use self::scope::Chosen;
pub use self::scope::{History, Scope};
use self::sieve::{Sieve, Sieved};

pub struct Trim<'a> {
    /// It is read more than once.
    pub input: &'a Input,
    /// What the remark in the output calls the source.
    pub source_name: &'a str,
    pub frames: FrameSet,
    /// The pixels are compared under these.
    pub settings: Settings,
    pub keep_unknown: bool,
    pub scope: Scope,
}

pub struct Trimmed {
    /// A temporary file, read from its start.
    pub file: File,
    /// The chosen frames' numbers in the source.
    pub frames: Vec<FrameNumber>,
    /// How many records of unknown actions it keeps.
    pub unknown_records: u64,
    pub history: History,
    /// Why the first frame that cannot be drawn cannot. The output has the same fault.
    pub undrawable: Option<anyhow::Error>,
    /// From reading the source.
    pub diagnostics: Diagnostics,
}

impl Trim<'_> {
    /// Fails rather than give a capture whose pictures differ. `tick` is called for each frame rendered.
    pub fn run(&self, engine: &Engine, tick: impl Fn() + Sync) -> Result<Trimmed> {
        let mut selection = self.input.player()?.select(self.frames.clone());
        // Where the frame of the latest commit began, and where the next one does.
        let mut starts = [ByteOffset(0); 2];
        let (mut chosen, mut cameras) = (Chosen::default(), Vec::new());
        let selected = std::iter::from_fn(|| {
            let frame = selection.next_watching(|record, decoded| {
                if matches!(decoded.command, Command::Commit) {
                    starts = [starts[1], ByteOffset(record.offset.0 + 1)];
                }
            })?;
            Some(frame.inspect(|frame| {
                chosen.0.insert(frame.offset, (starts[0], frame.source_number));
                cameras.extend(frame.camera_records.offsets());
            }))
        });
        let render = |worker: &mut Worker, frame: Frame| {
            let drawn = self.settings.draw_list(&frame).map(|list| {
                let hash = worker.render_scene(&list.scene, &self.settings).hash();
                (hash, Use::all_in(&frame, &list, self.scope))
            });
            Ok((frame.number, drawn))
        };
        let (mut frames, mut hashes) = (Vec::new(), Vec::new());
        let (mut uploads, mut undrawable) = (DrawnUploads::default(), None);
        engine.map_in_order(selected, render, |(number, drawn)| {
            tick();
            frames.push(number);
            hashes.push(drawn.as_ref().ok().map(|&(hash, _)| hash));
            match drawn {
                Ok((_, uses)) => uploads.add(uses),
                // A frame that cannot be drawn is kept, as a bug report needs it.
                Err(error) if self.scope == Scope::Evidence => _ = undrawable.get_or_insert(error),
                Err(error) => return Err(error),
            }
            Ok(())
        })?;
        ensure!(!frames.is_empty(), no_frames(self.input.capture.path()));
        let mut needs = Needs::gather(self.input.player()?, &chosen, self.scope)?;
        needs.uploads.extend(uploads.headers);
        needs.records.extend(cameras);

        let remark = format!("trimmed from {}, frames {}", self.source_name, self.range(&frames));
        for history in [History::Cameras, History::None, History::Graph, History::All] {
            let sieve = |needs: &Needs| {
                Sieve { trim: self, history, chosen: &chosen, needs, output: Sieved::default() }
                    .copy(&remark)
            };
            let (mut file, mut sieved) = sieve(&needs)?;
            if !sieved.lacking.is_empty() {
                needs.records.extend(sieved.lacking);
                (file, sieved) = sieve(&needs)?;
            }
            // Where one record deletes several nodes, creates may still be lacking. The whole graph has them all.
            if sieved.lacking.is_empty()
                && self.hashes(engine, file.try_clone()?, &tick).is_ok_and(|found| found == hashes)
            {
                file.rewind()?;
                let (unknown_records, diagnostics) =
                    (sieved.unknown_records, selection.player().diagnostics().clone());
                return Ok(Trimmed {
                    file,
                    frames,
                    unknown_records,
                    history,
                    undrawable,
                    diagnostics,
                });
            }
        }
        let path = self.input.capture.path().display();
        bail!("{path}: the trimmed capture would not draw the same pictures")
    }

    /// The frames as they were asked for if that has a step, and else by their numbers.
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
    ) -> Result<Vec<Option<PixelHash>>> {
        let mut hashes = Vec::new();
        let player = Player::new(&Capture::from_reader("the trimmed capture", file)?)?;
        engine.map_in_order(
            player.view(self.input.view),
            |worker, frame| Ok(worker.render(&frame, &self.settings).ok().map(Image::hash)),
            |hash| {
                tick();
                hashes.push(hash);
                Ok(())
            },
        )?;
        Ok(hashes)
    }
}
