//! What has been gathered from an agent so far, and what is to be done about it.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};

use super::trouble::{Cause, Trouble};
use crate::model::{AgentEvent, Cost, Tokens, clip, limit};

const SUBJECT_BYTES: usize = 300;
const NOTE_BYTES: usize = 2000;
const RESULT_BYTES: usize = 64 << 10;

/// One refusal may be an expired token, which the program renews.
const LOGIN_TRIES: u32 = 2;
/// A limit on the rate of requests often lifts within seconds.
const LIMIT_TRIES: u32 = 3;
const LONGEST_WAIT: SignedDuration = SignedDuration::from_secs(30);

#[derive(Default)]
pub struct Report {
    /// Not yet passed on.
    pub events: Vec<AgentEvent>,
    /// Not yet put to a person.
    pub requests: Vec<Request>,
    /// Not yet written to its standard input.
    pub input: VecDeque<u8>,
    /// Its standard input is closed once `input` is written.
    pub is_input_whole: bool,
    /// The last thing that it said.
    pub message: String,
    pub cost: Cost,
    pub model: Option<String>,
    /// How its events say that the work ended.
    pub verdict: Option<Result<(), Trouble>>,
    /// The verdict stands, and the program is to be stopped.
    pub is_settled: bool,
    is_message_over: bool,
    /// A tool that it was denied, if none has worked since.
    denied: Option<String>,
    /// By its provider, since the last sign of progress.
    refusals: u32,
}

/// For permission.
pub struct Request {
    pub key: usize,
    pub question: String,
    pub choices: Vec<String>,
}

impl Report {
    pub fn say(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        if std::mem::take(&mut self.is_message_over) {
            self.message.clear();
        }
        if self.message.len() + text.len() > limit::MESSAGE_BYTES {
            let limit = limit::MESSAGE_BYTES >> 20;
            let why = format!("its message is past the limit of {limit} MiB");
            return self.settle(Err(Trouble::new(Cause::Other, &why)));
        }
        self.refusals = 0;
        self.message.push_str(text);
        self.events.push(AgentEvent::Text(text.into()));
    }

    /// What it says next is another message.
    pub fn end_message(&mut self) {
        let was_open = !std::mem::replace(&mut self.is_message_over, true);
        if was_open && !self.message.is_empty() && !self.message.ends_with('\n') {
            self.events.push(AgentEvent::Text("\n".into()));
        }
    }

    pub fn say_whole(&mut self, text: &str) {
        self.say(text);
        self.end_message();
    }

    pub fn call(&mut self, id: &str, name: &str, subject: &str) {
        self.end_message();
        self.refusals = 0;
        let subject = clip(subject, SUBJECT_BYTES).split_whitespace().collect::<Vec<_>>().join(" ");
        self.events.push(AgentEvent::ToolCall { id: id.into(), name: name.into(), subject });
    }

    pub fn result(&mut self, id: &str, ok: bool, output: &str) {
        self.denied.take_if(|_| ok);
        let output = clip(output, RESULT_BYTES);
        self.events.push(AgentEvent::ToolResult { id: id.into(), ok, output });
    }

    pub fn deny(&mut self, tool: &str) {
        self.denied = Some(clip(tool, SUBJECT_BYTES));
    }

    pub fn note(&mut self, note: &str) {
        self.events.push(AgentEvent::Note(clip(note, NOTE_BYTES).replace(['\r', '\n'], " ")));
    }

    pub fn use_model(&mut self, name: &str) {
        self.model = (!name.is_empty()).then(|| clip(name, SUBJECT_BYTES));
    }

    /// Takes totals. What is `None` stays as it was.
    pub fn spend(&mut self, usd: Option<f64>, tokens: Option<Tokens>) {
        let usd = usd.filter(|usd| *usd >= 0.0).map(Cost::rounded).or(self.cost.usd);
        let cost = Cost { usd, tokens: tokens.or(self.cost.tokens) };
        if std::mem::replace(&mut self.cost, cost) != cost {
            self.events.push(AgentEvent::Usage(cost));
        }
    }

    /// A request failed, and the program means to try again. It is not left to try for minutes.
    pub fn retry(&mut self, trouble: Trouble) {
        let tries = match trouble.cause {
            Cause::LoggedOut => LOGIN_TRIES,
            Cause::Limited(Some(reset))
                if Timestamp::now().duration_until(reset) > LONGEST_WAIT =>
            {
                1
            }
            Cause::Limited(_) => LIMIT_TRIES,
            Cause::Capped | Cause::Other => return,
        };
        self.refusals = self.refusals.saturating_add(1);
        if self.refusals >= tries {
            self.settle(Err(trouble));
        }
    }

    pub fn conclude(&mut self, verdict: Result<(), Trouble>) {
        self.end_message();
        if self.is_settled {
            return;
        }
        self.verdict =
            Some(verdict.and(self.denied.as_deref().map(Trouble::denied).map_or(Ok(()), Err)));
    }

    pub fn settle(&mut self, verdict: Result<(), Trouble>) {
        self.conclude(verdict);
        self.is_settled = true;
    }
}
