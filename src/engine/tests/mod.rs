//! Seeded programs under seeded orderings, against a direct evaluation of the same programs.

mod stepping;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use proptest::prelude::{ProptestConfig, any, proptest};
use proptest::test_runner::RngSeed;

use super::{Begun, Engine, Input};
use crate::language::{EntitySource, Garden, GardenSource, SourceFile};
use crate::model::{
    Args, Call, Captured, Change, Chirp, EntityName, Finished, GardenPath, Item, ItemKey, Message,
    Record, RunEnd,
};

const METHODS: usize = 7;
const ENTITIES: usize = 3;

/// Method `n` lives in entity `n % ENTITIES`, and calls only later methods.
struct Plan {
    /// The callees of each Have and the `And have`s beside it.
    joins: Vec<Vec<usize>>,
    /// Whether its continuations read the status.
    heeds: bool,
    tail: Option<usize>,
    /// The segment that fails, until the run is retried.
    fails_at: Option<usize>,
}

fn plans(rng: &mut Rng) -> Vec<Plan> {
    let plan = |n: usize| {
        let is_leaf = n + 1 == METHODS;
        let mut callees =
            |most| (0..rng.usize(1..=most)).map(|_| rng.usize(n + 1..METHODS)).collect::<Vec<_>>();
        let (first, second, tail) =
            if is_leaf { Default::default() } else { (callees(3), callees(1), callees(1)) };
        let joins: Vec<_> =
            [first, second].into_iter().filter(|join| !join.is_empty() && rng.bool()).collect();
        let fails_at = (rng.usize(..6) == 0).then(|| rng.usize(..=joins.len()));
        Plan {
            joins,
            heeds: rng.bool(),
            tail: tail.first().copied().filter(|_| rng.bool()),
            fails_at,
        }
    };
    (0..METHODS).map(plan).collect()
}

fn garden(plans: &[Plan], rng: &mut Rng) -> Arc<Garden> {
    let mut programs = vec![String::new(); ENTITIES];
    for (n, plan) in plans.iter().enumerate() {
        let mut have = |callee: usize| {
            format!(
                "have e{} do m{callee}{}\n",
                callee % ENTITIES,
                if rng.usize(..4) == 0 { " after 1m" } else { "" }
            )
        };
        let mut text = format!("# To m{n}\n\n```sh\n:\n```\n\n");
        for join in &plan.joins {
            text += &join.iter().map(|&callee| have(callee)).collect::<Vec<_>>().join("And ");
            text +=
                if plan.heeds { "\n```sh\n: {{status}}\n```\n\n" } else { "\n```sh\n:\n```\n\n" };
        }
        programs[n % ENTITIES] += &(text + &plan.tail.map(have).unwrap_or_default() + "\n");
    }
    let file = |path: String, text| SourceFile { path: GardenPath::new(&path), text: Ok(text) };
    let entities = programs.into_iter().enumerate().map(|(n, program)| EntitySource {
        name: EntityName::new(&format!("e{n}")),
        programs: vec![file(format!("e{n}/entity.md"), program)],
        config: Some(file(
            format!("e{n}/config.md"),
            format!("```settings\nconcurrency: {}\n```\n", n + 1),
        )),
    });
    let source = GardenSource {
        contracts: Vec::new(),
        configs: Vec::new(),
        garden: file("garden.md".into(), String::new()),
        entities: entities.collect(),
    };
    let garden = Garden::compile(&source, &[]).unwrap();
    assert_eq!(garden.diagnostics, []);
    garden.into()
}

/// How often each segment succeeds.
type Counts = BTreeMap<String, usize>;

fn label(method: usize, segment: usize) -> String {
    if segment == 0 { format!("m{method}") } else { format!("m{method}+{segment}") }
}

/// The call's reply, which is the name of its last segment, or `None` if it fails.
fn evaluate(plans: &[Plan], n: usize, counts: &mut Counts) -> Option<String> {
    let plan = &plans[n];
    for segment in 0..=plan.joins.len() {
        if plan.fails_at == Some(segment) {
            return None;
        }
        *counts.entry(label(n, segment)).or_default() += 1;
        let callees = plan.joins.get(segment).into_iter().flatten();
        let failures = callees.filter(|&&callee| evaluate(plans, callee, counts).is_none()).count();
        if failures > 0 && !plan.heeds {
            return None;
        }
    }
    plan.tail.map_or(Some(label(n, plan.joins.len())), |callee| evaluate(plans, callee, counts))
}

/// An engine with the store's part played by a list.
struct Simulation {
    engine: Engine,
    rng: Rng,
    now: Timestamp,
    /// Each record's changes, as the journal would store them.
    journal: Vec<String>,
    counts: Counts,
    ends: Vec<RunEnd>,
}

impl Simulation {
    fn start(garden: Arc<Garden>, mut rng: Rng) -> Self {
        let engine = Engine::new(Path::new("/garden"), garden, TimeZone::UTC, rng.u64(..));
        let (journal, counts, ends) = Default::default();
        let mut simulation =
            Self { engine, rng, now: Timestamp::UNIX_EPOCH, journal, counts, ends };
        let call = Call { method: "m0".into(), args: Args::new() };
        simulation.decide(Input::Receive(Chirp { entity: EntityName::new("e0"), call }.into()));
        simulation
    }

