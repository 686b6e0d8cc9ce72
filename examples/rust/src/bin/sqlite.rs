//! A reader over a SQLite table, a partitioner and a writer of JSON Lines.

use mapreduce::{Args, Context, Feed, Functions, Reader, Result, Writer, ensure};
use rusqlite::{Connection, OpenFlags};

const DEFAULT_ROWS_PER_SPLIT: i64 = 100_000;

fn main() -> std::process::ExitCode {
    Functions::new()
        .reader_with("table", Table::new)
        .partitioner_with("firstLetter", |_| Ok(first_letter))
        .writer_with("jsonLines", |_| Ok(JsonLines))
        .main()
}

/// Reads two columns as keys and values. A split is a range of row ids, and is named by its first.
struct Table {
    path: String,
    /// The table and the two columns, as SQL.
    table: String,
    columns: String,
    rows_per_split: i64,
}

/// Quotes a name for SQL.
fn identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

impl Table {
    fn new(args: &Args) -> Result<Self> {
        let path = args
            .input_url()
            .and_then(|url| url.strip_prefix("file://"))
            .context("the input's url must be a database file")?;
        let rows_per_split = args.optional("rowsPerSplit")?;
        let rows_per_split = rows_per_split.unwrap_or(DEFAULT_ROWS_PER_SPLIT);
        ensure!(rows_per_split > 0, "args.rowsPerSplit must be at least 1");
        let table = identifier(&args.get::<String>("table")?);
        let key = identifier(&args.get::<String>("key")?);
        let value = identifier(&args.get::<String>("value")?);
        Ok(Self {
            path: path.into(),
            table,
            columns: format!("CAST({key} AS TEXT), CAST({value} AS TEXT)"),
            rows_per_split,
        })
    }

    fn open(&self) -> Result<Connection> {
        Connection::open_with_flags(&self.path, OpenFlags::SQLITE_OPEN_READ_ONLY)
            .with_context(|| self.path.clone())
    }
}

impl Reader for Table {
    fn splits(&mut self) -> Result<Vec<String>> {
        // An empty table gives the empty range from 1 to 0.
        let query = format!(
            "SELECT coalesce(min(rowid), 1), coalesce(max(rowid), 0) FROM {}",
            self.table
        );
        let (first, last): (i64, i64) = self.open()?.query_row(&query, [], |row| row.try_into())?;
        let starts = (first..=last).step_by(self.rows_per_split as usize);
        Ok(starts.map(|start| start.to_string()).collect())
    }

    fn read(&mut self, split: &str, feed: &mut Feed) -> Result<()> {
        let start: i64 = split.parse()?;
        let connection = self.open()?;
        let mut query = connection.prepare(&format!(
            "SELECT {} FROM {} WHERE rowid >= ? AND rowid < ? ORDER BY rowid",
            self.columns, self.table
        ))?;
        let mut rows = query.query([start, start + self.rows_per_split])?;
        while let Some(row) = rows.next()? {
            let (key, value): (String, String) = row.try_into()?;
            feed.pair(key, value)?;
        }
        Ok(())
    }
}

/// Keys with the same first byte go to one part. The empty key goes to the first.
fn first_letter(key: &[u8], parts: u32) -> u32 {
    key.first().map_or(0, |letter| u32::from(*letter) % parts)
}

struct JsonLines;

impl Writer for JsonLines {
    fn write(&mut self, key: &[u8], value: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let key = str::from_utf8(key)?;
        let value = str::from_utf8(value)?;
        serde_json::to_writer(&mut *out, &serde_json::json!({"key": key, "value": value}))?;
        out.push(b'\n');
        Ok(())
    }
}
