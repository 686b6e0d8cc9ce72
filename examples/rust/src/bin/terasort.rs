//! Generates and validates the Sort Benchmark's 100-byte binary records, as gensort and valsort do.

use mapreduce::{Emitter, Functions, Map, Record, Reduce, Result, Source, Values, ensure};

const MULTIPLIER: u128 = 0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645;
const INCREMENT: u128 = 0x4a69_6d47_7261_7952_4950_2020_2020_2001;

/// The generator's state after `steps` steps from 0, by repeated squaring.
fn state_after(mut steps: u64) -> u128 {
    let (mut state, mut multiplier, mut increment) = (0u128, MULTIPLIER, INCREMENT);
    while steps > 0 {
        if steps & 1 == 1 {
            state = state.wrapping_mul(multiplier).wrapping_add(increment);
        }
        (multiplier, increment, steps) = (
            multiplier.wrapping_mul(multiplier),
            increment.wrapping_mul(multiplier).wrapping_add(increment),
            steps >> 1,
        );
    }
    state
}

fn generate(number: Record, out: &mut Emitter) -> Result<()> {
    let number: u64 = str::from_utf8(number.key())?.parse()?;
    let (state, hex) = (state_after(number + 1), |value: u128, digit: usize| {
        b"0123456789ABCDEF"[(value >> (4 * digit)) as usize & 15]
    });
    let mut value = Vec::with_capacity(90);
    value.extend([0x00, 0x11]);
    value.extend((0..32).rev().map(|digit| hex(number.into(), digit)));
    value.extend([0x88, 0x99, 0xaa, 0xbb]);
    value.extend((0..12).rev().flat_map(|digit| [hex(state, digit); 4]));
    value.extend([0xcc, 0xdd, 0xee, 0xff]);
    out.emit(&state.to_be_bytes()[..10], value);
    Ok(())
}

/// What is known of a stretch of records. Stretches can be joined, so each task summarises its own.
#[derive(Default)]
struct Summary {
    first: Vec<u8>,
    last: Vec<u8>,
    records: u128,
    unordered: u128,
    checksum: u128,
}

impl Summary {
    fn extend(&mut self, first: &[u8], last: &[u8], [records, unordered, checksum]: [u128; 3]) {
        if self.records == 0 {
            self.first = first.into();
        }
        self.unordered += unordered + u128::from(*first < *self.last);
        (self.records, self.checksum) = (self.records + records, self.checksum + checksum);
        last.clone_into(&mut self.last);
    }
}

impl Map for Summary {
    fn map(&mut self, record: Record, _: &mut Emitter) -> Result<()> {
        let mut crc = crc32fast::Hasher::new();
        [record.key(), record.value()]
            .into_iter()
            .for_each(|bytes| crc.update(bytes));
        self.extend(record.key(), record.key(), [1, 0, crc.finalize().into()]);
        Ok(())
    }

    fn begin_file(&mut self, _: Source, _: &mut Emitter) -> Result<()> {
        *self = Self::default();
        Ok(())
    }

    /// All summaries have one key, so the reducer gets them in input order.
    fn end_file(&mut self, out: &mut Emitter) -> Result<()> {
        if self.records > 0 {
            let figures = [self.records, self.unordered, self.checksum].map(u128::to_be_bytes);
            out.emit(
                "",
                [figures.as_flattened(), &self.first, &self.last].concat(),
            );
        }
        Ok(())
    }
}

impl Reduce for Summary {
    fn reduce(&mut self, _: &[u8], summaries: &mut Values, _: &mut Emitter) -> Result<()> {
        while let Some(summary) = summaries.next() {
            let (figures, keys) = summary.value().split_at(48);
            let (first, last) = keys.split_at(keys.len() / 2);
            self.extend(
                first,
                last,
                std::array::from_fn(|i| u128::from_be_bytes(figures.as_chunks().0[i])),
            );
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Emitter) -> Result<()> {
        ensure!(
            self.unordered == 0,
            "{} of {} records are out of order",
            self.unordered,
            self.records
        );
        out.emit("checksum", format!("{:x}", self.checksum));
        out.emit("records", self.records);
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
