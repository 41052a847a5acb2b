//! The end of an attempt: it succeeds, waits for a person, is tried again, or fails its call.

use std::time::Duration;

use jiff::Timestamp;

use super::draft::Draft;
use super::{Engine, Exhibits, Step};
use crate::model::{
    Activation, ActivationId, Animator, Answer, AskKind, Attempt, Captured, Cost, Detail, Ending,
    EntityName, Finished, Held, HopKind, Item, Ledger, Message, Outcome, Record, Stage, Value,
    clip, limit,
};

/// The status of a process that SIGKILL ended, which a cut-short attempt is logged with.
pub(super) const KILLED: i32 = 137;
const LONGEST_DELAY: Duration = Duration::from_secs(300);
/// The least wait for a provider's limit, even if it names a time that has passed.
const SHORTEST_LIMIT: Duration = Duration::from_secs(1);
const OVER_BUDGET: &str =
    "it was stopped at its share of the budget; the files are as it left them";

impl Engine {
    /// Ends a step that [`Engine::begin`] started.
    pub fn finish(&mut self, id: ActivationId, mut finished: Finished, now: Timestamp) -> Record {
        let Some(step) = self.running.remove(&id) else { return Record::default() };
        self.state.release(&step.message);
        if let Some(meter) = self.meters.remove(&id) {
            self.state.hoppers.unstall_all();
            let (last, streamed) = (finished.cost.unwrap_or_default(), meter.cost);
            finished.cost = Some(Cost {
                usd: last.usd.or(streamed.usd),
                tokens: last.tokens.or(streamed.tokens),
            });
            if meter.is_over && finished.ending == Ending::Stopped {
                finished.ending = Ending::Capped;
            }
        }
        let mut draft = Draft::new(self, step.message.run, &step.message.entity, now);
        for text in std::mem::take(&mut finished.notices) {
            let notice = AskKind::Notice { channel: step.message.label(), suggests: None };
            // A loop or a retry would say the same thing each time.
            let text = Value::from(text);
            let is_same = |item: &Item| matches!(item, Item::Ask(open) if open.text == text);
            if !self.state.items_in(&step.entity.name).any(is_same) {
                draft.ask(&step.entity.name, text, notice);
            }
        }
        if self.state.message(step.message.id).is_none() {
            draft.log_cancelled(&step, &finished);
            // Only its call may have been abandoned, and then its run pays too.
            return if self.state.run(step.message.run).is_some() {
                draft.seal()
            } else {
                draft.seal_with(None)
            };
        }
        if let Some(cost) = finished.cost {
            draft.close_permissions(id);
            draft.charge(&step.message, cost);
        }
        match draft.ask_about_intrusion(&step, &finished) {
            None => draft.conclude(&step, finished),
            Some(stage) => {
                let held = Some(Held { attempt: step.attempt.clone(), finished }.into());
                draft.pin(&step.method);
                draft.keep(Message { held, ..step.pinned() }, stage);
            }
        }
        draft.seal()
    }
}

