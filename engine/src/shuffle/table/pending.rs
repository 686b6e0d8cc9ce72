//! Records on their way into a table, which looks them up a batch at a time.

use super::key::Key;

/// A place in a batch fits in a byte.
pub(super) const BATCH: usize = 256;
const BATCH_BYTES: usize = 64 << 10;

/// A value that was not emitted as an integer.
#[derive(Clone, Copy)]
struct Text {
    start: u32,
    end: u32,
    /// Its record's offset in the input.
    position: u64,
}

pub(crate) struct Pending {
    keys: [Key; BATCH],
    integers: [i64; BATCH],
    /// Filled up to the last text value.
    texts: Vec<Option<Text>>,
    count: usize,
    /// Long keys and text values.
    pub(super) bytes: Vec<u8>,
}

impl Default for Pending {
    fn default() -> Self {
        Self {
            keys: [Key::default(); BATCH],
            integers: [0; BATCH],
            texts: Vec::new(),
            count: 0,
            bytes: Vec::new(),
        }
    }
}

impl Pending {
    /// Returns whether the batch is now full.
    #[inline(always)]
    pub fn push_int(&mut self, key: &[u8], block: &[u8], value: i64) -> bool {
        self.integers[self.count % BATCH] = value;
        self.push(key, block)
    }

    #[inline(always)]
    pub fn push_bytes(&mut self, key: &[u8], block: &[u8], value: &[u8], position: u64) -> bool {
        let start = self.bytes.len() as u32;
        self.bytes.extend_from_slice(value);
        if self.texts.len() < self.count {
            self.texts.resize(self.count, None);
        }
        self.texts.push(Some(Text {
            start,
            end: self.bytes.len() as u32,
            position,
        }));
        self.push(key, block) || self.bytes.len() > BATCH_BYTES
    }

    #[inline(always)]
    fn push(&mut self, key: &[u8], block: &[u8]) -> bool {
        match Key::short_within(key, block) {
            Some(key) => self.add(key),
            None => self.push_other(key),
        }
    }

    #[inline(never)]
    fn push_other(&mut self, key: &[u8]) -> bool {
        let key = Key::new(key, &mut self.bytes);
        self.add(key) || self.bytes.len() > BATCH_BYTES
    }

    #[inline(always)]
    fn add(&mut self, key: Key) -> bool {
        self.keys[self.count % BATCH] = key;
        self.count += 1;
        self.count == BATCH
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.count
    }

    pub fn clear(&mut self) {
        self.count = 0;
        self.texts.clear();
        self.bytes.clear();
    }

    #[inline(always)]
    pub(super) fn keys(&self) -> &[Key] {
        &self.keys[..self.count]
    }

    #[inline(always)]
    pub(super) fn has_text(&self) -> bool {
        !self.texts.is_empty()
    }

    /// The value at a place that has no [`Self::text`].
    #[inline(always)]
    pub(super) fn integer(&self, at: usize) -> i64 {
        self.integers[at % BATCH]
    }

    /// The value at a place, and its record's offset in the input.
    #[inline(always)]
    pub(super) fn text(&self, at: usize) -> Option<(&[u8], u64)> {
        let text = (*self.texts.get(at)?)?;
        Some((
            &self.bytes[text.start as usize..text.end as usize],
            text.position,
        ))
    }
}
