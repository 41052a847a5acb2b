//! Keeps the engine's programs the same as the files.

use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::mpsc;

use super::{Options, Role, Runtime};
use crate::contract::lower;
use crate::language::{GardenSource, SourceFile};
use crate::model::{GardenPath, folder};
use crate::protocol::Event;
use crate::workspace::{Depth, Disturbance, Layout, Places, Watch, together};

/// An editor takes several writes to save a file. Steps wait until it has been quiet this long.
const SAVING: Duration = Duration::from_millis(25);
/// And no longer than this, whatever keeps writing.
const LONGEST_SAVE: Duration = Duration::from_millis(500);
/// A build can make thousands of folders, so they are looked at together.
const FOLDERS: Duration = Duration::from_millis(200);

pub(super) struct Programs {
    pub disturbances: mpsc::UnboundedReceiver<Disturbance>,
    /// `None` for an errand.
    watch: Option<notify::Result<Watch>>,
    swaps: Vec<(String, String)>,
    /// What the engine's programs were compiled from.
    source: GardenSource,
    /// Differs whenever they do, also from one runtime to the next.
    pub edition: u64,
    /// Why watching failed, until somebody has been warned.
    trouble: Option<String>,
    /// Files changed while an agent ran, and may not have been believed.
    is_in_doubt: bool,
    edited_since: Option<Instant>,
    due: Option<Instant>,
}

impl Programs {
    pub fn new(options: &Options) -> Self {
        let (sender, disturbances) = mpsc::unbounded_channel();
        let watch = (options.role != Role::Errand).then(|| Watch::new(&options.root, sender));
        let (trouble, edited_since, due) = Default::default();
        let path = GardenPath::new(folder::GARDEN_FILE);
        let source = GardenSource::new(SourceFile { path, text: Ok(String::new()) }, Vec::new());
        Self {
            disturbances,
            watch,
            swaps: options.swaps.clone(),
            source,
            edition: super::seed(),
            trouble,
            is_in_doubt: false,
            edited_since,
            due,
        }
    }

    /// `meanwhile` gets the programs, while another thread starts watching their files.
    pub fn watch_while<T>(
        &mut self,
        layout: &Layout,
        source: GardenSource,
        meanwhile: impl FnOnce(&GardenSource) -> T,
    ) -> T {
        let done = match self.watch {
            Some(_) => together(|| self.begin_watch(layout, &source), || meanwhile(&source)).1,
            None => meanwhile(&source),
        };
        self.source = source;
        done
    }

    fn begin_watch(&mut self, layout: &Layout, source: &GardenSource) {
        self.cover(layout, source, layout.places(source));
        // Looking again now spares the loop a reload.
        let again = Layout::of(layout.root(), Depth::Whole);
        if again.folders().eq(layout.folders()) && again.source(|_| true) == *source {
            self.due = None;
        }
    }

    /// Watches the places that were last loaded.
    fn cover(&mut self, layout: &Layout, source: &GardenSource, places: Places) {
        let Some(watch) = &mut self.watch else { return };
        for entity in
            source.entities.iter().filter(|it| layout.names_in(&it.name, folder::HOPPER).is_empty())
        {
            // So that there is somewhere to drop a file. It may well be there already.
            std::fs::create_dir(entity.name.folder(layout.root()).join(folder::HOPPER)).ok();
        }
        let covered = watch.as_mut().map_err(|error| error.to_string());
        match covered.and_then(|watch| watch.cover(places).map_err(|error| error.to_string())) {
            // A file may have been written between the load and the watch.
            Ok(true) => self.due = Some(Instant::now() + FOLDERS),
            Ok(false) => {}
            Err(error) => self.trouble = Some(error),
        }
    }

    pub fn due(&self) -> Option<Instant> {
        self.due
    }

    /// Reloads before another step begins, if anything is in doubt.
    pub fn look_again(&mut self) {
        if std::mem::take(&mut self.is_in_doubt) || matches!(self.watch, Some(Err(_))) {
            self.due = Some(*self.edited_since.get_or_insert_with(Instant::now));
        }
    }

    pub fn is_being_edited(&self) -> bool {
        self.edited_since.is_some()
    }
}

impl Runtime {
    pub(super) fn disturbed(&mut self, disturbance: Disturbance) {
        let (programs, now) = (&mut self.programs, Instant::now());
        match disturbance {
            Disturbance::Program => {
                let since = *programs.edited_since.get_or_insert(now);
                programs.due = Some((now + SAVING).min(since + LONGEST_SAVE));
            }
            Disturbance::Folders => _ = programs.due.get_or_insert(now + FOLDERS),
            Disturbance::Dropped { entity, name, whole } => {
                if self.engine.garden().entities.contains_key(&entity)
                    && self.trusts_hopper_of(&entity)
                {
                    self.intake.notice(&entity, name, whole);
                    self.publish(Event::Changed);
                } else {
                    self.programs.is_in_doubt = true;
                }
            }
        }
    }

    /// For a request that must see an edit which was made just before it.
    pub(super) fn catch_up_with_files(&mut self) -> Result<()> {
        while let Ok(disturbance) = self.programs.disturbances.try_recv() {
            self.disturbed(disturbance);
        }
        if self.programs.due.is_some() || matches!(self.programs.watch, Some(Err(_))) {
            self.reload()?;
        }
        Ok(())
    }

    pub(super) fn reload(&mut self) -> Result<()> {
        (self.programs.due, self.programs.edited_since) = (None, None);
        self.programs.is_in_doubt = self.engine.has_agents();
        self.steps.animators.programs_changed();
        let layout = Layout::of(self.engine.root(), Depth::Whole);
        let found = layout.source(|_| true);
        let places = layout.places(&found);
        let mut source = self.believed(found, &self.programs.source);
        if source.contracts == self.programs.source.contracts {
            // Work that comes and goes in contracts' folders is no reason to compile them again.
            let entities = &self.engine.garden().entities;
            source.entities.retain(|found| {
                !found.is_remains()
                    || entities.get(&found.name).is_none_or(|it| it.contract.is_none())
            });
        }
        let garden = match source == self.programs.source {
            true => Ok(self.engine.garden().clone()),
            false => {
                self.programs.edition = super::seed();
                lower::compile(&source, &self.programs.swaps).map(Into::into)
            }
        };
        // The entity of a swap may be gone for now. The programs as they were are the safer choice.
        match garden {
            Ok(garden) => self.engine.set_garden(garden),
            Err(reason) => self.warn(format!("edits are not taken up: {reason}")),
        }
        layout.strays().into_iter().for_each(|warning| self.warn(warning));
        self.look_for_renames();
        self.publish(Event::Changed);
        self.programs.cover(&layout, &source, places);
        self.programs.source = source;
        self.take_up_programs()
    }

    /// Once they are watched: looks for what arrived before the watch, and arms their triggers.
    pub(super) fn take_up_programs(&mut self) -> Result<()> {
        self.commit()?;
        if let Some(error) = self.programs.trouble.take() {
            self.warn(format!("edits and dropped files may go unnoticed: {error}"));
        }
        self.scan_hoppers();
        self.arm_triggers();
        self.take_up_link();
        Ok(())
    }
}
