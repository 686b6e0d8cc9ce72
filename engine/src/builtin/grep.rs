//! The map that keeps the lines that match a pattern.

use memchr::{memchr, memrchr};
use regex_automata::meta::Regex;

use super::identity::Identity;
use super::pattern::compile;
use crate::api::args::Args;
use crate::api::emitter::Emitter;
use crate::api::programs::Map;
use crate::error::Result;
use crate::record::Record;
use crate::record::text::Text;

pub(super) struct Grep {
    pattern: Regex,
    /// With no `^` or `$`, a match in a line is also a match in the text around it.
    has_anchor: bool,
    identity: Identity,
}

impl Grep {
    pub fn new(args: &Args) -> Result<Self> {
        let (pattern, syntax) = compile(args)?;
        Ok(Self {
            pattern,
            has_anchor: syntax.properties().look_set().contains_anchor(),
            identity: Identity::new(args),
        })
    }

    fn search_each_line(&self, text: &[u8], out: &mut Emitter) {
        for line in Text(text).lines() {
            if self.pattern.is_match(line) {
                out.line(line);
            }
        }
    }
}

impl Map for Grep {
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        if self.pattern.is_match(&*record.line()) {
            self.identity.pass_on(record, out);
        }
        Ok(())
    }

    fn map_text(&mut self, text: Text, out: &mut Emitter) -> Result<()> {
        let mut rest = text.bytes();
        if self.has_anchor {
            self.search_each_line(rest, out);
            return Ok(());
        }
        // Only the lines that a match in the whole text touches need a search of their own.
        while !rest.is_empty()
            && let Some(found) = self.pattern.find(rest)
        {
            let start = memrchr(b'\n', &rest[..found.start()]).map_or(0, |newline| newline + 1);
            let end = match memchr(b'\n', &rest[found.end()..]) {
                Some(newline) => found.end() + newline + 1,
                None => rest.len(),
            };
            self.search_each_line(&rest[start..end], out);
            rest = &rest[end..];
        }
        Ok(())
    }

    fn is_stateless(&self) -> bool {
        true
    }
}
