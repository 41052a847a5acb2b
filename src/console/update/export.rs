//! Hands text to the clipboard or the user's editor, as it was written and not as it is drawn.

use super::Turn;
use super::act::Acted;
use super::input::as_typed;
use crate::console::actions::Deed;
use crate::console::editor::Document;
use crate::console::errand::COPIED_BYTES;
use crate::console::message::{Command, Errand};
use crate::console::pull::Shown;
use crate::console::state::{Awaited, Dialog, Pane, Reader, Reading, Tab, Tone};
use crate::console::text::ansi;
use crate::model::{Captured, GardenPath, count, folder};
use crate::protocol::{Refusal, SourceView};

const NOTHING: &str = "There is nothing here for that";

fn patch(shown: &Shown) -> String {
    let diffs =
        shown.view.diffs.iter().filter_map(|diff| Some((&diff.name, diff.hunks.as_ref().ok()?)));
    diffs.map(|(name, hunks)| format!("--- a/{name}\n+++ b/{name}\n{hunks}")).collect()
}

impl Turn<'_> {
    /// The text that has the keyboard, and the ending for a file of it.
    fn text(&self) -> Option<(String, &'static str)> {
        let state = &*self.state;
        if let Some(Reader { reading, page }) = state.reader() {
            return Some(match reading {
                Reading::File { file, shows_changes: true, .. } => (file.hunks.clone()?, ".diff"),
                Reading::File { text, .. } => (text.clone()?.ok()?, ".txt"),
                Reading::Command { report, .. } => (ansi::plain(&report.as_ref()?.printed), ".txt"),
                Reading::Help => (page.text(), ".txt"),
            });
        }
        let (preview, shown) = (state.next.preview.as_deref(), state.inspector.shown.as_deref());
        let source = || Some((self.source()?.method.text.clone(), ".md"));
        match (state.focus, state.inspector.tab) {
            (Pane::Timeline, _) => Some((state.history.current()?.text(), ".txt")),
            (Pane::Entities, _) => Some((state.entity()?.entity.to_string(), ".txt")),
            (Pane::Hopper, _) => Some((preview?.statement.clone(), ".txt")),
            (Pane::Inbox, _) => Some((state.inbox.current()?.text.clone(), ".md")),
            (Pane::Next, _) if state.next.shows_source => source(),
            (Pane::Next, _) => Some((preview?.brief.clone(), ".md")),
            (Pane::Inspector, _) if shown.is_none() => Some((
                state.entity()?.problems.iter().map(|it| format!("{it}\n")).collect(),
                ".txt",
            )),
            (Pane::Inspector, Tab::Output) => Some((ansi::plain(&shown?.printed), ".txt")),
            (Pane::Inspector, Tab::Brief) => Some((shown?.view.brief.clone(), ".md")),
            (Pane::Inspector, Tab::Effects) => Some((patch(shown?), ".diff")),
            (Pane::Inspector, Tab::Source) => source(),
            (Pane::Inspector, Tab::Graph) => Some((state.inspector.page.text(), ".txt")),
        }
    }

    fn source(&self) -> Option<&SourceView> {
        let (next, inspector) = (&self.state.next, &self.state.inspector);
        match self.state.focus {
            Pane::Next | Pane::Hopper => {
                next.preview.as_ref().and_then(|it| it.stack.source(next.level, &it.source))
            }
            _ => {
                let view = &inspector.shown.as_ref()?.view;
                view.stack.source(inspector.level, &view.source)
            }
        }
    }

    /// The step, if its output has the keyboard.
    fn output(&self) -> Option<&Shown> {
        let state = &*self.state;
        let has_keyboard = state.dialog.is_none() && state.focus == Pane::Inspector;
        state
            .inspector
            .shown
            .as_deref()
            .filter(|_| has_keyboard && state.inspector.tab == Tab::Output)
    }

    pub fn copy(&mut self) -> Acted {
        match self.output() {
            // Less of it may be on screen than can be copied.
            Some(shown) => self.send(Errand::Fetch(shown.id)),
            None => self.copy_text(self.text().ok_or(NOTHING)?.0, false),
        }
        Ok(())
    }

    pub fn copy_output(&mut self, printed: Result<String, Refusal>) {
        match printed {
            Ok(printed) => {
                let is_cut = printed.len() + char::MAX_LEN_UTF8 > COPIED_BYTES;
                self.copy_text(ansi::plain(&printed), is_cut);
            }
            Err(refusal) => self.state.say(Tone::Trouble, refusal),
        }
    }

    fn copy_text(&mut self, text: String, is_the_end: bool) {
        let lines = count(text.lines().count(), "line", "lines");
        match text.len() {
            0 => self.state.say(Tone::Note, NOTHING),
            bytes if bytes > 2 * COPIED_BYTES => {
                self.state.say(Tone::Trouble, "That is more than a terminal can copy");
            }
            _ => {
                let which = if is_the_end { "the last " } else { "" };
                self.state.say(Tone::Done, format!("Copied {which}{lines}"));
                self.commands.push(Command::Copy(text));
            }
        }
    }

    pub fn open_editor(&mut self) -> Acted {
        let copy = || self.text().map(|(text, suffix)| Document::Copy { text, suffix });
        let document = self.file().or_else(copy).ok_or(NOTHING)?;
        self.state.awaited = Some(Awaited::Verdict);
        self.commands.push(Command::Edit(document));
        Ok(())
    }

    /// The file that what has the keyboard comes from.
    fn file(&self) -> Option<Document> {
        let state = &*self.state;
        if let Some(reader) = state.reader() {
            return Some(Document::File { path: reader.file()?.path.clone(), line: None });
        }
        let program = || {
            let view = state.entity()?;
            let problem = view.problems.first().map(|it| (it.file.clone(), Some(it.place.line)));
            Some(problem.unwrap_or((view.entity.file(folder::ENTITY_FILE), None)))
        };
        let source = || self.source().map(|it| (it.method.file.clone(), Some(it.segment.start)));
        let (file, line) = match (state.focus, state.inspector.tab) {
            (Pane::Entities, _) => program()?,
            (Pane::Inspector, _) if state.inspector.shown.is_none() => program()?,
            (Pane::Timeline | Pane::Hopper, _) | (Pane::Inspector, Tab::Source) => {
                source().or_else(program)?
            }
            (Pane::Next, _) if state.next.shows_source => source()?,
            _ => match &self.output()?.view.detail {
                detail if detail.brief.is_some() => spilled(&detail.stderr)?,
                detail => spilled(&detail.stdout).or(spilled(&detail.stderr))?,
            },
        };
        Some(Document::File { path: file.under(state.root()), line })
    }

    pub fn compose(&mut self) {
        let text = match &self.state.dialog {
            Some(Dialog::Form(form)) => form.text(),
            _ => self.state.inbox.draft_text(),
        };
        self.state.awaited = Some(Awaited::Verdict);
        self.commands.push(Command::Edit(Document::Draft(text)));
    }

    pub fn edited(&mut self, edited: Result<Option<String>, String>) {
        let state = &mut *self.state;
        (state.awaited, state.pulls.overview_stale) = (None, true);
        match edited {
            Ok(Some(text)) => {
                let text = as_typed(&text);
                match &mut state.dialog {
                    Some(Dialog::Form(form)) => form.set(text.trim_end()),
                    _ => state.inbox.set_draft(text.trim_end()),
                }
            }
            Ok(None) => self.after_a_pull(Deed::Reshow),
            Err(why) => state.say(Tone::Trouble, why),
        }
    }
}

fn spilled(captured: &Captured) -> Option<(GardenPath, Option<usize>)> {
    match captured {
        Captured::Spilled { file, .. } => Some((file.clone(), None)),
        Captured::Inline(_) => None,
    }
}
