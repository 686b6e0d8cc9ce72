//! What the first bytes of a file say about its format.

use crate::error::{Result, bad_file};
use crate::records_file;

/// How many bytes tell all the formats below apart.
pub(super) const BYTES: usize = 8;
pub(super) const UTF8_BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Refuses a file that is plainly not text, and says what to do about it.
pub(super) fn check_text(url: &str, start: &[u8]) -> Result<()> {
    let why = match start {
        // A byte order mark, or ASCII with a zero beside each character.
        [0xff, 0xfe, ..]
        | [0xfe, 0xff, ..]
        | [0, 0, 0xfe, 0xff, ..]
        | [1..=126, 0, 1..=126, 0, 1..=126, 0, ..]
        | [0, 1..=126, 0, 1..=126, 0, 1..=126, ..] => {
            "is UTF-16 or UTF-32; save it as UTF-8, or convert it with iconv -f UTF-16 -t UTF-8"
        }
        [0x1f, 0x8b, 8, ..] => "holds gzip data; its name must end in .gz",
        [0x28, 0xb5, 0x2f, 0xfd, ..] => "holds zstd data; its name must end in .zst",
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', ..] => {
            "holds bzip2 data; its name must end in .bz2"
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] | [4, 0x22, 0x4d, 0x18, ..] => {
            "is compressed with xz or lz4; use gzip, zstd or bzip2"
        }
        [b'P', b'K', 3, 4, ..] => {
            "is a zip archive or a spreadsheet, not text; unpack it, or save it as CSV"
        }
        [b'P', b'A', b'R', b'1', 0x15, ..] => {
            "is a Parquet file, not text; export it as CSV or JSON Lines"
        }
        _ if start.starts_with(records_file::MAGIC) => {
            "holds binary records; read it with format: Records"
        }
        _ => return Ok(()),
    };
    Err(bad_file(url, why))
}
