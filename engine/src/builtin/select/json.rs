//! Finds fields in a JSON object by scanning it once. It builds no values.

use jiter::{Jiter, JiterResult, Peek};
use std::{borrow::Cow, ops::Range};

use super::pick::{MISSING, Pick};
use crate::error::Result;

/// A set of picks is the bits of one word.
pub(super) const MOST_PICKS: usize = u64::BITS as usize;

/// Notes in `found` where each pick's value lies in `line`.
///
/// With `by_position`, a pick that is a number means the member in that position, unless a member
/// has that name.
#[inline]
pub(super) fn find(
    line: &[u8],
    picks: &[Pick],
    found: &mut [Range<usize>],
    by_position: bool,
) -> JiterResult<()> {
    let mut parser = Jiter::new(line).with_allow_inf_nan();
    find_members(&mut parser, picks, found, 0, by_position)?;
    parser.finish()
}

/// Scans the object that the parser is at. The first `depth` bytes of the picks' names are its
/// path.
fn find_members(
    parser: &mut Jiter,
    picks: &[Pick],
    found: &mut [Range<usize>],
    depth: usize,
    by_position: bool,
) -> JiterResult<()> {
    let mut next = parser.next_object()?;
    let mut position = 0;
    while let Some(name) = next {
        position += 1;
        let length = name.len();
        // The picks that name this member, and those that name something within it.
        let mut whole = 0u64;
        let mut within = 0u64;
        for (index, pick) in picks.iter().enumerate() {
            let rest = &pick.name.as_bytes()[depth..];
            // Names are short, so a loop is faster than a call of `memcmp`.
            if rest.len() >= length && rest.iter().zip(name.as_bytes()).all(|(a, b)| a == b) {
                whole |= u64::from(rest.len() == length) << index;
                within |= u64::from(rest.get(length) == Some(&b'.')) << index;
            }
            let is_here = by_position && pick.number == Some(position) && found[index] == MISSING;
            whole |= u64::from(is_here) << index;
        }
        let kind = parser.peek()?;
        let start = parser.current_index();
        while within != 0 && kind == Peek::Object {
            let index = take_lowest(&mut within);
            let pick = &picks[index..=index];
            let place = &mut found[index..=index];
            find_members(&mut parser.clone(), pick, place, depth + length + 1, false)?;
        }
        skip_value(parser, kind)?;
        while whole != 0 {
            found[take_lowest(&mut whole)] = start..parser.current_index();
        }
        next = parser.next_key()?;
    }
    Ok(())
}

/// Removes the first pick from a set, and returns its index.
#[inline(always)]
fn take_lowest(set: &mut u64) -> usize {
    let index = set.trailing_zeros() as usize;
    *set &= *set - 1;
    index
}

/// Strings and numbers have calls of their own, which are cheaper than the general one.
#[inline(always)]
fn skip_value(parser: &mut Jiter, kind: Peek) -> JiterResult<()> {
    match kind {
        Peek::String => parser.known_bytes().map(drop),
        _ if kind.is_num() => parser.known_number_bytes(kind).map(drop),
        _ => parser.known_skip(kind),
    }
}

/// Takes a JSON string's quotes off. One with escapes is decoded onto the end of `line`.
#[inline(always)]
pub(super) fn unquote(found: &mut Range<usize>, line: &mut Cow<[u8]>) -> Result<()> {
    match &line[found.clone()] {
        [b'"', plain @ .., b'"'] if plain.iter().all(|byte| *byte != b'\\') => {
            *found = found.start + 1..found.end - 1;
        }
        string @ [b'"', ..] => {
            let text = serde_json::from_slice::<String>(string)?;
            *found = line.len()..line.len() + text.len();
            line.to_mut().extend_from_slice(text.as_bytes());
        }
        _ => {}
    }
    Ok(())
}
