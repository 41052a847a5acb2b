//! Everybody who sends to the garden, and what each was told.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::{Duration, Instant};

use fastrand::Rng;
use promptran::internals::model::MessageId;
use promptran::internals::protocol::Amendment;
use promptran::internals::protocol::request::{Begin, Pause, Typed};
use serde_json::Value as Json;

use super::workload::{self, Kind};
use crate::debugger::Debugger;
use crate::support::{Background, Garden, PATIENCE, Ran, text};

#[derive(Default)]
pub struct Sent {
    pub jobs: Vec<Kind>,
    /// The notes that must be taken once.
    pub notes: Vec<String>,
    /// Those whose sender was never told either way.
    pub doubtful: Vec<String>,
    pub decisions: BTreeMap<String, Decision>,
}

#[derive(Default)]
pub struct Decision {
    pub run: String,
    /// `None` for the question about a `once` step.
    pub job: Option<usize>,
    /// The answers of which one must be the result.
    pub answers: Vec<String>,
    pub is_acknowledged: bool,
    was_seen_open: bool,
}

enum Errand {
    /// Sent again, with the same key, until it is acknowledged.
    Job(usize),
    /// The same, and the next is sent only then.
    InTurn(usize),
    Unkeyed(String),
    /// With the decisions whose answers had been acknowledged when it began.
    Inbox(BTreeSet<String>),
    Answer(String, String),
}

pub struct Clients<'a> {
    pub sent: Sent,
    garden: &'a Garden,
    rng: Rng,
    running: Vec<(Errand, Background)>,
    unacknowledged: Vec<usize>,
    turns: usize,
    names: usize,
    held: Option<(MessageId, String)>,
}

impl<'a> Clients<'a> {
    pub fn new(garden: &'a Garden, rng: Rng) -> Self {
        let (sent, running, unacknowledged) = Default::default();
        let mut clients =
            Self { sent, garden, rng, running, unacknowledged, turns: 0, names: 0, held: None };
        Kind::all().into_iter().for_each(|kind| clients.drop_job(kind));
        clients
    }

    pub fn are_running(&mut self) -> bool {
        self.running.iter_mut().any(|(_, client)| !client.has_ended())
    }

    fn name(&mut self, kind: &str) -> String {
        self.names += 1;
        format!("{kind}.{}.", self.names)
    }

    fn drop_file(&self, path: &str, text: &str) {
        self.garden.write("../draft", text);
        fs::create_dir_all(self.garden.path(path).parent().unwrap()).unwrap();
        fs::rename(self.garden.path("../draft"), self.garden.path(path)).unwrap();
    }

    fn drop_job(&mut self, kind: Kind) {
        let j = self.sent.jobs.len();
        self.sent.jobs.push(kind);
        self.drop_file(
            &format!("boss/hopper/{j}.md"),
            &format!("Do {} with j = {j}", kind.method()),
        );
    }

    fn start(&mut self, errand: Errand) {
        let note = |name: &str| format!("chirp|clerk|do note|name={name}");
        let line = match &errand {
            Errand::Job(j) => {
                format!("chirp|boss|do {}|j={j}|--key={j}", self.sent.jobs[*j].method())
            }
            Errand::InTurn(n) => format!("{}|--key={n}", note(&format!("turn.0.{n}"))),
            Errand::Unkeyed(name) => note(name),
            Errand::Inbox(_) => "inbox|--json".into(),
            Errand::Answer(id, answer) => format!("answer|{id}|{answer}"),
        };
        self.running.push((errand, self.garden.start(&line.split('|').collect::<Vec<_>>())));
    }

    /// Starts a few clients. There is one job of each kind at a time, so work does not pile up.
    pub fn send(&mut self) {
        self.hear();
        let done = self.garden.read("boss/done");
        for kind in Kind::all() {
            let last = self.sent.jobs.iter().rposition(|it| *it == kind).unwrap();
            match done.contains(&format!("close.{last} ")).then(|| self.rng.bool()) {
                Some(true) => self.drop_job(kind),
                Some(false) => {
                    self.unacknowledged.push(self.sent.jobs.len());
                    self.sent.jobs.push(kind);
                }
                None => {}
            }
        }
        let has_turn = self.running.iter().any(|(errand, _)| matches!(errand, Errand::InTurn(_)));
        let (name, choice) = (self.name("note"), self.rng.usize(..6));
        match choice {
            0 | 1 if !has_turn => self.start(Errand::InTurn(self.turns)),
            2 => self.start(Errand::Unkeyed(name)),
            3 => {
                self.drop_file(&format!("clerk/in/{name}x"), "x");
                self.sent.notes.push(name + "x");
            }
            4 => {
                let file = format!("clerk/hopper/{name}txt");
                self.garden.write(&file, format!("Do note with name = \"{name}\""));
                self.sent.notes.push(name);
            }
            _ => {}
        }
        self.follow_up(choice % 2 == 0);
    }

