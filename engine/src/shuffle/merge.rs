//! Merges sorted segments with a loser tree. Equal keys come in the segments' order.
//!
//! A loser tree is a tournament among the segments' current records, in which each match remembers
//! its loser. When the winner's segment moves on, only the matches on its way up are played again.
//!
//! Matches compare a prefix of each key. URLs and paths would all tie in it, so it is taken from
//! after the stem: the start that all keys so far have shared.

use mapreduce_memory::{CACHE_LINE, prefetch};
use mapreduce_protocol::MapOutput;
use std::{collections::VecDeque, fs::File, hint::select_unpredictable, rc::Rc};

use super::budget::{Budget, MIN_FAN_IN};
use super::prefix::Prefix;
use super::run::{BlockReader, RunWriter, Segment};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::record::{Record, Shape};

/// A cursor's current record, as it plays in the tree. Nodes compare as numbers.
///
/// ```text
/// | key prefix: 13 bytes | length: 1 byte | the cursor's index: 16 bits |
/// ```
type Node = u128;

const PREFIX_WIDTH: usize = 13;
const INDEX_BITS: u32 = 16;
/// The node of a cursor that has no more records. It loses to every other.
const ENDED: Node = Node::MAX << INDEX_BITS;
/// A shorter stem is not worth checking for each record.
const MIN_STEM: usize = 8;
/// It bounds how often the stem can shrink, which builds the tree anew.
const MAX_STEM: usize = 128;

#[inline(always)]
fn cursor_index(node: Node) -> usize {
    node as u16 as usize
}

#[inline(always)]
fn same_prefix(a: Node, b: Node) -> bool {
    (a ^ b) >> INDEX_BITS == 0
}

/// Whether the key goes on past its prefix.
#[inline(always)]
fn is_truncated(node: Node) -> bool {
    usize::from((node >> INDEX_BITS) as u8) == PREFIX_WIDTH + 1
}

/// Whether `a`'s record comes before `b`'s.
#[inline(always)]
fn beats(cursors: &[Cursor], a: Node, b: Node) -> bool {
    // `&` and not `&&`, to have one branch, which is seldom taken.
    if same_prefix(a, b) & is_truncated(a) {
        let rest = |node| {
            let index = cursor_index(node);
            (&cursors[index].key()[PREFIX_WIDTH..], index)
        };
        return rest(a) < rest(b);
    }
    a < b
}

/// A position in one segment.
struct Cursor {
    blocks: BlockReader,
    /// The current block is `buffer[..filled]`.
    buffer: Vec<u8>,
    filled: usize,
    /// The current record, encoded, is `buffer[start..end]`. Its key begins at `data`.
    start: usize,
    data: usize,
    end: usize,
    key_len: usize,
    shape: Shape,
}

impl Cursor {
    /// A cursor before the segment's first record.
    fn open(segment: Segment) -> Result<Self> {
        Ok(Self {
            blocks: segment.open()?,
            buffer: Vec::new(),
            filled: 0,
            start: 0,
            data: 0,
            end: 0,
            key_len: 0,
            shape: Shape::BARE,
        })
    }

    #[inline(always)]
    fn key(&self) -> &[u8] {
        &self.buffer[self.data..self.data + self.key_len]
    }

    #[inline(always)]
    fn has_record(&self) -> bool {
        self.filled > 0
    }
}

