//! What a simulation is to do: its jobs, and the faults that they meet.

pub mod faults;
pub mod plan;
pub mod random;
pub mod recipe;
pub mod reference;
