//! Removing goldens that have lost their capture.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::guard::ensure_no_links;
use super::layout::{self, SNAPSHOT};

/// Removes the store's own files from `folder`, and then the folders that this leaves empty.
pub fn prune(golden: &Path, folder: &Path) -> Result<()> {
    ensure_no_links(golden, folder)?;
    let mut files = layout::store_files(folder)?;
    // The snapshot goes last, so that the next run still finds what a killed one left.
    files.sort_by_key(|file| file.ends_with(SNAPSHOT));
    for file in files {
        fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
    }
    for step in folder.ancestors().take_while(|step| *step != golden) {
        if fs::remove_dir(step).is_err() {
            break;
        }
    }
    Ok(())
}
