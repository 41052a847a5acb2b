//! `vm.log.md`, which only grows.

use super::folder::Folder;
use crate::contract::{Fault, Plan, Writing};
use crate::model::clip;
use crate::model::folder::RUN_LOG;

const LONGEST_TEXT: usize = 240;

impl Folder {
    /// Users' text in `line` has been through [`inert`].
    pub fn log(&self, line: &str) {
        self.exchange.write(Writing::Append(self.path([RUN_LOG]), format!("{line}\n")));
    }

    pub fn next_step(&self) -> String {
        self.step.set(self.step.get() + 1);
        self.step.get().to_string()
    }

    pub fn log_heading(&self, plan: &Plan) {
        let id = self.root.as_str().rsplit('/').next().unwrap_or_default();
        self.log(&format!("# run:{} {}", inert(id), inert(&plan.name)));
        self.log(&format!("root: {}\n", inert(plan.file.as_str())));
    }

    pub fn log_group<'a>(&self, step: &str, names: impl IntoIterator<Item = &'a str>) {
        let names: Vec<String> = names.into_iter().map(inert).collect();
        self.log(format!("{step}→ ∥start {}", names.join(",")).trim_end());
    }

    pub fn log_group_done(&self, step: &str) {
        self.log(&format!("{step}→ ∥done"));
    }

    pub fn log_end(&self) {
        self.log(&format!("---end {:.0}", self.exchange.now()));
    }

    pub fn log_error(&self, fault: &Fault) {
        self.log(&format!("---error {:.0} {}", self.exchange.now(), inert(&fault.name)));
    }
}

/// Text on one line, with none of the log's own marks.
pub fn inert(text: &str) -> String {
    let is_gap = |c: char| c.is_whitespace() || c.is_control() || "→∥✓✗⇒⟳".contains(c);
    let text = clip(text, LONGEST_TEXT);
    text.split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The step of a branch within a group: `2a` to `2z`, then `2aa`. A branch of `2a` is `2a.a`.
pub fn branch_step(group: &str, index: usize) -> String {
    let mut step = group.to_owned();
    if !group.ends_with(|last: char| last.is_ascii_digit()) {
        step.push('.');
    }
    let (start, mut rest) = (step.len(), index + 1);
    while rest > 0 {
        step.insert(start, char::from(b'a' + ((rest - 1) % 26) as u8));
        rest = (rest - 1) / 26;
    }
    step
}
