//! The animators that are programs of their own.

use indexmap::IndexMap;

use crate::model::Animator;

/// By folded name.
pub type OwnAnimators = IndexMap<String, OwnAnimator>;

#[derive(Clone, Debug, PartialEq)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Opencode,
    /// From an `# Animator` facet. `sh` runs the command.
    Own {
        name: String,
        command: String,
        protocol: Protocol,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    /// Its standard input is the brief, or the insets that it reads, and its standard output the reply.
    Plain,
    Acp,
    /// It is a function of the program that embeds the engine, and has no command.
    Embedded,
}

/// An `# Animator` facet.
#[derive(Clone, Debug, PartialEq)]
pub struct OwnAnimator {
    pub name: String,
    pub command: String,
    /// The language of the insets that it reads. Without one it is an agent.
    pub reads: Option<String>,
    pub protocol: Protocol,
}

impl Agent {
    pub fn animator(&self) -> Animator {
        match self {
            Self::Claude => Animator::Claude,
            Self::Codex => Animator::Codex,
            Self::Gemini => Animator::Gemini,
            Self::Opencode => Animator::Opencode,
            Self::Own { name, .. } => Animator::Own(name[..].into()),
        }
    }

    pub fn reports_dollars(&self) -> bool {
        matches!(self, Self::Claude | Self::Opencode | Self::Own { protocol: Protocol::Acp, .. })
    }
}
