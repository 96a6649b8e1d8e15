//! Lets idle threads prepare new meshes while the rest of their frame is still being decoded.

use std::sync::{Arc, Weak};

use crate::raster::Mesh;

/// Enough work to be worth waking a thread for.
const BATCH_TRIANGLES: u32 = 2048;
/// For a whole capture. A mesh may never be drawn, and this bounds the memory that is spent on the chance.
const MOST_TRIANGLES: u32 = 1 << 21;

#[derive(Default)]
pub struct HeadStart {
    waiting: Vec<Weak<Mesh>>,
    waiting_triangles: u32,
    all_triangles: u32,
    /// Alive until a thread has taken the latest batch. So long, none is idle.
    offer: Weak<()>,
}

impl HeadStart {
    /// Does nothing unless this thread is one of several in a pool.
    pub fn add(&mut self, mesh: &Arc<Mesh>) {
        let triangles = mesh.most_triangles();
        if !(1..=MOST_TRIANGLES - self.all_triangles).contains(&triangles)
            || rayon::current_thread_index().is_none()
            || rayon::current_num_threads() == 1
        {
            return;
        }
        self.waiting.push(Arc::downgrade(mesh));
        self.waiting_triangles += triangles;
        self.all_triangles += triangles;
        if self.waiting_triangles >= BATCH_TRIANGLES && self.offer.strong_count() == 0 {
            let (batch, offer) = (self.take(), Arc::new(()));
            self.offer = Arc::downgrade(&offer);
            rayon::spawn(move || {
                drop(offer);
                batch.iter().filter_map(Weak::upgrade).for_each(|mesh| mesh.help_prepare());
            });
        }
    }

    /// What is left of the last frame's meshes is for the threads that draw it, which know what is in view.
    pub fn begin_frame(&mut self) {
        self.take();
    }

    fn take(&mut self) -> Vec<Weak<Mesh>> {
        self.waiting_triangles = 0;
        std::mem::take(&mut self.waiting)
    }
}

#[cfg(test)]
mod tests {
    use rayon::{ThreadBuilder, ThreadPoolBuilder};

    use super::*;
    use crate::raster::{Polygons, Topology, Vertices};

    /// Whether each of these meshes is prepared, once the pool has done all of its work.
    fn prepared<const N: usize>(threads: usize, triangles: [u32; N]) -> [bool; N] {
        let meshes = triangles.map(|count| {
            let indices = [0, 1, 2].repeat(count as usize);
            let polygons = Polygons { indices, length: 3, topology: Topology::Fan };
            Arc::new(Mesh::new(Vertices::plain(&[[0.0; 3], [1.0; 3], [2.0; 3]]), polygons))
        });
        let add_all = || {
            let mut head_start = HeadStart::default();
            meshes.iter().for_each(|mesh| head_start.add(mesh));
        };
        let pool = ThreadPoolBuilder::new().num_threads(threads);
        pool.build_scoped(ThreadBuilder::run, |pool| pool.install(add_all)).unwrap();
        meshes.map(|mesh| mesh.is_prepared())
    }

    #[test]
    fn another_thread_prepares_whole_batches() {
        assert_eq!(prepared(2, [BATCH_TRIANGLES - 1, 1, 1]), [true, true, false]);
    }

    #[test]
    fn a_lone_thread_prepares_nothing() {
        assert_eq!(prepared(1, [BATCH_TRIANGLES]), [false]);
    }

    #[test]
    fn what_is_past_the_bound_waits_to_be_drawn() {
        assert_eq!(prepared(2, [1, MOST_TRIANGLES, BATCH_TRIANGLES]), [true, false, true]);
    }
}
