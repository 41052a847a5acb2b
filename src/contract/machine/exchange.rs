//! Where calls wait for their returns, and where a turn is gathered.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::future::poll_fn;
use std::mem::take;
use std::task::{Poll, Waker};

use jiff::Timestamp;

use crate::contract::{CallKey, Fault, Request, Returned, Turn, Writing};

pub struct Exchange {
    state: RefCell<State>,
    /// That of the latest return.
    now: Cell<Timestamp>,
    /// What has been done since a return was last delivered.
    work: Cell<usize>,
}

#[derive(Default)]
struct State {
    /// Orders both requests and arrivals.
    clock: u64,
    open: HashMap<CallKey, Open>,
    /// Returns that have not been delivered, each with its time by `clock`.
    kept: HashMap<CallKey, (u64, Returned)>,
    /// Those of them that a call is waiting for.
    due: BTreeMap<u64, CallKey>,
    requests: BTreeMap<u64, Request>,
    cancelled: Vec<CallKey>,
    writings: Vec<Writing>,
}

#[derive(Default)]
struct Open {
    asked: u64,
    waker: Option<Waker>,
    reply: Option<Result<String, Fault>>,
}

impl Exchange {
    pub fn new(began: Timestamp) -> Self {
        Self { state: RefCell::default(), now: began.into(), work: 0.into() }
    }

    pub fn now(&self) -> Timestamp {
        self.now.get()
    }

    /// Gives the total since a return was last delivered.
    pub fn add_work(&self, steps: usize) -> usize {
        self.work.update(|work| work.saturating_add(steps));
        self.work.get()
    }

    pub fn write(&self, writing: Writing) {
        let writings = &mut self.state.borrow_mut().writings;
        match (writings.last_mut(), writing) {
            (Some(Writing::Append(last, text)), Writing::Append(path, more)) if *last == path => {
                text.push_str(&more);
            }
            (_, writing) => writings.push(writing),
        }
    }

    /// Dropping the future cancels the call.
    pub async fn ask(&self, request: Request) -> Result<String, Fault> {
        let key = request.key;
        self.open(request);
        let _closes = Closes { exchange: self, key };
        poll_fn(|context| {
            let mut state = self.state.borrow_mut();
            let open = state.open.entry(key).or_default();
            open.waker = Some(context.waker().clone());
            let Some(reply) = open.reply.take() else { return Poll::Pending };
            state.open.remove(&key);
            Poll::Ready(reply)
        })
        .await
    }

    fn open(&self, request: Request) {
        let state = &mut *self.state.borrow_mut();
        state.clock += 1;
        state.open.insert(request.key, Open { asked: state.clock, ..Open::default() });
        if let Some((arrived, _)) = state.kept.get(&request.key) {
            state.due.insert(*arrived, request.key);
        } else {
            state.requests.insert(state.clock, request);
        }
    }

    pub fn receive(&self, returned: Returned) {
        let state = &mut *self.state.borrow_mut();
        state.clock += 1;
        let key = returned.key;
        let (arrived, _) = state.kept.entry(key).or_insert((state.clock, returned));
        if state.open.contains_key(&key) {
            state.due.insert(*arrived, key);
        }
    }

    /// Wakes the call whose return came first, if any has come.
    pub fn deliver(&self) -> bool {
        let state = &mut *self.state.borrow_mut();
        let Some((_, key)) = state.due.pop_first() else { return false };
        if let Some(((_, returned), open)) = state.kept.remove(&key).zip(state.open.get_mut(&key)) {
            self.now.set(self.now().max(returned.at));
            self.work.set(0);
            open.reply = Some(returned.reply);
            open.waker.take().into_iter().for_each(Waker::wake);
        }
        true
    }

    pub fn take_turn(&self) -> Turn {
        let state = &mut *self.state.borrow_mut();
        Turn {
            requests: take(&mut state.requests).into_values().collect(),
            cancelled: take(&mut state.cancelled),
            writings: take(&mut state.writings),
            end: None,
        }
    }
}

struct Closes<'a> {
    exchange: &'a Exchange,
    key: CallKey,
}

impl Drop for Closes<'_> {
    fn drop(&mut self) {
        let state = &mut *self.exchange.state.borrow_mut();
        let Some(open) = state.open.remove(&self.key) else { return };
        if let Some((arrived, _)) = state.kept.remove(&self.key) {
            state.due.remove(&arrived);
        } else if state.requests.remove(&open.asked).is_none() {
            state.cancelled.push(self.key);
        }
    }
}
