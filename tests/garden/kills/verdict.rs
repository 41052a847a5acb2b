//! Holds what the garden did against what was sent to it.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::clients::Sent;
use super::landings::Landings;
use super::workload::{self, Kind, kind_of, traced};
use crate::scripted::git;
use crate::support::{Garden, text};

/// A line of a `done` file.
struct Effect<'a> {
    step: &'a str,
    nonce: &'a str,
    detail: &'a str,
}

fn effects(done: &str) -> impl Iterator<Item = Effect<'_>> {
    done.lines().map(|line| match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
        [step, nonce, detail] => Effect { step, nonce, detail },
        _ => panic!("a torn effect: {line:?}"),
    })
}

pub fn check(garden: &Garden, sent: &Sent, landings: &mut Landings) {
    let (done, trace) = (workload::done(garden), workload::trace(garden));
    let all = done.concat();
    let mut by_step = BTreeMap::new();
    for effect in effects(&all) {
        let step = effect.step;
        assert!(by_step.insert(step, effect).is_none(), "{step} took effect twice");
        landings.count("steps checked");
    }
    each_happened(sent, &by_step);
    in_order(&all);
    let faults: Vec<_> = traced(&trace, "fault").collect();
    assert!(faults.is_empty(), "{faults:?}");
    let last_starts: HashMap<_, _> = traced(&trace, "start").collect();
    for (step, nonce) in last_starts {
        let counted = by_step.get(step).map(|effect| effect.nonce);
        assert_eq!(counted, Some(nonce), "{step} started again after it had finished");
    }
    nothing_was_taken_back(&done, &trace, landings);
    history_agrees(garden, sent, &trace);
    triggers_fired_once(garden, sent);
    for (j, _) in sent.jobs.iter().enumerate().filter(|(_, kind)| **kind == Kind::Branch) {
        let show = |file| git(&garden.path("../repository"), &format!("show job/{j}:src/{file}"));
        assert_eq!([show("keep"), show("work")], ["kept", by_step[&*format!("branch.{j}")].nonce]);
    }
    for notice in garden.inbox() {
        assert_eq!(notice["subject"], "branch", "{notice}");
        garden.run(&["answer", &text(&notice["id"])]).exits(0);
    }
    let is_kept_for_good =
        |name: &str| name.contains("/waiting/mark-") || name.contains("/spending-");
    let is_litter = |name: &&String| {
        ["/hopper/", "/inbox/", "/waiting/", ".conflict-"].iter().any(|part| name.contains(part))
            && !is_kept_for_good(name)
    };
    assert_eq!(garden.all_files().keys().filter(is_litter).collect::<Vec<_>>(), [""; 0]);
}

fn each_happened(sent: &Sent, by_step: &BTreeMap<&str, Effect>) {
    let jobs = sent.jobs.iter().enumerate();
    let mut expected: BTreeMap<_, _> = jobs.clone().flat_map(|(j, kind)| kind.steps(j)).collect();
    expected.extend(sent.notes.iter().map(|note| (note.clone(), String::new())));
    for (j, _) in jobs.filter(|(_, kind)| **kind == Kind::Decide) {
        let asked: Vec<_> = sent.decisions.values().filter(|it| it.job == Some(j)).collect();
        assert_eq!(asked.len(), 1, "the decisions of job {j}");
        let step = format!("close.{j}");
        let result = by_step.get(&*step).map_or("", |effect| effect.detail).to_owned();
        assert!(asked[0].answers.contains(&result), "{step}: {result:?} is not its answer");
        expected.insert(step, result);
    }
    for (step, detail) in &expected {
        let found = by_step.get(&**step).unwrap_or_else(|| panic!("{step} was lost"));
        assert_eq!(found.detail, detail, "what {step} saw");
    }
    for &step in by_step.keys() {
        let is_doubtful = || sent.doubtful.iter().any(|note| note == step);
        assert!(expected.contains_key(step) || is_doubtful(), "{step} was never sent");
    }
}

/// The steps of a chain, its messages to one entity, and chirps that were sent one after another.
fn in_order(done: &str) {
    let mut next = HashMap::new();
    for Effect { step, .. } in effects(done) {
        if ["chain", "call", "sent", "turn"].contains(&kind_of(step)) {
            let (series, place) = step.rsplit_once('.').unwrap();
            let next: &mut usize = next.entry(series).or_default();
            assert_eq!(place, next.to_string(), "{step} is out of order");
            *next += 1;
        }
    }
}

/// Also counts the kills whose committed effects recovery had to write.
fn nothing_was_taken_back(done: &[String; 4], trace: &str, landings: &mut Landings) {
    let mut from = 0;
    for aftermath in std::mem::take(&mut landings.aftermaths) {
        let new = &trace[std::mem::replace(&mut from, aftermath.trace_length)..from];
        let ended = traced(new, "end").filter(|(step, _)| {
            // The reply of a shell step is recorded by a later step.
            !["shell", "once", "agent", "branch"].contains(&kind_of(step))
        });
        let ended: HashSet<_> = ended.map(|(_, nonce)| nonce).collect();
        let mut was_replayed = false;
        for (then, now) in aftermath.done.iter().zip(done).take(3) {
            let later = now.strip_prefix(then).expect("an effect was written and then taken back");
            was_replayed |= later.split(' ').any(|word| ended.contains(word));
        }
        if was_replayed {
            landings.count("between a commit and its effects");
        }
    }
}

fn history_agrees(garden: &Garden, sent: &Sent, trace: &str) {
    let log = garden.log();
    let mut finished = HashSet::new();
    for row in log.iter().filter(|row| row["outcome"] == "ok") {
        let step = ["run", "entity", "method", "args"].map(|field| text(&row[field]));
        assert!(finished.insert(step), "finished twice: {row}");
    }
    let once = |row: &&serde_json::Value| row["entity"] == "boss" && row["method"] == "once";
    for row in log.iter().filter(once) {
        let step = format!("once.{}", text(&row["args"]["j"]));
        let starts = traced(trace, "start").filter(|(name, _)| *name == step).count();
        let asked = sent.decisions.values().filter(|it| row["run"] == *it.run).count();
        assert!(starts <= asked + 1, "{step} started {starts} times after {asked} questions");
    }
}

fn triggers_fired_once(garden: &Garden, sent: &Sent) {
    let ticks = garden.read("clerk/ticks");
    let ticks: Vec<_> = ticks.lines().map(|line| line.split_once(' ').unwrap()).collect();
    assert!(ticks.windows(2).all(|pair| pair[0].1 == pair[1].0), "{ticks:?}");
    let needed = garden.lines("clerk/needed");
    for (id, decision) in &sent.decisions {
        // A short command may be the one to find a `once` step cut short, and it sends no triggers.
        let least = usize::from(decision.job.is_some());
        let times = needed.iter().filter(|it| *it == id).count();
        assert!((least..=1).contains(&times), "`When needed` fired {times} times for {id}");
    }
}
