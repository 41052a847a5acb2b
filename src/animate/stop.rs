//! The runtime's request that a step end early.

use std::future::pending;

use tokio::sync::oneshot;

pub enum Stop {
    Possible(oneshot::Receiver<()>),
    Requested,
    Impossible,
}

impl Stop {
    /// Returns once the step is to stop, however often it is asked. Cancelling it loses nothing.
    pub async fn requested(&mut self) {
        if let Self::Possible(receiver) = self {
            *self = if receiver.await.is_ok() { Self::Requested } else { Self::Impossible };
        }
        if matches!(self, Self::Impossible) {
            pending().await
        }
    }

    /// `None` if the request comes before the work is done.
    pub async fn unless<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.requested() => None,
            result = work => Some(result),
        }
    }
}
