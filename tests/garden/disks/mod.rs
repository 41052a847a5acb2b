//! Power cuts and bad disks, at the write points of the real binary.
//!
//! A seeded sample of the points is tried. `PROMPTRAN_DISKS=all` tries every one, and a number there
//! is another seed.

mod damage;
mod machine;
mod model;
mod trap;
mod workload;

use std::path::Path;
use std::sync::{LazyLock, Mutex};

use fastrand::Rng;

pub use model::as_of_another_boot;

use crate::support::Garden;
use machine::{Fault, Machine, Point};
use model::Loss;

/// Most of a case is waiting.
const AT_ONCE: usize = 6;

static DAY: LazyLock<Vec<Point>> = LazyLock::new(|| recorded(|_| false));

fn seed() -> u64 {
    std::env::var("PROMPTRAN_DISKS").ok().and_then(|seed| seed.parse().ok()).unwrap_or(1)
}

fn sample<T>(mut cases: Vec<T>, size: usize) -> Vec<T> {
    Rng::with_seed(seed()).shuffle(&mut cases);
    if !std::env::var("PROMPTRAN_DISKS").is_ok_and(|wanted| wanted == "all") {
        cases.truncate(size);
    }
    cases
}

fn assert_all<T: Send>(what: &str, cases: Vec<T>, check: impl Fn(T) -> Result<(), String> + Sync) {
    let (count, cases, failures) = (cases.len(), Mutex::new(cases), Mutex::new(Vec::new()));
    let next = || cases.lock().unwrap().pop();
    let work = || {
        while let Some(case) = next() {
            if let Err(failure) = check(case) {
                eprintln!("{failure}");
                failures.lock().unwrap().push(failure);
            }
        }
    };
    std::thread::scope(|scope| (0..AT_ONCE).for_each(|_| _ = scope.spawn(work)));
    let failed = failures.into_inner().unwrap().len();
    println!("{count} {what}, {failed} failed");
    assert!(count > 0 && failed == 0);
}

fn recorded(is_deaf_to: fn(&Path) -> bool) -> Vec<Point> {
    let mut machine = Machine { is_deaf_to, ..Machine::new(workload::garden()) };
    machine.run(workload::day).unwrap();
    machine.points
}

fn cut_power(point: &Point, loss: Loss) -> Result<(), String> {
    let garden = Garden::empty();
    point.disk.after_power_cut(loss, &garden.root);
    let Point { action, path, acknowledged, .. } = point;
    // Watched only because its syncs then take no time.
    let finish = || workload::finish(&garden, acknowledged);
    let skip_syncs = |call: &trap::Call| match call.action {
        trap::Action::Sync => trap::Verdict::Return(0),
        _ => trap::Verdict::Proceed,
    };
    let finished = trap::watch(finish, skip_syncs);
    finished.map_err(|why| format!("{loss:?} loss before {action:?} of {path:?}: {why}"))
}

#[test]
fn a_power_cut_at_any_write_point_loses_and_repeats_nothing() {
    let (points, mut rng) = (&*DAY, Rng::with_seed(seed()));
    // Nothing more is on the disk for sure until a sync has been done.
    let is_last_chance = |point: &Point| matches!(point.action, trap::Action::Sync);
    let total = points.iter().filter(|it| is_last_chance(it)).map(|point| (point, Loss::Total));
    let torn = points.iter().map(|point| (point, Loss::Torn(rng.u64(..))));
    println!("{} write points", points.len());
    assert_all("power cuts", sample(total.chain(torn).collect(), 16), |(at, loss)| {
        cut_power(at, loss)
    });
}

#[test]
fn without_the_syncs_a_power_cut_is_seen_to_lose_work() {
    let deaf: [fn(&Path) -> bool; 2] =
        [|file| file.ends_with("journal.db-wal"), |file| file.ends_with("e/lines")];
    for is_deaf_to in deaf {
        let points = recorded(is_deaf_to);
        let mut failures = points.iter().rev().step_by(25).map(|it| cut_power(it, Loss::Total));
        assert!(failures.any(|it| it.is_err_and(|why| why.contains(": lost "))));
    }
}

/// The day stops at the fault, the fault is cured, and later the power is cut too.
fn go_wrong(fault: Fault, spared: usize) -> Result<(), String> {
    let mut machine = Machine { fault: Some((fault, spared)), ..Machine::new(workload::garden()) };
    let said = machine.run(workload::day);
    let Some(struck) = machine.struck else { return said };
    let Point { action, path, .. } = &machine.points[struck];
    let place = format!("{fault:?} at {action:?} of {path:?} ({spared})");
    let cause = std::io::Error::from_raw_os_error(fault.number()).to_string();
    let names_a_file =
        |said: &str| [".garden", "/garden", " e/", " other/"].iter().any(|it| said.contains(it));
    if let Some(said) = said.err().filter(|said| !said.contains(&cause) || !names_a_file(said)) {
        return Err(format!("{place}: the file or the cause is not named in: {said}"));
    }
    machine.fault = None;
    let acknowledged = machine.acknowledged.clone();
    let finished = machine.run(|garden, _| workload::finish(garden, &acknowledged));
    let mut rng = Rng::with_seed(seed() + spared as u64);
    let later = &machine.points[rng.usize(struck..machine.points.len())];
    (finished.and_then(|()| cut_power(later, Loss::Torn(rng.u64(..)))))
        .map_err(|why| format!("{place}: {why}"))
}

fn is_named_and_outlived(fault: Fault) {
    let calls = DAY.iter().filter(|point| fault.hits(point.action)).count();
    let cases = sample((0..calls).collect(), 2);
    assert_all(&format!("{fault:?} faults"), cases, |spared| go_wrong(fault, spared));
}

#[test]
fn a_full_disk_is_named_and_the_work_goes_on_afterwards() {
    is_named_and_outlived(Fault::Full);
}

#[test]
fn a_read_only_disk_is_named_and_the_work_goes_on_afterwards() {
    is_named_and_outlived(Fault::ReadOnly);
}

#[test]
fn a_forbidden_folder_is_named_and_the_work_goes_on_afterwards() {
    is_named_and_outlived(Fault::Forbidden);
}

#[test]
fn a_failed_sync_is_named_and_the_work_goes_on_afterwards() {
    is_named_and_outlived(Fault::FailedSync);
}
