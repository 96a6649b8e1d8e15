//! What the page can ask. Every question is JSON, and none changes anything.

use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::Result;
use glam::Mat3;
use serde::{Deserialize, Serialize};
use vpxm_raster::Supersampling;
use vpxm_replay::{Engine, Settings, Worker};
use vpxm_verify::{DecoderCommand, PictureKind};
use vpxm_wire::capture::SpooledCapture;
use vpxm_wire::protocol::NodeName;
use vpxm_wire::scene::Frame;

use super::against::{Against, AgainstStatus};
use super::cursor::Cursor;
use super::index::{CaptureStatus, SharedIndex};
use super::source::FrameSource;
use super::stamp::{FileStatus, WatchedFile};
use super::{records, tree};
use vpxm_tools::debug::{FreeCamera, NodeRef, Shot};
use vpxm_tools::inspect::{Explanation, Moment};

/// Playback leaves out frames to stay below this many pictures a second.
const MAX_PICTURE_RATE: f64 = 75.0;
/// Playback that is later than this many frames skips ahead.
const MAX_LATE_FRAMES: u64 = 2;

#[derive(Deserialize)]
pub struct Question {
    /// The run and the epoch that the page knows of. An answer from any other would be about other frames.
    as_of: Option<[u64; 2]>,
    #[serde(default)]
    frame: u64,
    #[serde(default)]
    shot: Shot,
    /// In place of the command line's.
    samples: Option<Supersampling>,
    #[serde(flatten)]
    topic: Topic,
}

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
enum Topic {
    Picture,
    Takeoff,
    Pick { pixel: [u32; 2] },
    Node { node: NodeRef },
    Groups,
    Branch(tree::BranchQuery),
    Lineage { node: NodeName },
    Records(records::RecordQuery),
}

pub enum Answer {
    Json(Vec<u8>),
    /// A line of JSON, and then the pictures that it lists.
    Files(Vec<u8>),
    Outdated,
}

#[derive(Serialize)]
struct ViewerStatus<'a> {
    name: &'a str,
    is_following: bool,
    decoder: Option<&'a str>,
    samples: Supersampling,
    #[serde(flatten)]
    capture: CaptureStatus,
    run: u64,
    file: Option<FileStatus>,
    against: Option<AgainstStatus>,
}

/// Travels with a picture, so that the page never shows the one with another's.
#[derive(Serialize)]
struct Caption {
    frame: u64,
    command: String,
    verdict: Option<String>,
    /// Of our picture, which follows as RGB. Coding it as PNG and back would take as long as drawing it.
    size: [u32; 2],
    /// The kind and size of each PNG file that follows that.
    files: Vec<(PictureKind, usize)>,
}

/// What the page needs to start flying from a frame's own camera.
#[derive(Serialize)]
struct Takeoff {
    camera: FreeCamera,
    /// 1 if up x back points to the right of the picture, else -1.
    handedness: f32,
    /// The median depth of what is in view, which sets the speed.
    depth: f32,
}

#[derive(Serialize)]
struct NodeReport {
    #[serde(flatten)]
    explanation: Explanation,
    /// The reasons in words.
    sentences: Vec<String>,
}

pub struct Api {
    /// Tells this process from an earlier one on the same port.
    pub run: u64,
    pub name: String,
    pub index: SharedIndex,
    pub cursor: Mutex<Cursor>,
    pub file: Option<WatchedFile>,
    pub source: FrameSource,
    /// The capture that a decoder reads.
    pub original: Option<SpooledCapture>,
    pub against: Option<Against>,
    pub settings: Settings,
    pub engine: Engine,
}

impl Api {
    pub fn status(&self) -> Result<Answer> {
        let capture = self.index.lock().status.clone();
        json(&ViewerStatus {
            name: &self.name,
            is_following: self.source.follow,
            decoder: self.source.decoder.as_ref().map(DecoderCommand::as_str),
            samples: self.settings.samples,
            capture,
            run: self.run,
            file: self.file.as_ref().map(WatchedFile::status),
            against: self.against.as_ref().map(Against::status),
        })
    }

    pub fn answer(&self, worker: &mut Worker, question: Question) -> Result<Answer> {
        let as_of = question.as_of;
        let answer = self.work_out(worker, question);
        if self.is_outdated(as_of) { Ok(Answer::Outdated) } else { answer }
    }

    /// Hands `send` each picture from the question's on, when it is due. It ends at one that cannot be had.
    pub fn play(
        &self,
        worker: &mut Worker,
        question: &Question,
        mut send: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let (began, shot, mut played) = (Instant::now(), self.shot_of(question), 0);
        while let Ok(picture) = self.picture(worker, question.frame + played, &shot)
            && !self.is_outdated(question.as_of)
        {
            send(&picture)?;
            let rate = self.index.lock().status.frame_rate;
            let due = (began.elapsed().as_secs_f64() * rate) as u64;
            played += (rate / MAX_PICTURE_RATE).ceil() as u64;
            played = played.max(due.saturating_sub(MAX_LATE_FRAMES));
            let next = began + Duration::from_secs_f64(played as f64 / rate);
            thread::sleep(next.saturating_duration_since(Instant::now()));
        }
        Ok(())
    }

