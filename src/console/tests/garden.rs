//! Constructed views, and a runtime that only serves them.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;

use crate::model::{
    Activation, ActivationId, Animator, AskId, Budget, Call, Chirp, Detail, EntityName, Fate, Hop,
    HopKind, MessageId, MethodText, Moment, Outcome, Reply, RunEnd, RunId, Spent,
};
use crate::protocol::request::Window;
use crate::protocol::{
    ActivationView, Active, Amendment, Answered, AskView, AskViewKind, DebugView, EntityState,
    EntityView, Entry, FileDiff, HopperView, Level, LinkView, NamedFile, PreviewView, Progress,
    Reach, Refusal, Request, Response, Roll, Signature, SourceView, Stack, StatusView, Stepped,
    Urgency, Waiting,
};

pub const RUN: RunId = RunId(0x7a3f_9c21 << 32);
pub const ORDERS: &str = "sprint-orders";
pub const PLANNER: &str = "team/planner";
pub const BUILDER: &str = "team/builder";
const SOURCE: &str =
    "# To execute with order\n\nBuild **it**.\n\n```python\nprint(\"ok\", 1)  # why\n```";
const CALLER: &str =
    "# To issued with order\n\nHave builder do execute with order = \"{{order}}\"\n\nDo close";

#[derive(Default)]
pub struct Garden {
    pub now: Timestamp,
    pub paused: bool,
    pub debug: DebugView,
    pub files: Vec<NamedFile>,
    pub entities: Vec<EntityView>,
    pub entries: Vec<Entry>,
    pub active: Vec<Active>,
    pub asks: Vec<AskView>,
    pub hopper: Vec<Waiting>,
    pub printed: HashMap<ActivationId, String>,
    pub spent: Option<Spent>,
    pub daily_budget: Option<Budget>,
    pub link: Option<LinkView>,
    /// The requests that would have changed something.
    pub told: Vec<String>,
    pub refusal: Option<String>,
}

pub fn call(method: &str) -> Call {
    Call { method: method.into(), args: [("order".into(), "W-1".into())].into() }
}

pub fn hop(from: &str, to: &str, kind: HopKind) -> Hop {
    Hop { from: (!from.is_empty()).then(|| EntityName::new(from)), to: EntityName::new(to), kind }
}

pub fn have(method: &str, calls: usize, rides: Option<&str>) -> HopKind {
    HopKind::Have { method: method.into(), calls, rides: rides.map(Into::into), after: None }
}

pub fn back(returned: usize, of: usize, resumes: &str) -> HopKind {
    HopKind::Return { status: 0, returned, of, resumes: (returned == of).then(|| resumes.into()) }
}

impl Garden {
    pub fn of(names: &[&str]) -> Self {
        let entity = |name: &&str| EntityView {
            entity: EntityName::new(name),
            state: EntityState::Passive,
            hopper: 0,
            animators: vec![if *name == "director" { Animator::Human } else { Animator::Python }],
            methods: vec![Signature { method: "open".into(), params: vec!["order".into()] }],
            graph: Vec::new(),
            problems: Vec::new(),
        };
        Self { entities: names.iter().map(entity).collect(), ..Self::default() }
    }

    /// The sprint, up to the notice that asks for the order to be issued.
    pub fn sprint() -> Self {
        let mut garden = Self::of(&["director", ORDERS, BUILDER, PLANNER]);
        garden.moment([hop("", ORDERS, HopKind::Chirp { call: call("open"), trigger: None })]);
        garden.step(ORDERS, "open", [hop(ORDERS, PLANNER, have("draft", 1, Some("open+1")))]);
        let draft = garden.step(PLANNER, "draft", [hop(PLANNER, ORDERS, back(1, 1, "open+1"))]).id;
        garden.printed.insert(draft, "\x1b[32mdrafted\x1b[0m W-1\n".into());
        garden.step(ORDERS, "open+1", [hop(ORDERS, "director", have("receive", 1, None))]);
        let text = "please issue W-1: garden chirp sprint-orders 'do issued with order = \"W-1\"'";
        let receive =
            garden.step("director", "receive", [hop("director", "director", HopKind::Notice)]);
        receive.animator = Animator::Builtin;
        receive.call.args.insert("text".into(), text.into());
        garden.end(RunEnd::Done(None));
        garden.ask(AskViewKind::Notice, text).suggests =
            Some(Chirp { entity: EntityName::new(ORDERS), call: call("issued") });
        garden.entities[0].state = EntityState::NeedsYou;
        garden
    }

