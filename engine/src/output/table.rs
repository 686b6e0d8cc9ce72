//! From batches of rows to a part's files.

use arrow_array::RecordBatch;
use mapreduce_protocol::Staged;
use mapreduce_rows::write::TableWriter;
use std::sync::Arc;

use super::files::PartFiles;
use crate::error::{self, Result};
use crate::progress::Progress;

pub(crate) struct RowsWriter {
    pub table: TableWriter<PartFiles>,
    pub files: PartFiles,
    /// Whether to write a file even if there are no rows.
    pub keeps_schema: bool,
    pub progress: Arc<Progress>,
}

impl RowsWriter {
    pub fn push(&mut self, rows: &RecordBatch) -> Result<()> {
        let push = || self.table.push(rows, &mut self.files);
        self.progress.waiting(push).map_err(error::permanent)
    }

    pub fn finish(mut self) -> Result<Vec<Staged>> {
        self.progress.waiting(|| {
            let finished = self.table.finish(self.keeps_schema, &mut self.files);
            finished.map_err(error::permanent)?;
            self.files.finish()
        })
    }
}
