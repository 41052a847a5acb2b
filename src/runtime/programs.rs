//! Keeps the engine's programs the same as the files.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use tokio::sync::mpsc;

use super::{Options, Role, Runtime};
use crate::contract::lower;
use crate::language::{Garden, GardenSource};
use crate::model::folder;
use crate::protocol::Event;
use crate::workspace::{self, Disturbance, Loaded, Places, Watch};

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
    /// Why watching failed, until somebody has been warned.
    trouble: Option<String>,
    edited_since: Option<Instant>,
    due: Option<Instant>,
}

impl Programs {
    /// `meanwhile` gets the programs, while another thread starts watching their files.
    pub fn open<T>(
        options: &Options,
        meanwhile: impl FnOnce(&Garden) -> Result<T>,
    ) -> Result<(Self, Garden, T)> {
        let (sender, disturbances) = mpsc::unbounded_channel();
        let Loaded { source, places } = workspace::load(&options.root);
        let watch = (options.role != Role::Errand).then(|| Watch::new(&options.root, sender));
        let mut programs = Self {
            disturbances,
            watch,
            swaps: options.swaps.clone(),
            source: source.clone(),
            trouble: None,
            edited_since: None,
            due: None,
        };
        let (garden, other) = std::thread::scope(|scope| {
            scope.spawn(|| programs.cover(&options.root, places));
            let garden = lower::compile(&source, &options.swaps).map_err(|why| anyhow!(why))?;
            meanwhile(&garden).map(|other| (garden, other))
        })?;
        Ok((programs, garden, other))
    }

    /// Watches the places that were last loaded.
    fn cover(&mut self, root: &Path, places: Places) {
        let Some(watch) = &mut self.watch else { return };
        for entity in &self.source.entities {
            // So that there is somewhere to drop a file. It may well be there already.
            std::fs::create_dir(entity.name.folder(root).join(folder::HOPPER)).ok();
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

    /// Reloads before another step begins.
    pub fn look_again(&mut self) {
        self.due = Some(*self.edited_since.get_or_insert_with(Instant::now));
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
        let loaded = workspace::load(self.engine.root());
        let mut source = self.believed(loaded.source, &self.programs.source);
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
            false => lower::compile(&source, &self.programs.swaps).map(Into::into),
        };
        // The entity of a swap may be gone for now. The programs as they were are the safer choice.
        match garden {
            Ok(garden) => self.engine.set_garden(garden),
            Err(reason) => self.warn(format!("edits are not taken up: {reason}")),
        }
        self.programs.source = source;
        self.look_for_renames();
        self.publish(Event::Changed);
        self.programs.cover(self.engine.root(), loaded.places);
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
        Ok(())
    }
}
