//! How many maps and parts a stage gets where the job does not say.
//!
//! A plan that must be the same for any workers aims for enough tasks to fill a large machine. But
//! each task has a cost, so light work gets that many only once there is much of it.

use mapreduce_job::InputFormat;

use super::workload::{Cuts, FEW_TASKS, MapKind, Workload};

/// The most input that a task gets by default, be it a map or a reduce.
const MOST_BYTES: u64 = 256 << 20;
/// So many fill a large machine. More would only add to the cost of a program's starts.
const MANY_TASKS: u64 = 64;

/// What opening a file costs, in bytes read. It spreads many small files over several tasks.
pub(super) const FILE_COST: u64 = 32 << 10;
/// An input within these two bounds is a trial of a user's program, which should end at once.
const TRIAL_BYTES: u64 = 2 << 10;
const TRIAL_FILES: u64 = 8;

/// Input of up to this size gets one part.
const SINGLE_PART_BYTES: u64 = 4 << 20;
/// Larger input gets a part for this many bytes, until it has a few parts.
const SMALL_PART_BYTES: u64 = 16 << 20;
/// Then it gets one for this many, until it has many.
const AMPLE_PART_BYTES: u64 = 32 << 20;
/// Maps that fold usually leave a small share of their input, so a part stands for more of it.
const FOLDED_SHRINKAGE: u64 = 8;
const MOST_DEFAULT_PARTS: u64 = 10_000;

/// How much an input holds.
#[derive(Clone, Copy)]
pub(super) struct Amount {
    /// The bytes of its records. A number of a `Range` counts as one.
    pub bytes: u64,
    pub files: u64,
}

/// The number of maps for an input with no `splitSize`. Files that cannot be cut may give fewer.
pub(super) fn default_maps(workload: Workload, format: InputFormat, amount: Amount) -> u64 {
    let weight = amount.bytes + amount.files * FILE_COST;
    let enough = enough_maps(workload, format, weight);
    if weight / enough > MOST_BYTES {
        // In whole waves, so that the last few maps do not run alone.
        return weight.div_ceil(MOST_BYTES).next_multiple_of(enough);
    }
    let worthwhile = match workload.map {
        MapKind::Users => worthwhile_for_users(format, amount),
        MapKind::Filter | MapKind::BuiltIn => weight.div_ceil(least_bytes(workload, format)),
    };
    worthwhile.clamp(1, enough)
}

/// More maps than this would make the stage no faster.
fn enough_maps(workload: Workload, format: InputFormat, weight: u64) -> u64 {
    if let Cuts::Free { slots } = workload.cuts {
        return workload.few_maps().max(slots).into();
    }
    // Of this size, a map's own cost is lost in its work.
    let ample_bytes = match workload.map {
        MapKind::Users => return MANY_TASKS,
        _ if format == InputFormat::Range => 1 << 20,
        MapKind::Filter => 64 << 20,
        MapKind::BuiltIn => 16 << 20,
    };
    few_to_many(weight / ample_bytes)
}

/// A power of two, which shares out evenly on most machines.
fn few_to_many(tasks: u64) -> u64 {
    tasks
        .next_power_of_two()
        .clamp(FEW_TASKS.into(), MANY_TASKS)
}

/// Built-in maps take only a few milliseconds for each MiB, which is what starting a task costs.
fn least_bytes(workload: Workload, format: InputFormat) -> u64 {
    if format == InputFormat::Range {
        64 << 10
    } else if workload.folds {
        4 << 20
    } else {
        8 << 20
    }
}

/// A user's program may take seconds for one record, so a few records are worth a task.
fn worthwhile_for_users(format: InputFormat, amount: Amount) -> u64 {
    let least_bytes = match format {
        InputFormat::Range => return amount.bytes,
        _ if amount.bytes <= TRIAL_BYTES && amount.files <= TRIAL_FILES => return 1,
        // These are read by blocks and by row groups. A smaller task would get none.
        InputFormat::Records => 64 << 10,
        InputFormat::Parquet => 1 << 20,
        _ => 256,
    };
    amount.bytes.div_ceil(least_bytes).max(amount.files)
}

