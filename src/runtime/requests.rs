//! Carries out requests. One that changes anything is answered only after its commit.

use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::breakpoints::Whence;
use super::rest::Wait;
use super::{Runtime, views};
use crate::engine::{Incoming, Input};
use crate::language::parse_message;
use crate::model::{ActivationId, Ask, Chirp, EntityName, RunId, fold};
use crate::protocol::request::{self, Typed};
use crate::protocol::{Delivery, Envelope, Request, Response, Sent};
use crate::store;

enum Handled {
    Done(Response),
    Waits(Wait),
    Step(request::Step),
    Attend,
    Files(Arc<Ask>),
    Reshow(Arc<Ask>),
    Prune(Timestamp),
}

impl Runtime {
    /// `pid` is the asking process, unless the request comes from this one.
    pub(super) fn handle(&mut self, envelope: Envelope, pid: Option<u32>) -> Result<()> {
        let Envelope { request, respond } = envelope;
        let caller = pid
            .filter(|_| !self.engine.running().is_empty())
            .and_then(|pid| self.steps.animators.caller(pid));
        match &request {
            Request::Chirp(_)
            | Request::Begin(_)
            | Request::Offer(_)
            | Request::Brief(_)
            | Request::Retry(_)
            | Request::Amend(_)
            | Request::Step(_) => self.catch_up_with_files()?,
            Request::Preview(_) => self.catch_up_with_files().and_then(|()| self.commit())?,
            // Its console has died since, and nobody would ever clear it.
            Request::Break(_) if pid.is_some() && respond.is_closed() => return Ok(()),
            Request::Answer(_) | Request::Cancel(_) | Request::Pause(_) | Request::Settle(_) => {}
            // A view shows only what is on disk.
            _ => self.commit()?,
        }
        match self.carry_out(request, caller) {
            Ok(Handled::Done(response)) => self.batch.responses.push((respond, response)),
            Ok(Handled::Waits(wait)) => self.waiters.add(wait, respond),
            Ok(Handled::Step(step)) => self.stepping.add(step, respond),
            Ok(Handled::Attend) => self
                .breakpoints
                .attend(respond, pid.map_or(Whence::ThisProcess, |_| Whence::Socket)),
            Ok(Handled::Files(ask)) => self.list_files(&ask, respond),
            Ok(Handled::Reshow(ask)) => self.reshow(&ask, respond),
            Ok(Handled::Prune(before)) => self.pruning.requests.push_back((before, respond)),
            Err(reason) => _ = respond.send(Err(reason.into())),
        }
        Ok(())
    }

    fn carry_out(
        &mut self,
        request: Request,
        caller: Option<ActivationId>,
    ) -> Result<Handled, String> {
        Ok(Handled::Done(match request {
            Request::Status(_) => Response::Status(self.status().into()),
            Request::Entities(_) => Response::Entities(self.entities()),
            Request::Roster(roster) => Response::Roster(self.roll(roster.since)),
            Request::Hopper(hopper) => Response::Hopper(self.hopper(&hopper)),
            Request::OnHold(_) => Response::OnHold(self.on_hold()),
            Request::Inbox(inbox) => Response::Inbox(self.inbox(&inbox)),
            Request::History(history) => Response::History(self.history(&history)?),
            Request::Show(show) => Response::Show(self.show(&show.id)?.into()),
            Request::Printed(printed) => Response::Printed(self.printed(&printed)?),
            Request::Rows(rows) => {
                Response::Rows(self.store.journal.rows(rows).map_err(self.unreadable())?)
            }
            Request::Brief(brief) => Response::Brief(self.brief(&self.read(brief.0, None)?)?),
            Request::Preview(request::Preview(id)) => Response::Preview(self.preview(id)?.into()),
            Request::Files(request::Files(ask)) => return self.open_ask(ask).map(Handled::Files),
            Request::Chirp(chirp) => Response::Chirp(self.chirp(chirp, caller)?),
            Request::Offer(request::Offer(chirp)) => Response::Offer(self.offer(chirp, caller)?),
            Request::Menu(menu) => Response::Menu(self.menu(menu.known)),
            Request::Outlook(outlook) => Response::Outlook(self.outlook(&outlook.run)?.into()),
            _ if caller.is_some() => {
                return Err("a step may send messages and look, but it may not answer, cancel, \
                    retry, step, amend, prune or wait for its own garden"
                    .into());
            }
            Request::Begin(request::Begin(message)) => {
                Response::Begin(self.chirp(request::Chirp { message, key: None }, None)?)
            }
            Request::Dispatch(request::Dispatch(run)) => {
                return Ok(Handled::Waits(Wait::Dispatched(run)));
            }
            Request::Reassign(it) => Response::Reassign(self.reassign(&it.worker)?),
            Request::Answer(answer) => Response::Answer(self.answer(answer)?.into()),
            Request::Retry(retry) => Response::Retry(self.on_run(&retry.run, Input::Retry)?),
            Request::Pause(request::Pause(paused)) => {
                self.set_paused(paused);
                Response::Pause(())
            }
            Request::Cancel(cancel) => {
                let run = self.on_run(&cancel.run, Input::Cancel)?;
                return Ok(Handled::Waits(Wait::Stopped(run)));
            }
            Request::Step(_) if !self.paused => {
                return Err("the garden is running; pause it to step".into());
            }
            Request::Step(step) => {
                store::trust(self.engine.root());
                return Ok(Handled::Step(step));
            }
            Request::Amend(request::Amend(id, amendment)) => {
                Response::Amend(self.amend(id, amendment)?)
            }
            Request::Break(request::Break(point, is_set)) => {
                Response::Break(self.set_breakpoint(point, is_set)?)
            }
            Request::Prune(prune) => {
                self.decide_surely(Input::Tidy);
                return Ok(Handled::Prune(prune.before));
            }
            Request::Attend(_) => return Ok(Handled::Attend),
            Request::Reshow(request::Reshow(ask)) => {
                return self.open_ask(ask).map(Handled::Reshow);
            }
            Request::Settle(settle) => return Ok(Handled::Waits(Wait::Rest(settle))),
        }))
    }

