//! The Service, the Secret and the pods that a job is made of. Nothing here does I/O.

mod command;
mod metadata;
mod placement;
mod pod;
mod recipe;
mod secret;
mod security;
mod service;
mod volumes;

pub use pod::pod;
pub use recipe::PodRecipe;
pub use secret::secret;
pub use service::service;
