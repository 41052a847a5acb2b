//! The line on which a chirp is typed, with its completions and its history.

use ratatui_textarea::{TextArea, WrapMode};

use super::{editor, editor_of};
use crate::console::actions::Way;
use crate::model::{AskId, EntityName, fold};
use crate::protocol::request::Typed;
use crate::protocol::{EntityView, Signature};

pub struct Prompt {
    pub editor: TextArea<'static>,
    pub refusal: Option<String>,
    /// Which completion the tab key takes.
    pub highlighted: usize,
    /// The notice whose chirp this began as.
    pub supersedes: Option<AskId>,
    sent: Vec<String>,
    /// How far back in `sent` the line is, and what had been typed before going there.
    recalled: Option<(usize, String)>,
}

impl Default for Prompt {
    fn default() -> Self {
        let editor = editor(WrapMode::None);
        Self {
            editor,
            refusal: None,
            highlighted: 0,
            supersedes: None,
            sent: Vec::new(),
            recalled: None,
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Completion {
    pub name: String,
    pub about: String,
    /// The whole line, once this is taken.
    pub line: String,
}

impl Prompt {
    pub fn line(&self) -> &str {
        self.editor.lines().first().map_or("", String::as_str)
    }

    pub fn set(&mut self, line: &str) {
        self.editor = editor_of(line, WrapMode::None);
        self.edited();
    }

    pub fn edited(&mut self) {
        // Some keys of the editor break the line.
        if self.editor.lines().len() > 1 {
            self.editor = editor_of(&self.editor.lines().concat(), WrapMode::None);
        }
        (self.refusal, self.highlighted) = (None, 0);
    }

    pub fn recall(&mut self, way: Way) {
        let (back, typed) = self.recalled.take().unwrap_or_else(|| (0, self.line().into()));
        let back = match way {
            Way::Previous => (back + 1).min(self.sent.len()),
            Way::Next => back.saturating_sub(1),
        };
        let line = self.sent.get(self.sent.len() - back).unwrap_or(&typed).clone();
        self.set(&line);
        self.recalled = (back > 0).then_some((back, typed));
    }

    pub fn accepted(&mut self) {
        let line = self.line().to_owned();
        self.sent.retain(|earlier| *earlier != line);
        self.sent.push(line);
        self.recalled = None;
        self.set("");
    }

    pub fn typed(&self) -> Option<Typed> {
        let (entity, statement) = split(self.line().trim())?;
        Some(Typed { entity: entity.into(), statement: statement.into(), args: Vec::new() })
    }

    pub fn completions(&self, entities: &[EntityView]) -> Vec<Completion> {
        completions(self.line().trim_start(), entities)
    }
}

/// The entity, and the statement from its `do`.
fn split(line: &str) -> Option<(&str, &str)> {
    let at = line.to_ascii_lowercase().find(" do ")?;
    Some((line[..at].trim().trim_matches(['"', '“', '”']), &line[at + 1..]))
}

fn is_named(entity: &EntityName, name: &str) -> bool {
    [entity.as_str(), entity.leaf()].iter().any(|form| fold(form) == fold(name))
}

/// The offers whose names have `word`, which is the end of the line. Only those are described: with
/// a word about each, and what follows it.
fn matching<N: AsRef<str>, T>(
    (line, word): (&str, &str),
    offers: impl Iterator<Item = (N, T)>,
    describe: impl Fn(T) -> (String, String),
) -> Vec<Completion> {
    let (before, word) = (&line[..line.len() - word.len()], fold(word.trim_end()));
    let found = offers.filter_map(|offer| Some((fold(offer.0.as_ref()).find(&word)?, offer)));
    let mut found: Vec<_> = found.collect();
    found.sort_by_key(|(found_at, _)| *found_at > 0);
    let complete = |(_, (name, offer)): (_, (N, T))| {
        let (name, (about, after)) = (name.as_ref(), describe(offer));
        Completion { line: [before, name, &after].concat(), name: name.into(), about }
    };
    found.into_iter().map(complete).collect()
}

fn completions(line: &str, entities: &[EntityView]) -> Vec<Completion> {
    let Some((entity, statement)) = split(line) else {
        let offers = entities.iter().map(|view| (view.entity.as_str(), view));
        return matching((line, line), offers, |view| {
            let methods: Vec<_> = view.methods.iter().map(|method| &*method.method).collect();
            (methods.join(", "), " do ".into())
        });
    };
    let view = entities.iter().find(|view| is_named(&view.entity, entity));
    let methods = view.map_or(&[][..], |view| &view.methods);
    let call = statement["do ".len()..].trim_start();
    let Some((method, rest)) = call.split_once(' ') else {
        let offers = methods.iter().map(|Signature { method, params }| (method, params));
        return matching((line, call), offers, |params| {
            let after = params.first().map(|first| format!(" with {first} = "));
            (params.join(", "), after.unwrap_or_default())
        });
    };
    let signature = methods.iter().find(|signature| fold(&signature.method) == fold(method));
    let (lead, given) = match rest.trim_start().strip_prefix("with ") {
        Some(given) => ("", given),
        None if rest.trim().is_empty() => ("with ", ""),
        None => return Vec::new(),
    };
    let named: Vec<_> =
        given.split(',').filter_map(|arg| Some(arg.split_once('=')?.0.trim())).collect();
    let params = signature.iter().flat_map(|signature| &signature.params);
    let offers = params.filter(|param| !named.contains(&param.as_str()));
    let word = given.rsplit(',').next().unwrap_or_default().trim_start();
    let offers = offers.map(|param| (format!("{lead}{param}"), ()));
    matching((line, word), offers, |()| (String::new(), " = ".into()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::EntityState;

    #[test]
    fn completes_the_entity_then_the_method_then_each_parameter() {
        let params = vec!["order".into(), "report".into()];
        let entities = [EntityView {
            entity: EntityName::new("team/planner"),
            state: EntityState::Passive,
            hopper: 0,
            animators: Vec::new(),
            methods: vec![Signature { method: "review".into(), params }],
            graph: Vec::new(),
            problems: Vec::new(),
        }];
        let lines =
            |line| completions(line, &entities).into_iter().map(|c| c.line).collect::<Vec<_>>();
        assert_eq!(lines("Plan"), ["team/planner do "]);
        assert_eq!(lines("planner DO re"), ["planner DO review with order = "]);
        assert_eq!(lines("planner do review ").len(), 2);
        assert_eq!(
            lines("planner do review with order = 日本, "),
            ["planner do review with order = 日本, report = "]
        );
        assert!(lines("planner do review with order = r").is_empty());
        assert!(lines("nobody do ").is_empty());
    }

    #[test]
    fn going_through_history_keeps_what_was_typed() {
        let mut prompt = Prompt::default();
        for line in ["one", "two"] {
            prompt.set(line);
            prompt.accepted();
        }
        prompt.set("thr");
        let ways = [Way::Previous, Way::Previous, Way::Previous, Way::Next, Way::Next];
        let seen = ways.map(|way| {
            prompt.recall(way);
            prompt.line().to_owned()
        });
        assert_eq!(seen, ["two", "one", "one", "two", "thr"]);
    }
}
