//! The `mapreduce` command: users' commands, and the processes that a job is made of.

mod args;
mod cluster;
mod display;
mod generate;
mod job_file;
mod local;
mod outputs;
mod roles;
mod streaming;

use clap::Parser;
use std::process::ExitCode;

use args::{Cli, Command};

/// How a command ends, where that is not by an error.
#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Done = 0,
    JobFailed = 1,
    WrongCall = 2,
    Unknown = 3,
    Interrupted = 130,
}

/// An error that ends with another status than [`Exit::JobFailed`].
struct Fatal(Exit, anyhow::Error);

type Ended = Result<Exit, Fatal>;

impl<E: Into<anyhow::Error>> From<E> for Fatal {
    fn from(error: E) -> Self {
        Self(Exit::JobFailed, error.into())
    }
}

fn wrong_call(message: impl std::fmt::Display) -> Fatal {
    Fatal(Exit::WrongCall, anyhow::anyhow!("{message:#}"))
}

fn main() -> ExitCode {
    use_only_files_and_dns();
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    // A task's own child may be this program too, so the variable alone does not make a slot.
    if std::env::var_os(mapreduce_protocol::SLOT_VARIABLE).is_some()
        && std::env::args_os().len() == 1
    {
        return mapreduce::Functions::new().main();
    }
    let command = Cli::parse().command;
    start_logging(&command);
    let exit = dispatch(command).unwrap_or_else(|Fatal(exit, error)| {
        let closed_pipe = error.chain().any(|cause| {
            cause
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
        });
        if closed_pipe {
            return Exit::Done;
        }
        eprintln!("error: {}", display::printable(&format!("{error:#}")));
        exit
    });
    ExitCode::from(exit as u8)
}

fn dispatch(command: Command) -> Ended {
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
        Command::Validate { file, cluster } => job_file::validate(&file, cluster),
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
        Command::Clean { url } => outputs::clean(&url),
        Command::Streaming { flags } => streaming::run(flags),
        Command::Completions { shell } => generate::completions(shell),
        Command::Generate { what } => generate::print(what),
        Command::Operator(config) => roles::operator(config),
        Command::Master { successor } => roles::master(successor),
        Command::Worker(options) => roles::worker(options),
        Command::Cleaner { job, output } => roles::cleaner(&job, &output),
        Command::Install { to } => roles::install(&to),
    }
}

/// Pods log JSON lines. On a user's machine the progress display speaks, unless MAPREDUCE_LOG names a level.
fn start_logging(command: &Command) {
    let in_pod = match command {
        Command::Worker(options) => !options.local,
        other => matches!(
            other,
            Command::Operator(_) | Command::Master { .. } | Command::Cleaner { .. }
        ),
    };
    let level = std::env::var("MAPREDUCE_LOG")
        .ok()
        .and_then(|level| level.parse().ok());
    if in_pod || level.is_some() {
        use tracing_subscriber::prelude::*;
        let ours = tracing_subscriber::filter::Targets::new()
            .with_target("mapreduce", level.unwrap_or(tracing::Level::INFO))
            .with_default(tracing::Level::ERROR);
        tracing_subscriber::registry()
            .with(
                tracing_subscriber::fmt::layer()
                    .json()
                    .flatten_event(true)
                    .with_writer(std::io::stderr),
            )
            .with(ours)
            .init();
    }
}

fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
}

/// Resolves when the process is asked to stop.
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (
        signal(SignalKind::interrupt())?,
        signal(SignalKind::terminate())?,
    );
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// A static glibc would load the name service modules that a user's image lists, and crash in them.
#[allow(unsafe_code, reason = "glibc offers this only as a C function")]
fn use_only_files_and_dns() {
    #[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
    {
        unsafe extern "C" {
            fn __nss_configure_lookup(
                database: *const std::ffi::c_char,
                services: *const std::ffi::c_char,
            ) -> std::ffi::c_int;
        }
        // SAFETY: both are C strings that live for ever, and no other thread runs yet.
        unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) };
    }
}
