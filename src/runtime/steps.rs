//! Hands the steps that the engine begins to animators, and their results back to the engine.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use jiff::Timestamp;
use tokio::sync::{broadcast, oneshot};

use super::{Options, Runtime, views};
use crate::animate::{Animators, Finish, Job, Listener, Site, Work};
use crate::engine::{Begun, Finished, Input, Step};
use crate::language::code::Code;
use crate::model::{ActivationId, AgentEvent, Bindings, Call, Captured, RunId, Stream};
use crate::protocol::Event;
use crate::store;

/// How many records one turn of the loop may begin, so that a loop of empty steps starves nothing.
const TURN: usize = 256;
/// How often running steps are noted as started, and idle workers are looked at.
const TENDING: Duration = Duration::from_millis(500);
/// How much of a running step's output is kept for clients to look at.
const TAIL_BYTES: usize = 256 << 10;
const COMPLAINT_LINES: usize = 12;

pub(super) struct Launch {
    step: Arc<Step>,
    code: Arc<Code>,
    values: Vec<String>,
}

#[derive(Default)]
struct Live {
    stop: Option<oneshot::Sender<()>>,
    /// From `garden chirp` inside the step.
    sends: Vec<(String, Call)>,
    tail: String,
}

struct Audience {
    live: Rc<RefCell<HashMap<ActivationId, Live>>>,
    events: broadcast::Sender<Event>,
}

impl Listener for Audience {
    fn output(&self, id: ActivationId, stream: Stream, text: &str) {
        if let Some(Live { tail, .. }) = self.live.borrow_mut().get_mut(&id) {
            tail.push_str(text);
            if tail.len() > 2 * TAIL_BYTES {
                tail.drain(..tail.ceil_char_boundary(tail.len() - TAIL_BYTES));
            }
        }
        self.events.send(Event::Output { id, stream, text: text.into() }).ok();
    }

    fn event(&self, id: ActivationId, event: &AgentEvent) {
        self.output(id, Stream::Stdout, &event.to_string());
    }

    fn permission(&self, _: ActivationId, _: String, _: Vec<String>) -> oneshot::Receiver<usize> {
        oneshot::channel().1
    }
}

pub(super) struct Steps {
    animators: Animators,
    jobs: FuturesUnordered<LocalBoxFuture<'static, (ActivationId, Finish)>>,
    live: Rc<RefCell<HashMap<ActivationId, Live>>>,
    due: Option<Instant>,
}

impl Steps {
    pub fn new(options: &Options, events: broadcast::Sender<Event>) -> Self {
        let live: Rc<RefCell<HashMap<ActivationId, Live>>> = Rc::default();
        let audience = Audience { live: live.clone(), events };
        let animators = Animators::new(&options.root, options.binary.clone(), audience);
        Self { animators, jobs: FuturesUnordered::new(), live, due: None }
    }

    /// `None` at once when no step is running.
    pub async fn next(&mut self) -> Option<(ActivationId, Finish)> {
        self.jobs.next().await
    }

    pub fn due(&self) -> Option<Instant> {
        self.due
    }

    pub fn caller(&self, pid: u32) -> Option<ActivationId> {
        self.animators.caller(pid)
    }

    pub fn activity(&self, id: ActivationId) -> Option<u64> {
        self.animators.activity(id)
    }

    pub fn send_with(&self, id: ActivationId, entity: String, call: Call) {
        self.live.borrow_mut().entry(id).and_modify(|live| live.sends.push((entity, call)));
    }

    /// The end of what a running step has printed.
    pub fn printed(&self, id: ActivationId, bytes: usize) -> Option<String> {
        self.live.borrow().get(&id).map(|live| store::last_bytes(&live.tail, bytes).to_owned())
    }

    fn stop(&self, chosen: impl Fn(&ActivationId) -> bool) {
        for (_, live) in self.live.borrow_mut().iter_mut().filter(|(id, _)| chosen(id)) {
            live.stop.take().and_then(|stop| stop.send(()).ok());
        }
    }

    pub fn stop_all(&self) {
        self.stop(|_| true);
    }

    pub async fn shut_down(&mut self) {
        self.stop_all();
        while self.next().await.is_some() {}
        self.animators.shut_down().await;
    }
}

impl Runtime {
    /// Begins what may begin, and says whether it stopped short.
    pub(super) fn begin_steps(&mut self) -> bool {
        // A program that is being saved may be half written.
        while !self.programs.is_being_edited() && (!self.paused || self.waiters.wants_step()) {
            if self.batch.records.len() >= TURN {
                return true;
            }
            match self.engine.begin(Timestamp::now()) {
                // A step waits for a dropped file that is about to be taken.
                None if self.intake.due().is_some() => break,
                None => {
                    self.waiters.nothing_to_step();
                    break;
                }
                Some(Begun::Decided(record)) => {
                    if record.moment.is_some() {
                        self.waiters.stepping_to(
                            self.store.journal.head() + self.batch.records.len() as u64 + 1,
                        );
                    }
                    self.stage(*record);
                }
                Some(Begun::Running { step, code, values }) => {
                    self.waiters.stepping(step.attempt.id);
                    if step.settings.once {
                        self.decide_surely(Input::Lasting(step.attempt.id));
                    }
                    self.batch.launches.push(Launch { step, code, values });
                }
            }
        }
        false
    }

