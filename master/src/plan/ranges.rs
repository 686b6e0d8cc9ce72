//! Range partitioning: where to sample, and where to cut.

use mapreduce_job::{Input, InputFormat};
use mapreduce_protocol::{Boundary, Piece, Split};

const WINDOW: u64 = 16 << 10;
const WINDOWS_PER_TASK: usize = 128;

/// Small windows at even steps through the input, each with the bytes that its task stands for.
pub(super) fn sample_splits(inputs: &[Input], splits: &[Split], parts: u32) -> Vec<(Split, u64)> {
    // A custom split has no size, so each counts the same.
    let weight = |piece: &Piece| (piece.end - piece.start).max(1);
    let mut tasks = Vec::new();
    for (input, index) in inputs.iter().zip(0..) {
        let own = splits
            .iter()
            .zip(0..)
            .filter(|(split, _)| split.input == index);
        let pieces =
            own.flat_map(|(split, map)| split.pieces.iter().map(move |piece| (piece, map)));
        let total: u64 = pieces.clone().map(|(piece, _)| weight(piece)).sum();
        // A block of records is found only by where it begins, and a window must hold such a place.
        let window = match input.format() {
            InputFormat::Records => 5 * WINDOW,
            InputFormat::Range => 64,
            _ if parts > 64 => WINDOW / 4,
            _ => WINDOW,
        };
        let step = (total
            / (u64::from(parts) * 16)
                .min(128)
                .max(u64::from(parts) * 2)
                .min(4096))
        .max(if input.format() == InputFormat::Custom {
            1
        } else {
            window
        });
        let (mut windows, mut next) = (Vec::new(), 0);
        for (piece, map) in pieces {
            let starts = (next..weight(piece))
                .step_by(step as usize)
                .map(|offset| piece.start + offset);
            if input.format() != InputFormat::Custom && input.can_split(&piece.url) {
                windows.extend(starts.map(|start| Piece {
                    start,
                    end: piece.end.min(start + window),
                    map,
                    ..piece.clone()
                }));
            } else if next < weight(piece) {
                windows.push(Piece {
                    map,
                    ..piece.clone()
                });
            }
            next = (next + (weight(piece).saturating_sub(next)).next_multiple_of(step))
                - weight(piece);
        }
        let share = total.div_ceil(windows.len().max(1) as u64);
        let size = WINDOWS_PER_TASK.min(windows.len().div_ceil(2)).max(1);
        tasks.extend(windows.chunks(size).map(|pieces| {
            (
                Split {
                    input: index,
                    pieces: pieces.to_vec(),
                },
                share * pieces.len() as u64,
            )
        }));
    }
    tasks
}

/// Cuts at equal weights. Unless `ungrouped`, equal keys stay in one part.
pub(super) fn boundaries(
    samples: impl Iterator<Item = (Vec<Boundary>, u64)>,
    parts: u32,
    ungrouped: bool,
) -> Vec<Boundary> {
    let mut keys = Vec::new();
    for (sample, bytes) in samples {
        let weight = bytes as f64 / sample.len() as f64;
        keys.extend(sample.into_iter().map(|key| {
            (
                Boundary {
                    map: if ungrouped { key.map } else { 0 },
                    ..key
                },
                weight,
            )
        }));
    }
    keys.sort_by(|(a, _), (b, _)| (&a.key, a.map).cmp(&(&b.key, b.map)));
    let (total, mut passed, mut rest) = (
        keys.iter().map(|(_, weight)| weight).sum::<f64>(),
        0.0,
        &keys[..],
    );
    let cut = |part: u32| {
        while rest.len() > 1 && passed < total * f64::from(part) / f64::from(parts) {
            passed += rest[0].1;
            rest = &rest[1..];
        }
        rest.first().map(|(key, _)| key.clone()).unwrap_or_default()
    };
    (1..parts).map(cut).collect()
}
