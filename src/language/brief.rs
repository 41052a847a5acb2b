//! The one text that tells an animator who it is and what it was asked.

use std::ops::Range;

use super::entity::RECEIVE;
use super::passage::{fenced, joined};
use super::{Entity, Gate, Method, Reading, Scope, Segment, Settings, Template, Test, Worktree};
use crate::model::BRIEF_TASK;
use crate::model::{Args, Call, Value};

const OPENING: &str = "\nYou are carrying out one step of a larger program, and nobody is there to \
    answer questions. Your task is under \"This segment\", and what comes before it is background. \
    The program is not yours to change: leave `garden.md`, `entity.md`, `config.md` and the \
    system's own folders as they are.\n";

#[derive(Clone)]
pub struct BriefParts<'a> {
    pub entity: &'a Entity,
    pub method: &'a Method,
    pub segment: usize,
    pub scope: Scope<'a>,
    /// The segment's.
    pub settings: &'a Settings,
    /// The text of `state.md` and the names of the entity's own files.
    pub folder: Option<(&'a str, &'a [String])>,
    /// Why the last attempt failed.
    pub setback: Option<&'a str>,
}

/// Whatever holds a value is fenced, so that no value can pass for a section of the brief.
pub fn brief(parts: &BriefParts) -> String {
    let label = parts.method.label(parts.segment);
    let segment = parts.method.segments.get(parts.segment);
    let is_agent =
        segment.is_some_and(|it| matches!(it.read(parts.settings), Ok(Reading::Agent(_))));
    let opening = if is_agent { OPENING } else { "" };
    let text = format!("# Brief for {}: {label}\n{opening}", parts.entity.name);
    let mut brief = Brief { parts: parts.clone(), is_agent, text };
    brief.background();
    segment.into_iter().for_each(|segment| brief.task(segment));
    // A contract's segment has shown all its arguments.
    if parts.entity.contract.is_none() {
        brief.message(label);
    }
    brief.rules(segment);
    brief.text
}

struct Brief<'a> {
    parts: BriefParts<'a>,
    is_agent: bool,
    text: String,
}

