//! Hints to the cache. Records, meshes and clusters are visited in an order that the CPU cannot foresee.

const LINE_BYTES: usize = 64;

/// Asks for `lines` cache lines from the one that holds `start`, which may be any address.
#[inline(always)]
pub fn prefetch<T>(start: *const T, lines: usize) {
    for line in 0..lines {
        let _address = start.cast::<i8>().wrapping_add(line * LINE_BYTES);
        // SAFETY: every x86-64 CPU has SSE, and a prefetch of any address has no effect on the program.
        #[cfg(target_arch = "x86_64")]
        #[allow(unsafe_code)]
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address);
        }
    }
}
