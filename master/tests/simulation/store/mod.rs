//! A simulated bucket or file system.

pub mod connection;
pub mod state;
