//! Choosing the profile that a capture is read with.

use anyhow::Result;

use crate::capture::Capture;
use crate::protocol::{Profile, profile_named_by};

/// A profile, and what the user should be told about how it was found.
pub struct Choice {
    pub profile: Profile,
    /// One line.
    pub remark: Option<String>,
}

/// The profile that the capture names, or else `rel410`.
pub fn choose_profile(capture: &Capture) -> Result<Choice> {
    Ok(Choice { profile: profile_named_by(capture)?.unwrap_or_else(Profile::rel410), remark: None })
}
