//! Which nodes a job's input is on, and the affinity that puts workers there.

use k8s_openapi::api::core::v1 as core;
use kube::ResourceExt;
use mapreduce_crds::MapReduceJobSpec;
use mapreduce_job::{Input, Locality, LocalityMode, Node};
use serde_json::{Value, json};

use super::pods::{PINNED_LABEL, UID_LABEL};

pub(super) fn localities(spec: &MapReduceJobSpec) -> impl Iterator<Item = (&Input, &Locality)> {
    spec.job
        .all_inputs()
        .filter_map(|(_, input)| Some((input, input.locality.as_ref()?)))
}

/// The nodes that any of the job's inputs selects.
pub(super) fn select(spec: &MapReduceJobSpec, all: &[core::Node]) -> Vec<Node> {
    let select = |node: &core::Node| {
        let taints: Vec<_> = node
            .spec
            .iter()
            .flat_map(|spec| spec.taints.iter().flatten())
            .filter(|taint| taint.effect != "PreferNoSchedule")
            .collect();
        // A node that is set apart, such as a control plane's, takes part only when a selector names it.
        let reserved = taints
            .iter()
            .any(|taint| !taint.key.starts_with("node.kubernetes.io/"));
        let selects = |locality: &Locality| {
            locality.selects(node.labels()) && (locality.node_selector.is_some() || !reserved)
        };
        let is_asked = |label: &String| {
            label == Node::ZONE
                || localities(spec).any(|(_, locality)| {
                    locality
                        .node_selector
                        .as_ref()
                        .is_some_and(|selector| selector.contains_key(label))
                })
        };
        let mut conditions = node
            .status
            .iter()
            .flat_map(|status| status.conditions.iter().flatten());
        let cordoned = node
            .spec
            .as_ref()
            .is_some_and(|spec| spec.unschedulable == Some(true));
        localities(spec)
            .any(|(_, locality)| selects(locality))
            .then(|| Node {
                name: node.name_any(),
                labels: node
                    .labels()
                    .iter()
                    .filter(|(label, _)| is_asked(label))
                    .map(|(label, value)| (label.clone(), value.clone()))
                    .collect(),
                ready: !cordoned
                    && conditions
                        .any(|condition| condition.type_ == "Ready" && condition.status == "True"),
            })
    };
    all.iter().filter_map(select).collect()
}

/// The nodes that must each have a worker.
pub(super) fn pinned<'a>(spec: &MapReduceJobSpec, nodes: &'a [Node]) -> Vec<&'a Node> {
    let holds = |node: &&Node| {
        localities(spec).any(|(_, locality)| {
            locality.mode != LocalityMode::Cached && locality.selects(&node.labels)
        })
    };
    nodes
        .iter()
        .filter(|node| node.ready)
        .filter(holds)
        .collect()
}

/// All workers have one shape, since Kueue allows a group only a few: pinned ones may go to any of the
/// nodes, but not to the same.
pub(super) fn affinity(
    spec: &MapReduceJobSpec,
    namespace: &str,
    uid: &str,
    nodes: &[Node],
    is_pinned: bool,
) -> Value {
    let term = |node: &&Node| json!({"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node.name]}]});
    let (pinned, mut affinity) = (pinned(spec, nodes), json!({}));
    let allowed = if pinned.is_empty()
        && localities(spec).any(|(_, locality)| locality.node_selector.is_some())
    {
        nodes.iter().collect()
    } else {
        pinned
    };
    if !allowed.is_empty() {
        affinity["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
            json!({"nodeSelectorTerms": allowed.iter().map(term).collect::<Vec<_>>()});
    }
    let apart = |labels: Value| json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": labels}});
    if is_pinned {
        affinity["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
            json!([apart(json!({UID_LABEL: uid, PINNED_LABEL: "true"}))]);
    } else if let Some((input, _)) =
        localities(spec).find(|(_, locality)| locality.mode == LocalityMode::Cached)
    {
        // Rendezvous hashing: the same input prefers the same nodes, whichever others come and go.
        let mut ranked: Vec<_> = nodes.iter().filter(|node| node.ready).collect();
        ranked.sort_by_key(|node| {
            twox_hash::XxHash3_64::oneshot(
                format!("{namespace} {:?} {}", input.url, node.name).as_bytes(),
            )
        });
        let preferred: Vec<_> = ranked
            .iter()
            .take(spec.workers.replicas as usize)
            .map(|node| json!({"weight": 100, "preference": term(node)}))
            .collect();
        affinity["nodeAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"] =
            preferred.into();
        let others = apart(json!({UID_LABEL: uid, mapreduce_crds::pod::ROLE_LABEL: "worker"}));
        affinity["podAntiAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"] =
            json!([{"weight": 100, "podAffinityTerm": others}]);
    }
    affinity
}
