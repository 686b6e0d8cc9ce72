//! A step's `key` settings at work: cutting lines into key and value, and joining them again.
//!
//! The sorter compares nothing but bytes. Where keys have another order, each is given a sort key
//! whose bytes have that order, and its record is shuffled inside an outer one under that key.
//! So is each row of a step with `groupBy` or `orderBy`, whose map makes the sort keys.

mod order;

use anyhow::{Context, bail, ensure};
use mapreduce_job::{Order, Step};
use mapreduce_number::{Digits, invert};

use crate::error::{Result, quote};
use crate::record::text::find_near;
use crate::record::{Record, RecordSlices, Shape};
use order::SortOrder;

#[derive(Clone)]
pub(crate) struct KeyFormat {
    separator: Box<[u8]>,
    /// What ends a key, if that is not the separator after its last field.
    value_separator: Option<Box<[u8]>>,
    fields: usize,
    group_fields: usize,
    partition_fields: usize,
    always_separate: bool,
    order: SortOrder,
    shuffled: Shuffled,
    /// What to do about a record that cannot be one line.
    line_break_cure: &'static str,
}

/// What the shuffle's records are.
#[derive(Clone, Copy, PartialEq)]
enum Shuffled {
    /// Those that were emitted.
    Plain,
    /// Outer records, which the sorter has made.
    Wrapped,
    /// Outer records, with values from [`wrap_row`].
    Rows,
}

/// Appends the value of a row's outer record. It holds the record for the reducer, and then the
/// length of the group's part of the sort key.
///
/// That part tells groups apart. Their names cannot: null and the text "null" have the same.
#[cfg(feature = "rows")]
pub fn wrap_row(group_name: &[u8], json: &[u8], group_length: usize, out: &mut Vec<u8>) {
    RecordSlices::pair(group_name, Some(json)).encode(out);
    out.extend((group_length as u32).to_le_bytes());
}

impl Default for KeyFormat {
    /// One field, which ends at a tab.
    fn default() -> Self {
        Self::new(&Step::default())
    }
}

impl KeyFormat {
    pub fn new(step: &Step) -> Self {
        let order = SortOrder::of(step);
        let shuffled = if order.terms.is_empty() {
            Shuffled::Plain
        } else {
            Shuffled::Wrapped
        };
        Self {
            separator: step.separator().as_bytes().into(),
            value_separator: step.value_separator().map(|text| text.as_bytes().into()),
            fields: step.key_fields() as usize,
            group_fields: step.group_fields() as usize,
            partition_fields: step.partition_fields() as usize,
            always_separate: step.always_separate(),
            order,
            shuffled,
            line_break_cure: "use functions and the format Records",
        }
    }

    /// For a stage whose records come from Python.
    pub fn for_python(self) -> Self {
        Self {
            line_break_cure: "replace the break, or give a dict, which is written as JSON",
            ..self
        }
    }

    /// For what a reducer of groups of rows reads.
    pub fn for_rows(self) -> Self {
        Self {
            shuffled: Shuffled::Rows,
            ..self
        }
    }

    /// Whether it is [`Self::for_rows`].
    pub fn is_for_rows(&self) -> bool {
        self.shuffled == Shuffled::Rows
    }

    /// For what a reducer writes. Its key is one field, which under `alwaysSeparate` ends at a tab.
    pub fn for_output(mut self) -> Self {
        if let Some(separator) = self.value_separator.take() {
            self.separator = separator;
        }
        if self.always_separate {
            self.separator = Box::new(*b"\t");
        }
        Self { fields: 1, ..self }
    }

    /// For what a combiner writes. Under `alwaysSeparate` its keys end at a tab, as in its input.
    pub fn for_combined(self) -> Self {
        if self.always_separate && self.after_key() != b"\t" {
            self.for_output()
        } else {
            self
        }
    }

    /// For what a map reads, which gains no tab.
    pub fn for_input(self) -> Self {
        Self {
            always_separate: false,
            ..self
        }
    }

    pub fn separator(&self) -> &[u8] {
        &self.separator
    }

