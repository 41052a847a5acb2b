//! How a run stands once it needs nothing more from the engine.

use std::path::Path;

use anyhow::{Context, Result};

use crate::model::Reply;
use crate::protocol::{AskView, Rest, RestState};
use crate::store::reply_text;

/// What [`Garden::wait`](super::Garden::wait) finds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Outcome {
    /// It succeeded, with this reply.
    Done(String),
    /// It waits for answers.
    Undecided(Vec<Decision>),
    /// Where and why it failed. It can be retried.
    Failed(String),
    /// Why it waits: an entity has an error, or a person has held one of its messages.
    Held(String),
    /// It was cancelled.
    Cancelled,
}

/// A question for a person.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Decision {
    /// As `garden inbox` lists it.
    pub id: String,
    /// The entity that asks.
    pub entity: String,
    /// The question, in Markdown.
    pub text: String,
    /// Empty when any text will do.
    pub choices: Vec<String>,
}

impl Outcome {
    pub(super) fn of(rest: Rest, root: &Path) -> Result<Self> {
        Ok(match rest.state() {
            RestState::Cancelled => Self::Cancelled,
            RestState::Failed => Self::Failed(rest.failures[0].1.to_string()),
            RestState::Held => Self::Held(match rest.held.first() {
                Some(problem) => crate::language::render(problem, false),
                None => format!("a person has held a message to {}", rest.on_hold[0].entity),
            }),
            RestState::Undecided => {
                Self::Undecided(rest.decisions.into_iter().map(decision).collect())
            }
            RestState::Done => {
                Self::Done(rest.reply.map_or(Ok(String::new()), |reply| text(reply, root))?)
            }
        })
    }
}

fn decision(AskView { id, entity, text, choices, .. }: AskView) -> Decision {
    Decision { id: id.to_string(), entity: entity.to_string(), text, choices }
}

fn text(Reply { text, file, .. }: Reply, root: &Path) -> Result<String> {
    let Some(file) = file else { return Ok(text.as_deref().unwrap_or_default().into()) };
    let text = reply_text(root, &file);
    Ok(text.with_context(|| format!("the reply {file} is gone, or too long to hold"))?.to_string())
}
