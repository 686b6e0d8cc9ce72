//! Aggregates, sorts and limits against naive references, with any cuts and any memory.

mod aggregates;
mod arrangements;
mod nested;
mod shuffle;
mod table;
