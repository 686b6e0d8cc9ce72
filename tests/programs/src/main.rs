//! Functions that fail on purpose: a record that holds `panic`, `abort`, `segfault` or `error` does that.

use mapreduce::{Emitter, Functions, Record, Result, bail};
use rustix::process::{Signal, getpid, kill_process};

fn obey(record: Record, out: &mut Emitter) -> Result<()> {
    // First, so that a skipped record has partial output to lose.
    out.record(record);
    out.count("faulty.seen", 1);
    match record.value() {
        b"panic" => panic!("as asked"),
        b"abort" => std::process::abort(),
        // The first only removes Rust's handler for stack overflows.
        b"segfault" => (0..2).try_for_each(|_| Ok(kill_process(getpid(), Signal::SEGV)?)),
        b"error" => bail!("as asked"),
        _ => Ok(()),
    }
}

fn main() -> std::process::ExitCode {
    Functions::new()
        .map("obey", obey)
        .reduce("obey", |_, values, out| {
            while let Some(record) = values.next() {
                obey(record, out)?;
            }
            Ok(())
        })
        .main()
}
