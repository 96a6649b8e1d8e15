//! One run of the user's renderer or decoder: its temporary folder, its timeout and what it prints.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, anyhow, ensure};
use tempfile::TempDir;
use vpxm_base::files::Temporary;

use super::command::RendererCommand;
use super::process::Process;
use crate::verdict::ProgramError;

/// How many frames of a stream may wait to be taken.
const READ_AHEAD: usize = 2;
/// How often a silent program is asked whether it has exited.
const POLL: Duration = Duration::from_millis(20);
/// How long a program's children may keep its stdout open and silent once it has exited.
const GRACE: Duration = Duration::from_secs(1);
/// How much of the end of a failed program's output is shown.
const OUTPUT_BYTES: u64 = 8 << 10;
const OUTPUT_LINES: usize = 40;

/// Dropping it ends the program, and whatever that started.
pub struct Program {
    process: Process,
    name: String,
    timeout: Duration,
    pub scratch: Arc<Scratch>,
}

/// The temporary folder of one run.
pub struct Scratch {
    folder: TempDir,
    _listed: Temporary,
}

impl Program {
    /// `frames` is the text of the `{frames}` file. Also returns the stdout of a streaming command.
    pub fn start(
        command: &RendererCommand,
        scratch: Scratch,
        capture: &Path,
        frames: &str,
        stdin: Stdio,
    ) -> Result<(Self, Option<ChildStdout>)> {
        let list = scratch.file("frames.txt");
        let prepare = || {
            fs::create_dir(scratch.out())?;
            fs::write(&list, frames)?;
            File::create(scratch.file("log"))
        };
        let log = prepare()
            .with_context(|| format!("cannot write in {}", scratch.folder.path().display()))?;

        let words = command.words(capture, &list, &scratch.out());
        let (name, mut child) = (words[0].display().to_string(), Command::new(&words[0]));
        let stdout = if command.is_streaming() { Stdio::piped() } else { log.try_clone()?.into() };
        child.args(&words[1..]).stdin(stdin).stdout(stdout).stderr(log);
        let (process, stdout) =
            Process::spawn(child).with_context(|| format!("cannot run {name}"))?;
        // With the default 64 KiB, the two processes would wake each other twenty times a frame.
        #[cfg(target_os = "linux")]
        if let Some(stdout) = &stdout {
            _ = nix::fcntl::fcntl(stdout, nix::fcntl::FcntlArg::F_SETPIPE_SZ(1 << 20));
        }
        Ok((Self { process, name, timeout: command.timeout, scratch: Arc::new(scratch) }, stdout))
    }

    /// The next frame of its stream, or `None` once the stream has ended and the program has succeeded.
    pub fn receive<T>(&self, frames: &Receiver<Result<T>>) -> Result<Option<T>> {
        let (began, mut exited) = (Instant::now(), None);
        loop {
            match frames.recv_timeout(POLL) {
                Ok(Ok(frame)) => return Ok(Some(frame)),
                // If the stream was cut short, the exit status probably says why.
                Ok(Err(error)) if error.is::<io::Error>() => return self.wait().and(Err(error)),
                Ok(Err(error)) => return Err(error),
                Err(RecvTimeoutError::Disconnected) => return self.wait().map(|()| None),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if !self.has_succeeded()? {
                ensure!(began.elapsed() <= self.timeout, self.timed_out());
                continue;
            }
            // A child such as `Xvfb :9 &` holds the stream open. Ending it loses nothing that is in the pipe.
            match exited.get_or_insert_with(Instant::now).elapsed() {
                // The child has left the process group, and is out of reach.
                silence if silence > 4 * GRACE => return Ok(None),
                silence if silence > GRACE => self.process.kill(),
                _ => {}
            }
        }
    }

    /// Waits for a successful exit. Each new file in `{out}` starts the timeout afresh.
    pub fn wait(&self) -> Result<()> {
        let (out, began) = (self.scratch.out(), Instant::now());
        let mut latest = (modified(&out), began);
        while !self.has_succeeded()? {
            match modified(&out) {
                now if now != latest.0 => latest = (now, Instant::now()),
                _ => ensure!(latest.1.elapsed() <= self.timeout, self.timed_out()),
            }
            std::thread::sleep((began.elapsed() / 100).clamp(Duration::from_millis(1), POLL));
        }
        Ok(())
    }

    /// `error` as a [`ProgramError`], with the program's name and its last lines.
    pub fn failure(&self, error: anyhow::Error) -> anyhow::Error {
        let output = self.scratch.output().unwrap_or_default();
        ProgramError { summary: format!("{}: {error:#}", self.name), output }.into()
    }

    /// False while it runs, and an error if it has failed.
    fn has_succeeded(&self) -> Result<bool> {
        let Some(status) = self.process.try_wait()? else { return Ok(false) };
        ensure!(status.success(), "it failed ({status})");
        Ok(true)
    }

    fn timed_out(&self) -> anyhow::Error {
        let seconds = self.timeout.as_secs_f64();
        anyhow!("it timed out after {seconds} s without a new frame; --timeout allows longer")
    }
}

/// Calls `read` on a thread of its own until it gives no frame, so that the program never waits for one to be judged.
pub fn read_ahead<T: Send + 'static>(
    mut read: impl FnMut() -> Result<Option<T>> + Send + 'static,
) -> io::Result<Receiver<Result<T>>> {
    let (arrivals, frames) = mpsc::sync_channel(READ_AHEAD);
    std::thread::Builder::new().spawn(move || {
        std::iter::from_fn(|| read().transpose()).try_for_each(|it| arrivals.send(it).ok())
    })?;
    Ok(frames)
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|it| it.modified()).ok()
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let (_listed, folder) =
            Temporary::make(tempfile::tempdir).context("cannot make a temporary folder")?;
        Ok(Self { folder, _listed })
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// What `{out}` stands for.
    pub fn out(&self) -> PathBuf {
        self.file("frames")
    }

    /// The last lines that the program printed.
    fn output(&self) -> io::Result<Vec<String>> {
        let (mut log, mut bytes) = (File::open(self.file("log"))?, Vec::new());
        log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(OUTPUT_BYTES)))?;
        log.take(OUTPUT_BYTES).read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        // A progress bar redraws its line after each carriage return.
        let lines = text.trim_end().lines().filter_map(|line| line.trim_end().rsplit('\r').next());
        let lines: Vec<_> = lines.map(|line| line.replace('\t', "    ")).collect();
        Ok(lines[lines.len().saturating_sub(OUTPUT_LINES)..].to_vec())
    }
}
