//! `mr.sum`, `mr.count`, `mr.min`, `mr.max` and `mr.mean`. They fold packed values in the engine's
//! hash table, and never call Python.

use anyhow::{Context, Result, bail};
use mapreduce::embedding::{AnyReducer, Emitting, ReduceInput};
use mapreduce::{Emitter, Fold};
use std::{cell::RefCell, cmp::Ordering, rc::Rc};

use super::spelling;
use super::total::Total;
use super::writer::Writer;
use crate::packed::key::{self, KeyDecoder};
use crate::packed::value::{Container, Items, Value};

/// The fold that the package calls `name`.
pub fn named(name: &str, input: ReduceInput, emitting: Emitting) -> Result<AnyReducer> {
    if input == ReduceInput::Text {
        bail!("mapreduce:{name} takes the values of Python maps; for text use function: {name}");
    }
    let saves_values = emitting.combines_for_another;
    let results = Results(Rc::new(RefCell::new(ResultWriter {
        input,
        writer: Writer::new(emitting),
        keys: KeyDecoder::default(),
        packed: Vec::new(),
    })));
    let extreme = |wins, results| AnyReducer::fold(Extreme { wins, results });
    Ok(match name {
        "sum" => AnyReducer::fold(Sum {
            saves_values,
            results,
        }),
        "count" => AnyReducer::fold(Count(results)),
        "mean" => AnyReducer::fold(Mean(results)),
        "min" => extreme(Ordering::Less, results),
        "max" => extreme(Ordering::Greater, results),
        _ => bail!("there is no reducer mapreduce:{name}"),
    })
}

struct ResultWriter {
    input: ReduceInput,
    writer: Writer,
    keys: KeyDecoder,
    packed: Vec<u8>,
}

/// Emits each key with its result, as a tuple. The clones of a fold share it.
#[derive(Clone)]
struct Results(Rc<RefCell<ResultWriter>>);

impl Results {
    fn emit(&self, key: &[u8], out: &mut Emitter, result: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        let this = &mut *self.0.borrow_mut();
        this.packed.clear();
        Container::Tuple.write(&mut this.packed, |packed| {
            match this.input {
                ReduceInput::Groups => packed.extend_from_slice(key),
                _ => this.keys.decode(key, packed),
            }
            result(packed);
        });
        this.writer.write_packed(&this.packed, out)
    }
}

#[derive(Clone)]
struct Sum {
    /// Another reducer reads what is saved, so a sum of floats must be rounded to one.
    saves_values: bool,
    results: Results,
}

impl Fold for Sum {
    type State = Total;
    const SAVES_VALUES: bool = true;
    const IS_EXACT: bool = true;

    fn add(&self, total: &mut Total, value: &[u8]) -> Result<()> {
        total.add(Value::read(value))
    }

    #[inline(always)]
    fn add_int(&self, total: &mut Total, value: i64) -> Result<()> {
        total.add_int(value);
        Ok(())
    }

    fn save(&self, total: &Total, out: &mut Vec<u8>) {
        if self.saves_values {
            total.write_sum(out);
        } else {
            total.save(out);
        }
    }

    fn merge(&self, total: &mut Total, saved: &[u8]) -> Result<()> {
        total.merge(Value::read(saved))
    }

    fn quote_key(&self, key: &[u8]) -> String {
        spelling::quote_key(key)
    }

    fn finish(&self, key: &[u8], total: Total, out: &mut Emitter) -> Result<()> {
        self.results
            .emit(key, out, |packed| total.write_sum(packed))
    }

    #[inline(always)]
    fn heap_bytes(&self, total: &Total) -> usize {
        total.heap_bytes()
    }
}

/// Unlike the engine's `count`, it saves a packed value. Whatever a Python stage shuffles must be
/// one, since [`spelling`] reads it so.
#[derive(Clone)]
struct Count(Results);

fn saved_count(saved: Option<Value>) -> i64 {
    let Some(Value::Int(count)) = saved else {
        unreachable!("a count was saved")
    };
    count
}

impl Fold for Count {
    type State = i64;
    const SAVES_VALUES: bool = false;
    const IS_EXACT: bool = true;

    #[inline]
    fn add(&self, count: &mut i64, _: &[u8]) -> Result<()> {
        self.add_int(count, 0)
    }

    #[inline]
    fn add_int(&self, count: &mut i64, _: i64) -> Result<()> {
        *count += 1;
        Ok(())
    }

    fn save(&self, count: &i64, out: &mut Vec<u8>) {
        Value::Int(*count).write(out);
    }

