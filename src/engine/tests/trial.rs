//! Drives the engine through a generated program, and holds what it did against the reference.
//!
//! `PROMPTRAN_TIMES=100` tries a hundred times as many seeds, and `PROMPTRAN_SEED` tries one.

use std::collections::HashMap;
use std::panic::catch_unwind;
use std::sync::Arc;

use fastrand::Rng;

use super::program::{Callee, ENTITIES, Program, on_failure};
use super::reference::{Logged, Reference, Returned, WORDING, sent_args};
use super::{Simulation, compile, generator};
use crate::engine::{Begun, Input, Step, Task};
use crate::model::{
    Activation, Args, AskKind, Call, Captured, Finished, Item, Outcome, RunEnd, RunId, Stage,
};

const SEEDS: u64 = 300;

struct Trial<'a> {
    program: &'a Program,
    simulation: Simulation,
    run: RunId,
    /// Each running step, and how it will end.
    running: Vec<(Arc<Step>, Finished)>,
    is_mended: bool,
}

fn named(args: Vec<String>) -> Args {
    ["n", "t", "v"].map(String::from).into_iter().zip(args.into_iter().map(Into::into)).collect()
}

fn texts(args: &Args) -> Vec<String> {
    args.values().map(|value| value.relative().into()).collect()
}

fn logged(Activation { entity, call, status, .. }: &Activation) -> Logged {
    let (entity, method) = (entity.to_string(), call.method.clone());
    Logged { entity, method, args: texts(&call.args), status: *status }
}

