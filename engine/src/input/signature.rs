//! What the first bytes of a file say about its format.

use mapreduce_job::Codec;

use crate::error::{Result, bad_file};
use crate::records_file;

/// How many bytes tell all the formats below apart.
pub(super) const BYTES: usize = 512;
pub(super) const UTF8_BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// Where a tar archive has its signature.
const TAR_OFFSET: usize = 257;
/// An ORC file has a control character within this many bytes, unlike a text about ORCHIDS.
const ORC_BYTES: usize = 16;

pub(super) fn has_utf16_byte_order_mark(start: &[u8]) -> bool {
    let is_utf32 = start.starts_with(&[0xff, 0xfe, 0, 0]);
    matches!(start, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) && !is_utf32
}

/// Refuses a file that is plainly not text, and says what to do about it.
pub(super) fn check_text(url: &str, start: &[u8]) -> Result<()> {
    let why = match start {
        _ if is_tar(start) => "is a tar archive, not text; unpack it",
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            "is UTF-32; convert it with iconv -f UTF-32 -t UTF-8"
        }
        // ASCII with a zero beside each character.
        [1..=126, 0, 1..=126, 0, 1..=126, 0, ..] => {
            "is UTF-16 with no byte order mark; set encoding: utf-16le"
        }
        [0, 1..=126, 0, 1..=126, 0, 1..=126, ..] => {
            "is UTF-16 with no byte order mark; set encoding: utf-16be"
        }
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            "is a zip archive or a spreadsheet, not text; unpack it, or save it as CSV"
        }
        [b'7', b'z', 0xbc, 0xaf, ..] => "is a 7z archive, not text; unpack it",
        [0x89, b'L', b'Z', b'O', 0, ..] => "is compressed with LZO; unpack it with lzop -d",
        [b'P', b'A', b'R', b'1', 0x15, ..] => {
            "is a Parquet file, not text; read it with format: Parquet"
        }
        [b'S', b'E', b'Q', 1..=6, ..] => {
            "is a Hadoop SequenceFile, not text; export it with hadoop fs -text"
        }
        [b'O', b'b', b'j', 1, ..] => "is an Avro file, not text; export it as Parquet or JSON",
        [b'O', b'R', b'C', rest @ ..] if rest.iter().take(ORC_BYTES).any(|byte| *byte < b'\t') => {
            "is an ORC file, not text; export it as Parquet"
        }
        _ if start.starts_with(b"ARROW1\0\0") => "is an Arrow file, not text; export it as Parquet",
        _ if start.starts_with(records_file::MAGIC) => {
            "holds binary records; read it with format: Records"
        }
        _ if Codec::of_content(start).is_some() => "is compressed several times over; unpack it",
        _ => return Ok(()),
    };
    Err(bad_file(url, why))
}

fn is_tar(start: &[u8]) -> bool {
    let signature = start.get(TAR_OFFSET..).unwrap_or(&[]);
    signature.starts_with(b"ustar\0") || signature.starts_with(b"ustar  \0")
}
