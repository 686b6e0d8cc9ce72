//! Tells whether text is a JSON object.

use anyhow::anyhow;
use jiter::{Jiter, JiterResult};

use crate::error::{Result, quote};

/// The bytes of an escape such as `\u00e9`.
const UNIT_BYTES: usize = 6;
const REPLACEMENT: &[u8; UNIT_BYTES] = br"\ufffd";

#[inline]
pub(super) fn check_object(line: &[u8]) -> Result<()> {
    let Err(why) = scan(line) else {
        return Ok(());
    };
    if with_whole_characters(line).is_some_and(|mended| scan(&mended).is_ok()) {
        return Ok(());
    }
    Err(anyhow!(
        "the record {} is not a JSON object: {why}",
        quote(line)
    ))
}

fn scan(line: &[u8]) -> JiterResult<()> {
    let mut parser = Jiter::new(line).with_allow_inf_nan();
    let mut has_member = parser.next_object_bytes()?.is_some();
    while has_member {
        parser.next_skip()?;
        has_member = parser.next_key_bytes()?.is_some();
    }
    parser.finish()
}

/// A copy of JSON text with U+FFFD for each half of a surrogate pair that stands alone, or None if
/// it has no such half. JavaScript writes one where it has cut a text, and parsers refuse it.
#[cold]
pub fn with_whole_characters(json: &[u8]) -> Option<Vec<u8>> {
    let mut mended = json.to_vec();
    let mut at = 0;
    while let Some(found) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        let Some(first) = code_unit(json, at) else {
            at += br"\n".len();
            continue;
        };
        let units = std::iter::once(first).chain(code_unit(json, at + UNIT_BYTES));
        if let Some(Ok(character)) = char::decode_utf16(units).next() {
            at += character.len_utf16() * UNIT_BYTES;
        } else {
            mended[at..at + UNIT_BYTES].copy_from_slice(REPLACEMENT);
            at += UNIT_BYTES;
        }
    }
    if mended == json { None } else { Some(mended) }
}

fn code_unit(json: &[u8], at: usize) -> Option<u16> {
    let digits = json.get(at..at + UNIT_BYTES)?.strip_prefix(br"\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
