//! Changing what readers of the output see, so that a late request does no harm.
//!
//! Three rules make that so:
//!
//! 1. Each such request carries the fence of a recent write of the claim. The store refuses it once
//!    that fence has expired.
//! 2. A master that gets no clear answer waits for the fence to expire before it goes on.
//! 3. A master that takes over waits for its predecessor's last fence to expire (`Journal::open`).

use mapreduce_storage::{FENCE_LIFETIME, Fence, Folder, Kind, Result};
use std::{sync::Arc, time::Duration};

use super::claim::{DatedFence, QUIET};
use super::writer::Journal;

/// A fence is renewed at this age, so that a request has time to arrive.
const RENEW_AT: Duration = Duration::from_secs(FENCE_LIFETIME.as_secs() / 2);

impl Journal {
    /// Makes a change under a fence, and repeats it until it succeeds or cannot.
    ///
    /// However this returns, the change can no longer happen afterwards.
    pub async fn fenced(
        &self,
        change: impl Fn(&Folder, Fence) -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        let client = self.client();
        let change = Arc::new(change);
        let mut backoff = client.backoff();
        let mut refused = None;
        loop {
            let dated = self.fresh_fence(refused).await?;
            let fence = dated.fence;
            let change = change.clone();
            let error = match client
                .on_output_once(move |folder| change(folder, fence))
                .await
            {
                Err(error) if error.is_transient() => error,
                result => return result,
            };
            match error.kind {
                Kind::InDoubt => client.io.sleep_until(dated.answered_at + QUIET).await,
                Kind::Expired => refused = Some(fence),
                _ => {}
            }
            backoff.pause(error).await?;
        }
    }

    /// A fence that is young, and that the store has not refused.
    async fn fresh_fence(&self, refused: Option<Fence>) -> Result<DatedFence> {
        let mut claim = self.claim().lock().await;
        let now = self.client().io.now();
        // Under a lock a fence means nothing, so its age does not matter.
        let is_fresh = |dated: &DatedFence| {
            !self.is_leased() || (now < dated.asked_at + RENEW_AT && Some(dated.fence) != refused)
        };
        if !claim.fence.as_ref().is_some_and(is_fresh) {
            claim.write().await?;
        }
        Ok(claim.fence.expect("each write gives one"))
    }
}
