//! Values to and from JSON.

use indexmap::IndexMap;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::limits::DEEPEST_VALUE;
use super::value::{Fields, Value};
use crate::language::{text_of, unfenced};

fn bare(text: &str) -> &str {
    unfenced(text).trim()
}

pub fn read(text: &str) -> Option<Value> {
    of_raw(serde_json::from_str(bare(text)).ok()?, DEEPEST_VALUE)
}

pub fn of_config(json: &Json) -> Value {
    let text = json.to_string();
    read(&text).unwrap_or_else(|| text.into())
}

fn of_raw(json: &RawValue, room: usize) -> Option<Value> {
    let inner = |json| of_raw(json, room.checked_sub(1)?);
    Some(match json.get() {
        "null" => Value::Null,
        "true" => Value::Flag(true),
        "false" => Value::Flag(false),
        text if text.starts_with('"') => text_of(json).into(),
        text if text.starts_with('[') => {
            let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
            items.into_iter().map(inner).collect::<Option<Vec<_>>>()?.into()
        }
        text if text.starts_with('{') => {
            let fields: IndexMap<String, &RawValue> = serde_json::from_str(text).ok()?;
            let fields = fields.into_iter().map(|(name, json)| Some((name, inner(json)?)));
            fields.collect::<Option<Fields>>()?.into()
        }
        digits => Value::Number(digits.into()),
    })
}

/// What is wrong with a text that `read` did not take, if it was plainly meant as a JSON list.
pub fn flaw(text: &str) -> Option<String> {
    let is_meant = bare(text).strip_prefix('[')?.trim_start().starts_with(['"', '{', '[']);
    is_meant.then(|| match serde_json::from_str::<&RawValue>(bare(text)) {
        Ok(_) => format!("it passes the limit of {DEEPEST_VALUE} levels of nesting"),
        Err(error) => format!("it is not JSON: {error}"),
    })
}

pub fn written(value: &Value) -> String {
    let mut json = String::new();
    write(value, &mut json);
    json
}

fn write(value: &Value, json: &mut String) {
    let string = |text: &str| Json::from(text).to_string();
    match value {
        Value::Null => json.push_str("null"),
        Value::Flag(flag) => json.push_str(if *flag { "true" } else { "false" }),
        Value::Number(digits) => json.push_str(digits),
        Value::Text(_) | Value::Slot(_) | Value::Failure(_) => {
            json.push_str(&string(&value.text()))
        }
        Value::List(items) => {
            json.push('[');
            for (index, item) in items.inner.iter().enumerate() {
                json.push_str(if index == 0 { "" } else { "," });
                write(item, json);
            }
            json.push(']');
        }
        Value::Object(fields) => {
            json.push('{');
            for (index, (name, value)) in fields.inner.iter().enumerate() {
                json.push_str(if index == 0 { "" } else { "," });
                json.push_str(&string(name));
                json.push(':');
                write(value, json);
            }
            json.push('}');
        }
    }
}
