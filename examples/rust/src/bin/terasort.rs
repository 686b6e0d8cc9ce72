//! Generates and validates the Sort Benchmark's binary records, as gensort and valsort do.

use mapreduce::{Emitter, Functions, Map, Record, Reduce, Result, Source, Values, ensure};

const KEY_BYTES: usize = 10;
const VALUE_BYTES: usize = 90;

/// gensort's linear congruential generator multiplies its state by this, and adds the increment.
const MULTIPLIER: u128 = 0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645;
const INCREMENT: u128 = 0x4a69_6d47_7261_7952_4950_2020_2020_2001;

/// The generator's state after `steps` steps from 0, by repeated squaring.
fn state_after(mut steps: u64) -> u128 {
    let mut state = 0u128;
    let mut multiplier = MULTIPLIER;
    let mut increment = INCREMENT;
    while steps > 0 {
        if steps & 1 == 1 {
            state = state.wrapping_mul(multiplier).wrapping_add(increment);
        }
        // These two now take twice as many steps at once.
        increment = increment.wrapping_mul(multiplier).wrapping_add(increment);
        multiplier = multiplier.wrapping_mul(multiplier);
        steps >>= 1;
    }
    state
}

/// The lowest `count` hexadecimal digits, the highest of them first.
fn hex_digits(number: u128, count: usize) -> impl Iterator<Item = u8> {
    let digit = move |position| b"0123456789ABCDEF"[(number >> (4 * position)) as usize & 0xf];
    (0..count).rev().map(digit)
}

/// Emits the record with this number. Between fixed marks, its value has the number and a filler.
fn generate(number: Record, out: &mut Emitter) -> Result<()> {
    let number: u64 = str::from_utf8(number.key())?.parse()?;
    let state = state_after(number + 1);
    let mut value = Vec::with_capacity(VALUE_BYTES);
    value.extend([0x00, 0x11]);
    value.extend(hex_digits(number.into(), 32));
    value.extend([0x88, 0x99, 0xaa, 0xbb]);
    value.extend(hex_digits(state, 12).flat_map(|digit| [digit; 4]));
    value.extend([0xcc, 0xdd, 0xee, 0xff]);
    out.emit(&state.to_be_bytes()[..KEY_BYTES], value);
    Ok(())
}

/// The sums over a stretch of records.
#[derive(Clone, Copy, Default)]
struct Sums {
    records: u128,
    /// Records whose key is less than the one before.
    unordered: u128,
    /// The sum of the records' CRC-32s, which is the same in any order.
    checksum: u128,
}

impl Sums {
    const BYTES: usize = 3 * size_of::<u128>();

    fn to_bytes(self) -> Vec<u8> {
        let numbers = [self.records, self.unordered, self.checksum];
        numbers.map(u128::to_be_bytes).concat()
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        let (numbers, _) = bytes.as_chunks();
        Self {
            records: u128::from_be_bytes(numbers[0]),
            unordered: u128::from_be_bytes(numbers[1]),
            checksum: u128::from_be_bytes(numbers[2]),
        }
    }
}

/// What is known of a stretch of records. Stretches can be joined, so each task summarises its own.
#[derive(Default)]
struct Summary {
    first_key: Vec<u8>,
    last_key: Vec<u8>,
    sums: Sums,
}

impl Summary {
    /// Adds the stretch that follows this one.
    fn append(&mut self, first_key: &[u8], last_key: &[u8], sums: Sums) {
        if self.sums.records == 0 {
            self.first_key = first_key.into();
        }
        if *first_key < *self.last_key {
            self.sums.unordered += 1;
        }
        self.sums.records += sums.records;
        self.sums.unordered += sums.unordered;
        self.sums.checksum += sums.checksum;
        last_key.clone_into(&mut self.last_key);
    }
}

impl Map for Summary {
    fn map(&mut self, record: Record, _: &mut Emitter) -> Result<()> {
        let mut crc = crc32fast::Hasher::new();
        crc.update(record.key());
        crc.update(record.value());
        let sums = Sums {
            records: 1,
            unordered: 0,
            checksum: crc.finalize().into(),
        };
        self.append(record.key(), record.key(), sums);
        Ok(())
    }

    fn begin_file(&mut self, _: Source, _: &mut Emitter) -> Result<()> {
        *self = Self::default();
        Ok(())
    }

    /// All summaries have one key, so the reducer gets them in input order.
    fn end_file(&mut self, out: &mut Emitter) -> Result<()> {
        if self.sums.records > 0 {
            let sums = self.sums.to_bytes();
            out.emit("", [&sums[..], &self.first_key, &self.last_key].concat());
        }
        Ok(())
    }
}

impl Reduce for Summary {
    fn reduce(&mut self, _: &[u8], summaries: &mut Values, _: &mut Emitter) -> Result<()> {
        while let Some(summary) = summaries.next() {
            let (sums, keys) = summary.value().split_at(Sums::BYTES);
            let (first_key, last_key) = keys.split_at(keys.len() / 2);
            self.append(first_key, last_key, Sums::from_bytes(sums));
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Emitter) -> Result<()> {
        let Sums {
            records,
            unordered,
            checksum,
        } = self.sums;
        ensure!(
            unordered == 0,
            "{unordered} of {records} records are out of order"
        );
        out.emit("checksum", format!("{checksum:x}"));
        out.emit("records", records);
        Ok(())
    }

    fn needs_single_part(&self) -> bool {
        true
    }
}

fn main() -> std::process::ExitCode {
    Functions::new()
        .map("generate", generate)
        .map_with("summarize", |_| Ok(Summary::default()))
        .reduce_with("validate", |_| Ok(Summary::default()))
        .main()
}
