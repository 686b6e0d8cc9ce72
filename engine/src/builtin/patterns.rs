//! The maps that match regular expressions.

use memchr::{memchr, memrchr};
use regex::bytes::{CaptureLocations, Regex};

use crate::{Args, Context, Emitter, Map, Record, Result, Text};

pub(super) struct Grep {
    pattern: Regex,
    /// With no `^` or `$`, a line's match is also a match in the text around it.
    floats: bool,
}

impl Grep {
    pub fn new(args: &Args) -> Result<Self> {
        let pattern = Regex::new(&args.get::<String>("pattern")?)?;
        let syntax = regex_syntax::ParserBuilder::new().utf8(false).build().parse(pattern.as_str())?;
        Ok(Self { pattern, floats: !syntax.properties().look_set().contains_anchor() })
    }

    fn filter(&self, text: &[u8], out: &mut Emitter) {
        Text(text).lines().filter(|line| self.pattern.is_match(line)).for_each(|line| out.line(line));
    }
}

impl Map for Grep {
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        if self.pattern.is_match(&record.line()) {
            out.record(record);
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
            let end = memchr(b'\n', &rest[found.end()..]).map_or(rest.len(), |newline| found.end() + newline + 1);
            self.filter(&rest[start..end], out);
            rest = &rest[end..];
        }
        Ok(())
    }
}

/// Text and groups by turns, in the regex crate's `$1` notation, parsed once instead of for each line.
struct Template(Vec<(Vec<u8>, Option<usize>)>);

impl Template {
    fn new(template: &str, pattern: &Regex) -> Result<Self> {
        let (mut parts, mut from) = (Vec::new(), 0);
        for reference in regex::Regex::new(r"\$(?:\$|\{([^}]*)\}|([0-9A-Za-z_]+))")?.captures_iter(template) {
            let (whole, name) =
                (reference.get_match(), reference.get(1).or(reference.get(2)).map(|name| name.as_str()));
            let group = |name: &str| {
                let numbered = name.parse().ok().filter(|number| *number < pattern.captures_len());
                let found = numbered.or(pattern.capture_names().position(|known| known == Some(name)));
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

    fn expand<'a>(&self, line: &[u8], groups: &CaptureLocations, out: &'a mut Vec<u8>) -> &'a [u8] {
        out.clear();
        for (text, group) in &self.0 {
            out.extend_from_slice(text);
            out.extend_from_slice(
                group.and_then(|group| groups.get(group)).map_or(&[], |(start, end)| &line[start..end]),
            );
        }
        out
    }
}

pub(super) struct Extract {
    pattern: Regex,
    groups: CaptureLocations,
    key: Template,
    value: Option<Template>,
    buffers: [Vec<u8>; 2],
    missed: i64,
}

impl Extract {
    pub fn new(args: &Args) -> Result<Self> {
        let pattern = Regex::new(&args.get::<String>("pattern")?)?;
        let key = Template::new(&args.get::<String>("key")?, &pattern).context("args.key")?;
        let value = args
            .optional::<String>("value")?
            .map(|value| Template::new(&value, &pattern))
            .transpose()
            .context("args.value")?;
        Ok(Self { groups: pattern.capture_locations(), pattern, key, value, buffers: Default::default(), missed: 0 })
    }
}

impl Map for Extract {
    fn map(&mut self, record: Record, out: &mut Emitter) -> Result<()> {
        let (line, [key, value]) = (record.line(), &mut self.buffers);
        if self.pattern.captures_read(&mut self.groups, &line).is_none() {
            self.missed += 1;
            return Ok(());
        }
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
