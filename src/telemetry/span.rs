//! All that is told of a record. It has no place for arguments, output or the text of a failure.

use std::time::UNIX_EPOCH;

use jiff::Timestamp;
use opentelemetry::trace::{SpanContext, SpanId, SpanKind, Status, TraceFlags, TraceId};
use opentelemetry::{InstrumentationScope, KeyValue};
use opentelemetry_sdk::trace::SpanData;

use crate::model::{
    Activation, ActivationId, Animator, Cost, Detail, Digest, EntityName, Moment, Outcome, Record,
    Run, RunEnd, RunId, Spent,
};

/// Stands for a method that the program lacks, whose name is only a sender's text.
const REFUSED: &str = "(refused)";

pub struct Span {
    run: RunId,
    /// Tells a fork's trace from that of the same run in its original.
    copy: Option<Digest>,
    /// When the run was last taken up again after an end.
    resumed: Option<Timestamp>,
    entity: EntityName,
    started: Timestamp,
    ended: Timestamp,
    subject: Subject,
}

enum Subject {
    Step(Step),
    Run { outcome: Outcome, trigger: Option<String>, spent: Option<Spent> },
}

struct Step {
    id: ActivationId,
    /// The activation that made its call.
    caller: Option<ActivationId>,
    method: String,
    animator: Animator,
    attempt: u32,
    status: i32,
    outcome: Outcome,
    model: Option<String>,
    cost: Option<Cost>,
}

impl Span {
    /// One for the activation that it finishes, and one for the run that it ends.
    pub fn all_of(
        record: &Record,
        run: Option<&Run>,
        copy: Option<Digest>,
    ) -> impl Iterator<Item = Self> {
        let spans =
            record.moment.as_ref().map(|Moment { at, run: id, activation, end, total, .. }| {
                let resumed = run.and_then(|run| run.resumed);
                let span = |entity: &EntityName, started: Timestamp, subject| Self {
                    run: *id,
                    copy,
                    resumed,
                    entity: entity.clone(),
                    // The wall clock can be set back.
                    started: started.min(*at),
                    ended: *at,
                    subject,
                };
                let step = activation.as_ref().map(|it| {
                    span(
                        &it.entity,
                        it.started,
                        Subject::Step(Step::of(it, record.detail.as_ref())),
                    )
                });
                let whole = end.as_ref().zip(run).map(|(end, run)| {
                    let outcome = match end {
                        RunEnd::Done(_) => Outcome::Ok,
                        RunEnd::Failed(_) => Outcome::Failed,
                        RunEnd::Cancelled => Outcome::Cancelled,
                    };
                    let (trigger, spent) =
                        (run.trigger.clone(), total.and_then(|total| total.spent));
                    let started = resumed.or(run.began).unwrap_or(*at);
                    span(&run.entity, started, Subject::Run { outcome, trigger, spent })
                });
                [step, whole]
            });
        spans.into_iter().flatten().flatten()
    }

    /// Every ID comes from what is stored, so any process gives the same.
    pub fn into_data(self, scope: &InstrumentationScope) -> SpanData {
        let Self { run, copy, resumed, entity, started, ended, subject } = self;
        let trace = u128::from(run.0) << 64 | u128::from(run.0 ^ copy.map_or(0, |copy| copy.0));
        // A span is sent once, so a run that is taken up again gets another, under its first.
        let again = resumed.map(|at| Digest::of(format!("{run} {at}")).0);
        let mut attributes = vec![
            KeyValue::new("garden.run.id", run.to_string()),
            KeyValue::new("garden.entity", entity.to_string()),
        ];
        let (id, parent, name, outcome) = match subject {
            Subject::Step(step) => {
                attributes.extend(step.attributes(&entity));
                let parent = step.caller.map(|caller| caller.0).or(again).unwrap_or(run.0);
                let name = match step.cost {
                    Some(_) => format!("invoke_agent {entity}"),
                    None => format!("{entity} {}", step.method),
                };
                (step.id.0, Some(parent), name, step.outcome)
            }
            Subject::Run { outcome, trigger, spent } => {
                attributes.extend(trigger.map(|title| KeyValue::new("garden.trigger", title)));
                let known = spent.filter(|spent| spent.unpriced == 0);
                attributes.extend(known.map(|it| KeyValue::new("garden.run.cost_usd", it.usd)));
                match again {
                    Some(id) => (id, Some(run.0), format!("resume {entity}"), outcome),
                    None => (run.0, None, format!("run {entity}"), outcome),
                }
            }
        };
        attributes.push(KeyValue::new("garden.outcome", outcome.to_string()));
        let is_error = matches!(outcome, Outcome::Failed | Outcome::Gate | Outcome::Timeout);
        attributes.extend(is_error.then(|| KeyValue::new("error.type", outcome.to_string())));
        let (trace, id, flags) = (TraceId::from(trace), SpanId::from(id), TraceFlags::SAMPLED);
        SpanData {
            span_context: SpanContext::new(trace, id, flags, false, Default::default()),
            parent_span_id: parent.map_or(SpanId::INVALID, SpanId::from),
            parent_span_is_remote: false,
            span_kind: SpanKind::Internal,
            name: name.into(),
            start_time: started.try_into().unwrap_or(UNIX_EPOCH),
            end_time: ended.try_into().unwrap_or(UNIX_EPOCH),
            attributes,
            dropped_attributes_count: 0,
            events: Default::default(),
            links: Default::default(),
            status: if is_error { Status::error("") } else { Status::Unset },
            instrumentation_scope: scope.clone(),
        }
    }
}

impl Step {
    fn of(activation: &Activation, detail: Option<&Detail>) -> Self {
        let Activation { id, attempt, status, outcome, cost, .. } = *activation;
        let animator = activation.animator.clone();
        let is_own = animator != Animator::None || detail.is_some_and(|it| it.point.is_some());
        Self {
            id,
            caller: detail
                .and_then(|it| it.sender.or(it.caller.map(|frame| ActivationId(frame.0)))),
            method: if is_own { activation.call.method.clone() } else { REFUSED.into() },
            animator,
            attempt,
            status,
            outcome,
            model: detail.and_then(|it| it.model.clone()),
            // The garden that ran the agents tells of them.
            cost: cost.filter(|_| activation.animator != Animator::Remote),
        }
    }

    fn attributes(&self, entity: &EntityName) -> Vec<KeyValue> {
        let mut all = vec![
            KeyValue::new("garden.method", self.method.clone()),
            KeyValue::new("garden.animator", self.animator.to_string()),
            KeyValue::new("garden.attempt", i64::from(self.attempt)),
            KeyValue::new("garden.status", i64::from(self.status)),
        ];
        let Some(Cost { usd, tokens }) = self.cost else { return all };
        let count = |key, count: u64| KeyValue::new(key, i64::try_from(count).unwrap_or(i64::MAX));
        all.push(KeyValue::new("gen_ai.operation.name", "invoke_agent"));
        all.push(KeyValue::new("gen_ai.agent.name", entity.to_string()));
        all.extend(self.model.clone().map(|model| KeyValue::new("gen_ai.request.model", model)));
        all.extend(tokens.map(|it| count("gen_ai.usage.input_tokens", it.input)));
        all.extend(tokens.map(|it| count("gen_ai.usage.output_tokens", it.output)));
        all.extend(usd.map(|usd| KeyValue::new("garden.cost_usd", usd)));
        all
    }
}
