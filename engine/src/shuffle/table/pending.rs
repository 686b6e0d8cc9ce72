//! Records on their way into a table, which looks many up at a time.

use super::key::Key;

/// The most records. A position among them fits in a byte.
pub(crate) const CAPACITY: usize = 256;
/// With more bytes of long keys and text values than this, the buffer counts as full.
const MAX_BYTES: usize = 64 << 10;

/// A value that was not emitted as an integer.
#[derive(Clone, Copy)]
struct Text {
    /// Its bytes are `Pending::bytes[start..end]`.
    start: u32,
    end: u32,
    /// Its record's offset in the input.
    offset: u64,
}

/// A buffer of records. Each `push` method returns whether it is now full.
///
/// Positions are taken modulo the capacity only to spare bounds checks.
pub(crate) struct Pending {
    keys: [Key; CAPACITY],
    integers: [i64; CAPACITY],
    /// Filled up to the last text value.
    texts: Vec<Option<Text>>,
    count: usize,
    /// Long keys and text values.
    pub bytes: Vec<u8>,
}

impl Default for Pending {
    fn default() -> Self {
        Self {
            keys: [Key::default(); CAPACITY],
            integers: [0; CAPACITY],
            texts: Vec::new(),
            count: 0,
            bytes: Vec::new(),
        }
    }
}

impl Pending {
    /// `block` is the input in hand, within which the key may lie.
    #[inline(always)]
    pub fn push_int(&mut self, key: &[u8], block: &[u8], value: i64) -> bool {
        self.integers[self.count % CAPACITY] = value;
        self.push(key, block)
    }

    #[inline(always)]
    pub fn push_bytes(&mut self, key: &[u8], block: &[u8], value: &[u8], offset: u64) -> bool {
        let start = self.bytes.len() as u32;
        self.bytes.extend_from_slice(value);
        if self.texts.len() < self.count {
            self.texts.resize(self.count, None);
        }
        self.texts.push(Some(Text {
            start,
            end: self.bytes.len() as u32,
            offset,
        }));
        self.push(key, block) || self.bytes.len() > MAX_BYTES
    }

    #[inline(always)]
    fn push(&mut self, key: &[u8], block: &[u8]) -> bool {
        match Key::short_within(key, block) {
            Some(key) => self.add(key),
            None => self.push_other(key),
        }
    }

    /// Pushes a key that is long, or that lies outside the input.
    #[inline(never)]
    fn push_other(&mut self, key: &[u8]) -> bool {
        let key = Key::new(key, &mut self.bytes);
        self.add(key) || self.bytes.len() > MAX_BYTES
    }

    #[inline(always)]
    fn add(&mut self, key: Key) -> bool {
        self.keys[self.count % CAPACITY] = key;
        self.count += 1;
        self.count == CAPACITY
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
    pub fn keys(&self) -> &[Key] {
        &self.keys[..self.count]
    }

    #[inline(always)]
    pub fn has_text(&self) -> bool {
        !self.texts.is_empty()
    }

    /// The value at a position that has no [`Self::text`].
    #[inline(always)]
    pub fn integer(&self, position: usize) -> i64 {
        self.integers[position % CAPACITY]
    }

    /// The value at a position, and its record's offset in the input.
    #[inline(always)]
    pub fn text(&self, position: usize) -> Option<(&[u8], u64)> {
        let text = (*self.texts.get(position)?)?;
        let value = &self.bytes[text.start as usize..text.end as usize];
        Some((value, text.offset))
    }
}
