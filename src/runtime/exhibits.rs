//! The files that decisions and notices name. They are read away from the loop.

use std::io;
use std::sync::Arc;

use anyhow::Result;
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use jiff::Timestamp;

use super::Runtime;
use crate::animate::{Exhibit, Showing};
use crate::engine::{Exhibits, Step};
use crate::model::{Ask, AskId, AskKind};
use crate::protocol::{NamedFile, Respond, Response};

pub(super) type Reshowing = FuturesUnordered<LocalBoxFuture<'static, Reshown>>;

/// A second look at the files of a question, which found them changed or not.
pub(super) struct Reshown {
    ask: AskId,
    step: Box<Step>,
    showing: io::Result<Option<Showing>>,
    respond: Respond,
}

impl Runtime {
    pub(super) fn open_ask(&self, id: AskId) -> Result<Arc<Ask>, String> {
        let closed = || format!("{} has been answered, or put again", id.short());
        self.engine.state().ask(id).cloned().ok_or_else(closed)
    }

    fn step_asking(&self, ask: &Ask) -> Option<Box<Step>> {
        let AskKind::Question { message, .. } = ask.kind else { return None };
        self.engine.step_of(message)
    }

    /// The step of a question that is about files.
    pub(super) fn step_about_files(&self, ask: &Ask) -> Option<Box<Step>> {
        self.step_asking(ask).filter(|step| !step.settings.about.is_empty())
    }

    pub(super) fn list_files(&self, ask: &Ask, respond: Respond) {
        let root = self.engine.root();
        let question = self.step_asking(ask).map(|step| {
            let mut site = self.site(&step);
            // A look must not make a worktree that the question itself did not.
            site.worktree.take_if(|_| !step.looks_at_files() && !step.stands_in);
            (step.message.id, site)
        });
        let mut folders = vec![ask.entity.folder(root)];
        if let AskKind::Notice { suggests: Some(chirp), .. } = &ask.kind {
            folders.push(chirp.entity.folder(root));
        }
        let text = ask.text.resolve(root).into_owned();
        let found = self.steps.animators.exhibits(&ask.entity, question, text, folders);
        tokio::spawn(async move {
            let named =
                |Exhibit { path, name, is_about, hunks }| NamedFile { path, name, is_about, hunks };
            let files = found.await.map(|all| all.into_iter().map(named).collect());
            respond
                .send(files.map(Response::Files).map_err(|error| unreadable(&error).into()))
                .ok();
        });
    }

    pub(super) fn reshow(&mut self, ask: &Ask, respond: Respond) {
        let Some(step) = self.step_about_files(ask) else {
            return self.batch.responses.push((respond, Response::Reshow(())));
        };
        let look = self.steps.animators.look_again(&ask.entity, step.message.id, self.site(&step));
        let ask = ask.id;
        self.reshowing
            .push(look.map(move |showing| Reshown { ask, step, showing, respond }).boxed_local());
    }

    pub(super) fn reshown(
        &mut self,
        Reshown { ask, step, showing, respond }: Reshown,
    ) -> Result<()> {
        let result = match showing {
            Ok(Some(showing)) => self.put_again(ask, &step, showing)?,
            Ok(None) => Ok(()),
            Err(error) => Err(unreadable(&error)),
        };
        respond.send(result.map(Response::Reshow).map_err(Into::into)).ok();
        Ok(())
    }

    /// The inner error refuses the request, and the outer one ends the runtime.
    fn put_again(
        &mut self,
        ask: AskId,
        step: &Step,
        showing: Showing,
    ) -> Result<Result<(), String>> {
        let brief = step.stands_in.then(|| self.full_brief(step));
        let exhibits = Exhibits { files: &showing.listing, brief: brief.as_deref() };
        match self.engine.ask_again(ask, step, exhibits, Timestamp::now()) {
            Ok(record) => self.stage(record),
            Err(reason) => return Ok(Err(reason)),
        }
        // In this order, a crash cannot let an answer count for contents that were never shown.
        self.commit()?;
        let kept = self.steps.animators.have_shown(&step.entity.name, step.message.id, showing);
        Ok(kept.map_err(|error| format!("cannot record what was shown: {error}")))
    }
}

fn unreadable(error: &io::Error) -> String {
    format!("cannot read the files: {error}")
}
