//! Each frame's latency: a panel for each capture, and a line for each set-up.

use std::path::Path;

use anyhow::{Context, Result};
use tiny_skia::{Color, LineCap, LineJoin, Paint, PathBuilder, Pixmap, Stroke, Transform};
use vpxm_base::text::shortened;
use vpxm_image::Image;

use crate::table::letter;
use crate::{CaptureResult, Contender};
use vpxm_tools::debug::font;

const WIDTH: u32 = 1200;
const PANEL_HEIGHT: u32 = 400;
/// The edges of the plotted area within a panel. The legend lies to its right.
const LEFT: f32 = 90.0;
const RIGHT: f32 = 910.0;
const TOP: f32 = 50.0;
const BOTTOM: f32 = 340.0;

const INK: [u8; 3] = [40, 40, 40];
const GRID: [u8; 3] = [220, 220, 220];
/// Okabe and Ito's colours, which stay apart under colour blindness.
const COLOURS: [[u8; 3]; 7] = [
    [0, 114, 178],
    [213, 94, 0],
    [0, 158, 115],
    [204, 121, 167],
    [230, 159, 0],
    [86, 180, 233],
    [0, 0, 0],
];

pub fn plot(captures: &[CaptureResult]) -> Result<Image> {
    let mut rgb = Vec::new();
    for capture in captures {
        let mut panel = Panel::new(capture);
        panel.draw_axes(capture);
        panel.draw_lines(capture);
        rgb.extend(panel.into_pixels().as_flattened());
    }
    Image::from_rgb(WIDTH, PANEL_HEIGHT * captures.len() as u32, rgb).context("nothing to plot")
}

struct Panel {
    pixmap: Pixmap,
    /// Text and its top left corner, drawn last.
    labels: Vec<(String, [usize; 2])>,
    frames: [u64; 2],
    /// Indices of [`round_number`]. The scale is logarithmic, so that one slow frame flattens no other.
    times: [i32; 2],
}

impl Panel {
    fn new(capture: &CaptureResult) -> Self {
        let mut pixmap = Pixmap::new(WIDTH, PANEL_HEIGHT).expect("the size is not zero");
        pixmap.fill(Color::WHITE);
        let points =
            || capture.setups.iter().flat_map(|setup| &setup.latency).flat_map(|it| &it.frames);
        let numbers = || points().map(|(number, _)| number.0);
        let (first, last) = (numbers().min().unwrap_or(0), numbers().max().unwrap_or(0));
        let least = points().map(|point| point.1).fold(f64::INFINITY, f64::min);
        let most = points().map(|point| point.1).fold(0.0, f64::max);
        let low = (-12..20).rfind(|&index| round_number(index) <= least).unwrap_or(-12);
        let high = (low + 1..21).find(|&index| round_number(index) >= most).unwrap_or(21);
        Self {
            pixmap,
            labels: Vec::new(),
            frames: [first, last.max(first + 1)],
            times: [low, high],
        }
    }

    fn x(&self, frame: u64) -> f32 {
        let [first, last] = self.frames;
        LEFT + (RIGHT - LEFT) * (frame - first) as f32 / (last - first) as f32
    }

    fn y(&self, ms: f64) -> f32 {
        let [low, high] = self.times.map(round_number);
        BOTTOM
            - (BOTTOM - TOP) * (libm::log(ms / low) / libm::log(high / low)).clamp(0.0, 1.0) as f32
    }

    fn draw_axes(&mut self, capture: &CaptureResult) {
        let mut grid = PathBuilder::new();
        for ms in (self.times[0]..=self.times[1]).map(round_number) {
            let y = self.y(ms).floor() + 0.5;
            line(&mut grid, [LEFT, y], [RIGHT, y]);
            self.label(ms, [LEFT - 12.0, y], 1.0);
        }
        let [first, last] = self.frames;
        let mut steps = (0..).map(|index| round_number(index) as u64);
        let step = steps.find(|step| (last - first) / step <= 8).unwrap_or(1);
        for frame in (first.next_multiple_of(step)..=last).step_by(step as usize) {
            let x = self.x(frame).floor() + 0.5;
            line(&mut grid, [x, TOP], [x, BOTTOM]);
            self.label(frame, [x, BOTTOM + 18.0], 0.5);
        }
        let name = Path::new(&capture.capture).file_name().unwrap_or_default().display();
        self.label(format!("time to draw each frame: {name}"), [LEFT, TOP - 26.0], 0.0);
        if capture.setups.iter().all(|setup| setup.latency.is_none()) {
            self.label(
                "only a stream of several frames has a time for each",
                [LEFT + 20.0, TOP + 20.0],
                0.0,
            );
        }
        self.label("ms", [LEFT - 12.0, TOP - 26.0], 1.0);
        self.label("frame", [LEFT.midpoint(RIGHT), BOTTOM + 42.0], 0.5);
        self.stroke(grid, GRID, 1.0);
    }

