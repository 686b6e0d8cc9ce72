//! Finds the rows of a whole file.
//!
//! A line that is no JSON is handed on like a row. The map then refuses it, and `skipBadRecords`
//! can leave it out. Damage to an array or to a pretty-printed object makes the file a bad one,
//! since nothing shows where the next row begins.

use super::lines::length_of_object_lines;
use super::rows::Rows;
use super::window::Window;
use crate::error::Result;

pub(super) fn read(window: Window, rows_at: Option<&str>, rows: Rows) -> Result<()> {
    let mut reader = Reader { window, rows };
    let read = reader.read_all(rows_at);
    if read
        .as_ref()
        .is_err_and(|error| crate::error::known(error).is_some())
    {
        // The row that was mapped last is not to blame.
        reader.rows.feed.forget_position();
    }
    read
}

struct Reader<'w, 'a, 'f> {
    window: Window<'w>,
    rows: Rows<'a, 'f>,
}

impl Reader<'_, '_, '_> {
    fn read_all(&mut self, rows_at: Option<&str>) -> Result<()> {
        self.window.begin()?;
        while let Some(first) = self.window.peek()? {
            match (rows_at, first) {
                (Some(path), _) => self.read_document(path)?,
                (None, b'{') => self.read_objects()?,
                (None, b'[') if self.opens_array_of_rows()? => self.read_array()?,
                (None, _) => self.read_bad_line()?,
            }
        }
        Ok(())
    }

    /// Reads at least one of the objects that follow each other at the top of the file.
    fn read_objects(&mut self) -> Result<()> {
        let length = length_of_object_lines(self.window.text());
        if length > 0 {
            self.rows
                .add_lines(&self.window.text()[..length], self.window.offset())?;
            self.window.advance(length);
            return Ok(());
        }
        match self.window.value()? {
            Some(length) if self.is_followed_well(length)? => self.take_row(length),
            None if self.opens_pretty_object()? => Err(self.window.expected("a whole object")),
            _ => self.read_bad_line(),
        }
    }

    /// Whether the line ends after a value of this length, or goes on with more rows.
    fn is_followed_well(&mut self, length: usize) -> Result<bool> {
        let next = self.window.look_past(length, is_space_within_line)?;
        let spans_lines = || self.window.text()[..length].contains(&b'\n');
        Ok(matches!(next, None | Some(b'\n' | b'{' | b'[')) || spans_lines())
    }

    fn opens_pretty_object(&mut self) -> Result<bool> {
        let is_alone = self.window.look_past(1, is_space_within_line)? == Some(b'\n');
        Ok(is_alone && self.window.look_past(1, u8::is_ascii_whitespace)? == Some(b'"'))
    }

    /// A line such as `[INFO] started` does not.
    fn opens_array_of_rows(&mut self) -> Result<bool> {
        let next = self.window.look_past(1, u8::is_ascii_whitespace)?;
        Ok(matches!(next, None | Some(b'{' | b']' | b'n')))
    }

    fn read_bad_line(&mut self) -> Result<()> {
        let length = self.window.line()?;
        self.take_row(length)
    }

    fn read_array(&mut self) -> Result<()> {
        let mut has_more = self.open(b'[', b']', "an array of rows")?;
        while has_more {
            let length = self.value("a whole row")?;
            self.take_row(length)?;
            has_more = self.has_next(b']')?;
        }
        Ok(())
    }

    /// Reads an object that has the rows at `path`.
    fn read_document(&mut self, path: &str) -> Result<()> {
        let offset = self.window.offset();
        let mut first_names = Vec::new();
        if self.read_members(path, &mut first_names)? {
            return Ok(());
        }
        Err(self.window.bad(&format!(
            "has no member {path:?}, which rowsAt names, in the object at offset {offset}; \
             that begins with the members {first_names:?}"
        )))
    }

    /// Returns whether the object has `path`. A dot in it may reach into an inner object.
    fn read_members(&mut self, path: &str, first_names: &mut Vec<String>) -> Result<bool> {
        const SHOWN_NAMES: usize = 10;
        let mut is_found = false;
        let mut has_more = self.open(b'{', b'}', "an object with the member that rowsAt names")?;
        while has_more {
            let name = self.read_name()?;
            let inner_path = path
                .strip_prefix(&name)
                .and_then(|rest| rest.strip_prefix('.'));
            match (self.window.peek()?, inner_path) {
                (Some(b'n'), _) if name == path => {
                    self.skip_value()?;
                    is_found = true;
                }
                _ if name == path => {
                    self.read_array()?;
                    is_found = true;
                }
                (Some(b'{'), Some(inner)) => {
                    is_found |= self.read_members(inner, &mut Vec::new())?
                }
                _ => self.skip_value()?,
            }
            if first_names.len() < SHOWN_NAMES {
                first_names.push(name);
            }
            has_more = self.has_next(b'}')?;
        }
        Ok(is_found)
    }

    /// Reads a member's name and colon.
    fn read_name(&mut self) -> Result<String> {
        let length = self.value("a name")?;
        let Ok(name) = serde_json::from_slice(&self.window.text()[..length]) else {
            return Err(self.window.expected("a name"));
        };
        self.window.advance(length);
        if !self.take_if(b':')? {
            return Err(self.window.expected("a colon"));
        }
        Ok(name)
    }

    /// Reads an opening bracket, and returns whether an item follows.
    fn open(&mut self, opener: u8, closer: u8, what: &str) -> Result<bool> {
        if !self.take_if(opener)? {
            return Err(self.window.expected(what));
        }
        Ok(!self.take_if(closer)?)
    }

    /// Reads the comma or the bracket that follows an item.
    fn has_next(&mut self, closer: u8) -> Result<bool> {
        if self.take_if(b',')? {
            Ok(true)
        } else if self.take_if(closer)? {
            Ok(false)
        } else {
            Err(self.window.expected("a comma or a closing bracket"))
        }
    }

    fn take_if(&mut self, byte: u8) -> Result<bool> {
        let is_next = self.window.peek()? == Some(byte);
        if is_next {
            self.window.advance(1);
        }
        Ok(is_next)
    }

    /// The length of the value that must come next.
    fn value(&mut self, what: &str) -> Result<usize> {
        self.window.peek()?;
        self.window
            .value()?
            .ok_or_else(|| self.window.expected(what))
    }

    fn skip_value(&mut self) -> Result<()> {
        let length = self.value("a whole value")?;
        self.window.advance(length);
        Ok(())
    }

    fn take_row(&mut self, length: usize) -> Result<()> {
        self.rows
            .add(&self.window.text()[..length], self.window.offset())?;
        self.window.advance(length);
        Ok(())
    }
}

fn is_space_within_line(byte: &u8) -> bool {
    byte.is_ascii_whitespace() && *byte != b'\n'
}
