//! A task's stage, bound to the schemas of its inputs.

use mapreduce_job::Stage;
use mapreduce_protocol::{Batch, BatchId, Purpose};
use mapreduce_rows::join::Lookup;
use mapreduce_rows::stage::BoundStage;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use crate::error::{self, Result};

thread_local! {
    /// The side of a join that every task of a batch reads. The slot's next task may use it again.
    pub(super) static KEPT_LOOKUP: RefCell<Option<(BatchId, Rc<Lookup>)>> = const { RefCell::new(None) };
}

/// What a task knows of its stage's rows.
#[derive(Default)]
pub(crate) struct Rows {
    /// None while the schemas are not known, or if no input is read as rows.
    pub(super) stage: Option<BoundStage>,
    pub(super) lookup: OnceCell<Rc<Lookup>>,
}

impl Rows {
    pub fn bind(stage: &Stage, batch: &Batch) -> Result<Self> {
        KEPT_LOOKUP.with_borrow_mut(|kept| kept.take_if(|(id, _)| *id != batch.id));
        if batch.schemas.iter().all(Option::is_none) {
            return Ok(Self::default());
        }
        let bound = bind_stage(stage, batch).map_err(error::permanent)?;
        Ok(Self {
            stage: Some(bound),
            lookup: OnceCell::new(),
        })
    }
}

fn bind_stage(stage: &Stage, batch: &Batch) -> Result<BoundStage> {
    let mut bound = BoundStage::bind(stage, &batch.schemas)?;
    bound.fit_beside(stage, batch.kept_schema.as_deref())?;
    // The planner samples the keys of that shuffle, to see whether it is needed.
    if batch.reduces > 0 || batch.purpose == Purpose::Planning {
        bound.shuffle_by_folder(stage)?;
    }
    Ok(bound)
}
