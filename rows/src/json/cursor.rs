//! Steps through the text of one row, and builds nothing.
//!
//! General parsers refuse half of a surrogate pair, even in a member that they skip. They also
//! cannot be asked whether the next name is an expected one, which saves scanning it.

use anyhow::{anyhow, ensure};

use super::text::Quoted;
use crate::error::{Error, Result};
use crate::number::Number;

/// How deeply values may be nested. It bounds the stack.
const MOST_DEPTH: usize = 200;
/// How many bytes of a bad row an error shows.
const SHOWN_BYTES: usize = 120;

/// A whole scalar, or the bracket that opens an object or an array.
#[derive(Clone, Copy)]
pub enum Token<'a> {
    Null,
    Boolean(bool),
    Number(Number<'a>),
    Text(Quoted<'a>),
    Object,
    Array,
}

pub struct Cursor<'a> {
    row: &'a [u8],
    at: usize,
    /// How many objects and arrays are open.
    depth: usize,
}

/// Fails unless `row` is one JSON object.
pub fn check_row(row: &[u8]) -> Result<()> {
    let mut cursor = Cursor::inside(row)?;
    cursor.skip_rest(Token::Object)?;
    cursor.finish()
}

/// The JSON of an object's last member of this name. None also if `json` is no object.
pub fn member_text<'a>(json: &'a str, name: &str) -> Option<&'a str> {
    if !json.trim_start().starts_with('{') {
        return None;
    }
    let mut cursor = Cursor::inside(json.as_bytes()).ok()?;
    let mut found = None;
    let mut has_more = cursor.has_first(b'}');
    while has_more {
        let is_wanted = cursor.name().ok()?.to_text() == name;
        let start = json.len() - cursor.ahead().len();
        cursor.skip().ok()?;
        if is_wanted {
            found = Some(&json[start..cursor.at]);
        }
        has_more = cursor.has_next(b'}').ok()?;
    }
    found
}

impl<'a> Cursor<'a> {
    /// A cursor at the start of a value of any kind.
    pub fn before(value: &'a [u8]) -> Self {
        Self {
            row: value,
            at: 0,
            depth: 0,
        }
    }

    /// A cursor that has read the row's opening brace.
    #[inline(always)]
    pub fn inside(row: &'a [u8]) -> Result<Self> {
        let mut cursor = Self {
            row,
            at: 0,
            depth: 1,
        };
        cursor.expect(b'{', "{")?;
        Ok(cursor)
    }

    /// Fails if anything follows the row's closing brace.
    #[inline(always)]
    pub fn finish(mut self) -> Result<()> {
        match self.peek() {
            None => Ok(()),
            Some(_) => Err(self.expected("the end of the line")),
        }
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Reads the start of a value.
    #[inline(always)]
    pub fn token(&mut self) -> Result<Token<'a>> {
        match self.peek() {
            Some(b'"') => Ok(Token::Text(self.quoted()?)),
            Some(b'{') => self.open().map(|()| Token::Object),
            Some(b'[') => self.open().map(|()| Token::Array),
            Some(b'n') => self.word(b"null", Token::Null),
            Some(b't') => self.word(b"true", Token::Boolean(true)),
            Some(b'f') => self.word(b"false", Token::Boolean(false)),
            _ if let Some(number) = self.finite_number() => Ok(Token::Number(number)),
            _ => Ok(Token::Number(self.not_finite_number()?)),
        }
    }

    /// Follows an opening bracket. If no item comes, it reads `closer` and returns false.
    #[inline(always)]
    pub fn has_first(&mut self, closer: u8) -> bool {
        if self.peek() != Some(closer) {
            return true;
        }
        self.at += 1;
        self.depth -= 1;
        false
    }

    /// Follows an item. It reads the comma, or else `closer`.
    #[inline(always)]
    pub fn has_next(&mut self, closer: u8) -> Result<bool> {
        if self.peek() == Some(b',') {
            self.at += 1;
            return Ok(true);
        }
        self.expect(closer, "a comma or a closing bracket")?;
        self.depth -= 1;
        Ok(false)
    }

