//! Tells on standard error what a runtime does, as it does it.

use std::collections::HashMap;
use std::fmt::Write;
use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use jiff::Timestamp;

use super::print::{self, DIM, NAME, NOTABLE, Took, styled};
use crate::client::{Client, Events};
use crate::model::{ActivationId, GardenName, Hop, HopKind, MessageId, RunEnd, RunId, Seq};
use crate::protocol::request::{History, Status, Window};
use crate::protocol::{Active, Entry, Event, LinkState, LinkView, Refusal};

/// Events are taken in gulps, so that thousands of steps a second do not each wake this thread.
const GULP: Duration = Duration::from_millis(20);
/// After this long a silence, and then twice as long each time, it says what is being waited for.
const SILENCE: Duration = Duration::from_secs(2);
/// A join of at least this many calls is counted, in tenths.
const WIDE_JOIN: usize = 50;
/// A line that never ends is shown in pieces.
const LONGEST_LINE: usize = 16 << 10;
/// A margin on each short line makes a gulp many times larger, so it is written out as it grows.
const MOST_UNWRITTEN: usize = 64 << 10;

pub struct Progress {
    client: Client,
    events: Events,
    /// The run to tell of, if not all of them.
    pub only: Option<RunId>,
    /// The run of the command's own message.
    pub own: Option<RunId>,
    /// The command will end once the timers have, so the user may wonder why it has not.
    pub awaits_timers: bool,
    /// Say when the link is up. It is set once it has been down.
    pub tells_of_link: bool,
    told: Seq,
    told_abroad: Option<String>,
    told_timer: Option<MessageId>,
    running: HashMap<ActivationId, Printing>,
    text: String,
}

struct Printing {
    step: Arc<Active>,
    unfinished_line: String,
}

impl Progress {
    pub async fn new(client: &Client, events: Events) -> Result<Self, Refusal> {
        let status = client.ask(Status).await?;
        status.warnings.iter().for_each(|warning| print::warning(warning));
        let (running, text) = Default::default();
        Ok(Self {
            client: client.clone(),
            events,
            only: None,
            own: None,
            awaits_timers: false,
            tells_of_link: false,
            told_abroad: None,
            told_timer: None,
            told: status.head,
            running,
            text,
        })
    }

