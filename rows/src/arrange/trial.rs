//! Whether a map's table of groups pays for itself.
//!
//! Under a `limit`, a map remembers groups only to drop rows before the shuffle. If it drops few,
//! the table's fresh memory costs more than the shuffle of those rows would.

/// A table may grow to this size before it is judged.
const TRIAL_BYTES: usize = 8 << 20;
/// It must then drop one row in so many.
const WORTHWHILE_DROPS: usize = 12;
/// A trial that failed is not repeated for this many times its rows.
const PAUSE_FACTOR: usize = 8;

/// Whether the map should forget its groups, having dropped so many of its latest rows.
pub(super) fn has_failed_trial(used_bytes: usize, dropped: usize, rows: usize) -> bool {
    used_bytes > TRIAL_BYTES && dropped * WORTHWHILE_DROPS < rows
}

/// How many rows a map should pass on as they come, after a trial of so many has failed.
pub(super) fn rows_until_next_trial(trial_rows: usize) -> usize {
    PAUSE_FACTOR * trial_rows
}
