//! Where each kill landed, as seen from outside the runtime.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;
use std::{fmt, fs};

use super::workload::{self, kind_of, traced};
use crate::support::{Background, Garden};

#[derive(Clone, Copy)]
pub enum Phase {
    Starting,
    Recovering,
    Working,
    Checkpoint,
    Stopping,
}

impl Phase {
    pub fn of(runtime: &Background) -> Self {
        match runtime.printed().contains("Serving") {
            true if is_in_checkpoint(runtime) => Self::Checkpoint,
            true => Self::Working,
            false if is_recovering(runtime) => Self::Recovering,
            false => Self::Starting,
        }
    }
}

fn open_files(process: &Background) -> impl Iterator<Item = PathBuf> {
    let files = fs::read_dir(format!("/proc/{}/fd", process.pid().as_raw_nonzero()));
    files.into_iter().flatten().flatten().filter_map(|file| fs::read_link(file.path()).ok())
}

/// True from then on.
pub fn is_recovering(runtime: &Background) -> bool {
    open_files(runtime).any(|file| file.ends_with("journal.db"))
}

pub fn is_in_checkpoint(runtime: &Background) -> bool {
    open_files(runtime).any(|file| file.parent().is_some_and(|folder| folder.ends_with("waiting")))
}

/// How many live processes have this garden's HOME, whatever their parents and sessions.
pub fn processes(garden: &Garden) -> usize {
    let home = format!("HOME={}", garden.scratch.path().display());
    let all = fs::read_dir("/proc").unwrap().flatten();
    all.filter_map(|process| fs::read(process.path().join("environ")).ok())
        .filter(|variables| variables.split(|&byte| byte == 0).any(|it| it == home.as_bytes()))
        .count()
}

/// The records just after a kill.
pub struct Aftermath {
    pub trace_length: usize,
    pub done: [String; 4],
}

#[derive(Default)]
pub struct Landings {
    pub kills: usize,
    counts: BTreeMap<String, usize>,
    /// Those of the present garden.
    pub aftermaths: Vec<Aftermath>,
}

impl Landings {
    pub fn count(&mut self, what: &str) {
        *self.counts.entry(what.into()).or_default() += 1;
    }

    pub fn note(&mut self, garden: &Garden, phase: Phase, has_clients: bool) {
        let (done, trace) = (workload::done(garden), workload::trace(garden));
        self.kills += 1;
        self.count(match phase {
            Phase::Starting => "phase: before the journal was open",
            Phase::Recovering => "phase: in recovery",
            Phase::Working => "phase: at work",
            Phase::Checkpoint => "phase: in a checkpoint",
            Phase::Stopping => "phase: in a clean stop",
        });
        if has_clients {
            self.count("with a client running");
        }
        let new = &trace[self.aftermaths.last().map_or(0, |last| last.trace_length)..];
        let ended: HashSet<_> = traced(new, "end").collect();
        let cut = traced(new, "start").filter(|attempt| !ended.contains(attempt));
        let kinds: BTreeSet<_> = cut.map(|(step, _)| kind_of(step)).collect();
        if !kinds.is_empty() {
            self.count("within a step");
        }
        kinds.iter().for_each(|kind| self.count(&format!("within a step: {kind}")));
        self.aftermaths.push(Aftermath { trace_length: trace.len(), done });
    }
}

impl fmt::Display for Landings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{:7} kills", self.kills)?;
        self.counts.iter().try_for_each(|(what, count)| writeln!(f, "{count:7} {what}"))
    }
}
