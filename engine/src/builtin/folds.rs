//! The reducers that aggregate inside the map.

use anyhow::Context;
use mapreduce_number::Number;
use std::cmp::Ordering;

use crate::api::emitter::Emitter;
use crate::api::programs::Fold;
use crate::error::Result;

fn emit(key: &[u8], number: &Number, out: &mut Emitter) {
    match number {
        Number::Int(integer) => out.emit(key, integer),
        other => out.emit(key, other.rounded()),
    }
}

#[derive(Clone)]
pub(super) struct Sum;

impl Fold for Sum {
    type State = Number;
    const SAVES_VALUES: bool = true;
    const IS_EXACT: bool = true;

    #[inline]
    fn add(&self, total: &mut Number, value: &[u8]) -> Result<()> {
        total.add(Number::parse(value)?);
        Ok(())
    }

    #[inline(always)]
    fn add_int(&self, total: &mut Number, value: i64) -> Result<()> {
        total.add_int(value);
        Ok(())
    }

    fn save(&self, total: &Number, out: &mut Vec<u8>) {
        total.write_exact(out);
    }

    fn finish(&self, key: &[u8], total: Number, out: &mut Emitter) -> Result<()> {
        emit(key, &total, out);
        Ok(())
    }

    #[inline(always)]
    fn heap_bytes(&self, total: &Number) -> usize {
        total.heap_bytes()
    }
}

/// The least or the greatest number: a value wins if it compares to the best so far in this way.
#[derive(Clone)]
pub(super) struct Extreme(pub Ordering);

impl Fold for Extreme {
    type State = Option<Number>;
    const SAVES_VALUES: bool = true;
    const IS_EXACT: bool = true;

    fn add(&self, best: &mut Option<Number>, value: &[u8]) -> Result<()> {
        let value = Number::parse(value)?;
        if best
            .as_ref()
            .is_none_or(|best| value.compare(best) == self.0)
        {
            *best = Some(value);
        }
        Ok(())
    }

    fn save(&self, best: &Option<Number>, out: &mut Vec<u8>) {
        if let Some(best) = best {
            best.write_exact(out);
        }
    }

    fn finish(&self, key: &[u8], best: Option<Number>, out: &mut Emitter) -> Result<()> {
        if let Some(best) = best {
            emit(key, &best, out);
        }
        Ok(())
    }

    fn heap_bytes(&self, best: &Option<Number>) -> usize {
        best.as_ref().map_or(0, Number::heap_bytes)
    }
}

#[derive(Clone)]
pub(super) struct Mean;

impl Fold for Mean {
    /// The total and the count.
    type State = (Number, u64);
    const SAVES_VALUES: bool = false;
    const IS_EXACT: bool = true;

    fn add(&self, (total, count): &mut Self::State, value: &[u8]) -> Result<()> {
        *count += 1;
        Sum.add(total, value)
    }

    fn save(&self, (total, count): &Self::State, out: &mut Vec<u8>) {
        out.extend(count.to_le_bytes());
        total.write_exact(out);
    }

    fn merge(&self, (total, count): &mut Self::State, saved: &[u8]) -> Result<()> {
        let (saved_count, saved_total) = saved
            .split_first_chunk()
            .context("a saved mean is too short")?;
        *count += u64::from_le_bytes(*saved_count);
        Sum.add(total, saved_total)
    }

    fn finish(&self, key: &[u8], (total, count): Self::State, out: &mut Emitter) -> Result<()> {
        emit(key, &total.divided(count), out);
        Ok(())
    }

    fn heap_bytes(&self, (total, _): &Self::State) -> usize {
        total.heap_bytes()
    }
}

#[derive(Clone)]
pub(super) struct Count;

impl Fold for Count {
    type State = u64;
    const SAVES_VALUES: bool = false;
    const IS_EXACT: bool = true;

    #[inline]
    fn add(&self, count: &mut u64, _: &[u8]) -> Result<()> {
        self.add_int(count, 0)
    }

    #[inline]
    fn add_int(&self, count: &mut u64, _: i64) -> Result<()> {
        *count += 1;
        Ok(())
    }

    fn save(&self, count: &u64, out: &mut Vec<u8>) {
        // Most counts are small, so the high bytes that are zero are left out.
        let zero_bytes = (count.leading_zeros() / u8::BITS) as usize;
        out.extend_from_slice(&count.to_le_bytes()[..size_of::<u64>() - zero_bytes]);
    }

    fn merge(&self, count: &mut u64, saved: &[u8]) -> Result<()> {
        *count += saved
            .iter()
            .rev()
            .fold(0, |number, byte| number << 8 | u64::from(*byte));
        Ok(())
    }

    fn finish(&self, key: &[u8], count: u64, out: &mut Emitter) -> Result<()> {
        out.emit(key, count);
        Ok(())
    }
}

#[derive(Clone)]
pub(super) struct Distinct;

impl Fold for Distinct {
    type State = ();
    const SAVES_VALUES: bool = false;
    const IS_EXACT: bool = true;

    fn add(&self, (): &mut (), _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn save(&self, (): &(), _: &mut Vec<u8>) {}

    fn finish(&self, key: &[u8], (): (), out: &mut Emitter) -> Result<()> {
        out.emit(key, ());
        Ok(())
    }
}
