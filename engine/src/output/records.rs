//! From records to a part's files: each record is put in the output's format.

use anyhow::ensure;
use mapreduce_job::OutputFormat;
use mapreduce_protocol::Staged;
use std::io::Write;
use std::sync::Arc;

use super::files::{OutputFile, PartFiles};
use crate::error::{Result, quote};
use crate::keys::KeyFormat;
use crate::progress::Progress;
use crate::record::RecordSlices;
use crate::records_file;

/// How much is gathered for one write. In a `Records` file it is also the size of a block.
const BUFFER_BYTES: usize = 64 << 10;
/// A file of `partSize` takes at least about this many writes, so it overshoots only a little.
const WRITES_IN_FILE: u64 = 16;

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
            OutputFormat::Csv | OutputFormat::Json | OutputFormat::Parquet => {
                unreachable!("only a stage that knows its columns has such a format")
            }
            OutputFormat::Custom => unreachable!("a valid Custom output has a writer"),
        }
    }
}

pub(crate) struct RecordsWriter {
    format: Format,
    files: PartFiles,
    /// None once a file has reached `part_size`, until there is more to write.
    file: Option<OutputFile>,
    part_size: u64,
    buffer: Vec<u8>,
    buffer_limit: usize,
    progress: Arc<Progress>,
}

impl RecordsWriter {
    pub fn new(
        format: Format,
        mut files: PartFiles,
        part_size: Option<u64>,
        progress: Arc<Progress>,
    ) -> Result<Self> {
        let part_size = part_size.unwrap_or(u64::MAX);
        Ok(Self {
            format,
            file: Some(files.begin("")?),
            files,
            part_size,
            buffer: Vec::new(),
            buffer_limit: (part_size / WRITES_IN_FILE).clamp(1, BUFFER_BYTES as u64) as usize,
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
        if self.buffer.len() >= self.buffer_limit {
            self.flush()
        } else {
            Ok(())
        }
    }

    #[inline(never)]
    fn flush(&mut self) -> Result<()> {
        self.progress.clone().waiting(|| {
            let mut file = match self.file.take() {
                Some(file) => file,
                None => self.files.begin("")?,
            };
            self.write_buffer(&mut file)?;
            if file.size() >= self.part_size {
                return self.end_file(file);
            }
            self.file = Some(file);
            Ok(())
        })
    }

    fn write_buffer(&mut self, file: &mut OutputFile) -> Result<()> {
        if let Format::Records { written, .. } = &mut self.format {
            let lead = records_file::lead(*written, &self.buffer);
            *written += (lead.len() + self.buffer.len()) as u64;
            file.write_all(&lead)?;
        }
        file.write_all(&self.buffer)?;
        self.buffer.clear();
        Ok(())
    }

    fn end_file(&mut self, mut file: OutputFile) -> Result<()> {
        // The buffer is empty, and an empty block is what ends a `Records` file.
        self.write_buffer(&mut file)?;
        if let Format::Records { written, .. } = &mut self.format {
            *written = 0;
        }
        self.files.end(file)
    }

    pub fn finish(mut self) -> Result<Vec<Staged>> {
        if let Format::Custom(writer) = &mut self.format {
            writer.finish(&mut self.buffer)?;
        }
        if !self.buffer.is_empty() {
            self.flush()?;
        }
        self.progress.clone().waiting(|| {
            if let Some(file) = self.file.take() {
                self.end_file(file)?;
            }
            self.files.finish()
        })
    }
}
