//! Gives a map each row as a JSON object, or just the columns that it asks for.

use anyhow::bail;
use mapreduce_job::table::FolderValues;
use mapreduce_job::{Input, nearest};

use super::header::Header;
use super::rows::Rows;
use crate::error::Result;
use crate::input::feed::Feed;
use crate::input::json::folder_members;
use crate::record::Record;

/// A map that asks for more columns gets JSON.
const MOST_COLUMNS: usize = 8;

pub(super) fn feed_rows(
    input: &Input,
    rows: &mut Rows,
    header: &Header,
    folders: &FolderValues,
    feed: &mut Feed,
) -> Result<()> {
    let every_column: Vec<_> = (0..header.used).collect();
    let Some(names) = feed.columns().filter(|_| folders.is_empty()) else {
        let members = folder_members(folders)?;
        return feed_objects(rows, header, &every_column, &[], &members, feed);
    };
    let is_by_number = |name: &String| header.find_by_number(name).is_some();
    let has_only_numbers = !names.is_empty() && names.iter().all(is_by_number);
    if has_only_numbers && input.header.is_none() && header.has_number() {
        return Err(header.may_be_data(rows.url()));
    }
    let mut columns = Vec::new();
    for name in &names {
        let Some(column) = header.find(name).or(header.find_by_number(name)) else {
            suggest(name, rows, header, feed)?;
            // The map says what is missing, of each record that is not skipped.
            return feed_objects(rows, header, &every_column, &[], b"", feed);
        };
        columns.push(column);
    }
    // A record that may be skipped, or gets its source, must be made whole.
    if feed.is_plain() && columns.len() <= MOST_COLUMNS {
        feed_columns(rows, header, &columns, feed)
    } else {
        feed_objects(rows, header, &columns, &[], b"", feed)
    }
}

/// Fails if the file has rows, and a column with nearly this name.
fn suggest(name: &str, rows: &mut Rows, header: &Header, feed: &Feed) -> Result<()> {
    if let Some(near) = nearest(name, header.names.iter().map(String::as_str))
        && !feed.is_filtering()
        && rows.peek()?.is_some()
    {
        bail!(
            "{} has no column {name:?}; did you mean {near:?}?",
            rows.url()
        );
    }
    Ok(())
}

fn feed_columns(
    rows: &mut Rows,
    header: &Header,
    columns: &[usize],
    feed: &mut Feed,
) -> Result<()> {
    while rows.advance()? {
        if !header.admit(rows)? {
            continue;
        }
        rows.check_utf8(columns)?;
        let mut values = [&[][..]; MOST_COLUMNS];
        for (value, column) in values.iter_mut().zip(columns) {
            *value = rows.value(*column);
        }
        feed.row(rows.raw(), &values[..columns.len()], rows.offset())?;
    }
    Ok(())
}

/// Only the `needed` columns must be UTF-8. An empty cell is null in the `typed` ones.
pub(super) fn feed_objects(
    rows: &mut Rows,
    header: &Header,
    needed: &[usize],
    typed: &[usize],
    more_members: &[u8],
    feed: &mut Feed,
) -> Result<()> {
    for column in needed {
        header.check_name(*column, rows)?;
    }
    let mut labels = Vec::new();
    for name in &header.names[..header.used] {
        labels.push(serde_json::to_string(name)? + ":");
    }
    let mut object = Vec::new();
    while rows.advance()? {
        if !header.admit(rows)? {
            continue;
        }
        rows.check_utf8(needed)?;
        object.clear();
        for (column, (label, value)) in labels.iter().zip(rows.values()).enumerate() {
            object.push(if object.is_empty() { b'{' } else { b',' });
            object.extend_from_slice(label.as_bytes());
            match str::from_utf8(value) {
                Ok("") if typed.contains(&column) => object.extend_from_slice(b"null"),
                Ok(text) => serde_json::to_writer(&mut object, text)?,
                Err(_) => serde_json::to_writer(&mut object, &String::from_utf8_lossy(value))?,
            }
        }
        object.extend_from_slice(more_members);
        object.push(b'}');
        feed.push(Record::bare(&object).slices(), rows.offset())?;
    }
    Ok(())
}
