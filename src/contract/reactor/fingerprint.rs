//! Canonical forms, which decide what counts as a change.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use crate::contract::read::{backticked, has_word};
use crate::language::unfenced;

/// JSON below this depth counts as it is written.
const DEEPEST: usize = 64;

pub fn of(text: &str, immaterial: &[String]) -> String {
    let canonical = match serde_json::from_str(unfenced(text)) {
        Ok(json) => canonical(json, immaterial, 0),
        Err(_) => text.trim().lines().map(str::trim_end).collect::<Vec<_>>().join("\n"),
    };
    exact(&canonical)
}

pub fn exact(text: &str) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(text)))
}

/// Numbers stay as they are written, since two long ones may be the same float.
fn canonical(json: &RawValue, immaterial: &[String], depth: usize) -> String {
    let (text, inner) = (json.get(), |json| canonical(json, immaterial, depth + 1));
    let quoted = |text: String| serde_json::Value::from(text).to_string();
    let rewritten = match text.as_bytes().first().filter(|_| depth < DEEPEST) {
        Some(b'{') => serde_json::from_str(text).map(|fields: BTreeMap<String, &RawValue>| {
            let material = fields.into_iter().filter(|(name, _)| !immaterial.contains(name));
            let fields = material.map(|(name, json)| format!("{}:{}", quoted(name), inner(json)));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(","))
        }),
        Some(b'[') => serde_json::from_str(text).map(|items: Vec<&RawValue>| {
            format!("[{}]", items.into_iter().map(inner).collect::<Vec<_>>().join(","))
        }),
        Some(b'"') => serde_json::from_str(text).map(quoted),
        _ => return text.into(),
    };
    rewritten.unwrap_or_else(|_| text.into())
}

/// The backticked names in "Immaterial: …" and in "`a` and `b` are immaterial". A clause with any
/// doubt in it gives none: that costs a run, where a wrong name would lose one.
pub fn immaterial_in(description: &str) -> Vec<String> {
    const DOUBTS: [&str; 11] = [
        "material", "not", "never", "no", "except", "but", "unless", "if", "when", "which", "only",
    ];
    let text = [". ", "; ", " - ", " * "]
        .iter()
        .fold(format!(" {description}"), |text, end| text.replace(end, "\n"));
    let text = text.replace('*', "");
    let names = text.lines().filter(|clause| !has_word(clause, &DOUBTS)).filter_map(|clause| {
        let lower = clause.to_ascii_lowercase();
        let (before, after) = clause.split_at(lower.find("immaterial")?);
        let is_said_of = before.trim_start().starts_with('`')
            && !before.contains([':', '—'])
            && [" is ", " are "].iter().any(|verb| before.ends_with(verb));
        match after["immaterial".len()..].strip_prefix(':') {
            Some(listed) => Some(listed),
            None => is_said_of.then_some(before),
        }
    });
    names.flat_map(backticked).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::{immaterial_in, of};

    #[test]
    fn only_material_differences_move_a_fingerprint() {
        let same = |one, other| of(one, &["at".into()]) == of(other, &["at".into()]);
        assert!(same(
            r#"{"b":[{"at":1}],"a":"é"}"#,
            "```json\n{\"a\": \"\\u00e9\", \"b\": [{}]}\n```"
        ));
        assert!(same("one \r\ntwo\r\n", "\none\ntwo"));
        assert!(!same("[1,2]", "[2,1]"));
        assert!(!same("100000000000000000001", "100000000000000000002"));
        assert!(!same("one two", "one\ntwo"));
    }

    #[test]
    fn a_name_is_immaterial_only_if_that_is_plainly_said() {
        for (text, names) in [
            ("Material: `a`. Immaterial: any `b` or `c`. Has `d`.", "b c"),
            ("- **Immaterial**: `a` - `b`: the rest", "a"),
            ("Each has a `name`. `at` and request ids are immaterial everywhere.", "at"),
            ("It has a `name` and an `at`, which is immaterial.", ""),
            ("`a` is not immaterial", ""),
            ("Immaterial: all except `a`", ""),
        ] {
            assert_eq!(immaterial_in(text).join(" "), names, "{text}");
        }
    }
}