    /// The sprint, while the builder works.
    pub fn building() -> Self {
        let mut garden = Self::sprint();
        garden.asks.clear();
        garden.moment([hop(
            "director",
            ORDERS,
            HopKind::Chirp { call: call("issued"), trigger: None },
        )]);
        garden.step(ORDERS, "issued", [hop(ORDERS, BUILDER, have("execute", 1, Some("issued+1")))]);
        let (id, entity) = (ActivationId(u64::MAX), EntityName::new(BUILDER));
        let waiting = |running: bool| Waiting {
            id: MessageId(running.into()),
            run: RUN,
            entity: entity.clone(),
            call: call("execute"),
            running,
            is_held: false,
            swapped: None,
            due: None,
            then: Some((EntityName::new(ORDERS), "issued+1".into())),
        };
        garden.hopper = vec![waiting(true), waiting(false)];
        let (call, animator, started) = (call("execute"), Animator::Python, garden.now);
        garden.active.push(Active {
            id,
            run: RUN,
            entity,
            call,
            animator,
            attempt: 1,
            started,
            cost: None,
        });
        garden.printed.insert(id, "writing src/slug.py\ntests 1/4\rtests 3/4".into());
        garden.now += Duration::from_secs(41);
        let states = [EntityState::Passive, EntityState::Awaiting, EntityState::Running];
        garden.entities.iter_mut().zip(states).for_each(|(view, state)| view.state = state);
        garden.entities[2].hopper = 1;
        garden
    }

    /// Paused just before the builder starts.
    pub fn stepping() -> Self {
        let mut garden = Self::building();
        garden.active.clear();
        garden.hopper.remove(0);
        (garden.paused, garden.entities[2].state) = (true, EntityState::Passive);
        garden
    }

    pub fn moment(&mut self, hops: impl Into<Vec<Hop>>) -> &mut Moment {
        let moment = Moment {
            at: self.now,
            run: RUN,
            activation: None,
            hops: hops.into(),
            end: None,
            total: None,
        };
        &mut self.entries.push_mut(Entry { seq: self.entries.len() as u64 + 1, moment }).moment
    }

    pub fn step(
        &mut self,
        entity: &str,
        method: &str,
        hops: impl Into<Vec<Hop>>,
    ) -> &mut Activation {
        let activation = Activation {
            id: ActivationId(self.entries.len() as u64),
            entity: EntityName::new(entity),
            call: call(method),
            animator: Animator::Python,
            reason: None,
            passed_gate: false,
            cost: None,
            attempt: 1,
            status: 0,
            outcome: Outcome::Ok,
            started: self.now,
        };
        self.now += Duration::from_millis(320);
        self.moment(hops).activation.insert(activation)
    }

    pub fn end(&mut self, end: RunEnd) {
        self.entries.last_mut().unwrap().moment.end = Some(end);
    }

    pub fn ask(&mut self, kind: AskViewKind, text: &str) -> &mut AskView {
        self.now += Duration::from_millis(1);
        self.asks.push_mut(AskView {
            message: None,
            is_swapped: false,
            id: AskId(self.now.as_millisecond() as u64),
            run: RUN,
            kind,
            entity: EntityName::new("director"),
            text: text.into(),
            choices: Vec::new(),
            subject: "approve".into(),
            suggests: None,
            failure: false,
            urgency: Urgency::Waiting,
            at: self.now,
        })
    }

    pub fn fail(&mut self, text: &str) {
        let notice = self.ask(AskViewKind::Notice, text);
        (notice.failure, notice.urgency) = (true, Urgency::Failure);
    }

    pub fn answer(&mut self, request: Request) -> Result<Response, Refusal> {
        Ok(match request {
            Request::Status(_) => Response::Status(Box::new(self.status())),
            Request::Roster(_) => Response::Roster(Roll {
                edition: 1,
                is_whole: true,
                entities: self.entities.clone(),
            }),
            Request::Inbox(_) => {
                let mut asks = self.asks.clone();
                asks.sort_by_key(|ask| ask.urgency);
                Response::Inbox(asks)
            }
            Request::Hopper(wanted) => {
                let mut messages = self.hopper.clone();
                messages.retain(|message| message.entity == wanted.entity);
                Response::Hopper(HopperView { total: messages.len(), messages })
            }
            Request::History(wanted) => {
                let (len, limit) = (self.entries.len(), wanted.limit);
                let range = match wanted.window {
                    Window::Latest => len.saturating_sub(limit)..len,
                    Window::After(seq) => seq as usize..len.min(seq as usize + limit),
                    Window::Before(seq) => {
                        (seq as usize - 1).saturating_sub(limit)..seq as usize - 1
                    }
                };
                let in_run = |entry: &&Entry| {
                    wanted.run.as_ref().is_none_or(|run| *run == entry.moment.run.to_string())
                };
                Response::History(self.entries[range].iter().filter(in_run).cloned().collect())
            }
            Request::Show(show) => Response::Show(Box::new(self.show(show.id.parse().unwrap()))),
            Request::Printed(wanted) => {
                let all = self.printed.get(&wanted.id).map_or("", String::as_str);
                Response::Printed(
                    all[all.ceil_char_boundary(all.len().saturating_sub(wanted.bytes))..].into(),
                )
            }
            Request::Files(_) => Response::Files(self.files.clone()),
            Request::Preview(wanted) => {
                let message = self.hopper.iter().find(|message| message.id == wanted.0);
                Response::Preview(preview(message.ok_or("it is gone".to_owned())?).into())
            }
            _ if self.refusal.is_some() => return Err(self.refusal.take().unwrap().into()),
            Request::Pause(pause) => {
                self.paused = pause.0;
                self.told.push(format!("pause {}", pause.0));
                Response::Pause(())
            }
            Request::Break(change) => {
                self.debug.breakpoints.retain(|breakpoint| *breakpoint != change.0);
                self.debug.breakpoints.extend(change.1.then_some(change.0));
                Response::Break(())
            }
            Request::Amend(amend) => {
                let message = self.hopper.iter_mut().find(|message| message.id == amend.0).unwrap();
                self.told.push(format!("{}: {:?}", message.call.method, amend.1));
                match amend.1 {
                    Amendment::Swap(animator) => message.swapped = animator,
                    other => message.is_held = other == Amendment::Hold,
                }
                Response::Amend(())
            }
            Request::Cancel(_) => {
                self.told.push("cancel".into());
                Response::Cancel(RUN)
            }
            Request::Reshow(_) => {
                self.told.push("reshow".into());
                self.asks[0].id.0 += 1;
                Response::Reshow(())
            }
            Request::Step(step) => {
                self.told.push(match (step.reach, step.message) {
                    (Reach::One, None) => "step".into(),
                    (reach, message) => format!("{reach:?} {:?}", message.map(|id| id.0)),
                });
                Response::Step(Stepped::Did(Box::new(self.entries[0].clone())))
            }
            Request::Answer(answer) => {
                let index = self.asks.iter().position(|ask| ask.id.to_string() == answer.id);
                let ask = self.asks.remove(index.ok_or("it is no longer open".to_owned())?);
                self.told.push(format!("{:.12}: {:?}", ask.text, answer.text));
                Response::Answer(Box::new(Answered {
                    sent: ask.suggests.clone(),
                    ask,
                    is_stale: false,
                }))
            }
            Request::Retry(_) => {
                self.told.push("retry".into());
                Response::Retry(RUN)
            }
            other => return Err(format!("unexpected {other:?}").into()),
        })
    }

