//! The reference interpreter's rules for values and names.

use serde_json::{Value as Json, json};

use super::{Bindings, Returned, Unfit};
use crate::engine::tests::program::{Line, Statement};

/// What the text with this ID passes to `effects.send`, given its own `n`, `t` and `v`.
pub fn sent_args(own: &[String], id: usize) -> Vec<String> {
    vec![own[0].clone(), format!("{}!{id}", own[1]), "sent".into()]
}

pub fn statements_of(line: &Line) -> &[Statement] {
    match line {
        Line::Text(_) => &[],
        Line::Do(statement) => std::slice::from_ref(statement),
        Line::Haves(haves) => haves,
    }
}

/// A method resumes after each Have or join, and at text after a guarded Do.
pub fn label(method: usize, lines: &[Line], at: usize) -> String {
    let resumes =
        |pair: &&[Line]| matches!(pair, [Line::Haves(_), _] | [Line::Do(_), Line::Text(_)]);
    match lines.windows(2).take(at).filter(resumes).count() {
        0 => format!("m{method}"),
        n => format!("m{method}+{n}"),
    }
}

pub fn keep_latest(reply: &mut String, text: &str) {
    if !text.trim().is_empty() {
        *reply = text.into();
    }
}

pub fn combined(returns: &[Returned], joins: bool) -> Returned {
    if !joins {
        return returns[0].clone();
    }
    let statuses: Vec<_> = returns.iter().map(|it| it.status).collect();
    Returned {
        status: statuses.iter().copied().find(|&status| status != 0).unwrap_or(0),
        text: json!(returns.iter().map(|it| it.text.trim()).collect::<Vec<_>>()).to_string(),
        statuses: Some(statuses),
        after: returns.iter().flat_map(|it| it.after.clone()).collect(),
    }
}

pub fn bind(bound: &mut Bindings, name: &str, result: &Returned) {
    let statuses = json!(result.statuses.clone().unwrap_or(vec![result.status]));
    bound.insert(format!("{name}.text"), result.text.trim().into());
    bound.insert(format!("{name}.status"), result.status.to_string());
    bound.insert(format!("{name}.statuses"), statuses.to_string());
}

pub fn items(list: &str) -> Vec<String> {
    let text = |item: &Json| item.as_str().map_or_else(|| item.to_string(), String::from);
    match serde_json::from_str::<Vec<Json>>(list) {
        Ok(items) => items.iter().map(text).collect(),
        Err(_) => {
            list.lines().map(str::trim).filter(|it| !it.is_empty()).map(String::from).collect()
        }
    }
}

pub fn compare(left: &str, verb: &str, right: &str) -> Result<bool, Unfit> {
    let [left, right] = [left, right].map(|text| text.trim().to_lowercase());
    let numbers = left.parse::<f64>().ok().zip(right.parse::<f64>().ok());
    let is_same = numbers.map_or(left == right, |(left, right)| left == right);
    Ok(match (verb, numbers) {
        ("is", _) => is_same,
        ("is not", _) => !is_same,
        ("contains", _) => left.contains(&right),
        (_, None) => return Err(Unfit),
        (_, Some(_)) if is_same => verb.ends_with('='),
        (_, Some((left, right))) => verb.starts_with('<') == (left < right),
    })
}
