//! Text with a pattern's groups in it, in the regex crate's `$1` notation.
//! It is parsed once, where that crate would parse it for each line.

use anyhow::Context;
use regex_automata::util::captures::Captures;
use regex_automata::{PatternID, meta::Regex};

use crate::error::Result;
use crate::keys::KeyFormat;

/// `$$`, `${name}` or `$name`.
const REFERENCE: &str = r"\$(?:\$|\{([^}]*)\}|([0-9A-Za-z_]+))";

pub(super) struct Template(Vec<Segment>);

/// Literal text, and the group that follows it.
struct Segment {
    text: Vec<u8>,
    group: Option<usize>,
}

impl Segment {
    /// What the group has matched. One that took no part in the match is empty.
    #[inline(always)]
    fn captured<'a>(&self, line: &'a [u8], groups: &Captures) -> &'a [u8] {
        match self.group.and_then(|group| groups.get_group(group)) {
            Some(span) => &line[span],
            None => &[],
        }
    }
}

impl Template {
    pub fn new(template: &str, pattern: &Regex) -> Result<Self> {
        let mut segments = Vec::new();
        let mut from = 0;
        for reference in Regex::new(REFERENCE)?.captures_iter(template) {
            let whole = reference.get_match().expect("only matches are yielded");
            let mut text = template.as_bytes()[from..whole.start()].to_vec();
            let mut group = None;
            match reference.get_group(1).or(reference.get_group(2)) {
                Some(name) => group = Some(find_group(pattern, &template[name])?),
                None => text.push(b'$'),
            }
            segments.push(Segment { text, group });
            from = whole.end();
        }
        segments.push(Segment {
            text: template.as_bytes()[from..].to_vec(),
            group: None,
        });
        Ok(Self(segments))
    }

    /// Whether the template's own text puts separators between fields.
    pub fn joins_fields(&self, keys: &KeyFormat) -> bool {
        self.0
            .iter()
            .any(|segment| keys.find(&segment.text).is_some())
    }

    /// Fails if a group's text would shift the fields after it.
    pub fn check_fields(&self, line: &[u8], groups: &Captures, keys: &KeyFormat) -> Result<()> {
        for segment in &self.0 {
            keys.check_field(segment.captured(line, groups))?;
        }
        Ok(())
    }

    /// The template's text for one match, made in `buffer` if it must be.
    #[inline(always)]
    pub fn expand<'a>(
        &self,
        line: &'a [u8],
        groups: &Captures,
        buffer: &'a mut Vec<u8>,
    ) -> &'a [u8] {
        // Most templates are one group, which needs no copy.
        if let [only, end] = &self.0[..]
            && only.text.is_empty()
            && end.text.is_empty()
        {
            return only.captured(line, groups);
        }
        buffer.clear();
        for segment in &self.0 {
            buffer.extend_from_slice(&segment.text);
            buffer.extend_from_slice(segment.captured(line, groups));
        }
        buffer
    }
}

/// The index of the group with this number or name.
fn find_group(pattern: &Regex, name: &str) -> Result<usize> {
    if let Ok(number) = name.parse()
        && number < pattern.captures_len()
    {
        return Ok(number);
    }
    let index = pattern.group_info().to_index(PatternID::ZERO, name);
    let hint = "to put text right after a group, write ${1}";
    index.with_context(|| format!("the pattern has no group {name:?}; {hint}"))
}
