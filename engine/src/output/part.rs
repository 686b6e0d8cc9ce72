//! A task's part, which takes either records or rows.

use mapreduce_protocol::Staged;

use super::records::RecordsWriter;
#[cfg(feature = "rows")]
use super::table::RowsWriter;
use crate::error::Result;
use crate::keys::KeyFormat;
use crate::record::RecordSlices;

pub(crate) enum PartWriter {
    Records(RecordsWriter),
    #[cfg(feature = "rows")]
    Rows(RowsWriter),
}

impl PartWriter {
    #[inline(always)]
    pub fn push(&mut self, record: RecordSlices, keys: &KeyFormat) -> Result<()> {
        match self {
            Self::Records(writer) => writer.push(record, keys),
            #[cfg(feature = "rows")]
            Self::Rows(_) => unreachable!("an operation on rows emits no records to its part"),
        }
    }

    /// Whether it takes rows in batches. Otherwise it must get each as a line of JSON.
    #[cfg(feature = "rows")]
    pub fn takes_rows(&self) -> bool {
        matches!(self, Self::Rows(_))
    }

    #[cfg(feature = "rows")]
    pub fn push_rows(&mut self, rows: &arrow_array::RecordBatch) -> Result<()> {
        let Self::Rows(writer) = self else {
            unreachable!("the caller has asked whether it takes rows")
        };
        writer.push(rows)
    }

    /// Its files, in the order of their content.
    pub fn finish(self) -> Result<Vec<Staged>> {
        match self {
            Self::Records(writer) => writer.finish(),
            #[cfg(feature = "rows")]
            Self::Rows(writer) => writer.finish(),
        }
    }
}
