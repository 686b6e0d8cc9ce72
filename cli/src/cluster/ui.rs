//! `mapreduce ui`: forwards a port on this machine to the status page of a job's master.

use anyhow::Context;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{ListParams, Portforwarder};
use kube::{Api, ResourceExt};
use mapreduce_crds::pod::{JOB_LABEL, ROLE_LABEL};
use mapreduce_protocol::transport::PAGE_PORT;
use std::net::Ipv4Addr;
use tokio::net::TcpListener;

use super::api::{connect, request};
use crate::args::ClusterOptions;
use crate::exit::{CommandResult, Exit, Fatal};
use crate::{display, runtime};

const ANY_FREE_PORT: u16 = 0;

pub fn ui(job_name: &str, port: Option<u16>, options: &ClusterOptions) -> CommandResult {
    runtime::single_threaded()?.block_on(async {
        let pods = Api::<Pod>::default_namespaced(connect(options).await?);
        // One trial, so that a missing job or a missing right is reported at once.
        forward_to_master(&pods, job_name).await?.abort();
        let port = port.unwrap_or(ANY_FREE_PORT);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        display::announce_page(listener.local_addr()?);
        let stop = runtime::stop_signal()?;
        tokio::select! {
            failed = serve(listener, &pods, job_name) => failed,
            () = stop => Ok(Exit::Done),
        }
    })
}

async fn serve(listener: TcpListener, pods: &Api<Pod>, job_name: &str) -> CommandResult {
    loop {
        let (mut browser, _) = listener.accept().await?;
        // The master is looked up for each connection, so that the page follows a new one. Between
        // two masters the browser's request fails, and the page asks again.
        let Ok(mut forwarder) = forward_to_master(pods, job_name).await else {
            continue;
        };
        let mut page = forwarder
            .take_stream(PAGE_PORT)
            .context("the port was not forwarded")?;
        tokio::spawn(async move { tokio::io::copy_bidirectional(&mut browser, &mut page).await });
    }
}

async fn forward_to_master(pods: &Api<Pod>, job_name: &str) -> Result<Portforwarder, Fatal> {
    let selector = ListParams::default()
        .labels(&format!("{JOB_LABEL}={job_name},{ROLE_LABEL}=master"))
        .fields("status.phase=Running");
    let masters = request(pods.list(&selector)).await?.items;
    let master = masters
        .last()
        .with_context(|| format!("the job {job_name} has no running master"))?;
    request(pods.portforward(&master.name_any(), &[PAGE_PORT])).await
}