impl Trial<'_> {
    fn begin(&mut self) {
        let Simulation { engine, promises, now, .. } = &mut self.simulation;
        let oldest = engine.oldest().cloned();
        assert_eq!(oldest.as_ref().map(|message| message.id), promises.next(engine));
        let Some(message) = oldest else { return };
        let (step, code, values) = match engine.begin(&message, *now).unwrap() {
            Begun::Decided(record) => return self.simulation.commit(*record),
            Begun::Running(step, Task::Code { code, values }) => (step, code, values),
            Begun::Running(..) => unreachable!("only code needs a process"),
        };
        let text = self.program.text(code.written.split('|').nth(1).unwrap().parse().unwrap());
        let (status, output) = text.animate(&values, message.failures, self.is_mended);
        let send = |method| {
            let args = named(sent_args(&texts(&message.call.args), text.id));
            let entity = format!("e{}", Callee::Method(method).entity());
            (entity, Call { method: format!("m{method}"), args })
        };
        let (stdout, sends) =
            (Captured::Inline(output.into()), Vec::from_iter(text.sends.map(send)));
        let text = Some(output.into());
        self.running.push((step, Finished { status, stdout, text, sends, ..Finished::default() }));
    }

    fn finish(&mut self) {
        let Simulation { engine, rng, now, .. } = &mut self.simulation;
        let Some(index) = rng.choice(0..self.running.len()) else { return };
        if rng.usize(..4) == 0 {
            return self.simulation.decide(Input::Lasting(self.running[index].0.attempt.id));
        }
        let (step, finished) = self.running.swap_remove(index);
        let record = engine.finish(step.attempt.id, finished, *now);
        self.simulation.commit(record);
    }

    fn answer(&mut self) {
        let Simulation { engine, rng, .. } = &mut self.simulation;
        let open: Vec<_> = engine.state().inbox().filter(|ask| ask.kind.is_decision()).collect();
        let Some(ask) = rng.choice(open) else { return };
        let (status, text) = if let AskKind::Question { .. } = ask.kind {
            let parts: Vec<_> = ask.text.relative().split('|').map(String::from).collect();
            let text = self.program.text(parts[1].parse().unwrap());
            text.animate(&parts[2..parts.len() - 1], 0, self.is_mended)
        } else {
            (0, AskKind::RAISE)
        };
        let input = Input::Answer { ask: ask.id, text: Some(text.into()), status };
        self.simulation.decide(input);
    }

    fn crash(&mut self) {
        self.simulation.crash();
        for (step, _) in self.running.drain(..) {
            self.simulation.decide(Input::Interrupted(step.message.id));
        }
    }

    /// Goes on until the run is over, or for this many moves. Says whether it is over.
    fn play(&mut self, moves: usize) -> bool {
        let mut crashes = 4;
        for _ in 0..moves {
            let is_live =
                |item: &Item| matches!(item, Item::Message(it) if it.stage != Stage::Failed);
            if self.running.is_empty() && !self.simulation.engine.state().items().any(is_live) {
                return true;
            }
            match self.simulation.rng.u64(..40) {
                0 if crashes > 0 => {
                    crashes -= 1;
                    self.crash();
                }
                roll @ 0..6 => self.simulation.tick(roll.pow(roll as u32 / 2).saturating_sub(1)),
                6..10 => self.answer(),
                10..22 => self.finish(),
                _ => self.begin(),
            }
        }
        false
    }

    /// The attempts that came to an end by themselves, sorted.
    fn log(&self) -> Vec<Logged> {
        let all = self.simulation.history.iter().filter_map(|moment| moment.activation.as_ref());
        let ended =
            all.filter(|it| !matches!(it.outcome, Outcome::Interrupted | Outcome::Cancelled));
        sorted(ended.map(logged))
    }

    fn ends(&self) -> Vec<&RunEnd> {
        self.simulation.history.iter().filter_map(|moment| moment.end.as_ref()).collect()
    }

    fn agrees_with(&self, reference: &Reference, returns: &[Returned]) {
        let (log, expected) = (self.log(), sorted(reference.log.iter().cloned()));
        let (extra, missing) = (beyond(&log, &expected), beyond(&expected, &log));
        assert!(log == expected, "extra: {extra:?}\nmissing: {missing:?}");
        let mut first = HashMap::new();
        for (index, moment) in self.simulation.history.iter().enumerate() {
            if let Some(activation) = &moment.activation {
                first.entry(logged(activation)).or_insert((index, activation.started, moment.at));
            }
        }
        for (cause, effect, delay) in reference.order.iter().filter(|(a, b, _)| a != b) {
            let ((before, _, ended), (after, started, _)) = (first[cause], first[effect]);
            let waited = started.duration_since(ended).as_secs();
            assert!(before < after && waited >= *delay as i64, "{effect:?} ran ahead of {cause:?}");
        }
        let failed: Vec<_> = returns.iter().map(|it| it.status).filter(|&it| it != 0).collect();
        match self.ends().pop().unwrap() {
            RunEnd::Done(reply) => {
                let reply = reply.as_ref().map_or("", |reply| reply.text.as_deref().unwrap());
                assert_eq!(failed, [0; 0]);
                assert!(returns[0].text.contains(WORDING) || reply == returns[0].text, "{reply:?}");
            }
            RunEnd::Failed(failure) => assert!(failed.contains(&failure.status), "{failure}"),
            RunEnd::Cancelled => unreachable!("nobody cancelled it"),
        }
        let inbox = || self.simulation.engine.state().inbox();
        let notices = inbox().filter(|ask| ask.kind != AskKind::Failure);
        let received = reference.log.iter().filter(|it| it.method == "receive");
        assert_eq!(
            sorted(notices.map(|ask| (ask.entity.to_string(), ask.text.relative().into_owned()))),
            sorted(received.map(|it| (it.entity.clone(), it.args[1].clone())))
        );
        assert_eq!(inbox().filter(|ask| ask.kind == AskKind::Failure).count(), failed.len().min(1));
    }

    fn cancel(&mut self) {
        let log = self.log();
        self.simulation.decide(Input::Cancel(self.run));
        assert!(self.play(usize::MAX));
        assert_eq!((self.log(), self.ends().pop()), (log, Some(&RunEnd::Cancelled)));
    }

    fn leaves_nothing(&mut self) {
        let inbox = self.simulation.engine.state().inbox();
        for ask in inbox.map(|ask| ask.id).collect::<Vec<_>>() {
            self.simulation.decide(Input::Answer { ask, text: None, status: 0 });
        }
        self.simulation.decide(Input::Tidy);
        assert_eq!(self.simulation.engine.state().items().next(), None);
        assert!(!self.simulation.engine.is_busy());
    }
}