    pub(super) fn launch(&mut self, Launch { step, code, values }: Launch) {
        let id = step.attempt.id;
        let job = Job {
            id,
            run: step.message.run,
            key: step.message.id,
            entity: step.entity.name.clone(),
            attempt: step.message.attempts + 1,
            work: Work::Code { code, values, args: self.python_args(&step.bindings) },
            site: Site::default(),
            timeout: step.settings.timeout,
            shared: step.entity.settings.concurrency > 1,
        };
        let (stop, stopped) = oneshot::channel();
        self.steps.live.borrow_mut().insert(id, Live { stop: Some(stop), ..Live::default() });
        self.triggers.own_writes.started(id, &step.entity.name);
        let finish = self.steps.animators.run(job, stopped);
        self.steps.jobs.push(finish.map(move |finish| (id, finish)).boxed_local());
        self.steps.due.get_or_insert_with(|| Instant::now() + TENDING);
        self.publish(Event::Started(views::active(&step).into()));
    }

    /// Each binding as its plain moustache gives it.
    fn python_args(&self, bindings: &Bindings) -> Vec<(String, String)> {
        let root = self.engine.root();
        let args =
            bindings.args.iter().map(|(name, value)| (name.clone(), value.resolve(root).into()));
        let results = bindings.results.iter().filter_map(|(name, reply)| {
            Some((name.clone(), reply.file.as_ref()?.under(root).display().to_string()))
        });
        let status = bindings.results.get(Bindings::REPLY).map(|reply| reply.status.to_string());
        args.chain(results).chain(status.map(|status| (Bindings::STATUS.into(), status))).collect()
    }

    /// Finishes this step and any others that are ready, so that they share a sync.
    pub(super) fn finish_steps(&mut self, first: (ActivationId, Finish)) {
        let mut next = Some(first);
        while let Some((id, finish)) = next {
            let finished = self.examine(id, finish);
            let record = self.engine.finish(id, finished, Timestamp::now());
            self.stage(record);
            next = self.steps.jobs.next().now_or_never().flatten();
        }
    }

    fn examine(&mut self, id: ActivationId, finish: Finish) -> Finished {
        let Finish { mut status, ending, mut error, stdout, stderr, writes, sends, lock, .. } =
            finish;
        let root = self.engine.root();
        self.batch.locks.extend(lock);
        let mut all_sends = self.steps.live.borrow_mut().remove(&id).unwrap_or_default().sends;
        all_sends.extend(sends);
        let mut effects = Vec::new();
        if let Some(step) = self.engine.running().get(&id).filter(|_| status == 0) {
            let writes = writes.into_iter().map(|write| (write.path, write.text, write.append));
            match store::admit(root, &step.entity.name, writes) {
                Ok(admitted) => effects = admitted,
                Err(reason) => (status, error) = (1, Some(reason)),
            }
        }
        let text = match &stdout {
            Captured::Inline(text) => Some(text.clone()),
            Captured::Spilled { file, .. } => store::reply_text(root, file),
        };
        let complaint =
            if status == 0 { String::new() } else { last_lines(&store::tail(root, &stderr, 2048)) };
        Finished {
            status,
            ending,
            error,
            stdout,
            text,
            stderr,
            complaint,
            effects,
            sends: all_sends,
        }
    }

    pub(super) fn stop_steps_of(&self, run: RunId) {
        let running = self.engine.running();
        self.steps.stop(|id| running.get(id).is_some_and(|step| step.message.run == run));
    }

    pub(super) fn tend_steps(&mut self) {
        let long_ago = Timestamp::now() - TENDING / 2;
        let lasting = self.engine.running().values().filter(|step| step.attempt.started < long_ago);
        for id in lasting.map(|step| step.attempt.id).collect::<Vec<_>>() {
            self.decide_surely(Input::Lasting(id));
        }
        self.steps.animators.retire_idle();
        let is_needed = self.steps.animators.has_workers() || !self.steps.jobs.is_empty();
        self.steps.due = is_needed.then(|| Instant::now() + TENDING);
    }
}

fn last_lines(text: &str) -> String {
    let lines: Vec<_> = text.trim_end().lines().collect();
    lines[lines.len().saturating_sub(COMPLAINT_LINES)..].join("\n")
}