    /// Where the first separator begins.
    #[inline(always)]
    pub fn find(&self, bytes: &[u8]) -> Option<usize> {
        match *self.separator {
            [byte] => find_near(byte, bytes),
            _ => memchr::memmem::find(bytes, &self.separator),
        }
    }

    /// Where the first `count` fields end, if a separator follows them.
    #[inline(always)]
    fn end_of(&self, bytes: &[u8], count: usize) -> Option<usize> {
        let mut end = self.find(bytes)?;
        for _ in 1..count {
            end += self.separator.len();
            end += self.find(&bytes[end..])?;
        }
        Some(end)
    }

    /// The text between a key and its value.
    #[inline(always)]
    fn after_key(&self) -> &[u8] {
        self.value_separator.as_deref().unwrap_or(&self.separator)
    }

    /// Where a line's key ends, if a value follows it.
    #[inline(always)]
    fn end_of_key(&self, line: &[u8]) -> Option<usize> {
        match &self.value_separator {
            None => self.end_of(line, self.fields),
            Some(separator) => memchr::memmem::find(line, separator),
        }
    }

    /// Cuts a line into key and value. A line with too few separators is all key.
    #[inline(always)]
    pub fn cut<'a>(&self, line: &'a [u8]) -> Record<'a> {
        let (key_len, shape) = match self.end_of_key(line) {
            Some(end) => (end, Shape(self.after_key().len() as u8)),
            None => (line.len(), Shape::BARE),
        };
        Record {
            data: line,
            key_len,
            shape,
        }
    }

    /// Whether the key has fewer fields than `key.fields`.
    #[inline]
    pub fn lacks_fields(&self, key: &[u8]) -> bool {
        self.fields > 1
            && self.value_separator.is_none()
            && self.end_of(key, self.fields - 1).is_none()
    }

    /// The first `count` fields of a key.
    #[inline(always)]
    fn leading<'a>(&self, key: &'a [u8], count: usize) -> &'a [u8] {
        if count >= self.fields {
            key
        } else {
            &key[..self.end_of(key, count).unwrap_or(key.len())]
        }
    }

    /// The fields that all records of one reduce call share.
    #[inline(always)]
    pub fn group<'a>(&self, key: &'a [u8]) -> &'a [u8] {
        self.leading(key, self.group_fields)
    }

    /// The fields that choose the part.
    #[inline(always)]
    pub fn partition_key<'a>(&self, key: &'a [u8]) -> &'a [u8] {
        self.leading(key, self.partition_fields)
    }

    /// Fails if a separator would be found inside `field` once it is part of a line.
    pub fn check_field(&self, field: &[u8]) -> Result<()> {
        let is_cut = match *self.separator {
            [byte] => field.contains(&byte),
            // The end of the field and the start of the next separator can form one too.
            _ => self.find(&[field, &self.separator].concat()) != Some(field.len()),
        };
        ensure!(
            !is_cut,
            "the key field {} would be cut at the separator {}, and so be confused with others; \
             set a key.separator that the data does not hold",
            quote(field),
            quote(&self.separator)
        );
        Ok(())
    }

    /// Fails if the record's line would be cut inside its key.
    #[inline]
    pub fn check_survives_as_line(&self, record: Record) -> Result<()> {
        if self.is_own_line(record.slices()) {
            return Ok(());
        }
        ensure!(
            self.end_of_key(record.key()).is_none(),
            "the key {} has more fields than key.fields, \
             so it would be cut short after the combiner",
            quote(record.key())
        );
        Ok(())
    }

    /// Whether keys have several fields, and something other than a tab lies between them.
    #[inline]
    pub fn has_fields_without_tabs(&self) -> bool {
        self.fields > 1 && *self.separator != *b"\t"
    }

    /// Whether the record's bytes are already the line to write.
    #[inline(always)]
    pub fn is_own_line(&self, record: RecordSlices) -> bool {
        record.shape.is_text() && !self.always_separate
    }

    /// Appends a record as one line, with its ending.
    #[inline(always)]
    pub fn write_line(&self, record: RecordSlices, out: &mut Vec<u8>) -> Result<()> {
        if self.is_own_line(record) {
            out.extend_from_slice(record.head);
        } else {
            self.join(record, out)?;
        }
        out.push(b'\n');
        Ok(())
    }

    fn join(&self, record: RecordSlices, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        out.extend_from_slice(record.key());
        if self.always_separate {
            out.push(b'\t');
        } else if record.shape == Shape::PAIR {
            out.extend_from_slice(self.after_key());
        }
        out.extend_from_slice(record.value());
        if memchr::memchr(b'\n', &out[start..]).is_some() {
            bail!(
                "the record {} holds a line break, so it cannot be one line; {}",
                quote(&out[start..]),
                self.line_break_cure
            );
        }
        Ok(())
    }

    /// Whether records are shuffled inside an outer one, whose key is their [`Self::sort_key`].
    #[inline]
    pub fn wraps(&self) -> bool {
        !self.order.terms.is_empty()
    }

    /// The record that was emitted, given the one that was shuffled.
    #[inline(always)]
    pub fn unwrap<'a>(&self, shuffled: Record<'a>) -> Record<'a> {
        if self.shuffled == Shuffled::Plain {
            shuffled
        } else {
            Record::decode(shuffled.value()).0
        }
    }

    /// Bytes that two shuffled records share if they belong to one reduce call.
    #[inline(always)]
    pub fn group_identity<'a>(&self, shuffled: Record<'a>) -> &'a [u8] {
        match self.shuffled {
            Shuffled::Plain => self.group(shuffled.key()),
            Shuffled::Wrapped => self.group(self.unwrap(shuffled).key()),
            Shuffled::Rows => {
                let length = shuffled.value().last_chunk().expect("the row was wrapped");
                &shuffled.key()[..u32::from_le_bytes(*length) as usize]
            }
        }
    }

    /// Appends bytes that sort as the key should.
    pub fn sort_key(&self, key: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.encode(&self.order.terms, key, out)
    }

    /// The leading part of the sort key that may bound a range.
    pub fn range_key(&self, key: &[u8]) -> Result<Vec<u8>> {
        if !self.wraps() {
            return Ok(key.to_vec());
        }
        let mut out = Vec::new();
        self.encode(&self.order.terms[..self.order.range_terms], key, &mut out)?;
        Ok(out)
    }

    /// The key's field with this number, counted from 1.
    #[inline(always)]
    fn field<'a>(&self, key: &'a [u8], number: usize) -> Option<&'a [u8]> {
        let rest = if number == 1 {
            key
        } else {
            &key[self.end_of(key, number - 1)? + self.separator.len()..]
        };
        // The last field takes the rest, so that different keys never sort as equal.
        if number == self.fields {
            return Some(rest);
        }
        Some(&rest[..self.find(rest).unwrap_or(rest.len())])
    }

    fn encode(&self, terms: &[Order], key: &[u8], out: &mut Vec<u8>) -> Result<()> {
        for term in terms {
            let start = out.len();
            let number = term.field as usize;
            match self.field(key, number) {
                Some(field) if term.numeric != Some(true) => order::encode_bytes(field, out),
                Some(field) if !field.is_empty() => {
                    let digits = Digits::parse(field).with_context(|| {
                        format!("field {number} of the key {} sorts as a number", quote(key))
                    })?;
                    digits.write_sortable(out);
                }
                _ => out.extend(order::MISSING),
            }
            if term.descending == Some(true) {
                invert(&mut out[start..]);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numeric_keys_sort_by_value() {
        let ascending = [
            "",
            "-1e30",
            "-10",
            "-9.5",
            "-9",
            "-0.001",
            "0",
            "1e-7",
            ".5",
            "0.51",
            "1",
            "1.0",
            "9",
            "10",
            "101",
            "1e3",
            "12345678901234567890123",
        ];
        let step =
            serde_json::from_str(r#"{"key": {"order": [{"field": 1, "numeric": true}]}}"#).unwrap();
        let keys = KeyFormat::new(&step);
        let encoded: Vec<_> = ascending
            .iter()
            .map(|key| keys.range_key(key.as_bytes()).unwrap())
            .collect();
        assert!(encoded.is_sorted_by(|a, b| a < b));
        assert!(keys.range_key(b"ten").is_err());
    }
}
