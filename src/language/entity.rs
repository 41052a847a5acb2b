//! An entity's methods, and the messages that it accepts.

use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use unicode_normalization::UnicodeNormalization;

use super::scope::RUN;
use super::signature::Signature;
use super::spelling::{listed, quoted};
use super::{Fault, Method, Names, Settings, Template};
use crate::model::{Animator, Args, Call, Diagnostic, EntityName, MethodText, Place, fold};

pub const RECEIVE: &str = "receive";

/// The methods that every entity has, unless it defines its own.
static BUILT_IN: LazyLock<[(Target, Signature); 2]> = LazyLock::new(|| {
    [
        (Target::Receive, Signature::new(RECEIVE, &["channel", "text"])),
        (Target::Fail, Signature::new("fail", &["text"])),
    ]
});

#[derive(Debug)]
pub struct Entity {
    pub name: EntityName,
    /// With those that it inherits, and `me`.
    pub casts: Args,
    pub settings: Settings,
    /// By folded name. Triggers are here too, under their titles.
    pub methods: IndexMap<String, Arc<Method>>,
    /// The errors in its own files and the configs above it. With any, it holds its messages.
    pub problems: Vec<Diagnostic>,
    /// Those that read its segments, agents first, or else the ones that it lists.
    pub animators: Vec<Animator>,
    /// Whether any of its segments could start an agent.
    pub has_agents: bool,
    /// Set if its methods were generated from one.
    pub contract: Option<super::Contract>,
    pub(super) description: Template,
    /// Whether `--animate` chose its animators, which no segment may then change.
    pub(super) is_swapped: bool,
}

#[derive(Clone, Debug)]
pub enum Target {
    Method(Arc<Method>),
    Receive,
    Fail,
}

impl Entity {
    /// The call as the signature spells and orders it, with its defaults.
    pub fn accept(&self, call: &Call) -> Result<(Target, Call), String> {
        let (target, signature) =
            self.find(&call.method, Place::START).map_err(|fault| fault.reason())?;
        let args: Args =
            call.args.iter().map(|(name, value)| (name.nfc().collect(), value.clone())).collect();
        let given = args.keys().map(|name| (name.as_str(), Place::START)).collect();
        let faults = signature.mismatches(&given, Place::START);
        if !faults.is_empty() {
            return Err(faults.iter().map(Fault::reason).collect::<Vec<_>>().join("; "));
        }
        let target = match target {
            Target::Method(method) => Target::Method(self.in_full(method)?),
            built_in => built_in,
        };
        Ok((target, Call { method: signature.name.clone(), args: signature.complete(&args) }))
    }

    /// The name and parameters of each method that a message can call.
    pub fn signatures(&self) -> Vec<(String, Vec<String>)> {
        let parameters = |signature: &Signature| signature.parameters.keys().cloned().collect();
        self.callable().map(|signature| (signature.name.clone(), parameters(signature))).collect()
    }

    /// The text around its methods, with its moustaches as they are.
    pub fn prose(&self) -> String {
        self.description.fill_or_keep(|_| None).relative().into_owned()
    }

    /// Parses a stored method again. A cast that has gone since fails only a segment that needs it.
    pub fn pinned(&self, text: Arc<MethodText>) -> Result<Method, String> {
        let parsed = Method::parse(&text, &mut self.names()).map(|parsed| parsed.method);
        parsed.ok_or_else(|| {
            format!("the text kept from {}:{} is not a method", text.file, text.line)
        })
    }

    /// Why a budget cannot hold this agent, which may be named in none of the garden's files.
    pub fn unpriced(&self, budget: &str, agent: &Animator) -> String {
        let chosen = match self.is_swapped && self.settings.animators.contains(agent) {
            true => format!(", which `--animate` chose for {},", self.name),
            false => String::new(),
        };
        format!("{budget} is in dollars, and `{agent}`{chosen} reports none")
    }

    pub(super) fn names(&self) -> Names {
        let casts = self.casts.keys().cloned().chain([RUN.to_owned()]).collect();
        Names { casts, ..Names::default() }
    }

    fn callable(&self) -> impl Iterator<Item = &Signature> {
        let own = self.methods.values().filter(|method| method.trigger.is_none());
        let built_in = BUILT_IN.iter().map(|(_, signature)| signature);
        own.map(|method| &method.signature)
            .chain(built_in.filter(|signature| !self.methods.contains_key(&signature.name)))
    }

    pub(super) fn target(&self, name: &str) -> Option<(Target, &Signature)> {
        let name = fold(name);
        match self.methods.get(&name) {
            Some(method) => Some((Target::Method(method.clone()), &method.signature)),
            None => BUILT_IN
                .iter()
                .find(|(_, signature)| signature.name == name)
                .map(|(target, signature)| (target.clone(), signature)),
        }
    }

    pub(super) fn find(&self, name: &str, place: Place) -> Result<(Target, &Signature), Fault> {
        self.target(name).ok_or_else(|| {
            let names = || self.callable().map(|signature| signature.name.as_str());
            Fault::new(place, format!("`{}` has no method {}", self.name, quoted(name)))
                .respell(name, names())
                .or_suggest(format!("its methods are {}", listed(names())))
        })
    }
}
