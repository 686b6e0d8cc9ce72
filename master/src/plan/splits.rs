//! Cuts an input's files into map tasks. The result depends on the files and the job alone.

use mapreduce_job::{Codec, Input, InputFormat, LocalityMode, limits};
use mapreduce_protocol::{Piece, Split};

const MOST_BYTES: u64 = 256 << 20;
/// What opening a file costs, in bytes read. It spreads many small files over several tasks.
const FILE_COST: u64 = 32 << 10;
const MOST_PIECES: usize = 16_384;

/// About how many bytes of records a file holds.
pub(super) fn weight(file: &Piece) -> u64 {
    if Codec::of(&file.url).is_some() {
        file.size * 4
    } else {
        file.size
    }
}

/// What is known of a step's programs, for the size of its tasks.
#[derive(Clone, Copy, Default)]
pub(super) struct Programs {
    pub fold: bool,
    pub are_built_in: bool,
}

fn default_size(input: &Input, total: u64, programs: Programs) -> u64 {
    // Each task of a folding step writes out every key that it saw, so fewer tasks are much less work.
    let (tasks, least) = match input.format() {
        InputFormat::Range => (16, 64 << 10),
        _ if programs.fold => (4, 4 << 20),
        // These take only a few milliseconds for each MiB, which is what starting a task costs.
        _ if programs.are_built_in => (16, 8 << 20),
        _ => (16, 1 << 20),
    };
    let size = total.div_ceil(tasks).clamp(least, MOST_BYTES);
    // A cache is kept by piece, so the cuts should not move each time that the input grows.
    if input.mode() == Some(LocalityMode::Cached) {
        size.next_power_of_two()
    } else {
        size
    }
}

pub(super) fn cut(
    index: u32,
    input: &Input,
    files: &[Piece],
    programs: Programs,
    cut_csv: bool,
) -> Result<Vec<Split>, String> {
    let split = |pieces| Split {
        input: index,
        pieces,
    };
    if input.format() == InputFormat::Custom {
        return Ok(files
            .iter()
            .map(|piece| split(vec![piece.clone()]))
            .collect());
    }
    let given = input
        .split_size
        .as_ref()
        .map(|size| size.bytes())
        .transpose()?;
    let file_cost = if given.is_some() { 0 } else { FILE_COST };
    let total: u64 = files
        .iter()
        .map(|file| weight(file).saturating_add(file_cost))
        .sum();
    let size = given.unwrap_or_else(|| default_size(input, total, programs));
    if files
        .iter()
        .filter(|file| input.can_split(&file.url))
        .map(|file| file.size / size)
        .sum::<u64>()
        > limits::SPLITS as u64
    {
        return Err(format!(
            "the input would make more than the limit of {} map tasks; raise splitSize",
            limits::SPLITS
        ));
    }
    // A default cut moves a little to meet a file's end.
    let slack = if given.is_some() {
        0
    } else {
        (size / 10).min(MOST_BYTES - size)
    };
    let (mut splits, mut pieces, mut used) = (Vec::new(), Vec::<Piece>::new(), 0);
    for file in files {
        let divisible =
            input.can_split(&file.url) && (cut_csv || input.format() != InputFormat::Csv);
        // Tiny replicated files are worth less than a task each, wherever they lie.
        let moves = pieces
            .last()
            .is_some_and(|last| last.holders != file.holders)
            && (used >= 1 << 20 || input.mode() == Some(LocalityMode::PerNode));
        let mut close = moves || (!divisible && used + weight(file) > size + slack);
        let mut start = 0;
        loop {
            if !pieces.is_empty()
                && (close
                    || used >= size
                    || (used + slack >= size && used + file.size - start > size + slack)
                    || pieces.len() == MOST_PIECES)
            {
                splits.push(split(std::mem::take(&mut pieces)));
                used = 0;
            }
            let room = size.saturating_sub(used);
            let end = if divisible && file.size - start > room + slack {
                start + room
            } else {
                file.size
            };
            used += if divisible { end - start } else { weight(file) } + file_cost;
            pieces.push(Piece {
                start,
                end,
                ..file.clone()
            });
            (start, close) = (end, false);
            if end == file.size {
                break;
            }
        }
    }
    splits.extend((!pieces.is_empty()).then(|| split(pieces)));
    Ok(splits)
}

/// One part for a small input, and then enough to keep slots busy, at about 256 MiB of input each.
pub(super) fn default_parts(bytes: u64) -> u32 {
    if bytes <= 4 << 20 {
        1
    } else {
        (bytes >> 24)
            .next_power_of_two()
            .clamp(2, 16)
            .max(bytes.div_ceil(MOST_BYTES))
            .min(10_000) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use mapreduce_job::Quantity;

    fn files(count: usize, size: u64, suffix: &str) -> Vec<Piece> {
        (0..count)
            .map(|i| Piece {
                url: format!("file:///{i}{suffix}"),
                size,
                end: size,
                ..Piece::default()
            })
            .collect()
    }

    #[test]
    fn small_files_share_tasks() {
        assert_eq!(
            cut(
                0,
                &Input::default(),
                &files(8000, 100, ""),
                Programs::default(),
                true
            )
            .unwrap()
            .len(),
            16
        );
    }

    #[test]
    fn pieces_cover_each_file_once_and_compressed_files_stay_whole() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let input = Input {
                split_size: rng
                    .bool()
                    .then(|| Quantity::new(&rng.u64(1 << 16..1 << 26).to_string())),
                ..Input::default()
            };
            let all = [
                files(3, rng.u64(..1 << 26), ""),
                files(2, rng.u64(..1 << 26), ".gz"),
                files(1, 0, ".empty"),
            ]
            .concat();
            let programs = Programs {
                fold: rng.bool(),
                are_built_in: rng.bool(),
            };
            let mut joined = Vec::<Piece>::new();
            for piece in cut(0, &input, &all, programs, true)
                .unwrap()
                .into_iter()
                .flat_map(|split| split.pieces)
            {
                match joined.last_mut() {
                    Some(last)
                        if last.url == piece.url
                            && last.end == piece.start
                            && !piece.url.ends_with(".gz") =>
                    {
                        last.end = piece.end
                    }
                    _ => joined.push(piece),
                }
            }
            assert_eq!(joined, all);
        }
    }
}
