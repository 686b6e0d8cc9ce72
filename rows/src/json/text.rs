//! JSON strings.

use memchr::memchr;
use std::borrow::Cow;
use wide::u8x16;

const LANES: usize = 16;
/// The bytes of an escape such as `\u00e9`.
const UNIT_BYTES: usize = 6;

/// What stands between a string's quotes. Its escapes are well formed.
#[derive(Clone, Copy)]
pub struct Quoted<'a> {
    bytes: &'a [u8],
    has_escapes: bool,
    /// If not, it may be ASCII all the same.
    is_surely_ascii: bool,
}

impl<'a> Quoted<'a> {
    /// Reads up to the closing quote. `rest` follows the opening one.
    #[inline(always)]
    pub fn scan(rest: &'a [u8]) -> Option<Self> {
        let mut at = 0;
        let mut has_escapes = false;
        let mut is_surely_ascii = true;
        loop {
            at = next_special(rest, at, &mut is_surely_ascii)?;
            match rest[at] {
                b'"' => break,
                b'\\' => at += escape_length(&rest[at..])?,
                _ => return None,
            }
            has_escapes = true;
        }
        Some(Self {
            bytes: &rest[..at],
            has_escapes,
            is_surely_ascii,
        })
    }

    /// As it was written.
    #[inline]
    pub fn raw(&self) -> &'a [u8] {
        self.bytes
    }

    #[inline]
    pub fn is_utf8(&self) -> bool {
        self.is_surely_ascii || str::from_utf8(self.bytes).is_ok()
    }

    /// Appends the text that it stands for.
    #[inline]
    pub fn decode(&self, out: &mut Vec<u8>) {
        let mut rest = self.bytes;
        while self.has_escapes
            && let Some(backslash) = memchr(b'\\', rest)
        {
            out.extend_from_slice(&rest[..backslash]);
            let length = decode_escape(&rest[backslash..], out);
            rest = &rest[backslash + length..];
        }
        out.extend_from_slice(rest);
    }

    /// The text that it stands for, with U+FFFD for what is not UTF-8.
    #[inline]
    pub fn to_text(self) -> Cow<'a, str> {
        if !self.has_escapes {
            return String::from_utf8_lossy(self.bytes);
        }
        let mut decoded = Vec::new();
        self.decode(&mut decoded);
        String::from_utf8_lossy(&decoded).into_owned().into()
    }

    /// Appends it as JSON, spelled in the same way as every equal string.
    pub fn write(&self, out: &mut Vec<u8>) {
        write_string(&self.to_text(), out);
    }
}

/// Appends `text` as a JSON string.
pub fn write_string(text: &str, out: &mut Vec<u8>) {
    let text = text.as_bytes();
    out.push(b'"');
    let mut written = 0;
    // serde_json looks at one byte at a time, which took a quarter of a job on long documents.
    while let Some(special) = next_special(text, written, &mut false) {
        out.extend_from_slice(&text[written..special]);
        write_escape(text[special], out);
        written = special + 1;
    }
    out.extend_from_slice(&text[written..]);
    out.push(b'"');
}

fn write_escape(byte: u8, out: &mut Vec<u8>) {
    let letter = match byte {
        b'"' | b'\\' => byte,
        0x08 => b'b',
        0x0c => b'f',
        b'\n' => b'n',
        b'\r' => b'r',
        b'\t' => b't',
        _ => return out.extend_from_slice(format!("\\u{byte:04x}").as_bytes()),
    };
    out.extend_from_slice(&[b'\\', letter]);
}

/// Finds the next quote, backslash or control character.
#[inline(always)]
fn next_special(text: &[u8], mut at: usize, is_surely_ascii: &mut bool) -> Option<usize> {
    while let Some(chunk) = text[at..].first_chunk() {
        let found = special_bits(chunk, is_surely_ascii);
        if found != 0 {
            return Some(at + found.trailing_zeros() as usize);
        }
        at += LANES;
    }
    if let Some(chunk) = text.last_chunk() {
        let seen = at + LANES - text.len();
        return match special_bits(chunk, is_surely_ascii) >> seen {
            0 => None,
            found => Some(at + found.trailing_zeros() as usize),
        };
    }
    loop {
        let byte = *text.get(at)?;
        if matches!(byte, b'"' | b'\\' | ..b' ') {
            return Some(at);
        }
        *is_surely_ascii &= byte.is_ascii();
        at += 1;
    }
}

/// One bit for each quote, backslash and control character.
#[inline(always)]
fn special_bits(chunk: &[u8; LANES], is_surely_ascii: &mut bool) -> u32 {
    let lanes = u8x16::from(*chunk);
    let controls = lanes.min(u8x16::splat(b' ' - 1)).simd_eq(lanes);
    let quotes = lanes.simd_eq(u8x16::splat(b'"'));
    let backslashes = lanes.simd_eq(u8x16::splat(b'\\'));
    *is_surely_ascii &= lanes.to_bitmask() == 0;
    (controls | quotes | backslashes).to_bitmask()
}

#[inline]
fn escape_length(escape: &[u8]) -> Option<usize> {
    match escape.get(1)? {
        b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => Some(2),
        _ => code_unit(escape).and(Some(UNIT_BYTES)),
    }
}

/// The UTF-16 unit of an escape such as `\u00e9`.
fn code_unit(escape: &[u8]) -> Option<u16> {
    let mut unit = 0;
    for digit in escape.get(..UNIT_BYTES)?.strip_prefix(b"\\u")? {
        unit = unit * 16 + char::from(*digit).to_digit(16)? as u16;
    }
    Some(unit)
}

/// Appends the character of an escape, and returns the escape's length.
///
/// Half of a surrogate pair becomes U+FFFD. It is what JavaScript leaves of a text that it has cut.
fn decode_escape(escape: &[u8], out: &mut Vec<u8>) -> usize {
    let Some(first) = code_unit(escape) else {
        out.push(match escape[1] {
            b'b' => 0x08,
            b'f' => 0x0c,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            itself => itself,
        });
        return 2;
    };
    let units = std::iter::once(first).chain(code_unit(&escape[UNIT_BYTES..]));
    let decoded = char::decode_utf16(units).next().and_then(Result::ok);
    let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
    out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
    character.len_utf16() * UNIT_BYTES
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_string_is_written_as_serde_json_writes_it() {
        let all: String = ('\0'..='\u{100}').collect();
        for (start, _) in all.char_indices() {
            let text = format!("{}{}", &all[start..], &all[..start]);
            let mut written = Vec::new();
            super::write_string(&text, &mut written);
            assert_eq!(written, serde_json::to_vec(&text).unwrap());
        }
    }
}