    fn follow_up(&mut self, looks: bool) {
        for j in std::mem::take(&mut self.unacknowledged) {
            self.start(Errand::Job(j));
        }
        let mut answers = Vec::new();
        for (id, decision) in &mut self.sent.decisions {
            if !decision.is_acknowledged && decision.was_seen_open {
                decision.was_seen_open = false;
                let unique = |_| format!("answer-{}", self.rng.u32(..));
                let answer = decision.job.map_or("again".into(), unique);
                answers.push(Errand::Answer(id.clone(), answer));
            }
        }
        answers.into_iter().for_each(|errand| self.start(errand));
        if looks {
            let closed = self.sent.decisions.iter().filter(|(_, it)| it.is_acknowledged);
            self.start(Errand::Inbox(closed.map(|(id, _)| id.clone()).collect()));
        }
    }

    /// Call it only while a runtime serves.
    pub fn hold_or_release(&mut self) {
        if self.rng.usize(..8) > 0 {
            return;
        }
        if self.held.is_some() {
            return self.release();
        }
        let (debugger, name) = (Debugger::open(self.garden), self.name("held"));
        debugger.ask(Pause(true));
        let args = vec![("name".into(), name.clone())];
        let typed = Typed { entity: "clerk".into(), statement: "do note".into(), args };
        let run = debugger.ask(Begin(typed)).run;
        let message = debugger.hopper("clerk").into_iter().find(|it| it.run == run).unwrap().id;
        debugger.amend(message, Amendment::Hold);
        debugger.ask(Pause(false));
        self.sent.notes.push(name.clone());
        self.held = Some((message, name));
    }

    fn release(&mut self) {
        let Some((message, name)) = self.held.take() else { return };
        assert!(!workload::trace(self.garden).contains(&name), "{name} ran while it was held");
        Debugger::open(self.garden).amend(message, Amendment::Release);
    }

    /// Takes the word of those that have ended. Gives how many changes were acknowledged.
    pub fn hear(&mut self) -> usize {
        let ended: Vec<_> = self.running.extract_if(.., |(_, it)| it.has_ended()).collect();
        let heard = ended.into_iter().map(|(errand, client)| self.heard(errand, client.wait()));
        heard.filter(|is_acknowledged| *is_acknowledged).count()
    }

    pub fn kill_some(&mut self) -> usize {
        self.hear();
        let chosen: Vec<_> = self.running.extract_if(.., |_| self.rng.usize(..3) == 0).collect();
        let mut killed = 0;
        for (errand, client) in chosen {
            let ran = client.kill();
            killed += usize::from(ran.status == 137);
            self.heard(errand, ran);
        }
        killed
    }

    fn heard(&mut self, errand: Errand, ran: Ran) -> bool {
        assert!([0, 1, 2, 137].contains(&ran.status), "{ran:?}");
        // Status 2 promises that nothing was sent.
        let (is_done, is_refused) = (ran.status == 0, ran.status == 2);
        match errand {
            Errand::Job(j) => self.unacknowledged.extend((!is_done).then_some(j)),
            Errand::InTurn(n) if is_done => {
                self.sent.notes.push(format!("turn.0.{n}"));
                self.turns += 1;
            }
            Errand::InTurn(n) => self.sent.doubtful.push(format!("turn.0.{n}")),
            Errand::Unkeyed(name) if is_done => self.sent.notes.push(name),
            Errand::Unkeyed(name) => self.sent.doubtful.extend((!is_refused).then_some(name)),
            Errand::Inbox(closed) => {
                let open = if is_done { ran.json() } else { Vec::new() };
                open.iter().for_each(|ask| self.saw(ask, &closed));
                return false;
            }
            Errand::Answer(id, answer) => {
                let decision = self.sent.decisions.get_mut(&id).unwrap();
                if is_done {
                    assert!(!decision.is_acknowledged, "{id} took a second answer");
                    (decision.is_acknowledged, decision.answers) = (true, vec![answer]);
                } else if !decision.is_acknowledged && !is_refused {
                    decision.answers.push(answer);
                }
            }
        }
        is_done
    }

    fn saw(&mut self, ask: &Json, closed: &BTreeSet<String>) {
        let (id, question) = (text(&ask["id"]), text(&ask["text"]));
        // The first attempt of `branch` is meant to be undone.
        if ask["kind"] == "notice" && ask["subject"] == "branch" {
            return;
        }
        assert!(!closed.contains(&id), "an acknowledged answer was lost: {ask}");
        let job = question.strip_prefix("Job ").and_then(|it| it.split('?').next()?.parse().ok());
        assert!(job.is_some() || question.contains("only `once`"), "unexpected: {ask}");
        let new = || Decision { run: text(&ask["run"]), job, ..Decision::default() };
        self.sent.decisions.entry(id).or_insert_with(new).was_seen_open = true;
    }

    /// Sees every job to its end, or gives up when nothing has happened for a long time.
    pub fn finish(&mut self, serving: &Background) {
        self.release();
        let (mut traced, mut since) = (0, Instant::now());
        while since.elapsed() < PATIENCE / 2 {
            self.hear();
            let done = workload::done(self.garden).concat();
            let jobs = (0..self.sent.jobs.len()).map(|j| format!("close.{j}"));
            let mut awaited = jobs.chain(self.sent.notes.iter().cloned());
            if self.running.is_empty() {
                if awaited.all(|step| done.contains(&format!("{step} "))) {
                    return;
                }
                self.follow_up(true);
            }
            if traced != workload::trace_length(self.garden) {
                (traced, since) = (workload::trace_length(self.garden), Instant::now());
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        println!("the work was not finished:\n{}", serving.printed());
    }
}
