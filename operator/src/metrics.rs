//! Probes and Prometheus metrics. No label holds a user's text, so the series are bounded.

use axum::{Router, http::header, routing::get};
use mapreduce_crds::Phase;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge};
use prometheus_client::registry::Registry;
use std::{sync::Arc, time::Duration};

use crate::Shared;

pub(crate) struct Metrics {
    registry: Registry,
    jobs: Family<[(&'static str, String); 1], Gauge>,
    reconcile_seconds: Histogram,
    errors: Counter,
    writes: Counter,
    leader: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        let (jobs, errors, writes, leader): (Family<_, _>, Counter, Counter, Gauge) =
            Default::default();
        let (mut registry, reconcile_seconds) = (
            Registry::with_prefix("mapreduce_operator"),
            Histogram::new(exponential_buckets(0.001, 4.0, 9)),
        );
        registry.register("jobs", "MapReduceJobs by phase", jobs.clone());
        registry.register(
            "reconcile_seconds",
            "The time that reconciling a job takes",
            reconcile_seconds.clone(),
        );
        registry.register("reconcile_errors", "Reconciles that failed", errors.clone());
        registry.register(
            "api_writes",
            "Requests that change something, apart from the lease",
            writes.clone(),
        );
        registry.register("leader", "1 on the replica that works", leader.clone());
        Self {
            registry,
            jobs,
            reconcile_seconds,
            errors,
            writes,
            leader,
        }
    }

    pub fn move_job(&self, from: Option<Phase>, to: Option<Phase>) {
        for (phase, change) in [(from, -1), (to, 1)] {
            phase.map(|phase| {
                self.jobs
                    .get_or_create(&[("phase", format!("{phase:?}"))])
                    .inc_by(change)
            });
        }
    }

    pub fn jobs(&self, phase: Phase) -> i64 {
        self.jobs
            .get_or_create(&[("phase", format!("{phase:?}"))])
            .get()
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

    pub fn lead(&self) {
        self.leader.set(1);
    }
}

pub(crate) async fn serve(shared: Arc<Shared>) -> std::io::Result<()> {
    let listener = tokio::net::TcpListener::bind(&shared.config.listen).await?;
    let metrics = async move || {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &shared.metrics.registry)
            .expect("a string takes all");
        (
            [(
                header::CONTENT_TYPE,
                "application/openmetrics-text; version=1.0.0; charset=utf-8",
            )],
            text,
        )
    };
    tokio::spawn(
        axum::serve(
            listener,
            Router::new()
                .route("/healthz", get(async || "ok\n"))
                .route("/metrics", get(metrics)),
        )
        .into_future(),
    );
    Ok(())
}
