//! An index of jobs' pods and Services, fed by watches and by the operator's own writes.
//!
//! A child that was just created is in it at once, so a watch that lags cannot cause a second one.

use futures::{Stream, StreamExt, stream};
use kube::runtime::watcher::{self, Event};
use kube::{Api, ResourceExt, runtime::WatchStreamExt};
use mapreduce_crds::pod::JOB_LABEL;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use tokio::sync::watch;

use super::names::UID_LABEL;
use super::view::{PodView, ServiceView};
use crate::cluster::{Namespaced, Stored};

/// How long a child counts that the operator has created and the watch has not shown.
pub const UNCONFIRMED_TIME: Duration = Duration::from_secs(30);
/// How many objects a watch lists at a time, which bounds its memory.
pub const PAGE_SIZE: u32 = 100;
/// Old tombstones are dropped each time that this many more have gathered.
const TOMBSTONES_BETWEEN_SWEEPS: usize = 256;

#[derive(Clone)]
pub struct JobName {
    pub namespace: String,
    pub name: String,
}

#[derive(Clone, Default)]
pub struct Indexes {
    pub pods: Arc<Index<PodView>>,
    pub services: Arc<Index<ServiceView>>,
}

impl Indexes {
    /// Waits until both watches have listed all that exists.
    pub async fn synced(&self) {
        self.pods.synced().await;
        self.services.synced().await;
    }
}

/// Who told the index of a child.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Watch,
    /// The reply to the operator's own request, at this time.
    Creation(Instant),
}

struct Child<V> {
    view: V,
    source: Source,
}

/// One job's children of one kind, by their UIDs.
struct Children<V> {
    job: JobName,
    by_uid: BTreeMap<String, Child<V>>,
}

/// Views of all jobs' children of one kind.
pub struct Index<V> {
    by_job_uid: Mutex<HashMap<String, Children<V>>>,
    /// When children went, by their UIDs. A creation's reply may come after that news.
    tombstones: Mutex<HashMap<String, Instant>>,
    synced: watch::Sender<bool>,
}

