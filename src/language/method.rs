//! A method, parsed from its own text alone, so that a stored text always gives the same method.

use std::sync::Arc;
use std::time::Duration;

use super::binder::Binder;
use super::layout::Layout;
use super::line::{Line, dedent};
use super::markdown::{Kind, Page};
use super::near_miss::NearMiss;
use super::outline::printed_body;
use super::passage::joined;
use super::signature::{Signature, Title};
use super::slip::{self, Slip};
use super::{Fault, Names, Segment, unfilled};
use crate::model::{MethodText, Place, Value};

#[derive(Debug)]
pub struct Method {
    /// As its signature spells it. For a trigger, its title.
    pub name: String,
    pub trigger: Option<Trigger>,
    /// Never empty. `segments[n]` is `name+n`.
    pub segments: Vec<Segment>,
    pub text: Arc<MethodText>,
    /// The casts that its moustaches name.
    pub casts: Vec<String>,
    /// Whether it uses `output`. Other methods are spared a file for each segment.
    pub uses_output: bool,
    pub(super) signature: Signature,
    /// The place of its title.
    pub(super) place: Place,
    pub(super) slips: Vec<Slip>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Trigger {
    Cron(String),
    Every(Duration),
    Added(String),
    Changed(String),
    Posted(String),
    Needed,
}

pub(super) struct Parsed {
    pub method: Method,
    pub faults: Vec<Fault>,
    pub near_misses: Vec<NearMiss>,
}

impl Method {
    /// Each name, and whether it has a default.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, bool)> {
        self.signature.parameters.iter().map(|(name, default)| (name.as_str(), default.is_some()))
    }

    pub fn default_of(&self, parameter: &str) -> Option<&Value> {
        self.signature.parameters.get(parameter)?.as_ref()
    }

    /// The prose of the first segment that has any, with its moustaches as they are.
    pub fn prose(&self) -> String {
        let of = |segment: &Segment| {
            let prose = segment.passages.iter().filter(|passage| passage.language.is_none());
            let written = prose.map(|passage| (passage, passage.template.fill_or_keep(|_| None)));
            joined(written).relative().into_owned()
        };
        self.segments.iter().map(of).find(|prose| !prose.is_empty()).unwrap_or_default()
    }

    /// What the log calls one of its segments.
    pub(super) fn label(&self, segment: usize) -> String {
        if segment == 0 { self.name.clone() } else { format!("{}+{segment}", self.name) }
    }

    /// `None` if the text does not start with a signature or a trigger. `names` brings the casts.
    pub(super) fn parse(text: &Arc<MethodText>, names: &mut Names) -> Option<Parsed> {
        let lines = Line::split(&text.text, text.line);
        let (title, body) = title_and_body(&lines)?;
        let page = Page::new(&body);
        let Layout { cuts, near_misses, faults, .. } = Layout::of(&page);

        let end = text.line + lines.len();
        let line_of = |row: usize| body.get(row).map_or(end, |line| line.number);
        let ends: Vec<usize> = cuts.iter().skip(1).map(|cut| line_of(cut.text.start)).collect();
        let statements =
            cuts.iter().flat_map(|cut| &cut.statements).map(|(_, statement)| statement);
        let mut binder = Binder::new(names, &title.signature, statements);
        let segments = cuts.into_iter().zip(ends.into_iter().chain([end])).map(|(cut, end)| {
            let lines = line_of(cut.text.start)..end;
            Segment::bind(cut, lines, &page, &text.file, &mut binder)
        });
        let segments: Vec<Segment> = segments.collect();

        let Binder { casts, uses_output, faults: unbound, .. } = binder;
        let (slips, errors) = slip::find(&page, &segments, names);
        let is_generated = crate::model::folder::is_contract(text.file.as_str());
        let unfilled =
            if is_generated { Vec::new() } else { unfilled::find(&page, &segments, names) };
        let method = Self {
            name: title.signature.name.clone(),
            trigger: title.trigger,
            segments,
            text: text.clone(),
            casts: casts.into_iter().collect(),
            uses_output,
            signature: title.signature,
            place: title.place,
            slips,
        };
        let faults = [title.faults, page.faults, faults, unbound, errors, unfilled].concat();
        Some(Parsed { method, faults, near_misses })
    }
}

fn title_and_body<'a>(lines: &[Line<'a>]) -> Option<(Title, Vec<Line<'a>>)> {
    let head = Page::new(&lines[..lines.len().min(2)]);
    let first = head.rows.first()?;
    if !matches!(first.kind, Kind::Heading { .. }) {
        return Some((Title::parse(first.line.cursor()).ok()?, printed_body(lines)));
    }
    let is_underlined = !first.line.text.trim_start().starts_with('#');
    let body = lines.get(1 + usize::from(is_underlined)..)?;
    Some((Title::parse(first.title()).ok()?, dedent(body)))
}
