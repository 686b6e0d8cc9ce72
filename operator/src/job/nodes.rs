//! Which nodes a job's input is on, and how many workers that takes.

use k8s_openapi::api::core::v1 as core;
use kube::ResourceExt;
use mapreduce_crds::MapReduceJobSpec;
use mapreduce_job::{Input, Locality, LocalityMode, Node};

/// The inputs that say where they are.
pub fn localities(spec: &MapReduceJobSpec) -> impl Iterator<Item = (&Input, &Locality)> {
    spec.job
        .all_inputs()
        .filter_map(|(_, input)| Some((input, input.locality.as_ref()?)))
}

/// The nodes that any of the job's inputs selects.
pub fn select(spec: &MapReduceJobSpec, all: &[core::Node]) -> Vec<Node> {
    all.iter()
        .filter(|node| localities(spec).any(|(_, locality)| selects(locality, node)))
        .map(|node| summarize(spec, node))
        .collect()
}

fn selects(locality: &Locality, node: &core::Node) -> bool {
    // A reserved node takes part only when a selector names it.
    locality.selects(node.labels()) && (locality.node_selector.is_some() || !is_reserved(node))
}

/// Whether a taint sets the node apart, as a control plane's does. Kubernetes' own taints only
/// describe a node's health.
fn is_reserved(node: &core::Node) -> bool {
    let mut taints = node
        .spec
        .iter()
        .flat_map(|spec| spec.taints.iter().flatten());
    taints.any(|taint| {
        taint.effect != "PreferNoSchedule" && !taint.key.starts_with("node.kubernetes.io/")
    })
}

fn is_ready(node: &core::Node) -> bool {
    let is_cordoned = node
        .spec
        .as_ref()
        .is_some_and(|spec| spec.unschedulable == Some(true));
    let mut conditions = node
        .status
        .iter()
        .flat_map(|status| status.conditions.iter().flatten());
    !is_cordoned
        && conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}

/// What the master needs of a node. Of its labels, that is the zone and those that selectors name.
fn summarize(spec: &MapReduceJobSpec, node: &core::Node) -> Node {
    let is_in_a_selector = |label: &String| {
        let mut selectors = localities(spec).flat_map(|(_, locality)| &locality.node_selector);
        selectors.any(|selector| selector.contains_key(label))
    };
    let mut labels = node.labels().clone();
    labels.retain(|label, _| label == Node::ZONE || is_in_a_selector(label));
    Node {
        name: node.name_any(),
        labels,
        ready: is_ready(node),
    }
}

/// The nodes that hold input, and so must each have a worker.
pub fn pinned<'a>(spec: &MapReduceJobSpec, nodes: &'a [Node]) -> Vec<&'a Node> {
    let holds_input = |node: &Node| {
        localities(spec).any(|(_, locality)| {
            locality.mode != LocalityMode::Cached && locality.selects(&node.labels)
        })
    };
    nodes
        .iter()
        .filter(|node| node.ready && holds_input(node))
        .collect()
}

/// How many workers a job should have now.
pub fn worker_count(spec: &MapReduceJobSpec, nodes: &[Node]) -> u32 {
    spec.workers.replicas.max(pinned(spec, nodes).len() as u32)
}
