//! Keeps other runs out of a folder.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use anyhow::{Context, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// Shared by readers, or held by one writer. The system releases it if the process is killed.
pub struct FolderLock {
    _handle: Option<File>,
}

impl FolderLock {
    /// Calls `waiting` and then waits, if another run holds the folder. A writer makes the folder.
    pub fn acquire(folder: &Path, access: Access, waiting: &dyn Fn(&Path)) -> Result<Self> {
        if access == Access::Write {
            std::fs::create_dir_all(folder)
                .with_context(|| format!("cannot write {}", folder.display()))?;
        }
        let lock = || {
            let handle = open_handle(folder, access)?;
            let shared = access == Access::Read;
            match if shared { handle.try_lock_shared() } else { handle.try_lock() } {
                Ok(()) => {}
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) => {
                    waiting(folder);
                    if shared { handle.lock_shared() } else { handle.lock() }?;
                }
            }
            Ok(handle)
        };
        match lock() {
            Err(error)
                if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::Unsupported) =>
            {
                Ok(Self { _handle: None })
            }
            handle => {
                let handle = handle.with_context(|| format!("cannot lock {}", folder.display()))?;
                Ok(Self { _handle: Some(handle) })
            }
        }
    }
}

/// Locking the folder itself leaves no file behind.
#[cfg(unix)]
fn open_handle(folder: &Path, _: Access) -> io::Result<File> {
    File::open(folder.join("."))
}

#[cfg(not(unix))]
fn open_handle(folder: &Path, access: Access) -> io::Result<File> {
    let writes = access == Access::Write;
    File::options().read(true).write(writes).create(writes).open(folder.join(".vpxm-lock"))
}
