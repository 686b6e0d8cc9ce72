//! Shows an output to a person.

mod part;
#[cfg(feature = "rows")]
mod table;

pub use part::print_part;
#[cfg(feature = "rows")]
pub use table::print_table;
