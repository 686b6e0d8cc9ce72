//! How many slots load a Python job while it is planned.
//!
//! The planner's first question makes a slot import the job's modules, which may take seconds. If
//! only one slot were asked, all others would take that time again when the maps begin.

use mapreduce_job::{Source, Stage};
use std::time::Duration;

use super::splits::Cutter;
use super::workload::{Cuts, MapKind, Workload};
use crate::config::Config;
use crate::halt::Halt;
use crate::journal::Journal;
use crate::workers::Workers;

/// Workers on the master's own machine have come by then.
const WORKER_WAIT: Duration = Duration::from_secs(1);

/// At least one, and no more than the stage is likely to have maps for.
pub(super) async fn slots_to_warm(
    config: &Config,
    journal: &Journal,
    workers: &Workers,
    stage: &Stage,
) -> Result<usize, Halt> {
    let runs_few_maps = config.only.is_some() || config.sample.is_some() || config.reuse.is_some();
    if !config.job.has_python_programs() || runs_few_maps {
        return Ok(1);
    }
    let maps = likely_maps(journal, stage);
    if maps <= 1 {
        return Ok(1);
    }
    workers.nodes(1, WORKER_WAIT).await?;
    Ok(maps.min(workers.slots(1) as usize))
}

/// Of the inputs that are listed already.
fn likely_maps(journal: &Journal, stage: &Stage) -> usize {
    let history = journal.history();
    let mut maps = 0;
    for input in &stage.inputs {
        if let Source::Files { listing, .. } = &input.source
            && let Some(ranges) = history.listings.get(listing)
        {
            let cutter = Cutter {
                input: &input.settings,
                workload: Workload {
                    map: MapKind::Users,
                    folds: false,
                    cuts: Cuts::Fixed,
                },
                has_named_parts: false,
                pinned: None,
                trusts_line_ends: true,
            };
            // An input that cannot be cut is reported when it is planned.
            maps += cutter.cut_files(ranges).map_or(0, |maps| maps.len());
        }
    }
    maps
}
