//! The async runtime, and the signals that stop a command.

use std::io;
use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};

pub fn single_threaded() -> io::Result<Runtime> {
    Builder::new_current_thread().enable_all().build()
}

/// One thread is the caller's own, which saves the hand-overs between threads.
pub fn with_threads(threads: usize) -> io::Result<Runtime> {
    if threads == 1 {
        return single_threaded();
    }
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(threads).enable_all().build()
}

/// Resolves when the process is asked to stop.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
