//! Cuts an input into map tasks. The result depends on the files and the job alone.

use mapreduce_job::{Codec, Input, InputFormat, LocalityMode, limits};
use mapreduce_protocol::{FileRange, InputFile, Piece};

/// The most input that a task gets by default, be it a map or a reduce.
const MOST_BYTES: u64 = 256 << 20;
/// What opening a file costs, in bytes read. It spreads many small files over several tasks.
const FILE_COST: u64 = 32 << 10;
const MOST_PIECES: usize = 16_384;
/// About how much larger a compressed file's records are than the file.
const COMPRESSION_RATIO: u64 = 4;
/// Less than this of replicated files is not worth a task of its own, wherever they lie.
const LEAST_LOCAL_BYTES: u64 = 1 << 20;
/// Input of up to this size gets one part.
const SINGLE_PART_BYTES: u64 = 4 << 20;
/// Larger input gets a part for this many bytes, until there are enough to keep slots busy.
const SMALL_PART_BYTES: u64 = 16 << 20;
const ENOUGH_PARTS: u64 = 16;
const MOST_DEFAULT_PARTS: u64 = 10_000;

/// Whether a row of this format may span several lines, so that a line end may be no place to cut.
pub(super) fn may_span_lines(input: &Input) -> bool {
    matches!(input.format(), InputFormat::Csv | InputFormat::Json)
}

/// What is known of a step's programs, for the size of its tasks.
#[derive(Clone, Copy, Default)]
pub(super) struct Programs {
    /// Whether each map aggregates the values of equal keys, and so writes little.
    pub fold: bool,
    pub are_built_in: bool,
}

/// About how many bytes of records a file holds.
pub(super) fn weight(file: &InputFile) -> u64 {
    match Codec::of(&file.url) {
        Some(_) => file.size * COMPRESSION_RATIO,
        None => file.size,
    }
}

/// The number of parts for an input of this weight, where the job names none.
pub(super) fn default_parts(weight: u64) -> u32 {
    if weight <= SINGLE_PART_BYTES {
        return 1;
    }
    let to_fill_slots = (weight / SMALL_PART_BYTES)
        .next_power_of_two()
        .clamp(2, ENOUGH_PARTS);
    let to_bound_size = weight.div_ceil(MOST_BYTES);
    to_fill_slots.max(to_bound_size).min(MOST_DEFAULT_PARTS) as u32
}

/// Cuts one input.
pub(super) struct Cutter<'a> {
    pub input: &'a Input,
    pub programs: Programs,
    /// Whether to cut text files.
    pub trusts_line_ends: bool,
}

/// How large an input's tasks are.
struct Sizing {
    /// The weight that a task aims for.
    target: u64,
    /// How far a cut may move to meet a file's end.
    slack: u64,
    /// The weight that each piece adds for being opened.
    file_cost: u64,
}

