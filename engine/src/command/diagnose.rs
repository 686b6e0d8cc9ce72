//! Explains why a command cannot start.

use mapreduce_protocol::Fault;
use std::fs::File;
use std::io::{self, ErrorKind, Read};

use crate::error::{self, Error};

/// Enough of a script to hold its `#!` line.
const HEAD_BYTES: u64 = 256;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// `shown` is the whole command, and `program` is the file that was to be started.
pub(super) fn cannot_start(shown: &str, program: &str, error: &io::Error) -> Error {
    let message = format!("cannot start the command `{shown}`: {error}");
    if mapreduce_process::is_shortage(error) || error.kind() == ErrorKind::ExecutableFileBusy {
        return error::fault(Fault::Transient, message);
    }
    let hint = hint(program, error);
    error::fault(Fault::Permanent, format!("{message}; {hint}"))
}

fn hint(program: &str, error: &io::Error) -> &'static str {
    let Ok(first_line) = first_line(program) else {
        return if program.contains(' ') {
            "there is no shell; list each argument by itself, or use [sh, -c, ...]"
        } else {
            "it must be in spec.files or on the PATH"
        };
    };
    if first_line.starts_with(BYTE_ORDER_MARK) {
        return "the script starts with a byte order mark; save it as UTF-8 without one";
    }
    if first_line.ends_with(b"\r") {
        return "the script has Windows line endings; save it with LF";
    }
    match error.kind() {
        ErrorKind::NotFound => "the interpreter or loader that it names is missing",
        ErrorKind::PermissionDenied => "it is not executable",
        _ => "a script needs a #! line",
    }
}

/// A file's first line, up to its LF.
fn first_line(path: &str) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    if let Some(end) = memchr::memchr(b'\n', &head) {
        head.truncate(end);
    }
    Ok(head)
}
