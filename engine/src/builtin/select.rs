//! The map that picks columns or JSON fields.

use jiter::{Jiter, Peek};
use std::{borrow::Cow, ops::Range};

use crate::keys::KeyFormat;
use crate::{Args, Emitter, Error, InputFormat, Map, Record, Result, anyhow, ensure, error::quote};

const MISSING: Range<usize> = usize::MAX..usize::MAX;

pub(super) struct Select {
    /// The key's fields, then the value.
    picks: Vec<Pick>,
    /// What lies between columns; none if records are JSON.
    columns: Option<memchr::memmem::Finder<'static>>,
    csv: bool,
    /// For each pick, where it lies in the line.
    found: Vec<Range<usize>>,
    pairs: Pairs,
}

struct Pick {
    name: String,
    /// Counted from 1.
    number: Option<usize>,
}

impl Select {
    pub fn new(args: &Args) -> Result<Self> {
        let key: String = args.get("key")?;
        let mut names: Vec<_> = key
            .splitn(args.key_fields(), ',')
            .map(|name| name.trim().to_owned())
            .collect();
        let key_fields = names.len();
        names.extend(args.optional("value")?);
        let picks: Vec<_> = names
            .into_iter()
            .map(|name| Pick {
                number: name.parse().ok(),
                name,
            })
            .collect();
        ensure!(
            picks.iter().all(|pick| pick.number != Some(0)),
            "columns count from 1"
        );
        ensure!(
            picks.len() <= u64::BITS as usize,
            "it takes at most {} fields",
            u64::BITS
        );
        let csv = args.input_format() == Some(InputFormat::Csv);
        let columns = match !csv && picks.iter().all(|pick| pick.number.is_some()) {
            true => Some(
                args.optional::<String>("separator")?
                    .unwrap_or(args.separator().into()),
            ),
            false => None,
        };
        ensure!(columns.as_deref() != Some(""), "args.separator is empty");
        let columns = columns.map(|separator| memchr::memmem::Finder::new(&separator).into_owned());
        let pairs = Pairs {
            key_fields,
            has_value: picks.len() > key_fields,
            joiner: args.separator().into(),
            joined: Vec::new(),
            check: FieldCheck::new(args, picks.len()),
        };
        Ok(Self {
            found: vec![MISSING; picks.len()],
            picks,
            columns,
            csv,
            pairs,
        })
    }

    #[inline]
    fn find(&mut self, line: &[u8]) -> Result<()> {
        self.found.iter_mut().for_each(|found| *found = MISSING);
        let Some(separator) = &self.columns else {
            let mut parser = Jiter::new(line).with_allow_inf_nan();
            let object = find_members(&mut parser, &self.picks, &mut self.found, 0, self.csv)
                .and_then(|()| parser.finish());
            return object.map_err(|error| {
                anyhow!("the record {} is not a JSON object: {error}", quote(line))
            });
        };
        let (mut start, last) = (
            0,
            self.picks
                .iter()
                .filter_map(|pick| pick.number)
                .max()
                .unwrap_or(0),
        );
        for (end, number) in separator.find_iter(line).chain([line.len()]).zip(1..=last) {
            self.picks
                .iter()
                .zip(&mut self.found)
                .filter(|(pick, _)| pick.number == Some(number))
                .for_each(|(_, found)| *found = start..end);
            start = end + separator.needle().len();
        }
        Ok(())
    }

    #[cold]
    fn missing(&self, pick: usize, line: &[u8]) -> Error {
        let (name, record) = (&self.picks[pick].name, quote(line));
        match &self.columns {
            Some(separator) => {
                anyhow!(
                    "the record {record} has no column {name}; args.separator is {}",
                    quote(separator.needle())
                )
            }
            None => anyhow!("the record {record} has no field {name:?}"),
        }
    }

    /// Takes a JSON string's quotes off. One with escapes is decoded onto the end of `line`.
    #[inline(always)]
    fn unquote(found: &mut Range<usize>, line: &mut Cow<[u8]>) -> Result<()> {
        match &line[found.clone()] {
            [b'"', plain @ .., b'"'] if plain.iter().all(|byte| *byte != b'\\') => {
                *found = found.start + 1..found.end - 1
            }
            string @ [b'"', ..] => {
                let text = serde_json::from_slice::<String>(string)?;
                *found = line.len()..line.len() + text.len();
                line.to_mut().extend_from_slice(text.as_bytes());
            }
            _ => {}
        }
        Ok(())
    }
}

