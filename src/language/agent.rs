//! The animators that are programs of their own.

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
}
