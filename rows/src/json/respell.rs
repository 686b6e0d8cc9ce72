//! Writes the values of a column of JSON text anew.
//!
//! A Parquet file may hold any text in such a column. What does not parse stays as it is.

use arrow_array::builder::BinaryBuilder;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, StringArray};
use memchr::memmem;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::cursor::{Cursor, Token};
use super::text::{Quoted, write_string};
use crate::error::Result;

/// A number of up to this many characters is written without an exponent.
const PLAIN_LENGTH: usize = 40;
/// These are no JSON, but Python and Spark write them.
const NOT_FINITE: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// Gives equal values the same text: `1.0` becomes `1`, and members are sorted by name.
pub fn canonical(array: &ArrayRef) -> Result<ArrayRef> {
    rewrite_each(array, |json, out| {
        let mut cursor = Cursor::before(json);
        write_canonical(&mut cursor, out)?;
        cursor.finish()
    })
}

/// Puts each NaN and infinity in quotes, as a column of floats does, since JSON has neither.
pub fn strict(array: &ArrayRef) -> Result<ArrayRef> {
    let bytes = array.as_string::<i32>().value_data();
    let occurs = |word: &&str| memmem::find(bytes, word.as_bytes()).is_some();
    if !NOT_FINITE.iter().any(occurs) {
        return Ok(array.clone());
    }
    rewrite_each(array, |json, out| {
        write_strict(json, out);
        Ok(())
    })
}

fn rewrite_each(
    array: &ArrayRef,
    write: impl Fn(&[u8], &mut Vec<u8>) -> Result<()>,
) -> Result<ArrayRef> {
    let texts = array.as_string::<i32>();
    let mut rewritten = BinaryBuilder::with_capacity(texts.len(), 0);
    let mut room = Vec::new();
    for json in texts {
        let Some(json) = json else {
            rewritten.append_null();
            continue;
        };
        room.clear();
        match write(json.as_bytes(), &mut room) {
            Ok(()) => rewritten.append_value(&room),
            Err(_) => rewritten.append_value(json),
        }
    }
    Ok(Arc::new(StringArray::try_from_binary(rewritten.finish())?))
}

fn write_strict(mut rest: &[u8], out: &mut Vec<u8>) {
    while let Some((first, after)) = rest.split_first() {
        let begins = |word: &&str| rest.starts_with(word.as_bytes());
        if let Some(word) = NOT_FINITE.into_iter().find(begins) {
            write_string(word, out);
            rest = &rest[word.len()..];
            continue;
        }
        let mut length = 1;
        if *first == b'"'
            && let Some(string) = Quoted::scan(after)
        {
            length = string.raw().len() + b"\"\"".len();
        }
        out.extend_from_slice(&rest[..length]);
        rest = &rest[length..];
    }
}

fn write_canonical(cursor: &mut Cursor, out: &mut Vec<u8>) -> Result<()> {
    match cursor.token()? {
        Token::Number(number) => write_number(number.text, out),
        Token::Object => write_object(cursor, out)?,
        Token::Array => write_array(cursor, out)?,
        other => cursor.write_rest(other, out)?,
    }
    Ok(())
}

fn write_number(text: &[u8], out: &mut Vec<u8>) {
    if text.len() <= PLAIN_LENGTH && text.iter().all(u8::is_ascii_digit) {
        return out.extend_from_slice(text);
    }
    // A NaN or an infinity has only one spelling.
    let Ok(number) = mapreduce_number::Number::parse(text) else {
        return out.extend_from_slice(text);
    };
    let mut spelled = number.exact_text();
    if spelled.len() > PLAIN_LENGTH {
        let scientific = number.big().normalized().to_scientific_notation();
        spelled = std::cmp::min_by_key(spelled, scientific, String::len);
    }
    out.extend_from_slice(spelled.as_bytes());
}

fn write_array(cursor: &mut Cursor, out: &mut Vec<u8>) -> Result<()> {
    out.push(b'[');
    let mut has_more = cursor.has_first(b']');
    while has_more {
        write_canonical(cursor, out)?;
        has_more = cursor.has_next(b']')?;
        if has_more {
            out.push(b',');
        }
    }
    out.push(b']');
    Ok(())
}

/// Of members with one name, the last counts.
fn write_object(cursor: &mut Cursor, out: &mut Vec<u8>) -> Result<()> {
    let mut members = BTreeMap::new();
    let mut has_more = cursor.has_first(b'}');
    while has_more {
        let name = cursor.name()?.to_text();
        let mut value = Vec::new();
        write_canonical(cursor, &mut value)?;
        members.insert(name, value);
        has_more = cursor.has_next(b'}')?;
    }
    out.push(b'{');
    for (position, (name, value)) in members.iter().enumerate() {
        if position > 0 {
            out.push(b',');
        }
        write_string(name, out);
        out.push(b':');
        out.extend_from_slice(value);
    }
    out.push(b'}');
    Ok(())
}
