//! The map that picks columns or JSON fields.

mod json;
mod nulls;
mod pairs;
mod pick;

use anyhow::{anyhow, ensure};
use mapreduce_job::InputFormat;
use memchr::memmem::Finder;
use std::{borrow::Cow, ops::Range};

use crate::api::args::Args;
use crate::api::emitter::Emitter;
use crate::api::programs::Map;
use crate::error::{Error, Result, quote};
use crate::input::json::with_whole_characters;
use crate::record::Record;
use json::MOST_PICKS;
use pairs::Pairs;
use pick::{MISSING, Pick};

pub(super) struct Select {
    /// The key's fields, and then the value.
    picks: Vec<Pick>,
    layout: Layout,
    /// For each pick, where it lies in the current line.
    found: Vec<Range<usize>>,
    pairs: Pairs,
    key_fields: usize,
    /// The value's pick, if a record is dropped where that is null.
    skippable_value: Option<usize>,
}

/// What a line looks like.
enum Layout {
    /// Columns, with this between them.
    Columns(Box<Finder<'static>>),
    /// A JSON object. The members of a CSV row can be picked by position too.
    Json { is_csv_row: bool },
}

impl Layout {
    fn new(args: &Args, picks: &[Pick]) -> Result<Self> {
        let is_csv_row = args.input_format() == Some(InputFormat::Csv);
        let has_rows = matches!(
            args.input_format(),
            Some(InputFormat::Json | InputFormat::Parquet)
        );
        if is_csv_row || has_rows || picks.iter().any(|pick| pick.number.is_none()) {
            return Ok(Self::Json { is_csv_row });
        }
        let separator: Option<String> = args.optional("separator")?;
        let separator = separator.as_deref().unwrap_or(args.separator());
        ensure!(!separator.is_empty(), "args.separator is empty");
        Ok(Self::Columns(Box::new(Finder::new(separator).into_owned())))
    }
}

impl Select {
    pub fn new(args: &Args) -> Result<Self> {
        let key: String = args.get("key")?;
        let key_names = key.splitn(args.key_fields(), ',');
        let mut picks: Vec<_> = key_names.map(|name| Pick::new(name.trim())).collect();
        let key_fields = picks.len();
        if let Some(value) = args.optional::<String>("value")? {
            picks.push(Pick::new(&value));
        }
        ensure!(
            picks.iter().all(|pick| pick.number != Some(0)),
            "columns count from 1"
        );
        ensure!(
            picks.len() <= MOST_PICKS,
            "it takes at most {MOST_PICKS} fields"
        );
        let skips_nulls = picks.len() > key_fields && nulls::are_skipped(args.step());
        Ok(Self {
            key_fields,
            skippable_value: if skips_nulls { Some(key_fields) } else { None },
            layout: Layout::new(args, &picks)?,
            found: vec![MISSING; picks.len()],
            pairs: Pairs::new(args, key_fields, picks.len()),
            picks,
        })
    }

    /// Fills in `found`, and returns whether the line was read as JSON.
    #[inline]
    fn find(&mut self, line: &mut Cow<[u8]>) -> Result<bool> {
        self.found.fill(MISSING);
        let is_json = match &self.layout {
            Layout::Columns(separator) => {
                find_columns(line, separator, &self.picks, &mut self.found);
                self.found.contains(&MISSING) && self.find_numbered_members(line)
            }
            Layout::Json { is_csv_row } => {
                self.find_members(line, *is_csv_row)?;
                true
            }
        };
        match self.found.iter().position(|found| *found == MISSING) {
            Some(pick) => Err(self.missing(pick, line)),
            None => Ok(is_json),
        }
    }

    #[inline]
    fn find_members(&mut self, line: &mut Cow<[u8]>, by_position: bool) -> Result<()> {
        let Err(why) = json::find(line, &self.picks, &mut self.found, by_position) else {
            return Ok(());
        };
        if let Some(mended) = with_whole_characters(line) {
            *line = mended.into();
            return self.find_members(line, by_position);
        }
        Err(anyhow!(
            "the record {} is not a JSON object: {why}",
            quote(line)
        ))
    }

    /// Where a line has no such column, a number such as 200 may name a member of a JSON object.
    #[cold]
    fn find_numbered_members(&mut self, line: &mut Cow<[u8]>) -> bool {
        let columns = std::mem::replace(&mut self.found, vec![MISSING; self.picks.len()]);
        let is_json = self.find_members(line, false).is_ok();
        if !is_json {
            self.found = columns;
        }
        is_json
    }

    /// Turns the JSON values that were found into text.
    #[inline]
    fn unquote(&mut self, line: &mut Cow<[u8]>) -> Result<()> {
        let is_csv_row = self.is_csv_row();
        for (pick, found) in self.found.iter_mut().enumerate() {
            let is_string = line[found.start] == b'"';
            json::unquote(found, line)?;
            if is_string && pick < self.key_fields && !is_csv_row {
                nulls::set_apart(found, line);
            }
        }
        Ok(())
    }

    /// Whether a JSON value stands for null.
    #[inline]
    fn is_null(&self, value: &[u8]) -> bool {
        value == b"null" || (self.is_csv_row() && value == b"\"\"")
    }

    fn is_csv_row(&self) -> bool {
        matches!(self.layout, Layout::Json { is_csv_row: true })
    }

    #[cold]
    fn missing(&self, pick: usize, line: &[u8]) -> Error {
        let name = &self.picks[pick].name;
        let record = quote(line);
        match &self.layout {
            Layout::Columns(separator) => {
                let separator = quote(separator.needle());
                anyhow!("the record {record} has no column {name}; args.separator is {separator}")
            }
            Layout::Json { .. } => anyhow!("the record {record} has no field {name:?}"),
        }
    }
}

#[inline]
fn find_columns(line: &[u8], separator: &Finder, picks: &[Pick], found: &mut [Range<usize>]) {
    let last = picks
        .iter()
        .filter_map(|pick| pick.number)
        .fold(0, usize::max);
    let ends = separator.find_iter(line).chain([line.len()]);
    let mut start = 0;
    for (end, number) in ends.zip(1..=last) {
        for (pick, found) in picks.iter().zip(&mut *found) {
            if pick.number == Some(number) {
                *found = start..end;
            }
        }
        start = end + separator.needle().len();
    }
}

impl Map for Select {
    #[inline]
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        let mut line = record.line();
        if line.trim_ascii().is_empty() {
            return Ok(());
        }
        if self.find(&mut line)? {
            if let Some(value) = self.skippable_value
                && self.is_null(&line[self.found[value].clone()])
            {
                return Ok(());
            }
            self.unquote(&mut line)?;
        }
        self.pairs.emit(|pick| &line[self.found[pick].clone()], out)
    }

    fn map_columns(&mut self, columns: &[&[u8]], out: &mut Emitter) -> Result<()> {
        if self
            .skippable_value
            .is_some_and(|value| columns[value].is_empty())
        {
            return Ok(());
        }
        self.pairs.emit(|pick| columns[pick], out)
    }

    fn columns(&self) -> Option<Vec<String>> {
        Some(self.picks.iter().map(|pick| pick.name.clone()).collect())
    }

    fn is_stateless(&self) -> bool {
        true
    }
}
