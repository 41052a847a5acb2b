//! Keeps the engine's programs the same as the files.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use tokio::sync::mpsc;

use super::{Options, Role, Runtime};
use crate::language::{Garden, GardenSource};
use crate::model::folder;
use crate::protocol::Event;
use crate::workspace::{self, Disturbance, Places, Watch};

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
    /// As last loaded, until they are watched.
    places: Places,
    edited_since: Option<Instant>,
    due: Option<Instant>,
}

impl Programs {
    pub fn open(options: &Options) -> Result<(Self, Garden)> {
        let (sender, disturbances) = mpsc::unbounded_channel();
        let loaded = workspace::load(&options.root);
        let garden = Garden::compile(&loaded.source, &options.swaps).map_err(|why| anyhow!(why))?;
        let programs = Self {
            disturbances,
            watch: (options.role != Role::Errand).then(|| Watch::new(&options.root, sender)),
            swaps: options.swaps.clone(),
            places: loaded.places,
            source: loaded.source,
            edited_since: None,
            due: None,
        };
        Ok((programs, garden))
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
        let source = self.believed(loaded.source, &self.programs.source);
        // The entity of a swap may be gone for now. The programs as they were are the safer choice.
        match Garden::compile(&source, &self.programs.swaps) {
            Ok(garden) => self.engine.set_garden(garden.into()),
            Err(reason) => self.warn(format!("edits are not taken up: {reason}")),
        }
        (self.programs.source, self.programs.places) = (source, loaded.places);
        self.publish(Event::Changed);
        self.watch_programs()
    }

    /// Watches the folders that were last loaded, and looks for what arrived before the watch.
    pub(super) fn watch_programs(&mut self) -> Result<()> {
        self.commit()?;
        let garden = self.engine.garden().clone();
        if let Some(watch) = &mut self.programs.watch {
            for entity in garden.entities.keys() {
                // So that there is somewhere to drop a file. It may well be there already.
                std::fs::create_dir(entity.folder(self.engine.root()).join(folder::HOPPER)).ok();
            }
            let places = std::mem::take(&mut self.programs.places);
            let covered = watch.as_mut().map_err(|error| error.to_string());
            match covered.and_then(|watch| watch.cover(places).map_err(|error| error.to_string())) {
                // A file may have been written between the load and the watch.
                Ok(true) => self.programs.due = Some(Instant::now() + FOLDERS),
                Ok(false) => {}
                Err(error) => {
                    self.warn(format!("edits and dropped files may go unnoticed: {error}"))
                }
            }
        }
        self.scan_hoppers();
        self.arm_triggers();
        Ok(())
    }
}
