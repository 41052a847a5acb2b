//! Calls and sessions.

use std::slice;

use super::value::{Fields, Value};
use super::{Flow, Here};
use crate::contract::machine::call::{self, Retry};
use crate::contract::machine::{Texts, evidence};
use crate::contract::script::syntax::{Call, Expression, Path, Property, Retrying, Session};
use crate::contract::{Callee, Fault, Port};
use crate::language::quoted;

/// What a session is told, gathered from its agent and then from its own properties.
#[derive(Default)]
struct Brief {
    paragraphs: Vec<String>,
    context: Vec<(String, String)>,
    model: Option<String>,
}

impl Here<'_> {
    pub(super) async fn call(self, call: &Call) -> Flow {
        let name = &call.target.text;
        let held = self.find(name);
        let callee: &Callee = match (&held, self.script.callees.get(name).map(Vec::as_slice)) {
            (Some(Value::Slot(callee)), _) => callee,
            (_, Some([callee])) => callee,
            _ => {
                return Err(self.misfit(format!("{} does not hold one slot to call", quoted(name))));
            }
        };
        if call.positional.len() > callee.inputs.len() {
            return Err(self.misfit(format!("{} is given too many values", quoted(&callee.name))));
        }
        let names = callee.inputs.iter().map(|port| port.name.clone());
        let positional = names.zip(self.values(&call.positional).await?);
        let mut given = Texts::new();
        for (name, value) in positional.chain(self.fields(&call.named).await?) {
            let may_lack =
                |port: &Port| port.name == name && (port.is_optional || port.default.is_some());
            if !(matches!(value, Value::Null) && callee.inputs.iter().any(may_lack)) {
                given.insert(name, self.text(&value)?);
            }
        }
        let given = call::completed(&callee.name, &callee.inputs, given)
            .map_err(|Fault { name, message, .. }| self.fault(&name, message))?;
        let mut outputs = self.strand.call(callee, given, self.retry(call.retry.as_ref())?).await?;
        Ok(match (callee.outputs.len(), outputs.len()) {
            (0 | 1, 0 | 1) => {
                outputs.pop().map_or(Value::Null, |(name, text)| Value::only_output(name, text))
            }
            _ => {
                let absent = callee.outputs.iter().map(|port| (port.name.clone(), Value::Null));
                let present = outputs.into_iter().map(|(name, text)| (name, text.into()));
                Value::from(absent.chain(present).collect::<Fields>())
            }
        })
    }

    fn retry(self, retrying: Option<&Retrying>) -> Flow<Retry> {
        let Some(Retrying { times, backoff }) = retrying else { return Ok(Retry::NEVER) };
        Ok(Retry { times: self.count(times)?, backoff: *backoff })
    }

    pub(super) async fn session(self, session: &Session) -> Flow {
        let mut brief = Brief::default();
        // In `session review(draft)`, the label is all that says what to do.
        let label = session.label.as_ref().filter(|_| session.agent.is_none());
        let agent = session
            .agent
            .as_ref()
            .or(label)
            .and_then(|name| self.program.agents.get_key_value(&name.text));
        match (agent, label) {
            (Some((_, agent)), _) => {
                Here { scope: self.top, ..self }.tell(&mut brief, &agent.properties).await?
            }
            (None, Some(label)) => brief.paragraphs.push(format!("Your task: {}", label.text)),
            (None, None) => {}
        }
        self.tell(&mut brief, &session.properties).await?;
        let name = session.label.as_ref().or(session.agent.as_ref());
        let request = call::Session {
            name: name.map_or("session", |name| &name.text).into(),
            prompt: brief.paragraphs.join("\n\n") + &evidence::whole(brief.context),
            model: brief.model,
            memory: agent.and_then(|(name, agent)| Some((name.clone(), agent.persistence?))),
        };
        Ok(self.strand.session(request, self.retry(session.retry.as_ref())?).await?.into())
    }

    async fn tell(self, brief: &mut Brief, properties: &[Property]) -> Flow<()> {
        for (key, expression) in properties {
            if key.text == "context" {
                self.gather(&mut brief.context, expression).await?;
                continue;
            }
            match (key.text.as_str(), self.value(expression).await?) {
                (_, Value::Null) => {}
                ("model", model) => brief.model = Some(self.text(&model)?),
                ("skills", skills) => {
                    brief.paragraphs.push(format!("Use these skills: {}", self.phrase(&skills)?))
                }
                ("shape", Value::Object(shape)) => {
                    for (part, value) in &shape.inner {
                        let lead = match part.as_str() {
                            "self" => "Do these yourself",
                            "delegates" => "Leave these to others",
                            _ => "These are prohibited",
                        };
                        brief.paragraphs.push(format!("{lead}: {}", self.phrase(value)?));
                    }
                }
                (_, prompt) => brief.paragraphs.push(self.text(&prompt)?),
            }
        }
        Ok(())
    }

    fn phrase(self, value: &Value) -> Flow<String> {
        let items =
            if let Value::List(items) = value { &items.inner[..] } else { slice::from_ref(value) };
        Ok(items.iter().map(|item| self.text(item)).collect::<Flow<Vec<_>>>()?.join("; "))
    }

    /// Each value goes under the name that the script has for it.
    async fn gather(self, context: &mut Vec<(String, String)>, given: &Expression) -> Flow<()> {
        for item in
            if let Expression::List(items) = given { &items[..] } else { slice::from_ref(given) }
        {
            if let Expression::Object(entries) = item {
                for (name, value) in self.fields(entries).await? {
                    context.push((name, self.text(&value)?));
                }
            } else {
                let name = if let Expression::Path(Path { root, .. }) = item {
                    &root.text
                } else {
                    "context"
                };
                context.push((name.into(), self.text(&self.value(item).await?)?));
            }
        }
        Ok(())
    }
}
