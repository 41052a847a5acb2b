//! Work that goes on when the runtime that it began with has gone.

use super::{Options, Session};
use crate::protocol::Refusal;

pub enum Broken {
    /// The garden could not be opened, or the work was refused.
    Refused(anyhow::Error),
    /// The runtime was this process's, and it failed.
    Stopping(anyhow::Error),
}

impl From<Broken> for anyhow::Error {
    fn from((Broken::Refused(error) | Broken::Stopping(error)): Broken) -> Self {
        error
    }
}

/// Does `work` with the garden's runtime, and each time that it gives [`Refusal::Stopped`], with
/// the next one, which may be this process. `None` if `stop` comes first.
pub async fn outlast<T>(
    options: &Options,
    with_events: bool,
    stop: impl Future<Output = ()>,
    mut work: impl AsyncFnMut(&mut Session) -> Result<T, Refusal>,
) -> Result<Option<T>, Broken> {
    let mut stop = std::pin::pin!(stop);
    loop {
        let mut session = tokio::select! {
            session = Session::open(options, with_events) => session.map_err(Broken::Refused)?,
            () = &mut stop => return Ok(None),
        };
        let worked = tokio::select! {
            worked = work(&mut session) => Some(worked),
            () = &mut stop => None,
        };
        session.close().await.map_err(Broken::Stopping)?;
        if !matches!(worked, Some(Err(Refusal::Stopped))) {
            return worked.transpose().map_err(|refusal| Broken::Refused(refusal.into()));
        }
    }
}
