//! The job's figures for Prometheus. They hold none of the user's text.

use axum::{Router, http::header, routing::get};
use mapreduce_job::{InputBytes, Progress};
use prometheus_client::metrics::{family::Family, gauge::Gauge};
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;

use crate::view::View;

const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// A gauge for each value of one label.
type Gauges = Family<[(&'static str, &'static str); 1], Gauge>;

/// Serves Prometheus metrics on the current runtime.
pub fn serve_metrics(listener: TcpListener, view: &View) {
    let view = view.clone();
    let metrics = async move || {
        let headers = [(header::CONTENT_TYPE, CONTENT_TYPE)];
        (headers, encode(&view.progress()))
    };
    let router = Router::new().route("/metrics", get(metrics));
    tokio::spawn(axum::serve(listener, router).into_future());
}

fn encode(progress: &Progress) -> String {
    let mut registry = Registry::with_prefix("mapreduce_job");
    registry.register(
        "tasks",
        "Tasks planned so far",
        by_phase(progress.maps.total, progress.reduces.total),
    );
    registry.register(
        "tasks_completed",
        "Tasks finished",
        by_phase(progress.maps.completed, progress.reduces.completed),
    );
    registry.register(
        "input_bytes",
        "Input read by finished maps",
        by_origin(progress.input_bytes),
    );
    registry.register(
        "shuffle_bytes",
        "Map output read by finished reduces",
        by_origin(progress.shuffle_bytes),
    );
    registry.register(
        "attempts",
        "Attempts that this master has started",
        gauge(progress.attempts),
    );
    registry.register(
        "workers",
        "Workers in contact",
        gauge(progress.workers.into()),
    );
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).expect("a string takes all");
    text
}

fn gauge(value: u64) -> Gauge {
    let gauge = Gauge::default();
    gauge.set(value as i64);
    gauge
}

fn by_phase(maps: u64, reduces: u64) -> Gauges {
    labelled("phase", [("map", maps), ("reduce", reduces)])
}

fn by_origin(bytes: InputBytes) -> Gauges {
    labelled("from", [("local", bytes.local), ("remote", bytes.remote)])
}

fn labelled(label: &'static str, figures: [(&'static str, u64); 2]) -> Gauges {
    let gauges = Gauges::default();
    for (value, figure) in figures {
        gauges.get_or_create(&[(label, value)]).set(figure as i64);
    }
    gauges
}
