//! From a pixel to the polygons, nodes and records behind it.

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use serde::Serialize;
use vpxm_raster::{Hit, RenderScene, ScreenDoor, Visibility};
use vpxm_replay::Worker;
use vpxm_wire::capture::ByteOffset;
use vpxm_wire::scene::{DrawList, Frame, FrameNumber, Slot};

use super::{Factors, NodeFacts};
use crate::debug::node_ref::paint_chain;
use crate::debug::{Shot, footprint};

const MAX_HIDDEN: usize = 64;

#[derive(Clone, Debug, Serialize)]
pub struct Pick {
    pub frame: FrameNumber,
    pub x: u32,
    pub y: u32,
    /// In the shaded picture.
    pub colour: [u8; 3],
    /// In one pixel.
    pub samples: u32,
    /// The records of the frame's draw_scene and camera.
    pub commit: Option<ByteOffset>,
    pub camera: Option<ByteOffset>,
    pub view: Option<NodeFacts>,
    /// Those that show, by their share of the pixel; then the others, nearest first.
    pub surfaces: Vec<Surface>,
    /// How many more lie behind the last.
    pub more: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Surface {
    pub showing: Showing,
    /// How many of the pixel's samples it won.
    pub samples: u32,
    /// Along the line of sight.
    pub depth: f32,
    /// Counted from 0, as sent.
    pub polygon: u32,
    pub corners: Vec<Corner>,
    /// Absent where the pixel only grazes its edge.
    pub factors: Option<Factors>,
    pub geometry: NodeFacts,
    pub geogroup: NodeFacts,
    /// The material, then its texture and that texture's bitmap, as far as they go.
    pub paint: Vec<NodeFacts>,
    /// From the root dcs, or the view, down to the geogroup's parent. Empty for a geogroup that is drawn where it lies.
    pub path: Vec<NodeFacts>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Showing {
    Visible,
    Hidden,
    /// In front, but its texture has a hole here.
    CutOut,
    /// In front, but its opacity leaves this sample out.
    ScreenDoor,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Corner {
    pub vertex: u32,
    /// As sent, before any dcs.
    pub position: [f32; 3],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub colour: Option<[f32; 3]>,
}

struct Layer {
    hit: Hit,
    showing: Showing,
    samples: u32,
    /// The first sample that it won, in pixels.
    point: [f64; 2],
}

impl Shot {
    /// What lies at a pixel, counted from the top left.
    pub fn pick(&self, worker: &mut Worker, frame: &Frame, [x, y]: [u32; 2]) -> Result<Pick> {
        let frame = &*self.aim(frame)?;
        let list = self.draw_list(frame)?;
        let (width, height) = (list.scene.projection.width, list.scene.projection.height);
        ensure!(
            x < width && y < height,
            "{x},{y} is outside the picture, which is {width}x{height}"
        );
        let colour = worker.render_scene(&list.scene, &self.settings).pixel(x, y);
        let (visibility, side) = self.samples(worker, &list.scene);
        let mut layers = visible_layers(&visibility, side, [x, y]);
        let centre = [x, y].map(|value| f64::from(value) + 0.5);
        let (others, more) = other_layers(&list.scene, &layers, centre);
        layers.extend(others);
        let sources: Vec<_> = layers.iter().map(|layer| list.sources[layer.hit.draw]).collect();
        let surfaces = layers.iter().zip(frame.paths(&sources)).map(|(layer, path)| {
            let points = [centre, layer.point];
            let factors = Factors::measure(&mut worker.renderer, &list.scene, layer.hit, points);
            surface(frame, &list, layer, &path, factors)
        });
        Ok(Pick {
            frame: frame.number,
            x,
            y,
            colour,
            samples: side * side,
            commit: frame.commit_record(),
            camera: frame.camera_records.latest(),
            view: frame.view_node.map(|slot| NodeFacts::of(frame, slot, None)),
            surfaces: surfaces.collect(),
            more,
        })
    }
}

fn is_same_polygon(a: Hit, b: Hit) -> bool {
    (a.draw, a.polygon) == (b.draw, b.polygon)
}

fn visible_layers(visibility: &Visibility, side: u32, [x, y]: [u32; 2]) -> Vec<Layer> {
    let mut layers: Vec<Layer> = Vec::new();
    for sample in (0..side * side).map(|index| [x * side + index % side, y * side + index / side]) {
        let Some(hit) = visibility.at(sample[0], sample[1]) else { continue };
        match layers.iter_mut().find(|layer| is_same_polygon(layer.hit, hit)) {
            Some(layer) => layer.samples += 1,
            None => {
                let point = sample.map(|value| (f64::from(value) + 0.5) / f64::from(side));
                layers.push(Layer { hit, showing: Showing::Visible, samples: 1, point });
            }
        }
    }
    layers.sort_by_key(|layer| (Reverse(layer.samples), layer.hit.depth.to_bits()));
    layers
}

/// What else lies along the line of sight through a sample of the pixel's main surface:
/// the nearest, and the number of the rest.
fn other_layers(
    scene: &RenderScene<'_>,
    visible: &[Layer],
    centre: [f64; 2],
) -> (Vec<Layer>, usize) {
    let (point, front) =
        visible.first().map_or((centre, f32::INFINITY), |main| (main.point, main.hit.depth));
    let (mut layers, mut more, mut previous): (Vec<Layer>, _, _) = (Vec::new(), 0, None);
    for draw in 0..scene.draws.len() {
        footprint::outlines(scene, draw, |polygon, outline| {
            let Some(depth) = outline.depth_at(point) else { return };
            let hit = Hit { draw, polygon, depth };
            let showing = match scene.draws[draw].mapping() {
                _ if depth >= front * 0.999 => Showing::Hidden,
                Some(mapping) if mapping.cutout => Showing::CutOut,
                _ if scene.draws[draw].paint.opacity != ScreenDoor::OPAQUE => Showing::ScreenDoor,
                // Its edge passes within rounding of the sample, and the rasterizer did not cover it.
                _ => return,
            };
            let mut listed = visible.iter().map(|layer| layer.hit).chain(previous.replace(hit));
            if listed.any(|listed| is_same_polygon(listed, hit)) {
                return;
            }
            // Of equal depths the later polygon is in front.
            let place = layers.partition_point(|layer| layer.hit.depth < depth);
            layers.insert(place, Layer { hit, showing, samples: 0, point });
            more += layers.drain(layers.len().min(MAX_HIDDEN)..).count();
        });
    }
    (layers, more)
}

fn surface(
    frame: &Frame,
    list: &DrawList<'_>,
    layer: &Layer,
    path: &[Slot],
    factors: Option<Factors>,
) -> Surface {
    let Hit { draw, polygon, depth } = layer.hit;
    let (source, mesh) = (list.sources[draw], list.scene.draws[draw].mesh);
    let vertices = mesh.vertices();
    let corner = |vertex| Corner {
        vertex,
        position: vertices.position(vertex),
        colour: vertices.colour.map(|start| vertices.attribute(vertex, start)),
    };
    let step = |index: usize| NodeFacts::of(frame, path[index], path[..index].last().copied());
    let paint = paint_chain(frame, source.material).map(|slot| NodeFacts::of(frame, slot, None));
    Surface {
        showing: layer.showing,
        samples: layer.samples,
        depth,
        polygon,
        corners: footprint::corners(mesh, polygon).map(corner).collect(),
        factors,
        geometry: NodeFacts::of(frame, source.geometry, Some(source.geogroup)),
        geogroup: step(path.len() - 1),
        paint: paint.collect(),
        path: (0..path.len() - 1).map(step).collect(),
    }
}
