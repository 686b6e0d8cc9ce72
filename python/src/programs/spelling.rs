//! Packed records as text for people, in the list of skipped records and on the status page.

use mapreduce::Record;
use mapreduce::embedding::Spelling;

use crate::packed::key::KeyDecoder;
use crate::packed::record::Stored;
use crate::packed::text::write_field;
use crate::packed::value::Value;

pub const SPELLING: Spelling = Spelling {
    stored,
    shuffled,
    grouped,
    key,
};

fn stored(record: Record) -> Vec<u8> {
    match Stored::read(record.key()) {
        Ok(Stored::Value(value)) => spell(value),
        Ok(Stored::Json(json)) => json.to_vec(),
        Ok(Stored::Rows(_)) | Err(_) => b"<a batch of rows>".to_vec(),
    }
}

fn shuffled(record: Record) -> Vec<u8> {
    [key(record.key()), grouped(record)].join(&b'\t')
}

fn grouped(record: Record) -> Vec<u8> {
    spell(Value::read(record.value()))
}

fn key(key: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    KeyDecoder::default().decode(key, &mut packed);
    spell(Value::read(&packed))
}

/// A key of the shuffle, for an error.
pub fn quote_key(encoded: &[u8]) -> String {
    mapreduce_number::quote(&key(encoded))
}

fn spell(value: Value) -> Vec<u8> {
    let mut text = Vec::new();
    match write_field(value, b"\t", &mut text) {
        Ok(()) => text,
        Err(_) => format!("<a {} that has no text>", value.type_name()).into(),
    }
}