/// Refuses picks that would be cut at a separator of their own, since distinct keys could then merge.
struct FieldCheck {
    /// How many leading picks become key fields. The value is one if the key lists too few.
    fields: usize,
    /// How the key is cut within the step, and how it is cut once it is written.
    formats: Vec<KeyFormat>,
}

impl FieldCheck {
    /// A key of one field needs no check unless something cuts its line again.
    fn new(args: &Args, picks: usize) -> Option<Self> {
        let keys = KeyFormat::new(args.step());
        let mut formats = Vec::new();
        if args.lines_are_cut_again() && args.step().always_separate() {
            formats.push(keys.clone().for_output());
        }
        if args.key_fields() > 1 || (args.lines_are_cut_again() && formats.is_empty()) {
            formats.push(keys);
        }
        if formats.is_empty() {
            return None;
        }
        Some(Self {
            fields: picks.min(args.key_fields()),
            formats,
        })
    }

    #[inline(never)]
    fn run<'a>(&self, pick: impl Fn(usize) -> &'a [u8]) -> Result<()> {
        for format in &self.formats {
            for field in 0..self.fields {
                format.check_field(pick(field))?;
            }
        }
        Ok(())
    }
}

/// Emits picks: the key's fields, and then the value if there is one.
struct Pairs {
    key_fields: usize,
    has_value: bool,
    joiner: String,
    joined: Vec<u8>,
    check: Option<FieldCheck>,
}

impl Pairs {
    #[inline(always)]
    fn emit<'a>(&mut self, pick: impl Fn(usize) -> &'a [u8], out: &mut Emitter) -> Result<()> {
        if let Some(check) = &self.check {
            check.run(&pick)?;
        }
        let mut key = pick(0);
        if self.key_fields > 1 {
            key.clone_into(&mut self.joined);
            for field in (1..self.key_fields).map(&pick) {
                self.joined.extend_from_slice(self.joiner.as_bytes());
                self.joined.extend_from_slice(field);
            }
            key = &self.joined;
        }
        if self.has_value {
            out.emit(key, pick(self.key_fields));
        } else {
            out.emit(key, ());
        }
        Ok(())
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
        } else if self.columns.is_none() {
            self.found
                .iter_mut()
                .try_for_each(|found| Self::unquote(found, &mut line))?;
        }
        self.pairs.emit(|pick| &line[self.found[pick].clone()], out)
    }

    fn map_columns(&mut self, columns: &[&[u8]], out: &mut Emitter) -> Result<()> {
        self.pairs.emit(|pick| columns[pick], out)
    }

    fn columns(&self) -> Option<Vec<String>> {
        self.picks
            .iter()
            .map(|pick| pick.number.is_none().then(|| pick.name.clone()))
            .collect()
    }
}

/// Notes where the picked members of an object lie, and builds nothing. The picks' first `depth` bytes are its path.
/// With `csv`, a number means a member's position, unless a member has that name.
fn find_members(
    parser: &mut Jiter,
    picks: &[Pick],
    found: &mut [Range<usize>],
    depth: usize,
    csv: bool,
) -> jiter::JiterResult<()> {
    let (mut next, mut position) = (parser.next_object()?, 0);
    while let Some(name) = next {
        position += 1;
        // A bit for each pick that names this member, and for each that lies within it.
        let (mut whole, mut within, length) = (0u64, 0u64, name.len());
        for (index, pick) in picks.iter().enumerate() {
            let rest = &pick.name.as_bytes()[depth..];
            if rest.len() >= length && rest.iter().zip(name.as_bytes()).all(|(a, b)| a == b) {
                whole |= u64::from(rest.len() == length) << index;
                within |= u64::from(rest.get(length) == Some(&b'.')) << index;
            }
            whole |=
                u64::from(csv && pick.number == Some(position) && found[index] == MISSING) << index;
        }
        let kind = parser.peek()?;
        let start = parser.current_index();
        while within != 0 && kind == Peek::Object {
            let index = within.trailing_zeros() as usize;
            find_members(
                &mut parser.clone(),
                &picks[index..=index],
                &mut found[index..=index],
                depth + length + 1,
                false,
            )?;
            within &= within - 1;
        }
        match kind {
            Peek::String => drop(parser.known_bytes()?),
            _ if kind.is_num() => drop(parser.known_number_bytes(kind)?),
            _ => parser.known_skip(kind)?,
        }
        while whole != 0 {
            found[whole.trailing_zeros() as usize] = start..parser.current_index();
            whole &= whole - 1;
        }
        next = parser.next_key()?;
    }
    Ok(())
}
