//! The map that makes a key and a value of a pattern's groups.

use anyhow::Context;
use regex_automata::meta::{Cache, Regex};
use regex_automata::util::{captures::Captures, prefilter::Prefilter};
use regex_automata::{Anchored, Input, MatchKind};

use super::pattern::compile;
use super::template::Template;
use crate::api::args::Args;
use crate::api::emitter::Emitter;
use crate::api::programs::Map;
use crate::error::Result;
use crate::keys::KeyFormat;
use crate::record::Record;

pub(super) struct Extract {
    pattern: Regex,
    /// Finds the text that every match begins with, if there is any.
    prefix: Option<Prefilter>,
    cache: Cache,
    /// The latest match.
    groups: Captures,
    key: Template,
    /// Present if `key` joins groups into the fields of a key.
    key_format: Option<KeyFormat>,
    value: Option<Template>,
    key_buffer: Vec<u8>,
    value_buffer: Vec<u8>,
    /// How many lines did not match.
    missed: i64,
}

impl Extract {
    pub fn new(args: &Args) -> Result<Self> {
        let (pattern, syntax) = compile(args)?;
        let key = Template::new(&args.get::<String>("key")?, &pattern).context("args.key")?;
        let value = match args.optional::<String>("value")? {
            Some(value) => Some(Template::new(&value, &pattern).context("args.value")?),
            None => None,
        };
        let keys = KeyFormat::new(args.step());
        let has_fields = args.key_fields() > 1 && key.joins_fields(&keys);
        let prefix = Prefilter::from_hir_prefix(MatchKind::LeftmostFirst, &syntax);
        Ok(Self {
            prefix: prefix.filter(Prefilter::is_fast),
            cache: pattern.create_cache(),
            groups: pattern.create_captures(),
            pattern,
            key,
            key_format: if has_fields { Some(keys) } else { None },
            value,
            key_buffer: Vec::new(),
            value_buffer: Vec::new(),
            missed: 0,
        })
    }

    /// A search that knows where its match begins takes one pass instead of three. Most matches
    /// begin where the prefix first occurs, so that place is tried first.
    fn search(&mut self, line: &[u8]) -> bool {
        let mut rest = Input::new(line);
        if let Some(prefix) = &self.prefix {
            let Some(first) = prefix.find(line, rest.get_span()) else {
                return false;
            };
            rest.set_start(first.start);
            rest.set_anchored(Anchored::Yes);
            if self.capture(&rest) {
                return true;
            }
            rest.set_anchored(Anchored::No);
        }
        self.capture(&rest)
    }

    #[inline(always)]
    fn capture(&mut self, input: &Input) -> bool {
        self.pattern
            .search_captures_with(&mut self.cache, input, &mut self.groups);
        self.groups.is_match()
    }
}

impl Map for Extract {
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        let line = record.line();
        if !self.search(&line) {
            self.missed += 1;
            return Ok(());
        }
        if let Some(keys) = &self.key_format {
            self.key.check_fields(&line, &self.groups, keys)?;
        }
        let key = self.key.expand(&line, &self.groups, &mut self.key_buffer);
        match &self.value {
            Some(value) => out.emit(
                key,
                value.expand(&line, &self.groups, &mut self.value_buffer),
            ),
            None => out.emit(key, ()),
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Emitter) -> Result<()> {
        out.count("extract.missed", self.missed);
        Ok(())
    }

    fn is_stateless(&self) -> bool {
        true
    }
}
