//! Reads a profile again whenever it, or one that it extends, is saved.
//!
//! It is simply loaded every so often. That costs little, and unlike file times or notifications it sees
//! every save: by rename, through a link, on a network drive, and twice within a second.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use vpxm_wire::protocol::Profile;

use super::event::{Notify, ViewerEvent};
use super::index::SharedIndex;

const POLL: Duration = Duration::from_millis(100);

/// Sends each new profile. An error goes to the status instead, and the last good profile stays in force.
pub fn watch(
    path: PathBuf,
    first: Profile,
    index: SharedIndex,
    notify: Notify,
) -> Receiver<Profile> {
    let (sender, receiver) = channel();
    thread::spawn(move || {
        let (mut latest, mut reported) = (Ok(first.clone()), Ok(first));
        loop {
            thread::sleep(POLL);
            let loaded = Profile::load(&path).map_err(|error| format!("{error:#}"));
            // A file that is half saved does not read the same twice.
            let is_settled = std::mem::replace(&mut latest, loaded) == latest;
            if !is_settled || latest == reported {
                continue;
            }
            reported = latest.clone();
            index.lock().status.profile_error = latest.clone().err();
            match latest.clone().map(|profile| sender.send(profile)) {
                Ok(Ok(())) => {}
                Ok(Err(_)) => return,
                Err(error) => notify(ViewerEvent::Problem(&error)),
            }
        }
    });
    receiver
}
