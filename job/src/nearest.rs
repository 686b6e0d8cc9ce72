//! Suggestions for mistyped names.

/// The known name that `typed` was most likely meant to be, if any is really near.
pub fn nearest<'a>(typed: &str, mut known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    known.find(|name| name.eq_ignore_ascii_case(typed))
}
