//! Reads compressed files that were joined end to end, for decoders that stop after the first.

use std::io::{self, BufRead, Read};

pub(super) struct Members<R, D> {
    /// None after the last member.
    decoder: Option<D>,
    open: fn(R) -> D,
    close: fn(D) -> R,
}

impl<R, D> Members<R, D> {
    pub fn new(packed: R, open: fn(R) -> D, close: fn(D) -> R) -> Self {
        Self {
            decoder: Some(open(packed)),
            open,
            close,
        }
    }
}

impl<R: BufRead, D: Read> Read for Members<R, D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(mut decoder) = self.decoder.take() {
            let read = decoder.read(buffer);
            if !matches!(read, Ok(0)) || buffer.is_empty() {
                self.decoder = Some(decoder);
                return read;
            }
            let mut rest = (self.close)(decoder);
            if !rest.fill_buf()?.is_empty() {
                self.decoder = Some((self.open)(rest));
            }
        }
        Ok(0)
    }
}

/// Fails at the end of its bytes. The LZ4 decoder takes an end between two blocks for a proper one.
pub(super) struct Unending<R>(pub R);

impl<R: Read> Read for Unending<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() => Err(io::Error::other("it ends inside a frame")),
            count => Ok(count),
        }
    }
}
