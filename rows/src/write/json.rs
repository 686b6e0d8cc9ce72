//! Rows as JSON lines.

use arrow_array::RecordBatch;

use super::cells::Members;
use crate::error::Result;

/// Appends each row as an object on a line of its own. A null is written, not left out.
pub fn write_lines(batch: &RecordBatch, out: &mut Vec<u8>) -> Result<()> {
    let members = Members::new(batch.schema_ref().fields(), batch.columns())?;
    for row in 0..batch.num_rows() {
        members.write_object(row, out);
        out.push(b'\n');
    }
    Ok(())
}
