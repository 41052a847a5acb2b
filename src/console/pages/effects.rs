//! What a step did to files, and the messages that it sent.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Lines, abridged};
use crate::console::text::{diff, hang, paragraphs, wrap};
use crate::console::theme::Theme;
use crate::protocol::{ActivationView, FileDiff, Progress};

/// One step can send 100,000.
const MOST_SENT: usize = 500;

pub fn lines(view: &ActivationView, theme: &Theme, width: usize) -> Lines {
    let verb = |verb| Line::from(Span::styled(format!("{verb} "), theme.accent.bold()));
    let mut lines = Lines::new();
    for FileDiff { name, fate, hunks } in &view.diffs {
        let mut heading = verb(fate.verb()) + Span::styled(name, Style::new().bold());
        let tally: Line = hunks.iter().flat_map(|hunks| diff::tally(hunks, theme)).collect();
        if heading.width() + tally.width() <= width {
            heading.extend(tally);
        }
        lines.extend(wrap(heading, width));
        lines.extend(match hunks {
            Ok(hunks) => diff::render(&abridged(hunks), theme, width),
            Err(why) => paragraphs(why, theme.muted, width),
        });
    }
    for chirp in view.sent.iter().take(MOST_SENT) {
        let sent = format!("{} do {}", chirp.entity, chirp.call.clipped());
        lines.extend(hang(verb("sent"), sent, width));
    }
    if let (more @ 1.., Progress::Finished { activation, .. }) =
        (view.sent.len().saturating_sub(MOST_SENT), &view.progress)
    {
        let rest = format!("… and {more} more, which garden show {} lists", activation.id.short());
        lines.extend(paragraphs(&rest, theme.muted, width));
    }
    lines
}
