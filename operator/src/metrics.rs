//! Probes and Prometheus metrics. No label holds a user's text, so the series are bounded.

use axum::{Router, http::header, routing::get};
use mapreduce_crds::Phase;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge};
use prometheus_client::registry::Registry;
use std::{net::SocketAddr, sync::Arc, time::Duration};
use tokio::net::TcpListener;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type PhaseLabel = [(&'static str, String); 1];

pub struct Metrics {
    registry: Registry,
    jobs: Family<PhaseLabel, Gauge>,
    reconcile_seconds: Histogram,
    errors: Counter,
    writes: Counter,
    leader: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        let mut metrics = Self {
            registry: Registry::with_prefix("mapreduce_operator"),
            jobs: Family::default(),
            // From a millisecond to about a minute.
            reconcile_seconds: Histogram::new(exponential_buckets(0.001, 4.0, 9)),
            errors: Counter::default(),
            writes: Counter::default(),
            leader: Gauge::default(),
        };
        let registry = &mut metrics.registry;
        registry.register("jobs", "MapReduceJobs by phase", metrics.jobs.clone());
        registry.register(
            "reconcile_seconds",
            "The time that reconciling a job takes",
            metrics.reconcile_seconds.clone(),
        );
        registry.register(
            "reconcile_errors",
            "Reconciles that failed",
            metrics.errors.clone(),
        );
        registry.register(
            "api_writes",
            "Requests that change something, apart from the lease",
            metrics.writes.clone(),
        );
        registry.register(
            "leader",
            "1 on the replica that works",
            metrics.leader.clone(),
        );
        metrics
    }

    /// The number of jobs in a phase.
    pub fn jobs(&self, phase: Phase) -> Gauge {
        self.jobs
            .get_or_create(&[("phase", format!("{phase:?}"))])
            .clone()
    }

    pub fn time_reconcile(&self, time: Duration) {
        self.reconcile_seconds.observe(time.as_secs_f64());
    }

    pub fn count_error(&self) {
        self.errors.inc();
    }

    pub fn count_write(&self) {
        self.writes.inc();
    }

    pub fn become_leader(&self) {
        self.leader.set(1);
    }

    fn to_text(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("writing to a string cannot fail");
        text
    }
}

/// Listens at once, and serves `/healthz` and `/metrics` in the background.
pub async fn serve(addresses: &[SocketAddr], metrics: Arc<Metrics>) -> std::io::Result<()> {
    let listener = TcpListener::bind(addresses).await?;
    let scrape = async move || ([(header::CONTENT_TYPE, OPEN_METRICS)], metrics.to_text());
    let routes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/metrics", get(scrape));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(())
}
