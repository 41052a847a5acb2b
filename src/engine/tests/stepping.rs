//! Programs that are stepped and held at random.

use std::sync::Arc;

use fastrand::Rng;
use proptest::prelude::{ProptestConfig, any, proptest};
use proptest::test_runner::RngSeed;

use super::Simulation;
use super::plans::{Counts, Plan, evaluate, garden, label, plans};
use crate::engine::{Begun, Input, Stride};
use crate::model::{Args, Body, Captured, Finished, Item, Message, ReturnTo, RunEnd, Stage};

impl Simulation {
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

    fn counts(&self) -> Counts {
        let mut counts = Counts::new();
        let activations = self.history.iter().filter_map(|moment| moment.activation.as_ref());
        for activation in activations.filter(|activation| activation.status == 0) {
            *counts.entry(activation.call.method.clone()).or_default() += 1;
        }
        counts
    }

    /// How each run ended, by its reply.
    fn replies(&self) -> Vec<Option<String>> {
        let reply = |end: &RunEnd| match end {
            RunEnd::Done(reply) => Some(reply.clone().unwrap().text.unwrap().to_string()),
            RunEnd::Failed(_) | RunEnd::Cancelled => None,
        };
        self.history.iter().filter_map(|moment| moment.end.as_ref()).map(reply).collect()
    }

    /// Those that have not failed, in an order that depends on the seed alone.
    fn messages(&self) -> Vec<Arc<Message>> {
        let all = self.engine.state().items().filter_map(|item| match item {
            Item::Message(message) if message.stage != Stage::Failed => Some(message.clone()),
            _ => None,
        });
        all.collect()
    }

    /// Holds or releases some message that has not started.
    fn meddle(&mut self) {
        let message = self.rng.choice(self.messages());
        if let Some(message) = message.filter(|it| self.engine.unstarted(it.id).is_ok()) {
            self.decide(Input::Hold(message.id, !message.is_held));
        }
    }

    fn step(&mut self, message: &Arc<Message>, stride: Option<Stride>, plans: &[Plan]) {
        stride.into_iter().for_each(|stride| self.engine.aim(message, stride));
        self.begin(message);
        while self.engine.stride().is_some() || !self.engine.running().is_empty() {
            match self.rng.usize(..10) {
                0 => self.meddle(),
                1 => self.tick(30),
                2..5 => self.finish_one(plans),
                _ => self.engine.next_for_goal().into_iter().for_each(|next| self.begin(&next)),
            }
        }
    }

    fn step_to_the_end(&mut self, plans: &[Plan]) {
        while let Some(message) = self.rng.choice(self.messages()) {
            match self.rng.usize(..12) {
                0 => self.crash(),
                1..3 => self.meddle(),
                3 => self.tick(30),
                _ if self.engine.startable(message.id).is_err() => {}
                4..9 => self.step(&message, None, plans),
                9..11 => self.step_over(&message, plans),
                _ => self.step_out(&message, plans),
            }
        }
    }

    /// Just the segment and its calls run, and then its continuation is next.
    fn step_over(&mut self, message: &Arc<Message>, plans: &[Plan]) {
        let method: usize = message.call.method[1..].parse().unwrap();
        let segment = if let Body::Resume(resume) = &message.body { resume.segment } else { 0 };
        let (plan, mut expected) = (&plans[method], self.counts());
        let mut goes_on = false;
        if plan.fails_at != Some(segment) {
            *expected.entry(label(method, segment)).or_default() += 1;
            let join = plan.joins.get(segment);
            let callees = join.map_or(plan.tail.as_slice(), Vec::as_slice).iter();
            let failures = callees.filter(|&&it| evaluate(plans, it, &mut expected).is_none());
            goes_on = (failures.count() == 0 || plan.heeds) && join.is_some();
        }
        self.step(message, Some(Stride::Over), plans);
        assert_eq!(self.counts(), expected);
        if goes_on {
            let next = self.engine.next_to_step().unwrap();
            assert_eq!(next.label(), label(method, segment + 1));
            assert_eq!(next.caller.return_to, message.caller.return_to);
        }
    }

    /// The caller no longer waits, and no message outside its calls has been touched.
    fn step_out(&mut self, message: &Arc<Message>, plans: &[Plan]) {
        let state = self.engine.state();
        let caller = message.caller.return_to.map(|to| state.frame(to.frame).unwrap().clone());
        let is_called_by = |other: &Message, top| {
            let above = |to: &ReturnTo| state.frame(to.frame)?.caller.return_to;
            std::iter::successors(other.caller.return_to, above).any(|to| to.frame == top)
        };
        let mut others = self.messages();
        others.retain(|other| caller.as_ref().is_some_and(|it| !is_called_by(other, it.id)));
        self.step(message, Some(Stride::Out), plans);
        let state = self.engine.state();
        let Some(caller) = caller else { return assert_eq!(self.messages(), []) };
        assert!(state.frame(caller.id).is_none_or(|frame| frame.failed));
        let method: usize = caller.call.method[1..].parse().unwrap();
        // A failure that the caller does not heed goes further up, and so does the step.
        if plans[method].heeds || plans.iter().all(|plan| plan.fails_at.is_none()) {
            assert!(others.iter().all(|other| state.message(other.id).is_some()));
            let next = self.engine.next_to_step().unwrap();
            assert_eq!(next.label(), caller.resume.label(&caller.call.method));
        }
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
    fn stepping_any_way_gives_what_running_gives(seed in any::<u64>()) {
        let mut rng = Rng::with_seed(seed);
        let (plans, mut expected) = (plans(&mut rng), Counts::new());
        let reply = evaluate(&plans, 0, &mut expected);
        let mut simulation = Simulation::start(garden(&plans, &mut rng), Args::new(), rng);
        simulation.step_to_the_end(&plans);
        assert_eq!((simulation.counts(), simulation.replies()), (expected, vec![reply]));
        assert!(!simulation.engine.is_busy());
    }
}
