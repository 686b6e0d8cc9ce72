//! Shows an output to a person.

#[cfg(feature = "rows")]
mod columns;
mod part;
#[cfg(feature = "rows")]
mod table;

#[cfg(feature = "rows")]
pub use columns::describe_columns;
pub use part::print_part;
#[cfg(feature = "rows")]
pub use table::print_table;
