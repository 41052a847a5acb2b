//! Gives each setting its meaning.

use std::collections::HashSet;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Component, Path, PathBuf};

use super::amount::duration;
use super::exposure::Exposure;
use super::link::Joining;
use super::moustache::is_name_character;
use super::pattern::{Syntax, stays_inside};
use super::setting::{Key, Setting};
use super::spelling::quoted;
use super::{CallBudget, Fault, Limits, OnFailure, Settings, Worktree, amount, animators};
use crate::model::{Budget, Place, fold};

const POSITIVE: &str = "a whole number above 0";

impl Setting {
    /// `items` are this setting's, filled in.
    pub fn apply(&self, items: Vec<String>, settings: &mut Settings) -> Result<(), Fault> {
        let (place, value) = (self.place, first(&items));
        let wrong = |wanted: &str| self.wrong(value, wanted);
        let count = || value.parse().map(NonZeroU64::get).map_err(|_| wrong(POSITIVE));
        let word = fold(value);
        match self.key {
            Key::Animator => {
                settings.animators = animators::named(&items, &settings.own_animators, place)?;
            }
            Key::Model if !is_operand(value) => return Err(wrong("the name of a model")),
            Key::Model => settings.model = Some(value.to_owned()),
            Key::Workdir => settings.workdir = Some(self.workdir(&items[0])?),
            Key::Worktree => settings.worktree = self.worktree(&items)?,
            Key::Writes => {
                items.iter().try_for_each(|glob| stays_inside(glob, place))?;
                settings.writes = Some(self.globs(items)?);
            }
            Key::About => settings.about = self.globs(items)?,
            Key::Sends => settings.sends = self.methods(&items)?,
            Key::Exposes => {
                let (methods, file) = (self.methods(&items)?, self.file.clone());
                settings.exposes = Some(Exposure { methods, file, place }.into());
            }
            Key::Timeout if word == "none" => (settings.timeout, settings.patience) = (None, None),
            Key::Timeout => {
                let limit = Some(duration(value, place)?).filter(|limit| !limit.is_zero());
                settings.timeout = Some(limit.ok_or_else(|| wrong("`none` for no limit"))?);
                settings.patience = settings.timeout;
            }
            Key::Retries => {
                settings.retries = value.parse().map_err(|_| wrong("a whole number"))?
            }
            Key::Once => settings.once = word.parse().map_err(|_| wrong("`true` or `false`"))?,
            Key::Concurrency => settings.concurrency = self.most(value)?,
            Key::MaxActivations => settings.max_activations = count()?,
            Key::MaxAgentActivations => settings.max_agent_activations = count()?,
            Key::OnFailure if word == "propagate" => settings.on_failure = OnFailure::Propagate,
            Key::OnFailure if word == "resume" => settings.on_failure = OnFailure::Resume,
            Key::OnFailure => return Err(wrong("`propagate` or `resume`")),
            Key::Choices => settings.choices = choices(&items, place)?,
            Key::Budget => {
                let source = format!("{}:{}", self.file, place.line);
                settings.budget = self.budget(value)?.map(|limit| CallBudget { limit, source });
            }
            Key::Price if self.is_none() => settings.price = None,
            Key::Price => {
                let form = "the dollars for a million input and output tokens: `3, 15`";
                settings.price = Some(amount::price(value).ok_or_else(|| wrong(form))?);
            }
            // Only `garden.md` has these, and no entity does.
            Key::DailyBudget | Key::MaxAgents | Key::Name | Key::Nats => {}
        }
        Ok(())
    }

    /// As `apply`, for a setting of `garden.md`.
    pub fn apply_to_garden(
        &self,
        items: Vec<String>,
        settings: &mut Settings,
        limits: &mut Limits,
        joining: &mut Joining,
    ) -> Result<(), Fault> {
        match self.key {
            Key::Budget => limits.run_budget = self.budget(first(&items))?,
            Key::DailyBudget => limits.daily_budget = self.budget(first(&items))?,
            Key::MaxAgents => limits.max_agents = self.most(first(&items))?,
            Key::Name | Key::Nats => joining.set(self, &items)?,
            _ => self.apply(items, settings)?,
        }
        Ok(())
    }

