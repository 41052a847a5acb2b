//! Weaves an agent's events and its standard error into one text, without splitting a line.

use crate::model::AgentEvent;

/// How much standard error may wait for a line of text to end.
const DEFERRED_BYTES: usize = 4 << 10;

#[derive(Default)]
pub struct Transcript {
    fresh: String,
    deferred: String,
    is_in_line: bool,
}

impl Transcript {
    pub fn event(&mut self, event: &AgentEvent) {
        match event {
            AgentEvent::Usage(_) => {}
            AgentEvent::Text(text) => {
                self.fresh.push_str(text);
                self.is_in_line = !text.ends_with('\n');
                if !self.is_in_line {
                    self.end_line();
                }
            }
            AgentEvent::Note(_) => self.aside(event.to_string().trim_end()),
            AgentEvent::ToolCall { .. } | AgentEvent::ToolResult { .. } => {
                self.end_line();
                self.fresh.push_str(&event.to_string());
            }
        }
    }

    /// A line that can wait until the text has finished its own.
    pub fn aside(&mut self, line: &str) {
        self.deferred.extend([line, "\n"]);
        if !self.is_in_line || self.deferred.len() > DEFERRED_BYTES {
            self.end_line();
        }
    }

    pub fn end_line(&mut self) {
        if std::mem::take(&mut self.is_in_line) {
            self.fresh.push('\n');
        }
        self.fresh.push_str(&std::mem::take(&mut self.deferred));
    }

    /// What has been added since the last time.
    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.fresh)
    }
}

#[cfg(test)]
mod tests {
    use super::{AgentEvent, Transcript};

    #[test]
    fn a_warning_waits_for_the_end_of_the_line() {
        let mut transcript = Transcript::default();
        transcript.event(&AgentEvent::Text("Hel".into()));
        transcript.aside("warning");
        transcript.event(&AgentEvent::Text("lo".into()));
        let (id, name, subject) = ("1".into(), "Bash".into(), "ls".into());
        transcript.event(&AgentEvent::ToolCall { id, name, subject });
        assert_eq!(transcript.take(), "Hello\nwarning\n● Bash ls\n");
    }
}
