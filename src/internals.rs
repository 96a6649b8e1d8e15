//! What this repository's own tests, benchmarks and xtask need beyond the API. Other crates must not rely on it.
//!
//! The same feature also makes public the methods that are marked `visibility::make(pub)`.

macro_rules! expose {
    ($($module:ident),*) => {
        $(pub mod $module {
            pub use crate::$module::*;
        })*
    };
}

expose!(
    bench, capture, debug, export, files, image, import, infer, inspect, protocol, raster, replay,
    scene, text, trim, verify
);

impl crate::Frame {
    pub fn nodes(&self) -> &scene::NodeTable {
        &self.nodes
    }

    pub fn camera(&self) -> protocol::Camera {
        self.camera
    }

    pub fn view_mut(&mut self) -> &mut protocol::View {
        &mut self.view
    }

    pub fn offset(&self) -> capture::ByteOffset {
        self.offset
    }
}
