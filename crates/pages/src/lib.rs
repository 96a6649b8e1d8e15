//! What is shown in a browser: reports and the viewer. `web` has the scripts that they share.

pub mod report;
pub mod view;