/// The records of some segments, in key order.
///
/// A read that fails ends the records early, and [`Self::finish`] then returns its error.
pub(crate) struct Merge<'a> {
    cursors: Vec<Cursor>,
    /// The loser of each match. The final is at 1, and match `n` follows `2n` and `2n + 1`.
    losers: Vec<Node>,
    winner: Node,
    /// Every cursor's key begins with it.
    stem: Vec<u8>,
    repeats_key: bool,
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
        let cursors = segments.into_iter().map(Cursor::open);
        let cursors = cursors.collect::<Result<Vec<_>>>()?;
        let leaves = cursors.len().next_power_of_two();
        let mut merge = Self {
            cursors,
            losers: vec![ENDED; leaves],
            winner: ENDED,
            stem: Vec::new(),
            repeats_key: false,
            error: None,
            progress,
        };
        for index in 0..merge.cursors.len() {
            merge.step(index);
        }
        if let Some(error) = merge.error.take() {
            return Err(error);
        }
        if let Some(first) = merge.cursors.iter().find(|cursor| cursor.has_record()) {
            merge.stem = first.key().iter().copied().take(MAX_STEM).collect();
        }
        merge.rebuild();
        Ok(merge)
    }

    /// Cuts the stem down to what the cursors' keys share, and builds the tree from those keys.
    #[cold]
    fn rebuild(&mut self) {
        for cursor in self.cursors.iter().filter(|cursor| cursor.has_record()) {
            let pairs = self.stem.iter().zip(cursor.key());
            let shared = pairs.take_while(|(a, b)| a == b).count();
            self.stem.truncate(shared);
        }
        if self.stem.len() < MIN_STEM {
            self.stem.clear();
        }
        self.play_all_matches();
        self.repeats_key = false;
    }

    fn play_all_matches(&mut self) {
        let leaves = self.losers.len();
        let mut winners = vec![ENDED; 2 * leaves];
        for (index, cursor) in self.cursors.iter().enumerate() {
            if cursor.has_record() {
                winners[leaves + index] = self.node(index);
            }
        }
        for position in (1..leaves).rev() {
            let mut winner = winners[2 * position];
            let mut loser = winners[2 * position + 1];
            if !beats(&self.cursors, winner, loser) {
                std::mem::swap(&mut winner, &mut loser);
            }
            winners[position] = winner;
            self.losers[position] = loser;
        }
        self.winner = winners[1];
    }

    /// Writes all records to `writer`, as one part.
    fn copy_to(mut self, writer: &mut RunWriter) -> Result<()> {
        while !self.is_empty() {
            let cursor = &self.cursors[cursor_index(self.winner)];
            writer.push(&cursor.buffer[cursor.start..cursor.end])?;
            self.advance();
        }
        self.finish()?;
        writer.end_part()
    }

    /// Moves a cursor to its next record, and says whether there was one.
    #[inline(always)]
    fn step(&mut self, index: usize) -> bool {
        if self.cursors[index].end == self.cursors[index].filled && !self.refill(index) {
            return false;
        }
        let cursor = &mut self.cursors[index];
        let (record, length) = Record::decode(&cursor.buffer[cursor.end..]);
        cursor.start = cursor.end;
        cursor.end += length;
        cursor.data = cursor.end - record.data.len();
        cursor.key_len = record.key_len;
        cursor.shape = record.shape;
        // The processor cannot follow so many streams by itself.
        prefetch(&cursor.buffer, cursor.end + CACHE_LINE);
        prefetch(&cursor.buffer, cursor.end + 2 * CACHE_LINE);
        true
    }

    /// The node of a cursor's record, whose key must begin with the stem.
    #[inline(always)]
    fn node(&self, index: usize) -> Node {
        let cursor = &self.cursors[index];
        let after_stem = &cursor.buffer[cursor.data + self.stem.len()..];
        let prefix = Prefix::new(after_stem, cursor.key_len - self.stem.len(), PREFIX_WIDTH);
        prefix.bytes | prefix.length << INDEX_BITS | index as Node
    }

    /// Reads a cursor's next block, and says whether there was one.
    #[inline(never)]
    fn refill(&mut self, index: usize) -> bool {
        let cursor = &mut self.cursors[index];
        cursor.end = 0;
        cursor.filled = match cursor.blocks.read(&mut cursor.buffer) {
            Ok(length) => length,
            Err(error) => {
                // The whole merge ends here, so that no reducer sees records with a gap in them.
                self.losers.fill(ENDED);
                self.error.get_or_insert(error);
                0
            }
        };
        self.progress.advance(cursor.filled as u64);
        cursor.has_record()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.winner >= ENDED
    }

    /// The smallest record. The merge must not be empty.
    #[inline(always)]
    pub fn current(&self) -> Record<'_> {
        let cursor = &self.cursors[cursor_index(self.winner)];
        Record {
            data: &cursor.buffer[cursor.data..cursor.end],
            key_len: cursor.key_len,
            shape: cursor.shape,
        }
    }

    /// True only if the current key equals the one before. Keys may be equal without it.
    #[inline(always)]
    pub fn repeats_key(&self) -> bool {
        self.repeats_key
    }

    /// Moves past the current record.
    #[inline(always)]
    pub fn advance(&mut self) {
        self.progress.tick();
        let last = self.winner;
        let index = cursor_index(last);
        let mut winner = ENDED;
        if self.step(index) {
            if !self.stem.is_empty() && !self.cursors[index].key().starts_with(&self.stem) {
                return self.rebuild();
            }
            winner = self.node(index);
        }
        // The same key from the same cursor would win every match again.
        if winner != last || is_truncated(last) {
            let mut position = (self.losers.len() + index) / 2;
            while position > 0 {
                let rival = self.losers[position];
                let beaten = beats(&self.cursors, rival, winner);
                self.losers[position] = select_unpredictable(beaten, winner, rival);
                winner = select_unpredictable(beaten, rival, winner);
                position /= 2;
            }
        }
        self.winner = winner;
        self.repeats_key = same_prefix(winner, last) & !is_truncated(last);
    }

    /// The reason that the records ended early, if they did.
    pub fn finish(self) -> Result<()> {
        self.error.map_or(Ok(()), Err)
    }
}

/// Merges groups of segments into runs in `file`, until what is left fits the budget or every
/// segment has had its turn. Only neighbours are merged, which keeps equal keys in order.
///
/// All runs of a pass share one file, so that they hold one descriptor however many they are.
fn merge_pass(segments: Vec<Segment>, budget: &Budget, file: File) -> Result<Vec<Segment>> {
    let file = Rc::new(file);
    let mut writer = RunWriter::new(file.clone());
    let mut total = budget.total_cost(&segments);
    let mut rest = VecDeque::from(segments);
    while total > budget.memory && rest.len() >= MIN_FAN_IN {
        let group = budget.take_group(&mut rest);
        total -= budget.total_cost(&group);
        Merge::open(group, &Progress::default())?.copy_to(&mut writer)?;
        total += budget.cost(writer.largest_block());
        writer.end_run();
    }
    let mut merged = Segment::all(&file, &writer.finish()?.runs, &MapOutput::default());
    merged.extend(rest);
    Ok(merged)
}
