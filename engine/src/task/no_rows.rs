//! Stands in for `rows/` in a program that is built without the feature `rows`.

use mapreduce_job::Stage;
use mapreduce_protocol::{Batch, Fault, Inspection, Piece, Product, Split};

use super::context::Context;
use super::reading::Reading;
use super::split::SplitReader;
use crate::api::programs::{Map, Reduce};
use crate::error::{self, Error, Result};
use crate::input::feed::Feed;
use crate::output::{PartFiles, PartWriter};
use crate::shuffle::partition::Partitioning;

#[derive(Default)]
pub(crate) struct Rows;

impl Rows {
    /// A stage with rows never gets this far, since it is inspected first.
    pub fn bind(_: &Stage, _: &Batch) -> Result<Self> {
        Ok(Self)
    }
}

impl Context<'_> {
    pub(super) fn rows_map(&self, _: usize) -> Result<Option<Box<dyn Map>>> {
        Ok(None)
    }

    pub(super) fn decoded(&self, _: usize, map: Box<dyn Map>) -> Result<Box<dyn Map>> {
        Ok(map)
    }

    pub(super) fn rows_reduce(&self) -> Result<Option<Box<dyn Reduce>>> {
        Ok(None)
    }

    pub(super) fn rows_partitioning(&self) -> Option<Partitioning> {
        None
    }

    pub(super) fn group_name(&self, _: &[u8]) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    pub(super) fn part_writer(&self, files: PartFiles) -> Result<PartWriter> {
        self.records_writer(files)
    }

    pub(super) fn ask_for_rows(&self, _: usize, _: &mut Feed) {}
}

impl SplitReader<'_> {
    pub fn inspect(&self, _: &[Piece], _: Inspection, _: &mut Reading) -> Result<Product> {
        Err(feature_is_off())
    }

    pub fn load_broadcast(&self, _: &Split, _: &mut Reading) -> Result<()> {
        Err(feature_is_off())
    }
}

fn feature_is_off() -> Error {
    let message = "the job works on rows, but its executable was built without them; \
                   give its mapreduce dependency features = [\"rows\"]";
    error::fault(Fault::Permanent, message)
}
