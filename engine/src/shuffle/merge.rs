//! Merges sorted segments with a loser tree. Equal keys come in the segments' order.

use mapreduce_protocol::MapOutput;
use std::{collections::VecDeque, fs::File, hint::select_unpredictable, rc::Rc};

use super::prefix;
use super::run::{Blocks, RunWriter, Segment};
use crate::api::record::Shape;
use crate::{Error, Record, Result, memory::prefetch, progress::Progress};

/// Key bytes in a node. Below them are the length byte and 16 bits for the cursor's number.
const WIDTH: usize = 13;
const ENDED: u128 = u128::MAX << 16;
/// The fewest and the most segments that are merged at once.
const MIN_FAN_IN: usize = 2;
const MAX_FAN_IN: usize = 2048;
/// The memory that a cursor needs beside its block.
const CURSOR_OVERHEAD: usize = 512;

/// Decides how many segments can be open at once. Each takes a block of memory and a descriptor.
struct Budget {
    memory: usize,
    /// Every segment is charged at least this, so that the memory also bounds their number.
    least_cost: usize,
}

impl Budget {
    fn new(memory: usize) -> Self {
        // The other half of the descriptors is left to the reducer and its output.
        let descriptors = (mapreduce_process::file_limit() / 2) as usize;
        let fan_in = descriptors.clamp(MIN_FAN_IN, MAX_FAN_IN);
        Self {
            memory,
            least_cost: memory / fan_in + 1,
        }
    }

    fn cost(&self, largest_block: u32) -> usize {
        (largest_block as usize + CURSOR_OVERHEAD).max(self.least_cost)
    }

    fn total_cost(&self, segments: &[Segment]) -> usize {
        let cost = |segment: &Segment| self.cost(segment.range.largest_block);
        segments.iter().map(cost).sum()
    }

    /// Takes as many segments from the front as can be open at once.
    fn take_group(&self, segments: &mut VecDeque<Segment>) -> Vec<Segment> {
        let mut count = 0;
        let mut used = 0;
        for segment in segments.iter() {
            used += self.cost(segment.range.largest_block);
            if used > self.memory && count >= MIN_FAN_IN {
                break;
            }
            count += 1;
        }
        segments.drain(..count).collect()
    }
}

/// Merges groups of segments into runs in `file`, until what is left fits the budget or every
/// segment has had its turn. Only neighbours are merged, which keeps equal keys in order.
///
/// All runs of a pass share one file, so that they hold one descriptor however many they are.
fn merge_pass(segments: Vec<Segment>, budget: &Budget, file: File) -> Result<Vec<Segment>> {
    let file = Rc::new(file);
    let mut runs = RunWriter::new(file.clone());
    let mut total = budget.total_cost(&segments);
    let mut rest = VecDeque::from(segments);
    while total > budget.memory && rest.len() >= MIN_FAN_IN {
        let group = budget.take_group(&mut rest);
        total -= budget.total_cost(&group);
        Merge::open(group, &Progress::default())?.copy_to(&mut runs)?;
        total += budget.cost(runs.largest_block());
        runs.end_run();
    }
    let mut merged = Segment::all(&file, &runs.finish()?.runs, &MapOutput::default());
    merged.extend(rest);
    Ok(merged)
}

struct Cursor {
    blocks: Blocks,
    buffer: Vec<u8>,
    filled: usize,
    /// The current record, encoded, is `buffer[start..end]`; its bytes begin at `data`.
    start: usize,
    data: usize,
    end: usize,
    key_len: usize,
    shape: Shape,
}

impl Cursor {
    #[inline(always)]
    fn key(&self) -> &[u8] {
        &self.buffer[self.data..self.data + self.key_len]
    }
}

pub(crate) struct Merge<'a> {
    cursors: Vec<Cursor>,
    /// The loser of each match; the root is at 1.
    losers: Vec<u128>,
    winner: u128,
    repeats: bool,
    error: Option<Error>,
    progress: &'a Progress,
}

impl<'a> Merge<'a> {
    /// Merges within `memory` and the limit on open files. If the segments need more than that,
    /// groups of them are first merged into temporary files.
    pub fn new(
        mut segments: Vec<Segment>,
        memory: usize,
        temporary: impl Fn() -> Result<File>,
        progress: &'a Progress,
    ) -> Result<Self> {
        let budget = Budget::new(memory);
        while budget.total_cost(&segments) > memory && segments.len() > MIN_FAN_IN {
            segments = progress.waiting(|| merge_pass(segments, &budget, temporary()?))?;
        }
        Self::open(segments, progress)
    }

