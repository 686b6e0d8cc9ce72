//! Stands before a program that gets a `Json` input's objects as they were written.

use mapreduce_job::Input;
use mapreduce_job::table::{FolderValues, folder_values};

use super::check::check_object;
use crate::api::emitter::Emitter;
use crate::api::programs::{Map, Source};
use crate::error::Result;
use crate::record::Record;
use crate::record::text::Text;

/// Refuses a record that is no JSON object, and adds the folders' columns to the others.
pub(crate) struct Objects {
    input_url: String,
    with_source: bool,
    /// The current file's columns as JSON members, each after a comma.
    members: Vec<u8>,
    line: Vec<u8>,
    map: Box<dyn Map>,
}

impl Objects {
    pub fn new(input: &Input, input_url: &str, map: Box<dyn Map>) -> Self {
        Self {
            input_url: input_url.to_owned(),
            with_source: input.with_source == Some(true),
            members: Vec::new(),
            line: Vec::new(),
            map,
        }
    }
}

impl Map for Objects {
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        let mut object = record.data;
        if self.with_source
            && let Some(tab) = memchr::memchr(b'\t', object)
        {
            object = &object[tab + 1..];
        }
        check_object(object)?;
        if self.members.is_empty() {
            return self.map.map(record, out);
        }
        let is_empty = object[1..].trim_ascii() == b"}";
        let without_brace = &record.data[..record.data.len() - 1];
        without_brace.clone_into(&mut self.line);
        self.line
            .extend_from_slice(&self.members[usize::from(is_empty)..]);
        self.line.push(b'}');
        self.map.map(out.cut_line(&self.line), out)
    }

    fn map_text(&mut self, text: Text, out: &mut Emitter) -> Result<()> {
        if self.members.is_empty() && text.lines().all(|line| check_object(line).is_ok()) {
            return self.map.map_text(text, out);
        }
        for line in text.lines() {
            let record = out.enter_line(line, false);
            self.map(record, out)?;
        }
        Ok(())
    }

    fn begin_file(&mut self, source: Source, out: &mut Emitter) -> Result<()> {
        self.members = folder_members(&folder_values(&self.input_url, source.url))?;
        self.map.begin_file(source, out)
    }

    fn end_file(&mut self, out: &mut Emitter) -> Result<()> {
        self.map.end_file(out)
    }

    fn finish(&mut self, out: &mut Emitter) -> Result<()> {
        self.map.finish(out)
    }
}

/// The folders' columns as JSON members, each after a comma.
pub(crate) fn folder_members(folders: &FolderValues) -> Result<Vec<u8>> {
    let mut members = Vec::new();
    for (column, value) in folders {
        members.push(b',');
        serde_json::to_writer(&mut members, column)?;
        members.push(b':');
        serde_json::to_writer(&mut members, value)?;
    }
    Ok(members)
}
