//! Gathers rows by the folder that they belong in, so that only one file is open at a time.
//! What does not fit in memory waits in a temporary file. Each folder's rows keep their order.

use anyhow::ensure;
use arrow_array::RecordBatch;
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_select::interleave::interleave_record_batch;
use foldhash::HashMap;
use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use super::cells::Cells;
use super::layout::Layout;
use crate::error::Result;
use crate::flow::{BATCH_ROWS, Resources, RowSink};
use crate::folders::folder_name;

/// The longest name that file systems allow. It holds for S3 too, so that an output can be copied.
const NAME_BYTES: usize = 255;
/// No UTF-8 text has these bytes, so they can end a value and stand for null in a key.
const END_OF_VALUE: u8 = 0xff;
const NULL: u8 = 0xfe;

/// The number of a batch that is held, and of a row in it.
type Place = (usize, usize);

#[derive(Default)]
struct Folder {
    /// Where its earlier rows lie in the temporary file.
    spilled: Vec<Range<u64>>,
    held: Vec<Place>,
}

pub struct Gatherer {
    layout: Layout,
    resources: Resources,
    folders: Vec<Folder>,
    /// Each folder's position, by its name and by the values of its rows.
    by_name: BTreeMap<String, usize>,
    by_key: HashMap<Vec<u8>, usize>,
    /// Rows without the columns that name their folder.
    held: Vec<RecordBatch>,
    held_bytes: usize,
    spill: Option<File>,
    spill_bytes: u64,
}

impl Gatherer {
    pub fn new(layout: Layout, resources: Resources) -> Self {
        Self {
            layout,
            resources,
            folders: Vec::new(),
            by_name: BTreeMap::new(),
            by_key: HashMap::default(),
            held: Vec::new(),
            held_bytes: 0,
            spill: None,
            spill_bytes: 0,
        }
    }

    pub fn push(&mut self, batch: &RecordBatch) -> Result<()> {
        let mut columns = Vec::new();
        for &position in &self.layout.folder_columns {
            let field = batch.schema_ref().field(position);
            columns.push(Cells::new(field, batch.column(position))?);
        }
        let mut key = Vec::new();
        for row in 0..batch.num_rows() {
            write_key(&columns, row, &mut key);
            let folder = match self.by_key.get(&key) {
                Some(&folder) => folder,
                None => self.add_folder(&key)?,
            };
            self.folders[folder].held.push((self.held.len(), row));
        }
        let rest = batch.project(&self.layout.file_columns)?;
        // A list of places may have room for twice as many.
        self.held_bytes += rest.get_array_memory_size() + 2 * size_of::<Place>() * rest.num_rows();
        self.held.push(rest);
        if self.held_bytes > self.resources.memory {
            self.spill()?;
        }
        Ok(())
    }

    /// The folders' names, in order, each with a slash at its end.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.by_name.keys()
    }

    /// Gives all rows of one folder.
    pub fn read(&self, name: &str, out: &mut RowSink) -> Result<()> {
        let folder = &self.folders[self.by_name[name]];
        for range in &folder.spilled {
            let mut bytes = vec![0; (range.end - range.start) as usize];
            let file = self.spill.as_ref().expect("rows were spilled to it");
            file.read_exact_at(&mut bytes, range.start)?;
            for batch in StreamReader::try_new(bytes.as_slice(), None)? {
                out(batch?)?;
            }
        }
        for places in folder.held.chunks(BATCH_ROWS) {
            out(rows_at(&self.held, places)?)?;
        }
        Ok(())
    }

    fn add_folder(&mut self, key: &[u8]) -> Result<usize> {
        let mut path = String::new();
        let values = key.split(|byte| *byte == END_OF_VALUE);
        for (&position, value) in self.layout.folder_columns.iter().zip(values) {
            let column = self.layout.schema().field(position).name();
            let name = folder_name(column, str::from_utf8(value).ok());
            ensure!(
                name.len() <= NAME_BYTES,
                "output.partitionBy: the column {column:?} has a value that is too long \
                 for a folder's name of {NAME_BYTES} bytes: {name:.80}..."
            );
            path += &name;
            path.push('/');
        }
        // Two values may have one name, as null and the empty text may.
        let folder = *self.by_name.entry(path).or_insert_with(|| {
            self.folders.push(Folder::default());
            self.folders.len() - 1
        });
        self.by_key.insert(key.to_vec(), folder);
        Ok(folder)
    }

    fn spill(&mut self) -> Result<()> {
        let file = match self.spill.take() {
            Some(file) => file,
            None => (self.resources.temporary)()?,
        };
        for folder in &mut self.folders {
            for places in std::mem::take(&mut folder.held).chunks(BATCH_ROWS) {
                let rows = rows_at(&self.held, places)?;
                let mut writer = StreamWriter::try_new(Vec::new(), rows.schema_ref())?;
                writer.write(&rows)?;
                let bytes = writer.into_inner()?;
                let start = self.spill_bytes;
                file.write_all_at(&bytes, start)?;
                self.spill_bytes += bytes.len() as u64;
                folder.spilled.push(start..self.spill_bytes);
                (self.resources.tick)();
            }
        }
        self.spill = Some(file);
        self.held.clear();
        self.held_bytes = 0;
        Ok(())
    }
}

fn write_key(columns: &[Cells], row: usize, key: &mut Vec<u8>) {
    key.clear();
    for cells in columns {
        if cells.is_null(row) {
            key.push(NULL);
        } else {
            cells.write_bare(row, key);
        }
        key.push(END_OF_VALUE);
    }
}

fn rows_at(held: &[RecordBatch], places: &[Place]) -> Result<RecordBatch> {
    let batches: Vec<_> = held.iter().collect();
    Ok(interleave_record_batch(&batches, places)?)
}
