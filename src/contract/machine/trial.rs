//! A test: its subject runs, and the judge weighs each assertion against what it published.

use futures_util::stream::{FuturesOrdered, StreamExt};

use super::call::{Retry, completed};
use super::log::inert;
use super::strand::Strand;
use super::{Texts, evidence};
use crate::contract::read::CALLER;
use crate::contract::{Callee, Fault};
use crate::language::quoted;

/// The fault of a test whose assertions were all judged, and did not all hold.
pub const FAILED: &str = "test-failed";

pub async fn run(
    subject: &Callee,
    fixtures: &Texts,
    expects: &[String],
    expects_not: &[String],
    strand: &Strand<'_>,
) -> Result<Texts, Fault> {
    let inputs = completed(&subject.name, &subject.inputs, fixtures.clone())?;
    strand.folder.publish(CALLER, &inputs);
    let end = strand.call(subject, inputs.clone(), Retry::NEVER).await;
    let assertions: Vec<(&str, bool)> = (expects.iter().map(|text| (text.as_str(), true)))
        .chain(expects_not.iter().map(|text| (text.as_str(), false)))
        .collect();
    if assertions.is_empty() {
        end.clone()?;
    }

    let named = |kind: &str, texts: &Texts| -> Vec<(String, String)> {
        texts.iter().map(|(name, text)| (format!("{kind} {name}"), text.clone())).collect()
    };
    let (outcome, shown) = match &end {
        Ok(outputs) => ("finished", named("output", outputs)),
        Err(fault) => ("failed with an error", vec![("error".into(), evidence::of_fault(fault))]),
    };
    let shown = evidence::clipped(named("input", &inputs).into_iter().chain(shown));
    let ask = |(text, _): &(&str, bool)| {
        let subject = quoted(&subject.name);
        strand
            .is_so(format!("Is this true of a run of {subject}, which {outcome}?\n\n{text}{shown}"))
    };
    let verdicts: Vec<_> =
        assertions.iter().map(ask).collect::<FuturesOrdered<_>>().collect().await;
    if let Some(fault) = verdicts.iter().cloned().filter_map(Result::err).reduce(Fault::and) {
        return Err(fault);
    }

    let mut broken = Vec::new();
    for (&(text, is_expected), verdict) in assertions.iter().zip(verdicts) {
        let (holds, not) = (verdict == Ok(is_expected), if is_expected { "" } else { " not" });
        let mark = if holds { '✓' } else { '✗' };
        strand.log(&format!("[eval] expects{not}: {} {mark}", inert(text)));
        broken.extend((!holds).then(|| format!("\n- expects{not}: {text}")));
    }
    let all = assertions.len();
    if broken.is_empty() {
        strand.folder.log("---test PASS");
        return Ok(end.unwrap_or_default());
    }
    strand.folder.log(&format!("---test FAIL ({}/{all} assertions)", all - broken.len()));
    let message = format!("{} of {all} assertions failed:{}", broken.len(), broken.concat());
    Err(end.err().into_iter().fold(Fault::plain(FAILED, message), Fault::and))
}
