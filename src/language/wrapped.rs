//! Statements that an editor has broken where no comma lets them go on.

use super::cursor::Cursor;
use super::markdown::{Kind, Row};
use super::near_miss::AS_PROSE;
use super::{Fault, Names, Statement};

/// How many lines are tried as one statement, so that a long paragraph costs linear time.
const MOST_LINES: usize = 8;

/// The statement that more than `known` of these rows would be, if they were one line.
pub fn rejoined(rows: &[Row], known: usize) -> Option<Statement> {
    // A line that starts with `+ 1` or `> 3` looks like a list or a quote.
    let goes_on = |row: &&Row| {
        matches!(row.kind, Kind::Paragraph { opens: false } | Kind::Item | Kind::Nested)
    };
    let mut text = rows.first()?.line.text.to_owned();
    rows[1..].iter().take_while(goes_on).take(known + MOST_LINES).zip(2..).find_map(
        |(row, count)| {
            text.extend([" ", row.line.text.trim_start()]);
            (count > known)
                .then(|| Statement::parse(Cursor::new(&text, 1, 1), &Names::default()).ok())?
        },
    )
}

pub fn fault(row: &Row) -> Fault {
    Fault::new(row.line.place(), "this statement is wrapped where no comma lets it go on")
        .suggest(format!("join its lines, or break it only after a comma; {AS_PROSE}"))
}
