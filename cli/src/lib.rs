//! The `mapreduce` command: users' commands, and the processes that a job is made of.

mod args;
mod base;
mod cluster;
mod columns;
mod display;
mod exit;
mod generate;
mod install;
mod job_file;
mod local;
mod logging;
mod outputs;
mod paths;
mod reuse;
mod roles;
mod runtime;
mod scratch;
mod script;
mod streaming;
mod validate;

use clap::Parser;
use std::process::ExitCode;

use args::{Cli, Command};
use exit::{CommandResult, Exit};

/// Runs the command that this process's arguments name.
pub fn main() -> ExitCode {
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    if is_started_as_slot() {
        return mapreduce::Functions::new().main();
    }
    let command = Cli::parse().command;
    logging::start(&command);
    let exit = match dispatch(command) {
        Ok(exit) => exit,
        Err(fatal) if fatal.is_closed_pipe() => Exit::Done,
        Err(fatal) => {
            let message = format!("{:#}", fatal.error);
            eprintln!("error: {}", display::printable(&message));
            fatal.exit
        }
    };
    ExitCode::from(exit as u8)
}

/// A task's own child may be this program too, so the variable alone does not make a slot.
fn is_started_as_slot() -> bool {
    let has_arguments = std::env::args_os().len() != 1;
    std::env::var_os(mapreduce_protocol::slot::VARIABLE).is_some() && !has_arguments
}

fn dispatch(command: Command) -> CommandResult {
    match command {
        Command::Run {
            file,
            overrides,
            options,
        } => local::run(job_file::load(&file, &overrides)?, &options),
        Command::Submit {
            file,
            overrides,
            options,
        } => cluster::submit(job_file::load(&file, &overrides)?, &options),
        Command::Validate {
            file,
            base,
            cluster,
        } => validate::validate(&file, base.as_deref(), cluster),
        Command::Status {
            name,
            json,
            cluster,
        } => cluster::status(&name, json, &cluster),
        Command::Logs { job, task, cluster } => outputs::logs(&job, task.as_deref(), &cluster),
        Command::Ui {
            name,
            port,
            cluster,
        } => cluster::ui(&name, port, &cluster),
        Command::Cat { url } => outputs::cat(&url),
        Command::Columns(options) => columns::print(&options),
        Command::Clean { url } => outputs::clean(&url),
        Command::Streaming { flags } => streaming::run(flags),
        Command::Completions { shell } => generate::completions(shell),
        Command::Generate { what } => generate::print(what),
        Command::Operator(config) => roles::operator(config),
        Command::Master { successor } => roles::master(successor),
        Command::Worker(options) => roles::worker(options),
        Command::Cleaner { job, output } => roles::cleaner(&job, &output),
        Command::Install { to, python } => install::install(&to, python),
    }
}
