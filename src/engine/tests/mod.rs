//! Seeded programs under seeded orderings, against a direct evaluation of the same programs.

mod generator;
mod plans;
mod program;
mod promises;
mod reference;
mod stepping;
mod trial;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{Engine, Input};
use crate::language::{EntitySource, Garden, GardenSource, SourceFile};
use crate::model::{Args, Call, Change, Chirp, EntityName, GardenPath, Moment, Record, Severity};
use promises::Promises;

/// From the garden's settings, and the program and settings of `e0`, `e1` and so on.
fn compile(settings: &str, entities: impl Iterator<Item = (String, String)>) -> Arc<Garden> {
    let file = |path: &str, text| SourceFile { path: GardenPath::new(path), text: Ok(text) };
    let config = |path: &str, settings: &str| file(path, format!("```settings\n{settings}\n```\n"));
    let entities = entities.enumerate().map(|(n, (program, settings))| EntitySource {
        name: EntityName::new(&format!("e{n}")),
        programs: vec![file(&format!("e{n}/entity.md"), program)],
        config: Some(config(&format!("e{n}/config.md"), &settings)),
    });
    let source = GardenSource::new(config("garden.md", settings), entities.collect());
    let garden = Garden::compile(&source, &[]).unwrap();
    assert_eq!(garden.diagnostics.iter().find(|it| it.severity == Severity::Error), None);
    garden.into()
}

/// An engine with the store's part played by a list.
struct Simulation {
    engine: Engine,
    rng: Rng,
    now: Timestamp,
    /// Each record's changes, as the journal would store them.
    journal: Vec<String>,
    history: Vec<Moment>,
    promises: Promises,
}

impl Simulation {
    fn start(garden: Arc<Garden>, args: Args, mut rng: Rng) -> Self {
        let engine = Engine::new(Path::new("/garden"), garden, TimeZone::UTC, rng.u64(..));
        let (journal, history, promises) = Default::default();
        let mut simulation =
            Self { engine, rng, now: Timestamp::UNIX_EPOCH, journal, history, promises };
        let call = Call { method: "m0".into(), args };
        simulation.decide(Input::Receive(Chirp { entity: EntityName::new("e0"), call }.into()));
        simulation
    }

    fn decide(&mut self, input: Input) {
        self.commit(self.engine.decide(input, self.now).unwrap());
    }

    fn commit(&mut self, record: Record) {
        self.promises.observe(&record, &self.engine);
        self.engine.follow(&record);
        self.engine.apply(&record.changes);
        self.journal.push(serde_json::to_string(&record.changes).unwrap());
        self.history.extend(record.moment);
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

    fn tick(&mut self, seconds: u64) {
        self.now += Duration::from_secs(seconds);
        self.decide(Input::Tick);
    }
}