impl Brief<'_> {
    /// A section with an empty body is left out.
    fn section(&mut self, title: &str, lead: &str, language: &str, body: &str) {
        if !body.trim().is_empty() {
            let body = fenced(language, body.trim_matches('\n').into());
            let gap = if lead.is_empty() { "" } else { "\n\n" };
            self.text += &format!("\n## {title}\n\n{lead}{gap}{}\n", body.relative());
        }
    }

    fn resolved(&self, value: &Value) -> String {
        value.resolve(self.parts.scope.root).into_owned()
    }

    fn filled(&self, template: &Template) -> Value {
        template.fill_or_keep(|moustache| self.parts.scope.value(moustache).ok())
    }

    fn background(&mut self) {
        let BriefParts { entity, scope: Scope { casts, .. }, folder, .. } = self.parts;
        let description = self.resolved(&self.filled(&entity.description));
        self.section("The entity", "You act as this entity.", "markdown", &description);
        let casts = casts.iter().map(|(name, value)| (name, self.resolved(value)));
        let casts = format!("{:#}", casts.collect::<serde_json::Value>());
        self.section("Casts", "", "json", &casts);
        if let Some((state, files)) = folder {
            self.section("state.md", "", "markdown", state);
            self.section("Files", "These are in the entity's folder.", "text", &files.join("\n"));
        }
    }

    fn task(&mut self, segment: &Segment) {
        let BriefParts { method, segment: index, settings, setback, .. } = self.parts;
        let earlier = method.text.line..if index == 0 { 0 } else { segment.lines.start };
        let lead = "This is done already. Do not do it again.";
        self.section("Earlier in this method", lead, "markdown", &source(method, earlier));

        let lead = match self.is_agent && !segment.programs.is_empty() {
            true => {
                "Its code has not been run. It shows what is meant: reach that end your own way."
            }
            false => "",
        };
        let filled = segment.passages.iter().map(|it| (it, self.filled(&it.template)));
        self.section(BRIEF_TASK, lead, "markdown", &self.resolved(&joined(filled)));

        let lead = "When you finish, the system makes these checks itself, in the working folder. \
                    If one fails, so does the step, whatever you report.";
        self.section(
            "The gate",
            lead,
            "text",
            &checks(&segment.gate(&self.parts.scope).unwrap_or_default()),
        );
        let lead = "The first line of your final message must be exactly one of these, with \
                    nothing else on it. Give your reasons on the lines below it.";
        self.section("Choices", lead, "text", &settings.choices.join("\n"));
        self.site();

        let first = segment.statements().next().map_or(segment.lines.end, |s| s.place.line);
        let statements = source(method, first..segment.lines.end);
        self.section("Statements that follow", "", "text", &statements);
        let lead = "The last attempt failed for this reason. Any files it changed are still as it \
                    left them, and the checks compare with the files before the first attempt.";
        self.section("What failed last time", lead, "text", setback.unwrap_or_default());
    }

    fn site(&mut self) {
        let BriefParts { entity, scope: Scope { root, .. }, settings, .. } = self.parts;
        let home = entity.name.folder(root);
        let workdir = settings.workdir.as_ref().map_or(home.clone(), |it| root.join(it));
        let working = match &settings.worktree {
            None => workdir.display().to_string(),
            Some(Worktree { branch, base }) => format!(
                "where you start, a git worktree of {} on the branch {branch} (from {base}); you \
                 may commit there",
                workdir.display()
            ),
        };
        let writes = match settings.writes.as_deref() {
            Some([]) => "nothing".to_owned(),
            Some(globs) => format!("only {}", globs.join(", ")),
            None if self.is_agent => "only inside the working folder".to_owned(),
            None => "anywhere".to_owned(),
        };
        let home = home.display();
        let body =
            format!("working folder: {working}\nmay write: {writes}\nentity's folder: {home}");
        let lead = "Relative paths start at the working folder. A write that is not allowed here \
                    is refused, or fails the step.";
        self.section("Where you work", lead, "text", &body);
        let notes = settings.notes.as_ref().map(|file| file.display().to_string());
        let lead = "This file outlasts the step, and you may write it. Read it first, if it is \
                    there, and before you finish put in it what you will need next time.";
        self.section("Your notes", lead, "text", &notes.unwrap_or_default());
    }

    fn message(&mut self, label: String) {
        let Scope { root, bindings, .. } = self.parts.scope;
        let args = bindings.args.iter().map(|(name, it)| (name.clone(), self.resolved(it).into()));
        let call = Call { method: label, args: args.collect::<Args>() };
        self.section("The message", "", "text", &format!("Do {call}"));
        let results = bindings.results.iter().map(|(name, reply)| {
            let file = reply.file.iter().map(|file| format!(", in {}", file.under(root).display()));
            format!("{name}: status {}{}\n", reply.status, file.collect::<String>())
        });
        self.section("Results so far", "", "text", &results.collect::<String>());
    }

    fn rules(&mut self, segment: Option<&Segment>) {
        self.text += "\n## What to do\n\nCarry out \"This segment\", and then stop. Your final \
                      message is the step's reply, and is passed on exactly as you write it. The \
                      system performs Do and Have statements";
        let has_statements = segment.is_some_and(|it| it.statements().next().is_some());
        self.text += if has_statements { " once you finish" } else { "" };
        self.text += ", so never perform one yourself.\n\n";
        let sends: Vec<_> = self.parts.settings.sends.iter().map(|it| format!("`{it}`")).collect();
        self.text += &match &sends[..] {
            [] => "This step may not send messages.\n".to_owned(),
            _ => format!(
                "If the task calls for a message, run `garden chirp ENTITY 'do METHOD with name = \
                 \"value\"'`. It is delivered only if this step succeeds. METHOD must be {}.{}\n",
                sends.join(" or "),
                match self.parts.settings.sends.iter().any(|it| it == RECEIVE) {
                    true =>
                        " `receive with channel = \"…\", text = \"…\"` leaves a person a notice.",
                    false => "",
                }
            ),
        };
    }
}

/// Each check with its meaning, and each reason after the last check that shares it.
fn checks(gate: &Gate) -> String {
    let mut text = String::new();
    for group in gate.checks.chunk_by(|one, next| one.because == next.because) {
        for check in group {
            let meaning = match check.test {
                Test::Wrote(_) => "you must create or change such a file",
                Test::Unchanged(_) => "you must not add, change or remove such a file",
                Test::Exists(_) => "there must be such a file",
                Test::Absent(_) => "there must be no such file",
                Test::Run { .. } => "this command must exit with 0",
                Test::Matches(_) => "your final message must match this regular expression",
                Test::Outputs(_) => "you must write NAME.md for each of these, unless it has a `?`",
                Test::Schema(_) => "your final message must be JSON that fits this JSON Schema",
            };
            text += &format!("{}\n    ({meaning})\n", check.written);
        }
        text.extend(group[0].because.iter().map(|because| format!("because: {because}\n\n")));
    }
    text
}

/// Some lines of the method's file, as they were written.
fn source(method: &Method, lines: Range<usize>) -> String {
    let all = method.text.text.split_inclusive('\n');
    all.skip(lines.start.saturating_sub(method.text.line)).take(lines.len()).collect()
}
