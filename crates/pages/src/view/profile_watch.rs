//! Reads a profile again whenever it, or one that it extends, is saved.
//!
//! It is simply loaded every so often. That costs little, and unlike file times or notifications it sees
//! every save: by rename, through a link, on a network drive, and twice within a second.

use std::path::Path;
use std::thread;
use std::time::Duration;

use vpxm_wire::protocol::Profile;

use super::index::SharedIndex;

const POLL: Duration = Duration::from_millis(100);

/// Leaves each new profile in the index. An error goes to the status instead, and the last good profile stays in force.
pub fn watch(path: &Path, first: Profile, index: &SharedIndex, warn: fn(&str)) -> ! {
    let (mut latest, mut reported) = (Ok(first.clone()), Ok(first));
    loop {
        thread::sleep(POLL);
        let loaded = Profile::load(path).map_err(|error| format!("{error:#}"));
        // A file that is half saved does not read the same twice.
        let is_settled = std::mem::replace(&mut latest, loaded) == latest;
        if is_settled && latest != reported {
            reported = latest.clone();
            index.lock().status.profile_error = latest.clone().err();
            match &latest {
                Ok(profile) => index.lock().saved_profile = Some(profile.clone()),
                Err(error) => warn(error),
            }
        }
    }
}
