//! The status page and the master's metrics, over HTTP.

mod metrics;

use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::{Json, Router, routing::get};
use tokio::net::TcpListener;

use crate::view::View;
pub use metrics::serve_metrics;

const LOOPBACK_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

/// The page as one file that needs nothing else. If `live`, it asks its server for news.
pub fn render(view: &View, job: &str, live: bool) -> String {
    let data = serde_json::json!({"job": job, "live": live, "state": view.snapshot()});
    // Inside a script element only "<" can end the data, and JSON can spell it another way.
    let data = data.to_string().replace('<', "\\u003c");
    include_str!("page.html")
        .replacen("/*STYLE*/", include_str!("page.css"), 1)
        .replacen("/*SCRIPT*/", include_str!("page.js"), 1)
        .replacen("/*DATA*/", &data, 1)
}

/// Serves the page on the current runtime. It shows tasks' stderr, so listen on loopback only.
pub fn serve_page(listener: TcpListener, view: &View, job: &str) {
    let page = {
        let view = view.clone();
        let job = job.to_owned();
        async move || Html(render(&view, &job, true))
    };
    let state = {
        let view = view.clone();
        async move || Json(view.snapshot())
    };
    let router = Router::new()
        .route("/", get(page))
        .route("/state", get(state))
        .layer(middleware::from_fn(refuse_other_hosts));
    tokio::spawn(axum::serve(listener, router).into_future());
}

/// Another site can point its own name at the loopback address, but cannot send a loopback name.
async fn refuse_other_hosts(request: Request, next: Next) -> Response {
    if host_name(&request).is_some_and(|name| LOOPBACK_NAMES.contains(&name)) {
        next.run(request).await
    } else {
        StatusCode::FORBIDDEN.into_response()
    }
}

fn host_name(request: &Request) -> Option<&str> {
    let host = request.headers().get(header::HOST)?.to_str().ok()?;
    Some(host.rsplit_once(':').map_or(host, |(name, _port)| name))
}
