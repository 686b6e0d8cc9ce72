//! Jobs and pods to decide about.

use k8s_openapi::jiff::Timestamp;
use mapreduce_crds::MapReduceJob;
use serde_json::json;

use crate::job::decide::Observed;
use crate::job::kueue::Group;
use crate::job::names::FINALIZER;
use crate::job::view::{Place, PodPhase, PodView, Role, ServiceView, State};

pub const OLD_IMAGE: &str = "engine:old";
pub const OPERATORS_IMAGE: &str = "engine:new";

/// A new job with one worker.
pub fn job() -> MapReduceJob {
    let job = json!({
        "metadata": {"namespace": "n", "name": "job", "uid": "u"},
        "spec": {
            "inputs": [{"url": "s3://b/in"}],
            "steps": [{}],
            "output": {"url": "s3://b/out"},
            "workers": {"replicas": 1},
        },
    });
    serde_json::from_value(job).unwrap()
}

pub fn started_on(image: &str) -> MapReduceJob {
    let status = json!({"pods": {"engineImage": image, "masterHasRun": true}});
    MapReduceJob {
        status: serde_json::from_value(status).unwrap(),
        ..job()
    }
}

pub fn at(seconds: i64) -> Timestamp {
    Timestamp::from_second(seconds).unwrap()
}

pub fn place(role: Role, generation: u32) -> Place {
    Place {
        role,
        index: 0,
        generation,
    }
}

pub fn running(role: Role) -> PodView {
    PodView {
        name: role.name().into(),
        uid: role.name().into(),
        place: place(role, 0),
        epoch: "epoch".into(),
        created: at(0),
        grace_ends: None,
        is_scheduled: true,
        node_lost: false,
        ip: None,
        phase: PodPhase::Active,
        state: State::Running,
        crash: None,
        engine_image: Some(OLD_IMAGE.into()),
        slots: 1,
        group: None,
    }
}

pub fn released_worker() -> PodView {
    PodView {
        phase: PodPhase::Succeeded,
        state: State::Exited {
            report: None,
            at: at(9),
        },
        ..running(Role::Worker)
    }
}

/// These pods, under a Service that an earlier release has made.
pub fn observed(pods: Vec<PodView>) -> Observed {
    let service = ServiceView {
        name: "s".into(),
        uid: "epoch".into(),
        ip: [10, 0, 0, 1].into(),
        nodes: Vec::new(),
        workers: 1,
        release: None,
    };
    Observed {
        service: Some(service),
        pods,
        engine_image: OPERATORS_IMAGE.into(),
        ..Observed::default()
    }
}

pub fn all_running() -> Observed {
    observed(vec![running(Role::Master), running(Role::Worker)])
}

pub fn queued_job() -> MapReduceJob {
    let mut job = started_on(OLD_IMAGE);
    job.metadata.labels = Some([("kueue.x-k8s.io/queue-name".into(), "q".into())].into());
    job.metadata.finalizers = Some(vec![FINALIZER.into()]);
    job
}

pub fn in_group(mut pods: Vec<PodView>) -> Observed {
    for pod in &mut pods {
        pod.group = Some(Group::Open);
    }
    observed(pods)
}
