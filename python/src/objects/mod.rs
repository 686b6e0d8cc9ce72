//! Python's objects, to and from packed values.

mod library;
pub mod pack;
pub mod parcel;
pub mod unpack;