    fn open(segments: Vec<Segment>, progress: &'a Progress) -> Result<Self> {
        let cursor = |segment: Segment| {
            Ok(Cursor {
                blocks: segment.open()?,
                buffer: Vec::new(),
                filled: 0,
                start: 0,
                data: 0,
                end: 0,
                key_len: 0,
                shape: Shape::BARE,
            })
        };
        let cursors = segments
            .into_iter()
            .map(cursor)
            .collect::<Result<Vec<_>>>()?;
        let leaves = cursors.len().next_power_of_two();
        let mut merge = Self {
            cursors,
            losers: vec![ENDED; leaves],
            winner: ENDED,
            repeats: false,
            error: None,
            progress,
        };
        let mut winners = vec![ENDED; 2 * leaves];
        for index in 0..merge.cursors.len() {
            winners[leaves + index] = merge.step(index);
        }
        for node in (1..leaves).rev() {
            let (a, b) = (winners[2 * node], winners[2 * node + 1]);
            (winners[node], merge.losers[node]) = if before(&merge.cursors, a, b) {
                (a, b)
            } else {
                (b, a)
            };
        }
        merge.winner = winners[1];
        merge.error.take().map_or(Ok(merge), Err)
    }

    /// Writes all records to `run`, as one part.
    fn copy_to(mut self, run: &mut RunWriter) -> Result<()> {
        while !self.is_empty() {
            let cursor = &self.cursors[self.winner as u16 as usize];
            run.push(&cursor.buffer[cursor.start..cursor.end])?;
            self.advance();
        }
        self.finish()?;
        run.end_part()
    }

    /// Moves a cursor to its next record and returns that record's node.
    #[inline(always)]
    fn step(&mut self, index: usize) -> u128 {
        if self.cursors[index].end == self.cursors[index].filled && !self.refill(index) {
            return ENDED;
        }
        let cursor = &mut self.cursors[index];
        let (record, length) = Record::decode(&cursor.buffer[cursor.end..]);
        (cursor.start, cursor.end) = (cursor.end, cursor.end + length);
        (cursor.data, cursor.key_len, cursor.shape) =
            (cursor.end - record.data.len(), record.key_len, record.shape);
        // The processor cannot follow so many streams by itself.
        prefetch(&cursor.buffer, cursor.end + 64);
        prefetch(&cursor.buffer, cursor.end + 128);
        let (key, length) = prefix(&cursor.buffer[cursor.data..], cursor.key_len, WIDTH);
        key | length << 16 | index as u128
    }

    #[inline(never)]
    fn refill(&mut self, index: usize) -> bool {
        let cursor = &mut self.cursors[index];
        cursor.end = 0;
        cursor.filled = cursor
            .blocks
            .read(&mut cursor.buffer)
            .unwrap_or_else(|error| {
                // No later record may pass for the rest of a whole input.
                self.losers.fill(ENDED);
                self.error.get_or_insert(error);
                0
            });
        self.progress.advance(cursor.filled as u64);
        cursor.filled > 0
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.winner >= ENDED
    }

    #[inline(always)]
    pub fn current(&self) -> Record<'_> {
        let cursor = &self.cursors[self.winner as u16 as usize];
        Record {
            data: &cursor.buffer[cursor.data..cursor.end],
            key_len: cursor.key_len,
            shape: cursor.shape,
        }
    }

    /// True only if the current key equals the one before; long keys may be equal without it.
    #[inline(always)]
    pub fn repeats_key(&self) -> bool {
        self.repeats
    }

    #[inline(always)]
    pub fn advance(&mut self) {
        self.progress.tick();
        let (last, index) = (self.winner, self.winner as u16 as usize);
        let mut winner = self.step(index);
        if winner != last || goes_on(last) {
            let mut node = (self.losers.len() + index) / 2;
            while node > 0 {
                let other = self.losers[node];
                let beaten = before(&self.cursors, other, winner);
                self.losers[node] = select_unpredictable(beaten, winner, other);
                winner = select_unpredictable(beaten, other, winner);
                node /= 2;
            }
        }
        (self.winner, self.repeats) = (winner, (winner >> 16 == last >> 16) & !goes_on(last));
    }

    pub fn finish(self) -> Result<()> {
        self.error.map_or(Ok(()), Err)
    }
}

#[inline(always)]
fn goes_on(node: u128) -> bool {
    usize::from((node >> 16) as u8) == WIDTH + 1
}

#[inline(always)]
fn before(cursors: &[Cursor], a: u128, b: u128) -> bool {
    if ((a ^ b) >> 16 == 0) & goes_on(a) {
        let rest = |node: u128| (&cursors[node as u16 as usize].key()[WIDTH..], node as u16);
        return rest(a) < rest(b);
    }
    a < b
}
