//! The map that picks columns or JSON fields.

mod json;
mod pairs;
mod pick;

use anyhow::{anyhow, ensure};
use mapreduce_job::InputFormat;
use memchr::memmem::Finder;
use std::ops::Range;

use crate::api::args::Args;
use crate::api::emitter::Emitter;
use crate::api::programs::Map;
use crate::error::{Error, Result, quote};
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
        if is_csv_row || picks.iter().any(|pick| pick.number.is_none()) {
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
        Ok(Self {
            layout: Layout::new(args, &picks)?,
            found: vec![MISSING; picks.len()],
            pairs: Pairs::new(args, key_fields, picks.len()),
            picks,
        })
    }

    /// Fills in `found`.
    #[inline]
    fn find(&mut self, line: &[u8]) -> Result<()> {
        for found in &mut self.found {
            *found = MISSING;
        }
        match &self.layout {
            Layout::Columns(separator) => {
                find_columns(line, separator, &self.picks, &mut self.found);
                Ok(())
            }
            Layout::Json { is_csv_row } => {
                let scanned = json::find(line, &self.picks, &mut self.found, *is_csv_row);
                scanned.map_err(|why| {
                    anyhow!("the record {} is not a JSON object: {why}", quote(line))
                })
            }
        }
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
        self.find(&line)?;
        if let Some(pick) = self.found.iter().position(|found| *found == MISSING) {
            return Err(self.missing(pick, &line));
        }
        if let Layout::Json { .. } = self.layout {
            for found in &mut self.found {
                json::unquote(found, &mut line)?;
            }
        }
        self.pairs.emit(|pick| &line[self.found[pick].clone()], out)
    }

    fn map_columns(&mut self, columns: &[&[u8]], out: &mut Emitter) -> Result<()> {
        self.pairs.emit(|pick| columns[pick], out)
    }

    fn columns(&self) -> Option<Vec<String>> {
        Some(self.picks.iter().map(|pick| pick.name.clone()).collect())
    }
}
