//! Names that every client and model provider accepts, for tools and their parameters.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::model::Digest;

/// Providers allow 64 characters, and a client puts such as `mcp__garden__` first.
const LONGEST: usize = 48;

/// A different name for each of these different paths, and none that is `taken`. Where two would
/// be the same, both get a digest, so that neither's name depends on which came first.
pub fn distinct(paths: &[String], taken: &[&str]) -> Vec<String> {
    let mut names: Vec<_> = paths.iter().map(|path| plain(path)).collect();
    for digits in [6, 16] {
        let mut uses: HashMap<&str, usize> = taken.iter().map(|&name| (name, 1)).collect();
        names.iter().for_each(|name| *uses.entry(name).or_default() += 1);
        let named = names.iter().zip(paths).map(|(name, path)| match uses[name.as_str()] {
            1 if (1..=LONGEST).contains(&name.len()) => name.clone(),
            _ => marked(path, digits),
        });
        names = named.collect();
    }
    names
}

/// Empty if letters would be lost.
fn plain(path: &str) -> String {
    let loses = unaccented(path).any(|it| it.is_alphanumeric() && !it.is_ascii());
    if loses { String::new() } else { led(ascii(path)) }
}

/// The end of a path says the most, so its start is cut.
fn marked(path: &str, digits: usize) -> String {
    let stem = ascii(path);
    let stem = stem.trim_matches('_');
    let stem = &stem[stem.len().saturating_sub(LONGEST - digits - 2)..];
    led(format!("{stem}_{}", &Digest::of(path).to_string()[..digits]))
}

fn unaccented(path: &str) -> impl Iterator<Item = char> {
    path.nfd().filter(|&character| !is_combining_mark(character))
}

fn ascii(path: &str) -> String {
    unaccented(path)
        .map(|it| if it.is_ascii_alphanumeric() || it == '-' { it } else { '_' })
        .collect()
}

/// Gemini wants a letter or `_` first.
fn led(name: String) -> String {
    let is_led = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    if is_led { name } else { format!("_{name}") }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;

    use super::distinct;

    proptest! {
        #[test]
        fn are_legal_and_distinct_in_any_order(
            paths in prop::collection::hash_set("[a1_/ é茶-]{1,3}|a{40,60}[b/_]{2}", 1..60),
        ) {
            let mut paths = Vec::from_iter(paths);
            let names = distinct(&paths, &["a_a"]);
            for name in &names {
                let is_legal = name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-".contains(&it));
                prop_assert!(is_legal && name.len() <= 48 && name != "a_a", "{}", name);
                prop_assert!(name.starts_with(['a', 'b', 'e', '_']), "{}", name);
            }
            prop_assert_eq!(HashSet::<&String>::from_iter(&names).len(), paths.len());
            paths.reverse();
            prop_assert!(distinct(&paths, &["a_a"]).iter().rev().eq(&names));
        }
    }
}
