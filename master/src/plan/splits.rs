//! Cuts an input into map tasks.

use mapreduce_job::{Input, InputFormat, LocalityMode, limits};
use mapreduce_protocol::{FileRange, InputFile, Piece};

use super::counts::{Amount, FILE_COST, default_maps};
use super::packing::{BySize, InShares, MOST_PIECES, Packing, Tasks, share_start, weight};
use super::pinned::PinnedCuts;
use super::workload::{Cuts, MapKind, Workload};

/// Less than this of replicated files is not worth a task of its own, wherever they lie.
const LEAST_LOCAL_BYTES: u64 = 1 << 20;

/// Whether a row of this format may span several lines, so that a line end may be no place to cut.
pub(super) fn may_span_lines(input: &Input) -> bool {
    matches!(input.format(), InputFormat::Csv | InputFormat::Json)
}

/// Cuts one input.
pub(super) struct Cutter<'a> {
    pub input: &'a Input,
    pub workload: Workload,
    /// Whether the step sets `partition.count`.
    pub has_named_parts: bool,
    /// Takes the place of the default.
    pub pinned: Option<PinnedCuts>,
    /// Whether to cut text files.
    pub trusts_line_ends: bool,
}

impl Cutter<'_> {
    /// Each map's ranges of the whole `files`.
    pub fn cut_files(&self, files: &[FileRange]) -> Result<Vec<Vec<FileRange>>, String> {
        let amount = Amount {
            bytes: files.iter().map(|range| weight(&range.file)).sum(),
            files: files.len() as u64,
        };
        let Some(bytes) = self.split_bytes(amount)? else {
            if let Some(pinned) = self.pinned {
                return Ok(self.pack(files, pinned.packing(amount.bytes, amount.files)));
            }
            let count = default_maps(self.workload, self.input.format(), amount);
            check_count(count)?;
            let file_cost = self.file_cost(amount, count);
            let total = amount.bytes + amount.files * file_cost;
            return Ok(self.pack(files, InShares::new(total, count, file_cost)));
        };
        let splittable = files
            .iter()
            .filter(|range| self.input.can_split(&range.file.url));
        check_count(splittable.map(|range| range.file.size / bytes).sum())?;
        let packing = BySize {
            bytes,
            slack: 0,
            file_cost: 0,
            most_pieces: self.most_pieces(amount, bytes),
        };
        Ok(self.pack(files, packing))
    }

    /// Each map's share of the numbers up to `count`. A number weighs as much as a byte.
    pub fn cut_numbers(&self, count: u64) -> Result<Vec<Vec<Piece>>, String> {
        let amount = Amount {
            bytes: count,
            files: 0,
        };
        let size = self.split_bytes(amount)?;
        let maps = match size {
            Some(size) => count.div_ceil(size).max(1),
            None => default_maps(self.workload, InputFormat::Range, amount),
        };
        check_count(maps)?;
        let start_of = |map: u64| match size {
            Some(size) => count.min(map.saturating_mul(size)),
            None => share_start(count, maps, map),
        };
        let pieces = |map| vec![Piece::Numbers(start_of(map)..start_of(map + 1))];
        Ok((0..maps).map(pieces).collect())
    }

    fn pack(&self, files: &[FileRange], mut packing: impl Packing) -> Vec<Vec<FileRange>> {
        let mut tasks = Tasks::default();
        for file in files {
            if self.lies_elsewhere(&tasks, file) {
                tasks.close();
            }
            if self.is_divisible(&file.file) {
                packing.add_divisible(&mut tasks, file);
            } else {
                packing.add_whole(&mut tasks, file);
            }
        }
        tasks.finish()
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

    /// The size of each task, unless the input is to be cut into equal shares.
    fn split_bytes(&self, amount: Amount) -> Result<Option<u64>, String> {
        if let Some(size) = &self.input.split_size {
            return size.bytes().map(Some);
        }
        // A cache is kept by piece, so the cuts should not move each time that the input grows.
        if self.input.mode() == Some(LocalityMode::Cached) {
            let total = amount.bytes + amount.files * FILE_COST;
            let share = total / self.maps_for_any_slots(amount);
            return Ok(Some(share.next_power_of_two()));
        }
        Ok(None)
    }

    fn maps_for_any_slots(&self, amount: Amount) -> u64 {
        let workload = Workload {
            cuts: Cuts::Fixed,
            ..self.workload
        };
        default_maps(workload, self.input.format(), amount)
    }

    /// A few tiny files must not take most of the `maps` from a list of work beside them.
    fn file_cost(&self, amount: Amount, maps: u64) -> u64 {
        if self.workload.map == MapKind::Users && amount.files < maps {
            return (amount.bytes / amount.files.max(1)).clamp(1, FILE_COST);
        }
        FILE_COST
    }

    /// Keeps a small `splitSize` from putting many small files, which the default would spread,
    /// into one task.
    fn most_pieces(&self, amount: Amount, split_bytes: u64) -> usize {
        let has_named_sizes = self.input.split_size.is_some() && self.has_named_parts;
        // Such a job is promised the same bytes by every release.
        if has_named_sizes && self.workload.cuts == Cuts::Fixed {
            return MOST_PIECES;
        }
        let by_default = amount.files / self.maps_for_any_slots(amount);
        let by_cost = split_bytes / FILE_COST;
        // A task may hold the end of one file and the start of the next.
        by_default.max(by_cost).clamp(2, MOST_PIECES as u64) as usize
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

#[cfg(test)]
mod tests {
    use super::*;
    use mapreduce_job::Quantity;

    fn files(count: usize, size: u64, suffix: &str) -> Vec<FileRange> {
        let file = |i| InputFile {
            url: format!("file:///{i}{suffix}"),
            size,
            version: "v".into(),
            table_folders: None,
        };
        (0..count).map(file).map(FileRange::whole).collect()
    }

    fn cutter(input: &Input, map: MapKind) -> Cutter<'_> {
        Cutter {
            input,
            workload: Workload {
                map,
                folds: false,
                cuts: Cuts::Fixed,
            },
            has_named_parts: false,
            pinned: None,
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

    fn random_kind(rng: &mut fastrand::Rng) -> MapKind {
        rng.choice([MapKind::BuiltIn, MapKind::Users]).unwrap()
    }

    #[test]
    fn any_number_of_equal_files_makes_even_tasks() {
        let input = Input::default();
        for count in [1, 2, 3, 10, 63, 65, 100, 500, 8000] {
            let size = 1_000_000_000 / count as u64;
            let maps = cutter(&input, MapKind::Users).cut_files(&files(count, size, ""));
            let bytes = |map: Vec<FileRange>| map.iter().map(|it| it.end - it.start).sum::<u64>();
            let sizes: Vec<_> = maps.unwrap().into_iter().map(bytes).collect();
            assert_eq!(sizes.len(), 64, "{count} files");
            assert!(sizes.iter().all(|size| *size < 17_500_000), "{sizes:?}");
        }
    }

    #[test]
    fn a_small_split_size_gives_small_files_no_fewer_maps() {
        for (size, has_named_parts, expected) in [
            (None, false, 64),
            (Some("1Ki"), false, 72),
            (Some("64Ki"), false, 72),
            (Some("1Mi"), false, 16),
            (Some("1Gi"), false, 1),
            (Some("64Ki"), true, 1),
        ] {
            let input = Input {
                split_size: size.map(Quantity::new),
                ..Input::default()
            };
            let cutter = Cutter {
                has_named_parts,
                ..cutter(&input, MapKind::Users)
            };
            let maps = cutter.cut_files(&files(500, 10, "")).unwrap();
            assert_eq!(maps.len(), expected, "{size:?}");
        }
    }

    #[test]
    fn pieces_cover_each_file_once_and_compressed_files_stay_whole() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let input = random_input(&mut rng);
            let plain = files(3, rng.u64(..1 << 26) >> rng.u32(..27), "");
            let compressed = files(2, rng.u64(..1 << 26), ".gz");
            let all = [plain, compressed, files(1, 0, ".empty")].concat();
            let kind = random_kind(&mut rng);
            let mut joined = Vec::<FileRange>::new();
            for range in cutter(&input, kind).cut_files(&all).unwrap().concat() {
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
    fn pieces_cover_each_number_once() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..500 {
            let input = random_input(&mut rng);
            let count = rng.u64(..1 << 26) >> rng.u32(..27);
            let maps = cutter(&input, random_kind(&mut rng)).cut_numbers(count);
            let mut next = 0;
            for piece in maps.unwrap().concat() {
                let Piece::Numbers(numbers) = piece else {
                    panic!("{piece:?}")
                };
                assert_eq!(numbers.start, next);
                assert!(!numbers.is_empty() || count == 0);
                next = numbers.end;
            }
            assert_eq!(next, count);
        }
    }
}
