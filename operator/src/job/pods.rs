//! The Service, the Secret and the pods that a job is made of.

use anyhow::Result;
use k8s_openapi::DeepMerge;
use k8s_openapi::api::core::v1::{
    Pod, PodTemplateSpec, ResourceRequirements, Secret, Service, VolumeMount,
};
use kube::{ResourceExt, api::ObjectMeta};
use mapreduce_crds::MapReduceJob;
use mapreduce_crds::pod::{
    BRIEF_FILE, Brief, JOB_CREDENTIALS, JOB_LABEL, OBSERVER_CREDENTIALS, ROLE_LABEL, SECRET_FOLDER,
};
use mapreduce_job::{LocalityMode, Node, Quantity};
use mapreduce_protocol::tls::{self, Authority, Credentials, JOB_NAME};
use mapreduce_protocol::transport::{JOB_PORT, METRICS_PORT};
use serde_json::{Value, json};
use std::{collections::BTreeMap, net::SocketAddr};

use super::nodes;
use super::observe::{INSTALLER, RELEASE, RELEASE_ANNOTATION, Role, ServiceView};
use crate::Images;

/// The job's UID. A job of the same name that was deleted had another.
pub(super) const UID_LABEL: &str = "mapreduce.dev/uid";
pub(super) const EPOCH_LABEL: &str = "mapreduce.dev/epoch";
/// A pod's index and generation.
pub(super) const PLACE_LABEL: &str = "mapreduce.dev/place";
pub(super) const PINNED_LABEL: &str = "mapreduce.dev/pinned";
/// On the Service: the number of workers and the nodes, as they were at the start.
pub(super) const NODES_ANNOTATION: &str = "mapreduce.dev/start";
pub(super) const QUEUE_LABEL: &str = "kueue.x-k8s.io/queue-name";

const BINARY: &str = "/usr/local/bin/mapreduce";
const COPIED_BINARY: &str = "/mapreduce/bin/mapreduce";
const SCRATCH: &str = "/mapreduce/scratch";
const CACHE: &str = "/mapreduce/cache";
const USER: i64 = 65532;

/// Which pod to make.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Place {
    pub role: Role,
    pub index: u32,
    pub generation: u32,
}

/// The name in the certificate with which a job's master shows itself to the operator.
pub(super) fn observer_name(job: &MapReduceJob) -> String {
    format!("uid-{}.mapreduce.dev", job.uid().unwrap_or_default())
}

/// How many workers a job should have now.
pub(super) fn worker_count(job: &MapReduceJob, nodes: &[Node]) -> u32 {
    job.spec
        .workers
        .replicas
        .max(nodes::pinned(&job.spec, nodes).len() as u32)
}

pub(super) fn secret_name(service: &ServiceView) -> String {
    format!("{}-{}", service.name, service.epoch())
}

fn metadata(job: &MapReduceJob, name: String) -> ObjectMeta {
    let labels = [
        (JOB_LABEL, job.name_any()),
        (UID_LABEL, job.uid().unwrap_or_default()),
        ("app.kubernetes.io/managed-by", "mapreduce-operator".into()),
    ];
    let labels = labels
        .into_iter()
        .map(|(label, value)| (label.into(), value))
        .collect();
    ObjectMeta {
        name: Some(name),
        labels: Some(labels),
        owner_references: crate::owned_by(job),
        ..ObjectMeta::default()
    }
}

pub(super) fn service(job: &MapReduceJob, nodes: &[Node]) -> Result<Service> {
    // A Service's name is stricter than a job's.
    let (stem, uid) = (
        job.name_any().replace('.', "-"),
        job.uid().unwrap_or_default(),
    );
    let mut metadata = metadata(
        job,
        format!(
            "mr-{}-{}",
            &stem[..stem.len().min(45)],
            &uid[..uid.len().min(8)]
        ),
    );
    metadata.annotations = Some(
        [
            (
                NODES_ANNOTATION.into(),
                serde_json::to_string(&(worker_count(job, nodes), nodes))?,
            ),
            (RELEASE_ANNOTATION.into(), RELEASE.into()),
        ]
        .into(),
    );
    let spec = json!({"selector": {UID_LABEL: uid, ROLE_LABEL: "master"}, "ports": [{"name": "grpc", "port": JOB_PORT}], "publishNotReadyAddresses": true});
    Ok(Service {
        metadata,
        spec: Some(serde_json::from_value(spec)?),
        status: None,
    })
}

