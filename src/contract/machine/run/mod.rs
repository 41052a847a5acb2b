//! Runs a script that has been checked.

mod actions;
mod conditions;
mod expressions;
mod json;
mod limits;
mod loops;
mod parallel;
mod statements;
mod value;
mod variables;

use self::value::Value;
use self::variables::{Overlay, Scope};
use super::Texts;
use super::strand::Strand;
use crate::contract::script::compile;
use crate::contract::script::syntax::Program;
use crate::contract::{Fault, Plan, Script};
use crate::language::{listed, quoted};
use crate::model::Severity;

/// Why a statement did not run to its end.
enum Stop {
    Fault(Fault),
    /// A fault that nothing can catch.
    Limit(Fault),
    Return(Value),
    Continue,
    Break,
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

type Flow<T = Value> = Result<T, Stop>;

/// Where a statement is running.
#[derive(Clone, Copy)]
struct Here<'a> {
    script: &'a Script,
    program: &'a Program,
    top: &'a Scope<'a>,
    scope: &'a Scope<'a>,
    strand: &'a Strand<'a>,
    overlay: &'a Overlay<'a>,
    /// What the nearest `catch` caught.
    caught: Option<&'a Fault>,
    line: usize,
    depth: usize,
}

pub async fn script(
    plan: &Plan,
    script: &Script,
    inputs: Texts,
    strand: &Strand<'_>,
) -> Result<Texts, Fault> {
    let (program, faults) = compile(script, &plan.inputs, &plan.outputs);
    if let Some(error) = faults.iter().find(|fault| fault.severity == Severity::Error) {
        return Err(Fault::plain("invalid-script", format!("{}, {error}", script.file)));
    }
    let (given, overlay) = (Scope::default(), Overlay::default());
    let top = given.child();
    let here = Here {
        script,
        program: &program,
        top: &top,
        scope: &top,
        strand,
        overlay: &overlay,
        caught: None,
        line: script.line,
        depth: 0,
    };
    let end = async {
        Here { scope: &given, ..here }.declare_given(plan, inputs)?;
        here.statements(&program.body, false).await.map(|_| None).or_else(|stop| match stop {
            Stop::Return(value) => Ok(Some(value)),
            other => Err(other),
        })
    };
    match end.await {
        Err(Stop::Fault(fault) | Stop::Limit(fault)) => Err(fault),
        end => outputs(plan, script, end.ok().flatten()).map_err(|reason| {
            Fault::plain("missing-output", format!("the script in {} {reason}", script.file))
        }),
    }
}

fn outputs(plan: &Plan, script: &Script, value: Option<Value>) -> Result<Texts, String> {
    let required = plan.outputs.iter().filter(|port| !port.is_optional);
    let required = required.map(|port| port.name.as_str());
    let value = match value {
        Some(value) => value,
        None if required.clone().next().is_none() => Value::Null,
        None => return Err(format!("ended without returning {}", listed(required))),
    };
    let entry = |name: &str, value: &Value| (name.to_owned(), value.text().into_owned());
    let fields = match (&plan.outputs[..], &value) {
        (_, Value::Null) if required.clone().next().is_none() => return Ok(Texts::new()),
        ([], Value::Object(fields)) => {
            return Ok(fields.inner.iter().map(|(name, value)| entry(name, value)).collect());
        }
        ([], _) => return Ok([entry("result", &value)].into()),
        ([only], Value::Object(fields)) if fields.inner.contains_key(&only.name) => value.clone(),
        ([only], _) => return Ok([entry(&only.name, &value)].into()),
        _ => value.structure(),
    };
    let find = |name: &str| {
        if let Value::Object(fields) = &fields { fields.inner.get(name) } else { None }
    };
    // A pattern's outputs differ with how it ends.
    let may_lack =
        script.config.is_some() && plan.outputs.iter().any(|port| find(&port.name).is_some());
    let mut outputs = Texts::new();
    for port in &plan.outputs {
        outputs.extend(match find(&port.name) {
            None | Some(Value::Null) if port.is_optional => None,
            Some(value) => Some(entry(&port.name, value)),
            None if may_lack => Some(entry(&port.name, &Value::Null)),
            None => {
                return Err(format!("returned no {} in {}", quoted(&port.name), value.glimpse()));
            }
        });
    }
    Ok(outputs)
}

impl Here<'_> {
    /// A pattern's slots and config, and the inputs.
    fn declare_given(self, plan: &Plan, mut inputs: Texts) -> Flow<()> {
        if let Some(config) = &self.script.config {
            for (slot, callees) in &self.script.callees {
                let value = match &callees[..] {
                    [only] => Value::slot(only),
                    several => self.list(several.iter().map(Value::slot).collect())?,
                };
                self.declare(slot, value);
            }
            let read = |(key, json): (&String, _)| (key.clone(), json::of_config(json));
            let config: Vec<(String, Value)> = config.iter().map(read).collect();
            self.declare("config", self.object(config.iter().cloned().collect())?);
            config.into_iter().for_each(|(key, value)| self.declare(&key, value));
        }
        for port in &plan.inputs {
            self.declare(
                &port.name,
                inputs.swap_remove(&port.name).map_or(Value::Null, Value::from),
            );
        }
        Ok(())
    }

    fn fault(self, name: &str, message: impl std::fmt::Display) -> Fault {
        Fault::plain(name, format!("{}, line {}: {message}", self.script.file, self.line))
    }

    /// For a value that is not what its use needs.
    fn misfit(self, message: impl std::fmt::Display) -> Stop {
        self.fault("bad-value", message).into()
    }
}
