//! The page as one file that needs nothing else.

use crate::view::View;

/// The files share one scope. Each uses only those before it.
const SCRIPT: &str = concat!(
    include_str!("script/format.js"),
    include_str!("script/dom.js"),
    include_str!("script/canvas.js"),
    include_str!("script/overview.js"),
    include_str!("script/rates.js"),
    include_str!("script/timeline.js"),
    include_str!("script/parts.js"),
    include_str!("script/attempts.js"),
    include_str!("script/main.js"),
);

/// If `live`, the page asks its server for news.
pub fn render(view: &View, job: &str, live: bool) -> String {
    let data = serde_json::json!({"job": job, "live": live, "state": view.snapshot()});
    // Inside a script element only "<" can end the data, and JSON can spell it another way.
    let data = data.to_string().replace('<', "\\u003c");
    include_str!("page.html")
        .replacen("/*STYLE*/", include_str!("page.css"), 1)
        .replacen("/*SCRIPT*/", SCRIPT, 1)
        .replacen("/*DATA*/", &data, 1)
}
