//! Keys and pastes go to an action if they have one, and otherwise to the text being written.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui_textarea::TextArea;

use super::Turn;
use crate::console::actions::Scope;
use crate::console::layout;
use crate::console::message::Input;
use crate::console::state::{Dialog, Pane, Tone};
use crate::console::text::is_unsafe;
use crate::model::plain_text;

/// Text from elsewhere, with `\n` line ends and nothing that a keyboard would not give.
pub fn as_typed(text: &str) -> String {
    let mut text = plain_text(text);
    text.retain(|character| matches!(character, '\n' | '\t') || !is_unsafe(character));
    text
}

impl Turn<'_> {
    /// Keys that come in a burst act as if each had waited for the screen to show the last.
    pub fn receive(&mut self, input: Input) {
        match input {
            Input::Key(key) if self.state.keys.find(&[Scope::Always], key.into()).is_some() => {
                self.key(key);
            }
            input => self.state.held.push_back(input),
        }
    }

    pub fn release_held(&mut self) {
        while self.state.status.is_some() && self.state.awaited.is_none() {
            self.settle_digit();
            let is_free = self.state.awaited.is_none();
            let Some(input) = self.state.held.pop_front_if(|_| is_free) else { break };
            self.refresh_pages();
            self.state.flash = None;
            match input {
                Input::Key(key) => self.key(key),
                Input::Paste(text) => self.paste(&as_typed(&text)),
                _ if !layout::fits(self.state.size) => {}
                Input::Click(at) => self.click(at),
                Input::Wheel(at, way) => self.wheel(at, way),
            }
        }
    }

    fn key(&mut self, key: KeyEvent) {
        if let Some(action) = self.state.keys.find(&self.state.scopes(), key.into()) {
            return self.act(action, Some(key));
        }
        // Escape with a key hard on its heels reads as alt. Editors keep their word commands.
        let is_typing = self.write(|_| false);
        if key.modifiers.contains(KeyModifiers::ALT)
            && matches!(key.code, KeyCode::Char(letter) if !(is_typing && "bfd".contains(letter)))
        {
            self.key(KeyCode::Esc.into());
            let rest = KeyEvent::new(key.code, key.modifiers - KeyModifiers::ALT);
            return self.state.held.push_front(Input::Key(rest));
        }
        let is_control = key.modifiers == KeyModifiers::CONTROL;
        self.write(|editor| match key.code {
            // As in a shell. A terminal sends ctrl-/ as ctrl-7.
            KeyCode::Char('u') if is_control => editor.delete_line_by_head(),
            KeyCode::Char('7' | '/' | '_') if is_control => editor.undo(),
            _ => editor.input(key),
        });
    }

    fn paste(&mut self, text: &str) {
        let is_one_line =
            !self.state.scopes().iter().any(|it| matches!(it, Scope::Answer | Scope::Editor));
        let line = || text.trim_end_matches('\n').replace('\n', " ");
        let text = if is_one_line { line() } else { text.into() };
        if !self.write(|editor| editor.insert_str(&text)) {
            self.state.say(Tone::Note, "Nothing was pasted, because nothing is open to type in");
        }
    }

    /// Gives `edit` the text that has the keyboard, and says whether there is one. `edit` says
    /// whether it changed anything.
    fn write(&mut self, edit: impl FnOnce(&mut TextArea<'static>) -> bool) -> bool {
        if let Some(find) = self.state.find.as_mut().filter(|find| find.is_open) {
            if edit(&mut find.editor) {
                self.find_again();
            }
            return true;
        }
        if let Some((_, draft)) = self.file_draft() {
            if edit(&mut draft.editor) {
                draft.refusal = None;
            }
            return true;
        }
        let state = &mut *self.state;
        match &mut state.dialog {
            Some(Dialog::Chirp) => edit(&mut state.prompt.editor).then(|| state.prompt.edited()),
            Some(Dialog::Picker(picker)) => edit(&mut picker.editor).then(|| picker.narrow()),
            Some(Dialog::Form(form)) => edit(&mut form.editor).then(|| form.refusal = None),
            None if state.focus == Pane::Inbox => match state.inbox.edit() {
                Some(draft) => edit(draft).then(|| state.inbox.is_choosing = false),
                None => return false,
            },
            _ => return false,
        };
        true
    }
}
