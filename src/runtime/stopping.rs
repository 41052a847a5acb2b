//! The end of a runtime, whether it was asked for or the disk failed.

use anyhow::Result;

use super::Runtime;
use crate::engine::Input;
use crate::workspace::drop_aside;

impl Runtime {
    /// Works until it is stopped, or until the disk fails it.
    pub async fn run(mut self) -> Result<()> {
        let stopped = match self.work().await {
            Ok(()) => self.stop().await,
            failed => failed,
        };
        if let Err(error) = &stopped {
            self.refuse_everyone(&format!("the runtime stopped: {error:#}"));
            self.checkpoints.abandon().await;
        }
        self.steps.shut_down().await;
        // Dropping the rest tells whoever still waits that the runtime has stopped.
        let Self { engine, checkpoints, programs, socket, ports: _ports, store: _store, .. } =
            { self };
        socket.close().await;
        drop_aside((engine.into_parts(), checkpoints, programs));
        stopped
    }

    /// Leaves everything that the entities need in their folders.
    async fn stop(&mut self) -> Result<()> {
        self.steps.stop_all();
        self.engine.abandon_goal();
        while let Some(news) = self.steps.next().await {
            self.hear(news);
            self.commit()?;
            self.answer_steps();
        }
        // The files must not be left under the name of a folder that has just moved.
        if self.works && self.has_lost_an_entity() {
            self.reload()?;
        }
        self.commit()?;
        self.part_from_link().await?;
        self.remember_own_writes();
        if self.unread.is_none() {
            self.decide_surely(Input::Tidy);
        }
        self.commit()?;
        let (state, unread) = (self.engine.state(), self.unread.unwrap_or_default());
        self.store.journal.note_stop(state.items(), unread, state.next_order())?;
        // What is removed during an errand might as well have been removed just after it.
        self.checkpoints.last(&mut self.store, state.items().take_while(|_| self.works)).await?;
        self.sweep_contracts();
        Ok(())
    }

    fn refuse_everyone(&mut self, reason: &str) {
        let responses = self.batch.responses.drain(..).map(|(respond, _)| respond);
        let responses =
            responses.chain(self.pruning.requests.drain(..).map(|(_, respond)| respond));
        for respond in responses.chain(self.waiters.drain()).chain(self.stepping.drain()) {
            respond.send(Err(reason.to_owned().into())).ok();
        }
    }
}