/// The job, a certificate from a CA of its own, and the master's certificate for the operator.
pub(super) fn secret(
    job: &MapReduceJob,
    service: &ServiceView,
    operator: &Authority,
) -> Result<Secret> {
    let (id, patience_seconds) = (job.uid().unwrap_or_default(), job.spec.start_deadline());
    let brief = Brief {
        id,
        name: job.name_any(),
        job: job.spec.job.clone(),
        nodes: service.nodes.clone(),
        workers: service.workers,
        patience_seconds,
    };
    let own = Authority::generate()?
        .issue(JOB_NAME, tls::Role::Both)?
        .into_files(JOB_CREDENTIALS);
    let observed = operator
        .issue(&observer_name(job), tls::Role::Server)?
        .into_files(OBSERVER_CREDENTIALS);
    let files = own
        .chain(observed)
        .chain([(BRIEF_FILE.into(), serde_json::to_string(&brief)?)])
        .collect();
    Ok(Secret {
        metadata: metadata(job, secret_name(service)),
        string_data: Some(files),
        immutable: Some(true),
        ..Secret::default()
    })
}

fn amount(resources: &ResourceRequirements, name: &str, of_limit: bool) -> Option<f64> {
    Quantity::new(
        &if of_limit {
            &resources.limits
        } else {
            &resources.requests
        }
        .as_ref()?
        .get(name)?
        .0,
    )
    .amount()
}

/// The user's mounts. A master has none of those that exist only on the nodes that hold input.
fn mounts(job: &MapReduceJob, role: Role) -> Vec<VolumeMount> {
    let spec = &job.spec;
    let on_nodes = nodes::localities(spec)
        .filter(|(_, locality)| locality.mode != LocalityMode::Cached)
        .filter_map(|(input, _)| spec.mount_of(input.url.as_ref()?));
    let on_nodes: Vec<_> = on_nodes
        .filter(|mount| role != Role::Worker && spec.mount_of(&spec.job.output.url) != Some(mount))
        .collect();
    let mut mounts: Vec<_> = spec
        .volume_mounts
        .iter()
        .flatten()
        .filter(|mount| !on_nodes.contains(mount))
        .cloned()
        .collect();
    for cache in nodes::localities(spec)
        .filter_map(|(_, locality)| locality.cache.as_ref())
        .filter(|_| role == Role::Worker)
    {
        let mount = VolumeMount {
            name: cache.volume.clone(),
            mount_path: format!("{CACHE}/{}", cache.volume),
            sub_path: job.namespace(),
            ..VolumeMount::default()
        };
        mounts.extend((!mounts.contains(&mount)).then_some(mount));
    }
    mounts
}

