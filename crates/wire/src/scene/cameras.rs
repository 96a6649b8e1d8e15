//! Which view and camera a frame is drawn with.
//!
//! A camera record may come before the view that it names, so the choice is made at the commit.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use glam::{DAffine3, DMat3};
use itertools::Itertools;

use super::graph::Graph;
use super::placement::Placer;
use super::{Frame, Node, Posed, Slot, projection};
use crate::capture::ByteOffset;
use crate::protocol::{
    Camera, DiagnosticKind, Diagnostics, Fields, First, NodeName, Role, Rules, View,
};

const MAX_LISTED_VIEWS: usize = 12;

/// A camera, and the records that gave it.
#[derive(Clone, Copy, Default)]
pub(super) struct CameraState {
    pub camera: Camera,
    pub records: Posed,
}

#[derive(Clone, Default)]
pub(super) struct Cameras {
    pub chosen: CameraState,
    /// The view that was flushed last.
    pub last_view: Option<NodeName>,
    /// The views that may name a dcs.
    pub riders: BTreeSet<NodeName>,
    /// The records since the last commit, in order.
    pending: Vec<CameraState>,
    /// Whether the profile says that the largest view is the one to draw.
    is_choice_confirmed: bool,
}

impl Cameras {
    pub fn new(rules: Rules) -> Self {
        Self { is_choice_confirmed: rules.confirms_view, ..Self::default() }
    }

    pub fn add(&mut self, camera: Camera, offset: ByteOffset) {
        self.pending
            .push(CameraState { camera, records: Posed::default().with([true; 2], offset) });
    }

    /// A part that the pose lacks stays as the view's last camera had it.
    pub fn add_pose(&mut self, view: &Node, mut pose: Pose) {
        if let Some(holder) = view.borrowed_pose().filter(|_| view.flushed == Some(pose.offset)) {
            pose.offset = holder.offset;
        }
        let mut state = CameraState::default();
        if pose.parts() != [true; 2] {
            let mut known = self.pending.iter().rev().chain([&self.chosen]).copied();
            let last = known.find(|state| state.camera.view == Some(view.name));
            state = last.or_else(|| stored_camera(view)).unwrap_or_default();
        }
        let camera = Camera {
            view: Some(view.name),
            rotation: pose.rotation.unwrap_or(state.camera.rotation),
            eye: pose.position.unwrap_or(state.camera.eye),
        };
        self.pending
            .push(CameraState { camera, records: state.records.with(pose.parts(), pose.offset) });
    }

    pub fn commit(&mut self, graph: &mut Graph, diagnostics: &mut Diagnostics) {
        self.choose(graph, diagnostics);
        self.pending.clear();
    }

    /// Drops the cameras from before a restart.
    pub fn forget_before(&mut self, init: ByteOffset) {
        self.pending.retain(|state| state.offset() > init);
        if self.chosen.offset() < init {
            self.chosen = CameraState::default();
        }
    }

    /// A view that rides a dcs gets a camera at each commit, after any from records.
    fn add_riders(&mut self, graph: &Graph, diagnostics: &mut Diagnostics) {
        self.riders.retain(|&name| {
            let view = graph.node(name).filter(|node| view_of(node).is_some());
            let Some((view, slot)) = view.and_then(|view| Some((view, view.uses?))) else {
                return false;
            };
            let dcs = &graph.nodes[slot];
            let offset = dcs.posed.latest().or(dcs.flushed).or(view.flushed).unwrap_or_default();
            match Placer::new(&graph.nodes, &Camera::default()).world_of(slot) {
                Ok(world) if dcs.has_world_matrix() => self.pending.push(CameraState {
                    camera: camera_at(name, &world),
                    records: Posed::default().with([true; 2], offset),
                }),
                _ => {
                    let (view, dcs) = (First(name), First(dcs.name));
                    diagnostics.add(DiagnosticKind::ViewRidesNoDcs { view, dcs }, offset)
                }
            }
            true
        });
    }

    /// Why the chosen camera may not be where the host put it.
    pub fn doubt(&self, graph: &Graph) -> Option<DiagnosticKind> {
        let Some(name) = self.chosen.camera.view else {
            return self.chosen.records.latest().is_none().then_some(DiagnosticKind::NoCamera);
        };
        let view = graph.node(name).filter(|view| view.uses.is_none())?;
        let dcs = graph.node(view.borrowed_pose()?.node).filter(|it| it.role == Some(Role::Dcs))?;
        let kind = DiagnosticKind::CameraMissesPoses { view: First(name), dcs: First(dcs.name) };
        (dcs.posed.latest().is_some() || dcs.placed_by.is_some()).then_some(kind)
    }

