//! Carries out the console's errands.

use futures_util::future::{LocalBoxFuture, ready};
use futures_util::{FutureExt, TryFutureExt};

use super::message::{Errand, Message, Settlement};
use super::theme::Theme;
use super::{files, pull, sibling};
use crate::client::Client;
use crate::model::{Animator, MessageId, RunId};
use crate::protocol::request::{Amend, Answer, Cancel, Chirp, Pause, Printed, Reshow, Retry, Step};
use crate::protocol::{Amendment, Answered, AskViewKind, Refusal};

/// Terminals drop a longer clipboard.
pub const COPIED_BYTES: usize = 512 << 10;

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
        Errand::Step(step) => client.ask(step).map(Message::Stepped).boxed_local(),
        Errand::Chirp(message) => {
            client.ask(Chirp { message, key: None }).map(Message::Chirped).boxed_local()
        }
        Errand::Answer(id, text) => client
            .ask(Answer { id: id.to_string(), text, status: 0 })
            .map(move |answered| Message::Settled(id, answered.map(|it| settlement(*it))))
            .boxed_local(),
        // It is refused if the chirp was the suggested one after all, and has closed the notice.
        Errand::Supersede(id) => client
            .ask(Answer { id: id.to_string(), text: Some(String::new()), status: 0 })
            .map(|_| Message::Changed)
            .boxed_local(),
        Errand::RetryFrom(id, run) => retry(client, run)
            .map_ok(|told| Settlement { told, is_stale: false })
            .map(move |retried| Message::Settled(id, retried))
            .boxed_local(),
        Errand::HandBack(id, message) => client
            .ask(Amend(message, Amendment::HandBack))
            .map_ok(|()| Settlement { told: amended(&Amendment::HandBack), is_stale: false })
            .map(move |handed| Message::Settled(id, handed))
            .boxed_local(),
        Errand::Retry(run) => retry(client, run).map(Message::Done).boxed_local(),
        Errand::Cancel(run) => done(
            client.ask(Cancel { run: run.to_string() }),
            format!("Cancelled run {}", run.short()),
        ),
        Errand::Break(change) => {
            let told = format!("{} on {}", if change.1 { "Break" } else { "No break" }, change.0);
            done(client.ask(change), told)
        }
        Errand::Amend(amend) => {
            let told = amended(&amend.1);
            done(client.ask(amend), told)
        }
        Errand::StandIn { message, is_held, steps } => {
            stand_in(client.clone(), message, is_held, steps).map(Message::StandingIn).boxed_local()
        }
        Errand::Reshow(id) => client.ask(Reshow(id)).map(|_| Message::Changed).boxed_local(),
        Errand::Fetch(id) => {
            client.ask(Printed { id, bytes: COPIED_BYTES }).map(Message::Fetched).boxed_local()
        }
        Errand::Read(path) => ready(Message::Read(path.clone(), files::read(&path))).boxed_local(),
        Errand::Save(save) => ready(Message::Saved(files::save(save))).boxed_local(),
        Errand::Run(args, stop) => sibling::report(args, stop)
            .map(|report| report.map_or(Message::Nothing, Message::Reported))
            .boxed_local(),
        Errand::Theme(name) => {
            let theme = Theme::chosen(Some(name)).map_err(|error| format!("{error:#}"));
            ready(Message::Themed(theme.map(Box::new))).boxed_local()
        }
    }
}

fn done<T: 'static>(
    answer: impl Future<Output = Result<T, Refusal>> + 'static,
    told: String,
) -> LocalBoxFuture<'static, Message> {
    answer.map_ok(|_| told).map(Message::Done).boxed_local()
}

fn retry(client: &Client, run: RunId) -> impl Future<Output = Result<String, Refusal>> + use<> {
    client.ask(Retry { run: run.to_string() }).map_ok(|run| format!("Retrying run {}", run.short()))
}

async fn stand_in(
    client: Client,
    message: MessageId,
    is_held: bool,
    steps: bool,
) -> Result<MessageId, Refusal> {
    client.ask(Amend(message, Amendment::Swap(Some(Animator::Human.to_string())))).await?;
    if is_held {
        client.ask(Amend(message, Amendment::Release)).await?;
    }
    if steps {
        client.ask(Step { message: Some(message), ..Step::default() }).await?;
    }
    Ok(message)
}

fn amended(amendment: &Amendment) -> String {
    match amendment {
        Amendment::Hold => "Held. Other messages pass it".into(),
        Amendment::Release => "Released".into(),
        Amendment::Hasten => "Its timer is over".into(),
        Amendment::HandBack => "Handed back".into(),
        Amendment::Drop => "Dropped".into(),
        Amendment::Edit(_) => "Edited".into(),
        Amendment::Swap(Some(animator)) => format!("This step goes to {animator}"),
        Amendment::Swap(None) => "This step goes to its own animator".into(),
    }
}

fn settlement(Answered { ask, sent, is_stale }: Answered) -> Settlement {
    let told = match (sent, ask.kind) {
        _ if is_stale => "The files have changed, so the question comes again".into(),
        (Some(chirp), _) => format!("Sent {} do {}", chirp.entity, chirp.call),
        (None, AskViewKind::Decision) => format!("Answered {} {}", ask.entity, ask.subject),
        (None, AskViewKind::Notice) => "Dismissed".into(),
    };
    Settlement { told, is_stale }
}
