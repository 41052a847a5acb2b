//! A frame's machine, and the calls that it waits for. Never stored.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{UNNAMED, key_of};
use crate::contract::{CallKey, Fault, Machine, Plan, Request, Returned, Turn, Writing};
use crate::engine::Engine;
use crate::language::Method;
use crate::model::{Frame, Reply, Return, folder, limit};

pub struct Conductor {
    pub plan: Arc<Plan>,
    machine: Machine,
    open: IndexMap<CallKey, Request>,
    given: usize,
    next_order: u64,
    /// The turn in which it ended while it was being rebuilt.
    last: Option<Turn>,
}

impl Conductor {
    /// One that has taken no turn. `method` holds the frame's plan.
    pub fn new(engine: &Engine, frame: &Frame, method: &Method) -> Result<Self, String> {
        let text = method.segments.first().and_then(|segment| segment.plan.as_deref());
        let (text, conducted) = text.zip(frame.conducted.as_ref()).ok_or("its plan is gone")?;
        let plan: Arc<Plan> = serde_json::from_str(text)
            .map_err(|why| format!("the plan in which it began cannot be read: {why}"))?;
        let inputs = plan.inputs.iter().filter_map(|port| {
            let text = frame.call.args.get(&port.name)?.resolve(&engine.root);
            let is_absent = text.is_empty() && (port.is_optional || port.default.is_some());
            (!is_absent).then(|| (port.name.clone(), text.into_owned()))
        });
        let machine =
            Machine::new(plan.clone(), conducted.folder.clone(), inputs.collect(), conducted.began);
        Ok(Self { plan, machine, open: IndexMap::new(), given: 0, next_order: 0, last: None })
    }

    /// As it was after these returns. What it did on the way has been done.
    pub fn rebuild<'a>(
        engine: &Engine,
        frame: &Frame,
        method: &Method,
        returns: impl Iterator<Item = &'a Arc<Return>>,
    ) -> Result<Self, String> {
        let mut conductor = Self::new(engine, frame, method)?;
        let mut returns: Vec<_> = returns.collect();
        returns.sort_by_key(|returned| returned.arrival.map(|arrival| arrival.order));
        for returned in [None].into_iter().chain(returns.into_iter().map(Some)) {
            returned.into_iter().for_each(|returned| conductor.give(returned));
            let turn = conductor.turn();
            conductor.last = Some(turn).filter(|turn| turn.end.is_some()).or(conductor.last.take());
        }
        Ok(conductor)
    }

    pub fn give(&mut self, Return { to, reply, arrival, .. }: &Return) {
        let (key, arrival) = (key_of(*to), arrival.unwrap_or_default());
        self.open.swap_remove(&key);
        (self.given, self.next_order) = (self.given + 1, arrival.order + 1);
        self.machine.give(Returned { key, at: arrival.at, reply: outcome(reply, key) });
    }

    pub fn turn(&mut self) -> Turn {
        if self.last.is_some() {
            return self.ending();
        }
        let turn = self.machine.turn();
        turn.cancelled.iter().for_each(|key| drop(self.open.swap_remove(key)));
        self.open.extend(turn.requests.iter().map(|request| (request.key, request.clone())));
        turn
    }

    /// The end that it came to while it was rebuilt, with its files and the log's closing line.
    pub fn ending(&mut self) -> Turn {
        let Turn { mut writings, end, .. } = self.last.take().unwrap_or_default();
        for writing in &mut writings {
            if let Writing::Append(_, text) = writing {
                *text = text.split_inclusive('\n').filter(|line| line.starts_with("---")).collect();
            }
        }
        Turn { writings, end, ..Turn::default() }
    }

    pub fn open(&self) -> &IndexMap<CallKey, Request> {
        &self.open
    }

    pub fn given(&self) -> usize {
        self.given
    }

    pub fn next_order(&self) -> u64 {
        self.next_order
    }
}

fn outcome(reply: &Reply, key: CallKey) -> Result<String, Fault> {
    let fault = |name: &str, message: &str| {
        Err(Fault { name: name.into(), message: message.into(), culprits: vec![key] })
    };
    let text = reply.choice.as_deref().or(reply.text.as_deref());
    match (reply.status, text) {
        (0, Some(text)) => Ok(text.trim().into()),
        (0, None) => {
            let most = limit::MESSAGE_BYTES >> 20;
            fault("too-large", &format!("its reply is over the limit of {most} MiB"))
        }
        _ => match (text.and_then(folder::named_error), &reply.failure) {
            (Some((name, message)), _) => fault(name, message),
            (None, Some(failure)) => fault(UNNAMED, &failure.reason),
            (None, None) => fault(UNNAMED, text.unwrap_or_default()),
        },
    }
}

impl Engine {
    pub(super) fn method_of(&self, frame: &Frame) -> Result<Arc<Method>, String> {
        let entity = self.garden.entities.get(&frame.entity);
        let entity = entity.ok_or_else(|| format!("{} is gone", frame.entity))?;
        self.method(entity, &frame.call.method, frame.resume.text)
    }
}
