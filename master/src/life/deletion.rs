//! Deletes the files that no stage will read again, while the next stage runs.

use mapreduce_job::Stage;
use mapreduce_protocol::Part;
use mapreduce_storage::locate;

use super::run::Run;
use crate::io::Spawned;
use crate::journal::Journal;

/// The deletion that is under way, if any is.
#[derive(Default)]
pub(super) struct Deletion(Option<Spawned>);

impl Deletion {
    pub async fn start(&mut self, journal: &Journal, urls: Vec<String>) {
        // One at a time, so that a slow disk holds the job back before the rounds' files pile up.
        self.finish().await;
        if !urls.is_empty() {
            let deleting = delete_parts(journal.clone(), urls);
            self.0 = Some(journal.client().io.spawn(deleting));
        }
    }

    pub async fn finish(&mut self) {
        if let Some(deleting) = self.0.take() {
            deleting.join().await;
        }
    }
}

/// The URLs of the packs that workers have left for the running stage as they drained.
pub(super) fn drained_packs(run: &Run<'_>, stage: &Stage) -> Vec<String> {
    let folder = run.pack_folder(stage);
    let history = run.journal.history();
    let Some(running) = history.running(stage.index) else {
        // It was reused whole, and never planned.
        return Vec::new();
    };
    let urls = running.stored.iter().map(|stored| stored.pack.url.clone());
    urls.filter(|url| url.starts_with(&folder)).collect()
}

/// The URLs of the parts of stages that are done.
pub(super) fn parts_of(journal: &Journal, stages: impl Iterator<Item = u32>) -> Vec<String> {
    let mut urls = Vec::new();
    // A stage that was reused unread is not in the journal, and has no files.
    for result in stages.filter_map(|stage| journal.history().result(stage)) {
        let files = result.parts.iter().filter_map(Part::intermediate);
        urls.extend(files.map(|file| file.url.clone()));
    }
    urls
}

/// Deletes intermediate parts, once the journal shows that no successor will need them.
async fn delete_parts(journal: Journal, urls: Vec<String>) {
    let deleted = async {
        journal.flush().await?;
        let paths = urls.iter().map(|url| Ok(locate(url)?.path));
        let paths = paths.collect::<mapreduce_storage::Result<Vec<_>>>()?;
        let client = journal.client();
        client
            .on_output(move |folder| folder.store.delete(&folder.location.path, &paths))
            .await
    };
    if let Err(error) = deleted.await {
        tracing::warn!(%error, "an earlier step's parts stay until the job ends");
    }
}
