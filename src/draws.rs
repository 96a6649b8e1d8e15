//! What a frame draws, for a renderer of your own. Start from [`Frame::draws`].
//!
//! Colours are RGB in linear light, from 0 to 1. Matrices are arrays of columns, as in OpenGL, and
//! multiply column vectors. A surface's colour is
//! `texel * (emissive + diffuse * vertex colour * lighting)`, clamped to 1, then fogged. Last of all,
//! a picture's bytes go through [`Gamma::encode`].
//!
//! # A renderer of your own, held against goldens
//!
//! This one draws flat colours with a depth buffer. It does not clip, light or texture.
//!
//! ```
//! use vpxm::{BlessOptions, Capture, Engine, Frame, Gamma, GoldenStore, Image, Player, Settings};
//! use vpxm::{Supersampling, Tolerance, draws};
//!
//! fn render(frame: &Frame) -> anyhow::Result<Image> {
//!     let list = frame.draws()?;
//!     let (width, height) = (list.camera.width as usize, list.camera.height as usize);
//!     let bytes = |colour| draws::to_bytes(colour).map(|byte| Gamma::Dac.encode(byte));
//!     let mut pixels = vec![bytes(list.background); width * height];
//!     let mut inverse_depths = vec![1.0 / f64::from(list.camera.far); width * height];
//!     let area = |a: [f64; 3], b: [f64; 3], c: [f64; 3]| {
//!         (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
//!     };
//!     for draw in &list.draws {
//!         let colour = bytes(draw.material.diffuse);
//!         for triangle in draw.mesh.triangles() {
//!             let [a, b, c] = triangle.map(|index| list.camera.project(draw.world_position(index)));
//!             if a[2].min(b[2]).min(c[2]) < f64::from(list.camera.near) {
//!                 continue;
//!             }
//!             let span = |axis: usize, size: usize| {
//!                 let low = a[axis].min(b[axis]).min(c[axis]);
//!                 let high = a[axis].max(b[axis]).max(c[axis]);
//!                 low as usize..size.min(high.ceil() as usize)
//!             };
//!             for y in span(1, height) {
//!                 for x in span(0, width) {
//!                     let p = [x as f64 + 0.5, y as f64 + 0.5, 0.0];
//!                     let weights = [area(p, b, c), area(a, p, c), area(a, b, p)];
//!                     let [u, v, w] = weights.map(|weight| weight / area(a, b, c));
//!                     let inverse_depth = u / a[2] + v / b[2] + w / c[2];
//!                     let at = y * width + x;
//!                     if u.min(v).min(w) >= 0.0 && inverse_depth >= inverse_depths[at] {
//!                         (pixels[at], inverse_depths[at]) = (colour, inverse_depth);
//!                     }
//!                 }
//!             }
//!         }
//!     }
//!     Ok(Image::from_rgb(width as u32, height as u32, pixels.concat()).unwrap())
//! }
//!
//! // It draws what vpxm does, but for a few pixels on edges.
//! let capture = Capture::open("captures/generated/moving-scene.raw.bin")?;
//! let frame = Player::new(&capture)?.next().unwrap()?;
//! let settings = Settings { samples: Supersampling::One, ..Settings::default() };
//! let tolerance = Tolerance { max_pixels: 50, ..Tolerance::default() };
//! Engine::new()?.render(&frame, &settings)?.compare(&render(&frame)?, &tolerance)?;
//!
//! // Bless once, and commit the folder. From then on, a test asserts that nothing has changed.
//! # let folder = tempfile::tempdir()?;
//! # let golden_mine = folder.path();
//! let store = GoldenStore::new("captures", golden_mine);
//! let options = BlessOptions { frames: "0-/16".parse().unwrap(), tolerance, force: false };
//! store.bless_with(&["generated/moving-scene"], &options, render)?;
//! store.assert_with("generated/moving-scene", render);
//! # anyhow::Ok(())
//! ```

pub use vpxm_wire::draws::*;