fn sorted<T: Ord>(all: impl Iterator<Item = T>) -> Vec<T> {
    let mut all: Vec<_> = all.collect();
    all.sort();
    all
}

/// What is left of `these` when one is taken out for each of `those`.
fn beyond(these: &[Logged], those: &[Logged]) -> Vec<Logged> {
    let mut left = these.to_vec();
    for taken in those {
        if let Some(at) = left.iter().position(|it| it == taken) {
            left.remove(at);
        }
    }
    left
}

/// Gives how the trial went, or `None` if the reference has no verdict on the program.
fn try_seed(seed: u64) -> Option<&'static str> {
    const ENOUGH: usize = 1_000_000;
    let mut rng = Rng::with_seed(seed);
    let (program, args) = (&generator::program(&mut rng), ["0", "t", "a\nb"].map(String::from));
    let (mut once, mut twice) =
        (Reference::new(program, args.to_vec()), Reference::new(program, args.to_vec()));
    let (returns, _, retried) = (once.run(), twice.run(), twice.run());
    if twice.is_void {
        return None;
    }
    let entities = (0..ENTITIES).map(|n| {
        let (concurrency, resumes) = (program.concurrency[n], on_failure(program.resumes[n]));
        (program.source(n), format!("concurrency: {concurrency}\n{resumes}"))
    });
    let garden = compile(&format!("max-activations: {}", program.max_activations), entities);
    let moves = if rng.usize(..6) == 0 { rng.usize(..8 * once.log.len()) } else { ENOUGH };
    let simulation = Simulation::start(garden, named(args.into()), rng);
    let run = simulation.history[0].run;
    let mut trial = Trial { program, simulation, run, running: Vec::new(), is_mended: false };
    let mut fate = "done";
    if trial.play(moves) {
        trial.agrees_with(&once, &returns);
        assert_eq!(trial.ends().len(), 1);
    } else if trial.ends().is_empty() {
        assert!(moves < ENOUGH, "the run never ended");
        assert_eq!(beyond(&trial.log(), &once.log), []);
        trial.cancel();
        fate = "cancelled";
    }
    if let [RunEnd::Failed(_)] = trial.ends()[..] {
        trial.is_mended = true;
        trial.simulation.decide(Input::Retry(run));
        assert!(trial.play(ENOUGH));
        trial.agrees_with(&twice, &retried);
        fate = "mended";
    }
    if let [_, RunEnd::Failed(_)] = trial.ends()[..] {
        trial.cancel();
        fate = "failed again";
    }
    trial.leaves_nothing();
    Some(fate)
}

#[test]
fn generated_programs_do_what_the_reference_does() {
    let number = |name| std::env::var(name).ok().map(|it| it.parse::<u64>().unwrap());
    if let Some(seed) = number("PROMPTRAN_SEED") {
        let program = generator::program(&mut Rng::with_seed(seed));
        (0..ENTITIES).for_each(|entity| println!("{}", program.source(entity)));
        return println!("{:?}", try_seed(seed));
    }
    let (seeds, mut fates) = (SEEDS * number("PROMPTRAN_TIMES").unwrap_or(1), HashMap::new());
    for seed in 0..seeds {
        let fate = catch_unwind(|| try_seed(seed)).unwrap_or_else(|_| panic!("seed {seed}"));
        *fates.entry(fate).or_insert(0) += 1;
    }
    println!("{fates:?}");
    for fate in ["done", "cancelled", "mended", "failed again"] {
        assert!(fates[&Some(fate)] > seeds / 30, "too few runs were {fate}");
    }
}
