//! The `lanesmith` command.

mod args;
mod build;
mod commands;
mod generate;
mod libclc;
mod verify;

use args::{Cli, Command};
use clap::Parser;
use std::io::Write;
use std::process::ExitCode;

/// How a command that ran to its end came out.
#[derive(Clone, Copy)]
enum Verdict {
    Fine,
    Failed,
}

fn main() -> ExitCode {
    let Cli { command, common } = Cli::parse();
    let out: &mut dyn Write = &mut std::io::stdout();
    let verdict = match &command {
        Command::Generate(args) => generate::run(&common, args, out),
        Command::Build(args) => build::run(&common, args, out),
        Command::Libclc(args) => libclc::run(&common, args, out),
        Command::Verify(args) => verify::run(&common, args, out),
        Command::Check => commands::check(&common, out),
        Command::Fit => commands::fit(&common, out),
        Command::Record(args) => commands::record(&common, args, out),
        Command::List => commands::list(&common, out),
    };
    match verdict {
        Ok(Verdict::Fine) => ExitCode::SUCCESS,
        Ok(Verdict::Failed) => ExitCode::from(1),
        Err(error) => {
            match (error.downcast_ref::<lanesmith::Error>(), error.downcast_ref::<std::io::Error>()) {
                (Some(mistakes), _) => eprintln!("{mistakes}"),
                (_, Some(cause)) if cause.kind() == std::io::ErrorKind::BrokenPipe => {}
                _ => eprintln!("error: {error:#}"),
            }
            ExitCode::from(2)
        }
    }
}
