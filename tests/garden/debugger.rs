//! A client of a garden's runtime, which asks what a console asks and waits for each answer.

use std::fmt::Debug;

use promptran::internals::client::{Options, Role, Session, Start};
use promptran::internals::model::{EntityName, MessageId};
use promptran::internals::protocol::request::{
    self, Amend, Attend, Break, Hopper, Inbox, Pause, Status, Step,
};
use promptran::internals::protocol::{
    Amendment, AskView, Breakpoint, Question, Reach, Refusal, StatusView, Stepped, Waiting,
};
use tokio::runtime::Runtime;

use crate::support::{BINARY, Background, Garden, PATIENCE, wait_until};

pub struct Debugger {
    pub session: Session,
    pub runtime: Runtime,
}

/// `garden serve`, paused by a client that stays attached.
pub fn paused(garden: &Garden) -> (Background, Debugger) {
    let serving = garden.serve();
    let debugger = Debugger::open(garden);
    assert!(debugger.session.attached_to().is_some());
    debugger.ask(Pause(true));
    (serving, debugger)
}

impl Debugger {
    /// It is the runtime itself if there is no other.
    pub fn open(garden: &Garden) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let options = Options::new(garden.root.clone(), Role::Worker, Start::Running).unwrap();
        let options = Options { binary: BINARY.into(), ..options };
        Self { session: runtime.block_on(Session::open(&options, true)).unwrap(), runtime }
    }

    #[track_caller]
    pub fn wait<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.block_on(async { tokio::time::timeout(PATIENCE, future).await }).unwrap()
    }

    pub fn attend(&self) {
        let attending = self.session.client.ask(Attend);
        self.runtime.spawn(attending);
    }

    pub fn close(self) {
        let Self { session, runtime } = self;
        runtime
            .block_on(async { tokio::time::timeout(PATIENCE, session.close()).await })
            .unwrap()
            .unwrap();
    }

    #[track_caller]
    pub fn ask<Q: Question>(&self, question: Q) -> Q::Answer {
        self.wait(self.session.client.ask(question)).unwrap()
    }

    #[track_caller]
    pub fn is_refused<Q: Question<Answer: Debug>>(&self, question: Q, because: &str) {
        match self.wait(self.session.client.ask(question)) {
            Err(Refusal::Because(reason)) => assert!(reason.contains(because), "{reason}"),
            other => panic!("not refused: {other:?}"),
        }
    }

    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&StatusView) -> bool) -> Box<StatusView> {
        wait_until(what, || holds(&self.ask(Status)));
        self.ask(Status)
    }

    /// The entity and method of what a step would perform, or nothing.
    pub fn next(&self) -> String {
        let next = self.ask(Status).next;
        next.map(|next| format!("{} {}", next.entity, next.call.method)).unwrap_or_default()
    }

    #[track_caller]
    pub fn next_id(&self) -> MessageId {
        self.ask(Status).next.unwrap().id
    }

    #[track_caller]
    pub fn step(&self, reach: Reach) -> Stepped {
        self.ask(Step { message: None, reach })
    }

    #[track_caller]
    pub fn step_at(&self, message: MessageId, reach: Reach) -> Stepped {
        self.ask(Step { message: Some(message), reach })
    }

    pub fn hopper(&self, entity: &str) -> Vec<Waiting> {
        self.ask(Hopper { entity: EntityName::new(entity), limit: 100 }).messages
    }

    #[track_caller]
    pub fn amend(&self, message: MessageId, amendment: Amendment) {
        self.ask(Amend(message, amendment));
    }

    #[track_caller]
    pub fn break_at(&self, point: Breakpoint) {
        self.ask(Break(point, true));
    }

    pub fn inbox(&self) -> Vec<AskView> {
        self.ask(Inbox { limit: 100, urgent_first: false })
    }

    /// Waits for the inbox to hold just one thing.
    #[track_caller]
    pub fn only_ask(&self) -> AskView {
        wait_until("one open ask", || self.inbox().len() == 1);
        self.inbox().remove(0)
    }

    /// Says whether the files had changed since they were shown.
    #[track_caller]
    pub fn answer(&self, text: &str) -> bool {
        let id = self.only_ask().id.to_string();
        self.ask(request::Answer { id, text: Some(text.into()), status: 0 }).is_stale
    }
}

/// A shell inset.
pub fn sh(script: &str) -> String {
    format!("```sh\n{script}\n```\n\n")
}
