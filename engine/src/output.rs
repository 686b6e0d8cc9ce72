//! From records to a staged part: each is put in the output's format, then compressed and uploaded.

use anyhow::ensure;
use mapreduce_job::{Compression, OutputFormat};
use mapreduce_protocol::Staged;
use mapreduce_storage::Upload;
use std::io::{self, Write};
use std::sync::Arc;

use crate::error::{Result, quote};
use crate::keys::KeyFormat;
use crate::progress::Progress;
use crate::record::RecordSlices;
use crate::records_file;

/// How much is gathered for one write. In a `Records` file it is also the size of a block.
const BUFFER_BYTES: usize = 64 << 10;

/// Encodes an output of the format `Custom`. The engine compresses, stages and commits the bytes.
pub trait Writer {
    /// Appends one record.
    fn write(&mut self, key: &[u8], value: &[u8], out: &mut Vec<u8>) -> Result<()>;

    /// Appends what ends a part.
    fn finish(&mut self, _out: &mut Vec<u8>) -> Result<()> {
        Ok(())
    }
}

/// Which records of a `Records` file are stored as the lines that `Lines` would write. The reader
/// cuts those by its own `key` settings. All others keep their key and value, which may be binary.
#[derive(Clone, Copy)]
pub(crate) enum AsLines {
    /// The step has the default `key` settings, so a reader can make the line itself.
    None,
    /// The step's keys are text, and one with a tab in it would be cut there.
    WithTabInKey,
    /// Only this step knows how its keys and values are joined.
    All,
}

impl AsLines {
    #[inline(always)]
    fn includes(self, record: RecordSlices) -> bool {
        match self {
            Self::None => false,
            Self::WithTabInKey => record.key().contains(&b'\t'),
            Self::All => true,
        }
    }
}

pub(crate) enum Format {
    Lines,
    /// The size that the first record set.
    Fixed(Option<usize>),
    Records {
        /// The bytes of the file so far.
        written: u64,
        as_lines: AsLines,
        /// Room to make a record a line.
        line: Vec<u8>,
    },
    Custom(Box<dyn Writer>),
}

impl Format {
    pub fn built_in(format: OutputFormat, as_lines: AsLines) -> Self {
        match format {
            OutputFormat::Fixed => Self::Fixed(None),
            OutputFormat::Records => Self::Records {
                written: 0,
                as_lines,
                line: Vec::new(),
            },
            OutputFormat::Lines => Self::Lines,
            OutputFormat::Csv | OutputFormat::Json | OutputFormat::Parquet => todo!(),
            OutputFormat::Custom => unreachable!("a valid Custom output has a writer"),
        }
    }
}

enum Encoder {
    Plain(Box<dyn Upload>),
    Gzip(flate2::write::GzEncoder<Box<dyn Upload>>),
    Zstd(zstd::Encoder<'static, Box<dyn Upload>>),
}

impl Encoder {
    fn new(compression: Option<Compression>, upload: Box<dyn Upload>) -> io::Result<Self> {
        match compression {
            None => Ok(Self::Plain(upload)),
            Some(Compression::Gzip) => {
                let level = flate2::Compression::default();
                Ok(Self::Gzip(flate2::write::GzEncoder::new(upload, level)))
            }
            Some(Compression::Zstd) => {
                let mut encoder = zstd::Encoder::new(upload, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Ok(Self::Zstd(encoder))
            }
        }
    }

    fn finish(self) -> Result<Staged> {
        let upload = match self {
            Self::Plain(upload) => upload,
            Self::Gzip(encoder) => encoder.finish()?,
            Self::Zstd(encoder) => encoder.finish()?,
        };
        Ok(upload.finish()?)
    }
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Plain(upload) => upload.write_all(bytes),
            Self::Gzip(encoder) => encoder.write_all(bytes),
            Self::Zstd(encoder) => encoder.write_all(bytes),
        }
    }
}

/// Takes the output of a probe.
pub(crate) struct Discard;

impl Write for Discard {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Upload for Discard {
    fn finish(self: Box<Self>) -> mapreduce_storage::Result<Staged> {
        Ok(Staged::default())
    }
}

pub(crate) struct PartWriter {
    format: Format,
    encoder: Encoder,
    buffer: Vec<u8>,
    progress: Arc<Progress>,
}

impl PartWriter {
    pub fn new(
        format: Format,
        compression: Option<Compression>,
        upload: Box<dyn Upload>,
        progress: Arc<Progress>,
    ) -> Result<Self> {
        Ok(Self {
            format,
            encoder: Encoder::new(compression, upload)?,
            buffer: Vec::new(),
            progress,
        })
    }

    #[inline(always)]
    pub fn push(&mut self, record: RecordSlices, keys: &KeyFormat) -> Result<()> {
        match &mut self.format {
            Format::Lines => keys.write_line(record, &mut self.buffer)?,
            Format::Records { as_lines, line, .. }
                if as_lines.includes(record) && !keys.is_own_line(record) =>
            {
                line.clear();
                match keys.write_line(record, line) {
                    Ok(()) => {
                        let without_ending = &line[..line.len() - 1];
                        keys.cut(without_ending).slices().encode(&mut self.buffer);
                    }
                    // It holds a line break, so it is binary.
                    Err(_) => record.encode(&mut self.buffer),
                }
            }
            Format::Records { .. } => record.encode(&mut self.buffer),
            Format::Fixed(size) => {
                let size = *size.get_or_insert(record.len());
                ensure!(
                    record.len() == size,
                    "the format Fixed needs records of one size, \
                     but the key {} has one of {} bytes after one of {size}",
                    quote(record.key()),
                    record.len()
                );
                record.copy_to(&mut self.buffer);
            }
            Format::Custom(writer) => {
                writer.write(record.key(), record.value(), &mut self.buffer)?
            }
        }
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush()
        } else {
            Ok(())
        }
    }

    /// Whether the format takes rows in batches. Any other gets each as a line of JSON.
    #[cfg(feature = "rows")]
    pub fn takes_rows(&self) -> bool {
        false
    }

    #[cfg(feature = "rows")]
    pub fn push_rows(&mut self, _rows: &arrow_array::RecordBatch) -> Result<()> {
        todo!()
    }

    #[inline(never)]
    fn flush(&mut self) -> Result<()> {
        self.progress.waiting(|| {
            if let Format::Records { written, .. } = &mut self.format {
                let lead = records_file::lead(*written, &self.buffer);
                *written += (lead.len() + self.buffer.len()) as u64;
                self.encoder.write(&lead)?;
            }
            self.encoder.write(&self.buffer)
        })?;
        self.buffer.clear();
        Ok(())
    }

    pub fn finish(mut self) -> Result<Staged> {
        match &mut self.format {
            Format::Custom(writer) => writer.finish(&mut self.buffer)?,
            // The flush below then writes the empty block that ends the file.
            Format::Records { .. } if !self.buffer.is_empty() => self.flush()?,
            _ => {}
        }
        self.flush()?;
        self.progress.waiting(|| self.encoder.finish())
    }
}
