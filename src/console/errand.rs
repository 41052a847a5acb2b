//! Puts the console's errands to the runtime.

use futures_util::future::LocalBoxFuture;
use futures_util::{FutureExt, TryFutureExt};

use super::message::{Errand, Message};
use super::pull;
use crate::client::Client;
use crate::protocol::request::{Answer, Chirp, Pause, Retry, Step};
use crate::protocol::{Answered, AskViewKind};

/// The request is sent before this returns, so errands reach the runtime in order.
pub fn start(client: &Client, errand: Errand) -> LocalBoxFuture<'static, Message> {
    match errand {
        Errand::Overview(wanted) => {
            pull::overview(client, wanted).map_ok(Box::new).map(Message::Overview).boxed_local()
        }
        Errand::Details(wanted) => {
            pull::details(client.clone(), wanted).map(Box::new).map(Message::Details).boxed_local()
        }
        Errand::Pause(paused) => client.ask(Pause(paused)).map(Message::Paused).boxed_local(),
        Errand::Step => client.ask(Step::default()).map(Message::Stepped).boxed_local(),
        Errand::Chirp(message) => {
            client.ask(Chirp { message, key: None }).map(Message::Chirped).boxed_local()
        }
        Errand::Answer(id, text) => client
            .ask(Answer { id: id.to_string(), text, status: 0 })
            .map(move |answered| Message::Settled(id, answered.map(|answered| told(*answered))))
            .boxed_local(),
        Errand::Retry(id, run) => client
            .ask(Retry { run: run.to_string() })
            .map_ok(|run| format!("Retrying run {}", run.short()))
            .map(move |retried| Message::Settled(id, retried))
            .boxed_local(),
    }
}

fn told(Answered { ask, sent, is_stale }: Answered) -> String {
    if is_stale {
        return "The files have changed, so the question comes again".into();
    }
    match (sent, ask.kind) {
        (Some(chirp), _) => format!("Sent {} do {}", chirp.entity, chirp.call),
        (None, AskViewKind::Decision) => format!("Answered {} {}", ask.entity, ask.subject),
        (None, AskViewKind::Notice) => "Dismissed".into(),
    }
}
