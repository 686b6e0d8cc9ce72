//! The first row of a CSV file, which names its columns.

use mapreduce_job::Input;
use std::collections::BTreeSet;

use super::rows::Rows;
use crate::error::Result;

/// Delimiters that a header of one column hints at.
const OTHER_DELIMITERS: [char; 3] = [';', '\t', '|'];

pub(super) struct Header {
    /// Each column's name. A column with none goes by its number.
    pub names: Vec<String>,
    /// How many columns there are up to the last one with a name. Those after it must be empty.
    pub used: usize,
    /// A space follows each delimiter, as people type it. It is then no part of the values either.
    pub padded: bool,
}

impl Header {
    /// Reads the next row as the header. An empty file has none.
    pub fn read(rows: &mut Rows, input: &Input) -> Result<Option<Self>> {
        if !rows.advance()? {
            if rows.is_empty_file() {
                return Ok(None);
            }
            return Err(rows.bad("no header follows; is skipRows too large?"));
        }
        let mut names = Vec::new();
        for column in 0..rows.row.len() {
            names.push(rows.text(column)?.trim().to_owned());
        }
        if let Some(why) = find_mistake(&names, rows.row.as_slice(), input) {
            return Err(rows.bad(&why));
        }
        let used = names
            .iter()
            .rposition(|name| !name.is_empty())
            .map_or(0, |last| last + 1);
        for (name, number) in names.iter_mut().zip(1u32..) {
            if name.is_empty() {
                *name = number.to_string();
            }
        }
        let padded = names.len() > 1 && rows.row.iter().skip(1).all(|name| name.starts_with(b" "));
        Ok(Some(Self {
            names,
            used,
            padded,
        }))
    }

    /// The columns of these names, if all of them exist.
    pub fn find(&self, wanted: &[String]) -> Option<Vec<usize>> {
        let column_of = |name| self.names.iter().position(|known| known == name);
        wanted.iter().map(column_of).collect()
    }

    /// Fails if the current row does not fit this header.
    #[inline]
    pub fn check(&self, rows: &Rows) -> Result<()> {
        let cure = "if lines stand above the header, set skipRows";
        let columns = self.names.len();
        if rows.row.len() != columns {
            let found = rows.row.len();
            let why = format!("the row has {found} columns and the header {columns}; {cure}");
            return Err(rows.bad(&why));
        }
        if let Some(column) = (self.used..columns).find(|column| !rows.row[*column].is_empty()) {
            let why = format!(
                "column {} has data but no name in the header; {cure}",
                column + 1
            );
            return Err(rows.bad(&why));
        }
        Ok(())
    }
}

/// Says why a row is plainly no header, and which setting would help.
fn find_mistake(names: &[String], row: &[u8], input: &Input) -> Option<String> {
    if names[0].starts_with("sep=") && row.len() <= "sep=;".len() {
        let cure = "set skipRows: 1 and the delimiter that it names";
        return Some(format!("this is a spreadsheet's sep= line; {cure}"));
    }
    let mut seen = BTreeSet::new();
    for name in names {
        if !name.is_empty() && !seen.insert(name) {
            let cure = "if this line is not the header, set skipRows";
            return Some(format!("the header names {name:?} twice; {cure}"));
        }
    }
    if let [only] = names
        && input.delimiter.is_none()
        && let Some(other) = only.matches(OTHER_DELIMITERS).next()
    {
        return Some(format!("the header has no comma; set delimiter: {other:?}"));
    }
    None
}
