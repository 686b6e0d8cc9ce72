//! What a stage's maps do, as far as it decides how many there should be.

use mapreduce_job::table::{Grouping, Operation, OrderKey};
use mapreduce_job::{InputFormat, Job, Program, Stage};
use mapreduce_protocol::{Split, StepTraits};

use super::pinned::PinnedCuts;

/// So many tasks end close enough together on a few cores.
pub(super) const FEW_TASKS: u32 = 16;
/// A map that folds writes out every key that it saw, so fewer maps are much less work.
const FEW_FOLDING_MAPS: u32 = 4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Workload {
    pub map: MapKind,
    /// Whether each map aggregates the values of equal keys, and so writes little.
    pub folds: bool,
    pub cuts: Cuts,
}

/// How much work a byte of input may be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum MapKind {
    /// A built-in function from lines to a part, which runs about as fast as they can be read.
    Filter,
    BuiltIn,
    /// Any amount.
    Users,
}

/// Whether a part can depend on where the input is cut.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cuts {
    /// It can, so the cuts follow the input and the job alone.
    Fixed,
    /// It cannot, so the cuts may suit this many slots.
    Free { slots: u32 },
}

impl Workload {
    pub fn of(job: &Job, stage: &Stage, traits: StepTraits, slots: u32) -> Self {
        let cuts = if may_cut_anywhere(job, stage, traits) {
            Cuts::Free { slots }
        } else {
            Cuts::Fixed
        };
        Self {
            map: map_kind(job, stage),
            folds: folds(stage, traits),
            cuts,
        }
    }

    /// The number of maps that free cuts aim for on a small machine.
    pub fn few_maps(self) -> u32 {
        if self.folds {
            FEW_FOLDING_MAPS
        } else {
            FEW_TASKS
        }
    }

    /// The number of slots, if a small machine might have had other splits than these.
    pub fn slots_followed_by(self, stage: &Stage, splits: &[Split]) -> Option<u32> {
        let Cuts::Free { slots } = self.cuts else {
            return None;
        };
        let mut inputs = stage.inputs.iter();
        let has_default_cuts = inputs.any(|input| input.settings.split_size.is_none());
        // Files that cannot be cut may leave fewer splits than were aimed for, and still others.
        if has_default_cuts && slots > self.few_maps() && splits.len() > 1 {
            return Some(slots);
        }
        None
    }
}

pub(super) fn folds(stage: &Stage, traits: StepTraits) -> bool {
    traits.folds || matches!(stage.operation, Operation::Aggregate(..))
}

fn map_kind(job: &Job, stage: &Stage) -> MapKind {
    let step = &stage.step;
    let mut inputs = stage.inputs.iter();
    let own_maps = inputs.clone().map(|input| &input.settings.map);
    let mut programs = own_maps.chain([&step.map, &step.combine]).flatten();
    // An executable may give any name to a function of its own.
    let is_users = |program: &Program| program.function.is_none() || job.executable.is_some();
    if programs.any(is_users) {
        return MapKind::Users;
    }
    let is_map_only = stage.operation == Operation::Programs && step.reduce.is_none();
    if is_map_only && inputs.all(|input| input.settings.format() == InputFormat::Lines) {
        return MapKind::Filter;
    }
    MapKind::BuiltIn
}

/// Whether the parts are the same bytes wherever the input is cut.
///
/// A key's values reach a reduce in input order, whichever maps they pass through. So cuts show
/// only where something is done once for each map, or depends on a map's number.
fn may_cut_anywhere(job: &Job, stage: &Stage, traits: StepTraits) -> bool {
    // The next run must find the same maps.
    if job.reuse.is_some() {
        return false;
    }
    if PinnedCuts::of(job, folds(stage, traits)).is_some() && stage.parents().next().is_some() {
        return false;
    }
    // A task leaves out its own piece of a bad file, and has its own count of what it may skip.
    let policy = job.fault_policy();
    if policy.skip_bad_records > 0 || policy.skip_bad_files > 0 {
        return false;
    }
    // Other kinds of reducer see the number of maps in their environment.
    let reduce = stage.step.reduce.as_ref();
    if reduce.is_some_and(|reduce| reduce.function.is_none()) {
        return false;
    }
    // A boundary divides the records of its own key by the numbers of their maps.
    if stage.step.is_ranged() && traits.ungrouped {
        return false;
    }
    match &stage.operation {
        Operation::Programs => traits.maps_ignore_cuts,
        Operation::Aggregate(grouping, _) | Operation::Reduce(grouping) => !is_random(grouping),
        Operation::Arrange(grouping, limit) => {
            // With no groups, all rows are sorted into ranges, or else the maps stop at the limit
            // and leave unread what might fail.
            let is_top = limit.is_some() && !grouping.order.is_empty();
            let reads_all = *limit != Some(0) && (!grouping.columns.is_empty() || is_top);
            reads_all && !is_random(grouping)
        }
        // Each map writes a part, as do those of a join that turns out to have a light side.
        Operation::Copy | Operation::Join(..) => false,
    }
}

/// A row's random place comes from its map's number.
fn is_random(grouping: &Grouping) -> bool {
    let mut keys = grouping.order.iter();
    keys.any(|key| matches!(key, OrderKey::Random(_)))
}
