//! A woken node works out its new state, and a node's `run` wakes its producers and then itself.

use futures_util::stream::{FuturesOrdered, StreamExt};
use serde_json::json;

use super::call::Retry;
use super::log::inert;
use super::strand::Strand;
use super::{Texts, evidence, run};
use crate::contract::reactor::{Reaction, WORLD_MODEL, Work, fingerprint, judged, takes_pressure};
use crate::contract::{Callee, Fault, Plan, Writing};
use crate::model::wake::{self, Cause};
use crate::model::{GardenPath, folder};

/// The last level is the node itself.
pub async fn refresh<'a>(
    levels: &'a [Vec<Callee>],
    inputs: &Texts,
    strand: &Strand<'_>,
) -> Result<Texts, Fault> {
    let (mut state, own) = (Texts::new(), levels.iter().flatten().last().map(|it| &it.entity));
    let target = own.map(ToString::to_string).unwrap_or_default();
    for level in levels {
        let wake = |node: &'a Callee| {
            let mut given = taken(node, inputs);
            let cause = if Some(&node.entity) == own { Cause::Caller } else { Cause::Consumer };
            given.insert(wake::CAUSE.into(), cause.word().into());
            given.insert(wake::FOR.into(), target.clone());
            strand.call(node, given, Retry::NEVER)
        };
        let ends: Vec<_> = level.iter().map(wake).collect::<FuturesOrdered<_>>().collect().await;
        if let Some(fault) = ends.iter().filter_map(|end| end.clone().err()).reduce(Fault::and) {
            return Err(fault);
        }
        for (node, end) in level.iter().zip(ends) {
            state = end?;
            for (name, text) in &state {
                let path = strand.folder.path([WORLD_MODEL, &node.name, &format!("{name}.md")]);
                strand.folder.exchange.write(Writing::Write(path, text.clone()));
            }
        }
    }
    Ok(state)
}

/// Those of the texts that the callee has inputs for.
fn taken(callee: &Callee, texts: &Texts) -> Texts {
    let named = callee.inputs.iter().filter_map(|port| texts.get_key_value(&port.name));
    named.map(|(name, text)| (name.clone(), text.clone())).collect()
}

pub async fn render(
    plan: &Plan,
    reaction: &Reaction,
    inputs: Texts,
    strand: &Strand<'_>,
) -> Result<Texts, Fault> {
    let state = match &reaction.work {
        Work::Relay => return Err(Fault::plain("no-plan", "this gateway has no work to do now")),
        Work::Judged { prose, fulfillment } => {
            return judge(reaction, prose, fulfillment, &inputs, strand).await;
        }
        Work::Agent(callee) => strand.call(callee, inputs.clone(), Retry::NEVER).await?,
        Work::Script(script) => run::script(plan, script, inputs.clone(), strand).await?,
    };
    let given = inputs.iter().map(|(name, text)| (format!("input {name}"), text));
    let shown = evidence::clipped(
        given.chain(state.iter().map(|(name, text)| (format!("new {name}"), text))),
    );
    for condition in &reaction.postconditions {
        let question = format!("Does the new state meet this postcondition?\n\n{condition}{shown}");
        if !strand.is_so(question).await? {
            strand.log(&format!("[eval] {} ✗", inert(condition)));
            return Err(Fault::plain("broken-postcondition", condition));
        }
    }
    Ok(state)
}

async fn judge(
    reaction: &Reaction,
    prose: &str,
    fulfillment: &Callee,
    inputs: &Texts,
    strand: &Strand<'_>,
) -> Result<Texts, Fault> {
    let question = format!(
        "How does this responsibility stand now? It is up if its goal holds, drifting if it is at \
         risk, down if it does not hold, and blocked if nothing can be done without a person.\n\n\
         {prose}{}",
        evidence::clipped(inputs)
    );
    let status = judged::STATUSES[strand.judge(question, &judged::STATUSES).await?];
    strand.log(&format!("[judge] {status}"));
    let previous = inputs.get(wake::PREVIOUS).and_then(|json| serde_json::from_str(json).ok());
    let mut state: Texts = previous.unwrap_or_default();
    state.insert(judged::STATUS.into(), status.into());
    // A person is told once that it is blocked, whatever else happens meanwhile.
    let grounds = inputs.iter().filter(|it| it.0 != wake::PREVIOUS && status != judged::BLOCKED);
    let grounds: Vec<_> = grounds.map(|(name, text)| (name, fingerprint::of(text, &[]))).collect();
    let key = match status {
        judged::UP => String::new(),
        _ => fingerprint::of(&json!([status, reaction.fingerprint, grounds]).to_string(), &[]),
    };
    if state.insert(judged::PRESSURE.into(), key.clone()).as_ref() == Some(&key) || key.is_empty() {
        return Ok(state);
    }
    let events = inputs.get(wake::EVENTS).map_or("[]", String::as_str);
    let (node, at) = (&reaction.node, strand.folder.exchange.now());
    let head =
        format!(r#""responsibility":{},"status":"{status}","dedupe_key":"{key}""#, json!(node));
    let file = GardenPath::new(&format!("{}/pressure/{node}.jsonl", folder::STATE));
    strand.folder.exchange.write(Writing::Append(file, format!("{{{head},\"at\":\"{at}\"}}\n")));
    if status != judged::BLOCKED {
        let mut given = taken(fulfillment, inputs);
        let takers = fulfillment.inputs.iter().filter(|port| takes_pressure(&port.name));
        given.extend(takers.map(|it| (it.name.clone(), format!("{{{head},\"events\":{events}}}"))));
        let outputs = strand.call(fulfillment, given, Retry::NEVER).await?;
        state.insert(judged::FULFILLMENT.into(), json!(outputs).to_string());
    }
    Ok(state)
}
