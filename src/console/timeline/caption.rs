//! What a row says.

use std::time::Duration;

use jiff::Timestamp;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Kind, Row};
use crate::console::text::{clean, words};
use crate::console::theme::Theme;
use crate::model::{Activation, HopKind, Outcome, RunEnd};
use crate::protocol::{AwayCall, Whereabouts};

pub struct Caption {
    /// Stands on the lane when the row is a mark.
    pub glyph: &'static str,
    pub style: Style,
    pub label: Line<'static>,
    /// Shown as far as there is room.
    pub note: Span<'static>,
}

impl Caption {
    fn new(glyph: &'static str, style: Style, label: impl Into<String>) -> Self {
        let label = Span::styled(label.into(), style).into();
        Self { glyph, style, label, note: Span::default() }
    }

    fn and(mut self, text: Option<String>, style: Style) -> Self {
        self.label.extend(text.map(|text| Span::styled(format!(" {text}"), style)));
        self
    }

    fn noting(self, note: impl Into<String>, style: Style) -> Self {
        Self { note: Span::styled(note.into(), style), ..self }
    }

    /// `whom` is the entity at its head, if the lanes alone do not tell. It is named early, since
    /// captions are cut at the end.
    pub fn of(row: &Row, whom: Option<&str>, theme: &Theme, now: Timestamp) -> Self {
        let mut caption = Self::unaddressed(row, theme, now);
        let Some(whom) = whom else { return caption };
        // `Have` and `send` are spans of their own.
        let (place, words) = match &row.kind {
            Kind::Hop(HopKind::Have { .. } | HopKind::Send { .. }) => (1, format!(" {whom} do")),
            Kind::Hop(HopKind::Return { .. }) => (1, format!(" to {whom}")),
            _ => (0, format!("{whom} ")),
        };
        caption.label.spans.insert(place, words.into());
        caption
    }

    fn unaddressed(row: &Row, theme: &Theme, now: Timestamp) -> Self {
        let more = if row.partial { "+" } else { "" };
        let times = (row.times > 1).then(|| format!("×{}{more}", row.times));
        let named = |glyph, style, method: &str| {
            let label = Span::styled(method.to_owned(), Style::new().bold()).into();
            Self { label, ..Self::new(glyph, style, "") }.and(times.clone(), theme.accent)
        };
        let alone = |text: String| if row.times == 1 { text } else { String::new() };
        let attempt = |attempt: u32| (attempt > 1).then(|| format!("try {attempt}"));
        let cost = match row.times {
            1 => row.cost().map(|cost| cost.to_string()),
            _ => row.spent().map(|spent| spent.to_string()),
        };
        match &row.kind {
            Kind::Step { activation, took } => {
                let trouble = outcome(activation);
                let (glyph, style) =
                    if trouble.is_some() { ("✗", theme.failed) } else { ("┃", theme.ok) };
                let why = trouble.as_ref().and(activation.reason.clone());
                named(glyph, style, &activation.call.method)
                    .and(trouble, theme.failed)
                    .and(activation.passed_gate.then(|| "✓ gate".into()), theme.ok)
                    .and(attempt(activation.attempt), theme.attention)
                    .and((row.times == 1).then(|| words::duration(*took)), style)
                    .and(cost, Style::new())
                    .noting(
                        alone(why.unwrap_or_else(|| words::args(&activation.call))),
                        theme.muted,
                    )
            }
            Kind::Running(active) => named(words::spinner(now), theme.running, &active.call.method)
                .and(attempt(active.attempt), theme.attention)
                .and(Some(words::duration(words::between(active.started, now))), theme.running)
                .and(cost, Style::new())
                .noting(alone(words::args(&active.call)), theme.muted),
            Kind::Away(AwayCall { call, since, place, .. }) => {
                let (holdup, worker) = match place {
                    Whereabouts::Outbox => (Some("unsent"), None),
                    Whereabouts::Server => (Some("queued"), None),
                    Whereabouts::Taken(worker) => (None, Some(worker)),
                    Whereabouts::Unfunded(worker) => (Some("no budget"), Some(worker)),
                };
                let (glyph, style) =
                    holdup.map_or(("⇄", theme.running), |_| ("◌", theme.attention));
                let note =
                    worker.map_or_else(|| words::args(call), |it| format!("on {}", it.host()));
                // It is drawn again only once a second.
                let age = match words::between(*since, now) {
                    age if age.as_secs() < 10 => format!("{}s", age.as_secs()),
                    age => words::duration(age),
                };
                named(glyph, style, &call.method)
                    .and(holdup.map(Into::into), style)
                    .and(Some(age), style)
                    .noting(alone(note), theme.muted)
            }
            Kind::Next(call) => Self::new("▷", theme.attention, "next:")
                .and(Some(call.method.clone()), Style::new().bold())
                .noting(words::args(call), theme.muted),
            Kind::Deciding(method) => Self::new("●", theme.attention, "needs you")
                .and(times, theme.accent)
                .noting(method, theme.muted),
            Kind::Notice(text) => Self::new("◆", theme.attention, "notice")
                .and(times, theme.accent)
                .noting(alone(text.clone()), Style::new()),
            Kind::Hop(hop @ HopKind::Return { of: 2.., .. }) => Self::hop(hop, theme),
            Kind::Hop(hop) => Self::hop(hop, theme).and(times, theme.accent),
            Kind::End(end, total) => {
                let took = total.map(|total| words::duration(words::between(total.began, row.at)));
                let link = if matches!(end, RunEnd::Done(_)) { "in" } else { "after" };
                let took = took.map(|took| format!("{link} {took}"));
                let says = |glyph, style, word| {
                    Self::new(glyph, style, format!("run {} {word}", row.run.short()))
                        .and(took, style)
                        .and(row.spent().map(|spent| spent.to_string()), Style::new().bold())
                };
                match end {
                    RunEnd::Done(_) => says("✓", theme.ok, "done"),
                    RunEnd::Cancelled => says("■", theme.muted, "cancelled"),
                    RunEnd::Failed(failure) => says("✗", theme.failed, "failed")
                        .noting(format!("in {} {}", failure.entity, failure.method), theme.muted),
                }
            }
        }
    }

