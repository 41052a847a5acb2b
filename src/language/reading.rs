//! Decides which animator reads a segment, and what it finds there.

use std::sync::Arc;

use super::code::{Code, Dialect};
use super::passage::Passage;
use super::setting::Key;
use super::{Agent, Fault, Moustache, Origin, OwnAnimator, Segment, Settings, Suffix, Template};
use crate::model::{Animator, Bindings, Place, fold};

/// What an animator finds in a segment.
#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    Code(Arc<Code>),
    /// Insets for an animator of the garden's own. `text`, filled in, is its standard input.
    Piped {
        reader: OwnAnimator,
        text: Template,
    },
    Agent(Agent),
    Human,
    Nobody,
}

impl Reading {
    pub fn animator(&self) -> Animator {
        match self {
            Self::Code(code) if code.dialect == Dialect::Python => Animator::Python,
            Self::Code(_) => Animator::Shell,
            Self::Piped { reader, .. } => Animator::Own(reader.name[..].into()),
            Self::Agent(agent) => agent.animator(),
            Self::Human => Animator::Human,
            Self::Nobody => Animator::None,
        }
    }
}

/// What one animator would make of a segment.
struct Find<'a> {
    reading: Reading,
    /// Where its first inset is, if it reads only insets.
    inset: Option<Place>,
    faults: &'a [Fault],
}

impl Segment {
    pub fn reading(&self, settings: &Settings) -> Result<Reading, String> {
        self.read(settings)
            .map_err(|faults| faults.iter().map(Fault::to_string).collect::<Vec<_>>().join("\n"))
    }

    pub(super) fn read(&self, settings: &Settings) -> Result<Reading, Vec<Fault>> {
        let finds: Vec<Find> =
            settings.animators.iter().filter_map(|one| self.find(one, settings)).collect();
        let mut insets = finds.iter().filter_map(|find| Some((find.inset?, &find.reading)));
        if let Some((first, one)) = insets.next()
            && let Some((second, other)) = insets.find(|(place, _)| *place != first)
        {
            let (one, other) = (one.animator(), other.animator());
            let why = format!("this segment has both {one} and {other} insets");
            let fault = Fault::new(first.max(second), why);
            return Err(vec![
                fault.suggest("only one would run: keep one, or set `animator` to it"),
            ]);
        }
        let reading = match finds.into_iter().next() {
            Some(Find { faults: [], reading, .. }) => reading,
            Some(Find { faults, .. }) => return Err(faults.to_vec()),
            None => Reading::Nobody,
        };
        self.skipped(&reading, settings).map_or(Ok(reading), |fault| Err(vec![fault]))
    }

    fn find(&self, animator: &Animator, settings: &Settings) -> Option<Find<'_>> {
        let whole = |reading| Find { reading, inset: None, faults: &[] };
        let agent = match animator {
            Animator::Human => return self.prose().next().map(|_| whole(Reading::Human)),
            Animator::Claude => Agent::Claude,
            Animator::Codex => Agent::Codex,
            Animator::Gemini => Agent::Gemini,
            Animator::Opencode => Agent::Opencode,
            Animator::Own(name) => {
                let own = settings.own_animators.get(&fold(name))?;
                if let Some(language) = &own.reads {
                    let (place, text) = self.insets_in(language)?;
                    let reading = Reading::Piped { reader: own.clone(), text };
                    return Some(Find { inset: Some(place), ..whole(reading) });
                }
                let (name, command) = (own.name.clone(), own.command.clone());
                Agent::Own { name, command, protocol: own.protocol }
            }
            _ => {
                let program = self.programs.iter().find(|it| it.animator == *animator)?;
                let reading = Reading::Code(program.code.clone());
                return Some(Find { reading, inset: Some(program.place), faults: &program.faults });
            }
        };
        (!self.passages.is_empty()).then(|| whole(Reading::Agent(agent)))
    }

    fn insets_in(&self, language: &str) -> Option<(Place, Template)> {
        let is_wanted = |passage: &&Passage| passage.language.as_deref() == Some(language);
        let insets = || self.passages.iter().filter(is_wanted);
        let mut text = Template::default();
        for inset in insets() {
            text.extend(inset.template.0.clone());
            text.push_text("\n");
        }
        Some((insets().next()?.place, text))
    }

    /// A demand of the segment that nobody would meet.
    fn skipped(&self, reading: &Reading, settings: &Settings) -> Option<Fault> {
        let own = |key| self.setting(key).map(|setting| setting.name.place);
        if let Some(place) = own(Key::About).filter(|_| !settings.about.is_empty())
            && *reading != Reading::Human
        {
            let fault = Fault::new(place, "this segment has `about`, but no person animates it");
            return Some(fault.suggest("ask a question in prose, and set `animator: human`"));
        }
        if *reading != Reading::Nobody {
            None
        } else if !settings.choices.is_empty() {
            let place =
                own(Key::Choices).unwrap_or(Place { line: self.lines.start, ..Place::START });
            let fault = Fault::new(place, "this segment has `choices`, but no animator reads it");
            Some(fault.suggest("add code, or a question and the setting `animator: human`"))
        } else {
            let why = "this segment has a gate, but no animator reads it";
            let fault = Fault::new(self.gates.first()?.place, why);
            Some(fault.suggest("put it with the work that it checks, or set `animator`"))
        }
    }

    /// Whether the status of the call just before this segment, which has this `as` name, appears
    /// in what `reading` reads or in the segment's statements.
    pub fn heeds(&self, reading: &Reading, result: Option<&str>) -> bool {
        let is_status = |moustache: &Moustache| {
            let name = moustache.name.as_str();
            moustache.origin == Origin::Method
                && match moustache.suffix {
                    Suffix::Status | Suffix::Statuses => {
                        name == Bindings::REPLY || Some(name) == result
                    }
                    _ => name == Bindings::STATUS && self.status_is_replys,
                }
        };
        let is_read = match reading {
            Reading::Code(code) => code.holes.iter().any(is_status),
            Reading::Piped { text, .. } => text.moustaches().any(is_status),
            Reading::Agent(_) => {
                self.passages.iter().flat_map(|it| it.template.moustaches()).any(is_status)
            }
            Reading::Human => self.prose().flat_map(Template::moustaches).any(is_status),
            Reading::Nobody => false,
        };
        let operands = self.statements().flat_map(|s| s.outer_operands().chain(s.inner_operands()));
        is_read || operands.flat_map(|operand| operand.template.moustaches()).any(is_status)
    }
}
