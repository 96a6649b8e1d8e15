//! What the targets that reach pixels share.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use vpxm::{Engine, Player, Settings, SimdLevel, Supersampling};

// A valid capture may ask for far more work than a fuzzer can wait for.
const MAX_FRAMES: usize = 6;
const MAX_TRIANGLES: u64 = 20_000;
/// At `--ss 4`, this is more than one tile each way.
const LONGEST_SIDE: f32 = 72.0;

static ENGINES: LazyLock<[Engine; 2]> = LazyLock::new(|| {
    // Instrumented, the scalar level is too slow to fuzz.
    let narrowest = SimdLevel::available().get(1).copied().unwrap_or_default();
    [narrowest, SimdLevel::default()]
        .map(|simd| Engine::with(Some(NonZeroUsize::MIN), simd).unwrap())
});

/// Decodes everything and draws the first frames. The narrowest and the widest vectors must agree.
pub fn replay(player: Player) {
    let samples = [Supersampling::Two, Supersampling::One, Supersampling::Four].into_iter().cycle();
    let mut frames = player.keep_going(true).map_while(Result::ok);
    for (mut frame, samples) in frames.by_ref().take(MAX_FRAMES).zip(samples) {
        let view = &mut frame.view;
        view.size = view.size.map(|side| side.min(LONGEST_SIDE));
        if frame.draw_list().is_ok_and(|list| list.scene.triangle_count() <= MAX_TRIANGLES) {
            let settings = Settings { samples, ..Settings::default() };
            let [slow, fast] = ENGINES.each_ref().map(|it| it.render(&frame, &settings).unwrap());
            assert_eq!(slow, fast, "the SIMD levels disagree on {frame:?}");
        }
    }
    frames.for_each(drop);
}
