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
use tokio::sync::{broadcast, mpsc, oneshot};

use super::live::{Ear, Live, Report};
use super::{Options, Runtime, views};
use crate::animate::{Animators, EntityLock, Finish, Work};
use crate::engine::{Input, Step, Task};
use crate::model::{ActivationId, AskId, Call, Ending, Finished, last_lines};
use crate::protocol::Event;
use crate::store;

/// How often running steps are noted as started, and idle workers are looked at.
const TENDING: Duration = Duration::from_millis(500);
/// The longest that a finished step waits for others, and the longest gap between two of them.
const GATHERING: Duration = Duration::from_millis(10);
const LULL: Duration = Duration::from_millis(1);
const COMPLAINT_LINES: usize = 12;

pub(super) struct Steps {
    pub animators: Animators,
    /// Where the answer to each open permission request goes.
    pub permissions: HashMap<AskId, oneshot::Sender<usize>>,
    jobs: FuturesUnordered<LocalBoxFuture<'static, (ActivationId, Finish)>>,
    live: Rc<RefCell<HashMap<ActivationId, Live>>>,
    reports: mpsc::UnboundedReceiver<Report>,
    due: Option<Instant>,
}

pub(super) enum News {
    Ended(Box<(ActivationId, Finish)>),
    Report(Report),
}

impl Steps {
    pub fn new(options: &Options, events: broadcast::Sender<Event>) -> Self {
        let (live, (sender, reports)) = (Rc::default(), mpsc::unbounded_channel());
        let ear = Ear { live: Rc::clone(&live), events, reports: sender };
        let animators =
            Animators::new(&options.root, options.binary.clone(), options.embedded.clone(), ear);
        Self {
            animators,
            permissions: HashMap::new(),
            jobs: FuturesUnordered::new(),
            live,
            reports,
            due: None,
        }
    }

    /// `None` at once when no step is running.
    pub async fn next(&mut self) -> Option<News> {
        tokio::select! {
            biased;
            ended = self.jobs.next() => ended.map(|ended| News::Ended(ended.into())),
            report = self.reports.recv() => report.map(News::Report),
        }
    }

    pub fn due(&self) -> Option<Instant> {
        self.due
    }

    /// How many bytes a running step has written, other than those that it printed.
    pub fn written(&self, id: ActivationId) -> Option<u64> {
        Some(
            self.animators
                .bytes_written(id)?
                .saturating_sub(self.live.borrow().get(&id)?.printed_bytes),
        )
    }

    pub fn send_with(&self, id: ActivationId, entity: String, call: Call) {
        self.live.borrow_mut().entry(id).and_modify(|live| live.sends.push((entity, call)));
    }

    /// The end of what a running step has printed.
    pub fn printed(&self, id: ActivationId, bytes: usize) -> Option<String> {
        self.live.borrow().get(&id).map(|live| store::last_bytes(&live.tail, bytes).to_owned())
    }