    /// Of the views that the records name, the largest that is on; among equals, the last named.
    pub fn choose(&mut self, graph: &mut Graph, diagnostics: &mut Diagnostics) {
        self.add_riders(graph, diagnostics);
        let named =
            |state: &CameraState| graph.node(state.camera.view?).filter(|node| node.exists());
        let is_view = |node: &Node| node.role == Some(Role::View);
        let has_view = |state: &CameraState| named(state).is_some_and(is_view);
        let size = |state: &&CameraState| named(state).map(|node| (!node.hidden, pixels(node)));
        let views = || self.pending.iter().filter(|state| has_view(state));
        // A record that names some other node is no camera while one that names a view is in force.
        let may_be_camera =
            |state: &&CameraState| named(state).is_none() || !has_view(&self.chosen);
        let winner = views().max_by_key(size).or_else(|| self.pending.iter().rfind(may_be_camera));
        let winner = winner.copied().unwrap_or(self.chosen);

        let is_other = |state: &&CameraState| state.camera.view != winner.camera.view;
        if let Some(other) = views().find(is_other).filter(|_| !self.is_choice_confirmed) {
            let kind = DiagnosticKind::SeveralViews { drawn: winner.view(), other: other.view() };
            diagnostics.add(kind, other.offset());
        }
        for state in &self.pending {
            let (name, Camera { rotation, eye, .. }) = (state.view(), state.camera);
            if !rotation.iter().flatten().chain(&eye).all(|value| value.is_finite()) {
                diagnostics.add(DiagnosticKind::BadMatrix(name), state.offset());
            }
            match named(state) {
                Some(node) if is_view(node) => {}
                Some(node) if node.role == Some(Role::Dcs) => {
                    diagnostics.add(DiagnosticKind::CameraNamesDcs(name), state.offset())
                }
                None if name.0.0 == 0 || self.last_view.is_none() => {}
                _ => diagnostics.add(DiagnosticKind::CameraNamesNoView(name), state.offset()),
            }
        }
        for state in [&self.chosen].into_iter().chain(&self.pending).filter(is_other) {
            let slot = state.camera.view.and_then(|name| graph.find(name));
            if let Some(slot) = slot.filter(|&slot| is_view(&graph.nodes[slot])) {
                let camera = Some(Arc::new(state.camera));
                graph
                    .nodes
                    .update(slot, |view| (view.camera, view.posed) = (camera, state.records));
            }
        }
        self.chosen = winner;
    }

    /// The view that the camera names, or else the last one flushed.
    pub fn view<'a>(&self, graph: &'a Graph) -> Option<(Slot, &'a View)> {
        let names = [self.chosen.camera.view, self.last_view];
        let mut slots = names.into_iter().filter_map(|name| graph.find(name?));
        slots.find_map(|slot| Some((slot, view_of(&graph.nodes[slot])?)))
    }
}

impl CameraState {
    fn view(&self) -> First<NodeName> {
        First(self.camera.view.unwrap_or_default())
    }

    fn offset(&self) -> ByteOffset {
        self.records.latest().unwrap_or(ByteOffset(0))
    }
}

/// A new rotation, position or both, for a view or a dcs.
#[derive(Clone, Copy)]
pub(super) struct Pose {
    pub rotation: Option<[[f32; 3]; 3]>,
    pub position: Option<[f32; 3]>,
    pub offset: ByteOffset,
}

impl Pose {
    pub fn parts(&self) -> [bool; 2] {
        [self.rotation.is_some(), self.position.is_some()]
    }
}

/// The camera for which `world` leads from eye space to the world.
fn camera_at(view: NodeName, world: &DAffine3) -> Camera {
    // A rotation's inverse is its transpose, which keeps the very numbers that were sent.
    let axes = world.matrix3;
    let is_rotation = (axes.transpose() * axes).abs_diff_eq(DMat3::IDENTITY, 1e-4);
    let rows = if is_rotation { axes } else { axes.inverse().transpose() };
    let (rotation, eye) = (rows.as_mat3().to_cols_array_2d(), world.translation.as_vec3().into());
    Camera { view: Some(view), rotation, eye }
}

fn view_of(node: &Node) -> Option<&View> {
    match &node.fields {
        Fields::View(view) => Some(view),
        _ => None,
    }
}

fn stored_camera(view: &Node) -> Option<CameraState> {
    Some(CameraState { camera: **view.camera.as_ref()?, records: view.posed })
}

/// None for a view that cannot be used.
fn pixels(node: &Node) -> u64 {
    let view = view_of(node).filter(|view| projection::is_usable(view));
    view.map_or(0, |view| view.size.map(|side| u64::from(side as u32)).iter().product())
}

impl Frame {
    /// This frame through the view that the user named, if any. Fails for one that a decoder did not give.
    #[doc(hidden)]
    pub fn aimed(&self) -> Result<Cow<'_, Self>> {
        let is_skipped = matches!(self.staged, Some(None));
        ensure!(!is_skipped, "the decoder skipped it, or gave it no view record");
        self.through(self.wanted_view).context("--view")
    }

    /// This frame through the named view, if any, and the last camera that named that view.
    #[doc(hidden)]
    pub fn through(&self, name: Option<NodeName>) -> Result<Cow<'_, Self>> {
        let is_current = |name| self.view_node.is_some_and(|slot| self.nodes[slot].name == name);
        let Some(name) = name.filter(|&name| !is_current(name)) else {
            return Ok(Cow::Borrowed(self));
        };
        let roots = self.nodes.roots().iter().map(|&slot| (slot, &self.nodes[slot]));
        let views = roots.filter_map(|(slot, node)| Some((slot, node, view_of(node)?)));
        let Some((slot, node, view)) = views.clone().find(|(_, node, _)| node.name == name) else {
            let mut names = views.map(|(_, node, _)| node.name).sorted();
            ensure!(names.len() > 0, "{name} is not a view, as this frame has none");
            let listed = names.by_ref().take(MAX_LISTED_VIEWS).join(", ");
            let more = if names.len() > 0 { ", and more" } else { "" };
            bail!("{name} is not a view; this frame's views are {listed}{more}");
        };
        if !projection::is_usable(view) {
            bail!("view {name} has no size, an empty window or a value that is not finite");
        }
        let mut frame = Self { view: *view, view_node: Some(slot), ..self.clone() };
        if let Some(state) = stored_camera(node).filter(|_| self.camera.view != Some(name)) {
            (frame.camera, frame.camera_records) = (state.camera, state.records);
        }
        Ok(Cow::Owned(frame))
    }
}
