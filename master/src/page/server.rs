//! Serves the live page.
//!
//! The page asks for `/state` every second. The master's process ends with its job, and so between
//! two such requests. The page therefore also keeps a request for `/end` open, which is answered
//! with the last state.

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::{Json, Router, routing::get};
use serde_json::Value;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::sync::{Notify, oneshot, watch};
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout, timeout_at};

use super::document::render;
use crate::view::View;

const LOOPBACK_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];
/// A page that has asked for news is expected to ask again within this time.
const NEXT_VISIT: Duration = Duration::from_secs(2);
/// How long the last answers may take to be sent.
const LAST_ANSWERS: Duration = Duration::from_secs(1);

/// A server on the current runtime.
pub struct PageServer {
    site: Arc<Site>,
    stop: oneshot::Sender<()>,
    serving: JoinHandle<std::io::Result<()>>,
}

struct Site {
    view: View,
    job: String,
    has_ended: watch::Sender<bool>,
    last_visit: Mutex<Option<Instant>>,
    /// Notified when a visitor gets the last state.
    end_is_seen: Notify,
}

impl PageServer {
    /// The page shows tasks' stderr, so listen on loopback only.
    pub fn start(listener: TcpListener, view: &View, job: &str) -> Self {
        let site = Arc::new(Site {
            view: view.clone(),
            job: job.into(),
            has_ended: watch::Sender::new(false),
            last_visit: Mutex::default(),
            end_is_seen: Notify::new(),
        });
        let router = Router::new()
            .route("/", get(page))
            .route("/state", get(state))
            .route("/end", get(end))
            .layer(middleware::from_fn(refuse_other_hosts))
            .with_state(site.clone());
        let (stop, stopped) = oneshot::channel();
        let server = axum::serve(listener, router).with_graceful_shutdown(async {
            let _ = stopped.await;
        });
        Self {
            site,
            stop,
            serving: tokio::spawn(server.into_future()),
        }
    }

    /// Hands the view's last state to the pages that are open. With none, it returns at once.
    pub async fn finish(self) {
        self.site.has_ended.send_replace(true);
        let last_visit = *self.site.last_visit.lock().expect("no holder panics");
        // A page that has only just loaded may not have asked for the end yet.
        if let Some(visit) = last_visit {
            let _ = timeout_at(visit + NEXT_VISIT, self.site.end_is_seen.notified()).await;
        }
        let _ = self.stop.send(());
        let _ = timeout(LAST_ANSWERS, self.serving).await;
    }
}

impl Site {
    fn note_visit(&self) {
        *self.last_visit.lock().expect("no holder panics") = Some(Instant::now());
        if *self.has_ended.borrow() {
            self.end_is_seen.notify_one();
        }
    }
}

async fn page(State(site): State<Arc<Site>>) -> Html<String> {
    site.note_visit();
    Html(render(&site.view, &site.job, true))
}

async fn state(State(site): State<Arc<Site>>) -> Json<Value> {
    site.note_visit();
    Json(site.view.snapshot())
}

async fn end(State(site): State<Arc<Site>>) -> Json<Value> {
    let mut has_ended = site.has_ended.subscribe();
    let waited = has_ended.wait_for(|has_ended| *has_ended).await.map(drop);
    waited.expect("the site holds the sender");
    state(State(site)).await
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
