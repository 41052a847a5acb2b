//! Kills the runtime and its clients at seeded moments, under every kind of work.
//!
//! `PROMPTRAN_KILLS` is how many times, and `PROMPTRAN_SEED` picks the work and the moments. The
//! machine's own timing is not seeded, so a garden that fails is kept.

mod clients;
mod landings;
mod verdict;
mod workload;

use std::time::{Duration, Instant};

use fastrand::Rng;
use rustix::process::{Signal, kill_process};

use crate::support::{Background, Garden, PATIENCE, Ran, wait_until};
use clients::Clients;
use landings::{Landings, Phase};

/// A new garden after this many, so that a fault is soon found and has little around it.
const KILLS_A_GARDEN: usize = 100;
/// How long a kill waits for the moment that it aims at.
const AIMING: Duration = Duration::from_millis(700);

pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}

#[test]
fn nothing_is_lost_or_repeated_wherever_a_kill_lands() {
    let (kills, seed) = (setting("PROMPTRAN_KILLS", 30) as usize, setting("PROMPTRAN_SEED", 1));
    let (mut rng, mut landings) = (Rng::with_seed(seed), Landings::default());
    while landings.kills < kills {
        let (mut garden, mut witness) = workload::garden();
        garden.scratch.disable_cleanup(true);
        witness.disable_cleanup(true);
        println!("seed {seed}, from kill {}: {}", landings.kills, garden.root.display());
        let goal = kills.min(landings.kills + KILLS_A_GARDEN);
        let clients = Clients::new(&garden, rng.fork());
        let (rng, landings) = (rng.fork(), &mut landings);
        Trial { garden: &garden, clients, rng, landings, recovery: Duration::ZERO }.run(goal);
        garden.scratch.disable_cleanup(false);
        witness.disable_cleanup(false);
    }
    println!("{landings}");
}

struct Trial<'a> {
    garden: &'a Garden,
    clients: Clients<'a>,
    rng: Rng,
    landings: &'a mut Landings,
    /// How long the last start took, from opening the journal.
    recovery: Duration,
}

impl Trial<'_> {
    fn run(mut self, goal: usize) {
        while self.landings.kills < goal {
            self.kill_at_work();
            let in_a_row = [0, 0, 1, 3][self.rng.usize(..4)];
            for _ in 0..in_a_row.min(goal - self.landings.kills) {
                self.kill_at_start();
            }
        }
        let serving = self.start();
        self.clients.finish(&serving);
        is_sound(serving.stop().exits(0));
        is_sound(self.garden.run(&["run", "-q"]).exits(0));
        self.expect_no_process();
        verdict::check(self.garden, &self.clients.sent, self.landings);
    }

    /// Gives the runtime once it has opened the journal.
    fn spawn(&self) -> Background {
        let serving = self.garden.start(&["serve", "-q"]);
        let has_opened = spin(PATIENCE, || landings::is_recovering(&serving));
        assert!(has_opened, "it did not start:\n{}", serving.printed());
        serving
    }

    fn start(&mut self) -> Background {
        let (serving, opened) = (self.spawn(), Instant::now());
        serving.wait_for("Serving");
        self.recovery = opened.elapsed();
        serving
    }

    fn kill_at_start(&mut self) {
        let serving = match self.rng.usize(..5) {
            0 => self.garden.start(&["serve", "-q"]),
            _ => self.spawn(),
        };
        std::thread::sleep(self.recovery.mul_f64(self.rng.f64().powi(2)));
        self.kill(serving, false);
    }

    fn kill_at_work(&mut self) {
        let serving = self.start();
        self.clients.hold_or_release();
        self.clients.send();
        let traced = || workload::trace_length(self.garden);
        // A line of the trace has about 30 bytes.
        let (aim, enough) = (self.rng.usize(..10), traced() + (30 << self.rng.u64(..7)));
        match aim {
            0 | 1 => _ = spin(AIMING, || landings::is_in_checkpoint(&serving)),
            2 => _ = spin(AIMING, || self.clients.hear() > 0),
            3 | 5 | 6 => {
                // The first clients show how long the next will live.
                let began = Instant::now();
                spin(AIMING, || !self.clients.are_running());
                let lifetime = began.elapsed();
                spin(AIMING, || traced() >= enough);
                self.clients.send();
                std::thread::sleep(lifetime.mul_f64(self.rng.f64()));
            }
            _ => {
                spin(AIMING, || traced() >= enough);
                std::thread::sleep(Duration::from_micros(self.rng.u64(..3000)));
            }
        }
        if aim == 4 {
            kill_process(serving.pid(), Signal::TERM).unwrap();
            if self.rng.bool() {
                spin(AIMING / 7, || landings::is_in_checkpoint(&serving));
            }
            std::thread::sleep(Duration::from_micros(self.rng.u64(..2000)));
        }
        self.kill(serving, aim == 4);
    }

    fn kill(&mut self, serving: Background, is_stopping: bool) {
        let phase = if is_stopping { Phase::Stopping } else { Phase::of(&serving) };
        let has_clients = self.clients.are_running();
        kill_process(serving.pid(), Signal::KILL).unwrap();
        let (killed, ran) = (self.clients.kill_some(), serving.wait());
        if is_stopping && ran.status == 0 {
            self.landings.count("clean stops, which are not kills");
        } else {
            assert_eq!(ran.status, 137, "{ran:?}");
            self.landings.note(self.garden, phase, has_clients);
        }
        is_sound(ran);
        (0..killed).for_each(|_| self.landings.count("clients killed besides"));
        // Otherwise the next runtime starts while the steps of this one may live.
        if self.rng.usize(..4) == 0 {
            self.expect_no_process();
        }
    }

    fn expect_no_process(&mut self) {
        wait_until("every process to end", || {
            self.clients.hear();
            landings::processes(self.garden) == 0
        });
    }
}

#[track_caller]
fn is_sound(Ran { stderr, .. }: Ran) {
    // What an interrupted agent had committed is undone, and rightly told of.
    let mut lines = stderr.lines().filter(|line| !line.contains("under `unchanged: src/keep`"));
    let complains = |line: &str| ["warning", "error", "panic"].iter().any(|it| line.contains(it));
    assert!(!lines.any(complains), "{stderr}");
}

/// Looks often, since some moments are short. False if the time ran out.
fn spin(at_most: Duration, mut has_come: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while began.elapsed() < at_most {
        if has_come() {
            return true;
        }
        std::thread::sleep(Duration::from_micros(500));
    }
    false
}
