//! Starts a run, and waits for it as long as a client can be expected to.

use std::time::Duration;

use jiff::Timestamp;
use rmcp::RoleServer;
use rmcp::model::{CallToolResult, ProgressNotificationParam};
use rmcp::service::RequestContext;
use tokio::sync::broadcast::Receiver;
use tokio::time::{Instant, timeout};

use super::own_tools::OfRun;
use super::server::Server;
use super::verdict;
use crate::model::{Chirp, RunId};
use crate::protocol::request::{Cancel, Offer, Outlook};
use crate::protocol::{Delivery, Refusal, RestState, RunView, Standing};

/// Events are hints, so a run is looked at this often in any case.
const LOOK: Duration = Duration::from_millis(250);
/// Progress that has not changed is told again this often, since it keeps some clients waiting.
const HEARTBEAT: Duration = Duration::from_secs(5);

type Context = RequestContext<RoleServer>;
type Lulls = Receiver<Option<RunId>>;

impl Server {
    pub async fn call(&self, chirp: Chirp, context: &Context) -> Result<CallToolResult, Refusal> {
        let lulls = self.line.lulls.subscribe();
        let sent = self.line.offer(Offer(chirp)).await?;
        if sent.delivery == Delivery::WithStep {
            return Ok(verdict::said(
                "You are a step of this garden, so the message will be sent when your step \
                 succeeds. Its reply does not come back to you.",
            ));
        }
        let view = RunView { run: sent.run, standing: Standing::Working(Vec::new()) };
        let Some(view) = self.wait(view, lulls, context).await? else {
            return self.end(sent.run).await.map(verdict::said);
        };
        if !matches!(&view.standing, Standing::AtRest(rest) if rest.state() == RestState::Done) {
            self.left_running.lock().await.insert(view.run);
        }
        Ok(verdict::of(&view, &self.root))
    }

    /// Cancelling this request leaves the run alone.
    pub async fn result(&self, of: OfRun, context: &Context) -> Result<CallToolResult, Refusal> {
        let lulls = self.line.lulls.subscribe();
        let view = *self.line.ask(Outlook { run: of.run }).await?;
        let view = self.wait(view.clone(), lulls, context).await?.unwrap_or(view);
        Ok(verdict::of(&view, &self.root))
    }

    pub async fn cancel(&self, of: OfRun) -> Result<String, Refusal> {
        let run = self.line.ask(Outlook { run: of.run }).await?.run;
        if !self.left_running.lock().await.contains(&run) {
            return Err(Refusal::Because(format!(
                "run {} is not one that this server left unfinished, so only a person can cancel it",
                run.short()
            )));
        }
        self.end(run).await
    }

    async fn end(&self, run: RunId) -> Result<String, Refusal> {
        self.line.ask(Cancel { run: run.to_string() }).await?;
        Ok(format!("Run {} is cancelled.", run.short()))
    }

    /// How the run stands when there is no more waiting for it. `None` if the client cancels.
    async fn wait(
        &self,
        mut view: RunView,
        lulls: Lulls,
        context: &Context,
    ) -> Result<Option<RunView>, Refusal> {
        tokio::select! {
            // The end of the service cancels every request too, and that must not end a run.
            biased;
            () = self.ending.comes() => {}
            () = context.ct.cancelled() => return Ok(None),
            followed = self.follow(&mut view, lulls, context) => followed?,
        }
        Ok(Some(view))
    }

    async fn follow(
        &self,
        view: &mut RunView,
        mut lulls: Lulls,
        context: &Context,
    ) -> Result<(), Refusal> {
        let (run, began) = (view.run, Instant::now());
        let mut told = (String::new(), began);
        loop {
            let left = self.settings.wait.saturating_sub(began.elapsed());
            if !is_worth_waiting(&view.standing, left) {
                return Ok(());
            }
            if let Some(token) =
                context.meta.get_progress_token().filter(|_| began.elapsed() >= LOOK)
            {
                let doing = verdict::doing(view);
                if doing != told.0 || told.1.elapsed() >= HEARTBEAT {
                    let progress =
                        ProgressNotificationParam::new(token, began.elapsed().as_secs_f64());
                    context.peer.notify_progress(progress.with_message(&doing)).await.ok();
                    told = (doing, Instant::now());
                }
            }
            let lull = async {
                while lulls.recv().await.is_ok_and(|lull| lull.is_some_and(|other| other != run)) {}
            };
            timeout(LOOK.min(left), lull).await.ok();
            // The look covers all that has happened so far.
            lulls = lulls.resubscribe();
            *view = *self.line.ask(Outlook { run: run.to_string() }).await?;
        }
    }
}

fn is_worth_waiting(standing: &Standing, left: Duration) -> bool {
    match standing {
        Standing::AtRest(_) | Standing::Paused => false,
        _ if left.is_zero() => false,
        Standing::Working(_) => true,
        Standing::Sleeping(message, _) => message.due.is_some_and(|due| {
            Duration::try_from(due.duration_since(Timestamp::now())).unwrap_or_default() < left
        }),
    }
}
