//! Ends renderers and removes temporary files when Ctrl-C, `kill` or a closed terminal ends the process.

use vpxm_base::files;
use vpxm_verify as verify;

/// Renderers and decoders go first, as they write into temporary folders.
pub fn clean_up_and(end: impl FnOnce()) {
    verify::end_renderers_and(|| files::remove_temporaries_and(end));
}

/// If this fails, the worst outcome is a leftover file, so the command runs anyway.
#[cfg(unix)]
pub fn clean_up_on_signal() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;

    let (ready, is_ready) = std::sync::mpsc::channel::<()>();
    // The thread installs the handlers, so there are none unless it runs.
    _ = std::thread::Builder::new().spawn(move || {
        let fatal = [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
        let signals = Signals::new(fatal);
        drop(ready);
        if let Some(signal) = signals.ok().and_then(|mut signals| signals.forever().next()) {
            // A shell stops a loop only if the signal itself ended the command.
            clean_up_and(|| {
                _ = signal_hook::low_level::emulate_default_handler(signal);
            });
        }
    });
    _ = is_ready.recv();
}

/// `nohup` and a shell's `&` start a command with a signal ignored, and it must stay so.
#[cfg(unix)]
#[allow(unsafe_code)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with a null action the call only reads.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(windows)]
pub fn clean_up_on_signal() {
    _ = ctrlc::set_handler(|| clean_up_and(|| std::process::exit(130)));
}
