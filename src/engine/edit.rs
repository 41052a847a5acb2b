//! A waiting message as a Do that a person can change, and back again.

use super::Engine;
use super::amend::replacing;
use super::receive::within_limit;
use crate::language::parse_message;
use crate::model::{Body, Call, Chirp, Message, MessageId, Record, Resume, fold};

impl Engine {
    /// With its paths absolute, so that they stay right inside a value that is changed.
    pub fn statement(&self, message: &Message) -> String {
        format!("do {}", message.call.resolved(&self.root))
    }

    pub(super) fn edit(&self, id: MessageId, text: &str) -> Result<Record, String> {
        let (old, statement) = self.unanimated(id).map(|old| (old, self.statement(old)))?;
        if text.trim() == statement {
            return Ok(Record::default());
        }
        let (mut call, shown) = (read(text, old)?, read(&statement, old).ok());
        // A Do cannot spell every value: one that was left alone stays exactly what it was.
        for (name, value) in call.args.iter_mut() {
            if shown.as_ref().and_then(|shown| shown.args.get(name)) == Some(value) {
                *value = old.call.args.get(name).unwrap_or(value).clone();
            }
        }
        let (call, body) = match &old.body {
            Body::Resume(resume) => (self.continuing(old, resume, call)?, old.body.clone()),
            body => {
                let chirp = self.address(None, old.entity.as_str(), call)?;
                let body = if says_the_same(old, &chirp) {
                    body.clone()
                } else {
                    self.body_of(&chirp, Some(&old.entity))
                };
                (chirp.call, body)
            }
        };
        let new = Message { call, body, ..Message::clone(old) };
        if let Some(swap) = &new.swap
            && !self.alternatives(&new).is_ok_and(|able| able.contains(swap))
        {
            return Err(format!("{swap} cannot read {}; take the swap back first", new.title()));
        }
        Ok(replacing(old, new))
    }

    /// Holds the call against the text in which it began.
    fn continuing(&self, old: &Message, resume: &Resume, call: Call) -> Result<Call, String> {
        let Call { method, args } = &old.call;
        if fold(&call.method) != fold(method) {
            return Err(format!("{} has begun, so its method stays `{method}`", old.title()));
        }
        let entity = self.garden.resolve(None, old.entity.as_str())?;
        if entity.methods.get(&fold(method)).is_some_and(|it| it.text.digest == resume.text) {
            return Ok(self.address(None, old.entity.as_str(), call)?.call);
        }
        within_limit(&call)?;
        if call.args.len() != args.len() || args.keys().any(|name| !call.args.contains_key(name)) {
            let names: Vec<_> = args.keys().map(String::as_str).collect();
            return Err(format!(
                "{} began in an earlier text of its method, and takes just these arguments: {}",
                old.title(),
                if names.is_empty() { "none".into() } else { names.join(", ") }
            ));
        }
        Ok(Call { method: method.clone(), args: call.args })
    }
}

/// Whether a notice's suggestion still stands.
fn says_the_same(old: &Message, new: &Chirp) -> bool {
    matches!(old.body, Body::Suggesting(_))
        && old.call.method == new.call.method
        && old.call.args.get("text") == new.call.args.get("text")
}

/// Like a chirp, but the message's own method may be `open+1`, or the title of a trigger.
fn read(text: &str, old: &Message) -> Result<Call, String> {
    let after_own = |name: String| {
        let rest = text.trim_start().strip_prefix("do ")?.strip_prefix(&name)?;
        // A plain name of the same length keeps the columns of errors right.
        (rest.is_empty() || rest.starts_with(char::is_whitespace))
            .then(|| format!("do {}{rest}", "m".repeat(name.chars().count())))
    };
    match [old.label(), old.call.method.clone()].into_iter().find_map(after_own) {
        Some(text) => Ok(Call { method: old.call.method.clone(), ..parse_message(&text)? }),
        None => parse_message(text),
    }
}
