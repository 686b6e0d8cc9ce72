//! Range partitioning: where to sample, and where to cut.

use mapreduce_job::{Input, InputFormat, StageInput};
use mapreduce_protocol::{Boundary, FileRange, Piece, SampleWindow, Split};

const WINDOW_BYTES: u64 = 16 << 10;
/// A block of records is found only by where it begins, and a window must hold such a place.
const RECORDS_WINDOW_BYTES: u64 = 5 * WINDOW_BYTES;
const WINDOW_NUMBERS: u64 = 64;
/// More parts than this need so many windows that each is made smaller.
const MANY_PARTS: u32 = 64;
const SMALL_WINDOW_BYTES: u64 = WINDOW_BYTES / 4;
const WINDOWS_PER_TASK: usize = 128;

/// A task that maps some windows of an input.
pub(super) struct SampleTask {
    pub input: usize,
    pub windows: Vec<SampleWindow>,
    /// How many bytes of the input its keys stand for.
    pub stands_for: u64,
}

/// Tasks that map small windows at even steps through each input.
pub(super) fn sample_tasks(inputs: &[StageInput], splits: &[Split], parts: u32) -> Vec<SampleTask> {
    let mut tasks = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        let mut pieces = Vec::new();
        for (split, map) in splits
            .iter()
            .zip(0..)
            .filter(|(split, _)| split.input == index)
        {
            pieces.extend(split.pieces.iter().map(|piece| (piece, map)));
        }
        let total: u64 = pieces.iter().map(|(piece, _)| length(piece)).sum();
        let windows = windows(&input.settings, &pieces, total, parts);
        if windows.is_empty() {
            continue;
        }
        let bytes_per_window = total.div_ceil(windows.len() as u64);
        // At least two tasks, so that sampling is not left to one core.
        let windows_per_task = WINDOWS_PER_TASK.min(windows.len().div_ceil(2));
        for windows in windows.chunks(windows_per_task) {
            let stands_for = bytes_per_window * windows.len() as u64;
            tasks.push(SampleTask {
                input: index,
                windows: windows.to_vec(),
                stands_for,
            });
        }
    }
    tasks
}

/// The splits with each file or range that was cut by default in one piece again.
///
/// A sample of these is the same for any number of maps.
pub(super) fn without_default_cuts(inputs: &[StageInput], splits: &[Split]) -> Vec<Split> {
    let is_default = |split: &Split| inputs[split.input].settings.split_size.is_none();
    let belong_together = |a: &Split, b: &Split| a.input == b.input && is_default(a);
    splits.chunk_by(belong_together).map(join).collect()
}

/// One split for one or more neighbours of the same input.
fn join(splits: &[Split]) -> Split {
    let mut pieces = splits[0].pieces.to_vec();
    for piece in splits[1..].iter().flat_map(|split| split.pieces.iter()) {
        append(&mut pieces, piece);
    }
    Split {
        input: splits[0].input,
        pieces: pieces.into(),
    }
}

/// Lengthens the last of `pieces` if `next` continues it.
fn append(pieces: &mut Vec<Piece>, next: &Piece) {
    match (pieces.last_mut(), next) {
        (Some(Piece::File(last)), Piece::File(next)) if next.start > 0 => last.end = next.end,
        (Some(Piece::Numbers(last)), Piece::Numbers(next)) => last.end = next.end,
        _ => pieces.push(next.clone()),
    }
}

/// A custom split has no size, so each counts the same.
fn length(piece: &Piece) -> u64 {
    piece.bytes().max(1)
}

/// How many windows to aim for: 16 for each part while that is few, and else 2 for each part.
fn window_count(parts: u32) -> u64 {
    const FEW: u64 = 128;
    const MOST: u64 = 4096;
    let parts = u64::from(parts);
    let generous = (parts * 16).min(FEW);
    generous.max(parts * 2).min(MOST)
}

fn window_length(input: &Input, parts: u32) -> u64 {
    match input.format() {
        InputFormat::Custom => 1,
        InputFormat::Range => WINDOW_NUMBERS,
        InputFormat::Records => RECORDS_WINDOW_BYTES,
        _ if parts > MANY_PARTS => SMALL_WINDOW_BYTES,
        _ => WINDOW_BYTES,
    }
}

/// `pieces` are all of an input's, each with its map. Together they have the length `total`.
fn windows(input: &Input, pieces: &[(&Piece, u32)], total: u64, parts: u32) -> Vec<SampleWindow> {
    let window = window_length(input, parts);
    let step = (total / window_count(parts)).max(window);
    let mut windows = Vec::new();
    // Where the next window begins, counted from the start of the piece at hand.
    let mut offset = 0;
    for &(piece, map) in pieces {
        let mut is_taken_whole = false;
        while offset < length(piece) {
            match narrow(input, piece, offset, window) {
                Some(piece) => windows.push(SampleWindow { piece, map }),
                None => is_taken_whole = true,
            }
            offset += step;
        }
        if is_taken_whole {
            windows.push(SampleWindow {
                piece: piece.clone(),
                map,
            });
        }
        offset -= length(piece);
    }
    windows
}

/// The window at an offset into a piece, unless the piece can be read only from its start.
fn narrow(input: &Input, piece: &Piece, offset: u64, window: u64) -> Option<Piece> {
    match piece {
        // Its reader takes a few rows of each row group.
        Piece::File(_) if input.format() == InputFormat::Parquet => None,
        Piece::File(range) if input.can_split(&range.file.url) => {
            let start = range.start + offset;
            let end = range.end.min(start + window);
            Some(Piece::File(FileRange {
                start,
                end,
                ..range.clone()
            }))
        }
        Piece::Numbers(numbers) => {
            let start = numbers.start + offset;
            Some(Piece::Numbers(start..numbers.end.min(start + window)))
        }
        Piece::File(_) | Piece::Custom(_) => None,
    }
}

struct WeightedKey {
    key: Boundary,
    /// How many bytes of input it stands for.
    weight: f64,
}

/// Cuts the keys into `parts` ranges of equal weight. Each sample comes with the bytes that it
/// stands for. Unless `ungrouped`, equal keys stay in one part.
pub(super) fn boundaries(
    samples: impl Iterator<Item = (Vec<Boundary>, u64)>,
    parts: u32,
    ungrouped: bool,
) -> Vec<Boundary> {
    let mut keys = Vec::new();
    for (sample, bytes) in samples {
        let weight = bytes as f64 / sample.len() as f64;
        for mut key in sample {
            // A boundary's map says where a run of equal keys is cut. With 0 it is never cut.
            if !ungrouped {
                key.map = 0;
            }
            keys.push(WeightedKey { key, weight });
        }
    }
    if keys.is_empty() {
        return vec![Boundary::default(); parts as usize - 1];
    }
    keys.sort_by(|a, b| a.key.key.cmp(&b.key.key).then(a.key.map.cmp(&b.key.map)));

    let total: f64 = keys.iter().map(|key| key.weight).sum();
    let mut boundaries = Vec::new();
    let mut next = 0;
    let mut weight_before_next = 0.0;
    for part in 1..parts {
        let weight_before_part = total * f64::from(part) / f64::from(parts);
        while next + 1 < keys.len() && weight_before_next < weight_before_part {
            weight_before_next += keys[next].weight;
            next += 1;
        }
        boundaries.push(keys[next].key.clone());
    }
    boundaries
}
