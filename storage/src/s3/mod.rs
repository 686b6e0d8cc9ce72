//! An S3 bucket as a store.
//!
//! The requests are our own, because a commit needs what general clients hide: a signature that
//! expires at a chosen time, a request that is sent exactly once, and each reply's status and date.
//! reqsign finds the credentials and signs, and reqwest sends.

mod bucket;
mod claiming;
mod client;
mod clock;
mod committing;
mod conditions;
mod context;
mod credentials;
mod download;
mod endpoint;
mod listing;
mod multipart;
mod network;
mod reading;
mod reply;
mod request;
mod upload;

pub(crate) use bucket::Bucket;
