//! What a node remembers, and the end of a wake: its new state, its receipt and its subscribers'
//! wakes are one record. Marks are the memory, and the files under `state/` are written from them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::contract::reactor::{Feed, Reaction, WORLD_MODEL, Work, fingerprint, judged};
use crate::contract::standing::ATOMIC;
use crate::contract::{Fault, Writing};
use crate::engine::draft::Draft;
use crate::model::wake::{self, Cause};
use crate::model::{
    Args, AskKind, Call, Caller, Chirp, EntityName, Frame, FrameId, GardenPath, HopKind, folder,
};

pub type Texts = IndexMap<String, String>;
type Fingerprints = BTreeMap<String, String>;

/// The names of a node's marks.
const HEAD: &str = "receipt";
pub const STATE: &str = "state";
pub const GIVEN: &str = "given";

/// The end of a node's chain of receipts.
#[derive(Default, Serialize, Deserialize)]
pub struct Head {
    hash: Option<String>,
    /// That of the ticket from which its state was made.
    pub basis: String,
    pub fingerprints: Fingerprints,
    /// The last wake that may have had others merged into it.
    pub frame: Option<FrameId>,
}

/// What a wake set out from.
#[derive(Default, Serialize, Deserialize)]
pub struct Ticket {
    source: String,
    /// Its own, and those of the wakes that were merged into it.
    pub causes: Vec<String>,
    pub inputs: Fingerprints,
    /// One fingerprint for the contract and all inputs but the events.
    pub basis: String,
}

impl Ticket {
    pub fn new(cause: Cause) -> Self {
        let source = match cause {
            Cause::Input | Cause::Relayed | Cause::Consumer => "input",
            Cause::Clock => "self",
            Cause::Post | Cause::Caller => "external",
        };
        Self { source: source.into(), causes: vec![cause.word().into()], ..Self::default() }
    }

    pub fn merge(&mut self, cause: Cause) {
        self.causes.push(cause.word().into());
    }
}

