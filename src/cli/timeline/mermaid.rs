//! Rows as a Mermaid sequence diagram. Participants go by number, so no name is ever syntax.

use crate::console::timeline::{Chart, Kind, Row};
use crate::model::{EntityName, HopKind, clip};

/// Mermaid makes a diagram as wide as its longest label.
const LABEL_BYTES: usize = 120;

#[derive(Default)]
pub struct Diagram {
    /// How many lanes have been declared, once it has begun.
    declared: Option<usize>,
}

impl Diagram {
    pub fn lines(&mut self, chart: &Chart) -> Vec<String> {
        let mut lines = Vec::new();
        if self.declared.is_none() {
            lines.extend(["sequenceDiagram".into(), "    actor outside".into()]);
        }
        let declared = self.declared.replace(chart.lanes.len()).unwrap_or(0);
        for (lane, name) in chart.lanes.iter().enumerate().skip(declared) {
            lines.push(format!("    participant e{lane} as {}", escaped(name.as_str())));
        }
        lines.extend(chart.rows.iter().map(|row| line(chart, row)));
        lines
    }
}

fn line(chart: &Chart, row: &Row) -> String {
    let participant = |lane: &Option<EntityName>| {
        let lane = lane.as_ref().and_then(|name| chart.lanes.get_index_of(name));
        lane.map_or("outside".into(), |lane| format!("e{lane}"))
    };
    let (from, to) = (participant(&row.from), participant(&row.to));
    let text = escaped(&clip(&row.words(), LABEL_BYTES));
    let arrow = match &row.kind {
        Kind::Hop(HopKind::Have { .. }) => "->>",
        Kind::Hop(HopKind::Chirp { .. } | HopKind::Do { .. } | HopKind::Send { .. }) => "-)",
        Kind::Hop(HopKind::Return { status: 0, .. }) => "-->>",
        Kind::Hop(HopKind::Return { .. }) => "--x",
        _ => return format!("    Note over {to}: {text}"),
    };
    format!("    {from}{arrow}{to}: {text}")
}

/// All but letters, digits and a few harmless signs become Mermaid's `#N;` character codes.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character.is_alphanumeric() || " +-_=/.,()×✓…".contains(character) {
            true => escaped.push(character),
            false if character.is_control() => escaped.push('�'),
            false => escaped += &format!("#{};", u32::from(character)),
        }
    }
    escaped
}