    fn draw_lines(&mut self, capture: &CaptureResult) {
        let spacing = ((BOTTOM - TOP) / capture.setups.len() as f32).min(24.0);
        for (index, setup) in capture.setups.iter().enumerate().rev() {
            let Some(latency) = &setup.latency else { continue };
            let points = latency.frames.iter().map(|&(at, ms)| [self.x(at.0), self.y(ms)]);
            let (points, mut path): (Vec<_>, _) = (points.collect(), PathBuilder::new());
            // Frames that share a column of pixels show as their range, so no spike is lost.
            for column in points.chunk_by(|a, b| a[0].floor() == b[0].floor()) {
                let (x, heights) = (column[0][0], column.iter().map(|point| point[1]));
                if path.is_empty() {
                    path.push_circle(x, column[0][1], 2.0);
                    path.move_to(x, column[0][1]);
                }
                path.line_to(x, heights.clone().fold(BOTTOM, f32::min));
                path.line_to(x, heights.fold(TOP, f32::max));
            }
            let colour = COLOURS[index % COLOURS.len()];
            self.stroke(path, colour, 1.2);

            let (y, mut key) = (TOP + 6.0 + index as f32 * spacing, PathBuilder::new());
            line(&mut key, [RIGHT + 20.0, y], [RIGHT + 40.0, y]);
            let text = match &setup.contender {
                Contender::Renderer { renderer } => {
                    format!("{}: {}", letter(index), shortened(renderer, 26))
                }
                built_in => built_in.to_string(),
            };
            self.label(text, [RIGHT + 52.0, y], 0.0);
            self.stroke(key, colour, 4.0);
        }
    }

    /// `anchor` says which part of the text lies at `x`: 0 its start, 1 its end.
    fn label(&mut self, text: impl ToString, [x, y]: [f32; 2], anchor: f32) {
        let text = text.to_string();
        let left = x - font::width(&text) as f32 * anchor;
        self.labels.push((text, [left as usize, y as usize - font::HEIGHT / 2]));
    }

    fn into_pixels(self) -> Vec<[u8; 3]> {
        let rgba = self.pixmap.data().as_chunks().0.iter();
        let mut pixels: Vec<_> = rgba.map(|&[red, green, blue, _]| [red, green, blue]).collect();
        for (text, corner) in &self.labels {
            font::draw(&mut pixels, WIDTH as usize, *corner, text, INK);
        }
        pixels
    }

    fn stroke(&mut self, path: PathBuilder, [red, green, blue]: [u8; 3], width: f32) {
        let mut paint = Paint::default();
        paint.set_color_rgba8(red, green, blue, 255);
        let pen = Stroke {
            width,
            line_cap: LineCap::Round,
            line_join: LineJoin::Round,
            ..<_>::default()
        };
        if let Some(path) = path.finish() {
            self.pixmap.stroke_path(&path, &paint, &pen, Transform::identity(), None);
        }
    }
}

fn line(path: &mut PathBuilder, from: [f32; 2], to: [f32; 2]) {
    path.move_to(from[0], from[1]);
    path.line_to(to[0], to[1]);
}

/// ..., 0.5, 1, 2, 5, 10, ..., with 1 at index 0.
fn round_number(index: i32) -> f64 {
    let (digit, power) = ([1.0, 2.0, 5.0][index.rem_euclid(3) as usize], index.div_euclid(3));
    let scale = 10u64.pow(power.unsigned_abs()) as f64;
    if power < 0 { digit / scale } else { digit * scale }
}
