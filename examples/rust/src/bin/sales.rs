//! Computed columns in two ways: a row at a time with serde, and an Arrow batch at a time.

use std::sync::Arc;

use mapreduce::arrow_array::cast::AsArray;
use mapreduce::arrow_array::types::{Float64Type, Int64Type};
use mapreduce::arrow_array::{ArrayRef, Float64Array, RecordBatch};
use mapreduce::{Context, Emitter, Functions, Record, Result};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
struct Sale {
    city: String,
    quantity: Option<i64>,
    price: f64,
}

#[derive(Serialize)]
struct Revenue {
    city: String,
    revenue: Option<f64>,
}

fn revenue_of_row(record: Record, out: &mut Emitter) -> Result<()> {
    let sale: Sale = record.row()?;
    out.row(&Revenue {
        city: sale.city,
        revenue: sale.quantity.map(|quantity| quantity as f64 * sale.price),
    });
    Ok(())
}

fn revenue_of_batch(sales: &RecordBatch, out: &mut Emitter) -> Result<()> {
    let quantities = column(sales, "quantity")?
        .as_primitive_opt::<Int64Type>()
        .context("quantity must be an Integer")?;
    let prices = column(sales, "price")?
        .as_primitive_opt::<Float64Type>()
        .context("price must be a Float")?;
    let revenues: Float64Array = std::iter::zip(quantities, prices)
        .map(|(quantity, price)| Some(quantity? as f64 * price?))
        .collect();
    out.rows(&RecordBatch::try_from_iter([
        ("city", column(sales, "city")?.clone()),
        ("revenue", Arc::new(revenues) as ArrayRef),
    ])?);
    Ok(())
}

fn column<'a>(rows: &'a RecordBatch, name: &str) -> Result<&'a ArrayRef> {
    rows.column_by_name(name)
        .with_context(|| format!("there is no column {name}"))
}

fn functions() -> Functions {
    Functions::new()
        .map("revenue-of-row", revenue_of_row)
        .map_rows("revenue-of-batch", revenue_of_batch)
}

fn main() -> std::process::ExitCode {
    functions().main()
}

#[test]
fn multiplies_quantity_and_price() {
    let step = functions().test().map("revenue-of-row");
    let output = step.run(r#"{"city": "Oslo", "quantity": 3, "price": 1.5}"#);
    assert_eq!(output.unwrap().lines, [r#"{"city":"Oslo","revenue":4.5}"#]);
}
