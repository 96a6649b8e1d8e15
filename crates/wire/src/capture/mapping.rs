//! A memory-mapped file that survives being truncated.
//!
//! On Unix, touching a page that the file no longer has raises SIGBUS. The guard puts a page of zeros
//! there instead and sets a flag, which the reader turns into an error. Windows refuses to truncate a
//! mapped file.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;

use memmap2::Mmap;

pub(super) struct Mapping {
    // Declared before the map so that it is dropped first, and never watches freed addresses.
    #[cfg(unix)]
    watch: guard::Watch,
    map: Mmap,
    file: File,
}

impl Mapping {
    pub fn new(file: File) -> io::Result<Self> {
        // SAFETY: another process may change the file. We read it only as bytes, with bounds checks
        // against a fixed length, so a change yields wrong records; truncation is the guard's job.
        let map = unsafe { Mmap::map(&file)? };
        Ok(Self {
            #[cfg(unix)]
            watch: guard::Watch::new(&map)?,
            map,
            file,
        })
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.map
    }

    /// Whether a vanished page has been read. Cheap enough to ask for every record.
    #[inline]
    pub fn faulted(&self) -> bool {
        #[cfg(unix)]
        return self.watch.faulted();
        #[cfg(not(unix))]
        false
    }

    /// Also notices a cut within a page, whose rest reads as zeros without a fault.
    pub fn shrank(&self) -> bool {
        self.faulted() || self.file.metadata().is_ok_and(|now| now.len() < self.map.len() as u64)
    }
}

#[cfg(unix)]
mod guard {
    use std::ffi::{c_int, c_void};
    use std::sync::OnceLock;
    use std::sync::atomic::Ordering::SeqCst;
    use std::sync::atomic::{AtomicBool, AtomicUsize};
    use std::{io, mem, ptr};

    /// A signal handler may take no lock, so the watched ranges are a fixed table of atomics.
    static RANGES: [Range; 4096] = [const { Range::free() }; 4096];
    static INSTALLED: OnceLock<Installed> = OnceLock::new();

    struct Range {
        start: AtomicUsize,
        length: AtomicUsize,
        faulted: AtomicBool,
    }

    impl Range {
        const fn free() -> Self {
            Self {
                start: AtomicUsize::new(0),
                length: AtomicUsize::new(0),
                faulted: AtomicBool::new(false),
            }
        }
    }

    struct Installed {
        previous: libc::sigaction,
        page_bytes: usize,
    }

    pub struct Watch(&'static Range);

    impl Watch {
        pub fn new(map: &[u8]) -> io::Result<Self> {
            INSTALLED.get_or_init(install);
            let claim = |range: &&Range| {
                range.start.compare_exchange(0, map.as_ptr().addr(), SeqCst, SeqCst).is_ok()
            };
            let Some(range) = RANGES.iter().find(claim) else {
                return Err(io::Error::other("too many captures are open at once"));
            };
            range.faulted.store(false, SeqCst);
            range.length.store(map.len(), SeqCst);
            Ok(Self(range))
        }

        #[inline]
        pub fn faulted(&self) -> bool {
            self.0.faulted.load(SeqCst)
        }
    }

    impl Drop for Watch {
        fn drop(&mut self) {
            self.0.length.store(0, SeqCst);
            self.0.start.store(0, SeqCst);
        }
    }

    fn install() -> Installed {
        // SAFETY: all zeros is a valid `sigaction`, and the handler has the signature of SA_SIGINFO.
        unsafe {
            let (mut ours, mut previous): (libc::sigaction, libc::sigaction) = mem::zeroed();
            ours.sa_sigaction = on_bus_error as *const () as usize;
            ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(libc::SIGBUS, &ours, &mut previous);
            Installed { previous, page_bytes: libc::sysconf(libc::_SC_PAGESIZE) as usize }
        }
    }

    extern "C" fn on_bus_error(_: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
        let Some(installed) = INSTALLED.get() else { return };
        // SAFETY: the kernel passes a valid `siginfo_t`.
        let address = unsafe { (*info).si_addr() }.addr();
        for range in &RANGES {
            let (start, length) = (range.start.load(SeqCst), range.length.load(SeqCst));
            if address.wrapping_sub(start) < length {
                range.faulted.store(true, SeqCst);
                let page = address - address % installed.page_bytes;
                let tail = start + length - page;
                let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANON;
                // SAFETY: the pages are the tail of a live map of ours, and stay readable.
                let zeros =
                    unsafe { libc::mmap(page as *mut c_void, tail, libc::PROT_READ, flags, -1, 0) };
                if zeros != libc::MAP_FAILED {
                    return;
                }
            }
        }
        // Not ours: the access is retried, and faults again under whoever was there before.
        // SAFETY: `previous` came from the kernel.
        unsafe { libc::sigaction(libc::SIGBUS, &installed.previous, ptr::null_mut()) };
    }
}
