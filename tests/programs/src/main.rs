//! Functions for the end-to-end tests: some fail on purpose, and some are steps of chains.

use mapreduce::{Emitter, Functions, Record, Result, Sortable, Text, Values, bail};
use rustix::process::{Signal, getpid, kill_process};

/// A record whose value is `panic`, `abort`, `segfault` or `error` does that.
fn obey(record: Record, out: &mut Emitter) -> Result<()> {
    // First, so that a skipped record has partial output to lose.
    out.record(record);
    out.count("faulty.seen", 1);
    match record.value() {
        b"panic" => panic!("as asked"),
        b"abort" => std::process::abort(),
        b"segfault" => {
            // The first signal only removes Rust's handler for stack overflows.
            kill_process(getpid(), Signal::SEGV)?;
            Ok(kill_process(getpid(), Signal::SEGV)?)
        }
        b"error" => bail!("as asked"),
        _ => Ok(()),
    }
}

fn obey_each(_: &[u8], values: &mut Values, out: &mut Emitter) -> Result<()> {
    while let Some(record) = values.next() {
        obey(record, out)?;
    }
    Ok(())
}

/// Emits each line under its length, empty lines too.
fn by_length(text: Text, out: &mut Emitter) -> Result<()> {
    for line in text.lines() {
        out.emit(line.len(), line);
    }
    Ok(())
}

/// Shows where the record was cut.
fn show_cut(record: Record, out: &mut Emitter) -> Result<()> {
    out.emit(record.key(), [b"<", record.value(), b">"].concat());
    Ok(())
}

fn last_value(key: &[u8], values: &mut Values, out: &mut Emitter) -> Result<()> {
    let mut last = Vec::new();
    while let Some(record) = values.next() {
        last = record.value().to_vec();
    }
    out.emit(key, last);
    Ok(())
}

/// Turns a number into a key and a value of raw bytes, among them tabs and line endings.
fn to_binary(record: Record, out: &mut Emitter) -> Result<()> {
    let number: u16 = str::from_utf8(record.key())?.parse()?;
    out.emit(number.to_be_bytes(), number.to_le_bytes());
    Ok(())
}

fn from_binary(record: Record, out: &mut Emitter) -> Result<()> {
    let key = u16::from_be_bytes(record.key().try_into()?);
    let value = u16::from_le_bytes(record.value().try_into()?);
    out.emit(u32::from(key), u32::from(value));
    Ok(())
}

fn to_sortable(record: Record, out: &mut Emitter) -> Result<()> {
    let fields = (record.key().to_vec(), record.value().to_vec());
    out.emit(Sortable(fields), 1);
    Ok(())
}

fn main() -> std::process::ExitCode {
    Functions::new()
        .map("obey", obey)
        .reduce("obey", obey_each)
        .map_text("byLength", by_length)
        .map("showCut", show_cut)
        .reduce("last", last_value)
        .map("toBinary", to_binary)
        .map("fromBinary", from_binary)
        .map("toSortable", to_sortable)
        .fold("addFloats", |total: &mut f64, value| *total += value)
        .fold("addIntegers", |total: &mut i64, value| *total += value)
        .main()
}
