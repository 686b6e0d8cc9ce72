//! The mistakes in a job's spec that its types let through.

use k8s_openapi::api::core::v1::ResourceRequirements;
use mapreduce_job::{Location, Problem, Quantity};

use crate::spec::{MOST_REPLICAS, MOST_SLOTS, MapReduceJob, MapReduceJobSpec, PodKind};

type Checked = Result<(), Problem>;

impl MapReduceJob {
    /// The job as it runs. One whose parameters have a mistake stays as it is, for validation to
    /// report that.
    pub fn with_params_expanded(mut self) -> Self {
        if let Ok(expanded) = self.spec.job.expanded() {
            self.spec.job = expanded;
        }
        self
    }
}

impl MapReduceJobSpec {
    /// The spec with its parameters' values in place.
    pub fn expanded(&self) -> Result<Self, Problem> {
        Ok(Self {
            job: self.job.expanded()?,
            ..self.clone()
        })
    }

    /// Finds the first mistake that would stop the job anywhere.
    pub fn validate(&self) -> Checked {
        self.job.expanded()?.validate()?;
        self.check_numbers()?;
        check_sizes("workers", self.workers.resources.as_ref())?;
        if let Some(master) = &self.master {
            check_sizes("master", master.resources.as_ref())?;
        }
        self.pod_template(PodKind::Master)?;
        self.pod_template(PodKind::Worker)?;
        self.check_volume_names()
    }

    /// Also finds the mistakes that only a cluster makes one: paths that pods would not share.
    pub fn validate_for_cluster(&self) -> Checked {
        self.validate()?;
        self.expanded()?.check_paths_are_shared()
    }

    fn check_paths_are_shared(&self) -> Checked {
        for (path, input) in self.job.all_inputs() {
            // A custom reader may mean anything by its URL.
            if input.reader.is_none()
                && let Some(url) = &input.url
            {
                self.check_shared(&path, url, "s3://")?;
            }
        }
        for (index, file) in self.job.files().iter().enumerate() {
            if let Some(url) = &file.url {
                let alternatives = "s3://, content, or mapreduce submit";
                self.check_shared(&format!("files[{index}]"), url, alternatives)?;
            }
        }
        if let Some(reuse) = &self.job.reuse {
            self.check_shared("reuse", &reuse.url, "s3://")?;
            let loss = "stored work would be lost";
            self.check_outlasts_pods("reuse.url", &reuse.url, loss)?;
        }
        self.check_shared("output", &self.job.output.url, "s3://")?;
        let loss = "the output would be lost";
        self.check_outlasts_pods("output.url", &self.job.output.url, loss)
    }

    fn check_numbers(&self) -> Checked {
        let max_attempts = self
            .job
            .faults
            .as_ref()
            .and_then(|faults| faults.max_attempts);
        check_range(
            "activeDeadlineSeconds",
            self.active_deadline_seconds,
            u32::MAX,
        )?;
        check_range(
            "startDeadlineSeconds",
            self.start_deadline_seconds,
            u32::MAX,
        )?;
        check_range("faults.maxAttempts", max_attempts, u32::MAX)?;
        check_range(
            "workers.replicas",
            Some(self.workers.replicas),
            MOST_REPLICAS,
        )?;
        if let Some(most) = self.workers.max_replicas {
            let path = "workers.maxReplicas";
            check_range(path, Some(most), MOST_REPLICAS)?;
            let replicas = self.workers.replicas;
            let rule = format!("must be at least workers.replicas, which is {replicas}");
            Problem::unless(most >= replicas, path, &rule)?;
        }
        check_range("workers.slots", self.workers.slots, MOST_SLOTS)?;
        if let Some(size) = &self.workers.scratch_size {
            size.bytes()
                .map_err(|message| Problem::new("workers.scratchSize", message))?;
        }
        Ok(())
    }

    fn check_volume_names(&self) -> Checked {
        let check = |path: String, name: &str| {
            Problem::unless(self.volume(name).is_some(), &path, "is not in volumes")
        };
        for (index, mount) in self.volume_mounts.iter().flatten().enumerate() {
            check(format!("volumeMounts[{index}].name"), &mount.name)?;
        }
        for (path, input) in self.job.all_inputs() {
            if let Some(locality) = &input.locality
                && let Some(cache) = &locality.cache
            {
                check(format!("{path}.locality.cache.volume"), &cache.volume)?;
            }
        }
        Ok(())
    }

    fn check_shared(&self, path: &str, url: &str, alternatives: &str) -> Checked {
        let is_in_s3 = Location::parse(url).is_ok_and(|location| !location.is_local());
        if is_in_s3 || self.mount_of(url).is_some() {
            return Ok(());
        }
        let message = format!(
            "{url} is a local path outside volumeMounts, which pods cannot share; \
             use {alternatives}"
        );
        Err(Problem::new(format!("{path}.url"), message))
    }

    fn check_outlasts_pods(&self, path: &str, url: &str, loss: &str) -> Checked {
        let mount = self.mount_of(url);
        let volume = mount.and_then(|mount| self.volume(&mount.name));
        let is_private =
            volume.is_some_and(|volume| volume.empty_dir.is_some() || volume.ephemeral.is_some());
        Problem::unless(
            !is_private,
            path,
            format!("is on a volume that each pod has for itself, so {loss}"),
        )
    }
}

/// Finds a size such as `4GB`, which the API server would refuse only when a pod is made.
fn check_sizes(pods: &str, resources: Option<&ResourceRequirements>) -> Checked {
    let Some(resources) = resources else {
        return Ok(());
    };
    for (field, amounts) in [
        ("requests", &resources.requests),
        ("limits", &resources.limits),
    ] {
        for (name, amount) in amounts.iter().flatten() {
            let is_size = name == "memory" || name == "ephemeral-storage";
            if is_size && Quantity::new(&amount.0).amount().is_none() {
                let message = format!("{:?} is not a size such as 512Mi or 4G", amount.0);
                return Err(Problem::new(
                    format!("{pods}.resources.{field}.{name}"),
                    message,
                ));
            }
        }
    }
    Ok(())
}

/// A number that is given must be from 1 to `most`.
fn check_range(path: &str, number: Option<u32>, most: u32) -> Checked {
    match number {
        Some(0) => Err(Problem::new(path, "must be at least 1")),
        Some(number) if number > most => Err(Problem::new(path, format!("must be at most {most}"))),
        _ => Ok(()),
    }
}
