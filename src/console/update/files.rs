//! Reading and editing the files that a decision names.

use std::path::{Path, PathBuf};

use super::Turn;
use super::act::Acted;
use crate::console::actions::{Deed, Way};
use crate::console::files::Save;
use crate::console::message::{Command, Errand};
use crate::console::state::{Awaited, Dialog, FileDraft, Reader, Reading, Tone};

impl Turn<'_> {
    pub fn open_file(&mut self, index: usize) -> Acted {
        let inbox = &self.state.inbox;
        inbox.current().ok_or("Nothing needs you")?;
        let file = inbox.files().get(index).ok_or("This names no file")?.clone();
        self.commands.push(Command::Ask(Errand::Read(file.path.clone())));
        let shows_changes = file.hunks.is_some();
        self.state.awaited = Some(Awaited::Verdict);
        self.open(Reader::of(Reading::File { file, text: None, shows_changes }));
        Ok(())
    }

    pub fn change_file(&mut self, way: Way) {
        let (files, shown) = (self.state.inbox.files(), self.state.reader().and_then(Reader::file));
        if let Some(index) = files.iter().position(|it| Some(&it.path) == shown.map(|it| &it.path))
        {
            self.open_file(way.around(index, files.len())).ok();
        }
    }

    pub fn take_file(&mut self, path: &Path, read: Result<String, String>) {
        self.state.awaited = None;
        if let Some(Reader { reading: Reading::File { file, text, .. }, page }) =
            self.state.reader_mut()
            && file.path == path
        {
            (*text, page.width) = (Some(read), None);
        }
    }

    pub fn compare(&mut self) {
        if let Some(Reader { reading: Reading::File { file, shows_changes, .. }, page }) =
            self.state.reader_mut()
        {
            *shows_changes = !*shows_changes && file.hunks.is_some();
            page.reset();
        }
    }

    pub fn edit_file(&mut self) {
        let state = &mut *self.state;
        let Some(Dialog::Reader(reader)) = state.dialog.take() else { return };
        let Reading::File { file, text: Some(Ok(text)), .. } = &reader.reading else {
            return state.dialog = Some(Dialog::Reader(reader));
        };
        let draft = state.file_drafts.entry(file.path.clone());
        let draft = draft.or_insert_with(|| FileDraft::of(text.clone()));
        // The user has now seen what is there, so a kept edit may replace it.
        (draft.was, draft.refusal) = (text.clone(), None);
        self.open(Dialog::Editor(reader));
    }

    pub fn leave_editor(&mut self, reader: Box<Reader>) {
        self.state.file_drafts.retain(|_, draft| draft.is_changed());
        self.state.dialog = Some(Dialog::Reader(reader));
        self.reread();
    }

    pub fn file_draft(&mut self) -> Option<(PathBuf, &mut FileDraft)> {
        let Some(Dialog::Editor(reader)) = &self.state.dialog else { return None };
        let path = reader.file()?.path.clone();
        Some((path.clone(), self.state.file_drafts.get_mut(&path)?))
    }

    pub fn save_file(&mut self) {
        if let Some((path, draft)) = self.file_draft() {
            let was = draft.was.clone();
            let text = if draft.is_changed() { draft.text() } else { was.clone() };
            self.submit(Errand::Save(Save { path, text, was }));
        }
    }

    pub fn saved(&mut self, saved: Result<PathBuf, String>) {
        self.state.awaited = None;
        match saved {
            Ok(path) => {
                self.state.file_drafts.remove(&path);
                if let Some(Dialog::Editor(reader)) = self.state.dialog.take() {
                    self.open(Dialog::Reader(reader));
                }
                self.after_a_pull(Deed::Reshow);
                self.state.say(Tone::Done, "Saved");
            }
            Err(why) => {
                self.file_draft().into_iter().for_each(|(_, it)| it.refusal = Some(why.clone()))
            }
        }
    }

    /// The question is put again, so that the user's answer counts for what they wrote.
    pub fn reshow(&mut self) {
        if let Some(Reader { reading: Reading::File { file, shows_changes, .. }, .. }) =
            self.state.reader_mut()
        {
            (*shows_changes, file.hunks) = (false, None);
            let ask = self.state.inbox.current().map(|ask| ask.id);
            ask.into_iter().for_each(|ask| self.send(Errand::Reshow(ask)));
            self.reread();
        }
    }

    fn reread(&mut self) {
        if let Some(path) = self.state.reader().and_then(Reader::file).map(|it| it.path.clone()) {
            self.submit(Errand::Read(path));
        }
    }
}