impl Cutter<'_> {
    /// Each map's ranges of the whole `files`.
    pub fn cut_files(&self, files: &[FileRange]) -> Result<Vec<Vec<FileRange>>, String> {
        let sizing = self.sizing(files.iter().map(|range| weight(&range.file)))?;
        let splittable = files
            .iter()
            .filter(|range| self.input.can_split(&range.file.url));
        check_count(
            splittable
                .map(|range| range.file.size / sizing.target)
                .sum(),
        )?;

        let mut tasks = Tasks {
            sizing,
            full: Vec::new(),
            open: Vec::new(),
            open_weight: 0,
        };
        for file in files {
            if self.lies_elsewhere(&tasks, file) {
                tasks.close();
            }
            if self.is_divisible(&file.file) {
                tasks.add_divisible(file);
            } else {
                tasks.add_whole(file);
            }
        }
        tasks.close();
        Ok(tasks.full)
    }

    /// Each map's share of the numbers up to `count`. A number weighs as much as a byte.
    pub fn cut_numbers(&self, count: u64) -> Result<Vec<Vec<Piece>>, String> {
        let Sizing { target, slack, .. } = self.sizing([count].into_iter())?;
        check_count(count / target)?;
        let mut maps = Vec::new();
        let mut start = 0;
        while count - start > target + slack {
            maps.push(vec![Piece::Numbers(start..start + target)]);
            start += target;
        }
        maps.push(vec![Piece::Numbers(start..count)]);
        Ok(maps)
    }

    fn is_divisible(&self, file: &InputFile) -> bool {
        // A file of lines is cut badly if it turns out to be compressed, for one.
        let is_text = may_span_lines(self.input) || self.input.format() == InputFormat::Lines;
        let must_stay_whole = is_text && !self.trusts_line_ends;
        self.input.can_split(&file.url) && !must_stay_whole
    }

    /// Whether a file must begin a new task because it lies on other nodes than the open task.
    fn lies_elsewhere(&self, tasks: &Tasks, file: &FileRange) -> bool {
        let differs = tasks
            .open
            .last()
            .is_some_and(|last| last.placement != file.placement);
        let is_per_node = self.input.mode() == Some(LocalityMode::PerNode);
        differs && (is_per_node || tasks.open_weight >= LEAST_LOCAL_BYTES)
    }

    fn sizing(&self, weights: impl Iterator<Item = u64>) -> Result<Sizing, String> {
        if let Some(size) = &self.input.split_size {
            return Ok(Sizing {
                target: size.bytes()?,
                slack: 0,
                file_cost: 0,
            });
        }
        let total = weights.map(|weight| weight.saturating_add(FILE_COST)).sum();
        let target = self.default_target(total);
        let slack = (target / 10).min(MOST_BYTES - target);
        Ok(Sizing {
            target,
            slack,
            file_cost: FILE_COST,
        })
    }

    fn default_target(&self, total: u64) -> u64 {
        struct Aim {
            tasks: u64,
            least_bytes: u64,
        }
        let aim = if self.input.format() == InputFormat::Range {
            Aim {
                tasks: 16,
                least_bytes: 64 << 10,
            }
        } else if self.programs.fold {
            // Each task writes out every key that it saw, so fewer tasks are much less work.
            Aim {
                tasks: 4,
                least_bytes: 4 << 20,
            }
        } else if self.programs.are_built_in {
            // These take only a few milliseconds for each MiB, which is what starting a task costs.
            Aim {
                tasks: 16,
                least_bytes: 8 << 20,
            }
        } else {
            Aim {
                tasks: 16,
                least_bytes: 1 << 20,
            }
        };
        let target = total.div_ceil(aim.tasks).clamp(aim.least_bytes, MOST_BYTES);
        // A cache is kept by piece, so the cuts should not move each time that the input grows.
        if self.input.mode() == Some(LocalityMode::Cached) {
            return target.next_power_of_two();
        }
        target
    }
}

/// Refuses a plan before its splits fill the memory.
fn check_count(tasks: u64) -> Result<(), String> {
    let limit = limits::SPLITS;
    if tasks <= limit as u64 {
        return Ok(());
    }
    Err(format!(
        "the input would make more than the limit of {limit} map tasks; raise splitSize"
    ))
}

/// Map tasks, as they are filled one after another.
struct Tasks {
    sizing: Sizing,
    full: Vec<Vec<FileRange>>,
    open: Vec<FileRange>,
    open_weight: u64,
}

impl Tasks {
    fn add_whole(&mut self, file: &FileRange) {
        let weight = weight(&file.file);
        if !self.has_room_for(weight) || self.is_full(file.file.size) {
            self.close();
        }
        self.push(file.clone(), weight);
    }

