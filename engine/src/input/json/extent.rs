//! Finds where a JSON value ends, by its brackets and quotes alone. Whoever uses it parses it.

use memchr::memchr3;

/// What a text says of the value that it begins with.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    /// It has this many bytes.
    Whole(usize),
    /// The text ends first.
    Unfinished,
    /// It was cut short, and something else follows.
    Broken,
}

pub(super) fn of_value(text: &[u8]) -> Extent {
    match text.first() {
        Some(b'{' | b'[') => of_container(text),
        Some(b'"') => of_string(text),
        _ => match text.iter().position(|byte| b",]} \t\r\n".contains(byte)) {
            Some(0) => Extent::Broken,
            Some(end) => Extent::Whole(end),
            None => Extent::Unfinished,
        },
    }
}

fn of_container(text: &[u8]) -> Extent {
    let mut depth = 0_usize;
    let mut at = 0;
    while let Some(byte) = text.get(at) {
        match byte {
            b'"' => match of_string(&text[at..]) {
                Extent::Whole(length) => at += length - 1,
                other => return other,
            },
            b'{' if !may_precede_value(&text[..at]) => return Extent::Broken,
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return Extent::Whole(at + 1),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    Extent::Unfinished
}

fn may_precede_value(before: &[u8]) -> bool {
    matches!(
        before.trim_ascii_end().last(),
        None | Some(b':' | b',' | b'[')
    )
}

fn of_string(text: &[u8]) -> Extent {
    let mut at = 1;
    while let Some(found) = text
        .get(at..)
        .and_then(|rest| memchr3(b'"', b'\\', b'\n', rest))
    {
        at += found;
        match text[at..] {
            [b'"', ..] => return Extent::Whole(at + 1),
            [b'\n', ..] | [b'\\', b'\n', ..] => return Extent::Broken,
            _ => at += b"\\n".len(),
        }
    }
    Extent::Unfinished
}
