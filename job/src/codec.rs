//! How input files are compressed.

/// How an input file is compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the formats' names")]
pub enum Codec {
    Gzip,
    Zstd,
    Bzip2,
    Xz,
    Lzma,
    Deflate,
    Snappy,
    Lz4,
}

/// Whether a file that begins with these bytes has a certain codec.
type Signature = fn(&[u8]) -> bool;

/// Each codec's suffixes, and its signature if it has one that no text begins with.
const CODECS: [(Codec, &[&str], Signature); 8] = [
    (Codec::Gzip, &["gz", "gzip", "tgz"], |start| {
        start.starts_with(b"\x1f\x8b\x08")
    }),
    (Codec::Zstd, &["zst", "zstd"], |start| {
        start.starts_with(b"\x28\xb5\x2f\xfd")
    }),
    (Codec::Bzip2, &["bz2"], |start| {
        matches!(start, [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', ..])
    }),
    (Codec::Xz, &["xz"], |start| start.starts_with(b"\xfd7zXZ\0")),
    (Codec::Lzma, &["lzma"], |start| {
        start.starts_with(b"\x5d\0\0")
    }),
    (Codec::Deflate, &["deflate"], |_| false),
    (Codec::Snappy, &["snappy", "sz"], |start| {
        start.starts_with(b"\xff\x06\0\0sNaPpY")
    }),
    (Codec::Lz4, &["lz4"], |start| {
        start.starts_with(b"\x04\x22\x4d\x18")
    }),
];

impl Codec {
    /// How many of a file's first bytes [`Self::of_content`] needs.
    pub const SIGNATURE_BYTES: usize = 10;

    /// The compression that a file's name shows.
    pub fn of(url: &str) -> Option<Self> {
        let suffix = url.rsplit_once('.')?.1;
        let is_suffix = |known: &&str| suffix.eq_ignore_ascii_case(known);
        let (codec, ..) = CODECS
            .iter()
            .find(|(_, suffixes, _)| suffixes.iter().any(is_suffix))?;
        Some(*codec)
    }

    /// The compression that a file's first bytes show.
    pub fn of_content(start: &[u8]) -> Option<Self> {
        let (codec, ..) = CODECS
            .iter()
            .find(|(.., is_signature)| is_signature(start))?;
        Some(*codec)
    }
}
