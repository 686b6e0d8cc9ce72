//! Keeps a job's Service and pods in place. The job is `Running` while it has a master and a
//! worker.

use mapreduce_crds::Phase;
use mapreduce_crds::pod::PROGRESS_BYTES;
use mapreduce_job::Progress;

use super::pass::Pass;
use super::replacement::Seats;
use super::{backoff, deadlock, growth, queue, release, replacement, stopping, waiting};
use crate::job::nodes;
use crate::job::view::{PodView, Role, ServiceView};

pub fn keep_running(pass: &mut Pass) {
    let Some(service) = &pass.observed.service else {
        pass.decision.create_service = true;
        return waiting::wait(pass, &[]);
    };
    let seats = seats(pass, service);
    let live = replacement::delete_useless_pods(pass, service, seats);
    let workers = seats.fixed.max(pass.pods(Role::Worker).count() as u32);
    if let Some(cause) = backoff::limit_exceeded(pass, workers.min(seats.most)) {
        return stopping::stop(pass, cause);
    }
    let extra_seats = growth::follow_demand(pass, &live, seats.fixed..seats.most);
    if backoff::may_create_pods(pass) && !queue::awaits_finalizer(pass) {
        let mut seated = queue::counted_pods(pass, service);
        seated.extend(&live);
        let wanted = (0..seats.fixed).chain(extra_seats);
        pass.decision.create_pods = replacement::missing_pods(pass, wanted, &seated);
    }
    let would_mix_releases =
        !pass.decision.create_pods.is_empty() && release::tag_has_moved(pass, service);
    if would_mix_releases || queue::is_group_used_up(pass, service) {
        return start_new_epoch(pass);
    }

    let master = live.iter().find(|pod| pod.is_running(Role::Master));
    if let Some(master) = master {
        pass.decision.master_ip = master.ip;
        copy_progress(pass);
    }
    let has_worker = live
        .iter()
        .any(|pod| pod.is(Role::Worker) && pod.has_started());
    if master.is_some() && has_worker {
        backoff::forgive_after_calm(pass, &live);
        enter_running(pass, &live);
    } else {
        // Kueue admits all of a job's pods at once, so its jobs cannot block each other.
        if !queue::is_queued(pass) {
            deadlock::make_room(pass, &live);
        }
        waiting::wait(pass, &live);
    }
}

fn seats(pass: &Pass, service: &ServiceView) -> Seats {
    if queue::is_queued(pass) {
        // A pod group cannot change its size, so scaling waits for the next epoch.
        return Seats {
            fixed: service.workers,
            most: service.workers,
        };
    }
    let spec = &pass.job.spec;
    let fixed = nodes::worker_count(spec, &service.nodes);
    Seats {
        fixed,
        most: fixed.max(spec.workers.max_replicas.unwrap_or(fixed)),
    }
}

/// Replaces all pods together. The next pass finds no Service, and so creates everything anew.
fn start_new_epoch(pass: &mut Pass) {
    pass.start_nothing();
    pass.delete_children();
    waiting::wait(pass, &[]);
}

/// Copies the master's latest report into the status.
fn copy_progress(pass: &mut Pass) {
    let Some(report) = &pass.observed.progress else {
        return;
    };
    // A new master's figures are zeros until it has read the journal, which it may have to wait for.
    if report.maps.total == 0 && pass.status.progress.maps.total > 0 {
        let earlier_figures = Progress {
            waiting: report.waiting.clone(),
            ..pass.status.progress.clone()
        };
        pass.status.progress = earlier_figures.trimmed(PROGRESS_BYTES);
        return;
    }
    if completed_tasks(report) > completed_tasks(&pass.status.progress) {
        backoff::forgive(pass);
    }
    // Only the master's outcome can fail the job.
    let figures = Progress {
        failure: None,
        demand: None,
        ..report.clone()
    };
    pass.status.progress = figures.trimmed(PROGRESS_BYTES);
}

fn completed_tasks(progress: &Progress) -> u64 {
    progress.maps.completed + progress.reduces.completed
}

fn enter_running(pass: &mut Pass, live: &[&PodView]) {
    pass.history.waiting_since = None;
    pass.start_clock();
    let progress = &pass.status.progress;
    let mut message = match &progress.waiting {
        Some(waiting) => waiting.clone(),
        None if progress.step.is_empty() => "running the job".into(),
        None => format!("running {}", progress.step),
    };
    if let Some(obstacle) = waiting::obstacle(pass, live) {
        message += &format!("; a worker is missing: {}", obstacle.message);
    }
    pass.enter(Phase::Running, "Running", &message);
}