    fn add_divisible(&mut self, file: &FileRange) {
        let size = file.file.size;
        let mut start = 0;
        loop {
            if self.is_full(size - start) {
                self.close();
            }
            if self.has_room_for(size - start) {
                return self.push(
                    FileRange {
                        start,
                        ..file.clone()
                    },
                    size - start,
                );
            }
            let end = start + (self.sizing.target - self.open_weight);
            self.push(
                FileRange {
                    start,
                    end,
                    ..file.clone()
                },
                end - start,
            );
            start = end;
        }
    }

    fn has_room_for(&self, weight: u64) -> bool {
        self.open_weight + weight <= self.sizing.target + self.sizing.slack
    }

    /// Whether the open task should take nothing of the `next` bytes. One that is nearly full takes
    /// all of them or none, so that no file gets a tiny first piece.
    fn is_full(&self, next: u64) -> bool {
        let Sizing { target, slack, .. } = self.sizing;
        let is_nearly_full = self.open_weight + slack >= target;
        self.open_weight >= target
            || self.open.len() == MOST_PIECES
            || (is_nearly_full && !self.has_room_for(next))
    }

    fn push(&mut self, range: FileRange, weight: u64) {
        self.open.push(range);
        self.open_weight += weight + self.sizing.file_cost;
    }

    fn close(&mut self) {
        if !self.open.is_empty() {
            // A plan may have a million tasks, and spare room in each would double its size.
            self.open.shrink_to_fit();
            self.full.push(std::mem::take(&mut self.open));
            self.open_weight = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use mapreduce_job::Quantity;

    fn files(count: usize, size: u64, suffix: &str) -> Vec<FileRange> {
        let file = |i| InputFile {
            url: format!("file:///{i}{suffix}"),
            size,
            version: "v".into(),
        };
        (0..count).map(file).map(FileRange::whole).collect()
    }

    fn cutter(input: &Input, programs: Programs) -> Cutter<'_> {
        Cutter {
            input,
            programs,
            trusts_line_ends: true,
        }
    }

    fn random_input(rng: &mut fastrand::Rng) -> Input {
        let size = Quantity::new(&rng.u64(1 << 16..1 << 26).to_string());
        Input {
            split_size: Some(size).filter(|_| rng.bool()),
            ..Input::default()
        }
    }

    #[test]
    fn small_files_share_tasks() {
        let maps = cutter(&Input::default(), Programs::default()).cut_files(&files(8000, 100, ""));
        assert_eq!(maps.unwrap().len(), 16);
    }

    #[test]
    fn pieces_cover_each_file_once_and_compressed_files_stay_whole() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let input = random_input(&mut rng);
            let plain = files(3, rng.u64(..1 << 26), "");
            let compressed = files(2, rng.u64(..1 << 26), ".gz");
            let all = [plain, compressed, files(1, 0, ".empty")].concat();
            let programs = Programs {
                fold: rng.bool(),
                are_built_in: rng.bool(),
            };
            let mut joined = Vec::<FileRange>::new();
            for range in cutter(&input, programs).cut_files(&all).unwrap().concat() {
                match joined.last_mut() {
                    Some(last) if last.file == range.file && !range.file.url.ends_with(".gz") => {
                        assert_eq!(last.end, range.start);
                        last.end = range.end;
                    }
                    _ => joined.push(range),
                }
            }
            assert_eq!(joined, all);
        }
    }

    #[test]
    fn numbers_are_cut_as_the_bytes_of_one_file_are() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..500 {
            let input = Input {
                format: Some(InputFormat::Range),
                ..random_input(&mut rng)
            };
            let cutter = cutter(&input, Programs::default());
            let count = rng.u64(..1 << 26) >> rng.u32(..27);
            let ranges = cutter.cut_files(&files(1, count, "")).unwrap().concat();
            let expected = ranges
                .iter()
                .map(|range| vec![Piece::Numbers(range.start..range.end)]);
            assert_eq!(
                cutter.cut_numbers(count).unwrap(),
                expected.collect::<Vec<_>>()
            );
        }
    }
}