pub enum Status<'a> {
    Skipped,
    /// With the facets that changed.
    Rendered(&'a BTreeSet<String>),
    Failed(&'a Fault),
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("texts and lists of them are always JSON")
}

fn fingerprints(reaction: &Reaction, state: &Texts) -> Fingerprints {
    let (mut all, mut material) = (Fingerprints::new(), Fingerprints::new());
    for (name, text) in state {
        let part = reaction.parts.iter().find(|part| part.name == *name);
        let immaterial = part.map_or(&[][..], |part| &part.immaterial);
        let own = fingerprint::of(text, immaterial);
        material.extend((!immaterial.contains(name)).then(|| (name.clone(), own.clone())));
        all.insert(name.clone(), own);
    }
    all.insert(ATOMIC.into(), fingerprint::of(&json(&material), &[]));
    all
}

impl Draft<'_> {
    fn recall<T: DeserializeOwned + Default>(&self, node: &EntityName, mark: &str) -> T {
        let json = self.engine.state.mark(node, mark);
        json.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }

    pub(super) fn head(&self, node: &EntityName) -> Head {
        self.recall(node, HEAD)
    }

    pub(super) fn remembered(&self, node: &EntityName, mark: &str) -> Texts {
        self.recall(node, mark)
    }

    pub(super) fn remember(&mut self, node: &EntityName, mark: &str, value: &impl Serialize) {
        let value = json(value);
        if self.engine.state.mark(node, mark) != Some(&value) {
            self.mark(node, mark.into(), value);
        }
    }

    /// Empty if its producer has no state yet.
    pub(super) fn fed(&self, Feed { producer, facet, .. }: &Feed) -> String {
        let mut state = self.remembered(producer, STATE);
        match facet.as_str() {
            ATOMIC if state.len() > 1 => json(&state),
            ATOMIC => state.into_values().collect(),
            part => state.swap_remove(part).unwrap_or_default(),
        }
    }

    pub(super) fn end_wake(
        &mut self,
        frame: &Frame,
        reaction: &Reaction,
        end: &Result<Texts, Fault>,
    ) {
        let ticket = self.argument(&frame.call, wake::TICKET);
        let (ticket, id) = (serde_json::from_str(&ticket).unwrap_or_default(), Some(frame.id));
        match end {
            Ok(state) => self.commit(reaction, &ticket, state, (&frame.call, &frame.caller), id),
            Err(fault) => {
                self.file_receipt(
                    reaction,
                    &ticket,
                    Status::Failed(fault),
                    self.head(&reaction.node),
                    id,
                );
            }
        }
    }

    pub(super) fn commit(
        &mut self,
        reaction: &Reaction,
        ticket: &Ticket,
        state: &Texts,
        (call, caller): (&Call, &Caller),
        frame: Option<FrameId>,
    ) {
        let (node, mut head) = (&reaction.node, self.head(&reaction.node));
        let former = std::mem::replace(&mut head.fingerprints, fingerprints(reaction, state));
        let names = former.keys().chain(head.fingerprints.keys());
        let changed: BTreeSet<_> =
            names.filter(|it| former.get(*it) != head.fingerprints.get(*it)).cloned().collect();
        head.basis.clone_from(&ticket.basis);
        self.remember(node, STATE, state);
        let files = state.iter().map(|(name, text)| {
            let path = format!("{}/{WORLD_MODEL}/{node}/{name}.md", folder::STATE);
            Writing::Write(GardenPath::new(&path), text.clone())
        });
        self.write(files.collect());
        self.file_receipt(reaction, ticket, Status::Rendered(&changed), head, frame);
        if matches!(reaction.work, Work::Judged { .. })
            && changed.contains(judged::PRESSURE)
            && state.get(judged::STATUS).is_some_and(|status| status == judged::BLOCKED)
        {
            let text = format!("The judge finds {node} blocked: it needs a person.");
            self.ask(
                node,
                text.into(),
                AskKind::Notice { channel: judged::BLOCKED.into(), suggests: None },
            );
            self.note(node, HopKind::Notice);
        }

        let is_relay = reaction.work == Work::Relay;
        let due = match is_relay {
            true => HashSet::new(),
            false => self.woken_by(&self.argument(call, wake::FOR)),
        };
        for it in reaction.subscribers.iter().filter(|it| !due.contains(&it.node)) {
            if is_relay && it.takes_every_event || it.facets.iter().any(|it| changed.contains(it)) {
                let cause = if is_relay { Cause::Relayed } else { Cause::Input };
                let mut args = Args::from([(wake::CAUSE.into(), cause.word().into())]);
                let event = call.args.get(wake::EVENT).filter(|_| is_relay);
                args.extend(event.map(|event| (wake::EVENT.into(), event.clone())));
                let call = Call { method: wake::METHOD.into(), args };
                self.send_wake(reaction, Chirp { entity: it.node.clone(), call }, caller);
            }
        }
    }

    /// The nodes that this one's `run` wakes itself, each once its producers are done.
    fn woken_by(&self, node: &str) -> HashSet<EntityName> {
        let (mut reached, mut next) = (HashSet::new(), vec![EntityName::new(node)]);
        while let Some(name) = next.pop() {
            let entity = self.engine.garden.entities.get(&name).filter(|_| reached.insert(name));
            next.extend(
                entity.iter().flat_map(|it| &it.contract).flat_map(|it| it.callees.clone()),
            );
        }
        reached
    }

    pub(super) fn file_receipt(
        &mut self,
        reaction: &Reaction,
        ticket: &Ticket,
        status: Status,
        mut head: Head,
        frame: Option<FrameId>,
    ) {
        let (status, difference) = match status {
            Status::Skipped => ("skipped", json!({ "changed": [] })),
            Status::Rendered(changed) => ("rendered", json!({ "changed": changed })),
            Status::Failed(fault) => ("failed", json!({ "changed": [], "error": fault.name })),
        };
        let mut receipt = json!({
            "node": reaction.node,
            "contract_fingerprint": reaction.fingerprint,
            "wake": { "source": ticket.source, "refs": ticket.causes },
            "input_fingerprints": ticket.inputs,
            "fingerprints": head.fingerprints,
            "semantic_diff": difference,
            "prev": head.hash,
            "status": status,
            "cost": { "run": self.run.id, "so_far": self.total().and_then(|total| total.spent) },
            "sig": null,
            "at": self.now,
        });
        head.hash = Some(fingerprint::of(&receipt.to_string(), &[]));
        head.frame = frame.or(head.frame);
        receipt["content_hash"] = json!(head.hash);
        let file = format!("{}/receipts/{}.jsonl", folder::STATE, reaction.node);
        self.write(vec![Writing::Append(GardenPath::new(&file), format!("{receipt}\n"))]);
        self.remember(&reaction.node, HEAD, &head);
    }
}
