//! Runs one message under several animators, each in a scratch copy of the garden.
//!
//! Each copy has a `garden run` of its own, and that whole process is confined to the copy.

mod compare;
mod scratch;
mod trial;

use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use futures_util::future::join_all;
use tokio::sync::watch;

pub use compare::Difference;
pub use trial::{State, Trial};

use super::workdirs::Workdirs;
use crate::contract::lower;
use crate::language::{GardenSource, Target, parse_message};
use crate::model::Bindings;
use crate::process::confinement;
use crate::protocol::request::Typed;
use crate::workspace;
use scratch::{Scratch, Side};

pub struct Conformance {
    /// In the order of their animators.
    pub trials: Vec<Trial>,
    /// Of each later trial from the first.
    pub differences: Vec<Difference>,
    pub is_confined: bool,
}

/// `swaps` hold for every trial. `None` if it was interrupted.
pub async fn conform(
    root: &Path,
    message: &Typed,
    animators: &[String],
    swaps: &[(String, String)],
    interrupted: impl Future<Output = ()>,
) -> Result<Option<Conformance>> {
    ensure!(animators.len() > 1, "give two or more animators, as in --animators python,claude");
    let source = workspace::load(root);
    let sides = animators.iter().map(|animator| side(&source, message, animator, swaps));
    let sides = sides.collect::<Result<Vec<_>>>()?;
    let workdirs = workdirs(root, &sides, message)?;
    let mut interrupted = std::pin::pin!(interrupted);
    let scratch = tokio::select! {
        scratch = Scratch::make(root, sides, &workdirs, message) => scratch?,
        () = &mut interrupted => return Ok(None),
    };
    let is_confined = confinement().holds_writes();
    let stop = watch::Sender::new(());
    let trials =
        scratch.plots.iter().map(|plot| trial::run(plot, message, is_confined, stop.subscribe()));
    let mut trials = std::pin::pin!(join_all(trials));
    let trials = tokio::select! {
        trials = &mut trials => trials.into_iter().collect::<Result<Vec<_>>>()?,
        () = &mut interrupted => {
            stop.send_replace(());
            trials.await;
            return Ok(None);
        }
    };
    let differences = compare::all(&scratch.plots, &trials);
    Ok(Some(Conformance { trials, differences, is_confined }))
}

fn side(
    source: &GardenSource,
    message: &Typed,
    animator: &str,
    swaps: &[(String, String)],
) -> Result<Side> {
    let plain = lower::compile(source, swaps).map_err(|why| anyhow!(why))?;
    let entity = plain.resolve(None, &message.entity).map_err(|why| anyhow!(why))?.name.clone();
    let swaps = [swaps, &[(entity.to_string(), animator.to_owned())]].concat();
    let flag = format!("--animate {entity}={animator}");
    let garden = lower::compile(source, &swaps)
        .map_err(|why| anyhow!(why.replacen(&flag, "--animators", 1)))?;
    if let Some(problem) = garden.entities[&entity].problems.first() {
        bail!("{entity} cannot run under {animator}: {problem}");
    }
    Ok(Side { animator: animator.into(), entity, swaps, garden })
}

/// Also refuses a message that the entity would not take.
fn workdirs<'a>(root: &'a Path, sides: &[Side], message: &Typed) -> Result<Workdirs<'a>> {
    let Side { garden, entity, .. } = &sides[0];
    let (mut workdirs, entity) = (Workdirs::of(root, garden)?, &garden.entities[entity]);
    let mut call = parse_message(&message.statement).map_err(|why| anyhow!(why))?;
    call.args
        .extend(message.args.iter().map(|(name, value)| (name.clone(), value.as_str().into())));
    let (Target::Method(method), call) = entity.accept(&call).map_err(|why| anyhow!(why))? else {
        bail!("{} is built in, so no animator runs it", call.method);
    };
    let bindings = Bindings { args: call.args, ..Bindings::default() };
    workdirs.add_call(entity, &method, &bindings, Workdirs::ANY_RUN);
    Ok(workdirs)
}
