//! Reads values as JSON. Parts are cut from the text, so numbers keep all their digits.

use std::collections::HashMap;

use serde_json::value::RawValue;

use super::line::Marker;
use super::spelling::quoted;

/// The inside of a lone `json` fence, or else the text itself.
pub fn unfenced(text: &str) -> &str {
    let inside = || {
        let (first, rest) = text.trim().split_once('\n')?;
        let marker = Marker::at(first)?;
        let is_json = marker.info.trim().eq_ignore_ascii_case("json");
        rest.strip_suffix(marker.run).filter(|_| is_json)
    };
    inside().unwrap_or(text)
}

/// A string's characters, or the JSON text of anything else.
pub fn text_of(json: &RawValue) -> String {
    serde_json::from_str(json.get()).unwrap_or_else(|_| json.get().to_owned())
}

pub fn field(text: &str, path: &[String]) -> Result<String, String> {
    let mut json: &RawValue = serde_json::from_str(unfenced(text))
        .map_err(|error| format!("{} is not JSON: {error}", quoted(text)))?;
    for step in path {
        let inner = if json.get().starts_with('[') {
            let items = serde_json::from_str::<Vec<&RawValue>>(json.get()).ok();
            items.zip(step.parse::<usize>().ok()).and_then(|(items, at)| items.get(at).copied())
        } else {
            let fields = serde_json::from_str::<HashMap<String, &RawValue>>(json.get()).ok();
            fields.and_then(|fields| fields.get(step).copied())
        };
        json = inner.ok_or_else(|| format!("{} has no field `{step}`", quoted(json.get())))?;
    }
    Ok(text_of(json))
}

/// At most `most` items of a JSON array, or else of the lines that are not empty.
pub fn items(text: &str, most: usize) -> Result<Vec<String>, String> {
    let json = unfenced(text).trim();
    match serde_json::from_str::<Vec<&RawValue>>(json) {
        Ok(items) => Ok(items.into_iter().take(most).map(text_of).collect()),
        Err(error) if opens_array(json) && (error.is_eof() || !json.contains(']')) => {
            Err(format!("the list {} is a JSON array that was cut short", quoted(json)))
        }
        Err(_) => {
            let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
            Ok(lines.take(most).map(str::to_owned).collect())
        }
    }
}

fn opens_array(text: &str) -> bool {
    let opens_item = |character: char| matches!(character, '"' | '{' | '0'..='9');
    text.strip_prefix('[').is_some_and(|inside| inside.trim_start().starts_with(opens_item))
}
