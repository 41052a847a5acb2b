//! Unified hunks, with line numbers, and the words that differ picked out.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use similar::{ChangeTag, TextDiff};

use super::{hang, paragraphs};
use crate::console::theme::Theme;

/// Comparing longer lines word by word takes long enough to be felt.
const COMPARED_BYTES: usize = 400;

/// ` +12 −3`
pub fn tally(hunks: &str, theme: &Theme) -> Vec<Span<'static>> {
    let counted = [('+', '+', theme.ok), ('-', '−', theme.failed)].map(|(mark, sign, style)| {
        let count = hunks.lines().filter(|line| line.starts_with(mark)).count();
        (count > 0).then(|| Span::styled(format!(" {sign}{count}"), style))
    });
    counted.into_iter().flatten().collect()
}

pub fn render(hunks: &str, theme: &Theme, width: usize) -> Vec<Line<'static>> {
    let written: Vec<_> = hunks.lines().collect();
    let last = written.iter().filter_map(|line| starts(line)).map(|(old, new)| old.max(new)).max();
    let digits = last.unwrap_or(0).saturating_add(written.len()).to_string().len();
    let (mut lines, mut old, mut new) = (Vec::new(), 1, 1);
    let mut is_placed = true;
    for (index, line) in written.iter().enumerate() {
        if let Some(start) = starts(line) {
            ((old, new), is_placed) = (start, true);
            lines.extend(
                (index > 0).then(|| Span::styled(format!("{:>digits$}", "⋮"), theme.muted).into()),
            );
            continue;
        }
        let (sign, text) = line.split_at_checked(1).unwrap_or((" ", line));
        let (number, style) = match sign {
            "+" => (new, theme.ok),
            "-" => (old, theme.failed),
            "\\" if text.starts_with(" No newline") => continue,
            // A remark, or a hunk whose place in its file is not known.
            "\\" | "@" => {
                is_placed &= sign != "@";
                lines.extend(paragraphs(text.trim_matches(['@', ' ']), theme.muted, width));
                continue;
            }
            _ => (new, Style::new()),
        };
        (old, new) =
            (old.saturating_add((sign != "+").into()), new.saturating_add((sign != "-").into()));
        let number = if is_placed { number.to_string() } else { String::new() };
        let lead = vec![
            Span::styled(format!("{number:>digits$} "), theme.muted),
            Span::styled(sign, style),
        ];
        let text = match counterpart(&written, index) {
            Some(other) => compared(text, other, style),
            None => Span::styled(text, style).into(),
        };
        lines.extend(hang(lead.into(), text, width));
    }
    lines
}

/// The first old and new lines of `@@ -3,2 +3,4 @@`.
fn starts(line: &str) -> Option<(usize, usize)> {
    let (old, new) = line.strip_prefix("@@ -")?.split_once(" +")?;
    let start = |range: &str| range.split([',', ' ']).next()?.parse().ok();
    start(old).zip(start(new))
}

/// The other half of a single line that was replaced by a single line.
fn counterpart<'a>(written: &[&'a str], index: usize) -> Option<&'a str> {
    let sign = |at: Option<usize>| at.and_then(|at| written.get(at)?.chars().next());
    let (removed, other) = match sign(Some(index))? {
        '-' => (index, index + 1),
        '+' => (index.checked_sub(1)?, index - 1),
        _ => return None,
    };
    let signs =
        [removed.checked_sub(1), Some(removed), Some(removed + 1), Some(removed + 2)].map(sign);
    let is_pair = matches!(signs, [before, Some('-'), Some('+'), after] if before != Some('-') && after != Some('+'));
    let is_short = || written[removed].len() + written[removed + 1].len() < 2 * COMPARED_BYTES;
    (is_pair && is_short()).then(|| &written[other][1..])
}

fn compared(text: &str, other: &str, style: Style) -> Line<'static> {
    let diff = TextDiff::from_words(text, other);
    let own = diff.iter_all_changes().filter(|change| change.tag() != ChangeTag::Insert);
    let span = |change: similar::Change<&str>| {
        let is_marked = change.tag() == ChangeTag::Delete && diff.ratio() > 0.4;
        Span::styled(
            change.value().to_owned(),
            if is_marked { style.bold().underlined() } else { style },
        )
    };
    own.map(span).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_numbered_and_changed_words_marked() {
        let theme = Theme::load("dark", None).unwrap();
        let hunks = "@@ -1,2 +1,2 @@\n a\n-it is open\n+it is shut\n@@ -9 +9,2 @@\n z\n+日\n\\ No newline\n";
        let lines = render(hunks, &theme, 40);
        let plain: Vec<_> = lines.iter().map(Line::to_string).collect();
        assert_eq!(plain, [" 1  a", " 2 -it is open", " 2 +it is shut", " ⋮", " 9  z", "10 +日"]);
        assert!(lines[2].spans.contains(&Span::styled("shut", theme.ok.bold().underlined())));
        let unplaced = render("@@ after byte 9 @@\n+a\n", &theme, 40);
        assert_eq!(
            unplaced.iter().map(Line::to_string).collect::<Vec<_>>(),
            ["after byte 9", "  +a"]
        );
        assert_eq!(Line::from(tally(hunks, &theme)).to_string(), " +2 −1");
    }
}
