//! A script's values. They are shared, and know their size, so none can grow without being seen to.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use indexmap::IndexMap;

use super::json;
use crate::contract::machine::evidence::of_fault;
use crate::contract::{Callee, Fault};
use crate::language::{listed, quoted};

/// What each item of a list or an object is taken to weigh, besides its text.
const ITEM_BYTES: usize = 16;

pub type Fields = IndexMap<String, Value>;

#[derive(Clone)]
pub enum Value {
    Null,
    Flag(bool),
    /// As it was written, so that no digit is lost.
    Number(Rc<str>),
    Text(Rc<Text>),
    List(Rc<Weighed<Vec<Value>>>),
    Object(Rc<Weighed<Fields>>),
    /// What fills a pattern's slot.
    Slot(Rc<Callee>),
    Failure(Rc<Fault>),
}

#[derive(Default)]
pub struct Text {
    pub text: String,
    /// Its name, if it is a call's only output.
    output: Option<String>,
    json: OnceCell<Option<Value>>,
    lines: OnceCell<Result<Value, String>>,
    /// Whether a script has been charged for reading items and fields from it.
    pub is_paid_for: Cell<bool>,
}

#[derive(Clone)]
pub struct Weighed<T> {
    pub inner: T,
    bytes: usize,
    depth: usize,
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(Rc::new(Text { text, ..Text::default() }))
    }
}

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        Self::Number(number.to_string().into())
    }
}

impl From<Vec<Value>> for Value {
    fn from(items: Vec<Value>) -> Self {
        let bytes =
            items.iter().map(|item| ITEM_BYTES + item.bytes()).fold(0, usize::saturating_add);
        let depth = items.iter().map(Value::depth).max().unwrap_or(0) + 1;
        Self::List(Rc::new(Weighed { inner: items, bytes, depth }))
    }
}

impl From<Fields> for Value {
    fn from(fields: Fields) -> Self {
        let weight = |(name, value): (&String, &Value)| ITEM_BYTES + name.len() + value.bytes();
        let bytes = fields.iter().map(weight).fold(0, usize::saturating_add);
        let depth = fields.values().map(Value::depth).max().unwrap_or(0) + 1;
        Self::Object(Rc::new(Weighed { inner: fields, bytes, depth }))
    }
}

impl Weighed<Vec<Value>> {
    pub(super) fn push(&mut self, item: Value) {
        self.bytes += ITEM_BYTES + item.bytes();
        self.depth = self.depth.max(item.depth() + 1);
        self.inner.push(item);
    }
}

impl Value {
    pub(super) fn only_output(name: String, text: String) -> Self {
        Self::Text(Rc::new(Text { text, output: Some(name), ..Text::default() }))
    }

    pub(super) fn slot(callee: &Callee) -> Self {
        Self::Slot(callee.clone().into())
    }

    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Null | Self::Flag(_) => 0,
            Self::Number(digits) => digits.len(),
            Self::Text(text) => text.text.len(),
            Self::List(list) => list.bytes,
            Self::Object(object) => object.bytes,
            Self::Slot(callee) => callee.name.len(),
            Self::Failure(fault) => fault.name.len() + fault.message.len(),
        }
    }

    pub(super) fn depth(&self) -> usize {
        match self {
            Self::List(list) => list.depth,
            Self::Object(object) => object.depth,
            _ => 0,
        }
    }

    pub(super) fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => text.text.as_str().into(),
            Self::Slot(callee) => callee.name.as_str().into(),
            Self::Failure(fault) => of_fault(fault).into(),
            _ => json::written(self).into(),
        }
    }

    /// Enough to recognise it in an error.
    pub(super) fn glimpse(&self) -> String {
        match self {
            Self::List(_) => "a list".into(),
            Self::Object(_) => "an object".into(),
            _ => quoted(&self.text()),
        }
    }

    /// What a text says, if it is JSON. Anything else is as it is.
    pub(super) fn structure(&self) -> Self {
        let Self::Text(text) = self else { return self.clone() };
        text.json.get_or_init(|| json::read(&text.text)).as_ref().unwrap_or(self).clone()
    }

    pub(super) fn items(&self) -> Result<Rc<Weighed<Vec<Self>>>, String> {
        let list = match (self.structure(), self) {
            (Self::Null, _) => Vec::new().into(),
            (Self::Slot(_), _) => vec![self.clone()].into(),
            (structure @ (Self::List(_) | Self::Object(_)), _) => structure,
            (_, Self::Text(text)) => text.lines.get_or_init(|| lines(&text.text)).clone()?,
            (other, _) => other,
        };
        match list {
            Self::List(items) => Ok(items),
            _ => Err(format!("{} is not a list", self.glimpse())),
        }
    }

    pub(super) fn field(&self, name: &str) -> Result<Self, String> {
        match (self, name) {
            (Self::Text(text), _) if text.output.as_deref() == Some(name) => {
                return Ok(self.clone());
            }
            (Self::Failure(fault), "name") => return Ok(fault.name.clone().into()),
            (Self::Failure(fault), "message") => return Ok(fault.message.clone().into()),
            (Self::Failure(_), "error") => return Ok(self.clone()),
            (Self::Slot(callee), "name") => return Ok(callee.name.clone().into()),
            _ => {}
        }
        match (self.structure(), name) {
            (Self::Object(object), _) => object.inner.get(name).cloned().ok_or_else(|| {
                let known = listed(object.inner.keys().map(String::as_str));
                format!("it has no field {}, only [{known}]", quoted(name))
            }),
            (_, "length") => Ok(self.items()?.inner.len().into()),
            (Self::Text(_), _) => Err(format!("{} is not a JSON object", self.glimpse())),
            _ => Err(format!("{} has no field {}", self.glimpse(), quoted(name))),
        }
    }

    pub(super) fn item(&self, index: &str) -> Result<Self, String> {
        if matches!(self.structure(), Self::Object(_)) {
            return self.field(index);
        }
        let items = self.items()?;
        let item = index.trim().parse().ok().and_then(|at: usize| items.inner.get(at)).cloned();
        item.ok_or_else(|| {
            format!(
                "there is no item {} among {}, counting from 0",
                quoted(index),
                items.inner.len()
            )
        })
    }
}

/// Those that are not blank, without the marks of a Markdown list.
fn lines(text: &str) -> Result<Value, String> {
    fn unmarked(line: &str) -> &str {
        let after_digits = line.trim_start_matches(|digit: char| digit.is_ascii_digit());
        let marks: &[char] =
            if after_digits.len() < line.len() { &['.', ')'] } else { &['-', '*', '+'] };
        after_digits
            .strip_prefix(marks)
            .and_then(|rest| rest.strip_prefix(' '))
            .map_or(line, str::trim)
    }
    if let Some(flaw) = json::flaw(text) {
        return Err(format!("it starts as a JSON list, but {flaw}"));
    }
    let lines =
        text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.is_empty());
    Ok(lines.map(|line| unmarked(line).to_owned().into()).collect::<Vec<Value>>().into())
}
