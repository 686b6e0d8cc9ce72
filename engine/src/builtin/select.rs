//! The map that picks columns or JSON fields.

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::{borrow::Cow, ops::Range};

use crate::{Args, Context, Emitter, InputFormat, Map, Record, Result, ensure, error::quote};

pub(super) struct Select {
    /// The key's fields, then the value.
    picks: Vec<Pick>,
    key_fields: usize,
    /// What lies between columns; none if records are JSON.
    columns: Option<memchr::memmem::Finder<'static>>,
    joiner: String,
    csv: bool,
    /// For each pick, where it lies in the line.
    found: Vec<Option<Range<usize>>>,
    key: Vec<u8>,
}

struct Pick {
    name: String,
    /// Counted from 1.
    number: Option<usize>,
}

impl Select {
    pub fn new(args: &Args) -> Result<Self> {
        let key: String = args.get("key")?;
        let mut names: Vec<_> = key.splitn(args.key_fields(), ',').map(|name| name.trim().to_owned()).collect();
        let key_fields = names.len();
        names.extend(args.optional("value")?);
        let picks: Vec<_> = names.into_iter().map(|name| Pick { number: name.parse().ok(), name }).collect();
        ensure!(picks.iter().all(|pick| pick.number != Some(0)), "columns count from 1");
        let csv = args.input_format() == Some(InputFormat::Csv);
        let columns = match !csv && picks.iter().all(|pick| pick.number.is_some()) {
            true => Some(args.optional::<String>("separator")?.unwrap_or(args.separator().into())),
            false => None,
        };
        ensure!(columns.as_deref() != Some(""), "args.separator is empty");
        let columns = columns.map(|separator| memchr::memmem::Finder::new(&separator).into_owned());
        Ok(Self {
            found: vec![None; picks.len()],
            picks,
            key_fields,
            columns,
            joiner: args.separator().into(),
            csv,
            key: Vec::new(),
        })
    }

    fn find(&mut self, line: &[u8]) -> Result<()> {
        self.found.fill(None);
        let Some(separator) = &self.columns else {
            let object = str::from_utf8(line).map_err(crate::Error::from).and_then(|text| {
                let mut parser = serde_json::Deserializer::from_str(text);
                parser.deserialize_map(Members {
                    picks: &self.picks,
                    found: &mut self.found,
                    line: text,
                    csv: self.csv,
                    within: None,
                })?;
                Ok(parser.end()?)
            });
            return object.with_context(|| format!("the record {} is not a JSON object", quote(line)));
        };
        let (mut start, last) = (0, self.picks.iter().filter_map(|pick| pick.number).max().unwrap_or(0));
        for (end, number) in separator.find_iter(line).chain([line.len()]).zip(1..=last) {
            self.picks
                .iter()
                .zip(&mut self.found)
                .filter(|(pick, _)| pick.number == Some(number))
                .for_each(|(_, found)| *found = Some(start..end));
            start = end + separator.needle().len();
        }
        Ok(())
    }

    /// `joined` is room for a key of several fields.
    #[inline(always)]
    fn emit<'a>(
        &self,
        text: impl Fn(usize) -> Result<Cow<'a, [u8]>>,
        joined: &mut Vec<u8>,
        out: &mut Emitter,
    ) -> Result<()> {
        let first = text(0)?;
        joined.clear();
        for pick in 1..self.key_fields {
            joined.extend_from_slice(if pick == 1 { &first } else { &[] });
            joined.extend_from_slice(self.joiner.as_bytes());
            joined.extend_from_slice(&text(pick)?);
        }
        let key: &[u8] = if self.key_fields > 1 { joined } else { &first };
        if self.picks.len() > self.key_fields {
            out.emit(key, text(self.key_fields)?)
        } else {
            out.emit(key, ())
        }
        Ok(())
    }

    #[inline(always)]
    fn text<'a>(&self, pick: usize, line: &'a [u8]) -> Result<Cow<'a, [u8]>> {
        let name = &self.picks[pick].name;
        let found = self.found[pick].clone().with_context(|| match &self.columns {
            Some(separator) => format!(
                "the record {} has no column {name}; args.separator is {}",
                quote(line),
                quote(separator.needle())
            ),
            None => format!("the record {} has no field {name:?}", quote(line)),
        })?;
        Ok(match &line[found] {
            [b'"', plain @ .., b'"']
                if self.columns.is_none() && !plain.iter().fold(false, |found, byte| found | (*byte == b'\\')) =>
            {
                plain.into()
            }
            string @ [b'"', ..] if self.columns.is_none() => {
                serde_json::from_slice::<String>(string)?.into_bytes().into()
            }
            other => other.into(),
        })
    }
}

impl Map for Select {
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        let line = record.line();
        if line.trim_ascii().is_empty() {
            return Ok(());
        }
        self.find(&line)?;
        let mut key = std::mem::take(&mut self.key);
        let emitted = self.emit(|pick| self.text(pick, &line), &mut key, out);
        self.key = key;
        emitted
    }

    fn map_columns(&mut self, columns: &[&[u8]], out: &mut Emitter) -> Result<()> {
        let mut key = std::mem::take(&mut self.key);
        let emitted = self.emit(|pick| Ok(columns[pick].into()), &mut key, out);
        self.key = key;
        emitted
    }

    fn columns(&self) -> Option<Vec<String>> {
        self.picks.iter().map(|pick| pick.number.is_none().then(|| pick.name.clone())).collect()
    }
}

/// Notes where the picked members of an object lie, and builds nothing.
struct Members<'a> {
    picks: &'a [Pick],
    found: &'a mut [Option<Range<usize>>],
    line: &'a str,
    /// A number then means a member's position, unless a member has that name.
    csv: bool,
    /// The dotted path of a nested object, with its last dot.
    within: Option<&'a str>,
}

#[derive(serde::Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Visitor<'de> for Members<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let mut position = 0;
        while let Some(Name(name)) = members.next_key()? {
            position += 1;
            let after = |pick: &'_ Pick| {
                self.within
                    .map_or(Some(&*pick.name), |path| pick.name.strip_prefix(path))
                    .and_then(|rest| rest.strip_prefix(&*name))
                    .map(|rest| (rest.len(), rest.starts_with('.')))
            };
            let by_position = |pick: &Pick| self.csv && pick.number == Some(position);
            let skipped = self.within.map_or(0, str::len);
            let may_match =
                |pick: &Pick| name.is_empty() || pick.name.as_bytes().get(skipped) == name.as_bytes().first();
            if !self.picks.iter().any(|pick| may_match(pick) || by_position(pick)) {
                members.next_value::<IgnoredAny>()?;
                continue;
            }
            let value = members.next_value::<&RawValue>()?.get();
            let start = value.as_ptr().addr() - self.line.as_ptr().addr();
            for (index, pick) in self.picks.iter().enumerate() {
                match may_match(pick).then(|| after(pick)).flatten() {
                    Some((0, _)) => self.found[index] = Some(start..start + value.len()),
                    Some((left, true)) if value.starts_with('{') => {
                        let within = Some(&pick.name[..=pick.name.len() - left]);
                        let nested = Members {
                            picks: &self.picks[index..=index],
                            found: &mut self.found[index..=index],
                            line: self.line,
                            csv: false,
                            within,
                        };
                        serde_json::Deserializer::from_str(value)
                            .deserialize_map(nested)
                            .map_err(serde::de::Error::custom)?;
                    }
                    _ if by_position(pick) => drop(self.found[index].get_or_insert(start..start + value.len())),
                    _ => {}
                }
            }
        }
        Ok(())
    }
}
