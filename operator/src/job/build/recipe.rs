//! All that a pod is built from.

use mapreduce_crds::{MapReduceJob, Pods};

use crate::config::PodSettings;
use crate::job::nodes;
use crate::job::view::{Place, Role, ServiceView};

pub struct PodRecipe<'a> {
    pub job: &'a MapReduceJob,
    /// The job's `status.pods`, as it is about to be written.
    pub history: &'a Pods,
    pub settings: &'a PodSettings,
    /// None only for the cleaner, which talks to no other pod.
    pub service: Option<&'a ServiceView>,
    pub place: Place,
}

impl PodRecipe<'_> {
    pub fn is_worker(&self) -> bool {
        self.place.role == Role::Worker
    }

    /// The Service, if the pod is a worker.
    pub fn workers_service(&self) -> Option<&ServiceView> {
        self.service.filter(|_| self.is_worker())
    }

    /// The image that this pod runs in place of ours, if any. The engine is then copied in.
    pub fn users_image(&self) -> Option<&String> {
        if !self.is_worker() {
            return None;
        }
        match &self.job.spec.image {
            None if self.job.spec.job.needs_python() => Some(&self.settings.python_image),
            named => named.as_ref(),
        }
    }

    /// The size of a worker's scratch volume, if the job sets one.
    pub fn scratch_size(&self) -> Option<String> {
        let size = self.job.spec.workers.scratch_size.as_ref();
        size.filter(|_| self.is_worker()).map(ToString::to_string)
    }

    /// The first workers are pinned: there is one of them for each node that holds input.
    pub fn is_pinned(&self) -> bool {
        self.workers_service().is_some_and(|service| {
            let pinned = nodes::pinned(&self.job.spec, &service.nodes);
            (self.place.index as usize) < pinned.len()
        })
    }
}
