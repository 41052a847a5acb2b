//! `When added` and `When changed`. The watcher only says when to look; a scan of the files
//! against the marks says what is new, so starting up and catching up are the same thing.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::mpsc;

use super::Source;
use crate::engine::Input;
use crate::model::{Digest, GardenPath, Item, Value};
use crate::runtime::Runtime;
use crate::workspace::{Glob, Settling};

const SHORTEST_PAUSE: Duration = Duration::from_millis(50);
/// For when the system has no watches left.
const POLLING: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wants {
    Arrivals,
    Changes,
}

struct FileTrigger {
    source: Source,
    glob: Glob,
    wants: Wants,
    /// Each file by its name in the marks. `None` is one that has a mark and was not seen yet.
    known: HashMap<String, Option<Seen>>,
    due: Option<Instant>,
    /// Scans take at most a tenth of the time, however many files there are.
    pause: Duration,
}

#[derive(Clone, Copy)]
struct Seen {
    settling: Settling,
    is_handled: bool,
}

pub(super) struct FileTriggers {
    /// `None` when events were lost.
    pub touched: mpsc::UnboundedReceiver<Option<PathBuf>>,
    sender: mpsc::UnboundedSender<Option<PathBuf>>,
    watcher: Option<RecommendedWatcher>,
    triggers: Vec<FileTrigger>,
    /// Their places, by their globs' bases.
    bases: BTreeMap<PathBuf, Vec<usize>>,
    /// The soonest of their times.
    due: Option<Instant>,
}

impl FileTriggers {
    pub fn new() -> Self {
        let (sender, touched) = mpsc::unbounded_channel();
        let (watcher, triggers, bases, due) = Default::default();
        Self { touched, sender, watcher, triggers, bases, due }
    }

    pub fn due(&self) -> Option<Instant> {
        self.due
    }

    fn set(&mut self, triggers: Vec<FileTrigger>) {
        self.due = triggers.iter().filter_map(|trigger| trigger.due).min();
        self.triggers = triggers;
    }

    pub fn touch(&mut self, path: Option<&Path>) {
        let top = path.unwrap_or(Path::new(""));
        let above = top.ancestors().skip(1).filter_map(|folder| self.bases.get(folder));
        let below = self.bases.range(top.to_owned()..).take_while(|it| it.0.starts_with(top));
        for &place in above.chain(below.map(|(_, places)| places)).flatten() {
            let trigger = &mut self.triggers[place];
            let soon = Instant::now() + trigger.pause;
            if trigger.due.is_none_or(|due| due > soon)
                && path.is_none_or(|path| trigger.glob.is_affected_by(path))
            {
                trigger.due = Some(soon);
                self.due = Some(self.due.map_or(soon, |due| due.min(soon)));
            }
        }
    }

    /// Watches the base of each that is due or, while it is missing, the nearest folder above it.
    fn watch(&mut self, now: Instant) -> notify::Result<()> {
        let due = self.triggers.iter().filter(|trigger| trigger.is_due(now));
        let folders: BTreeSet<_> =
            due.filter_map(|it| it.glob.base.ancestors().find(|folder| folder.is_dir())).collect();
        let sender = self.sender.clone();
        let handle = move |event: notify::Result<Event>| match event {
            Ok(event) if !event.need_rescan() => {
                event.paths.into_iter().for_each(|path| _ = sender.send(Some(path)))
            }
            _ => _ = sender.send(None),
        };
        let watcher = match &mut self.watcher {
            Some(watcher) => watcher,
            none => none.insert(RecommendedWatcher::new(
                handle,
                Config::default().with_event_kinds(EventKindMask::CORE),
            )?),
        };
        folders.into_iter().try_for_each(|folder| {
            let mut based_here = self.bases.get(folder).into_iter().flatten();
            match based_here.any(|&place| self.triggers[place].glob.is_deep()) {
                true => watcher.watch(folder, RecursiveMode::Recursive),
                false => watcher.watch(folder, RecursiveMode::NonRecursive),
            }
        })
    }
}

impl FileTrigger {
    fn is_due(&self, now: Instant) -> bool {
        self.due.is_some_and(|due| due <= now)
    }

    /// A trigger's marks are its title and a file's name. With no name, it says the trigger is not new.
    fn mark_of(&self, name: &str) -> String {
        format!("{}: {name}", self.source.title)
    }
}

impl Runtime {
    pub(super) fn arm_file_triggers(&mut self, globs: Vec<(Source, &String, Wants)>) {
        let before = self.triggers.files.triggers.drain(..);
        let mut before: HashMap<_, _> = before.map(|it| (it.source.clone(), it)).collect();
        let (mut armed, mut bases) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for (source, pattern, wants) in globs {
            let kept = before.remove(&source);
            match kept.map_or_else(|| self.file_trigger(source, pattern, wants), Ok) {
                Ok(trigger) => {
                    bases.entry(trigger.glob.base.clone()).or_default().push(armed.len());
                    armed.push(trigger);
                }
                Err(error) => self.warn(error.to_string()),
            }
        }
        self.triggers.files.bases = bases;
        self.triggers.files.set(armed);
        let triggers = self.triggers.files.triggers.iter();
        let changed = triggers.filter(|trigger| trigger.wants == Wants::Changes);
        self.triggers.own_writes.follow(changed.map(|trigger| &trigger.source.entity));
    }

