//! The end of an attempt: it succeeds, is tried again, or fails its call.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::draft::Draft;
use super::{Engine, Step};
use crate::model::{
    Activation, ActivationId, Answer, AskKind, Attempt, Call, Captured, Detail, Ending, EntityName,
    FileEffect, HopKind, Message, MessageId, Outcome, Record, Reply, Stage,
};

/// What an animator did.
pub struct Finished {
    pub status: i32,
    pub ending: Ending,
    /// The runtime's reason for a failure.
    pub error: Option<String>,
    pub stdout: Captured,
    /// The text of `stdout`, unless it is past the limit.
    pub text: Option<Arc<str>>,
    pub stderr: Captured,
    /// The last lines of `stderr`.
    pub complaint: String,
    pub effects: Vec<FileEffect>,
    /// Each entity is named as the step wrote it.
    pub sends: Vec<(String, Call)>,
}

/// The status of a process that SIGKILL ended, which a cut-short attempt is logged with.
const KILLED: i32 = 137;
const LONGEST_DELAY: Duration = Duration::from_secs(300);

impl Finished {
    pub fn silent() -> Self {
        Self {
            status: 0,
            ending: Ending::Exited,
            error: None,
            stdout: Captured::default(),
            text: Some("".into()),
            stderr: Captured::default(),
            complaint: String::new(),
            effects: Vec::new(),
            sends: Vec::new(),
        }
    }

    pub fn refused(reason: String) -> Self {
        Self { status: 1, error: Some(reason), ..Self::silent() }
    }

    pub(super) fn output(&self) -> Reply {
        let file = match &self.stdout {
            Captured::Spilled { file, .. } => Some(file.clone()),
            Captured::Inline(_) => None,
        };
        Reply { text: self.text.clone(), file, ..Reply::new(self.status, "") }
    }
}

impl Engine {
    /// Ends a step that [`Engine::begin`] started.
    pub fn finish(&mut self, id: ActivationId, finished: Finished, now: Timestamp) -> Record {
        let Some(step) = self.running.remove(&id) else { return Record::default() };
        self.state.release(&step.message);
        let mut draft = Draft::new(self, step.message.run, &step.message.entity, now);
        if self.state.message(step.message.id).is_none() {
            draft.describe(&step, &finished);
            draft.log(&step.message, step.attempt.clone(), KILLED, Outcome::Cancelled);
            return draft.seal_with(None);
        }
        draft.finish(&step, finished);
        draft.seal()
    }

    pub(super) fn interrupted(&self, id: MessageId, now: Timestamp) -> Record {
        let Some(message) = self.state.message(id) else { return Record::default() };
        let mut draft = Draft::new(self, message.run, &message.entity, now);
        if let Stage::Started { attempt, once } = message.stage.clone() {
            draft.interrupt(message, attempt, once);
        }
        draft.seal()
    }
}

impl Draft<'_> {
    pub fn log(&mut self, message: &Message, attempt: Attempt, status: i32, outcome: Outcome) {
        self.run.activations += 1;
        self.activation = Some(Activation {
            id: attempt.id,
            entity: message.entity.clone(),
            call: message.labelled(),
            animator: attempt.animator,
            attempt: message.attempts + 1,
            status,
            outcome,
            started: attempt.started,
            cost: None,
        });
    }

    fn describe(&mut self, step: &Step, finished: &Finished) {
        let cast = |name: &String| Some((name.clone(), step.entity.casts.get(name)?.clone()));
        self.pin(&step.method);
        self.record.detail = Some(Detail {
            point: Some(step.point()),
            casts: step.method.casts.iter().filter_map(cast).collect(),
            stdout: finished.stdout.clone(),
            stderr: finished.stderr.clone(),
            error: finished.error.clone(),
        });
    }

    pub fn answered(&mut self, answer: &Answer, entity: &EntityName) -> Finished {
        let reply = self.reply(answer.status, &answer.text, entity);
        let stdout = match reply.file {
            Some(file) => Captured::Spilled { file, bytes: answer.text.len() as u64 },
            None => Captured::Inline(answer.text.as_str().into()),
        };
        Finished { status: answer.status, stdout, text: reply.text, ..Finished::silent() }
    }

    pub fn finish(&mut self, step: &Step, mut finished: Finished) {
        if finished.ending == Ending::Stopped {
            self.describe(step, &finished);
            return self.interrupt(&step.message, step.attempt.clone(), step.settings.once);
        }
        let message = step.pinned();
        if finished.status == 0 {
            match self.perform(step, &mut finished) {
                Ok(()) => {
                    self.describe(step, &finished);
                    self.record.effects = finished.effects;
                    return self.log(&message, step.attempt.clone(), 0, Outcome::Ok);
                }
                Err(reason) => (finished.status, finished.error) = (1, Some(reason)),
            }
        }
        self.describe(step, &finished);
        let timed_out = finished.ending == Ending::TimedOut;
        let outcome = if timed_out { Outcome::Timeout } else { Outcome::Failed };
        self.log(&message, step.attempt.clone(), finished.status, outcome);
        // A person who answers with a failure means it.
        let retries = message.failures < step.settings.retries && message.answer.is_none();
        let (attempts, failures) = (message.attempts + 1, message.failures + 1);
        let message = Message { attempts, failures, answer: None, ..message };
        if retries {
            let after = Some(Duration::from_secs(1 << (failures - 1).min(16)).min(LONGEST_DELAY));
            let hop = HopKind::Retry { method: message.label(), attempt: attempts + 1, after };
            self.note(&message.entity, hop);
            return self.send(message, after);
        }
        let output = finished.output();
        let said = [Some(finished.complaint.as_str()), finished.error.as_deref()];
        let said: Vec<_> =
            said.into_iter().flatten().map(str::trim).filter(|s| !s.is_empty()).collect();
        let reason = match (said.is_empty(), &output.text) {
            (true, Some(text)) => text.trim().to_owned(),
            _ => said.join("\n"),
        };
        // A caller that handles the failure wants the reason, when there is no output to give it.
        let reply = if output.is_blank() {
            self.reply(output.status, &reason, &message.entity)
        } else {
            output
        };
        self.fail(message, reply, &reason);
    }

    fn interrupt(&mut self, message: &Message, attempt: Attempt, once: bool) {
        self.log(message, attempt, KILLED, Outcome::Interrupted);
        let message = Message { attempts: message.attempts + 1, ..message.clone() };
        if !once {
            return self.keep(message, Stage::Ready);
        }
        let method = message.label();
        let text = format!(
            "`{method}` was cut short, and is set to run only `once`. It may or may not have done \
             its work. Run it **again**, go on as if it were **done**, or let it **fail**?"
        );
        let ask =
            self.ask(&message.entity, text.into(), AskKind::Interrupted { message: message.id });
        self.note(&message.entity, HopKind::Asked { method });
        self.keep(message, Stage::Asked(ask));
    }
}
