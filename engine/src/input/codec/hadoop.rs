//! The framing that Hadoop puts around Snappy and LZ4.
//!
//! A block is the length of its content, and then compressed chunks, each after its own length.

use std::io::{self, BufRead, Cursor, Read};

/// Hadoop's chunks have 256 KiB by default. A damaged length must not fill the memory.
const MOST_CHUNK_BYTES: usize = 16 << 20;

/// Decompresses a chunk into the given room, and returns the length of its content.
type Decompress = fn(&[u8], &mut [u8]) -> io::Result<usize>;

pub(super) struct Blocks<R> {
    packed: R,
    decompress: Decompress,
    /// How much of the current block's content is in chunks that are not yet read.
    left_in_block: usize,
    chunk: Vec<u8>,
    content: Cursor<Vec<u8>>,
}

impl<R: BufRead> Blocks<R> {
    pub fn new(packed: R, decompress: Decompress) -> Self {
        Self {
            packed,
            decompress,
            left_in_block: 0,
            chunk: Vec::new(),
            content: Cursor::default(),
        }
    }

    fn read_length(&mut self) -> io::Result<usize> {
        let mut bytes = [0; 4];
        self.packed.read_exact(&mut bytes)?;
        Ok(u32::from_be_bytes(bytes) as usize)
    }

    /// False at the end of the file.
    fn read_chunk(&mut self) -> io::Result<bool> {
        while self.left_in_block == 0 {
            if self.packed.fill_buf()?.is_empty() {
                return Ok(false);
            }
            self.left_in_block = self.read_length()?;
        }
        let length = self.read_length()?;
        if length > MOST_CHUNK_BYTES {
            return Err(io::Error::other("it does not have Hadoop's blocks"));
        }
        self.chunk.resize(length, 0);
        self.packed.read_exact(&mut self.chunk)?;

        self.content.set_position(0);
        let content = self.content.get_mut();
        content.resize(self.left_in_block.min(MOST_CHUNK_BYTES), 0);
        let count = (self.decompress)(&self.chunk, content)?;
        content.truncate(count);
        self.left_in_block -= count;
        Ok(true)
    }
}

impl<R: BufRead> Read for Blocks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.content.fill_buf()?.is_empty() {
            if !self.read_chunk()? {
                return Ok(0);
            }
        }
        self.content.read(buffer)
    }
}
