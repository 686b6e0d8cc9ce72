//! What `select` does with null, for which a key or a value has no form of its own.

use mapreduce_job::Step;
use std::{borrow::Cow, ops::Range};

/// The reducers that take only numbers.
const NUMERIC_REDUCERS: [&str; 4] = ["sum", "min", "max", "mean"];

/// Whether records with a null value are dropped. Any other reducer gets the value `null`.
pub(super) fn are_skipped(step: &Step) -> bool {
    let first_reducer = step.combine.as_ref().or(step.reduce.as_ref());
    let function = first_reducer.and_then(|program| program.function.as_deref());
    function.is_some_and(|name| NUMERIC_REDUCERS.contains(&name))
}

/// The key of null is `null`, so the string of that text is put in quotes. So is each string that
/// would then be mistaken for another. The result is added to the end of `line`.
#[inline(always)]
pub(super) fn set_apart(string: &mut Range<usize>, line: &mut Cow<[u8]>) {
    let mut inner = &line[string.clone()];
    while let [b'"', within @ .., b'"'] = inner {
        inner = within;
    }
    if inner != b"null" {
        return;
    }
    let line = line.to_mut();
    let start = line.len();
    line.push(b'"');
    line.extend_from_within(string.clone());
    line.push(b'"');
    *string = start..line.len();
}
