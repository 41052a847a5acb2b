//! Lines up the cells of a table.

use ratatui::text::{Line, Span};

use crate::console::text::fit;
use crate::console::theme::Theme;

/// The first row is the head. Columns are not lined up if they would then be wider than `width`.
pub fn lines(rows: Vec<Vec<Line<'static>>>, theme: &Theme, width: usize) -> Vec<Line<'static>> {
    let cleaned = |row: Vec<Line>| row.into_iter().map(|cell| fit(cell, usize::MAX)).collect();
    let rows: Vec<Vec<Line>> = rows.into_iter().map(cleaned).collect();
    let widest = |column| rows.iter().filter_map(|row| row.get(column)).map(Line::width).max();
    let widths: Vec<_> = (0..).map_while(widest).collect();
    let fits = widths.iter().map(|cell| cell + 3).sum::<usize>() <= width + 3;
    let line = |row: Vec<Line<'static>>| {
        let (mut line, mut gap) = (Line::default(), None);
        for (cell, width) in row.into_iter().zip(&widths) {
            line.extend(gap.map(|gap| Span::styled(format!("{:gap$} │ ", ""), theme.faint)));
            gap = Some(if fits { width - cell.width() } else { 0 });
            line.extend(cell);
        }
        line
    };
    let mut lines: Vec<_> = rows.into_iter().map(line).collect();
    if fits && !lines.is_empty() {
        let rule = widths.iter().map(|&width| "─".repeat(width)).collect::<Vec<_>>().join("─┼─");
        lines.insert(1, Span::styled(rule, theme.faint).into());
    }
    lines
}