    fn hop(hop: &HopKind, theme: &Theme) -> Self {
        let delay = |after: &Option<Duration>| {
            after.map(|after| format!("after {}", humantime::format_duration(after)))
        };
        let go = |glyph, method: &str| Self::new(glyph, theme.accent, format!("Do {method}"));
        match hop {
            HopKind::Chirp { call, trigger: None } => {
                go("►", &call.method).noting(words::args(call), theme.muted)
            }
            HopKind::Chirp { call, trigger: Some(trigger) } => {
                Self::new("►", theme.accent, trigger).noting(words::args(call), theme.muted)
            }
            HopKind::Do { method, after } => go("↳", method).and(delay(after), theme.attention),
            HopKind::Send { method } => {
                Self::new("↳", theme.accent, "send").and(Some(method.clone()), theme.accent)
            }
            HopKind::Have { method, calls, rides, after } => {
                let rides = rides.as_ref().map(|rides| format!("{rides} rides along"));
                Self::new("↻", theme.accent, "Have")
                    .and(Some(method.clone()), theme.accent)
                    .and((*calls != 1).then(|| format!("×{calls}")), theme.accent.bold())
                    .and(delay(after), theme.attention)
                    .noting(rides.unwrap_or_default(), theme.waiting)
            }
            HopKind::Return { status, returned, of, resumes } => {
                let resumes = resumes.as_ref().map(|resumes| format!("resumes {resumes}"));
                match status {
                    0 => Self::new("↩", theme.waiting, "return"),
                    _ => Self::new("↩", theme.failed, format!("status {status}")),
                }
                .and(
                    (*of > 1).then(|| {
                        format!("{}{returned}/{of}", if *status == 0 { "" } else { "· " })
                    }),
                    theme.waiting.bold(),
                )
                .noting(resumes.unwrap_or_default(), theme.waiting)
            }
            HopKind::Asked { method } => {
                Self::new("?", theme.attention, "asked").noting(method, theme.muted)
            }
            HopKind::Refused { reason } => {
                Self::new("✗", theme.failed, "refused").noting(reason, theme.muted)
            }
            HopKind::Answered => Self::new("✓", theme.ok, "answered"),
            HopKind::Notice => Self::new("◆", theme.attention, "notice"),
            HopKind::Retry { method, attempt, after } => {
                Self::new("↻", theme.attention, format!("retry {method}"))
                    .and(delay(after), theme.attention)
                    .noting(format!("try {attempt}"), theme.muted)
            }
        }
    }
}

impl Row {
    /// Its caption, uncut and on one line: `Have tag  open+1 rides along`.
    pub fn words(&self) -> String {
        let Caption { label, note, .. } =
            Caption::of(self, None, &Theme::default(), Timestamp::now());
        let spans = label.into_iter().chain(["  ".into(), note]);
        spans.map(|span| clean(&span.content).into_owned()).collect::<String>().trim_end().into()
    }

    /// Its caption after its lanes: `desk → tagger: Have tag  open+1 rides along`.
    pub fn text(&self) -> String {
        let lanes = match (&self.from, &self.to) {
            (_, None) => String::new(),
            (None, Some(to)) => format!("outside → {to}: "),
            (Some(from), Some(to)) if from != to => format!("{from} → {to}: "),
            (_, Some(to)) => format!("{to}: "),
        };
        clean(&lanes).into_owned() + &self.words()
    }
}

/// What went wrong with an activation, if anything did.
pub fn outcome(activation: &Activation) -> Option<String> {
    match activation.outcome {
        Outcome::Ok => None,
        Outcome::Failed => Some(format!("failed ({})", activation.status)),
        Outcome::Timeout => Some("timed out".into()),
        Outcome::Gate => Some("gate failed".into()),
        other => Some(other.to_string()),
    }
}