    /// Reads a member's name and colon.
    #[inline]
    pub fn name(&mut self) -> Result<Quoted<'a>> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a name in double quotes"));
        }
        let name = self.quoted()?;
        self.expect(b':', "a colon")?;
        Ok(name)
    }

    /// The text from the next token on.
    #[inline(always)]
    pub fn ahead(&mut self) -> &'a [u8] {
        self.peek();
        &self.row[self.at..]
    }

    /// Passes over the first bytes of [`Self::ahead`].
    #[inline(always)]
    pub fn advance(&mut self, bytes: usize) {
        self.at += bytes;
    }

    /// Passes over a value.
    #[inline(always)]
    pub fn skip(&mut self) -> Result<()> {
        match self.peek() {
            Some(b'"') => self.quoted().map(drop),
            _ if self.finite_number().is_some() => Ok(()),
            _ => self.skip_rarer(),
        }
    }

    #[inline(never)]
    fn skip_rarer(&mut self) -> Result<()> {
        let token = self.token()?;
        self.skip_rest(token)
    }

    /// Passes over the rest of the value that began with `token`.
    pub fn skip_rest(&mut self, token: Token) -> Result<()> {
        let closer = match token {
            Token::Object => b'}',
            Token::Array => b']',
            _ => return Ok(()),
        };
        let mut has_more = self.has_first(closer);
        while has_more {
            if closer == b'}' {
                self.name()?;
            }
            self.skip()?;
            has_more = self.has_next(closer)?;
        }
        Ok(())
    }

    /// Appends the value that began with `token`, as JSON with no white space.
    pub fn write_rest(&mut self, token: Token, out: &mut Vec<u8>) -> Result<()> {
        match token {
            Token::Null => out.extend_from_slice(b"null"),
            Token::Boolean(true) => out.extend_from_slice(b"true"),
            Token::Boolean(false) => out.extend_from_slice(b"false"),
            Token::Number(number) => out.extend_from_slice(number.text),
            Token::Text(text) if text.is_utf8() => text.write(out),
            Token::Text(_) => return Err(self.expected("the text before to be UTF-8")),
            Token::Object => self.write_items(b'{', b'}', out)?,
            Token::Array => self.write_items(b'[', b']', out)?,
        }
        Ok(())
    }

    fn write_items(&mut self, opener: u8, closer: u8, out: &mut Vec<u8>) -> Result<()> {
        out.push(opener);
        let mut has_more = self.has_first(closer);
        while has_more {
            if opener == b'{' {
                self.name()?.write(out);
                out.push(b':');
            }
            let token = self.token()?;
            self.write_rest(token, out)?;
            has_more = self.has_next(closer)?;
            if has_more {
                out.push(b',');
            }
        }
        out.push(closer);
        Ok(())
    }

    /// The next byte that is no white space.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            let byte = *self.row.get(self.at)?;
            if byte > b' ' || !matches!(byte, b' ' | b'\t' | b'\n' | b'\r') {
                return Some(byte);
            }
            self.at += 1;
        }
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8, what: &str) -> Result<()> {
        if self.peek() != Some(byte) {
            return Err(self.expected(what));
        }
        self.at += 1;
        Ok(())
    }

    /// Reads the string whose quote [`Self::peek`] has shown.
    #[inline(always)]
    pub fn quoted(&mut self) -> Result<Quoted<'a>> {
        let Some(quoted) = Quoted::scan(&self.row[self.at + 1..]) else {
            return Err(
                self.expected("a closed string with valid escapes and no control character")
            );
        };
        self.at += quoted.raw().len() + b"\"\"".len();
        Ok(quoted)
    }

    /// Reads a finite number, if one begins where [`Self::peek`] has looked.
    #[inline(always)]
    pub fn finite_number(&mut self) -> Option<Number<'a>> {
        let number = Number::scan(&self.row[self.at..])?;
        self.at += number.text.len();
        Some(number)
    }

    #[cold]
    fn not_finite_number(&mut self) -> Result<Number<'a>> {
        let Some(number) = Number::scan_not_finite(&self.row[self.at..]) else {
            return Err(self.expected("a value"));
        };
        self.at += number.text.len();
        Ok(number)
    }

    #[inline(always)]
    fn word(&mut self, word: &[u8], token: Token<'a>) -> Result<Token<'a>> {
        if !self.row[self.at..].starts_with(word) {
            return Err(self.expected("a value"));
        }
        self.at += word.len();
        Ok(token)
    }

    /// Reads the opening bracket that [`Self::peek`] has shown.
    #[inline(always)]
    pub fn open(&mut self) -> Result<()> {
        ensure!(
            self.depth < MOST_DEPTH,
            "a row is nested more than {MOST_DEPTH} deep"
        );
        self.at += 1;
        self.depth += 1;
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn expected(&self, what: &str) -> Error {
        let shown = String::from_utf8_lossy(&self.row[..self.row.len().min(SHOWN_BYTES)]);
        let more = if self.row.len() > SHOWN_BYTES {
            "..."
        } else {
            ""
        };
        let byte = self.at + 1;
        anyhow!(
            "the record {shown:?}{more} is not a JSON object: expected {what} at its byte {byte}"
        )
    }
}