    fn file_trigger(
        &self,
        source: Source,
        pattern: &str,
        wants: Wants,
    ) -> Result<FileTrigger, globset::Error> {
        let entity = self.engine.garden().entities.get(&source.entity);
        let workdir = entity.and_then(|entity| entity.settings.workdir.as_deref());
        let glob = Glob::new(
            &self.workdir(workdir.unwrap_or(Path::new(source.entity.as_str()))),
            pattern,
        )?;
        let (known, due) = (HashMap::new(), Some(Instant::now()));
        let mut trigger = FileTrigger { source, glob, wants, known, due, pause: SHORTEST_PAUSE };
        let prefix = trigger.mark_of("");
        let items = self.engine.state().items_in(&trigger.source.entity);
        let marked = items.filter_map(|item| match item {
            Item::Mark(mark) => mark.name.strip_prefix(&prefix),
            _ => None,
        });
        trigger.known =
            marked.filter(|name| !name.is_empty()).map(|name| (name.to_owned(), None)).collect();
        Ok(trigger)
    }

    pub(super) fn scan_file_triggers(&mut self) {
        let began = Instant::now();
        if self.triggers.files.due().is_none_or(|due| due > began) {
            return;
        }
        let unwatched = self.triggers.files.watch(began).err();
        let mut triggers = std::mem::take(&mut self.triggers.files.triggers);
        for trigger in triggers.iter_mut().filter(|trigger| trigger.is_due(began)) {
            let (started, unsettled) = (Instant::now(), self.scan(trigger, true));
            let alike = self.triggers.files.bases.get(&trigger.glob.base).map_or(1, Vec::len);
            trigger.pause = SHORTEST_PAUSE.max(started.elapsed() * 10 * alike as u32);
            let next = unsettled.or(unwatched.as_ref().map(|_| began + POLLING));
            trigger.due = next.map(|next| next.max(Instant::now() + trigger.pause));
        }
        self.triggers.files.set(triggers);
        if let Some(error) = unwatched {
            self.warn(format!(
                "file triggers cannot watch, and look every {POLLING:?} instead: {error}"
            ));
        }
    }

    /// Notes what steps have changed, which the next runtime could not tell from an edit.
    pub(in crate::runtime) fn remember_own_writes(&mut self) {
        let mut triggers = std::mem::take(&mut self.triggers.files.triggers);
        for trigger in &mut triggers {
            if self.triggers.own_writes.has_any(&trigger.source.entity) {
                self.scan(trigger, false);
            }
        }
        self.triggers.files.set(triggers);
    }

    /// Gives when the next file will have settled.
    fn scan(&mut self, trigger: &mut FileTrigger, may_send: bool) -> Option<Instant> {
        let (entity, root) = (trigger.source.entity.clone(), self.engine.root().to_owned());
        // The files that a new `changed` trigger finds have not changed. They have been added, though.
        let is_new = self.engine.state().mark(&entity, &trigger.mark_of("")).is_none();
        let mut marks = Vec::from_iter(is_new.then(|| (trigger.mark_of(""), Some(String::new()))));
        let (mut gone, mut ripe, now) =
            (std::mem::take(&mut trigger.known), Vec::new(), Instant::now());
        let files = trigger.glob.files().filter(|file| !trigger.glob.is_stray(file));
        for file in files.collect::<Vec<_>>() {
            let Some(name) = file.strip_prefix(&root).unwrap_or(&file).to_str().map(str::to_owned)
            else {
                self.warn(format!(
                    "{} fires no trigger, since its name is not UTF-8",
                    file.display()
                ));
                continue;
            };
            let before = gone.get(&name).copied().flatten();
            let Some(settling) =
                Settling::observe(&file, before.as_ref().map(|seen| &seen.settling), false)
            else {
                continue;
            };
            gone.remove(&name);
            let mark = trigger.mark_of(&name);
            let marked = self.engine.state().mark(&entity, &mark);
            let is_silent = trigger.wants == Wants::Changes
                && (is_new || self.triggers.own_writes.include(&entity, settling.changed()));
            let mut is_handled = match trigger.wants {
                Wants::Arrivals => marked.is_some(),
                Wants::Changes => {
                    before.is_some_and(|seen| seen.is_handled && seen.settling.is_same(&settling))
                }
            };
            if !is_handled && (is_silent || may_send && settling.settles_at() <= now) {
                is_handled = true;
                let value = if trigger.wants == Wants::Changes {
                    contents_digest(&file)
                } else {
                    String::new()
                };
                match marked != Some(value.as_str()) {
                    true if is_silent => marks.push((mark, Some(value))),
                    true => ripe.push((settling.modified(), name.clone(), mark, value)),
                    false => {}
                }
            }
            trigger.known.insert(name, Some(Seen { settling, is_handled }));
        }
        // A folder that is away for now, such as one that is not mounted, has not lost its files.
        if trigger.glob.base.is_dir() {
            marks.extend(gone.into_keys().map(|name| (trigger.mark_of(&name), None)));
        } else {
            trigger.known = gone.into_keys().map(|name| (name, None)).collect();
        }
        self.mark(&entity, marks);
        ripe.sort();
        for (_, name, mark, value) in ripe {
            let path = if name.starts_with('/') {
                name.into()
            } else {
                Value::path(GardenPath::new(&name))
            };
            let mut message = trigger.source.message([("path", path)]);
            message.marks.push((mark, value));
            self.decide_surely(Input::Receive(message));
        }
        let unsettled = trigger.known.values().flatten().filter(|seen| !seen.is_handled);
        unsettled.map(|seen| seen.settling.settles_at()).min()
    }
}

/// By contents, so that a copy of the garden or a `touch` is no change.
fn contents_digest(file: &Path) -> String {
    let digest = std::fs::File::open(file).and_then(Digest::of_reader);
    digest.map_or_else(|error| error.to_string(), |digest| digest.to_string())
}
