//! What a real cluster cannot be made to show on demand.

mod drains;
mod fixtures;
mod growth;
mod late_news;
mod lifecycle;
