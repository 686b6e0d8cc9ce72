//! Finds an input's columns outside a job, with the readers that a job would use.

use arrow_schema::{DataType, Fields, Schema};
use mapreduce_job::table::Selection;
use mapreduce_job::{Input, limits};
use mapreduce_protocol::{FileRange, FoundSchemas, InputFile};
use mapreduce_rows::select::Selector;
use mapreduce_rows::{folders, schema};
use std::{rc::Rc, sync::Arc};

use crate::api::programs::Source;
use crate::error::{Error, Result, known};
use crate::filter::Filter;
use crate::input::feed::{Enough, Feed};
use crate::input::file;
use crate::input::open::{BytesRead, Opener};
use crate::input::table::Wanted;
use crate::keys::KeyFormat;
use crate::progress::Progress;
use crate::sink::{Sink, Target};
use crate::table::inspect::Inspector;

/// Each column's name and type. An object is followed by its members, such as `user.id`.
/// `files` are those at `url`.
pub fn describe_columns(
    url: &str,
    settings: &Input,
    files: Vec<InputFile>,
) -> Result<Vec<(String, String)>> {
    let folder_columns = folders::columns_of(url, files.iter().map(|file| file.url.as_str()));
    let files: Vec<_> = files.into_iter().map(FileRange::whole).collect();
    let file_schema = Arc::new(schema_of(settings, &files)?);
    let selector = Selector::bind(&Selection::default(), &file_schema, &folder_columns)?;
    let mut columns = Vec::new();
    add_columns("", selector.schema().fields(), &mut columns);
    Ok(columns)
}

fn add_columns(prefix: &str, fields: &Fields, columns: &mut Vec<(String, String)>) {
    for field in fields {
        let name = format!("{prefix}{}", field.name());
        if let DataType::Struct(members) = field.data_type() {
            columns.push((name.clone(), "Object".into()));
            add_columns(&format!("{name}."), members, columns);
        } else {
            columns.push((name, schema::describe(field)));
        }
    }
}

/// Names the file, unless the error does.
fn in_file(error: Error, range: &FileRange) -> Error {
    if known(&error).is_some_and(|known| known.input.is_some()) {
        return error;
    }
    error.context(range.file.url.clone())
}

fn schema_of(settings: &Input, files: &[FileRange]) -> Result<Schema> {
    let progress = Arc::new(Progress::default());
    let mut inspector = Inspector::new(&Selection::default(), false);
    let target = Target::Lines(Vec::new());
    let mut sink = Sink::new(
        target,
        KeyFormat::default(),
        limits::RECORD_BYTES,
        progress.clone(),
    );
    let mut filter = Filter::default();
    let mut feed = Feed::new(&mut inspector, &mut sink, &mut filter);
    feed.table.wanted = Wanted::Schema(Rc::default());
    let mut opener = Opener {
        input: settings,
        input_index: 0,
        node: "",
        cache: None,
        ask_peer: &|_| unreachable!("no node holds these files"),
        progress: &progress,
        waiting: files.iter().collect(),
        opened: Default::default(),
        bytes_read: BytesRead::default(),
    };
    for range in files {
        inspect(range, &mut opener, &mut feed).map_err(|error| in_file(error, range))?;
    }
    let stated = std::mem::take(&mut feed.table.schemas);
    match inspector.into_schemas(stated.clone())? {
        FoundSchemas::Stated(_) => schema::unify(stated),
        FoundSchemas::Inferred { schema, .. } => schema::from_bytes(&schema),
    }
}

fn inspect(range: &FileRange, opener: &mut Opener, feed: &mut Feed) -> Result<()> {
    let source = Source {
        url: &range.file.url,
        start: 0,
        length: range.file.size,
    };
    feed.begin(source, false)?;
    match file::read(opener.input, range, false, opener, &mut Vec::new(), feed) {
        Err(error) if !error.is::<Enough>() => Err(error),
        _ => feed.end(),
    }
}
