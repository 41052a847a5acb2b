//! The messages that a machine's requests become.

use std::path::{Path, PathBuf};

use crate::contract::lower::name;
use crate::contract::{Errand, Request, Way};
use crate::engine::draft::Draft;
use crate::engine::receive::within_limit;
use crate::language::{Contract, Judge, Method, Settings};
use crate::model::{
    Args, Body, Call, Chirp, EntityName, Frame, GardenPath, HopKind, Message, Persistence, Value,
    folder, wake,
};

impl Draft<'_> {
    pub(super) fn send_errands(&mut self, frame: &Frame, requests: &[Request]) {
        let messages: Vec<_> =
            requests.iter().map(|it| (self.errand(frame, it), it.after)).collect();
        let alike = messages.chunk_by(|(one, after), (next, then)| {
            (&one.entity, &one.call.method, after) == (&next.entity, &next.call.method, then)
        });
        for calls in alike {
            let ((first, after), rides) = (&calls[0], Some(frame.call.method.clone()));
            let hop =
                HopKind::Have { method: first.label(), calls: calls.len(), rides, after: *after };
            self.hop(Some(&frame.entity), &first.entity, hop);
        }
        messages.into_iter().for_each(|(message, after)| self.send(message, after));
    }

    fn errand(&self, frame: &Frame, Request { key, errand, .. }: &Request) -> Message {
        let mut caller = frame.caller_of(key.0 as usize);
        let (mut entity, mut args) = (frame.entity.clone(), Args::new());
        let mut give = |name: &str, value: Value| drop(args.insert(name.into(), value));
        let method = match errand {
            Errand::Call { callee, inputs, folder } => {
                entity = callee.entity.clone();
                inputs.iter().for_each(|(name, text)| give(name, text.as_str().into()));
                caller.folder = Some(folder.clone())
                    .filter(|_| matches!(callee.way, Way::Composite | Way::Standing));
                if callee.way == Way::Service {
                    give(name::WORKSPACE, Value::path(folder.clone()));
                    if let Some(lasting) = self.contract(&entity).and_then(|it| it.persistence) {
                        give(name::NOTES, self.notes(entity.as_str(), lasting, folder));
                    }
                }
                match callee.way {
                    Way::Service => name::WORK,
                    Way::Standing => wake::METHOD,
                    Way::Composite | Way::Method => name::RUN,
                }
            }
            Errand::Session { prompt, model, folder, memory } => {
                give(name::PROMPT, prompt.as_str().into());
                give(name::WORKSPACE, Value::path(folder.clone()));
                model.iter().for_each(|model| give(name::MODEL, model.as_str().into()));
                if let Some((agent, lasting)) = memory {
                    give(name::NOTES, self.notes(agent, *lasting, folder));
                }
                name::SESSION
            }
            Errand::Judge { question, choices } => {
                give(name::QUESTION, question.as_str().into());
                give(name::CHOICES, choices.join("\n").into());
                match (self.contract(&entity).and_then(|it| it.judge.as_ref()), &frame.conducted) {
                    (Some(Judge::Entity(judge)), _) => entity = judge.clone(),
                    (_, Some(own)) => give(name::WORKSPACE, Value::path(own.folder.clone())),
                    (_, None) => {}
                }
                name::JUDGE
            }
        };
        let mut call = Call { method: method.into(), args };
        let body = within_limit(&call).map_or_else(
            |reason| {
                call = call.clipped();
                Body::Unreadable { reason }
            },
            |()| Body::New,
        );
        Message { body, caller, ..self.message(Chirp { entity, call }) }
    }

    fn contract(&self, entity: &EntityName) -> Option<&Contract> {
        self.engine.garden.entities.get(entity)?.contract.as_ref()
    }

    /// The file in which an agent keeps its notes.
    fn notes(&self, agent: &str, lasting: Persistence, workspace: &GardenPath) -> Value {
        let file = format!("agents/{}/memory.md", agent.replace('%', "%25").replace('.', "%2E"));
        let within = |folder: &str| Value::path(GardenPath::new(&format!("{folder}/{file}")));
        let user = self.engine.surroundings.as_ref().and_then(|it| it.user_root());
        match (lasting, user) {
            (Persistence::Run, _) => {
                within(&workspace.as_str().split('/').take(2).collect::<Vec<_>>().join("/"))
            }
            (Persistence::User, Some(user)) => {
                user.join(folder::STATE).join(&file).display().to_string().into()
            }
            (Persistence::Project | Persistence::User, _) => within(folder::STATE),
        }
    }
}

/// Gives a generated method the settings that its arguments stand for.
pub fn adjust(
    settings: &mut Settings,
    contract: &Contract,
    method: &Method,
    args: &Args,
    root: &Path,
) -> Result<(), String> {
    let given = |name| args.get(name).map(|value| value.resolve(root)).filter(|it| !it.is_empty());
    settings.notes = given(name::NOTES).map(|file| PathBuf::from(&*file));
    match (method.name.as_str(), given(name::MODEL)) {
        (name::SESSION, Some(model))
            if model.starts_with('-') || model.contains(char::is_control) =>
        {
            return Err(format!("{model:?} cannot be the name of a model"));
        }
        (name::SESSION, Some(model)) => settings.model = Some(model.into()),
        (name::JUDGE, _) => {
            let choices = given(name::CHOICES).unwrap_or_default();
            settings.choices = choices.lines().map(|choice| choice.trim().into()).collect();
            if let Some(Judge::Animator(judge)) = &contract.judge {
                // The `model` was meant for the contract's own agent.
                settings.model.take_if(|_| !settings.animators.contains(judge));
                settings.animators = vec![judge.clone()];
            }
        }
        _ => {}
    }
    Ok(())
}
