//! Hands what Python has stored to a command or a built-in function, as lines.

use anyhow::{Result, ensure};
use mapreduce::{Emitter, Map, Record, Source};
use mapreduce_number::quote;
use mapreduce_rows::json::write_lines;

use crate::packed::record::Stored;
use crate::packed::text::write_field;

pub struct ObjectsAsLines {
    map: Box<dyn Map>,
    text: Vec<u8>,
}

impl ObjectsAsLines {
    pub fn new(map: Box<dyn Map>) -> Self {
        Self {
            map,
            text: Vec::new(),
        }
    }
}

impl Map for ObjectsAsLines {
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        self.text.clear();
        match Stored::read(record.key())? {
            Stored::Json(json) => self.text.extend_from_slice(json),
            Stored::Value(value) => write_field(value, b"\t", &mut self.text)?,
            Stored::Rows(rows) => {
                write_lines(&rows, &mut self.text)?;
                for line in self.text.split_inclusive(|byte| *byte == b'\n') {
                    self.map.map(out.cut_line(line.trim_ascii_end()), out)?;
                }
                return Ok(());
            }
        }
        ensure!(
            !self.text.contains(&b'\n'),
            "the record {} holds a line break, so it cannot be one line; give a dict in its place",
            quote(&self.text)
        );
        self.map.map(out.cut_line(&self.text), out)
    }

    fn begin_file(&mut self, source: Source, out: &mut Emitter) -> Result<()> {
        self.map.begin_file(source, out)
    }

    fn end_file(&mut self, out: &mut Emitter) -> Result<()> {
        self.map.end_file(out)
    }

    fn finish(&mut self, out: &mut Emitter) -> Result<()> {
        self.map.finish(out)
    }
}