impl Draft<'_> {
    pub fn log(
        &mut self,
        message: &Message,
        attempt: Attempt,
        status: i32,
        outcome: Outcome,
        cost: Option<Cost>,
    ) {
        self.run.activations += 1;
        if let Some(to) = message.caller.return_to {
            self.record.detail.get_or_insert_default().caller = Some(to.frame);
        }
        if let Some(sender) = message.caller.sender {
            self.record.detail.get_or_insert_default().sender = Some(sender.id);
        }
        let Attempt { id, animator, started } = attempt;
        let (entity, call, attempt) = (message.lane(), message.labelled(), message.attempts + 1);
        self.activation = Some(Activation {
            id,
            entity,
            call,
            animator,
            attempt,
            status,
            outcome,
            started,
            reason: None,
            cost,
            passed_gate: false,
        });
    }

    pub fn explain(&mut self, line: Option<&str>) {
        if let Some(activation) = &mut self.activation {
            activation.reason = line.map(|line| clip(line.trim(), 200));
        }
    }

    fn log_step(&mut self, step: &Step, finished: &Finished, status: i32, outcome: Outcome) {
        let cast = |name: &String| Some((name.clone(), step.entity.casts.get(name)?.clone()));
        self.pin(&step.method);
        self.record.detail = Some(Detail {
            point: Some(step.point()),
            caller: None,
            sender: None,
            casts: step.method.casts.iter().filter_map(cast).collect(),
            stdout: finished.stdout.clone(),
            stderr: finished.stderr.clone(),
            brief: finished.brief.clone(),
            model: finished
                .cost
                .and_then(|_| finished.model.clone().or(step.settings.model.clone())),
            error: finished.error.clone(),
            changed: finished.changed.clone(),
        });
        self.log(&step.pinned(), step.attempt.clone(), status, outcome, finished.cost);
        if let Some(activation) = self.activation.as_mut().filter(|_| outcome == Outcome::Ok) {
            // A segment that nobody read is not put through its gate.
            activation.passed_gate =
                !step.gate.checks.is_empty() && activation.animator != Animator::None;
        }
        // Ours starts with the point, and a program's ends with it.
        let ours = finished.error.as_deref().and_then(|error| error.lines().next());
        self.explain(ours.or(finished.complaint.lines().next_back()));
    }

    /// Its run may be gone, but the day still pays for it.
    fn log_cancelled(&mut self, step: &Step, finished: &Finished) {
        match (finished.cost, self.engine.state.run(self.run.id)) {
            (Some(cost), Some(_)) => self.charge(&step.message, cost),
            (Some(cost), None) => {
                self.charge_ledger(Ledger::day_id(), &step.message.entity, cost.into())
            }
            (None, _) => {}
        }
        self.ask_about_intrusion(step, finished);
        self.log_step(step, finished, KILLED, Outcome::Cancelled);
    }

    fn ask_about_intrusion(&mut self, step: &Step, finished: &Finished) -> Option<Stage> {
        finished.set_aside.first()?;
        let (method, files) = (step.message.label(), &finished.set_aside);
        let files: String = files
            .iter()
            .take(20)
            .map(|file| format!("\n- `{}`", file.replace(['`', '\n'], " ")))
            .collect();
        let text = format!(
            "Files that no agent may change were changed while {} ran `{method}`. The change has \
             been set aside, in `{}`.\n{files}\n\nWas it yours? **Yes** puts it back. **No** drops it, and fails the step.",
            step.attempt.animator,
            finished.kept_in.join("` and `"),
        );
        self.note(&step.entity.name, HopKind::Asked { method });
        Some(Stage::Asked(self.ask(
            &step.entity.name,
            text.into(),
            AskKind::Intrusion { message: step.message.id },
        )))
    }

    pub fn answered(&mut self, answer: &Answer, entity: &EntityName) -> Finished {
        if answer.timed_out {
            let late = Finished::refused("nobody answered in time".into());
            return Finished { status: answer.status, ending: Ending::TimedOut, ..late };
        }
        let reply = self.reply(answer.status, &answer.text, entity);
        let stdout = match reply.file {
            Some(file) => Captured::Spilled { file, bytes: answer.text.len() as u64 },
            None => Captured::Inline(answer.text.as_str().into()),
        };
        Finished { status: answer.status, stdout, text: reply.text, ..Finished::silent() }
    }

    pub fn conclude(&mut self, step: &Step, mut finished: Finished) {
        let again = || Message { attempts: step.message.attempts + 1, ..step.pinned() };
        let went_on = match finished.ending {
            Ending::Stopped => {
                self.log_step(step, &finished, KILLED, Outcome::Interrupted);
                return self.interrupt(&step.message, step.settings.once);
            }
            // Neither of these is the step's fault, so neither uses up a retry.
            Ending::Capped => {
                finished.error = Some(OVER_BUDGET.into());
                self.log_step(step, &finished, KILLED, Outcome::Interrupted);
                return self.keep(
                    Message {
                        setback: Some(OVER_BUDGET.into()),
                        needs_whole_budget: true,
                        ..again()
                    },
                    Stage::Ready,
                );
            }
            Ending::Limited(lifts) => {
                self.log_step(step, &finished, finished.status, Outcome::Interrupted);
                let lifts =
                    lifts.unwrap_or(self.now + LONGEST_DELAY).max(self.now + SHORTEST_LIMIT);
                return self.park_for_provider(
                    again(),
                    finished.error.as_deref().unwrap_or_default(),
                    lifts,
                );
            }
            Ending::Asks => {
                let files = finished.text.as_deref().unwrap_or_default();
                self.put_question(step, Exhibits { files, brief: finished.brief.as_deref() })
            }
            Ending::Exited if finished.status == 0 => self.perform(step, &mut finished).map(|()| {
                self.log_step(step, &finished, 0, Outcome::Ok);
                // A contract that it returned to may have added its own.
                finished.effects.append(&mut self.record.effects);
                self.record.effects = std::mem::take(&mut finished.effects);
            }),
            Ending::Exited | Ending::TimedOut | Ending::GateRefused | Ending::Hopeless => {
                return self.retry_or_fail(step, &finished);
            }
        };
        if let Err(reason) = went_on {
            self.retry_or_fail(step, &Finished { status: 1, error: Some(reason), ..finished });
        }
    }

    fn retry_or_fail(&mut self, step: &Step, finished: &Finished) {
        let outcome = match finished.ending {
            Ending::TimedOut => Outcome::Timeout,
            Ending::GateRefused => Outcome::Gate,
            _ => Outcome::Failed,
        };
        self.log_step(step, finished, finished.status, outcome);
        let (output, reason) = (finished.output(), reason(finished));
        // A person who answers with a failure means it.
        let is_declined = step
            .message
            .answer
            .as_ref()
            .is_some_and(|answer| answer.status != 0 && !answer.timed_out);
        let retries = step.message.failures < step.settings.retries
            && !is_declined
            && finished.ending != Ending::Hopeless;
        let (attempts, failures) = (step.message.attempts + 1, step.message.failures + 1);
        let setback = Some(clip(&reason, limit::INLINE_BYTES).into());
        let message = Message { attempts, failures, answer: None, setback, ..step.pinned() };
        if retries {
            let after = Some(Duration::from_secs(1 << (failures - 1).min(16)).min(LONGEST_DELAY));
            let hop = HopKind::Retry { method: message.label(), attempt: attempts + 1, after };
            self.note(&message.entity, hop);
            return self.send(message, after);
        }
        // A caller that handles the failure wants the reason, when there is no output to give it.
        let reply = if output.is_blank() {
            self.reply(output.status, &reason, &message.entity)
        } else {
            output
        };
        self.fail(message, reply, &reason);
    }
}

fn reason(finished: &Finished) -> String {
    let said = [Some(finished.complaint.as_str()), finished.error.as_deref()];
    let said: Vec<_> =
        said.into_iter().flatten().map(str::trim).filter(|text| !text.is_empty()).collect();
    match (said.is_empty(), &finished.text) {
        (true, Some(text)) => text.trim().to_owned(),
        _ => said.join("\n"),
    }
}
