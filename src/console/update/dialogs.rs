//! Opening dialogs, and doing what they were opened for.

use super::Turn;
use super::rows::animators;
use crate::console::actions::Way;
use crate::console::message::{Command, Errand};
use crate::console::state::{
    Awaited, Choice, Confirm, Confirmed, Dialog, FileDraft, Form, Purpose, Tone,
};
use crate::protocol::request::{Amend, Break};
use crate::protocol::{Amendment, Refusal};

impl Turn<'_> {
    pub fn open(&mut self, dialog: Dialog) {
        self.close_find();
        self.state.dialog = Some(dialog);
    }

    pub fn accept(&mut self) {
        if let Some(find) = self.state.find.as_mut().filter(|find| find.is_open) {
            (find.is_open, find.seeking) = (false, None);
            // Output flows again, unless the match is far enough up to hold it.
            let inspector = &mut self.state.inspector;
            inspector.is_unfolded |= std::mem::take(&mut inspector.is_searched);
            self.state.pulls.details_stale = true;
            return;
        }
        match &mut self.state.dialog {
            Some(Dialog::Chirp) => self.chirp(),
            Some(Dialog::Editor(_)) => self.save_file(),
            Some(Dialog::Reader(reader)) => {
                self.commands.extend(reader.fork().cloned().map(Command::Visit));
            }
            Some(Dialog::Picker(picker)) => {
                if let Some(choice) = picker.choice() {
                    self.state.dialog = None;
                    self.pick(choice);
                }
            }
            Some(Dialog::Form(form)) if form.text().is_empty() => {
                form.refusal = Some("Write something first.".into());
            }
            Some(Dialog::Form(form)) => match (&form.purpose, form.text()) {
                (&Purpose::Edit(id, _), text) => {
                    self.submit(Errand::Amend(Amend(id, Amendment::Edit(text))));
                }
                (&Purpose::Fork(id, ref chirp), text) => {
                    let chirp = chirp.clone();
                    self.fork(id, &chirp, &text);
                }
                (Purpose::Conform(..), text) if animators(&text).len() < 2 => {
                    form.refusal = Some("Name two or more, such as python, claude.".into());
                }
                (Purpose::Conform(chirp, statement), text) => {
                    let (chirp, statement) = (chirp.clone(), statement.clone());
                    self.conform(&chirp, statement, &text);
                }
            },
            dialog => {
                if let Some(Dialog::Confirm(confirm)) = dialog.take() {
                    match confirm.confirms {
                        // A cancel may take a while, and no key depends on it.
                        Confirmed::Errand(errand @ Errand::Cancel(_)) => self.send(errand),
                        Confirmed::Errand(errand) => self.submit(errand),
                        Confirmed::Quitting => self.leave(),
                    }
                }
            }
        }
    }

    fn pick(&mut self, choice: Choice) {
        match choice {
            Choice::Act(action) => self.act(action, None),
            Choice::Theme(name) => self.send(Errand::Theme(name)),
            Choice::Break(change) => self.submit(Errand::Break(change)),
            Choice::NoBreaks => {
                for breakpoint in self.state.breakpoints().to_vec() {
                    self.send(Errand::Break(Break(breakpoint, false)));
                }
            }
            Choice::Amend(amend) => self.submit(Errand::Amend(amend)),
        }
    }

    pub fn highlight(&mut self, way: Way) {
        let state = &mut *self.state;
        let (len, highlighted) = match &mut state.dialog {
            Some(Dialog::Picker(picker)) => {
                let len = picker.matches().len();
                (len, &mut picker.highlighted)
            }
            _ => (
                state.prompt.completions(&state.tree.entities).len(),
                &mut state.prompt.highlighted,
            ),
        };
        *highlighted = way.around(*highlighted, len);
    }

    /// A form stays open until what it sent is accepted.
    pub fn done(&mut self, outcome: Result<String, Refusal>) {
        let state = &mut *self.state;
        let was_awaited = state.awaited.take_if(|it| *it == Awaited::Verdict).is_some();
        state.pulls.overview_stale = true;
        let is_form = |dialog: &mut Dialog| was_awaited && matches!(dialog, Dialog::Form(_));
        match (outcome, state.dialog.take_if(is_form)) {
            (Ok(told), _) => state.say(Tone::Done, told),
            (Err(refusal), Some(Dialog::Form(form))) => {
                let form = Form { refusal: Some(refusal.to_string()), ..*form };
                state.dialog = Some(Dialog::Form(form.into()));
            }
            (Err(refusal), _) => state.say(Tone::Trouble, refusal),
        }
    }

    pub fn quit(&mut self) {
        let state = &*self.state;
        let is_insisted = matches!(&state.dialog, Some(Dialog::Confirm(confirm))
            if matches!(confirm.confirms, Confirmed::Quitting));
        let unsaved = match state.file_drafts.values().any(FileDraft::is_changed) {
            true => Some("An edit of a file has not been saved."),
            false => state.inbox.has_drafts().then_some("An answer has not been sent."),
        };
        match unsaved.filter(|_| !is_insisted) {
            Some(consequence) => {
                let (title, question) = ("Quit", "Quit, and lose what you wrote?".into());
                let confirm =
                    Confirm { title, question, consequence, confirms: Confirmed::Quitting };
                self.open(Dialog::Confirm(confirm.into()));
            }
            None => self.leave(),
        }
    }

    fn leave(&mut self) {
        match self.state.attached || self.state.active().is_empty() {
            true => self.commands.push(Command::Quit),
            false => self.open(Dialog::Quit),
        }
    }
}
