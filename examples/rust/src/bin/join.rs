//! A reduce-side join of users, `user TAB name`, with their events, `user TAB time TAB page`.
//!
//! Values arrive in input order. The users are the first input, so a user's row leads its group.

use mapreduce::{Emitter, Functions, Result, Values};

/// Emits `user TAB name TAB time TAB page`. An event whose user has no row is counted and dropped.
fn join() -> impl FnMut(&[u8], &mut Values, &mut Emitter) -> Result<()> + Clone {
    // One buffer serves all groups.
    let mut row = Vec::new();
    move |_, records, out| {
        // How much of `row` is the user's, once the user has come.
        let mut user_length = None;
        while let Some(record) = records.next() {
            if let Some(length) = user_length {
                row.truncate(length);
                row.extend_from_slice(record.value());
                out.line(&row);
            } else if is_event(record.value()) {
                out.count("join.unknownUser", 1);
            } else {
                row.clear();
                row.extend_from_slice(&record.line());
                row.push(b'\t');
                user_length = Some(row.len());
            }
        }
        Ok(())
    }
}

/// An event's value has two fields, and a user's has one.
fn is_event(value: &[u8]) -> bool {
    value.contains(&b'\t')
}

fn functions() -> Functions {
    Functions::new().reduce("join", join())
}

fn main() -> std::process::ExitCode {
    functions().main()
}

#[test]
fn joins_each_event_with_its_user() {
    let step = functions().test().reduce("join");
    let output = step.run("a\tAda\nb\t1\tx\na\t2\ty\na\t3\tz").unwrap();
    assert_eq!(output.lines, ["a\tAda\t2\ty", "a\tAda\t3\tz"]);
    assert_eq!(output.counters["join.unknownUser"], 1);
}
