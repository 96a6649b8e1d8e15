//! The options that leave nodes out and move the camera.

use std::convert::Infallible;

use vpxm_replay::Settings;
use vpxm_tools::debug::{FreeCamera, Mode, NodeRef, Shot};

use crate::cli::options::parse_point;

/// The value of one option. The alias keeps clap from reading it as many values.
type Nodes = Vec<NodeRef>;

#[derive(clap::Args, Clone)]
pub struct ShotOptions {
    /// Leave out the geometry that lies below these nodes, or uses them as material or texture: a list of names (12,0xd), or a label. May be repeated
    #[arg(long, value_name = "NODES", value_parser = parse_nodes, help_heading = "Scene")]
    hide: Vec<Nodes>,
    /// Leave out all but the geometry that --hide would leave out for these nodes
    #[arg(long, value_name = "NODES", value_parser = parse_nodes, help_heading = "Scene")]
    isolate: Vec<Nodes>,
    /// Put the camera here, unrotated and with no far plane. With no frame named, it sees the final scene
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_point, help_heading = "Scene")]
    pub eye: Option<[f64; 3]>,
    /// Turn that camera to look at this point
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_point, requires = "eye", help_heading = "Scene")]
    target: Option<[f64; 3]>,
    /// Which way is up for it [default: 0,1,0]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_point, requires = "target", help_heading = "Scene")]
    up: Option<[f64; 3]>,
    /// Its horizontal field of view [default: the view's]
    #[arg(long, value_name = "DEGREES", value_parser = parse_fov, requires = "eye", help_heading = "Scene")]
    fov: Option<f64>,
}

impl ShotOptions {
    pub fn shot(&self, mode: Mode, settings: Settings) -> Shot {
        let Self { hide, isolate, eye, target, up, fov } = self.clone();
        let camera = eye.map(|eye| FreeCamera { eye, target, up, fov });
        Shot { mode, hide: hide.concat(), isolate: isolate.concat(), camera, settings }
    }

    /// The nodes that the user named, each of which ought to exist.
    pub fn nodes(&self) -> impl Iterator<Item = &NodeRef> {
        self.hide.iter().chain(&self.isolate).flatten()
    }
}

/// A label may hold commas, so only a list of numbers is split.
fn parse_nodes(text: &str) -> Result<Nodes, Infallible> {
    let nodes = text.split(',').map(str::parse).collect::<Result<Nodes, _>>()?;
    let are_names = nodes.iter().all(|node| matches!(node, NodeRef::Name(_)));
    Ok(if are_names { nodes } else { vec![text.parse()?] })
}

fn parse_fov(text: &str) -> Result<f64, &'static str> {
    let degrees = text.parse().ok().filter(|degrees| (0.01..=179.0).contains(degrees));
    degrees.ok_or("expected an angle from 0.01 to 179")
}
