//! One task's rows, from its result to its files.

use arrow_array::RecordBatch;

use super::gather::Gatherer;
use super::layout::Layout;
use super::rebatch::Rebatcher;
use super::series::{Files, Series};
use crate::error::Result;
use crate::flow::{BATCH_BYTES, Resources};

/// Writes the rows of one task.
pub struct TableWriter<F: Files> {
    layout: Layout,
    route: Route<F>,
    has_rows: bool,
}

enum Route<F: Files> {
    OneFolder(Series<F>),
    /// Small batches are joined first, as gathering takes time for each batch and folder.
    ManyFolders(Rebatcher, Box<Gatherer>),
}

impl<F: Files> TableWriter<F> {
    /// `resources` are for gathering rows by folder.
    pub fn new(layout: Layout, resources: Resources) -> Self {
        let route = if layout.folder_columns.is_empty() {
            Route::OneFolder(Series::new(&layout, String::new()))
        } else {
            let gatherer = Gatherer::new(layout.clone(), resources);
            Route::ManyFolders(Rebatcher::new(BATCH_BYTES), Box::new(gatherer))
        };
        Self {
            layout,
            route,
            has_rows: false,
        }
    }

    /// Takes the next rows of the result.
    pub fn push(&mut self, batch: &RecordBatch, files: &mut F) -> Result<()> {
        self.has_rows |= batch.num_rows() > 0;
        let batch = self.layout.convert(batch)?;
        match &mut self.route {
            Route::OneFolder(series) => series.push(&batch, files),
            Route::ManyFolders(rebatcher, gatherer) => {
                rebatcher.push(&batch, &mut |batch| gatherer.push(&batch))
            }
        }
    }

    /// Writes what is left. With `keeps_schema`, a task with no rows writes a file all the same.
    pub fn finish(self, keeps_schema: bool, files: &mut F) -> Result<()> {
        if keeps_schema && !self.has_rows {
            return Series::write_empty(&self.layout, files);
        }
        match self.route {
            Route::OneFolder(series) => series.finish(files),
            Route::ManyFolders(mut rebatcher, mut gatherer) => {
                rebatcher.flush(&mut |batch| gatherer.push(&batch))?;
                for name in gatherer.names() {
                    let mut series = Series::new(&self.layout, name.clone());
                    gatherer.read(name, &mut |batch| series.push(&batch, files))?;
                    series.finish(files)?;
                }
                Ok(())
            }
        }
    }
}
