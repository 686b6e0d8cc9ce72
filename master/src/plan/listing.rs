//! Finds the files of a job's inputs: in their store, or on the nodes that hold them.

use mapreduce_job::{Input, Job, ListingId, Locality, LocalityMode, OnMissingNode, Source};
use mapreduce_protocol::{FileRange, InputFile, Placement};
use mapreduce_storage::{input, locate};
use std::collections::BTreeMap;

use super::questions::Questions;
use crate::assumptions::Setback;
use crate::config::Config;
use crate::halt::Halt;
use crate::store_client::StoreClient;

/// The files of inputs, each as one range.
pub(crate) type Listings = BTreeMap<ListingId, Vec<FileRange>>;

/// Lists all inputs that the master can see by itself, so that a missing one shows before any work.
pub(crate) async fn list_inputs(client: &StoreClient, job: &Job) -> Result<Listings, Halt> {
    let mut listings = Listings::new();
    for input in job.sources() {
        if let Source::Files { listing, url } = &input.source
            && !listings.contains_key(listing)
        {
            listings.insert(*listing, list_store(client, url, &input.settings).await?);
        }
    }
    Ok(listings)
}

pub(super) async fn list_store(
    client: &StoreClient,
    url: &str,
    settings: &Input,
) -> Result<Vec<FileRange>, Halt> {
    let pattern = url.to_owned();
    let s3 = settings.s3.clone();
    let output = client.output.clone();
    let listed =
        client.call(move |stores| input::list(stores, &pattern, s3.as_ref(), Some(&output)));
    let files = listed.await?;
    if files.is_empty() {
        return Err(Halt::failed(format!("no input matches {url}")));
    }
    Ok(files.into_iter().map(FileRange::whole).collect())
}

/// The job's `files` that are not local, as they are now.
pub(super) async fn pin_job_files(client: &StoreClient, job: &Job) -> Result<Vec<InputFile>, Halt> {
    let mut pinned = Vec::new();
    for url in job.files().iter().filter_map(|file| file.url.clone()) {
        if !locate(&url)?.is_local() {
            let s3 = job.output.s3.clone();
            pinned.extend(
                client
                    .call(move |stores| input::pin(stores, &url, s3.as_ref()))
                    .await?,
            );
        }
    }
    Ok(pinned)
}

/// The files of a `PerNode` or `Replicated` input, as the nodes' workers list them.
pub(super) async fn list_nodes(
    config: &Config,
    questions: &Questions<'_>,
    input: usize,
    url: &str,
    locality: &Locality,
) -> Result<Vec<FileRange>, Setback> {
    let mut nodes = Vec::new();
    for node in config
        .nodes
        .iter()
        .filter(|node| locality.selects(&node.labels))
    {
        if node.ready {
            nodes.push(node.name.clone());
        } else {
            do_without(&node.name, url, locality)?;
        }
    }
    let answers = questions.node_files(input, &nodes, config.patience).await?;
    let mut files_by_node = BTreeMap::new();
    for (node, answer) in nodes.iter().zip(answers) {
        match answer {
            Some(files) => {
                files_by_node.insert(node.clone(), files);
            }
            None => do_without(node, url, locality)?,
        }
    }
    let files = match locality.mode {
        LocalityMode::PerNode => own_files(files_by_node),
        _ => replicas(files_by_node)?,
    };
    if files.is_empty() {
        let count = nodes.len();
        return Err(Halt::failed(format!(
            "no input matches {url} on any of the {count} selected nodes"
        ))
        .into());
    }
    Ok(files)
}

fn do_without(node: &str, url: &str, locality: &Locality) -> Result<(), Halt> {
    if locality.on_missing_node != Some(OnMissingNode::Skip) {
        return Err(Halt::failed(format!(
            "the node {node} did not list its files at {url}; \
             to do without them, set locality.onMissingNode: Skip"
        )));
    }
    tracing::warn!(node, url, "going on without a node's files");
    Ok(())
}

/// Each node's files are its own. Such a file may grow, but it must stay the same file.
fn own_files(files_by_node: BTreeMap<String, Vec<InputFile>>) -> Vec<FileRange> {
    let mut ranges = Vec::new();
    for (node, files) in files_by_node {
        for file in files {
            let version = input::growing_version(&file.version).to_owned();
            ranges.push(on_nodes(InputFile { version, ..file }, vec![node.clone()]));
        }
    }
    ranges
}

/// The same URL on several nodes is one file. Its replicas share nothing but their size.
fn replicas(files_by_node: BTreeMap<String, Vec<InputFile>>) -> Result<Vec<FileRange>, Halt> {
    struct Replicas {
        size: u64,
        table_folders: Option<usize>,
        holders: Vec<String>,
    }
    let mut by_url = BTreeMap::new();
    for (node, files) in files_by_node {
        for InputFile {
            url,
            size,
            table_folders,
            ..
        } in files
        {
            let known = by_url.entry(url.clone()).or_insert(Replicas {
                size,
                table_folders,
                holders: Vec::new(),
            });
            if known.size != size {
                return Err(Halt::failed(format!(
                    "the replicas of {url} differ: {} bytes on {}, {size} on {node}",
                    known.size, known.holders[0]
                )));
            }
            known.holders.push(node.clone());
        }
    }
    let range = |(
        url,
        Replicas {
            size,
            table_folders,
            holders,
        },
    )| {
        on_nodes(
            InputFile {
                url,
                version: String::new(),
                size,
                table_folders,
            },
            holders,
        )
    };
    Ok(by_url.into_iter().map(range).collect())
}

fn on_nodes(file: InputFile, nodes: Vec<String>) -> FileRange {
    FileRange {
        placement: Placement::Nodes(nodes),
        ..FileRange::whole(file)
    }
}
