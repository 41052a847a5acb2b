//! Text as editors save it, and as messages put it.

/// Without the byte-order mark that some editors put first.
pub fn unmarked(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// Without a byte-order mark, and with `\n` line ends.
pub fn plain_text(text: &str) -> String {
    match unmarked(text) {
        text if text.contains('\r') => text.replace("\r\n", "\n").replace('\r', "\n"),
        text => text.to_owned(),
    }
}

/// Up to `most` of them, without the space at the end of the text.
pub fn last_lines(text: &str, most: usize) -> Vec<&str> {
    let mut lines: Vec<_> = text.trim_end().lines().rev().take(most).collect();
    lines.reverse();
    lines
}

/// What to call a character that word processors and web pages put in place of a plain one.
pub fn lookalike(character: char) -> Option<&'static str> {
    match character {
        '“' | '”' | '„' | '‘' | '’' => Some("a curly quote"),
        '\u{a0}' | '\u{202f}' => Some("a non-breaking space"),
        _ => None,
    }
}

/// Why a text is not JSON, without the place. The parser's own words never name a lookalike.
pub fn json_fault(text: &str, error: &serde_json::Error) -> String {
    let line = text.split('\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
    let onward = &line[line.floor_char_boundary(error.column().saturating_sub(1))..];
    let why = error.to_string();
    let why = why.rsplit_once(" at line ").map_or(why.as_str(), |(why, _)| why);
    match onward.chars().next().and_then(lookalike) {
        Some(found) => format!("it has {found} where JSON needs a plain one"),
        None => why.to_owned(),
    }
}

/// `1 entity`, `2 entities`
pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}
