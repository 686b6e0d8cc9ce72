//! An index of jobs' pods and Services, fed by watches and by the operator's own writes.
//!
//! A child that was just made is in it at once, so a watch that lags cannot cause a second one.

use futures::{Stream, StreamExt};
use kube::runtime::watcher::{self, Event};
use kube::{Api, Resource, ResourceExt, runtime::WatchStreamExt};
use mapreduce_crds::pod::JOB_LABEL;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use tokio::sync::watch;

use super::pods::UID_LABEL;

/// How long a child that the watch has not shown yet is believed in.
pub(super) const PROVISIONAL: Duration = Duration::from_secs(30);

/// A job's namespace and name.
pub(super) type JobName = (String, String);

struct Entry<V> {
    view: V,
    made: Option<Instant>,
}

struct Family<V> {
    job: JobName,
    children: BTreeMap<String, Entry<V>>,
}

/// Views of one kind, by their job's UID and their own.
pub(super) struct Children<V> {
    families: Mutex<HashMap<String, Family<V>>>,
    /// Children that are gone, in case their creation's reply comes after the watch's news of their end.
    gone: Mutex<HashMap<String, Instant>>,
    synced: watch::Sender<bool>,
}

impl<V> Default for Children<V> {
    fn default() -> Self {
        Self {
            families: Mutex::default(),
            gone: Mutex::default(),
            synced: watch::Sender::default(),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

impl<V: Clone + PartialEq + Send + 'static> Children<V> {
    pub async fn synced(&self) {
        let _ = self.synced.subscribe().wait_for(|synced| *synced).await;
    }

    pub fn of(&self, job_uid: &str) -> Vec<V> {
        let mut families = lock(&self.families);
        let Some(family) = families.get_mut(job_uid) else {
            return Vec::new();
        };
        family
            .children
            .retain(|_, entry| entry.made.is_none_or(|made| made.elapsed() < PROVISIONAL));
        family
            .children
            .values()
            .map(|entry| entry.view.clone())
            .collect()
    }

    /// Notes a child that the API server has just returned.
    pub fn add(&self, child: &impl ResourceExt, view: Option<V>) {
        if !child
            .uid()
            .is_some_and(|uid| lock(&self.gone).contains_key(&uid))
        {
            self.put(child, view, Some(Instant::now()));
        }
    }

    /// Notes the effect of a write ahead of the watch.
    pub fn change(&self, job_uid: &str, uid: &str, change: impl FnOnce(&mut V)) {
        if let Some(entry) = lock(&self.families)
            .get_mut(job_uid)
            .and_then(|family| family.children.get_mut(uid))
        {
            change(&mut entry.view);
        }
    }

    /// Returns the child's job, if its view has changed.
    fn put(
        &self,
        child: &impl ResourceExt,
        view: Option<V>,
        made: Option<Instant>,
    ) -> Option<JobName> {
        let (job, view) = (
            (child.namespace()?, child.labels().get(JOB_LABEL)?.clone()),
            view?,
        );
        let mut families = lock(&self.families);
        let family = families
            .entry(child.labels().get(UID_LABEL)?.clone())
            .or_insert(Family {
                job,
                children: BTreeMap::new(),
            });
        let known = family.children.get(&child.uid()?);
        let changed = known.is_none_or(|known| known.view != view);
        if made.is_none() || known.is_none() {
            family.children.insert(child.uid()?, Entry { view, made });
        }
        changed.then(|| family.job.clone())
    }

    pub fn remove(&self, job_uid: &str, uid: &str) -> Option<JobName> {
        let (mut families, mut gone) = (lock(&self.families), lock(&self.gone));
        if gone.len() % 256 == 255 {
            gone.retain(|_, at| at.elapsed() < PROVISIONAL);
        }
        gone.insert(uid.into(), Instant::now());
        let family = families.get_mut(job_uid)?;
        let job = family.children.remove(uid).map(|_| family.job.clone());
        if family.children.is_empty() {
            families.remove(job_uid);
        }
        job
    }

    /// Watches the children that have our label, and yields each job whose children change.
    pub fn watch<K>(
        self: Arc<Self>,
        api: Api<K>,
        view: fn(&K) -> Option<V>,
    ) -> impl Stream<Item = JobName> + Send
    where
        K: Resource + Clone + serde::de::DeserializeOwned + std::fmt::Debug + Send + 'static,
    {
        let (config, mut listed) = (
            watcher::Config::default().labels(UID_LABEL).page_size(100),
            HashSet::new(),
        );
        watcher::watcher(api, config)
            .default_backoff()
            .flat_map(move |event| {
                let changed = match event {
                    Ok(Event::Init) => {
                        listed.clear();
                        Vec::new()
                    }
                    Ok(Event::InitApply(child)) => {
                        listed.extend(child.uid());
                        Vec::from_iter(self.put(&child, view(&child), None))
                    }
                    Ok(Event::Apply(child)) => Vec::from_iter(self.put(&child, view(&child), None)),
                    Ok(Event::Delete(child)) => Vec::from_iter(
                        child
                            .labels()
                            .get(UID_LABEL)
                            .zip(child.uid())
                            .and_then(|(job, uid)| self.remove(job, &uid)),
                    ),
                    Ok(Event::InitDone) => {
                        let (listed, mut changed) = (std::mem::take(&mut listed), Vec::new());
                        lock(&self.families).retain(|_, family| {
                            let missing = family
                                .children
                                .extract_if(.., |uid, entry| {
                                    entry.made.is_none() && !listed.contains(uid)
                                })
                                .count();
                            changed.extend((missing > 0).then(|| family.job.clone()));
                            !family.children.is_empty()
                        });
                        self.synced.send_replace(true);
                        changed
                    }
                    Err(error) => {
                        tracing::warn!(%error, "a watch failed");
                        Vec::new()
                    }
                };
                futures::stream::iter(changed)
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use k8s_openapi::api::core::v1::Pod;

    #[test]
    fn a_child_counts_before_the_watch_shows_it_but_not_after_it_is_gone() {
        let metadata = serde_json::json!({"namespace": "n", "uid": "p", "labels": {JOB_LABEL: "job", UID_LABEL: "u"}});
        let (children, pod) = (
            Children::default(),
            Pod {
                metadata: serde_json::from_value(metadata).unwrap(),
                ..Pod::default()
            },
        );
        children.add(&pod, Some("made"));
        assert_eq!(children.of("u"), ["made"]);
        children.put(&pod, Some("watched"), None);
        children.add(&pod, Some("late reply"));
        assert_eq!(children.of("u"), ["watched"]);
        children.remove("u", "p");
        children.add(&pod, Some("late reply"));
        assert!(children.of("u").is_empty());
    }
}
