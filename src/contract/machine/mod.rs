//! Runs a plan. What it asks for depends only on the plan, its inputs and the returns, in order.
//!
//! A run is one future, which `turn` polls with no runtime. A call is a future that waits at the
//! `exchange`, so a return wakes only what waited for it, and dropping a branch cancels its calls.

mod call;
mod evidence;
mod exchange;
mod fallback;
mod folder;
mod graph;
mod log;
mod run;
mod standing;
mod strand;
#[cfg(test)]
pub(super) mod tests;
mod trial;

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use futures_util::future::{FutureExt, LocalBoxFuture};
use indexmap::IndexMap;
use jiff::Timestamp;

use self::call::{Retry, completed};
use self::exchange::Exchange;
use self::folder::Folder;
use self::strand::Strand;
pub use self::trial::FAILED as TEST_FAILED;
use super::{Course, Fault, Plan, Returned, Turn};
use crate::contract::read::CALLER;
use crate::model::GardenPath;

/// Inputs or outputs, by name.
type Texts = IndexMap<String, String>;

pub struct Machine {
    exchange: Rc<Exchange>,
    /// `None` once it has ended.
    run: Option<LocalBoxFuture<'static, Result<Texts, Fault>>>,
    stirred: Arc<Stirred>,
}

/// Whether polling would get further.
struct Stirred(AtomicBool);

impl Wake for Stirred {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Machine {
    /// What its thread needs for the deepest script that is allowed, when it is not optimised.
    pub const STACK_BYTES: usize = 8 << 20;

    pub fn new(plan: Arc<Plan>, folder: GardenPath, inputs: Texts, began: Timestamp) -> Self {
        let exchange = Rc::new(Exchange::new(began));
        let folder = Folder::new(folder, exchange.clone());
        let run = async move { conduct(&plan, &folder, inputs).await }.boxed_local();
        Self { exchange, run: Some(run), stirred: Arc::new(Stirred(true.into())) }
    }

    /// A return that has not been asked for is kept until it is.
    pub fn give(&mut self, returned: Returned) {
        self.exchange.receive(returned);
    }

    /// Returns are taken one at a time, oldest first, so it does not matter how often this is called.
    pub fn turn(&mut self) -> Turn {
        let waker = Waker::from(self.stirred.clone());
        let mut end = None;
        while let Some(run) = &mut self.run
            && (self.stirred.0.swap(false, Ordering::Relaxed) || self.exchange.deliver())
        {
            if let Poll::Ready(ending) = run.poll_unpin(&mut Context::from_waker(&waker)) {
                (end, self.run) = (Some(ending), None);
            }
        }
        Turn { end, ..self.exchange.take_turn() }
    }
}

async fn conduct(plan: &Plan, folder: &Folder, inputs: Texts) -> Result<Texts, Fault> {
    let strand = Strand::main(folder);
    folder.begin(plan);
    let end = follow(plan, &strand, inputs).await;
    match (&end, &plan.course) {
        (Ok(_), Course::Test { .. }) => {}
        (Err(fault), Course::Test { .. }) if fault.name == trial::FAILED => {}
        (Ok(outputs), course) => {
            if !matches!(course, Course::Service(callee) if callee.name == plan.name) {
                folder.publish(&plan.name, outputs);
            }
            folder.log_end();
        }
        (Err(fault), _) => folder.log_error(fault),
    }
    end
}

async fn follow(plan: &Plan, strand: &Strand<'_>, inputs: Texts) -> Result<Texts, Fault> {
    let inputs = completed(&plan.name, &plan.inputs, inputs)?;
    strand.folder.publish(CALLER, &inputs);
    for name in inputs.keys() {
        strand.log(&format!("[input] {} ✓", log::inert(name)));
    }
    match &plan.course {
        Course::Service(callee) => strand.call(callee, inputs, Retry::NEVER).await,
        Course::Graph { nodes, returns, fallbacks } => {
            let graph = graph::Graph::run(nodes, &inputs, strand).await;
            fallback::conclude(plan, &graph, returns, fallbacks, strand).await
        }
        Course::Script(script) => run::script(plan, script, inputs, strand).await,
        Course::Test { subject, fixtures, expects, expects_not } => {
            trial::run(subject, fixtures, expects, expects_not, strand).await
        }
        Course::Refresh(levels) => standing::refresh(levels, &inputs, strand).await,
        Course::Standing(reaction) => standing::render(plan, reaction, inputs, strand).await,
    }
}

impl Fault {
    /// One that no call brought about.
    fn plain(name: &str, message: impl Into<String>) -> Self {
        Self { name: name.into(), message: message.into(), culprits: Vec::new() }
    }

    /// Tells of `further` too, and takes its culprits.
    fn and(mut self, further: Self) -> Self {
        const LONGEST_MESSAGE: usize = 4 << 10;
        if self.message.len() < LONGEST_MESSAGE {
            self.message += &format!("\nalso {}", evidence::of_fault(&further));
        }
        self.culprits.extend(further.culprits);
        self
    }
}
