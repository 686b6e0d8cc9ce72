//! The maps that match regular expressions.

use memchr::{memchr, memrchr};
use regex_automata::util::{captures::Captures, prefilter::Prefilter};
use regex_automata::{Anchored, Input, MatchKind, PatternID, meta};
use regex_syntax::hir::Hir;

use super::identity::Identity;
use crate::keys::KeyFormat;
use crate::{Args, Context, Emitter, Map, Record, Result, Text};

/// `args.pattern`, as the regex crate would compile it for bytes. Its inner crate also has anchored searches.
fn compile(args: &Args) -> Result<(meta::Regex, Hir)> {
    let syntax = regex_syntax::ParserBuilder::new()
        .utf8(false)
        .build()
        .parse(&args.get::<String>("pattern")?)?;
    Ok((
        meta::Builder::new()
            .configure(meta::Config::new().utf8_empty(false))
            .build_from_hir(&syntax)?,
        syntax,
    ))
}

pub(super) struct Grep {
    pattern: meta::Regex,
    /// With no `^` or `$`, a line's match is also a match in the text around it.
    floats: bool,
    identity: Identity,
}

impl Grep {
    pub fn new(args: &Args) -> Result<Self> {
        let (pattern, syntax) = compile(args)?;
        Ok(Self {
            pattern,
            floats: !syntax.properties().look_set().contains_anchor(),
            identity: Identity::new(args),
        })
    }

    fn filter(&self, text: &[u8], out: &mut Emitter) {
        Text(text)
            .lines()
            .filter(|line| self.pattern.is_match(line))
            .for_each(|line| out.line(line));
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
        if !self.floats {
            self.filter(rest, out);
            return Ok(());
        }
        // Only the lines that a match in the whole text touches need a look of their own.
        while let Some(found) = self.pattern.find(rest).filter(|_| !rest.is_empty()) {
            let start = memrchr(b'\n', &rest[..found.start()]).map_or(0, |newline| newline + 1);
            let end = memchr(b'\n', &rest[found.end()..])
                .map_or(rest.len(), |newline| found.end() + newline + 1);
            self.filter(&rest[start..end], out);
            rest = &rest[end..];
        }
        Ok(())
    }
}

/// Text and groups by turns, in the regex crate's `$1` notation, parsed once instead of for each line.
struct Template(Vec<(Vec<u8>, Option<usize>)>);

impl Template {
    fn new(template: &str, pattern: &meta::Regex) -> Result<Self> {
        let (mut parts, mut from) = (Vec::new(), 0);
        for reference in
            meta::Regex::new(r"\$(?:\$|\{([^}]*)\}|([0-9A-Za-z_]+))")?.captures_iter(template)
        {
            let whole = reference.get_match().expect("only matches are yielded");
            let name = reference
                .get_group(1)
                .or(reference.get_group(2))
                .map(|name| &template[name]);
            let group = |name: &str| {
                let numbered = name
                    .parse()
                    .ok()
                    .filter(|number| *number < pattern.captures_len());
                let found = numbered.or(pattern.group_info().to_index(PatternID::ZERO, name));
                found.with_context(|| {
                    format!("the pattern has no group {name:?}; to put text right after a group, write ${{1}}")
                })
            };
            parts.push((
                template.as_bytes()[from..whole.start() + usize::from(name.is_none())].to_vec(),
                name.map(group).transpose()?,
            ));
            from = whole.end();
        }
        parts.push((template.as_bytes()[from..].to_vec(), None));
        Ok(Self(parts))
    }

    /// Whether the template's own text puts separators between fields.
    fn joins_fields(&self, keys: &KeyFormat) -> bool {
        self.0.iter().any(|(text, _)| keys.find(text).is_some())
    }

    /// Fails if a group's text would shift the fields after it.
    fn check_fields(&self, line: &[u8], groups: &Captures, keys: &KeyFormat) -> Result<()> {
        for (_, group) in &self.0 {
            if let Some(span) = group.and_then(|group| groups.get_group(group)) {
                keys.check_field(&line[span])?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn expand<'a>(&self, line: &'a [u8], groups: &Captures, out: &'a mut Vec<u8>) -> &'a [u8] {
        let group = |group: Option<usize>| {
            group
                .and_then(|group| groups.get_group(group))
                .map_or(&[][..], |at| &line[at])
        };
        if let [(before, only), (after, _)] = &self.0[..]
            && before.is_empty()
            && after.is_empty()
        {
            return group(*only);
        }
        out.clear();
        for (text, number) in &self.0 {
            out.extend_from_slice(text);
            out.extend_from_slice(group(*number));
        }
        out
    }
}

pub(super) struct Extract {
    pattern: meta::Regex,
    /// Finds the text that every match begins with, if there is any.
    lead: Option<Prefilter>,
    cache: meta::Cache,
    groups: Captures,
    key: Template,
    /// Present if `key` joins groups into the fields of a key.
    key_format: Option<KeyFormat>,
    value: Option<Template>,
    buffers: [Vec<u8>; 2],
    missed: i64,
}

impl Extract {
    pub fn new(args: &Args) -> Result<Self> {
        let (pattern, syntax) = compile(args)?;
        let key = Template::new(&args.get::<String>("key")?, &pattern).context("args.key")?;
        let value = args
            .optional::<String>("value")?
            .map(|value| Template::new(&value, &pattern))
            .transpose()
            .context("args.value")?;
        let key_format = Some(KeyFormat::new(args.step()))
            .filter(|keys| args.key_fields() > 1 && key.joins_fields(keys));
        let lead = Prefilter::from_hir_prefix(MatchKind::LeftmostFirst, &syntax)
            .filter(Prefilter::is_fast);
        let (cache, groups) = (pattern.create_cache(), pattern.create_captures());
        Ok(Self {
            pattern,
            lead,
            cache,
            groups,
            key,
            key_format,
            value,
            buffers: Default::default(),
            missed: 0,
        })
    }

    /// A search that knows where its match begins takes one pass, not three. Most begin at the first place they can.
    fn search(&mut self, line: &[u8]) -> bool {
        let mut rest = Input::new(line);
        if let Some(lead) = &self.lead {
            let Some(first) = lead.find(line, rest.get_span()) else {
                return false;
            };
            rest.set_start(first.start);
            self.pattern.search_captures_with(
                &mut self.cache,
                &rest.clone().anchored(Anchored::Yes),
                &mut self.groups,
            );
            if self.groups.is_match() {
                return true;
            }
        }
        self.pattern
            .search_captures_with(&mut self.cache, &rest, &mut self.groups);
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
        let [key, value] = &mut self.buffers;
        let key = self.key.expand(&line, &self.groups, key);
        match &self.value {
            Some(template) => out.emit(key, template.expand(&line, &self.groups, value)),
            None => out.emit(key, ()),
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Emitter) -> Result<()> {
        out.count("extract.missed", self.missed);
        Ok(())
    }
}
