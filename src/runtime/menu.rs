//! Serves a program that calls methods for a person.

use super::{Runtime, views};
use crate::contract::lower::name::RUN;
use crate::language::{Entity, Face, Method};
use crate::model::{ActivationId, AskKind, Chirp, clip};
use crate::protocol::{Callee, MenuView, MethodView, Parameter, RunView, Sent, Standing};
use crate::store;

const METHOD_PROSE: usize = 1000;
const OTHER_PROSE: usize = 300;

impl Runtime {
    pub(super) fn menu(&self, known: Option<u64>) -> Option<MenuView> {
        let edition = Some(self.programs.edition).filter(|&edition| Some(edition) != known)?;
        let entities = self.engine.garden().entities.values().map(|entity| callee(entity));
        Some(MenuView { edition, entities: entities.collect() })
    }

    pub(super) fn offer(
        &mut self,
        Chirp { entity, call }: Chirp,
        caller: Option<ActivationId>,
    ) -> Result<Sent, String> {
        let chirp = self.engine.address(None, entity.as_str(), call)?;
        if let Some(problem) = views::problems(&self.engine, &chirp.entity).first() {
            return Err(format!("{entity} is broken, and `garden check` says more: {problem}"));
        }
        if let Some(notice) = self.engine.state().suggesting(&chirp) {
            return Err(format!(
                "notice {} leaves it to a person whether to send this message",
                notice.id.short()
            ));
        }
        self.pause_if_wary();
        // Sending would count as the user's first use.
        if self.is_untried || self.paused && !store::is_trusted(self.engine.root()) {
            return Err("this garden is paused, and its user has never run it; \
                a person must start it first, with `garden run` or in the console"
                .into());
        }
        self.send(chirp, None, caller)
    }

    pub(super) fn outlook(&self, typed: &str) -> Result<RunView, String> {
        let (engine, run) = (&self.engine, self.find_run(typed)?);
        let rest = || self.rest(Some(run)).map_err(self.unreadable());
        let steps = engine.running().values().filter(|step| step.message.run == run);
        let active: Vec<_> = steps.map(|step| views::active(engine, step)).collect();
        // An agent that asks permission is running, and waits for a person all the same.
        let asks_leave =
            || engine.state().asks_of(run).any(|it| matches!(it.kind, AskKind::Permission { .. }));
        let standing = if !engine.is_busy_with(run) || asks_leave() {
            Standing::AtRest(rest()?)
        } else if self.paused && active.is_empty() {
            Standing::Paused
        } else if let Some(message) = engine.sleeper(run) {
            Standing::Sleeping(views::waiting(engine, message, false).into(), rest()?)
        } else {
            Standing::Working(active)
        };
        Ok(RunView { run, standing })
    }
}

fn callee(entity: &Entity) -> Callee {
    let methods = match &entity.contract {
        Some(contract) => {
            let run = entity.methods.get(RUN).zip(contract.face.as_ref());
            run.map(|(run, face)| method(run, Some(face))).into_iter().collect()
        }
        None => {
            let own = entity.methods.values().filter(|method| method.trigger.is_none());
            own.map(|it| method(it, None)).collect()
        }
    };
    let prose = entity.prose();
    let prose: Vec<_> = prose.lines().filter(|line| !line.starts_with('#')).collect();
    Callee {
        entity: entity.name.clone(),
        prose: clip(prose.join("\n").trim(), OTHER_PROSE),
        methods,
        problem: entity.problems.first().map(ToString::to_string),
    }
}

fn method(method: &Method, face: Option<&Face>) -> MethodView {
    let parameter = |(name, _): (&str, _)| Parameter {
        name: name.into(),
        prose: clip(face.and_then(|it| it.inputs.get(name)).map_or("", |it| it), OTHER_PROSE),
        default: method.default_of(name).map(|value| value.relative().into()),
    };
    let prose = face.map_or_else(|| method.prose(), |face| face.description.clone());
    let outputs = face.iter().flat_map(|face| &face.outputs);
    MethodView {
        name: method.name.clone(),
        prose: clip(prose.trim(), METHOD_PROSE),
        parameters: method.parameters().map(parameter).collect(),
        outputs: outputs.map(|(name, prose)| (name.clone(), clip(prose, OTHER_PROSE))).collect(),
    }
}