/// `service` is none only for the cleaner, which talks to nobody.
pub(super) fn pod(
    job: &MapReduceJob,
    service: Option<&ServiceView>,
    images: &Images,
    place: Place,
) -> Result<Pod> {
    let (
        spec,
        Place {
            role,
            index,
            generation,
        },
    ) = (&job.spec, place);
    let (is_worker, uid, epoch) = (
        role == Role::Worker,
        job.uid().unwrap_or_default(),
        service.map_or("", ServiceView::epoch),
    );
    let engine = job
        .status
        .as_ref()
        .and_then(|status| status.pods.as_ref())
        .map_or(&images.engine, |pods| &pods.engine_image);
    let own_image = spec.image.as_ref().filter(|_| is_worker);

    let given = if is_worker {
        spec.workers.resources.clone()
    } else {
        spec.master
            .as_ref()
            .and_then(|master| master.resources.clone())
    };
    let requests = if is_worker {
        json!({"cpu": "500m", "memory": "512Mi"})
    } else {
        json!({"cpu": "50m", "memory": "128Mi"})
    };
    let mut resources = given.map_or(json!({"requests": requests}), |given| json!(given));
    let scratch_size = spec
        .workers
        .scratch_size
        .as_ref()
        .filter(|_| is_worker)
        .map(Quantity::to_string);
    if scratch_size.is_some() && resources["requests"]["ephemeral-storage"].is_null() {
        resources["requests"]["ephemeral-storage"] = json!(scratch_size);
    }

    let (mut mounts, mount) = (mounts(job, role), |name: &str, path: &str| VolumeMount {
        name: name.into(),
        mount_path: path.into(),
        ..VolumeMount::default()
    });
    let template = spec.pod_template(!is_worker)?;
    // A sidecar from the template may mount a volume that our container does not.
    let containers = template.spec.iter().flat_map(|spec| {
        spec.containers
            .iter()
            .chain(spec.init_containers.iter().flatten())
    });
    let is_used = |name: &String| {
        mounts
            .iter()
            .chain(
                containers
                    .clone()
                    .flat_map(|container| container.volume_mounts.iter().flatten()),
            )
            .any(|mount| mount.name == *name)
    };
    let mut volumes: Vec<Value> = spec
        .volumes
        .iter()
        .flatten()
        .filter(|volume| is_used(&volume.name))
        .map(|volume| json!(volume))
        .collect();
    if !mounts.iter().any(|mount| mount.mount_path == "/tmp") {
        volumes.push(json!({"name": "mapreduce-tmp", "emptyDir": {}}));
        mounts.push(mount("mapreduce-tmp", "/tmp"));
    }
    if let Some(service) = service {
        let items = is_worker.then(|| {
            Credentials::file_names(JOB_CREDENTIALS).map(|name| json!({"key": name, "path": name}))
        });
        volumes.push(json!({"name": "mapreduce-job", "secret": {"secretName": secret_name(service), "items": items}}));
        mounts.push(VolumeMount {
            read_only: Some(true),
            ..mount("mapreduce-job", SECRET_FOLDER)
        });
    }
    if is_worker {
        volumes.push(json!({"name": "mapreduce-scratch", "emptyDir": {"sizeLimit": scratch_size}}));
        mounts.push(mount("mapreduce-scratch", SCRATCH));
    }
    let confined = json!({"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": {"drop": ["ALL"]}});
    let installer = own_image.map(|_| {
        volumes.push(json!({"name": "mapreduce-bin", "emptyDir": {}}));
        mounts.push(mount("mapreduce-bin", "/mapreduce/bin"));
        [json!({"name": INSTALLER, "image": engine, "imagePullPolicy": images.pull_policy, "command": [BINARY, "install", COPIED_BINARY],
            "resources": resources, "securityContext": confined, "volumeMounts": [mounts.last()]})]
    });

    let field = |name: &str, path: &str| json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}});
    let mut env = vec![
        field("MAPREDUCE_POD_NAME", "metadata.name"),
        field("MAPREDUCE_NODE_NAME", "spec.nodeName"),
        field("MAPREDUCE_POD_IP", "status.podIP"),
    ];
    // The kubelet expands $(NAME) in a value, unless its dollar is doubled.
    env.extend(
        (role == Role::Cleaner).then(
            || json!({"name": "MAPREDUCE_OUTPUT", "value": json!(spec.job.output).to_string().replace('$', "$$")}),
        ),
    );
    env.extend(spec.env.iter().flatten().map(|variable| json!(variable)));
    let pinned = service.is_some_and(|service| {
        is_worker && (index as usize) < nodes::pinned(spec, &service.nodes).len()
    });
    let stays = ["not-ready", "unreachable"].map(|why| json!({"key": format!("node.kubernetes.io/{why}"), "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 30}));
    let mut pod = json!({"spec": {
        "serviceAccountName": spec.service_account_name,
        "automountServiceAccountToken": false,
        "enableServiceLinks": false,
        "imagePullSecrets": images.pull_secrets.iter().map(|name| json!({"name": name})).collect::<Vec<_>>(),
        "securityContext": {"runAsNonRoot": true, "runAsUser": USER, "runAsGroup": USER, "seccompProfile": {"type": "RuntimeDefault"}},
        "tolerations": stays,
        "affinity": service.filter(|_| is_worker).map(|service| nodes::affinity(spec, &job.namespace().unwrap_or_default(), &uid, &service.nodes, pinned)),
        "topologySpreadConstraints": is_worker.then(|| [json!({"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "ScheduleAnyway",
            "labelSelector": {"matchLabels": {UID_LABEL: uid, ROLE_LABEL: "worker"}}})]),
        "volumes": volumes,
        "initContainers": installer,
        "containers": [{
            "name": if is_worker { "worker" } else { "master" },
            "image": own_image.unwrap_or(engine),
            "imagePullPolicy": images.pull_policy.as_ref().filter(|_| own_image.is_none()),
            "env": env,
            "envFrom": spec.env_from,
            "ports": (role == Role::Master).then(|| [json!({"name": "metrics", "containerPort": METRICS_PORT})]),
            "resources": resources,
            "securityContext": confined,
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "volumeMounts": mounts,
        }],
    }});
    mapreduce_crds::prune_nulls(&mut pod);
    let mut pod: PodTemplateSpec = serde_json::from_value(pod)?;
    pod.merge_from(template);
    let mut pod_spec = pod.spec.unwrap_or_default();
    pod_spec.restart_policy = Some(if is_worker { "OnFailure" } else { "Never" }.into());
    let container = &mut pod_spec.containers[0];
    container.name = role.name().into();
    let arguments = match (role, service) {
        (Role::Worker, Some(service)) => worker_arguments(
            job,
            service,
            &container.resources.clone().unwrap_or_default(),
        ),
        (Role::Cleaner, _) => vec![uid.clone()],
        _ => Vec::from_iter(
            job.status
                .as_ref()
                .and_then(|status| status.pods.as_ref())
                .is_some_and(|pods| pods.master_has_run)
                .then(|| "--successor".into()),
        ),
    };
    (container.command, container.args) = (
        Some(vec![
            if own_image.is_some() {
                COPIED_BINARY
            } else {
                BINARY
            }
            .into(),
            role.name().into(),
        ]),
        Some(arguments),
    );

    let name = match role {
        Role::Master => format!("master-{epoch}{generation}"),
        Role::Worker => format!("worker-{index}-{epoch}{generation}"),
        Role::Cleaner => format!("cleaner-{}", &uid[..uid.len().min(5)]),
    };
    let mut own = metadata(job, format!("{}-{name}", job.name_any()));
    let labels = [
        (ROLE_LABEL, role.name()),
        (EPOCH_LABEL, epoch),
        (PLACE_LABEL, &format!("{index}.{generation}")),
    ];
    own.labels.get_or_insert_default().extend(
        labels
            .into_iter()
            .chain(pinned.then_some((PINNED_LABEL, "true")))
            .map(|(label, value)| (label.into(), value.into())),
    );
    if let Some((queue, service)) = job.labels().get(QUEUE_LABEL).zip(service) {
        own.labels.get_or_insert_default().extend([
            (QUEUE_LABEL.into(), queue.clone()),
            ("kueue.x-k8s.io/pod-group-name".into(), secret_name(service)),
        ]);
        own.annotations = Some(BTreeMap::from([(
            "kueue.x-k8s.io/pod-group-total-count".into(),
            (service.workers + 1).to_string(),
        )]));
    }
    // Deletion in the foreground would take the cleaner down with the rest.
    own.owner_references.take_if(|_| {
        job.finalizers()
            .iter()
            .any(|finalizer| finalizer == "foregroundDeletion")
    });
    let mut metadata = pod.metadata.unwrap_or_default();
    metadata.merge_from(own);
    Ok(Pod {
        metadata,
        spec: Some(pod_spec),
        status: None,
    })
}

fn worker_arguments(
    job: &MapReduceJob,
    service: &ServiceView,
    resources: &ResourceRequirements,
) -> Vec<String> {
    let (workers, limit) = (&job.spec.workers, amount(resources, "memory", true));
    let cores = amount(resources, "cpu", false).or(amount(resources, "cpu", true));
    let slots = workers
        .slots
        .unwrap_or(cores.map_or(1, |cores| cores.ceil().max(1.0) as u32));
    let memory = limit
        .or(amount(resources, "memory", false))
        .map_or(u64::from(slots) << 29, |bytes| bytes as u64);
    let always = [
        ("master", SocketAddr::new(service.ip, JOB_PORT).to_string()),
        ("slots", slots.to_string()),
        ("memory", memory.to_string()),
        ("scratch", SCRATCH.into()),
        ("cache-root", CACHE.into()),
    ];
    let limits = [
        ("memory-limit", limit.map(|bytes| bytes as u64)),
        (
            "scratch-limit",
            workers
                .scratch_size
                .as_ref()
                .and_then(|size| size.bytes().ok()),
        ),
    ];
    let limits = limits
        .into_iter()
        .filter_map(|(flag, bytes)| Some((flag, bytes?.to_string())));
    always
        .into_iter()
        .chain(limits)
        .map(|(flag, value)| format!("--{flag}={value}"))
        .collect()
}