/// The number of parts for an input of this weight, where the job names none.
pub(super) fn default_parts(weight: u64, folds: bool) -> u32 {
    if weight <= SINGLE_PART_BYTES {
        return 1;
    }
    let small_parts = (weight / SMALL_PART_BYTES).next_power_of_two().max(2);
    let shuffled = if folds {
        weight / FOLDED_SHRINKAGE
    } else {
        weight
    };
    let to_fill_slots = small_parts.min(few_to_many(shuffled / AMPLE_PART_BYTES));
    let to_bound_size = shuffled.div_ceil(MOST_BYTES);
    to_fill_slots.max(to_bound_size).min(MOST_DEFAULT_PARTS) as u32
}

#[cfg(test)]
mod tests {
    use super::*;
    use InputFormat::{Lines, Parquet, Range};
    use MapKind::{BuiltIn, Filter, Users};

    const MB: u64 = 1_000_000;
    const GB: u64 = 1000 * MB;

    #[test]
    fn maps_follow_the_work_and_where_they_may_the_slots() {
        let on = |slots| Cuts::Free { slots };
        for (map, folds, cuts, format, files, bytes, expected) in [
            (BuiltIn, true, on(2), Lines, 1, GB, 4),
            (BuiltIn, true, on(64), Lines, 1, GB, 64),
            (BuiltIn, true, on(64), Lines, 1, 1000, 1),
            (BuiltIn, true, on(64), Lines, 1, 20 * GB, 128),
            (BuiltIn, false, on(2), Lines, 1, GB, 16),
            (BuiltIn, false, Cuts::Fixed, Lines, 1, 200 * MB, 16),
            (BuiltIn, false, Cuts::Fixed, Lines, 1, GB, 64),
            (BuiltIn, false, Cuts::Fixed, Lines, 8000, 8000, 16),
            (BuiltIn, false, Cuts::Fixed, Range, 0, 1000, 1),
            (Filter, false, Cuts::Fixed, Lines, 1, GB, 16),
            (Filter, false, Cuts::Fixed, Lines, 1, 4 * GB, 64),
            (Users, true, on(2), Lines, 1, GB, 4),
            (Users, true, on(64), Lines, 1, 50_000, 64),
            (Users, true, Cuts::Fixed, Lines, 1, 100 * MB, 64),
            (Users, false, Cuts::Fixed, Lines, 1, 0, 1),
            (Users, false, Cuts::Fixed, Lines, 3, 1024, 1),
            (Users, false, Cuts::Fixed, Lines, 1, 20_000, 64),
            (Users, false, Cuts::Fixed, Lines, 30, 300, 30),
            (Users, false, Cuts::Fixed, Lines, 500, 5000, 64),
            (Users, false, Cuts::Fixed, Parquet, 1, 100_000, 1),
            (Users, false, Cuts::Fixed, Range, 0, 10, 10),
            (Users, false, Cuts::Fixed, Range, 0, 1000, 64),
            (Users, false, Cuts::Fixed, Lines, 1, 100 * GB, 384),
        ] {
            let workload = Workload { map, folds, cuts };
            let maps = default_maps(workload, format, Amount { bytes, files });
            assert_eq!(maps, expected, "{workload:?}, {files} files, {bytes} bytes");
        }
    }

    #[test]
    fn parts_follow_the_input_and_a_fold_gets_fewer() {
        for (weight, plain, folded) in [
            (MB, 1, 1),
            (10 * MB, 2, 2),
            (100 * MB, 8, 8),
            (GB, 32, 16),
            (2 * GB, 64, 16),
            (100 * GB, 373, 64),
            (10_000 * GB, 10_000, 4657),
        ] {
            assert_eq!(default_parts(weight, false), plain, "{weight}");
            assert_eq!(default_parts(weight, true), folded, "{weight}");
        }
    }
}
