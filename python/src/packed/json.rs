//! Packs JSON text, with the types that Python's `json` module would give it.

use anyhow::{Result, anyhow, ensure};
use jiter::{Jiter, Peek};
use mapreduce::embedding::with_whole_characters;
use mapreduce_number::quote;

use super::value::{Container, MOST_DEPTH, Value};

/// Appends the packed value.
pub fn pack(json: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let start = out.len();
    let Err(error) = pack_strictly(json, out) else {
        return Ok(());
    };
    out.truncate(start);
    match with_whole_characters(json) {
        Some(mended) => pack(&mended, out),
        None => Err(anyhow!("cannot read {} as JSON: {error}", quote(json))),
    }
}

fn pack_strictly(json: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let mut parser = Jiter::new(json).with_allow_inf_nan();
    let first = parser.peek()?;
    pack_value(&mut parser, first, 0, out)?;
    Ok(parser.finish()?)
}

fn pack_value(parser: &mut Jiter, first: Peek, depth: usize, out: &mut Vec<u8>) -> Result<()> {
    ensure!(depth < MOST_DEPTH, "it nests over {MOST_DEPTH} deep");
    match first {
        Peek::String => Value::Text(parser.known_str()?.as_bytes()).write(out),
        Peek::True | Peek::False => Value::Bool(parser.known_bool(first)?).write(out),
        Peek::Null => {
            parser.known_null()?;
            Value::None.write(out);
        }
        Peek::Array => Container::List.write(out, |out| pack_items(parser, depth, out))?,
        Peek::Object => Container::Dict.write(out, |out| pack_members(parser, depth, out))?,
        _ => number(str::from_utf8(parser.known_number_bytes(first)?)?)?.write(out),
    }
    Ok(())
}

fn pack_items(parser: &mut Jiter, depth: usize, out: &mut Vec<u8>) -> Result<()> {
    let mut next = parser.known_array()?;
    while let Some(first) = next {
        pack_value(parser, first, depth + 1, out)?;
        next = parser.array_step()?;
    }
    Ok(())
}

fn pack_members(parser: &mut Jiter, depth: usize, out: &mut Vec<u8>) -> Result<()> {
    let mut next = parser.known_object()?;
    while let Some(name) = next {
        Value::Text(name.as_bytes()).write(out);
        let first = parser.peek()?;
        pack_value(parser, first, depth + 1, out)?;
        next = parser.next_key()?;
    }
    Ok(())
}

fn number(text: &str) -> Result<Value<'_>> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    if digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Ok(Value::integer(text));
    }
    Ok(Value::Float(text.parse()?))
}
