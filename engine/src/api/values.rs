//! One key's records, streamed from the merge.

use std::{fmt::Display, str::FromStr};

use crate::error::Result;
use crate::filter::{Filter, Verdict};
use crate::keys::KeyFormat;
use crate::record::Record;
use crate::shuffle::merge::Merge;

/// The records of one reduce call: in key order, then in input order.
///
/// There may be more than fit in memory.
pub struct Values<'a> {
    merge: Merge<'a>,
    keys: &'a KeyFormat,
    filter: &'a mut Filter,
    /// What the current group's records share.
    group: Vec<u8>,
    /// How many groups have begun.
    groups: u64,
    head: Head,
}

/// What is known of the merge's current record.
#[derive(Clone, Copy, PartialEq)]
enum Head {
    /// Nothing yet.
    Unseen,
    /// It begins the current group and has not been handed out.
    First,
    /// It has been handed out.
    Taken,
    /// It begins the next group.
    NextGroup,
    /// There is none.
    End,
    /// It is to be handed out as a group of its own, and the merge stays at it.
    Alone,
    /// It has been handed out in that way.
    AloneTaken,
}

impl<'a> Values<'a> {
    pub(crate) fn new(merge: Merge<'a>, keys: &'a KeyFormat, filter: &'a mut Filter) -> Self {
        Self {
            merge,
            keys,
            filter,
            group: Vec::new(),
            groups: 0,
            head: Head::Unseen,
        }
    }

    /// The group's next record. With `key.groupFields`, its key is the whole key.
    #[inline(always)]
    #[expect(
        clippy::should_implement_trait,
        reason = "a record lives only until the next call"
    )]
    pub fn next(&mut self) -> Option<Record<'_>> {
        if self.head == Head::Taken {
            self.merge.advance();
            if !self.skip_filtered() {
                self.head = Head::End;
            } else if self.merge.repeats_key() && !self.filter.is_active() {
                return Some(self.current());
            } else if !same(self.keys.group_identity(self.merge.current()), &self.group) {
                self.head = Head::NextGroup;
            }
        }
        if !matches!(self.head, Head::First | Head::Taken) {
            if self.head == Head::Alone {
                return self.take_alone();
            }
            return None;
        }
        self.head = Head::Taken;
        Some(self.current())
    }

    /// The values as an iterator of numbers, or of anything else that parses from text.
    pub fn parsed<T: FromStr<Err: Display>>(
        &mut self,
    ) -> impl Iterator<Item = Result<T>> + use<'_, 'a, T> {
        std::iter::from_fn(|| self.next().map(|record| record.parse()))
    }

    #[inline(always)]
    fn current(&self) -> Record<'_> {
        self.keys.unwrap(self.merge.current())
    }

    /// Moves past records that are left out, and says whether one remains.
    #[inline(always)]
    fn skip_filtered(&mut self) -> bool {
        while self.filter.is_active() && !self.merge.is_empty() {
            let record = self.keys.unwrap(self.merge.current());
            match self.filter.judge(record, "the reduce's input", None) {
                Verdict::Keep => return true,
                Verdict::Drop => self.merge.advance(),
                Verdict::Stop => return false,
            }
        }
        !self.merge.is_empty()
    }

    /// Moves to the next group and copies its key, if there is one.
    #[doc(hidden)]
    #[inline]
    pub fn next_group(&mut self, key: &mut Vec<u8>) -> bool {
        // Skips what the reducer left unread.
        while self.next().is_some() {}
        if self.head == Head::End {
            return false;
        }
        if self.head == Head::Unseen && !self.skip_filtered() {
            return false;
        }
        let first = self.merge.current();
        self.group.clear();
        self.group
            .extend_from_slice(self.keys.group_identity(first));
        key.clear();
        key.extend_from_slice(self.keys.group(self.keys.unwrap(first).key()));
        self.head = Head::First;
        self.groups += 1;
        true
    }

    /// Hands over all records, for a reducer that finds its groups by itself.
    #[cfg(feature = "rows")]
    #[inline]
    pub(crate) fn for_each_ungrouped(
        &mut self,
        mut take: impl FnMut(Record) -> Result<()>,
    ) -> Result<()> {
        while !self.merge.is_empty() {
            take(self.merge.current())?;
            self.merge.advance();
        }
        Ok(())
    }

    /// Such a reducer also counts its groups.
    #[cfg(feature = "rows")]
    pub(crate) fn set_group_count(&mut self, groups: u64) {
        self.groups = groups;
    }

    /// The number of groups, or the reason that the records ended early.
    pub(crate) fn finish(self) -> Result<u64> {
        self.merge.finish().map(|()| self.groups)
    }
}

/// For the search for bad records. The filter must be active, since it numbers the records.
impl Values<'_> {
    /// The number of the merge's current record. At the end, it is the number of records.
    pub(crate) fn number(&self) -> u64 {
        match self.head {
            Head::Unseen | Head::End => self.filter.seen,
            _ => self.filter.seen - 1,
        }
    }

    /// Lets the next group begin after the current record. False if the group was over already.
    pub(crate) fn end_group_early(&mut self) -> bool {
        if matches!(self.head, Head::NextGroup | Head::End) {
            return false;
        }
        self.step();
        true
    }

    /// Moves on to the record with this number. False if the filter leaves it out.
    pub(crate) fn seek(&mut self, number: u64) -> bool {
        while self.head == Head::Unseen || (self.head != Head::End && self.number() < number) {
            self.step();
        }
        self.head != Head::End && self.number() == number
    }

    /// Makes the current record a group of its own, as often as asked, and returns its key.
    pub(crate) fn offer_alone(&mut self) -> Vec<u8> {
        self.head = Head::Alone;
        self.keys.group(self.current().key()).to_vec()
    }

    #[cold]
    fn take_alone(&mut self) -> Option<Record<'_>> {
        self.head = Head::AloneTaken;
        Some(self.current())
    }

    fn step(&mut self) {
        if self.head != Head::Unseen {
            self.merge.advance();
        }
        self.head = if self.skip_filtered() {
            Head::NextGroup
        } else {
            Head::End
        };
    }
}

/// Neighbours in sorted order mostly differ near their end, so this seldom calls `memcmp` in vain.
#[inline(always)]
fn same(a: &[u8], b: &[u8]) -> bool {
    a.last() == b.last() && a == b
}
