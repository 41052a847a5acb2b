//! Gives moustaches their values.

use std::cell::Cell;
use std::path::Path;

use super::{Fault, Moustache, Origin, Suffix, Template, json};
use crate::model::{Args, Bindings, Reply, RunId, Value, limit, unmarked};

/// The cast that holds the entity's own name.
pub const ME: &str = "me";
/// The name of the run's ID, which no file can cast.
pub const RUN: &str = "run";

/// All that a moustache can name during one activation.
#[derive(Clone)]
pub struct Scope<'a> {
    pub root: &'a Path,
    pub run: RunId,
    pub bindings: &'a Bindings,
    /// With `me`.
    pub casts: &'a Args,
    /// The bytes filled in so far. A moustache that is repeated multiplies its value.
    filled: Cell<usize>,
}

impl<'a> Scope<'a> {
    pub fn new(root: &'a Path, run: RunId, bindings: &'a Bindings, casts: &'a Args) -> Self {
        Self { root, run, bindings, casts, filled: Cell::new(0) }
    }

    /// Counts bytes before they are copied.
    pub fn count(&self, bytes: usize) -> Result<(), String> {
        self.filled.set(self.filled.get().saturating_add(bytes));
        if self.filled.get() > limit::STEP_BYTES {
            return Err(format!(
                "this step's values, messages and effects are over the limit of {} MiB in all; \
                 use files instead",
                limit::STEP_BYTES >> 20
            ));
        }
        Ok(())
    }

    pub(super) fn counted(&self, value: Value) -> Result<Value, String> {
        self.count(value.relative().len()).map(|()| value)
    }

    pub fn fill(&self, template: &Template) -> Result<Value, String> {
        template.fill(|moustache| self.placed(moustache)).map_err(|fault| fault.to_string())
    }

    /// The characters that a program would get.
    pub(super) fn text(&self, moustache: &Moustache) -> Result<String, Fault> {
        Ok(self.placed(moustache)?.resolve(self.root).into_owned())
    }

    fn placed(&self, moustache: &Moustache) -> Result<Value, Fault> {
        self.value(moustache).map_err(|why| Fault::new(moustache.place, why))
    }

    pub fn value(&self, moustache: &Moustache) -> Result<Value, String> {
        self.count(0)?;
        let name = moustache.name.as_str();
        let plain = |value: &Value| of_plain(value, moustache, self.root);
        let Bindings { args, results } = self.bindings;
        let value = match moustache.origin {
            Origin::Cast if name == RUN => Some(plain(&self.run.to_string().into())),
            Origin::Cast => self.casts.get(name).map(plain),
            Origin::Method if args.contains_key(name) => args.get(name).map(plain),
            Origin::Method if name == Bindings::STATUS => {
                results.get(Bindings::REPLY).map(|reply| plain(&reply.status.to_string().into()))
            }
            Origin::Method => results.get(name).map(|reply| of_result(reply, moustache)),
            Origin::Unbound => None,
        };
        let value = value.unwrap_or_else(|| {
            let why = match moustache.origin {
                Origin::Method => "the call that would give it was skipped",
                _ => "it is not an argument, a result or a cast",
            };
            Err(format!("{moustache} has no value: {why}"))
        });
        self.counted(value?)
    }
}

/// The text of a moustache, if the casts alone decide it.
pub fn of_cast(casts: &Args, moustache: &Moustache) -> Option<String> {
    let cast = casts.get(&moustache.name).filter(|_| moustache.origin == Origin::Cast)?;
    Some(of_plain(cast, moustache, Path::new("")).ok()?.relative().into_owned())
}

/// The value of a moustache that names an argument, a cast or an item.
pub fn of_plain(value: &Value, moustache: &Moustache, root: &Path) -> Result<Value, String> {
    match &moustache.suffix {
        Suffix::None => Ok(value.clone()),
        Suffix::Json(path) => field(&value.resolve(root), path, moustache),
        _ => Err(format!("{moustache}: only a result has that suffix")),
    }
}

fn of_result(reply: &Reply, moustache: &Moustache) -> Result<Value, String> {
    let whole = || {
        reply.text.as_deref().map(|text| unmarked(text).trim()).ok_or_else(|| {
            let (name, most) = (&moustache.name, limit::MESSAGE_BYTES >> 20);
            format!("{moustache} is over the limit of {most} MiB (pass its path, {{{{{name}}}}})")
        })
    };
    let text = || reply.choice.as_deref().map_or_else(whole, Ok);
    match &moustache.suffix {
        Suffix::None => {
            reply.file.clone().map(Value::path).ok_or_else(|| format!("{moustache} has no file"))
        }
        Suffix::Text => Ok(text()?.into()),
        Suffix::Note => Ok(whole()?.split_once('\n').map_or("", |(_, note)| note.trim()).into()),
        Suffix::Status => Ok(reply.status.to_string().into()),
        Suffix::Statuses => {
            let statuses = reply.statuses.as_deref().unwrap_or(std::slice::from_ref(&reply.status));
            Ok(serde_json::Value::from(statuses).to_string().into())
        }
        Suffix::Json(path) => field(text()?, path, moustache),
        Suffix::Unknown(_) => Err(format!("{moustache}: a result has no such suffix")),
    }
}

fn field(text: &str, path: &[String], moustache: &Moustache) -> Result<Value, String> {
    json::field(text, path).map(Value::from).map_err(|why| format!("{moustache}: {why}"))
}
