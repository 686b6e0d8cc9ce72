//! Requests to the API server, and what their failures mean for the exit status.

use kube::{Client, Config, config::KubeConfigOptions};
use std::time::Duration;

use crate::args::ClusterOptions;
use crate::exit::{Exit, Fatal, wrong_call};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);
const NOT_FOUND: u16 = 404;
const FIRST_SERVER_ERROR: u16 = 500;

pub(super) async fn connect(options: &ClusterOptions) -> Result<Client, Fatal> {
    let mut config = load_config(options.context.clone())
        .await
        .map_err(|error| wrong_call(format!("no cluster to talk to: {error}")))?;
    if let Some(namespace) = &options.namespace {
        config.default_namespace = namespace.clone();
    }
    Client::try_from(config).map_err(wrong_call)
}

async fn load_config(context: Option<String>) -> anyhow::Result<Config> {
    if context.is_none() {
        return Ok(Config::infer().await?);
    }
    let options = KubeConfigOptions {
        context,
        ..KubeConfigOptions::default()
    };
    Ok(Config::from_kubeconfig(&options).await?)
}

/// One request. A refusal is the caller's mistake; anything else leaves the outcome unknown.
pub(super) async fn request<T>(call: impl Future<Output = kube::Result<T>>) -> Result<T, Fatal> {
    let Ok(reply) = tokio::time::timeout(REQUEST_TIMEOUT, call).await else {
        let seconds = REQUEST_TIMEOUT.as_secs();
        let message = format!("the cluster did not answer within {seconds} s");
        return Err(Fatal::new(Exit::Unknown, message));
    };
    reply.map_err(|error| match error {
        kube::Error::Api(status) if status.code < FIRST_SERVER_ERROR => {
            wrong_call(explain_refusal(&status))
        }
        other => {
            let error = anyhow::Error::from(other);
            let message = format!("cannot reach the cluster: {}", error.root_cause());
            Fatal::new(Exit::Unknown, message)
        }
    })
}

fn explain_refusal(status: &kube::core::Status) -> String {
    // A missing object is named in quotes. Without a name, the whole kind is missing.
    let names_an_object = status.message.contains('"');
    if status.code == NOT_FOUND && !names_an_object {
        "the cluster does not know MapReduceJob; install the operator's chart".into()
    } else if status.reason == "AlreadyExists" {
        format!("{}; delete it, or pass --generate-name", status.message)
    } else {
        status.message.clone()
    }
}
