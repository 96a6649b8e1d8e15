//! The command line: the only part that prints or chooses an exit code.

mod bake;
mod bench;
mod destination;
mod infer;
mod inspect;
mod interrupt;
mod options;
mod replay;
mod review;
mod terminal;
mod view;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

/// Replays VPXM captures of the Division VPX board and checks them against golden images.
#[derive(Parser)]
#[command(
    name = "vpxm",
    version,
    after_help = "Exit codes: 0 done or all alike, 1 a difference, 2 could not do the job."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Replay(replay::Command),
    #[command(flatten)]
    Review(review::Command),
    #[command(flatten)]
    Inspect(inspect::Command),
    #[command(flatten)]
    View(view::Command),
    #[command(flatten)]
    Infer(infer::Command),
    #[command(flatten)]
    Bake(bake::Command),
    #[command(flatten)]
    Bench(bench::Command),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  vpxm completions bash > ~/.local/share/bash-completion/completions/vpxm"
    )]
    Completions { shell: clap_complete::Shell },
}

/// How a command ended. The values are the exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Done = 0,
    Different = 1,
    Failed = 2,
}

fn run(command: Command) -> Result<Outcome> {
    match command {
        Command::Replay(command) => command.run(),
        Command::Review(command) => command.run(),
        Command::Inspect(command) => command.run(),
        Command::View(command) => command.run(),
        Command::Infer(command) => command.run(),
        Command::Bake(command) => command.run(),
        Command::Bench(command) => command.run(),
        Command::Completions { shell } => {
            // Through memory, as the generator panics if it cannot write.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "vpxm", &mut script);
            io::stdout().write_all(&script)?;
            Ok(Outcome::Done)
        }
    }
}

/// Runs the command named by the process's arguments.
pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    interrupt::clean_up_on_signal();
    let outcome = match run(command) {
        Ok(outcome) => outcome,
        Err(error) if terminal::is_closed_pipe(&error) => Outcome::Done,
        Err(error) => {
            terminal::error(format_args!("{error:#}"));
            Outcome::Failed
        }
    };
    ExitCode::from(outcome as u8)
}