    fn read(&self, typed: Typed, from: Option<&EntityName>) -> Result<Chirp, String> {
        let mut call = parse_message(&typed.statement)?;
        for (name, value) in typed.args {
            if call.args.insert(name.clone(), value.into()).is_some() {
                return Err(format!("the argument {name} is given twice"));
            }
        }
        self.engine.address(from, &typed.entity, call)
    }

    fn chirp(
        &mut self,
        request: request::Chirp,
        caller: Option<ActivationId>,
    ) -> Result<Sent, String> {
        let step = caller.and_then(|id| self.engine.running().get(&id));
        let chirp = self.read(request.message, step.map(|step| &step.entity.name))?;
        self.send(chirp, request.key, caller)
    }

    pub(super) fn send(
        &mut self,
        chirp: Chirp,
        key: Option<String>,
        caller: Option<ActivationId>,
    ) -> Result<Sent, String> {
        let Some(step) = caller.and_then(|id| self.engine.running().get(&id)).cloned() else {
            let is_here = self.engine.address_of(&chirp.entity).is_none();
            if is_here && fold(&chirp.call.method) == crate::contract::lower::name::RUN {
                let entity = self.engine.garden().resolve(None, chirp.entity.as_str())?;
                self.engine.admit_run(entity, &chirp.call.args)?;
            }
            store::trust(self.engine.root());
            return self.receive(Incoming { key, ..chirp.into() });
        };
        if key.is_some() {
            return Err(
                "a step needs no --key: what it sends is sent once, when it succeeds".into()
            );
        }
        let allowed = &step.settings.sends;
        if self.engine.is_agent(step.attempt.id) && !allowed.contains(&fold(&chirp.call.method)) {
            let allowed = if allowed.is_empty() { "nothing".into() } else { allowed.join(", ") };
            return Err(format!(
                "this agent may not send {}; its `sends` setting allows {allowed}",
                chirp.call.method
            ));
        }
        let sent =
            Sent { run: step.message.run, chirp: chirp.clipped(), delivery: Delivery::WithStep };
        self.steps.send_with(step.attempt.id, chirp.entity.to_string(), chirp.call);
        Ok(sent)
    }

    pub(super) fn receive(&mut self, incoming: Incoming) -> Result<Sent, String> {
        let chirp = incoming.chirp.clipped();
        if let Some(run) = self.engine.run_of_key(&incoming) {
            return Ok(Sent { run, chirp, delivery: Delivery::Repeated });
        }
        let record = self.engine.decide(Input::Receive(incoming), Timestamp::now())?;
        let run = record.moment.as_ref().ok_or("the message started no run")?.run;
        self.stage(record);
        if self.engine.address_of(&chirp.entity).is_some() {
            return Ok(Sent { run, chirp, delivery: Delivery::Outbound });
        }
        let problems = views::problems(&self.engine, &chirp.entity);
        let delivery =
            if problems.is_empty() { Delivery::Queued } else { Delivery::Held(problems) };
        Ok(Sent { run, chirp, delivery })
    }

    fn on_run(&mut self, typed: &str, input: fn(RunId) -> Input) -> Result<RunId, String> {
        let run = self.find_run(typed)?;
        let record = self.engine.decide(input(run), Timestamp::now())?;
        self.stage(record);
        Ok(run)
    }
}
