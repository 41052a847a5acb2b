//! Keys and pastes go to an action if they have one, and otherwise to the text being written.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::Turn;
use crate::console::actions::{self, Scope};
use crate::console::message::Input;
use crate::console::pages;
use crate::console::state::{Dialog, Pane, Tone};
use crate::console::text::is_unsafe;

impl Turn<'_> {
    /// Keys that come in a burst act as if each had waited for the screen to show the last.
    pub fn receive(&mut self, input: Input) {
        match input {
            Input::Key(key) if actions::find(&[Scope::Always], key).is_some() => self.key(key),
            input => self.state.held.push_back(input),
        }
    }

    pub fn release_held(&mut self) {
        while self.state.status.is_some()
            && self.state.awaited.is_none()
            && let Some(input) = self.state.held.pop_front()
        {
            pages::refresh(self.state);
            match input {
                Input::Key(key) => self.key(key),
                Input::Paste(text) => self.paste(&text),
            }
        }
    }

    fn key(&mut self, key: KeyEvent) {
        self.state.flash = None;
        if let Some(action) = actions::find(self.state.scopes(), key) {
            return self.act(action, key);
        }
        // Escape with a key hard on its heels reads as alt. Editors keep their word commands.
        if key.modifiers.contains(KeyModifiers::ALT)
            && matches!(key.code, KeyCode::Char(letter) if !"bfd".contains(letter))
        {
            self.key(KeyCode::Esc.into());
            return self.key(KeyEvent::new(key.code, key.modifiers - KeyModifiers::ALT));
        }
        let state = &mut *self.state;
        match state.dialog {
            Some(Dialog::Chirp) => state.prompt.input(key),
            None if state.focus == Pane::Inbox => {
                if let Some(draft) = state.inbox.edit() {
                    draft.input(key);
                }
            }
            _ => {}
        }
    }

    fn paste(&mut self, text: &str) {
        let mut text = text.replace("\r\n", "\n").replace('\r', "\n");
        text.retain(|character| matches!(character, '\n' | '\t') || !is_unsafe(character));
        let state = &mut *self.state;
        if state.dialog == Some(Dialog::Chirp) {
            state.prompt.paste(&text);
        } else if (state.dialog, state.focus) == (None, Pane::Inbox)
            && let Some(draft) = state.inbox.edit()
        {
            draft.insert_str(text);
        } else {
            state.say(Tone::Note, "Nothing was pasted, because no answer or chirp is open");
        }
    }
}