    pub fn brief(&self, id: ActivationId) -> Option<Arc<str>> {
        self.live.borrow().get(&id)?.brief.clone()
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
    pub(super) fn launch(&mut self, step: &Step, task: Task) {
        let (id, job) = (step.attempt.id, self.job(step, task));
        let brief = match &job.work {
            Work::Agent(work) => Some(work.brief.as_str().into()),
            _ => step.stands_in.then(|| self.full_brief(step).into()),
        };
        let (stop, stopped) = oneshot::channel();
        self.steps
            .live
            .borrow_mut()
            .insert(id, Live { stop: Some(stop), brief, ..Live::default() });
        self.triggers.own_writes.started(id, &step.entity.name);
        let finish = self.steps.animators.run(job, stopped);
        self.steps.jobs.push(finish.map(move |finish| (id, finish)).boxed_local());
        self.steps.due.get_or_insert_with(|| Instant::now() + TENDING);
        self.publish(Event::Started(views::active(&self.engine, step).into()));
    }

    /// Puts off the commit while other steps keep the cores busy, so that many share its sync.
    pub(super) async fn gather(&mut self, first: News) {
        self.hear(first);
        let began = Instant::now();
        while self.steps.animators.is_crowded()
            && self.batch.locks.iter().all(|lock| matches!(lock, EntityLock::Shared(_)))
            && began.elapsed() < GATHERING
            && let Ok(Some(news)) = tokio::time::timeout(LULL, self.steps.next()).await
        {
            self.hear(news);
        }
    }

    pub(super) fn hear(&mut self, news: News) {
        match news {
            News::Ended(ended) => self.finish_steps(*ended),
            News::Report(Report::Used(id, cost)) => {
                if self.engine.meter(id, cost, Timestamp::now()) {
                    let enough = self
                        .steps
                        .live
                        .borrow_mut()
                        .get_mut(&id)
                        .and_then(|live| live.enough.take());
                    enough.and_then(|enough| enough.send(()).ok());
                }
                // What it has spent must count even if the runtime is killed.
                self.decide_surely(Input::Lasting(id));
            }
            News::Report(Report::Asks { activation, text, choices, choose }) => {
                let input = Input::Permission { activation, text, choices };
                if let Ok(record) = self.engine.decide(input, Timestamp::now()) {
                    self.steps.permissions.retain(|_, choose| !choose.is_closed());
                    self.steps.permissions.extend(record.asks().next().map(|ask| (ask.id, choose)));
                    self.stage(record);
                }
            }
        }
    }

    /// Finishes this step and any others that are ready, so that they share a sync.
    fn finish_steps(&mut self, first: (ActivationId, Finish)) {
        // Looking for them first also gives the workers that are now free their next steps.
        let others = std::iter::from_fn(|| self.steps.jobs.next().now_or_never().flatten());
        for (id, finish) in Vec::from_iter([first].into_iter().chain(others)) {
            // The runtime is about to stop, and the step will run again.
            if finish.status != 0 && self.steps.animators.disk_fault().is_some() {
                return;
            }
            if let Some(step) =
                self.engine.running().get(&id).filter(|_| self.engine.is_agent(id)).cloned()
            {
                self.look_over_reach_of(&step);
            }
            let finished = self.examine(id, finish);
            let cancelled = self.engine.running().get(&id).map(|step| &step.message);
            if let Some(message) = cancelled.filter(|m| {
                self.engine.state().message(m.id).is_none() && finished.set_aside.is_empty()
            }) {
                self.batch.forgotten.push((message.entity.clone(), message.id));
            }
            let record = self.engine.finish(id, finished, Timestamp::now());
            self.stepping.ended(id, self.next_seq());
            self.stage(record);
        }
    }

    fn examine(&mut self, id: ActivationId, finish: Finish) -> Finished {
        let Finish {
            mut status,
            ending,
            mut error,
            stdout,
            stderr,
            writes,
            lock,
            cost,
            set_aside,
            ..
        } = finish;
        let root = self.engine.root();
        self.batch.locks.extend(lock);
        let Live { mut sends, brief, .. } =
            self.steps.live.borrow_mut().remove(&id).unwrap_or_default();
        sends.extend(finish.sends);
        let mut effects = Vec::new();
        if let Some(step) = self.engine.running().get(&id).filter(|_| status == 0) {
            let writes = writes.into_iter().map(|write| (write.path, write.text, write.append));
            let is_entity = |name: &_| self.engine.garden().entities.contains_key(name);
            match store::admit(root, &step.entity.name, is_entity, writes) {
                Ok(admitted) => effects = admitted,
                Err(reason) => (status, error) = (1, Some(reason)),
            }
        }
        let text = store::whole(root, &stdout);
        // An agent's standard error is its transcript, and a refused step's is beside the point.
        let complains =
            status != 0 && (error.is_none() || brief.is_none() && ending == Ending::Exited);
        let complaint = if complains {
            last_lines(&store::tail(root, &stderr, 2048), COMPLAINT_LINES).join("\n")
        } else {
            String::new()
        };
        Finished {
            status,
            ending,
            error,
            stdout,
            text,
            stderr,
            complaint,
            effects,
            sends,
            brief,
            cost,
            set_aside,
            model: finish.model,
            kept_in: finish.kept_in,
            notices: finish.notices,
            changed: finish.changed,
        }
    }

    pub(super) fn stop_steps(&self, is_chosen: impl Fn(&Step) -> bool) {
        let running = self.engine.running();
        self.steps.stop(|id| running.get(id).is_some_and(|step| is_chosen(step)));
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
