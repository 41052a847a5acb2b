//! The table of actions, with the user's `keys.toml` laid over it.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::table::{BINDINGS, Binding};
use super::{Action, Key, Scope};
use crate::console::config;

pub struct Keymap(Vec<Bound>);

pub struct Bound {
    pub binding: &'static Binding,
    pub keys: Vec<Key>,
    is_users: bool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "write a key in quotes, or a list of them")]
enum Written {
    One(String),
    Several(Vec<String>),
}

impl Bound {
    /// The key by which it is known.
    pub fn key(&self) -> Option<String> {
        match self.binding.action {
            Action::Choose => Some("1-9".into()),
            _ => self.keys.first().map(Key::to_string),
        }
    }

    /// One that has no key is reached by its name in the palette.
    pub fn key_or_name(&self) -> String {
        self.key().unwrap_or_else(|| format!(":{}", self.binding.name))
    }
}

impl Default for Keymap {
    fn default() -> Self {
        let bound = |binding: &'static Binding| Bound {
            binding,
            keys: binding.keys.split(' ').flat_map(str::parse).collect(),
            is_users: false,
        };
        Self(BINDINGS.iter().map(bound).collect())
    }
}

impl Keymap {
    pub fn users() -> Result<Self> {
        let Some(path) = config::folder().map(|folder| folder.join("keys.toml")) else {
            return Ok(Self::default());
        };
        let keymap = config::read(&path).and_then(|text| Self::from(&text.unwrap_or_default()));
        keymap.with_context(|| format!("cannot use the keys in {}", path.display()))
    }

    pub fn from(text: &str) -> Result<Self> {
        let mut keymap = Self::default();
        config::each_setting(text, |name, written| keymap.rebind(name, written))?;
        Ok(keymap)
    }

    /// A key that the user gives to one action is taken from any that had it before.
    fn rebind(&mut self, name: &str, written: Written) -> Result<(), String> {
        let names = BINDINGS.iter().map(|binding| binding.name).filter(|name| *name != "choose");
        let name = config::known(name, "command", names)?;
        let keys: Vec<Key> = match written {
            Written::One(key) => vec![key.parse()?],
            Written::Several(keys) => {
                keys.iter().map(|key| key.parse()).collect::<Result<_, _>>()?
            }
        };
        let (own, others): (Vec<_>, Vec<_>) =
            self.0.iter_mut().partition(|bound| bound.binding.name == name);
        let Some(own) = own.into_iter().next() else { return Ok(()) };
        let scope = own.binding.scope;
        if let Some(key) = keys.iter().find(|key| key.is_text() && scope.holds_while_typing()) {
            return Err(format!("{name} works while you type, so its key cannot be {key}"));
        }
        for other in others.into_iter().filter(|other| scope.competes_with(other.binding.scope)) {
            if let Some(key) = other.keys.iter().find(|key| other.is_users && keys.contains(key)) {
                return Err(format!("{key} is given to both {} and {name}", other.binding.name));
            }
            other.keys.retain(|key| !keys.contains(key));
        }
        (own.keys, own.is_users) = (keys, true);
        Ok(())
    }

    pub fn all(&self) -> &[Bound] {
        &self.0
    }

    /// The bindings that hold, the strongest first.
    pub fn in_force(&self, scopes: &[Scope]) -> impl Iterator<Item = &Bound> {
        (scopes.iter())
            .flat_map(|&scope| self.0.iter().filter(move |bound| bound.binding.scope == scope))
    }

    pub fn find(&self, scopes: &[Scope], key: Key) -> Option<Action> {
        let bound = self.in_force(scopes).find(|bound| bound.keys.contains(&key));
        bound.map(|bound| bound.binding.action)
    }

    /// The key to mention for an action, where `scopes` hold or else anywhere.
    pub fn key_for(&self, scopes: &[Scope], action: Action) -> String {
        let mut bound = self.in_force(scopes).chain(&self.0);
        let bound = bound.find(|bound| bound.binding.action == action);
        bound.map_or_else(String::new, Bound::key_or_name)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::protocol::Reach;

    fn action(keymap: &Keymap, key: &str) -> Option<Action> {
        keymap.find(&Scope::PANE, key.parse().unwrap())
    }

    #[test]
    fn the_table_has_good_keys_its_own_names_and_no_clash() {
        let (keymap, mut names) = (Keymap::default(), HashSet::new());
        for bound in keymap.all() {
            let Binding { name, keys, scope, action, .. } = bound.binding;
            assert!(names.insert(name), "{name}");
            assert_eq!(bound.keys.len(), keys.split(' ').count(), "{name}");
            let scopes = if Scope::PANE.contains(scope) { &Scope::PANE[..] } else { &[*scope] };
            for key in &bound.keys {
                assert_eq!(keymap.find(scopes, *key), Some(*action), "{name} {key}");
                assert_eq!(key.to_string().parse(), Ok(*key));
                assert!(!(key.is_text() && scope.holds_while_typing()), "{name} {key}");
            }
        }
    }

    #[test]
    fn the_manual_names_every_command() {
        let manual = include_str!("../../../docs/keys.md");
        for binding in BINDINGS.iter().filter(|binding| binding.action != Action::Choose) {
            assert!(manual.contains(&format!("`{}`", binding.name)), "{}", binding.name);
        }
    }

    #[test]
    fn a_file_as_people_type_it_moves_keys() {
        let text = "\u{feff}Step_Over = [“F10”, 'Ctrl+N']\r\n\r\nstep = \"n\"\r\nzoom = \"q\"";
        let keymap = Keymap::from(text).unwrap();
        assert_eq!(action(&keymap, "f10"), Some(Action::Step(Reach::Over)));
        assert_eq!(action(&keymap, "ctrl-n"), Some(Action::Step(Reach::Over)));
        assert_eq!(action(&keymap, "n"), Some(Action::Step(Reach::One)));
        assert_eq!((action(&keymap, "s"), action(&keymap, "q")), (None, Some(Action::Zoom)));
        assert_eq!(keymap.key_for(&Scope::PANE[..2], Action::Quit), ":quit");
    }

    #[test]
    fn mistakes_name_their_line_and_cause() {
        let error = |text| format!("{:#}", Keymap::from(text).err().unwrap());
        assert_eq!(
            error("\nstpe = 'x'"),
            "line 2: there is no command `stpe`; did you mean `step`?"
        );
        assert!(error("step = 'ctrl-'").starts_with("line 1: \"ctrl-\" is not a key"));
        assert_eq!(error("step = 'x'\nzoom = 'x'"), "line 2: x is given to both step and zoom");
        assert!(error("send-answer = 'x'").contains("while you type"));
        assert!(error("step = 5").contains("write a key in quotes"));
    }
}
