//! The command line: the only part that prints or chooses an exit code.

mod bake;
mod bench;
mod destination;
mod infer;
mod inspect;
mod interrupt;
mod options;
mod profile;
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
    /// How to print errors, warnings and notes: with json, each is a line with a `level` and a `text`
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    message_format: terminal::MessageFormat,
}

#[derive(Subcommand)]
enum Command {
    Render(replay::render::Args),
    Hash(replay::hash::Args),
    Draws(replay::draws::Args),
    Live(replay::live::Args),
    Bless(review::bless::Args),
    Check(review::check::Args),
    Diff(Box<review::diff::Args>),
    Merge(review::merge::Args),
    Info(inspect::info::Args),
    Dump(inspect::dump::Args),
    Pick(inspect::pick::Args),
    Trim(inspect::trim::Args),
    Export(inspect::export::Args),
    View(view::Args),
    Infer(infer::Args),
    Profile(profile::Args),
    Bake(bake::Args),
    Bench(bench::Args),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  vpxm completions bash > ~/.local/share/bash-completion/completions/vpxm"
    )]
    Completions {
        shell: clap_complete::Shell,
    },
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
        Command::Bless(args) => return review::bless::run(args),
        Command::Check(args) => return review::check::run(args),
        Command::Diff(args) => return review::diff::run(*args),
        Command::Merge(args) => return review::merge::run(args),
        Command::Bench(args) => return args.run(),
        Command::Render(args) => replay::render::run(args)?,
        Command::Hash(args) => replay::hash::run(args)?,
        Command::Draws(args) => replay::draws::run(args)?,
        Command::Live(args) => replay::live::run(args)?,
        Command::Info(args) => inspect::info::run(args)?,
        Command::Dump(args) => inspect::dump::run(args)?,
        Command::Pick(args) => inspect::pick::run(args)?,
        Command::Trim(args) => inspect::trim::run(args)?,
        Command::Export(args) => inspect::export::run(args)?,
        Command::View(args) => view::run(args)?,
        Command::Infer(args) => infer::run(args)?,
        Command::Profile(args) => profile::run(args)?,
        Command::Bake(args) => args.run()?,
        Command::Completions { shell } => {
            // Through memory, as the generator panics if it cannot write.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "vpxm", &mut script);
            io::stdout().write_all(&script)?;
        }
    }
    Ok(Outcome::Done)
}

/// Runs the command named by the process's arguments.
pub fn main() -> ExitCode {
    // Windows shells leave wildcards to the program.
    let Cli { command, message_format } = Cli::parse_from(wild::args_os());
    terminal::MESSAGE_FORMAT.get_or_init(|| message_format);
    interrupt::clean_up_on_signal();
    let outcome = match run(command) {
        Ok(outcome) => outcome,
        Err(error) if terminal::is_closed_pipe(&error) => Outcome::Done,
        Err(error) => {
            terminal::error(format_args!("{error:#}"));
            Outcome::Failed
        }
    };
    // A decoder may still be at work on frames that nobody asked for.
    interrupt::clean_up_and(|| {});
    ExitCode::from(outcome as u8)
}
