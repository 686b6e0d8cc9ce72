//! A reduce-side join. Values arrive in input order, so the first input's row leads its key's group.

use mapreduce::{Emitter, Functions, Result, Values};

/// Joins `user TAB name` with `user TAB time TAB page`. An event whose user has no row is counted and dropped.
fn join() -> impl FnMut(&[u8], &mut Values, &mut Emitter) -> Result<()> + Clone {
    let mut row = Vec::new();
    move |_, records, out| {
        let mut user_bytes = None;
        while let Some(record) = records.next() {
            match user_bytes {
                Some(length) => {
                    row.truncate(length);
                    row.extend_from_slice(record.value());
                    out.line(&row);
                }
                None if record.value().contains(&b'\t') => out.count("join.unknownUser", 1),
                None => {
                    record.line().as_ref().clone_into(&mut row);
                    row.push(b'\t');
                    user_bytes = Some(row.len());
                }
            }
        }
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    Functions::new().reduce("join", join()).main()
}

#[test]
fn joins_each_event_with_its_user() {
    let output = Functions::new()
        .reduce("join", join())
        .test()
        .reduce("join")
        .run("a\tAda\nb\t1\tx\na\t2\ty\na\t3\tz")
        .unwrap();
    assert_eq!(
        (output.lines, output.counters["join.unknownUser"]),
        (vec!["a\tAda\t2\ty".into(), "a\tAda\t3\tz".into()], 1)
    );
}
