//! A reader over a SQLite table, a partitioner and a writer of JSON Lines.

use mapreduce::{Context, Feed, Functions, Reader, Result, Writer, ensure};
use rusqlite::{Connection, OpenFlags};

/// Reads two columns, in splits of row ids.
struct Table {
    path: String,
    table: String,
    columns: String,
    rows_per_split: i64,
}

impl Table {
    fn open(&self) -> Result<Connection> {
        Connection::open_with_flags(&self.path, OpenFlags::SQLITE_OPEN_READ_ONLY)
            .with_context(|| self.path.clone())
    }
}

fn identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

impl Reader for Table {
    fn splits(&mut self) -> Result<Vec<String>> {
        let query = format!(
            "SELECT coalesce(min(rowid), 1), coalesce(max(rowid), 0) FROM {}",
            self.table
        );
        let (first, last): (i64, i64) = self.open()?.query_row(&query, [], |row| row.try_into())?;
        Ok((first..=last)
            .step_by(self.rows_per_split as usize)
            .map(|start| start.to_string())
            .collect())
    }

    fn read(&mut self, split: &str, feed: &mut Feed) -> Result<()> {
        let (start, connection) = (split.parse::<i64>()?, self.open()?);
        let mut query = connection.prepare(&format!(
            "SELECT {} FROM {} WHERE rowid >= ? AND rowid < ? ORDER BY rowid",
            self.columns, self.table
        ))?;
        let rows = query.query_map([start, start + self.rows_per_split], |row| {
            <(String, String)>::try_from(row)
        })?;
        rows.into_iter().try_for_each(|row| {
            row.map_err(Into::into)
                .and_then(|(key, value)| feed.pair(key, value))
        })
    }
}

struct JsonLines;

impl Writer for JsonLines {
    fn write(&mut self, key: &[u8], value: &[u8], out: &mut Vec<u8>) -> Result<()> {
        serde_json::to_writer(
            &mut *out,
            &serde_json::json!({"key": str::from_utf8(key)?, "value": str::from_utf8(value)?}),
        )?;
        out.push(b'\n');
        Ok(())
    }
}

fn main() -> std::process::ExitCode {
    Functions::new()
        .reader_with("table", |args| {
            let text = |name| {
                Ok::<_, mapreduce::Error>(format!(
                    "CAST({} AS TEXT)",
                    identifier(&args.get::<String>(name)?)
                ))
            };
            let path = args
                .input_url()
                .and_then(|url| url.strip_prefix("file://"))
                .context("the input's url must be a database file")?
                .into();
            let rows_per_split = args.optional("rowsPerSplit")?.unwrap_or(100_000);
            ensure!(rows_per_split > 0, "args.rowsPerSplit must be at least 1");
            Ok(Table {
                path,
                table: identifier(&args.get::<String>("table")?),
                columns: [text("key")?, text("value")?].join(", "),
                rows_per_split,
            })
        })
        .partitioner_with("firstLetter", |_| {
            Ok(|key: &[u8], parts| u32::from(key.first().copied().unwrap_or(0)) % parts)
        })
        .writer_with("jsonLines", |_| Ok(JsonLines))
        .main()
}
