//! What a feed needs to know to take rows, or only a schema, in place of records.

use arrow_schema::Schema;
use mapreduce_job::table::Selection;
use mapreduce_rows::folders::{self, FolderValues};
use mapreduce_rows::stage::BoundInput;
use std::rc::Rc;

/// What a reader is to give.
#[derive(Clone, Default)]
pub(crate) enum Wanted {
    #[default]
    Records,
    /// Only the file's schema, if it states one. Otherwise records, from which it is inferred.
    Schema(Rc<Selection>),
    /// Batches in the input's file schema, or else records that are JSON objects.
    Rows(Rc<BoundInput>),
}

#[derive(Default)]
pub(crate) struct TableFeed {
    pub wanted: Wanted,
    /// The URL in the job, below which folders give columns.
    pub input_url: Option<String>,
    /// Those columns, for the file that is being read.
    pub folders: FolderValues,
    /// Whether the map must get batches even while records are skipped, so that types are kept.
    pub keeps_batches: bool,
    /// As [`mapreduce_job::StageInput::converts_rows`]. Rows are then skipped before they are
    /// converted.
    pub converts_rows: bool,
    /// Whether a CSV row of empty cells is a record too. To released jobs' programs it is none.
    pub keeps_blank_rows: bool,
    /// What files have stated, with their URLs.
    pub schemas: Vec<(String, Schema)>,
}

impl TableFeed {
    pub fn begin_file(&mut self, url: &str) {
        if let Some(input_url) = &self.input_url {
            self.folders = folders::values_of(input_url, url);
        }
    }
}