impl<V> Default for Index<V> {
    fn default() -> Self {
        Self {
            by_job_uid: Mutex::default(),
            tombstones: Mutex::default(),
            synced: watch::Sender::default(),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

impl<V: Clone + PartialEq + Send + 'static> Index<V> {
    async fn synced(&self) {
        let mut synced = self.synced.subscribe();
        synced
            .wait_for(|synced| *synced)
            .await
            .expect("the index holds the sender");
    }

    /// A job's children.
    pub fn of(&self, job_uid: &str) -> Vec<V> {
        let mut jobs = lock(&self.by_job_uid);
        let Some(children) = jobs.get_mut(job_uid) else {
            return Vec::new();
        };
        children.by_uid.retain(|_, child| match child.source {
            Source::Watch => true,
            Source::Creation(at) => at.elapsed() < UNCONFIRMED_TIME,
        });
        children
            .by_uid
            .values()
            .map(|child| child.view.clone())
            .collect()
    }

    /// Notes a child that the operator has just created.
    pub fn add(&self, object: &impl ResourceExt, view: Option<V>) {
        let is_gone = lock(&self.tombstones).contains_key(object.stored_uid());
        if !is_gone {
            self.put(object, view, Source::Creation(Instant::now()));
        }
    }

    /// Notes the effect of a write ahead of the watch.
    pub fn change(&self, job_uid: &str, uid: &str, change: impl FnOnce(&mut V)) {
        if let Some(children) = lock(&self.by_job_uid).get_mut(job_uid)
            && let Some(child) = children.by_uid.get_mut(uid)
        {
            change(&mut child.view);
        }
    }

    /// Returns the child's job, if the index has changed.
    fn put(&self, object: &impl ResourceExt, view: Option<V>, source: Source) -> Option<JobName> {
        let view = view?;
        let job_uid = object.labels().get(UID_LABEL)?.clone();
        let job = JobName {
            namespace: object.namespace()?,
            name: object.labels().get(JOB_LABEL)?.clone(),
        };
        let mut jobs = lock(&self.by_job_uid);
        let children = jobs.entry(job_uid).or_insert(Children {
            job,
            by_uid: BTreeMap::new(),
        });
        let known = children.by_uid.get(object.stored_uid());
        // What the watch has shown is at least as new as a creation's reply.
        if known.is_some() && source != Source::Watch {
            return None;
        }
        let is_unchanged = known.is_some_and(|known| known.view == view);
        children
            .by_uid
            .insert(object.stored_uid().into(), Child { view, source });
        if is_unchanged {
            None
        } else {
            Some(children.job.clone())
        }
    }

    /// Returns the child's job, if the index has changed.
    pub fn remove(&self, job_uid: &str, uid: &str) -> Option<JobName> {
        let mut jobs = lock(&self.by_job_uid);
        self.add_tombstone(uid);
        let children = jobs.get_mut(job_uid)?;
        let job = children.by_uid.remove(uid).map(|_| children.job.clone());
        if children.by_uid.is_empty() {
            jobs.remove(job_uid);
        }
        job
    }

    fn add_tombstone(&self, uid: &str) {
        let mut tombstones = lock(&self.tombstones);
        tombstones.insert(uid.into(), Instant::now());
        if tombstones.len().is_multiple_of(TOMBSTONES_BETWEEN_SWEEPS) {
            tombstones.retain(|_, at| at.elapsed() < UNCONFIRMED_TIME);
        }
    }

    /// Drops the children that went while the watch was down, and returns their jobs.
    fn remove_unlisted(&self, listed: &HashSet<String>) -> Vec<JobName> {
        let mut jobs = lock(&self.by_job_uid);
        let mut changed = Vec::new();
        for children in jobs.values_mut() {
            let before = children.by_uid.len();
            children
                .by_uid
                .retain(|uid, child| child.source != Source::Watch || listed.contains(uid));
            if children.by_uid.len() < before {
                changed.push(children.job.clone());
            }
        }
        jobs.retain(|_, children| !children.by_uid.is_empty());
        changed
    }

    /// Watches the objects that have our label, and yields each job whose children change.
    pub fn watch<K: Namespaced + Send + 'static>(
        self: Arc<Self>,
        api: Api<K>,
        view: fn(&K) -> Option<V>,
    ) -> impl Stream<Item = JobName> + Send {
        let config = watcher::Config::default()
            .labels(UID_LABEL)
            .page_size(PAGE_SIZE);
        let mut listed = HashSet::new();
        watcher::watcher(api, config)
            .default_backoff()
            .flat_map(move |event| {
                let changed = match event {
                    Ok(event) => self.handle(event, view, &mut listed),
                    Err(error) => {
                        tracing::warn!(%error, "a watch failed");
                        Vec::new()
                    }
                };
                stream::iter(changed)
            })
    }

    /// A watch begins with a full listing, also after an outage. `listed` gathers its UIDs.
    fn handle<K: Namespaced>(
        &self,
        event: Event<K>,
        view: fn(&K) -> Option<V>,
        listed: &mut HashSet<String>,
    ) -> Vec<JobName> {
        let changed = match event {
            Event::Init => {
                listed.clear();
                None
            }
            Event::InitApply(object) => {
                listed.insert(object.stored_uid().into());
                self.put(&object, view(&object), Source::Watch)
            }
            Event::InitDone => {
                let changed = self.remove_unlisted(&std::mem::take(listed));
                self.synced.send_replace(true);
                return changed;
            }
            Event::Apply(object) => self.put(&object, view(&object), Source::Watch),
            Event::Delete(object) => {
                let job_uid = object.labels().get(UID_LABEL);
                job_uid.and_then(|job_uid| self.remove(job_uid, object.stored_uid()))
            }
        };
        Vec::from_iter(changed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use k8s_openapi::api::core::v1::Pod;
    use serde_json::json;

    #[test]
    fn a_child_counts_before_the_watch_shows_it_but_not_after_it_is_gone() {
        let labels = json!({JOB_LABEL: "job", UID_LABEL: "u"});
        let pod = json!({"metadata": {"namespace": "n", "uid": "p", "labels": labels}});
        let pod: Pod = serde_json::from_value(pod).unwrap();
        let index = Index::default();
        index.add(&pod, Some("created"));
        assert_eq!(index.of("u"), ["created"]);
        index.put(&pod, Some("watched"), Source::Watch);
        index.add(&pod, Some("late reply"));
        assert_eq!(index.of("u"), ["watched"]);
        index.remove("u", "p");
        index.add(&pod, Some("late reply"));
        assert!(index.of("u").is_empty());
    }
}
