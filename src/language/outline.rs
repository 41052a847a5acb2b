//! Divides a program file into its methods and the description around them.

use std::ops::Range;

use super::gate_lines::misplaced;
use super::line::{Line, Marker, shallowest};
use super::markdown::{Kind, Page, Row};
use super::near_miss::AS_PROSE;
use super::setting::{GATE, SETTINGS};
use super::signature::Title;
use super::{Fault, Names, Statement, Template, misspelt, statement};

#[derive(Default)]
pub struct Outline {
    /// The first line and the text of each method.
    pub methods: Vec<(usize, String)>,
    pub description: Template,
    pub faults: Vec<Fault>,
}

impl Outline {
    pub fn of(text: &str, names: &Names) -> Self {
        let page = Page::of_file(text);
        let lines: Vec<Line> = page.rows.iter().map(|row| row.line).collect();
        let mut outline = Self::default();
        let mut described = vec![true; lines.len()];
        let mut index = 0;
        while index < lines.len() {
            let Some(rows) = outline.method_at(&page.rows, &lines, index) else {
                outline.describe(&page, index, names);
                index += 1;
                continue;
            };
            let text: Vec<&str> = lines[rows.clone()].iter().map(|line| line.text).collect();
            outline.methods.push((lines[index].number, text.join("\n").trim_end().to_owned()));
            index = rows.end;
            described[rows].fill(false);
        }
        outline.faults.extend(page.rows.iter().filter_map(misspelt::trigger));
        outline.faults.extend(misspelt::settings_in_front_matter(text));
        // A method is read again by itself, and finds its own faults.
        let first = lines.first().map_or(1, |line| line.number);
        outline.faults.extend(page.faults.into_iter().filter(|f| described[f.place.line - first]));
        outline
    }

    fn method_at(&mut self, rows: &[Row], lines: &[Line], index: usize) -> Option<Range<usize>> {
        let row = &rows[index];
        let length = match row.kind {
            Kind::Heading { depth } => match Title::parse(row.title()) {
                Ok(_) => self.facet_length(&rows[index..], depth),
                Err(fault) => {
                    let fault = fault.filter(|_| means_a_method(&rows[index..]));
                    self.faults.extend(fault.or_else(|| misspelt::spaced_name(&rows[index..])));
                    return None;
                }
            },
            _ if is_printed_title(row) => {
                let length = printed_body(&lines[index..]).len() + 1;
                let length = (length > 1).then_some(length)?;
                self.faults.extend(left_behind(&rows[index + length..]));
                length
            }
            _ => return None,
        };
        Some(index..index + length)
    }

    /// A method inside this one is reported, and then read as if it stood beside it.
    fn facet_length(&mut self, rows: &[Row], depth: usize) -> usize {
        for (index, row) in rows.iter().enumerate().skip(1) {
            match row.kind {
                Kind::Heading { depth: next } if next <= depth => return index,
                Kind::Heading { .. } if Title::parse(row.title()).is_ok() => {
                    self.faults.push(nested(row));
                    return index;
                }
                _ => {}
            }
        }
        rows.len()
    }

    fn describe(&mut self, page: &Page, index: usize, names: &Names) {
        let row = &page.rows[index];
        if let Kind::Fence(fence) = row.kind {
            let place = row.line.place();
            match page.fences[fence].language.as_str() {
                GATE => self.faults.push(misplaced(place)),
                SETTINGS => self.faults.push(
                    Fault::new(place, "these settings are in no method, so they apply to nothing")
                        .suggest("settings for the whole entity go in its config.md"),
                ),
                other => self.faults.extend(misspelt::rules(other, place)),
            }
        }
        if row.kind != Kind::Comment {
            self.description.push_prose(row.shown_from(0), names);
            self.description.push_text("\n");
        }
    }
}

pub fn nested(row: &Row) -> Fault {
    Fault::new(row.line.place(), "a method cannot be inside another method")
        .suggest("give it a heading of the same depth as the method above it")
}

/// A statement just below a printed method's body, where it would pass for description.
fn left_behind(below: &[Row]) -> Option<Fault> {
    let row = below.iter().find(|row| !row.line.is_blank()).filter(|row| row.stands_out())?;
    let statement = Statement::parse(row.line.cursor(), &Names::default()).ok()?;
    let fault = Fault::new(statement.place, "this statement is in no method");
    Some(fault.suggest(format!("indent it like the body above it; {AS_PROSE}")))
}

pub fn is_printed_title(row: &Row) -> bool {
    matches!(row.kind, Kind::Paragraph { .. } | Kind::Indented)
        && row.stands_out()
        && row.line.cursor().sees(&["to"])
        && Title::parse(row.line.cursor()).is_ok()
}

/// Whether a line opens an inset or is a statement, however it is indented.
pub fn acts(row: &Row) -> bool {
    row.line.fence().is_some() || row.stands_out() && statement::resembles(row.line.cursor())
}

/// Tells a signature or trigger with a slip in it from a heading such as "When every test passes".
fn means_a_method(facet: &[Row]) -> bool {
    let mut body = facet[1..].iter().take_while(|row| !matches!(row.kind, Kind::Heading { .. }));
    let is_formal = |character: char| character.is_ascii_digit() || "{=\"“*".contains(character);
    facet[0].shown.contains(is_formal) || body.any(acts)
}

/// The dedented body under the signature that `lines` starts with: the lines indented further
/// than it, and any insets level with it.
pub fn printed_body<'a>(lines: &[Line<'a>]) -> Vec<Line<'a>> {
    let level = lines[0].depth();
    let mut open: Option<Marker> = None;
    let mut body: Vec<(&Line, bool)> = Vec::new();
    for line in &lines[1..] {
        let is_level = match open {
            Some(marker) => {
                open = Some(marker).filter(|marker| !marker.is_closed_by(line));
                true
            }
            None if line.is_blank() || line.depth() > level => false,
            None if line.depth() == level && line.fence().is_some() => {
                open = line.fence();
                true
            }
            None => break,
        };
        body.push((line, is_level));
    }
    while body.pop_if(|(line, _)| line.is_blank()).is_some() {}
    let indented = shallowest(body.iter().filter(|(_, is_level)| !is_level).map(|(line, _)| *line));
    let dedent = |(line, is_level): (&Line<'a>, bool)| {
        line.dedented(if is_level { level } else { indented })
    };
    body.into_iter().map(dedent).collect()
}