    fn decide(&mut self, input: Input) {
        self.commit(self.engine.decide(input, self.now).unwrap());
    }

    fn commit(&mut self, record: Record) {
        self.engine.follow(&record);
        self.engine.apply(&record.changes);
        self.journal.push(serde_json::to_string(&record.changes).unwrap());
        let Some(moment) = record.moment else { return };
        if let Some(activation) = moment.activation.filter(|activation| activation.status == 0) {
            *self.counts.entry(activation.call.method).or_default() += 1;
        }
        self.ends.extend(moment.end);
    }

    /// Loses all that is not stored. The files may hold any part of what is then replayed.
    fn crash(&mut self) {
        let mirrored = self.rng.usize(..=self.journal.len());
        let checkpoint = self.rng.usize(..=mirrored);
        let before: Vec<_> = self.engine.state().items().cloned().collect();
        self.engine = Engine::new(
            Path::new("/garden"),
            self.engine.garden().clone(),
            TimeZone::UTC,
            self.rng.u64(..),
        );
        for changes in self.journal[..mirrored].iter().chain(&self.journal[checkpoint..]) {
            self.engine.apply(&serde_json::from_str::<Vec<Change>>(changes).unwrap());
        }
        assert_eq!(self.engine.state().items().cloned().collect::<Vec<_>>(), before);
    }

    fn tick(&mut self) {
        self.now += Duration::from_secs(30);
        self.decide(Input::Tick);
    }

    fn begin(&mut self, message: &Arc<Message>) {
        assert!(!message.is_held);
        match self.engine.begin(message, self.now).unwrap() {
            Begun::Decided(record) => self.commit(*record),
            Begun::Running(step, _) => {
                let running = self.engine.running().values();
                let beside = running.filter(|other| other.entity.name == step.entity.name);
                assert!(beside.count() <= step.entity.settings.concurrency);
            }
        }
    }

    fn finish_one(&mut self, plans: &[Plan]) {
        let mut running: Vec<_> = self.engine.running().values().cloned().collect();
        running.sort_by_key(|step| step.attempt.id);
        let Some(step) = self.rng.choice(running) else { return };
        let method: usize = step.method.name[1..].parse().unwrap();
        let text: Arc<str> = label(method, step.segment).into();
        let status = i32::from(plans[method].fails_at == Some(step.segment));
        let stdout = Captured::Inline(text.clone());
        let finished = Finished { status, stdout, text: Some(text), ..Finished::silent() };
        let record = self.engine.finish(step.attempt.id, finished, self.now);
        self.commit(record);
    }

    fn settle(&mut self, plans: &[Plan]) {
        let mut crashes = 3;
        while self.engine.is_busy() {
            match self.rng.usize(..20) {
                0 if crashes > 0 => {
                    crashes -= 1;
                    self.crash();
                }
                1..3 => self.tick(),
                3..10 => self.finish_one(plans),
                _ => self.engine.oldest().cloned().into_iter().for_each(|next| self.begin(&next)),
            }
        }
    }

    fn last_reply(&self) -> Option<String> {
        match self.ends.last().unwrap() {
            RunEnd::Done(reply) => Some(reply.clone().unwrap().text.unwrap().to_string()),
            RunEnd::Failed(_) | RunEnd::Cancelled => None,
        }
    }

    fn leftovers(&mut self) -> Vec<ItemKey> {
        self.decide(Input::Tidy);
        self.engine.state().items().map(Item::key).collect()
    }
}

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_ordering_does_each_step_once_and_gives_the_same_reply(seed in any::<u64>()) {
        let mut rng = Rng::with_seed(seed);
        let (plans, mut expected) = (plans(&mut rng), Counts::new());
        let reply = evaluate(&plans, 0, &mut expected);
        let mut simulation = Simulation::start(garden(&plans, &mut rng), rng);
        simulation.settle(&plans);
        assert_eq!((&simulation.counts, simulation.last_reply(), simulation.ends.len()), (&expected, reply, 1));
        let failed = simulation.engine.state().run_ids().next();
        assert_eq!(failed.is_some(), simulation.last_reply().is_none());
        if let Some(run) = failed {
            simulation.decide(Input::Cancel(run));
        }
        assert_eq!(simulation.leftovers(), []);
    }

    #[test]
    fn a_retried_run_does_what_one_that_never_failed_does(seed in any::<u64>()) {
        let mut rng = Rng::with_seed(seed);
        let mut plans = plans(&mut rng);
        plans.iter_mut().for_each(|plan| plan.heeds = false);
        let mut simulation = Simulation::start(garden(&plans, &mut rng), rng);
        simulation.settle(&plans);
        plans.iter_mut().for_each(|plan| plan.fails_at = None);
        let failed = simulation.engine.state().run_ids().next();
        if let Some(run) = failed {
            simulation.decide(Input::Retry(run));
            simulation.settle(&plans);
        }
        let mut expected = Counts::new();
        assert_eq!(simulation.last_reply(), evaluate(&plans, 0, &mut expected));
        assert_eq!((simulation.leftovers(), simulation.counts), (Vec::new(), expected));
    }
}
