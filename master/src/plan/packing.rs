//! Two ways to fill map tasks with files, one task after another: to a size, or in equal shares.

use mapreduce_job::Codec;
use mapreduce_protocol::{FileRange, InputFile};
use std::collections::VecDeque;

pub(super) const MOST_PIECES: usize = 16_384;
/// About how much larger a compressed file's records are than the file.
const COMPRESSION_RATIO: u64 = 4;
/// A cut moves by up to this fraction of a share to meet a file's end.
const SLACK_DIVISOR: u64 = 20;
/// A smaller file than this is cut only if it is more than a share.
const SMALL_FILE_BYTES: u64 = 1 << 20;

/// About how many bytes of records a file holds.
pub(super) fn weight(file: &InputFile) -> u64 {
    match Codec::of(&file.url) {
        Some(_) => file.size * COMPRESSION_RATIO,
        None => file.size,
    }
}

/// Where the `index`-th of `count` equal shares of `total` begins.
pub(super) fn share_start(total: u64, count: u64, index: u64) -> u64 {
    (u128::from(total) * u128::from(index) / u128::from(count)) as u64
}

/// Map tasks, as they are filled.
#[derive(Default)]
pub(super) struct Tasks {
    full: Vec<Vec<FileRange>>,
    pub open: Vec<FileRange>,
    pub open_weight: u64,
}

impl Tasks {
    pub fn close(&mut self) {
        if !self.open.is_empty() {
            // A plan may have a million tasks, and spare room in each would double its size.
            self.open.shrink_to_fit();
            self.full.push(std::mem::take(&mut self.open));
            self.open_weight = 0;
        }
    }

    pub fn finish(mut self) -> Vec<Vec<FileRange>> {
        self.close();
        self.full
    }

    fn push_whole(&mut self, file: &FileRange) {
        self.open.push(file.clone());
        self.open_weight += weight(&file.file);
    }

    fn push_bytes(&mut self, file: &FileRange, start: u64, end: u64) {
        self.open.push(FileRange {
            start,
            end,
            ..file.clone()
        });
        self.open_weight += end - start;
    }
}

/// A way to add the next file to tasks.
pub(super) trait Packing {
    fn add_whole(&mut self, tasks: &mut Tasks, file: &FileRange);
    fn add_divisible(&mut self, tasks: &mut Tasks, file: &FileRange);
}

/// Fills each task up to a size. Stored outputs depend on these cuts: they must never change.
pub(super) struct BySize {
    pub bytes: u64,
    /// How far a cut may move to meet a file's end.
    pub slack: u64,
    /// The weight that each piece adds for being opened.
    pub file_cost: u64,
    pub most_pieces: usize,
}

impl BySize {
    fn load(&self, tasks: &Tasks) -> u64 {
        tasks.open_weight + tasks.open.len() as u64 * self.file_cost
    }

    fn has_room_for(&self, tasks: &Tasks, weight: u64) -> bool {
        self.load(tasks) + weight <= self.bytes + self.slack
    }

    /// Whether the open task should take nothing of the `next` bytes. One that is nearly full takes
    /// all of them or none, so that no file gets a tiny first piece.
    fn is_full(&self, tasks: &Tasks, next: u64) -> bool {
        let is_nearly_full = self.load(tasks) + self.slack >= self.bytes;
        self.load(tasks) >= self.bytes
            || tasks.open.len() >= self.most_pieces
            || (is_nearly_full && !self.has_room_for(tasks, next))
    }
}

impl Packing for BySize {
    fn add_whole(&mut self, tasks: &mut Tasks, file: &FileRange) {
        if !self.has_room_for(tasks, weight(&file.file)) || self.is_full(tasks, file.file.size) {
            tasks.close();
        }
        tasks.push_whole(file);
    }

    fn add_divisible(&mut self, tasks: &mut Tasks, file: &FileRange) {
        let size = file.file.size;
        let mut start = 0;
        loop {
            if self.is_full(tasks, size - start) {
                tasks.close();
            }
            if self.has_room_for(tasks, size - start) {
                return tasks.push_bytes(file, start, size);
            }
            let end = start + (self.bytes - self.load(tasks));
            tasks.push_bytes(file, start, end);
            start = end;
        }
    }
}

/// Lays the files end to end, and cuts that line into equal shares.
pub(super) struct InShares {
    /// The length that each file adds for being opened.
    file_cost: u64,
    share: u64,
    /// Where the next file begins.
    position: u64,
    /// The cuts that lie ahead.
    cuts: VecDeque<u64>,
}

impl InShares {
    /// `total` is the length of all files, with their cost.
    pub fn new(total: u64, count: u64, file_cost: u64) -> Self {
        let cuts = (1..count).map(|index| share_start(total, count, index));
        Self {
            file_cost,
            share: total / count,
            position: 0,
            cuts: cuts.collect(),
        }
    }

    fn take_cut_before(&mut self, position: u64) -> Option<u64> {
        if *self.cuts.front()? >= position {
            return None;
        }
        self.cuts.pop_front()
    }

    /// Moves the cuts that lie before `margin` into the next file back to its start.
    fn begin_file(&mut self, tasks: &mut Tasks, margin: u64) {
        while self.take_cut_before(self.position + margin).is_some() {
            tasks.close();
        }
        if tasks.open.len() >= MOST_PIECES {
            tasks.close();
        }
    }
}

impl Packing for InShares {
    /// The file goes to the share that holds its middle.
    fn add_whole(&mut self, tasks: &mut Tasks, file: &FileRange) {
        let length = weight(&file.file) + self.file_cost;
        self.begin_file(tasks, length.div_ceil(2));
        tasks.push_whole(file);
        self.position += length;
    }

    fn add_divisible(&mut self, tasks: &mut Tasks, file: &FileRange) {
        let size = file.file.size;
        let length = size + self.file_cost;
        let slack = self.share / SLACK_DIVISOR;
        if length <= 2 * slack || (size < SMALL_FILE_BYTES && size <= self.share) {
            return self.add_whole(tasks, file);
        }
        self.begin_file(tasks, slack);
        let mut start = 0;
        while let Some(cut) = self.take_cut_before(self.position + length - slack) {
            let end = share_start(size, length, cut - self.position);
            if end > start {
                tasks.push_bytes(file, start, end);
            }
            tasks.close();
            start = end;
        }
        tasks.push_bytes(file, start, size);
        self.position += length;
    }
}
