//! Lets idle threads prepare new meshes while the rest of their frame is still being decoded.

use std::sync::{Arc, Weak};

use crate::raster::Mesh;

/// Enough work to be worth waking a thread for.
const BATCH_TRIANGLES: u64 = 2048;
/// Any more are left for the frame that draws them.
const MOST_WAITING: usize = 1 << 16;

#[derive(Default)]
pub struct HeadStart {
    waiting: Vec<Weak<Mesh>>,
    triangles: u64,
    /// Alive until a thread has taken the latest batch. So long, none is idle.
    offer: Weak<()>,
}

impl HeadStart {
    /// Does nothing unless this thread is one of several in a pool.
    pub fn add(&mut self, mesh: &Arc<Mesh>) {
        if rayon::current_thread_index().is_none() || rayon::current_num_threads() == 1 {
            return;
        }
        if self.waiting.len() < MOST_WAITING {
            self.waiting.push(Arc::downgrade(mesh));
            self.triangles += u64::from(mesh.most_triangles());
        }
        if self.triangles >= BATCH_TRIANGLES && self.offer.strong_count() == 0 {
            let (batch, offer) = (std::mem::take(self).waiting, Arc::new(()));
            self.offer = Arc::downgrade(&offer);
            rayon::spawn(move || {
                drop(offer);
                batch.iter().filter_map(Weak::upgrade).for_each(|mesh| mesh.help_prepare());
            });
        }
    }

    /// What is left of the last frame's meshes is for the threads that draw it, which know what is in view.
    pub fn begin_frame(&mut self) {
        self.waiting.clear();
        self.triangles = 0;
    }
}
