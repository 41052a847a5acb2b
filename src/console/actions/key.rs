//! A key, as it is pressed and as it is written.

use std::fmt;
use std::str::FromStr;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    code: KeyCode,
    modifiers: KeyModifiers,
}

/// A key is shown by the first of its names.
const NAMES: [(&[&str], KeyCode); 14] = [
    (&["space"], KeyCode::Char(' ')),
    (&["enter", "return"], KeyCode::Enter),
    (&["tab"], KeyCode::Tab),
    (&["esc", "escape"], KeyCode::Esc),
    (&["↑", "up"], KeyCode::Up),
    (&["↓", "down"], KeyCode::Down),
    (&["←", "left"], KeyCode::Left),
    (&["→", "right"], KeyCode::Right),
    (&["pgup", "pageup"], KeyCode::PageUp),
    (&["pgdn", "pagedown"], KeyCode::PageDown),
    (&["home"], KeyCode::Home),
    (&["end"], KeyCode::End),
    (&["delete", "del"], KeyCode::Delete),
    (&["backspace"], KeyCode::Backspace),
];

const MODIFIERS: [(&str, KeyModifiers); 3] =
    [("ctrl", KeyModifiers::CONTROL), ("alt", KeyModifiers::ALT), ("shift", KeyModifiers::SHIFT)];

impl Key {
    pub fn is_text(self) -> bool {
        matches!(self.code, KeyCode::Char(_)) && self.modifiers.is_empty()
    }
}

impl From<KeyEvent> for Key {
    /// Terminals differ in whether they report shift with a capital, and ctrl hides the case.
    fn from(KeyEvent { code, modifiers, .. }: KeyEvent) -> Self {
        let unshifted = modifiers - KeyModifiers::SHIFT;
        let (code, modifiers) = match code {
            KeyCode::BackTab => (KeyCode::Tab, modifiers | KeyModifiers::SHIFT),
            KeyCode::Char(letter) if modifiers.contains(KeyModifiers::CONTROL) => {
                (KeyCode::Char(letter.to_ascii_lowercase()), unshifted)
            }
            KeyCode::Char(letter) if modifiers.contains(KeyModifiers::SHIFT) => {
                (KeyCode::Char(letter.to_ascii_uppercase()), unshifted)
            }
            _ => (code, modifiers),
        };
        Self { code, modifiers }
    }
}

impl FromStr for Key {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let (mut base, mut modifiers) = (written.trim(), KeyModifiers::NONE);
        while let Some((prefix, rest)) = base.split_once(['-', '+'])
            && let Some((_, held)) =
                MODIFIERS.iter().find(|(name, _)| name.eq_ignore_ascii_case(prefix))
        {
            (base, modifiers) = (rest, modifiers | *held);
        }
        let name = base.to_lowercase();
        let named = NAMES.iter().find(|(names, _)| names.contains(&&*name)).map(|(_, code)| *code);
        let function = name.strip_prefix('f').and_then(|number| number.parse().ok());
        let function = function.filter(|number| (1..=24).contains(number)).map(KeyCode::F);
        let code =
            named.or(function).or(base.parse().ok().map(KeyCode::Char)).ok_or_else(|| {
                format!(
                    "{written:?} is not a key; write one such as x, X, ctrl-x, alt-enter, up or f5"
                )
            })?;
        Ok(KeyEvent::new(code, modifiers).into())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (name, _) in MODIFIERS.iter().filter(|(_, held)| self.modifiers.contains(*held)) {
            write!(f, "{name}-")?;
        }
        match (NAMES.iter().find(|(_, code)| *code == self.code), self.code) {
            (Some((names, _)), _) => f.write_str(names[0]),
            (None, KeyCode::F(number)) => write!(f, "f{number}"),
            (None, code) => write!(f, "{code}"),
        }
    }
}
