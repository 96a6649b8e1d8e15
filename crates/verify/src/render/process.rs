//! A running program that ends together with its children: a process group, or a Windows job object.

use std::collections::BTreeMap;
use std::io;
use std::process::{ChildStdout, Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, PoisonError};

use process_wrap::std::{ChildWrapper, CommandWrap};

type Table = BTreeMap<u64, Box<dyn ChildWrapper>>;

/// The terminal's Ctrl-C does not reach another process group, so the signal handler must find them.
static RUNNING: Mutex<Table> = Mutex::new(BTreeMap::new());

fn running() -> MutexGuard<'static, Table> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Dropping it ends the program and whatever that started.
pub struct Process(u64);

impl Process {
    /// Also returns its stdout, if that is piped.
    pub fn spawn(command: Command) -> io::Result<(Self, Option<ChildStdout>)> {
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        // Windows then ends the job when its handle closes, even if this process is killed.
        #[cfg(windows)]
        command.wrap(process_wrap::std::KillOnDrop).wrap(process_wrap::std::JobObject);
        let mut running = running();
        let mut child = command.spawn()?;
        let (key, stdout) =
            (running.last_key_value().map_or(0, |it| it.0 + 1), child.stdout().take());
        running.insert(key, child);
        Ok((Self(key), stdout))
    }

    /// The status of the program itself. A job object's own `try_wait` would wait for its children too.
    pub fn try_wait(&self) -> io::Result<Option<ExitStatus>> {
        running().get_mut(&self.0).expect("it is listed until it is dropped").inner_mut().try_wait()
    }

    /// Ends whatever is left of the program and its children.
    pub fn kill(&self) {
        _ = running().get_mut(&self.0).map(|child| child.start_kill());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // An error means that all of them have ended already.
        _ = running().remove(&self.0).map(|mut child| child.kill());
    }
}

/// Ends every renderer and decoder, and lets no thread start another while `end` ends this process.
pub fn end_renderers_and(end: impl FnOnce()) {
    let mut running = running();
    running.values_mut().for_each(|child| _ = child.kill());
    end();
}
