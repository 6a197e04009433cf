//! The `lanesmith` command.

mod args;
mod build;
mod commands;
#[cfg(feature = "verify")]
mod digits;
mod generate;
mod libclc;
#[cfg(feature = "verify")]
mod verify;

use args::{Cli, Command};
use clap::Parser;
use std::io::Write;
use std::process::ExitCode;

/// Under glibc's allocator, a third of the time of `generate` is spent there.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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
        #[cfg(feature = "verify")]
        Command::Verify(args) => verify::run(&common, args, out),
        Command::Check => commands::check(&common, out),
        #[cfg(feature = "verify")]
        Command::Fit => digits::fit(&common, out),
        #[cfg(feature = "verify")]
        Command::Record(args) => digits::record(&common, args, out),
        Command::List => commands::list(&common, out),
        #[cfg(not(feature = "verify"))]
        Command::Other(words) => Err(anyhow::anyhow!(
            "this lanesmith has no command `{}`: it was built without the feature `verify`, and so without those that need MPFR",
            words[0]
        )),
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