    pub(super) fn wrong(&self, value: &str, wanted: &str) -> Fault {
        let value = if value.is_empty() { "empty".to_owned() } else { quoted(value) };
        Fault::new(self.place, format!("`{}` cannot be {value}", self.name.text))
            .suggest(format!("write {wanted}"))
    }

    fn most(&self, value: &str) -> Result<usize, Fault> {
        value.parse().map(NonZeroUsize::get).map_err(|_| self.wrong(value, POSITIVE))
    }

    fn budget(&self, value: &str) -> Result<Option<Budget>, Fault> {
        match amount::budget(value) {
            None if !self.is_none() => Err(self.wrong(value, "an amount: `$5` or `200k tokens`")),
            budget => Ok(budget),
        }
    }

    /// From the garden's root, unless it is absolute.
    fn workdir(&self, value: &str) -> Result<PathBuf, Fault> {
        if value.starts_with('~') {
            let fault = Fault::new(self.place, format!("`~` is not expanded in {}", quoted(value)));
            return Err(fault.suggest("write the whole path, or a path relative to this file"));
        } else if value.trim().is_empty() || value.contains('\0') {
            return Err(self.wrong(value.trim(), "the path of a folder"));
        }
        let mut folder = Path::new(self.file.as_str()).with_file_name("");
        let mut parts = Path::new(value).components().filter(|part| *part != Component::CurDir);
        // Past its first name, `..` could follow a link, so only the system can resolve it.
        let named = parts.find(|part| *part != Component::ParentDir || !folder.pop());
        let folder: PathBuf = folder.components().chain(named).chain(parts).collect();
        Ok(if folder.as_os_str().is_empty() { ".".into() } else { folder })
    }

    fn worktree(&self, items: &[String]) -> Result<Option<Worktree>, Fault> {
        let is_name = |name: &str| is_operand(name) && !name.contains(char::is_whitespace);
        match (items, items.iter().find(|name| !is_name(name))) {
            _ if self.is_none() => Ok(None),
            ([branch, base], None) => {
                Ok(Some(Worktree { branch: branch.clone(), base: base.clone() }))
            }
            ([_, _], Some(name)) => {
                let why = format!("{} cannot be the name of a branch", quoted(name));
                Err(Fault::new(self.place, why))
            }
            _ => Err(self.wrong(first(items), "`BRANCH from BASE`, as in `fix/login from main`")),
        }
    }

    fn globs(&self, items: Vec<String>) -> Result<Vec<String>, Fault> {
        items.iter().try_for_each(|glob| Syntax::Glob.check(glob, self.place))?;
        Ok(if self.is_none() { Vec::new() } else { items })
    }

    fn methods(&self, items: &[String]) -> Result<Vec<String>, Fault> {
        let method = |name: &String| match name.trim() {
            name if !name.is_empty() && name.chars().all(is_name_character) => Ok(fold(name)),
            name => Err(self.wrong(name, "the names of methods, or `none`")),
        };
        if self.is_none() { Ok(Vec::new()) } else { items.iter().map(method).collect() }
    }
}

fn first(items: &[String]) -> &str {
    items.first().map_or("", |item| item.trim())
}

/// Whether a program that gets this as an argument would take it for a name, and not an option.
fn is_operand(text: &str) -> bool {
    !text.is_empty() && !text.starts_with('-') && !text.contains(char::is_control)
}

fn choices(items: &[String], place: Place) -> Result<Vec<String>, Fault> {
    let mut seen = HashSet::new();
    let choice = |item: &String| {
        let item = item.trim();
        let why = match item {
            "" => "a choice cannot be empty".to_owned(),
            _ if item.contains('\n') => format!("the choice {} is not one line", quoted(item)),
            _ if !seen.insert(fold(item)) => format!("the choice {} is listed twice", quoted(item)),
            _ => return Ok(item.to_owned()),
        };
        Err(Fault::new(place, why).suggest("list them with commas between: `accept, return`"))
    };
    items.iter().map(choice).collect()
}