    /// Ask after the work, as the capture may start over during it.
    fn is_outdated(&self, as_of: Option<[u64; 2]>) -> bool {
        as_of.is_some_and(|as_of| as_of != [self.run, self.index.lock().status.epoch])
    }

    fn shot_of(&self, question: &Question) -> Shot {
        let samples = question.samples.unwrap_or(self.settings.samples);
        Shot { settings: Settings { samples, ..self.settings }, ..question.shot.clone() }
    }

    fn work_out(&self, worker: &mut Worker, question: Question) -> Result<Answer> {
        let (number, shot) = (question.frame, self.shot_of(&question));
        match question.topic {
            Topic::Picture => self.picture(worker, number, &shot).map(Answer::Files),
            Topic::Takeoff => {
                self.at(number, |now| json(&takeoff(worker, &now.frame, &shot.settings)?))
            }
            Topic::Pick { pixel } => {
                self.at(number, |now| json(&shot.pick(worker, &now.frame, pixel)?))
            }
            Topic::Node { node } => self.at(number, |now| {
                let explanation = shot.explain(worker, &now, &node)?;
                let sentences = explanation.reasons.iter().map(ToString::to_string).collect();
                json(&NodeReport { explanation, sentences })
            }),
            Topic::Groups => self.at(number, |now| json(&tree::groups(&now.frame))),
            Topic::Branch(query) => self.at(number, |now| json(&tree::list(&now.frame, query))),
            Topic::Lineage { node } => {
                self.at(number, |now| json(&tree::lineage(&now.frame, node)))
            }
            Topic::Records(query) => {
                json(&records::page(&self.index, self.original.as_ref(), number, query)?)
            }
        }
    }

    fn picture(&self, worker: &mut Worker, number: u64, shot: &Shot) -> Result<Vec<u8>> {
        self.at(number, |now| shot.render(worker, &now.frame).map(drop))?;
        let (image, mut pngs) = (worker.image(), Vec::new());
        let verdict = self.against.as_ref().map(|against| {
            let verdict = against.compare(number, image, &mut pngs);
            let verdict = verdict.unwrap_or_else(|error| format!("{error:#}"));
            let altered = "; vpxm's side has another mode or camera, or hidden nodes";
            let is_plain = *shot == Shot { settings: shot.settings, ..Shot::default() };
            verdict + if is_plain { "" } else { altered }
        });
        let files = pngs.iter().map(|(kind, png)| (*kind, png.len())).collect();
        let (command, size) =
            (self.source.render_command(number, shot), [image.width(), image.height()]);
        let caption = Caption { frame: number, command, verdict, size, files };
        let mut body = (vpxm_tools::json::line(&caption) + "\n").into_bytes();
        body.extend(image.rgb());
        pngs.iter().for_each(|(_, png)| body.extend(png));
        Ok(body)
    }

    /// One frame is rendered at a time. Otherwise a later one might finish first, and the earlier be discarded.
    fn at<T: Send>(&self, number: u64, work: impl FnOnce(Moment) -> Result<T> + Send) -> Result<T> {
        let mut cursor = self.cursor.lock().expect("no panic while locked");
        let moment = cursor.seek(&self.index, number)?;
        self.engine.install(|| work(moment))
    }
}

fn json(value: &impl Serialize) -> Result<Answer> {
    Ok(Answer::Json(vpxm_tools::json::line(value).into()))
}

fn takeoff(worker: &mut Worker, frame: &Frame, settings: &Settings) -> Result<Takeoff> {
    let frame = &*frame.aimed()?;
    let visibility =
        worker.renderer.visibility(&settings.draw_list(frame)?.scene, Supersampling::One);
    let rows = (0..visibility.height).step_by(8);
    let grid = rows.flat_map(|y| (0..visibility.width).step_by(8).map(move |x| (x, y)));
    let mut depths: Vec<_> = grid.filter_map(|(x, y)| Some(visibility.at(x, y)?.depth)).collect();
    depths.sort_unstable_by(f32::total_cmp);
    let [left, _, right, _] = frame.view.window;
    let mirror = if frame.rules.mirror_x { -1.0 } else { 1.0 };
    let turn = Mat3::from_cols_array_2d(&frame.camera.rotation).determinant();
    Ok(Takeoff {
        camera: FreeCamera::of(frame),
        handedness: (mirror * turn * (right - left) * frame.view.distance).signum(),
        depth: depths.get(depths.len() / 2).copied().unwrap_or(100.0),
    })
}
