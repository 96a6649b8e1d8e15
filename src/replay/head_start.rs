//! Lets idle threads prepare new meshes while the rest of their frame is still being decoded.

use std::sync::{Arc, Weak};

use crate::raster::Mesh;

/// Enough work to be worth waking a thread for.
const BATCH_TRIANGLES: u32 = 2048;
/// For a whole capture. A mesh may never be drawn, and this bounds the memory that is spent on the chance.
const MAX_TRIANGLES: u32 = 1 << 21;

#[derive(Default)]
pub struct HeadStart {
    waiting: Vec<Weak<Mesh>>,
    waiting_triangles: u32,
    all_triangles: u32,
    /// Alive until a thread has taken the latest batch. So long, none is idle.
    offer: Weak<()>,
    /// Batches go on while this lives.
    frame: Option<Arc<()>>,
}

impl HeadStart {
    /// Does nothing unless this thread is one of several in a pool.
    pub fn add(&mut self, mesh: &Arc<Mesh>) {
        let triangles = mesh.most_triangles();
        if !(1..=MAX_TRIANGLES - self.all_triangles).contains(&triangles)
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
            let frame = Arc::downgrade(self.frame.get_or_insert_default());
            rayon::spawn(move || {
                drop(offer);
                let wanted = batch.iter().take_while(|_| frame.strong_count() > 0);
                wanted.filter_map(Weak::upgrade).for_each(|mesh| mesh.help_prepare());
            });
        }
    }

    /// What is left is for the threads that draw the frame, which know what is in view.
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

    use super::*;
    use crate::raster::{Polygons, Topology, Vertices};

    /// Adds meshes of these sizes while every other thread is busy, then calls `then`.
    /// Returns whether each is prepared once the pool has done all of its work.
    fn prepared<const N: usize>(
        threads: usize,
        triangles: [u32; N],
        then: fn(&mut HeadStart),
    ) -> [bool; N] {
        let meshes = triangles.map(|count| {
            let indices = [0, 1, 2].repeat(count as usize);
            let polygons = Polygons { indices, length: 3, topology: Topology::Fan };
            Arc::new(Mesh::new(Vertices::plain(&[[0.0; 3], [1.0; 3], [2.0; 3]]), polygons))
        });
        let barrier = Barrier::new(threads);
        let work = |thread: rayon::BroadcastContext<'_>| {
            let mut head_start = HeadStart::default();
            barrier.wait();
            if thread.index() == 0 {
                meshes.iter().for_each(|mesh| head_start.add(mesh));
                then(&mut head_start);
            }
            let was_prepared_here = meshes.iter().any(|mesh| mesh.is_prepared());
            barrier.wait();
            assert!(!was_prepared_here);
            head_start
        };
        let pool = ThreadPoolBuilder::new().num_threads(threads);
        let _alive = pool.build_scoped(ThreadBuilder::run, |pool| pool.broadcast(work)).unwrap();
        meshes.map(|mesh| mesh.is_prepared())
    }

    #[test]
    fn one_batch_at_a_time_is_offered() {
        assert_eq!(
            prepared(2, [BATCH_TRIANGLES - 1, 1, BATCH_TRIANGLES], |_| {}),
            [true, true, false]
        );
    }

    #[test]
    fn a_batch_ends_with_its_frame() {
        assert_eq!(prepared(2, [BATCH_TRIANGLES], HeadStart::end_frame), [false]);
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
