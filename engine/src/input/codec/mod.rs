//! The decompressor of each codec.

mod hadoop;
mod members;

use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use lz4_flex::frame::FrameDecoder;
use lzma_rust2::{LzmaReader, XzReader};
use mapreduce_job::Codec;
use std::io::{self, BufRead, Read};

use hadoop::Blocks;
use members::{Members, Unending};

/// What `zstd --long=31` needs: a window of 2 GiB. Only as much of it is touched as a file holds.
const ZSTD_WINDOW_LOG: u32 = 31;
/// The largest dictionary of xz is 1.5 GiB.
const LZMA_MEMORY_KIB: u32 = 2 << 20;

pub(super) fn decompress<'a>(
    codec: Codec,
    mut packed: impl BufRead + 'a,
) -> io::Result<Box<dyn Read + 'a>> {
    let start = packed.fill_buf()?;
    if start.is_empty() {
        return Ok(Box::new(io::empty()));
    }
    // Hadoop uses the suffixes of Snappy and LZ4 for blocks of its own, which have no signature.
    let is_framed = Codec::of_content(start) == Some(codec);
    Ok(match codec {
        Codec::Gzip => Box::new(MultiGzDecoder::new(packed)),
        Codec::Zstd => {
            let mut decoder = zstd::Decoder::with_buffer(packed)?;
            decoder.window_log_max(ZSTD_WINDOW_LOG)?;
            Box::new(decoder)
        }
        Codec::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(packed)),
        Codec::Xz => Box::new(XzReader::new_mem_limit(packed, true, LZMA_MEMORY_KIB)),
        Codec::Lzma => Box::new(LzmaReader::new_mem_limit(packed, LZMA_MEMORY_KIB, None)?),
        Codec::Deflate => Box::new(Members::new(
            packed,
            ZlibDecoder::new,
            ZlibDecoder::into_inner,
        )),
        Codec::Snappy if is_framed => Box::new(snap::read::FrameDecoder::new(packed)),
        Codec::Snappy => Box::new(Blocks::new(packed, |chunk, room| {
            Ok(snap::raw::Decoder::new().decompress(chunk, room)?)
        })),
        Codec::Lz4 if is_framed => Box::new(Members::new(
            packed,
            |packed| FrameDecoder::new(Unending(packed)),
            |decoder| decoder.into_inner().0,
        )),
        Codec::Lz4 => Box::new(Blocks::new(packed, |chunk, room| {
            lz4_flex::block::decompress_into(chunk, room).map_err(io::Error::other)
        })),
    })
}
