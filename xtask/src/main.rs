//! Development tasks: `cargo xtask --help`.

mod captures;
mod diff;
mod fuzz;
mod notices;
mod peer;
mod windows;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Captures(captures::Args),
    Diff(diff::Args),
    Fuzz(fuzz::Args),
    Notices(notices::Args),
    Peer(peer::Args),
    Windows(windows::Args),
}

/// The root of the checkout.
fn project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the checkout")
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Captures(args) => captures::run(args),
        Task::Diff(args) => diff::run(args),
        Task::Fuzz(args) => fuzz::run(args),
        Task::Notices(args) => notices::run(args),
        Task::Peer(args) => peer::run(args),
        Task::Windows(args) => windows::run(args),
    };
    result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}