    /// Tells of what happens until `work` is done.
    pub async fn during<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        let mut silence = SILENCE;
        let done = loop {
            tokio::select! {
                done = &mut work => break done,
                event = self.events.next() => {
                    // There are none to be had when the user has asked for quiet.
                    let Some(event) = event else { break work.await };
                    silence = SILENCE;
                    self.gulp(Some(event)).await;
                }
                () = tokio::time::sleep(silence) => {
                    silence = silence.saturating_mul(2);
                    self.explain_silence().await;
                }
            }
            if let Ok(done) = tokio::time::timeout(GULP, &mut work).await {
                break done;
            }
        };
        self.gulp(None).await;
        done
    }

    async fn explain_silence(&mut self) {
        let Ok(status) = self.client.ask(Status).await else { return };
        let is_ours = |run| self.only.is_none_or(|only| only == run);
        let active = Vec::from_iter(status.active.iter().filter(|step| is_ours(step.run)));
        match (&active[..], status.next_timer.filter(|timer| is_ours(timer.run))) {
            ([oldest, others @ ..], _) if io::stderr().is_terminal() => {
                let took = Took(Timestamp::now().duration_since(oldest.started));
                let others = match others.len() {
                    0 => String::new(),
                    more => format!(", and {more} more"),
                };
                let (entity, call) = (&oldest.entity, print::plain(&oldest.call.to_string()));
                print::note(styled(
                    DIM,
                    format_args!("… {entity} {call} has run for {took}{others}"),
                ));
            }
            ([], Some(timer)) if self.awaits_timers && self.told_timer != Some(timer.id) => {
                self.told_timer = Some(timer.id);
                let timer = print::timer(&timer);
                print::note(format_args!("Waiting for {timer}. Ctrl-C stops, and loses nothing."));
            }
            ([], _) => status.link.into_iter().for_each(|link| self.explain_link(&link)),
            _ => {}
        }
    }

    fn explain_link(&mut self, link: &LinkView) {
        let oldest = link.calls.iter().find(|it| self.own.is_none_or(|own| own == it.run));
        let is_its = |to: &GardenName| {
            oldest.is_some_and(|it| it.entity.as_str().ends_with(&format!("@{to}")))
        };
        let why = link
            .troubles
            .iter()
            .find(|(to, _)| is_its(to))
            .map(|(_, why)| format!(" ({why})"))
            .unwrap_or_default();
        let told =
            oldest.map(|call| format!("Waiting for {}{}.", print::away(call), print::plain(&why)));
        if let Some(told) = told.as_ref().filter(|_| told != self.told_abroad) {
            let advice = if self.awaits_timers { " Ctrl-C stops, and loses nothing." } else { "" };
            print::note(format_args!("{told}{advice}"));
        }
        self.told_abroad = told;
    }

    fn linked(&mut self, state: &LinkState) {
        let line = match state {
            LinkState::Up(servers) if self.tells_of_link => {
                format!("{} The link to {servers} is up", styled(print::GOOD, "⇄"))
            }
            LinkState::Down(why) => {
                self.tells_of_link = true;
                format!(
                    "{} The link is down, and local work goes on: {}",
                    styled(print::BAD, "⇄"),
                    print::plain(why)
                )
            }
            _ => return,
        };
        writeln!(self.text, "{line}").ok();
    }

    async fn gulp(&mut self, mut first: Option<Event>) {
        for _ in 0..Events::BACKLOG + 2 {
            // Tokio would otherwise end the gulp early, to let other tasks run.
            let waiting = || tokio::task::unconstrained(self.events.next()).now_or_never()?;
            let Some(event) = first.take().or_else(waiting) else { break };
            match event {
                Event::Started(step) if self.only.is_none_or(|only| only == step.run) => {
                    self.running.insert(step.id, Printing { step, unfinished_line: String::new() });
                }
                Event::Output { id, text, .. } => self.printed(id, &text),
                Event::Committed(entry) => self.committed(&entry),
                Event::Warned(warning) => print::warning(&warning),
                Event::Linked(state) => self.linked(&state),
                Event::Missed => self.catch_up().await,
                Event::Started(_) | Event::Changed => {}
            }
            if self.text.len() > MOST_UNWRITTEN {
                self.write_out();
            }
        }
        self.write_out();
    }

    fn write_out(&mut self) {
        if let Some(lines) = std::mem::take(&mut self.text).strip_suffix('\n') {
            print::note(lines);
        }
    }

    async fn catch_up(&mut self) {
        let limit = Events::BACKLOG;
        loop {
            let history = History {
                run: None,
                since: None,
                window: Window::After(self.told),
                limit,
                clip: true,
            };
            let missed = self.client.ask(history).await.unwrap_or_default();
            missed.iter().for_each(|entry| self.committed(entry));
            self.write_out();
            if missed.len() < limit {
                return;
            }
        }
    }

    fn printed(&mut self, id: ActivationId, text: &str) {
        let Some(Printing { step, unfinished_line: held }) = self.running.get_mut(&id) else {
            return;
        };
        held.push_str(text);
        let whole = if held.len() > LONGEST_LINE {
            held.len()
        } else {
            held.rfind('\n').map_or(0, |end| end + 1)
        };
        let margin = styled(DIM, format_args!("  {} │", step.entity));
        for line in print::plain(held.drain(..whole).as_str()).lines() {
            writeln!(self.text, "{margin} {line}").ok();
        }
    }

    fn committed(&mut self, Entry { seq, moment }: &Entry) {
        if *seq <= self.told || self.only.is_some_and(|only| only != moment.run) {
            self.told = self.told.max(*seq);
            return;
        }
        self.told = *seq;
        let mut lines = Vec::new();
        if let Some(activation) = &moment.activation {
            if self.running.get(&activation.id).is_some_and(|step| !step.unfinished_line.is_empty())
            {
                self.printed(activation.id, "\n");
            }
            self.running.remove(&activation.id);
            lines.push(print::activation(activation, moment.at));
        }
        lines.extend(moment.hops.iter().filter_map(|hop| wait(hop).or_else(|| tally(hop))));
        if let (Some(RunEnd::Failed(_)), None) = (&moment.end, self.only) {
            lines.push(styled(print::BAD, format_args!("✗ run {} failed", moment.run.short())));
        }
        self.text.extend(lines.into_iter().map(|line| line + "\n"));
    }
}

fn tally(hop: &Hop) -> Option<String> {
    let HopKind::Return { returned, of: of @ WIDE_JOIN.., .. } = hop.kind else { return None };
    let tenths = |count: usize| count * 10 / of;
    (tenths(returned) > tenths(returned.saturating_sub(1)))
        .then(|| styled(DIM, format_args!("… {} has {returned} of {of} replies", hop.to)))
}

/// A hop after which nothing will be seen for a while.
pub fn wait(hop: &Hop) -> Option<String> {
    let entity = styled(NAME, &hop.to);
    let (method, after) = match &hop.kind {
        HopKind::Asked { method } => {
            return Some(format!(
                "{} {entity} {} waits for a decision: see `garden inbox`",
                styled(NOTABLE, "●"),
                print::plain(method)
            ));
        }
        HopKind::Refused { reason } => {
            return Some(format!(
                "{} {entity} called: {}",
                styled(print::BAD, "✗"),
                print::plain(reason)
            ));
        }
        HopKind::Do { method, after }
        | HopKind::Have { method, after, .. }
        | HopKind::Retry { method, after, .. } => (method, (*after)?),
        _ => return None,
    };
    Some(format!(
        "{} {entity} {} in {}",
        styled(DIM, "◷"),
        print::plain(method),
        Took(after.try_into().ok()?)
    ))
}
