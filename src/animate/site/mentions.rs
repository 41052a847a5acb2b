//! The stretches of a text that could be the names of files.

use std::path::Path;

use indexmap::IndexSet;

/// Only so much of a text is searched, since each stretch costs a look at the disk.
const SEARCHED_BYTES: usize = 256 << 10;
const LONGEST_PATH: usize = 4096;
const QUOTES: [char; 7] = ['`', '"', '\'', '“', '”', '‘', '’'];
const BRACKETS: [char; 6] = ['(', ')', '[', ']', '<', '>'];
const STOPS: [char; 8] = ['.', ',', ';', ':', '!', '?', '*', '。'];

/// In the order of the text. `root` may have spaces in it.
pub fn mentions<'a>(text: &'a str, root: &Path) -> IndexSet<&'a str> {
    let text = &text[..text.floor_char_boundary(SEARCHED_BYTES)];
    let is_edge = |c: char| QUOTES.contains(&c) || BRACKETS.contains(&c);
    let ends_word = |c: char| c.is_whitespace() || is_edge(c);
    let root = root.to_string_lossy();
    let rooted = text.match_indices(&*root).map(|(start, root)| {
        let rest = &text[start + root.len()..];
        &text[start..start + root.len() + rest.find(ends_word).unwrap_or(rest.len())]
    });
    let enclosed = text.lines().flat_map(|line| line.split(is_edge).chain(line.split('`')));
    let mut stretches: Vec<_> = text.split(ends_word).chain(enclosed).chain(rooted).collect();
    stretches.sort_by_key(|stretch| stretch.as_ptr());
    let spellings = stretches.into_iter().flat_map(|stretch| {
        let bare = stretch.trim().trim_start_matches('*').trim_end_matches(STOPS);
        // As in `src/main.rs:12:5`.
        [bare, bare.split([':', '#']).next().unwrap_or(bare)]
    });
    spellings.filter(|name| (1..=LONGEST_PATH).contains(&name.len())).collect()
}

#[cfg(test)]
mod tests {
    use super::{Path, mentions};

    #[test]
    fn a_name_is_found_however_prose_sets_it_off() {
        for (text, name) in [
            ("See plan.md.", "plan.md"),
            ("See **docs/plan.md**, then answer", "docs/plan.md"),
            ("See `my plan (2).md`", "my plan (2).md"),
            ("See “my plan.md”", "my plan.md"),
            ("See [the plan](../plan.md#scope)", "../plan.md"),
            ("It fails at src/a.py:12:5: no", "src/a.py"),
            ("It is in /my garden/e/replies/1.md, or so", "/my garden/e/replies/1.md"),
        ] {
            assert!(mentions(text, Path::new("/my garden")).contains(name), "{text}");
        }
    }
}
