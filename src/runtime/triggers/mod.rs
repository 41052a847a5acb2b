//! Sends the messages of `When …` methods. What a trigger has seen is a mark in its entity's
//! folder, committed with the message, so a restart neither repeats nor misses one.

mod clock;
mod files;
mod hooks;
mod own_writes;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use jiff::Timestamp;

pub use hooks::DEFAULT_ADDRESS;

use super::{Options, Role, Runtime};
use crate::engine::{Incoming, Input};
use crate::language::Trigger;
use crate::model::{Args, Call, Chirp, EntityName, Value};
use clock::Clocks;
use files::FileTriggers;
use hooks::Hooks;
use own_writes::OwnWrites;

/// One `When …` method.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Source {
    entity: EntityName,
    title: String,
}

impl Source {
    fn message<const N: usize>(&self, args: [(&str, Value); N]) -> Incoming {
        let args = Args::from_iter(args.map(|(name, value)| (name.to_owned(), value)));
        let call = Call { method: self.title.clone(), args };
        Incoming {
            trigger: Some(self.title.clone()),
            ..Chirp { entity: self.entity.clone(), call }.into()
        }
    }
}

pub(super) struct Triggers {
    role: Role,
    pub clocks: Clocks,
    files: FileTriggers,
    pub own_writes: OwnWrites,
    hooks: Hooks,
}

pub(super) enum Stimulus {
    Touched(Option<PathBuf>),
    Posted(hooks::Post),
}

impl Triggers {
    pub fn new(options: &Options) -> Self {
        Self {
            role: options.role,
            clocks: Clocks::default(),
            files: FileTriggers::new(),
            own_writes: OwnWrites::default(),
            hooks: Hooks::new(options.listen),
        }
    }

    /// Whether this runtime sends them. Any runtime that runs steps keeps track of own writes.
    pub fn are_served(&self) -> bool {
        self.role == Role::Server
    }

    pub fn hooks_address(&self) -> Option<SocketAddr> {
        self.hooks.address()
    }

    pub async fn next(&mut self) -> Option<Stimulus> {
        tokio::select! {
            Some(path) = self.files.touched.recv() => Some(Stimulus::Touched(path)),
            Some(post) = self.hooks.posts.recv() => Some(Stimulus::Posted(post)),
            else => None,
        }
    }
}

impl Runtime {
    /// Takes up the triggers of the programs as they are now.
    pub(super) fn arm_triggers(&mut self) {
        if self.triggers.role == Role::Errand {
            return;
        }
        let garden = self.engine.garden().clone();
        let (mut clocks, mut globs, mut posted) =
            (Vec::new(), Vec::new(), HashMap::<_, Vec<_>>::new());
        for (entity, method) in
            garden.entities.values().flat_map(|e| e.methods.values().map(move |m| (e, m)))
        {
            let source = Source { entity: entity.name.clone(), title: method.name.clone() };
            match &method.trigger {
                Some(Trigger::Changed(glob)) => globs.push((source, glob, files::Wants::Changes)),
                _ if !self.triggers.are_served() => {}
                Some(Trigger::Added(glob)) => globs.push((source, glob, files::Wants::Arrivals)),
                Some(Trigger::Posted(name)) => posted.entry(name.clone()).or_default().push(source),
                Some(timed @ (Trigger::Cron(_) | Trigger::Every(_))) => {
                    clocks.push((source, timed.clone()))
                }
                Some(Trigger::Needed) | None => {}
            }
        }
        self.arm_clocks(clocks);
        self.arm_file_triggers(globs);
        for warning in self.triggers.hooks.arm(posted) {
            self.warn(warning);
        }
    }

    pub(super) fn stimulated(&mut self, stimulus: Stimulus) {
        match stimulus {
            Stimulus::Touched(path) => self.triggers.files.touch(path.as_deref()),
            Stimulus::Posted(post) => self.posted(post),
        }
    }

    pub(super) fn triggers_due(&self) -> Option<Instant> {
        let files = self.triggers.files.due().filter(|_| self.triggers.are_served());
        [self.triggers.clocks.due(), files, self.triggers.own_writes.due()]
            .into_iter()
            .flatten()
            .min()
    }

    pub(super) fn attend_to_triggers(&mut self) -> Result<()> {
        // Effects that are decided but not yet written would look like somebody else's.
        self.commit()?;
        self.sample_own_writes();
        if self.triggers.are_served() {
            self.fire_clocks(Timestamp::now());
            self.scan_file_triggers();
        }
        Ok(())
    }

    fn mark(&mut self, entity: &EntityName, marks: Vec<(String, Option<String>)>) {
        self.decide_surely(Input::Mark { entity: entity.clone(), marks });
    }
}
