//! The built-in functions. They use only what users' functions can use, and exact numbers.

mod extract;
mod folds;
mod grep;
mod identity;
mod pattern;
mod reducers;
mod select;
mod template;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;

use crate::functions::Functions;

impl Functions {
    /// The built-in functions.
    pub fn new() -> Self {
        with_reducers(with_maps(Self::none()))
    }
}

impl Default for Functions {
    fn default() -> Self {
        Self::new()
    }
}

pub(crate) fn is_built_in(name: &str) -> bool {
    let functions = Functions::new();
    functions.maps.has(name) || functions.reducers.has(name)
}

fn with_maps(functions: Functions) -> Functions {
    functions
        .map_with("identity", |args| Ok(identity::Identity::new(args)))
        .map_text("words", |text, out| {
            // Faster than a `for` loop, as the words then come a batch at a time.
            text.words().for_each(|word| out.emit(word, 1));
            Ok(())
        })
        .map_with("grep", grep::Grep::new)
        .map_with("extract", extract::Extract::new)
        .map_with("select", select::Select::new)
}

fn with_reducers(functions: Functions) -> Functions {
    functions
        .fold_with("sum", |_| Ok(folds::Sum))
        .fold_with("min", |_| Ok(folds::Extreme(Ordering::Less)))
        .fold_with("max", |_| Ok(folds::Extreme(Ordering::Greater)))
        .fold_with("mean", |_| Ok(folds::Mean))
        .fold_with("count", |_| Ok(folds::Count))
        .fold_with("distinct", |_| Ok(folds::Distinct))
        .reduce_with("identity", |_| Ok(reducers::Identity))
        .reduce_with("collect", reducers::Collect::new)
        .reduce_with("first", reducers::First::new)
}
