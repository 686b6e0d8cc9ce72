//! The characters that give a CSV file its structure.

use mapreduce_job::Input;

/// What a file with no comma in its first row may have between its columns.
const OTHER_DELIMITERS: [u8; 3] = *b";\t|";

#[derive(Clone)]
pub(super) struct Dialect {
    pub delimiter: u8,
    pub quote: Option<u8>,
    pub escape: Option<u8>,
    pub comment: Option<String>,
    /// Whether the job says how values are quoted.
    is_quote_stated: bool,
}

impl Dialect {
    /// Validation has seen to it that each of the characters is one byte.
    pub fn of(input: &Input) -> Self {
        let byte = |field: &Option<String>| field.as_ref().and_then(|text| text.bytes().next());
        Self {
            delimiter: byte(&input.delimiter).unwrap_or(b','),
            quote: match input.quote {
                Some(_) => byte(&input.quote),
                None => Some(b'"'),
            },
            escape: byte(&input.escape),
            comment: input.comment.clone(),
            is_quote_stated: input.quote.is_some() || input.escape.is_some(),
        }
    }

    /// Many programs write tab-separated files with no quoting, where a quote is plain text.
    pub fn may_be_unquoted(&self) -> bool {
        self.delimiter == b'\t' && !self.is_quote_stated
    }

    /// Whether `text` has a backslash before a quote, though the job names no `escape`.
    pub fn hints_at_escape(&self, text: &[u8]) -> bool {
        let is_escaped_quote = |pair: &[u8]| pair[0] == b'\\' && Some(pair[1]) == self.quote;
        self.escape.is_none() && text.windows(2).any(is_escaped_quote)
    }

    /// The delimiters that the first row of `text` may have. A comma rules out the others.
    pub fn possible_delimiters(&self, text: &[u8]) -> Vec<u8> {
        let mut found = Vec::new();
        let mut is_quoted = false;
        let mut is_cell_start = true;
        for &byte in text {
            if Some(byte) == self.quote && (is_quoted || is_cell_start) {
                is_quoted = !is_quoted;
                // The second of two quotes opens the value again.
                is_cell_start = true;
                continue;
            }
            is_cell_start = OTHER_DELIMITERS.contains(&byte);
            match byte {
                _ if is_quoted => {}
                b',' => return vec![b','],
                b'\n' | b'\r' => break,
                _ if is_cell_start && !found.contains(&byte) => found.push(byte),
                _ => {}
            }
        }
        found
    }
}

/// The delimiter that a spreadsheet's `sep=;` line names, if `text` begins with such a line.
pub(super) fn announced_delimiter(text: &[u8]) -> Option<u8> {
    match text.strip_prefix(b"sep=")? {
        [delimiter, b'\n' | b'\r', ..] if !b"\r\n".contains(delimiter) => Some(*delimiter),
        _ => None,
    }
}
