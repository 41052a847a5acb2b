//! Statements. A body's value is that of its last statement.

use futures_util::future::{FutureExt, LocalBoxFuture};

use super::value::Value;
use super::variables::Change;
use super::{Flow, Here, Stop};
use crate::contract::Fault;
use crate::contract::script::syntax::{Body, Deed, Expression, Name, Statement, Target};
use crate::language::quoted;

const LONGEST_NAME: usize = 64;

impl<'a> Here<'a> {
    /// A loop keeps its rounds' values only if its own `is_wanted`.
    pub(super) fn statements(
        self,
        body: &'a [Statement],
        is_wanted: bool,
    ) -> LocalBoxFuture<'a, Flow> {
        async move {
            let (here, mut value) = (self.deeper()?, Value::Null);
            for (index, Statement { place, deed }) in body.iter().enumerate() {
                drop(value);
                let here = Here { line: place.line, ..here };
                here.spend(1)?;
                value = here.deed(deed, is_wanted && index + 1 == body.len()).await?;
            }
            Ok(value)
        }
        .boxed_local()
    }

    /// In a scope of its own, which starts with these variables.
    pub(super) async fn body(
        self,
        body: &Body,
        given: Vec<(&str, Value)>,
        is_wanted: bool,
    ) -> Flow {
        let scope = self.scope.child();
        let here = Here { scope: &scope, ..self };
        given.into_iter().for_each(|(name, value)| here.declare(name, value));
        here.statements(body, is_wanted).await
    }

    async fn deed(self, deed: &Deed, is_wanted: bool) -> Flow {
        match deed {
            Deed::Evaluate(Expression::Compound { compound, is_value }) => {
                self.compound(compound, *is_value, is_wanted).await
            }
            Deed::Evaluate(value) => self.value(value).await,
            Deed::Bind { targets, takes_apart, value, .. } => {
                self.bind(targets, *takes_apart, self.value(value).await?)
            }
            Deed::Assign { variable, fields, value } => {
                let value = self.value(value).await?;
                self.change(&variable.text, Change::Set(fields.clone(), value.clone()))
                    .map(|()| value)
            }
            Deed::Append { list, value } => {
                let value = self.value(value).await?;
                self.change(&list.text, Change::Append(value)).map(|()| Value::Null)
            }
            Deed::Return(None) => Err(Stop::Return(Value::Null)),
            Deed::Return(Some(value)) => Err(Stop::Return(self.value(value).await?)),
            Deed::Throw(None) => Err(self.thrown(&Value::Null)?.into()),
            Deed::Throw(Some(value)) => Err(self.thrown(&self.value(value).await?)?.into()),
            Deed::Continue => Err(Stop::Continue),
            Deed::Break => Err(Stop::Break),
            Deed::If { branches, otherwise } => {
                let mut taken = otherwise;
                for (condition, body) in branches {
                    if self.holds(condition).await? {
                        taken = body;
                        break;
                    }
                }
                self.body(taken, Vec::new(), is_wanted).await
            }
            Deed::Choice { criteria, options } => {
                let chosen = self.choose(criteria, options).await?;
                self.body(chosen, Vec::new(), is_wanted).await
            }
            Deed::Try { body, catch, finally } => {
                self.attempt(body, catch, finally, is_wanted).await
            }
        }
    }

    fn bind(self, targets: &[Target], takes_apart: bool, whole: Value) -> Flow {
        for Target { name, updates } in targets {
            let value = if takes_apart {
                self.opened(&whole)?.field(&name.text)
            } else {
                Ok(whole.clone())
            };
            let value = value.map_err(|reason| {
                self.misfit(format!("cannot take {}: {reason}", quoted(&name.text)))
            })?;
            if *updates {
                self.change(&name.text, Change::Set(Vec::new(), value))?;
            } else {
                self.declare(&name.text, value);
            }
        }
        Ok(whole)
    }

    async fn attempt(
        self,
        body: &Body,
        catch: &Option<(Option<Name>, Body)>,
        finally: &Body,
        is_wanted: bool,
    ) -> Flow {
        let mut end = self.body(body, Vec::new(), is_wanted).await;
        if let (Err(Stop::Fault(fault)), Some((name, body))) = (&end, catch) {
            self.spend_on_bytes(fault.message.len() + fault.culprits.len())?;
            let failure =
                name.iter().map(|name| (name.text.as_str(), Value::Failure(fault.clone().into())));
            end =
                Here { caught: Some(fault), ..self }.body(body, failure.collect(), is_wanted).await;
        }
        if !matches!(end, Err(Stop::Limit(_))) {
            self.body(finally, Vec::new(), false).await?;
        }
        end
    }

    /// A single word is the error's name. One thrown in a `catch` takes on the culprits.
    fn thrown(self, value: &Value) -> Flow<Fault> {
        let is_name = |text: &String| {
            (1..=LONGEST_NAME).contains(&text.len())
                && text.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter))
        };
        let field = |name| value.field(name).ok().map(|field| field.text().into_owned());
        Ok(match (value, self.caught) {
            (Value::Failure(fault), _) => Fault::clone(fault),
            (Value::Null, Some(caught)) => caught.clone(),
            _ => {
                let text = self.text(self.opened(value)?)?;
                let name = field("name").or_else(|| Some(text.trim().into())).filter(is_name);
                let message = field("message").unwrap_or(text);
                let culprits =
                    self.caught.map(|caught| caught.culprits.clone()).unwrap_or_default();
                Fault { culprits, ..self.fault(name.as_deref().unwrap_or("thrown"), message) }
            }
        })
    }
}

/// The value of something that `return` leaves.
pub(super) fn returned(end: Flow) -> Flow {
    match end {
        Err(Stop::Return(value)) => Ok(value),
        other => other,
    }
}
