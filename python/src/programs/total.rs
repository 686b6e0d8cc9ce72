//! An exact sum of Python's numbers. It is rounded once, so the order of its terms cannot matter.

use anyhow::{Result, bail};
use mapreduce_number::Number;
use mapreduce_rows::aggregate::Exact;

use crate::packed::value::{Container, Items, Value};

/// About what [`Rest`] holds on the heap.
const REST_BYTES: usize = 256;
/// The digits of a quotient of decimals, as in Python's default context.
const DECIMAL_DIGITS: u64 = 28;

/// It takes 16 bytes, so that with its key it fills half a cache line.
#[derive(Default)]
pub struct Total {
    small: i64,
    rest: Option<Box<Rest>>,
}

/// All that is no small integer.
#[derive(Default)]
struct Rest {
    /// Of integers and decimals.
    exact: Number,
    has_decimals: bool,
    /// Of finite floats. None until there is any float.
    floats: Option<Exact>,
    /// Of infinities and NaN. It is 0 until there is one.
    not_finite: f64,
}

impl Rest {
    fn add_floats(&mut self, more: Exact) {
        self.floats = Some(match self.floats.take() {
            Some(floats) => floats.plus(more),
            None => more,
        });
    }
}

impl Total {
    fn rest(&mut self) -> &mut Rest {
        self.rest.get_or_insert_default()
    }

    #[inline(always)]
    pub fn add_int(&mut self, number: i64) {
        match self.small.checked_add(number) {
            Some(sum) => self.small = sum,
            None => self.rest().exact.add_int(number),
        }
    }

    pub fn add(&mut self, value: Value) -> Result<()> {
        match value.plain().unwrap_or(value) {
            Value::Int(number) => self.add_int(number),
            Value::Bool(truth) => self.add_int(truth.into()),
            Value::BigInt(digits) => self.rest().exact.add(Number::parse(digits.as_bytes())?),
            Value::Decimal(digits) => {
                self.rest().exact.add(Number::parse(digits.as_bytes())?);
                self.rest().has_decimals = true;
            }
            Value::Float(float) if float.is_finite() => {
                self.rest().add_floats(Exact::of_float(float));
            }
            Value::Float(float) => {
                self.rest().not_finite += float;
                self.rest().add_floats(Exact::of_float(0.0));
            }
            other => bail!(
                "a value of the type {} cannot be added; give (key, number), \
                 or reduce with a function of your own",
                other.type_name()
            ),
        }
        Ok(())
    }

    /// Appends a packed value that [`Self::merge`] takes, with nothing lost.
    pub fn save(&self, out: &mut Vec<u8>) {
        let Some(rest) = &self.rest else {
            return Value::Int(self.small).write(out);
        };
        Container::List.write(out, |out| {
            self.write_exact(rest, out);
            if let Some(floats) = &rest.floats {
                let mut saved = Vec::new();
                floats.save(&mut saved);
                Value::Bytes(&saved).write(out);
                Value::Float(rest.not_finite).write(out);
            }
        });
    }

    #[inline(always)]
    pub fn merge(&mut self, saved: Value) -> Result<()> {
        match saved {
            Value::Int(number) => self.add_int(number),
            Value::List(parts) => self.merge_parts(parts)?,
            other => self.add(other)?,
        }
        Ok(())
    }

    fn merge_parts(&mut self, parts: Items) -> Result<()> {
        for part in parts {
            match part {
                Value::Bytes(mut floats) => self.rest().add_floats(Exact::read(&mut floats)),
                number => self.add(number)?,
            }
        }
        Ok(())
    }

    /// Appends the sum: a float if any term was one, else a decimal if any was, and else an int.
    pub fn write_sum(&self, out: &mut Vec<u8>) {
        match &self.rest {
            None => Value::Int(self.small).write(out),
            Some(rest) if rest.floats.is_none() => self.write_exact(rest, out),
            Some(_) => Value::Float(self.nearest_float(1)).write(out),
        }
    }

    /// Appends the mean: a decimal if there were decimals and no floats, and else a float.
    pub fn write_mean(&self, count: u64, out: &mut Vec<u8>) {
        match &self.rest {
            Some(rest) if rest.has_decimals && rest.floats.is_none() => {
                let mean = self.without_floats().divided(count).big();
                let rounded = mean.with_prec(DECIMAL_DIGITS).normalized();
                Value::Decimal(&rounded.to_plain_string()).write(out);
            }
            _ => Value::Float(self.nearest_float(count)).write(out),
        }
    }

    fn without_floats(&self) -> Number {
        let mut sum = Number::Int(self.small);
        if let Some(rest) = &self.rest {
            sum.add(rest.exact.clone());
        }
        sum
    }

    fn write_exact(&self, rest: &Rest, out: &mut Vec<u8>) {
        let digits = self.without_floats().big().to_plain_string();
        if rest.has_decimals {
            Value::Decimal(&digits).write(out);
        } else {
            Value::integer(&digits).write(out);
        }
    }

    fn nearest_float(&self, divisor: u64) -> f64 {
        let mut sum = Exact::of_number(&self.without_floats());
        if let Some(rest) = &self.rest {
            if !rest.not_finite.is_finite() {
                return rest.not_finite;
            }
            if let Some(floats) = &rest.floats {
                sum = sum.plus(floats.clone());
            }
        }
        sum.divided(divisor)
    }

    #[inline(always)]
    pub fn heap_bytes(&self) -> usize {
        if self.rest.is_some() { REST_BYTES } else { 0 }
    }
}
