//! Reads values as JSON. Parts are cut from the text, so numbers keep all their digits.

use std::collections::HashMap;

use serde_json::value::RawValue;
use unicode_normalization::UnicodeNormalization;

use super::line::Marker;
use super::spelling::quoted;
use crate::model::unmarked;

/// The inside of a lone `json` fence, or else the text itself.
pub fn unfenced(text: &str) -> &str {
    let text = unmarked(text);
    let inside = || {
        let (first, rest) = text.trim().split_once('\n')?;
        let marker = Marker::at(first)?;
        rest.strip_suffix(marker.run).filter(|_| marker.language() == "json")
    };
    inside().unwrap_or(text)
}

/// The text above the last `json` fence, and the inside of that fence.
pub fn last_json_inset(text: &str) -> Option<(&str, &str)> {
    text.rmatch_indices('\n').find_map(|(at, _)| {
        let (line, inside) = text[at + 1..].split_once('\n')?;
        Marker::at(line.trim_start()).filter(|marker| marker.language() == "json")?;
        Some((&text[..at], inside.trim_end().trim_end_matches(['`', '~'])))
    })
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
            fields.and_then(|fields| {
                let alike = || fields.keys().filter(|name| name.nfc().eq(step.nfc())).min();
                fields.get(step).or_else(|| fields.get(alike()?)).copied()
            })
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
            let lines =
                unmarked(text).split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
            Ok(lines.take(most).map(str::to_owned).collect())
        }
    }
}

fn opens_array(text: &str) -> bool {
    let opens_item = |character: char| matches!(character, '"' | '{' | '0'..='9');
    text.strip_prefix('[').is_some_and(|inside| inside.trim_start().starts_with(opens_item))
}
