//! The three errands: a call, a session and a question for the judge.

use std::collections::BTreeMap;
use std::time::Duration;

use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::Texts;
use super::log::inert;
use super::strand::{Strand, digest};
use crate::contract::script::syntax::Backoff;
use crate::contract::{CallKey, Callee, Errand, Fault, Persistence, Port, Request, Way};
use crate::language::{listed, quoted, text_of, unfenced};
use crate::model::{Digest, GardenPath};

const LONGEST_WAIT: Duration = Duration::from_secs(300);

#[derive(Clone, Copy)]
pub struct Retry {
    /// How many attempts may follow the first.
    pub times: usize,
    pub backoff: Backoff,
}

impl Retry {
    pub const NEVER: Self = Self { times: 0, backoff: Backoff::None };

    fn wait_before(self, attempt: usize) -> Option<Duration> {
        let earlier = attempt.checked_sub(1)?;
        let seconds = match self.backoff {
            Backoff::None => return None,
            Backoff::Linear => attempt as u64,
            Backoff::Exponential => 1 << earlier.min(16),
        };
        Some(Duration::from_secs(seconds).min(LONGEST_WAIT))
    }
}

pub struct Session {
    /// Names its workspace.
    pub name: String,
    pub prompt: String,
    pub model: Option<String>,
    pub memory: Option<(String, Persistence)>,
}

impl Strand<'_> {
    pub async fn call(&self, callee: &Callee, given: Texts, retry: Retry) -> Result<Texts, Fault> {
        let inputs = completed(&callee.name, &callee.inputs, given)?;
        let sorted: BTreeMap<_, _> = inputs.iter().collect();
        let occasion = self.occasion(("call", &callee.name, &callee.entity, sorted));
        let errand =
            |folder| Errand::Call { callee: callee.clone(), inputs: inputs.clone(), folder };
        self.attempt(&callee.name, occasion, retry, errand, |reply| outputs(callee, reply)).await
    }

    pub async fn session(&self, session: Session, retry: Retry) -> Result<String, Fault> {
        let Session { name, prompt, model, memory } = session;
        let occasion = self.occasion(("session", &name, &prompt, &model));
        let errand = |folder| Errand::Session {
            prompt: prompt.clone(),
            model: model.clone(),
            folder,
            memory: memory.clone(),
        };
        let read = |reply| Ok(Texts::from([("result".into(), reply)]));
        Ok(self.attempt(&name, occasion, retry, errand, read).await?.into_values().collect())
    }

    async fn attempt(
        &self,
        node: &str,
        occasion: Digest,
        retry: Retry,
        errand: impl Fn(GardenPath) -> Errand,
        read: impl Fn(String) -> Result<Texts, Fault>,
    ) -> Result<Texts, Fault> {
        let (mut culprits, mut bindings) = (Vec::new(), None);
        loop {
            let attempt = culprits.len();
            let key = CallKey(digest((occasion.0, attempt)).0);
            let place = self.place(node, key);
            let errand = errand(self.folder.workspace(&place));
            // Whichever attempt succeeds publishes where the first would have.
            let bindings = bindings.get_or_insert(place);
            let request = Request { key, errand, after: retry.wait_before(attempt) };
            match self.folder.exchange.ask(request).await.and_then(&read) {
                Ok(outputs) => {
                    self.folder.publish(bindings, &outputs);
                    self.log(&format!("{} ✓", inert(node)));
                    return Ok(outputs);
                }
                Err(Fault { name, message, .. }) => {
                    self.log(&format!("{} ✗ {}", inert(node), inert(&name)));
                    culprits.push(key);
                    if attempt == retry.times {
                        let message = format!("{} failed: {message}", quoted(node));
                        return Err(Fault { name, message, culprits });
                    }
                }
            }
        }
    }

    /// Which of the choices the judge takes.
    pub async fn judge(&self, question: String, choices: &[&str]) -> Result<usize, Fault> {
        let key = CallKey(self.occasion(("judge", &question, choices)).0);
        let offered = choices.iter().map(|&choice| choice.into()).collect();
        let errand = Errand::Judge { question, choices: offered };
        let reply = self.folder.exchange.ask(Request { key, errand, after: None }).await;
        let chosen = reply.and_then(|reply| {
            let exact = choices.iter().position(|choice| *choice == reply);
            let near = |choice: &&str| choice.trim().eq_ignore_ascii_case(reply.trim());
            exact.or_else(|| choices.iter().position(near)).ok_or_else(|| {
                let choices = listed(choices.iter().copied());
                Fault::plain("no-verdict", format!("{} is not one of {choices}", quoted(&reply)))
            })
        });
        chosen.map_err(|Fault { name, message, .. }| {
            self.log(&format!("[judge] ✗ {}", inert(&name)));
            Fault { name, message: format!("the judge failed: {message}"), culprits: vec![key] }
        })
    }

    pub async fn is_so(&self, question: String) -> Result<bool, Fault> {
        Ok(self.judge(question, &["yes", "no"]).await? == 0)
    }
}

/// The inputs in their declared order, with defaults.
pub fn completed(name: &str, ports: &[Port], mut given: Texts) -> Result<Texts, Fault> {
    let (mut inputs, mut missing) = (Texts::new(), Vec::new());
    for port in ports {
        match given.swap_remove(&port.name).or_else(|| port.default.clone()) {
            Some(text) => drop(inputs.insert(port.name.clone(), text)),
            None if port.is_optional => {}
            None => missing.push(port.name.as_str()),
        }
    }
    if !missing.is_empty() {
        let message = format!("{} was not given {}", quoted(name), listed(missing));
        return Err(Fault::plain("missing-input", message));
    }
    if !given.is_empty() {
        let unknown = listed(given.keys().map(String::as_str));
        return Err(Fault::plain("unknown-input", format!("{} takes no {unknown}", quoted(name))));
    }
    Ok(inputs)
}

fn outputs(callee: &Callee, reply: String) -> Result<Texts, Fault> {
    match (callee.way, &callee.outputs[..]) {
        (Way::Method, []) => return Ok(Texts::from([("result".into(), reply)])),
        (Way::Method, [only]) => return Ok(Texts::from([(only.name.clone(), reply)])),
        _ => {}
    }
    let lacking = |message| Fault::plain("missing-output", message);
    let fields: IndexMap<String, &RawValue> = serde_json::from_str(unfenced(&reply))
        .map_err(|_| lacking(format!("its reply, {}, is not a JSON object", quoted(&reply))))?;
    if callee.outputs.is_empty() {
        return Ok(fields.into_iter().map(|(name, json)| (name, text_of(json))).collect());
    }
    let output = |port: &Port| match fields.get(&port.name) {
        Some(json) => Some(Ok((port.name.clone(), text_of(json)))),
        None if port.is_optional => None,
        None => Some(Err(lacking(format!("it gave no {}", quoted(&port.name))))),
    };
    callee.outputs.iter().filter_map(output).collect()
}
