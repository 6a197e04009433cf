//! The `lanesmith` command.

mod address_space;
mod args;
mod build;
mod commands;
mod config;
#[cfg(feature = "verify")]
mod derive;
#[cfg(feature = "verify")]
mod digits;
#[cfg(feature = "verify")]
mod eval;
mod generate;
mod init;
mod libclc;
mod manifest;
mod reference;
#[cfg(feature = "verify")]
mod report;
mod run;
#[cfg(feature = "verify")]
mod show;
#[cfg(feature = "verify")]
mod tune;
#[cfg(feature = "verify")]
mod verify;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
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

/// Ctrl-C, or a scheduler's time limit, ends the run with the status that a shell would report.
fn end_on_signals() -> std::io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let watcher = std::thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            lanesmith_runner::exit_between_writes(128 + signal)
        }
    });
    watcher.map(drop)
}

fn run(Cli { command, mut common }: Cli, out: &mut dyn Write) -> anyhow::Result<Verdict> {
    end_on_signals()?;
    if !matches!(
        command,
        Command::Init(_) | Command::Schema { .. } | Command::Completions { .. } | Command::OpenclWorker
    ) {
        common.configure()?;
    }
    match &command {
        Command::Init(args) => init::run(&common, args, out)?,
        #[cfg(feature = "verify")]
        Command::Derive(args) => return derive::run(&common, args, out),
        #[cfg(feature = "verify")]
        Command::Tune(args) => tune::run(&common, args, out)?,
        #[cfg(feature = "verify")]
        Command::Show(args) => show::run(&common, args, out)?,
        #[cfg(feature = "verify")]
        Command::Eval(args) => return eval::run(&common, args, out),
        Command::Run(args) => run::run(&common, args, out)?,
        Command::Schema { file } => {
            // The formats that `--spec` adds are types too.
            (!common.spec.is_empty()).then(|| common.project()).transpose()?;
            out.write_all(file.schema().as_bytes())?
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "lanesmith", &mut script);
            out.write_all(&script)?
        }
        Command::Generate(args) => return generate::run(&common, args, out),
        Command::Build(args) => build::run(&common, args, out)?,
        Command::Libclc(args) => libclc::run(&common, args, out)?,
        #[cfg(feature = "verify")]
        Command::Verify(args) => return verify::run(&common, args, out),
        Command::Check => commands::check(&common, out)?,
        #[cfg(feature = "verify")]
        Command::Fit => digits::fit(&common, out)?,
        #[cfg(feature = "verify")]
        Command::Record(args) => return digits::record(&common, args, out),
        #[cfg(feature = "verify")]
        Command::Report(args) => return report::run(args, out),
        Command::Reference => reference::run(&common, out)?,
        Command::OpenclWorker => lanesmith_runner::opencl::serve()?,
        Command::List => commands::list(&common, out)?,
        #[cfg(not(feature = "verify"))]
        Command::Other(words) => anyhow::bail!(
            "this lanesmith has no command `{}`: it was built without the feature `verify`, and so without those that need MPFR",
            words[0]
        ),
    }
    Ok(Verdict::Fine)
}

fn main() -> ExitCode {
    match address_space::fit_into_limit().and_then(|()| run(Cli::parse(), &mut std::io::stdout())) {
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
