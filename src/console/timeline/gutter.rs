//! Times and runs, to the left of the lanes.

use jiff::tz::TimeZone;
use ratatui::text::Line;

use super::{Key, Row};
use crate::console::text::words;
use crate::console::theme::Theme;

/// Its share of a timeline that is this wide.
pub fn width(whole: u16) -> u16 {
    if whole >= 100 { "12:00:00 0123  ".len() as u16 } else { 0 }
}

/// A row's time and run, where they differ from the row above.
pub fn lines(rows: &[&Row], zone: &TimeZone, theme: &Theme) -> Vec<Line<'static>> {
    let mut above = [String::new(), String::new()];
    let line = |row: &&Row| {
        let past = matches!(row.key, Key::Past(..));
        let clock = if past { words::clock(row.at, zone) } else { "now".into() };
        let here = [clock, row.run.short()];
        let [clock, run] =
            [0, 1].map(|part| if here[part] == above[part] { "" } else { &here[part] });
        let line = Line::styled(format!("{clock:>8} {run:.4}"), theme.muted);
        above = here;
        line
    };
    rows.iter().map(line).collect()
}
