//! Our own log: JSON lines on stderr.

use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

use crate::args::Command;

/// Pods always log. A user's machine has the progress display, and logs only if `MAPREDUCE_LOG`
/// names a level.
pub fn start(command: &Command) {
    let setting = std::env::var("MAPREDUCE_LOG").ok();
    let level = match setting.and_then(|level| level.parse().ok()) {
        Some(level) => level,
        None if runs_in_pod(command) => Level::INFO,
        None => return,
    };
    let levels = Targets::new()
        .with_target("mapreduce", level)
        .with_default(Level::ERROR);
    let json_lines = tracing_subscriber::fmt::layer()
        .json()
        .flatten_event(true)
        .with_writer(std::io::stderr);
    tracing_subscriber::registry()
        .with(json_lines)
        .with(levels)
        .init();
}

fn runs_in_pod(command: &Command) -> bool {
    match command {
        Command::Operator(_) | Command::Master { .. } | Command::Cleaner { .. } => true,
        Command::Worker(options) => !options.local,
        _ => false,
    }
}
