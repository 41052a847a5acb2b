//! What an agent does, in the same terms whichever program it is.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Cost;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentEvent {
    /// More of what it says.
    Text(String),
    /// `subject` is one line: the command, or the file.
    ToolCall {
        id: String,
        name: String,
        subject: String,
    },
    ToolResult {
        id: String,
        ok: bool,
        output: String,
    },
    /// All that this attempt has used so far.
    Usage(Cost),
    /// A retry, a warning, or a line of its stream that was not understood.
    Note(String),
}

/// How many lines of a tool's output a transcript keeps.
const RESULT_LINES: usize = 6;

/// As part of a transcript. All but `Text` are whole lines.
impl fmt::Display for AgentEvent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::ToolCall { name, subject, .. } => writeln!(f, "● {name} {subject}"),
            Self::ToolResult { ok, output, .. } => {
                let mark = if *ok { '│' } else { '✗' };
                let mut lines = output.trim_end().lines();
                lines
                    .by_ref()
                    .take(RESULT_LINES)
                    .try_for_each(|line| writeln!(f, "  {mark} {line:.200}"))?;
                match lines.count() {
                    0 if !ok && output.trim().is_empty() => writeln!(f, "  {mark} failed"),
                    0 => Ok(()),
                    more => writeln!(f, "  {mark} … {more} more lines"),
                }
            }
            Self::Usage(_) => Ok(()),
            Self::Note(note) => writeln!(f, "! {:.400}", note.trim_end()),
        }
    }
}

/// How long an agent's memory lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Persistence {
    Run,
    Project,
    User,
}
