//! How a process ended.

use rustix::process::Signal;
use std::{os::unix::process::ExitStatusExt, process::ExitStatus};

/// A shell reports a signal as its number plus this.
const SIGNAL_BASE: i32 = 128;

/// How a process ended, as a shell's exit status and in words.
pub fn describe_exit(status: ExitStatus) -> (i32, String) {
    if let Some(code) = status.code() {
        return (code, format!("exited with status {code}"));
    }
    let signal = status.signal().expect("only a signal leaves no status");
    let name = match Signal::from_named_raw(signal) {
        Some(Signal::ABORT) => " (abort)",
        Some(Signal::KILL) => " (kill)",
        Some(Signal::SEGV) => " (segmentation fault)",
        _ => "",
    };
    let words = format!("was ended by signal {signal}{name}");
    (SIGNAL_BASE + signal, words)
}