    fn status(&self) -> StatusView {
        let decisions = self.asks.iter().filter(|ask| ask.kind == AskViewKind::Decision).count();
        let mut queued = self.hopper.iter().filter(|message| !message.running);
        StatusView {
            root: "/gardens/sample-garden".into(),
            works: true,
            hooks: None,
            link: self.link.clone(),
            spent: self.spent,
            daily_budget: self.daily_budget,
            paused: self.paused,
            awaits_first_run: false,
            active: self.active.clone(),
            queued: queued.clone().count(),
            next_timer: None,
            timers: 0,
            decisions,
            notices: self.asks.len() - decisions,
            next: queued.next().cloned(),
            debug: self.debug.clone(),
            head: self.entries.len() as u64,
            warnings: Vec::new(),
        }
    }

    fn show(&self, id: ActivationId) -> ActivationView {
        let mut detail = Detail::default();
        let progress = match self.entries.get(id.0 as usize) {
            None => Progress::Running(self.active[0].clone()),
            Some(Entry { moment, .. }) => {
                let activation = moment.activation.clone().unwrap();
                detail.error = (activation.status != 0).then(|| "KeyError: 'order'".into());
                Progress::Finished { run: moment.run, activation, ended: moment.at }
            }
        };
        let diff = |name: &str, fate, hunks: &str| FileDiff {
            name: name.into(),
            fate,
            hunks: Ok(hunks.into()),
        };
        ActivationView {
            progress,
            brief: SOURCE.into(),
            detail,
            effects: Vec::new(),
            diffs: vec![
                diff("team/builder/narrative.md", Fate::Appended, "@@ -3,0 +4 @@\n+built W-1\n"),
                diff(
                    "team/builder/state.md",
                    Fate::Changed,
                    "@@ -1,2 +1,2 @@\n # Orders\n-W-1 is open\n+W-1 is built\n",
                ),
            ],
            stack: stack(),
            sent: vec![Chirp { entity: EntityName::new(BUILDER), call: call("tidy") }],
            source: stack().levels.remove(0).source,
        }
    }
}

fn stack() -> Stack {
    let level = |entity, method, text: &str, segment| {
        let entity = EntityName::new(entity);
        let method_text = MethodText::new(entity.clone(), entity.file("entity.md"), 7, text.into());
        let source = Some(SourceView { method: method_text, segment });
        Level { entity, call: call(method), results: Vec::new(), source }
    };
    let mut caller = level(ORDERS, "issued+1", CALLER, 11..12);
    caller.results.push(("plan".into(), Reply::new(0, "three small steps")));
    Stack { levels: vec![level(BUILDER, "execute", SOURCE, 9..14), caller], beyond: 0 }
}

fn preview(message: &Waiting) -> PreviewView {
    PreviewView {
        message: message.clone(),
        statement: format!("do {}", message.call),
        animator: message
            .swapped
            .as_deref()
            .map_or(Animator::Claude, |name| Animator::Own(name.into())),
        alternatives: ["claude", "codex", "python", "human"].map(String::from).into(),
        brief: SOURCE.into(),
        source: stack().levels.remove(0).source,
        stack: stack(),
        problem: None,
    }
}
