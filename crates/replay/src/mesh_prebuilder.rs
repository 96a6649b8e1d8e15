//! Lets idle threads prepare new meshes while the rest of their frame is still being decoded.

use std::sync::{Arc, Weak};

use vpxm_raster::Mesh;

/// Enough work to be worth waking a thread for.
const BATCH_TRIANGLES: u32 = 2048;
/// For a whole capture. It bounds the memory spent on meshes that are never drawn.
const MAX_TRIANGLES: u32 = 1 << 21;

#[derive(Default)]
pub struct MeshPrebuilder {
    waiting: Vec<Weak<Mesh>>,
    waiting_triangles: u32,
    all_triangles: u32,
    /// Has a strong count while the latest batch waits for a thread. No other is queued until then.
    queued: Weak<()>,
    /// Dropped at the end of the frame, which cancels its batches.
    frame: Option<Arc<()>>,
}

impl MeshPrebuilder {
    /// Does nothing unless this thread is one of several in a pool.
    pub fn add(&mut self, mesh: &Arc<Mesh>) {
        let triangles = mesh.max_triangles();
        if !(1..=MAX_TRIANGLES - self.all_triangles).contains(&triangles)
            || rayon::current_thread_index().is_none()
            || rayon::current_num_threads() == 1
        {
            return;
        }
        self.waiting.push(Arc::downgrade(mesh));
        self.waiting_triangles += triangles;
        self.all_triangles += triangles;
        if self.waiting_triangles >= BATCH_TRIANGLES && self.queued.strong_count() == 0 {
            let (batch, queued) = (self.take(), Arc::new(()));
            self.queued = Arc::downgrade(&queued);
            let frame = Arc::downgrade(self.frame.get_or_insert_default());
            rayon::spawn(move || {
                drop(queued);
                let wanted = batch.iter().take_while(|_| frame.strong_count() > 0);
                wanted.filter_map(Weak::upgrade).for_each(|mesh| mesh.help_prepare());
            });
        }
    }

    /// Cancels the rest. The threads that draw the frame prepare only the meshes that are in view.
    pub fn end_frame(&mut self) {
        self.take();
        self.frame = None;
    }

    fn take(&mut self) -> Vec<Weak<Mesh>> {
        self.waiting_triangles = 0;
        std::mem::take(&mut self.waiting)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use rayon::{ThreadBuilder, ThreadPoolBuilder};
    use vpxm_raster::{Polygons, Topology, Vertices};

    use super::*;

    /// Adds meshes of these sizes while every other thread is busy, then calls `then`.
    /// Returns whether each is prepared once the pool has done all of its work.
    fn prepared<const N: usize>(
        threads: usize,
        triangles: [u32; N],
        then: fn(&mut MeshPrebuilder),
    ) -> [bool; N] {
        let meshes = triangles.map(|count| {
            let indices = [0, 1, 2].repeat(count as usize);
            let polygons = Polygons { indices, length: 3, topology: Topology::Fan };
            Arc::new(Mesh::new(Vertices::plain(&[[0.0; 3], [1.0; 3], [2.0; 3]]), polygons))
        });
        let barrier = Barrier::new(threads);
        let work = |thread: rayon::BroadcastContext<'_>| {
            let mut prebuilder = MeshPrebuilder::default();
            barrier.wait();
            if thread.index() == 0 {
                meshes.iter().for_each(|mesh| prebuilder.add(mesh));
                then(&mut prebuilder);
            }
            let was_prepared_here = meshes.iter().any(|mesh| mesh.is_prepared());
            barrier.wait();
            assert!(!was_prepared_here);
            prebuilder
        };
        let pool = ThreadPoolBuilder::new().num_threads(threads);
        let _alive = pool.build_scoped(ThreadBuilder::run, |pool| pool.broadcast(work)).unwrap();
        meshes.map(|mesh| mesh.is_prepared())
    }

    #[test]
    fn one_batch_at_a_time_is_queued() {
        assert_eq!(
            prepared(2, [BATCH_TRIANGLES - 1, 1, BATCH_TRIANGLES], |_| {}),
            [true, true, false]
        );
    }

    #[test]
    fn a_batch_ends_with_its_frame() {
        assert_eq!(prepared(2, [BATCH_TRIANGLES], MeshPrebuilder::end_frame), [false]);
    }

    #[test]
    fn a_lone_thread_prepares_nothing() {
        assert_eq!(prepared(1, [BATCH_TRIANGLES], |_| {}), [false]);
    }

    #[test]
    fn what_is_past_the_bound_waits_to_be_drawn() {
        assert_eq!(prepared(2, [1, MAX_TRIANGLES, BATCH_TRIANGLES], |_| {}), [true, false, true]);
    }
}
