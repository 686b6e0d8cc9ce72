//! Plans an input of which only the first records are read.
//!
//! Only a reader can tell where records end. So one map gets all of the input, and stops early.

use mapreduce_protocol::Piece;

/// A file may hold no record, so the map gets this many pieces beyond one for each record.
const SPARE_PIECES: u64 = 16_384;
/// What a record is taken to weigh, for choosing the number of parts.
const RECORD_BYTES: u64 = 1 << 10;

/// The one map that reads the first `records` records of these maps.
pub(super) fn first_map(maps: Vec<Vec<Piece>>, records: u64) -> Vec<Piece> {
    let most = records.saturating_add(SPARE_PIECES);
    maps.into_iter().flatten().take(most as usize).collect()
}

/// The weight of the first `records` records of an input.
pub(super) fn weight(of_input: u64, records: u64) -> u64 {
    of_input.min(records.saturating_mul(RECORD_BYTES))
}
