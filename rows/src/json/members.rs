//! Finds the column of each member of an object. Most rows have their members in the same order,
//! so the name that followed last time is tried first.

use arrow_schema::Fields;
use foldhash::HashMap;

use super::cursor::Cursor;
use super::needs::{Need, Needs};
use super::text::write_string;
use crate::error::{Result, SchemaOutgrown};

/// How many names are remembered that have no column.
const MOST_UNNEEDED: usize = 1000;

/// The position that stands for an object's opening brace, and for a name that is not remembered.
pub const START: usize = 0;

pub struct Members {
    /// The object's path and a dot, or nothing for a row.
    prefix: String,
    need: Need,
    members: Vec<Member>,
    positions: HashMap<String, usize>,
    most_members: usize,
}

struct Member {
    label: Label,
    column: Option<usize>,
    /// The position of the member that followed it last time.
    next: usize,
}

impl Members {
    pub fn new(prefix: String, need: Need, fields: &Fields) -> Self {
        let start = Member {
            label: Label::new(Vec::new()),
            column: None,
            next: START,
        };
        let mut members = Self {
            prefix,
            need,
            members: vec![start],
            positions: HashMap::default(),
            most_members: fields.len() + MOST_UNNEEDED,
        };
        for (column, field) in fields.iter().enumerate() {
            members.remember(field.name(), Some(column));
        }
        members
    }

    /// Reads a name and its colon, and returns its column if it is needed.
    /// `position` is moved from the member before to this one.
    #[inline(always)]
    pub fn read_name(
        &mut self,
        position: &mut usize,
        cursor: &mut Cursor,
        needs: &Needs,
    ) -> Result<Option<usize>> {
        let mut next = self.members[*position].next;
        let label = &self.members[next].label;
        if next != START && label.begins(cursor.ahead()) {
            cursor.advance(label.text.len());
        } else {
            next = self.look_up(cursor, needs)?;
            self.members[*position].next = next;
        }
        *position = next;
        Ok(self.members[next].column)
    }

    #[inline(never)]
    fn look_up(&mut self, cursor: &mut Cursor, needs: &Needs) -> Result<usize> {
        let name = cursor.name()?.to_text();
        if let Some(position) = self.positions.get(&*name) {
            return Ok(*position);
        }
        let path = format!("{}{name}", self.prefix);
        if needs.of(&path, self.need).is_some() {
            return Err(SchemaOutgrown(path).into());
        }
        if self.members.len() > self.most_members {
            return Ok(START);
        }
        Ok(self.remember(&name, None))
    }

    fn remember(&mut self, name: &str, column: Option<usize>) -> usize {
        let mut label = Vec::new();
        write_string(name, &mut label);
        label.push(b':');
        let position = self.members.len();
        self.members.push(Member {
            label: Label::new(label),
            column,
            next: START,
        });
        self.positions.insert(name.to_owned(), position);
        position
    }
}

/// A name in quotes, and its colon.
struct Label {
    text: Vec<u8>,
    /// Its first bytes as one word, and the bits of that word that they take.
    head: u128,
    mask: u128,
}

impl Label {
    const HEAD_BYTES: usize = size_of::<u128>();

    fn new(text: Vec<u8>) -> Self {
        let length = text.len().min(Self::HEAD_BYTES);
        let mut head = [0; Self::HEAD_BYTES];
        let mut mask = [0; Self::HEAD_BYTES];
        head[..length].copy_from_slice(&text[..length]);
        mask[..length].fill(u8::MAX);
        Self {
            text,
            head: u128::from_le_bytes(head),
            mask: u128::from_le_bytes(mask),
        }
    }

    /// Whether `text` begins with it. Most labels are short enough to need no call of `memcmp`.
    #[inline(always)]
    fn begins(&self, text: &[u8]) -> bool {
        match text.first_chunk() {
            Some(head) if self.text.len() <= Self::HEAD_BYTES => {
                u128::from_le_bytes(*head) & self.mask == self.head
            }
            _ => text.starts_with(&self.text),
        }
    }
}