    fn merge(&self, count: &mut i64, saved: &[u8]) -> Result<()> {
        *count += saved_count(Items(saved).next());
        Ok(())
    }

    fn finish(&self, key: &[u8], count: i64, out: &mut Emitter) -> Result<()> {
        self.0.emit(key, out, |packed| self.save(&count, packed))
    }
}

#[derive(Clone)]
struct Mean(Results);

impl Fold for Mean {
    /// The total and the count.
    type State = (Total, i64);
    const SAVES_VALUES: bool = false;
    const IS_EXACT: bool = true;

    fn add(&self, (total, count): &mut Self::State, value: &[u8]) -> Result<()> {
        *count += 1;
        total.add(Value::read(value))
    }

    #[inline]
    fn add_int(&self, (total, count): &mut Self::State, value: i64) -> Result<()> {
        *count += 1;
        total.add_int(value);
        Ok(())
    }

    fn save(&self, (total, count): &Self::State, out: &mut Vec<u8>) {
        Value::Int(*count).write(out);
        total.save(out);
    }

    fn merge(&self, (total, count): &mut Self::State, saved: &[u8]) -> Result<()> {
        let mut saved = Items(saved);
        *count += saved_count(saved.next());
        total.merge(Value::read(saved.0))
    }

    fn quote_key(&self, key: &[u8]) -> String {
        spelling::quote_key(key)
    }

    fn finish(&self, key: &[u8], (total, count): Self::State, out: &mut Emitter) -> Result<()> {
        self.0
            .emit(key, out, |packed| total.write_mean(count as u64, packed))
    }

    fn heap_bytes(&self, (total, _): &Self::State) -> usize {
        total.heap_bytes()
    }
}

/// The least or the greatest value, in the order of keys. Of equal ones the first wins.
#[derive(Clone)]
struct Extreme {
    /// How a value must compare to the best so far.
    wins: Ordering,
    results: Results,
}

#[derive(Default)]
enum Best {
    #[default]
    Nothing,
    Int(i64),
    /// Any other value, packed.
    Packed(Vec<u8>),
}

impl Best {
    fn value(&self) -> Option<Value<'_>> {
        match self {
            Self::Nothing => None,
            Self::Int(number) => Some(Value::Int(*number)),
            Self::Packed(packed) => Some(Value::read(packed)),
        }
    }
}

fn sortable(value: Value) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let plain = value.plain().unwrap_or(value);
    key::encode_item(plain, &mut bytes).context("mr.min and mr.max compare values as keys")?;
    Ok(bytes)
}

fn compare(value: Value, best: Value) -> Result<Ordering> {
    Ok(match (value, best) {
        (Value::Int(value), Value::Int(best)) => value.cmp(&best),
        (Value::Text(value), Value::Text(best)) => value.cmp(best),
        (Value::Float(value), Value::Float(best)) if !value.is_nan() => value
            .partial_cmp(&best)
            .expect("NaN never becomes the best"),
        _ => sortable(value)?.cmp(&sortable(best)?),
    })
}

impl Extreme {
    #[inline]
    fn offer(&self, best: &mut Best, value: Value) -> Result<()> {
        match best.value() {
            Some(known) if compare(value, known)? != self.wins => return Ok(()),
            Some(_) => {}
            // A value that cannot be compared is an error also where it is alone.
            None => drop(compare(value, value)?),
        }
        if let Value::Int(number) = value {
            *best = Best::Int(number);
            return Ok(());
        }
        let mut packed = Vec::new();
        value.write(&mut packed);
        *best = Best::Packed(packed);
        Ok(())
    }
}

impl Fold for Extreme {
    type State = Best;
    const SAVES_VALUES: bool = true;
    const IS_EXACT: bool = true;

    fn add(&self, best: &mut Best, value: &[u8]) -> Result<()> {
        self.offer(best, Value::read(value))
    }

    #[inline]
    fn add_int(&self, best: &mut Best, value: i64) -> Result<()> {
        self.offer(best, Value::Int(value))
    }

    fn save(&self, best: &Best, out: &mut Vec<u8>) {
        best.value().expect("a key has a value").write(out);
    }

    fn quote_key(&self, key: &[u8]) -> String {
        spelling::quote_key(key)
    }

    fn finish(&self, key: &[u8], best: Best, out: &mut Emitter) -> Result<()> {
        self.results
            .emit(key, out, |packed| self.save(&best, packed))
    }

    fn heap_bytes(&self, best: &Best) -> usize {
        match best {
            Best::Packed(packed) => packed.capacity(),
            Best::Nothing | Best::Int(_) => 0,
        }
    }
}
