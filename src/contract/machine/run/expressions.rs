//! Literals, paths, blocks and pipelines.

use futures_util::future::{FutureExt, LocalBoxFuture};

use super::parallel::Work;
use super::statements::returned;
use super::value::{Fields, Value};
use super::{Flow, Here, Stop};
use crate::contract::script::syntax::{Expression, Join, Name, Path, Piece, Property, Stage, Step};
use crate::language::quoted;

impl<'a> Here<'a> {
    pub(super) fn value(self, expression: &'a Expression) -> LocalBoxFuture<'a, Flow> {
        // Each arm is a future of its own, which keeps each level of the stack small.
        let here = match self.deeper() {
            Ok(here) => here,
            Err(stop) => return async { Err(stop) }.boxed_local(),
        };
        match expression {
            Expression::List(items) => {
                async move { here.list(here.values(items).await?) }.boxed_local()
            }
            Expression::Object(entries) => {
                async move { here.object(here.fields(entries).await?) }.boxed_local()
            }
            Expression::Call(call) => here.call(call).boxed_local(),
            Expression::Session(session) => here.session(session).boxed_local(),
            Expression::Invoke { block, arguments } => here.invoke(block, arguments).boxed_local(),
            Expression::Pipeline { source, stages } => here.pipeline(source, stages).boxed_local(),
            Expression::Compound { compound, is_value } => here.compound(compound, *is_value, true),
            operand => async move { here.operand(operand) }.boxed_local(),
        }
    }

    /// A value that involves no call.
    pub(super) fn operand(self, expression: &Expression) -> Flow {
        match expression {
            Expression::Flag(flag) => Ok(Value::Flag(*flag)),
            Expression::Number(digits) => Ok(Value::Number(digits.as_str().into())),
            Expression::Path(path) => self.path(path),
            Expression::Word(word) => {
                let mut names = word.text.split('.');
                let root = names.next().and_then(|root| self.find(root));
                let value = root
                    .and_then(|root| names.try_fold(root, |value, name| value.field(name).ok()));
                Ok(value.unwrap_or_else(|| word.text.clone().into()))
            }
            Expression::Text(pieces) => {
                let mut text = String::new();
                for piece in pieces {
                    match piece {
                        Piece::Literal(literal) => {
                            self.spend_on_bytes(literal.len())?;
                            text += literal;
                        }
                        Piece::Path(path) => {
                            let value = self.path(path)?;
                            self.fits(text.len() + value.bytes())?;
                            text += &self.text(&value)?;
                        }
                    }
                }
                Ok(text.into())
            }
            _ => Ok(Value::Null),
        }
    }

    fn path(self, Path { root, steps }: &Path) -> Flow {
        self.spend(steps.len() + 1)?;
        let mut value = self.read(&root.text)?;
        for step in steps {
            let inner = match step {
                Step::Field(name) => self.opened(&value)?.field(name),
                Step::Index(index) => self.opened(&value)?.item(&self.text(&self.operand(index)?)?),
            };
            value = inner.map_err(|reason| {
                let wanted =
                    if let Step::Field(name) = step { quoted(name) } else { "an item".into() };
                self.unreadable(
                    &value,
                    format!("cannot read {wanted} from {}: {reason}", quoted(&root.text)),
                )
            })?;
        }
        Ok(value)
    }

    /// If it is a failure that was kept as a result, a retry makes that call again.
    pub(super) fn unreadable(self, value: &Value, message: String) -> Stop {
        let mut fault = self.fault("bad-value", message);
        if let Value::Failure(failure) = value {
            fault.culprits.clone_from(&failure.culprits);
        }
        fault.into()
    }

    pub(super) async fn values(self, expressions: &[Expression]) -> Flow<Vec<Value>> {
        let mut values = Vec::new();
        for expression in expressions {
            values.push(self.value(expression).await?);
        }
        Ok(values)
    }

    pub(super) async fn fields(self, properties: &[Property]) -> Flow<Fields> {
        let mut fields = Fields::new();
        for (key, value) in properties {
            let here = Here { line: key.place.line, ..self };
            fields.insert(key.text.clone(), here.value(value).await?);
        }
        Ok(fields)
    }

    pub(super) fn items(self, list: &Value) -> Flow<Vec<Value>> {
        let unlisted = |reason| self.unreadable(list, format!("cannot go through it: {reason}"));
        let items = self.opened(list)?.items().map_err(unlisted)?;
        self.spend(items.inner.len())?;
        Ok(items.inner.clone())
    }

    async fn invoke(self, name: &Name, arguments: &[Expression]) -> Flow {
        let block = &self.program.blocks[&name.text];
        let names = block.parameters.iter().map(|name| name.text.as_str());
        let given = names.zip(self.values(arguments).await?).collect();
        returned(
            Here { scope: self.top, caught: None, ..self }.body(&block.body, given, true).await,
        )
    }

    async fn pipeline(self, source: &Expression, stages: &[Stage]) -> Flow {
        let mut value = self.value(source).await?;
        for stage in stages {
            value = self.stage(stage, self.items(&value)?).await?;
        }
        Ok(value)
    }

    async fn stage(self, stage: &Stage, items: Vec<Value>) -> Flow {
        let mut results = Vec::new();
        match stage {
            Stage::Map { body, side_by_side: Some(callees) } => {
                let work = |item| Work::round(body, callees, vec![("item", item)]);
                return self
                    .side_by_side(
                        items.into_iter().map(work).collect(),
                        Join::default(),
                        true,
                        true,
                    )
                    .await;
            }
            Stage::Map { body, .. } | Stage::Filter(body) => {
                for item in items {
                    let result =
                        returned(self.body(body, vec![("item", item.clone())], true).await)?;
                    results.extend(match stage {
                        Stage::Filter(_) => self.opened(&result)?.is_true().then_some(item),
                        _ => Some(result),
                    });
                }
            }
            Stage::Reduce { sum, item, body } => {
                let mut items = items.into_iter();
                let mut total = items.next().unwrap_or(Value::Null);
                for next in items {
                    let given = vec![(sum.text.as_str(), total), (item.text.as_str(), next)];
                    total = returned(self.body(body, given, true).await)?;
                }
                return Ok(total);
            }
        }
        self.list(results)
    }
}
