//! The status page and the master's metrics, over HTTP.

use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::{Json, Router, routing::get};
use prometheus_client::metrics::{family::Family, gauge::Gauge};
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;

use crate::View;

/// The page as one file that needs nothing else. If `live`, it asks its server for news.
pub fn render(view: &View, job: &str, live: bool) -> String {
    let data = serde_json::json!({"job": job, "live": live, "state": view.snapshot()});
    // Inside a script element only "<" can end the data, and JSON can spell it another way.
    let (data, template) = (
        data.to_string().replace('<', "\\u003c"),
        include_str!("page.html"),
    );
    template
        .replacen("/*STYLE*/", include_str!("page.css"), 1)
        .replacen("/*SCRIPT*/", include_str!("page.js"), 1)
        .replacen("/*DATA*/", &data, 1)
}

/// Another site can point a name of its own at the loopback address, but cannot send these names.
fn if_local(headers: &HeaderMap, respond: impl FnOnce() -> Response) -> Response {
    let host = headers
        .get(header::HOST)
        .and_then(|host| host.to_str().ok())
        .unwrap_or_default();
    let name = host.rsplit_once(':').map_or(host, |(name, _)| name);
    if ["127.0.0.1", "localhost", "[::1]"].contains(&name) {
        respond()
    } else {
        StatusCode::FORBIDDEN.into_response()
    }
}

/// Serves the page on the current runtime. It shows tasks' stderr, so listen on loopback only.
pub fn serve_page(listener: TcpListener, view: &View, job: &str) {
    let (for_page, for_state, job) = (view.clone(), view.clone(), job.to_owned());
    let page = get(async move |headers: HeaderMap| {
        if_local(&headers, || {
            Html(render(&for_page, &job, true)).into_response()
        })
    });
    let state = get(async move |headers: HeaderMap| {
        if_local(&headers, || Json(for_state.snapshot()).into_response())
    });
    tokio::spawn(
        axum::serve(
            listener,
            Router::new().route("/", page).route("/state", state),
        )
        .into_future(),
    );
}

/// Serves Prometheus metrics on the current runtime. They hold figures only, and none of the user's text.
pub fn serve_metrics(listener: TcpListener, view: &View) {
    let view = view.clone();
    let metrics = get(async move || {
        (
            [(
                header::CONTENT_TYPE,
                "application/openmetrics-text; version=1.0.0; charset=utf-8",
            )],
            metrics(&view),
        )
    });
    tokio::spawn(axum::serve(listener, Router::new().route("/metrics", metrics)).into_future());
}

fn metrics(view: &View) -> String {
    let (progress, mut registry) = (view.progress(), Registry::with_prefix("mapreduce_job"));
    let mut add = |name: &str, help: &str, label: &'static str, values: &[(&'static str, u64)]| {
        let family = Family::<Vec<(&str, &str)>, Gauge>::default();
        for (value, figure) in values {
            family
                .get_or_create(&Vec::from_iter(
                    (!label.is_empty()).then_some((label, *value)),
                ))
                .set(*figure as i64);
        }
        registry.register(name, help, family);
    };
    add(
        "tasks",
        "Tasks planned so far",
        "phase",
        &[
            ("map", progress.maps.total),
            ("reduce", progress.reduces.total),
        ],
    );
    add(
        "tasks_completed",
        "Tasks finished",
        "phase",
        &[
            ("map", progress.maps.completed),
            ("reduce", progress.reduces.completed),
        ],
    );
    add(
        "input_bytes",
        "Input read by finished maps",
        "from",
        &[
            ("local", progress.input_bytes.local),
            ("remote", progress.input_bytes.remote),
        ],
    );
    add(
        "shuffle_bytes",
        "Map output read by finished reduces",
        "from",
        &[
            ("local", progress.shuffle_bytes.local),
            ("remote", progress.shuffle_bytes.remote),
        ],
    );
    add(
        "attempts",
        "Attempts that this master has started",
        "",
        &[("", progress.attempts)],
    );
    add(
        "workers",
        "Workers in contact",
        "",
        &[("", progress.workers.into())],
    );
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).expect("a string takes all");
    text
}
