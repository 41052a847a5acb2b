//! Settings, as they stand for a garden, an entity or a segment.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::OwnAnimators;
use super::exposure::Exposure;
use crate::model::{Animator, Budget, Price, fold, unmarked};

const CLOSING_PUNCTUATION: [char; 10] = ['.', '!', '?', ',', ';', ':', '…', '。', '！', '？'];

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub animators: Vec<Animator>,
    /// `None` is no limit.
    pub timeout: Option<Duration>,
    /// The same for a person, who has no limit unless `timeout` is set.
    pub patience: Option<Duration>,
    pub retries: u32,
    pub once: bool,
    pub concurrency: usize,
    pub on_failure: OnFailure,
    /// Empty when any text will do.
    pub choices: Vec<String>,
    pub max_activations: u64,
    pub max_agent_activations: u64,
    pub model: Option<String>,
    /// Relative to the garden's root, or absolute. `None` is the entity's folder.
    pub workdir: Option<PathBuf>,
    pub worktree: Option<Worktree>,
    /// Globs, relative to the working folder. Empty for `none`, and `None` when it is not set.
    pub writes: Option<Vec<String>>,
    /// A file, with an absolute path, that a contract's agent keeps from one call to the next.
    pub notes: Option<PathBuf>,
    /// The methods that an agent may chirp, folded.
    pub sends: Vec<String>,
    pub exposes: Option<Arc<Exposure>>,
    /// Globs, relative to the working folder.
    pub about: Vec<String>,
    /// Never the one in `garden.md`, which is for each run.
    pub budget: Option<CallBudget>,
    pub price: Option<Price>,
    /// Those that `garden.md` defines, which `animators` can name.
    pub own_animators: Arc<OwnAnimators>,
}

/// The settings that are for the garden as a whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// `budget` in `garden.md`.
    pub run_budget: Option<Budget>,
    pub daily_budget: Option<Budget>,
    pub max_agents: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { run_budget: None, daily_budget: None, max_agents: 4 }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Worktree {
    pub branch: String,
    pub base: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CallBudget {
    pub limit: Budget,
    /// Where it is set: `FILE:LINE`.
    pub source: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnFailure {
    Propagate,
    Resume,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            animators: vec![Animator::Python, Animator::Shell],
            timeout: Some(Duration::from_secs(3600)),
            patience: None,
            retries: 0,
            once: false,
            concurrency: 1,
            on_failure: OnFailure::Propagate,
            choices: Vec::new(),
            max_activations: 100_000,
            max_agent_activations: 100,
            model: None,
            workdir: None,
            worktree: None,
            writes: None,
            notes: None,
            sends: vec!["receive".into()],
            exposes: None,
            about: Vec::new(),
            budget: None,
            price: None,
            own_animators: Arc::default(),
        }
    }
}

impl Settings {
    /// Which of `choices` the first line of an output is, letter case and closing punctuation aside.
    pub fn choose(&self, output: &str) -> Option<&str> {
        let line = fold(unmarked(output).trim_start().lines().next()?.trim());
        let bare = |text: &str| text.trim_end_matches(CLOSING_PUNCTUATION).trim_end().to_owned();
        let choices = || self.choices.iter().map(String::as_str);
        let said = Some(bare(&line)).filter(|said| !said.is_empty());
        choices()
            .find(|choice| fold(choice) == line)
            .or_else(|| choices().find(|choice| Some(bare(&fold(choice))) == said))
    }
}
