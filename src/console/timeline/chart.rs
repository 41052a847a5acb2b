//! Lays out history in rows, one entry at a time.

use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};

use indexmap::IndexSet;

use super::{Kind, Row, Stretch, Wait, entry};
use crate::model::{EntityName, Hop, HopKind, Moment, Outcome, RunId};
use crate::protocol::Entry;

/// While a join of more calls than this is open, rows that are alike fold into one.
const WIDE: usize = 4;

#[derive(Default)]
pub struct Chart {
    pub rows: Vec<Row>,
    /// In order of appearance.
    pub lanes: IndexSet<EntityName>,
    pub stretches: Vec<Stretch>,
    /// Every row of a wide join is shown.
    pub is_unfolded: bool,
    runs: HashMap<RunId, OpenRun>,
}

#[derive(Default)]
struct OpenRun {
    first_row: usize,
    /// Each open stretch, and how many calls or decisions keep it open.
    waits: HashMap<(EntityName, Wait), (usize, usize)>,
    fold: Option<Fold>,
}

#[derive(Default)]
struct Fold {
    open_joins: usize,
    partial: bool,
    rows: HashMap<Likeness, usize>,
}

#[derive(PartialEq, Eq, Hash)]
struct Likeness {
    lanes: [Option<EntityName>; 2],
    kind: Discriminant<Kind>,
    hop: Option<Discriminant<HopKind>>,
    method: String,
    well: bool,
}

impl Likeness {
    fn of(row: &Row) -> Self {
        let (method, well) = match &row.kind {
            Kind::Step { activation, .. } => {
                (&*activation.call.method, activation.outcome == Outcome::Ok)
            }
            Kind::Hop(HopKind::Return { status, .. }) => ("", *status == 0),
            Kind::Hop(
                HopKind::Do { method, .. }
                | HopKind::Have { method, .. }
                | HopKind::Send { method }
                | HopKind::Asked { method }
                | HopKind::Retry { method, .. },
            ) => (&**method, true),
            _ => ("", true),
        };
        let hop = if let Kind::Hop(hop) = &row.kind { Some(discriminant(hop)) } else { None };
        let lanes = [row.from.clone(), row.to.clone()];
        Self { lanes, kind: discriminant(&row.kind), hop, method: method.into(), well }
    }
}

impl Chart {
    pub fn push(&mut self, entry: &Entry) {
        let moment = &entry.moment;
        let fresh = || OpenRun { first_row: self.rows.len(), ..OpenRun::default() };
        let mut run = self.runs.remove(&moment.run).unwrap_or_else(fresh);
        let in_wide_join = |hop: &Hop| matches!(hop.kind, HopKind::Return { of, .. } if of > WIDE);
        if run.fold.is_none() && moment.hops.iter().any(in_wide_join) {
            run.fold = Some(Fold { open_joins: 1, partial: true, ..Fold::default() });
        }
        for row in entry::rows(entry) {
            self.add(&mut run, row);
        }
        self.await_calls(&mut run, moment);
        if moment.end.is_none() {
            self.runs.insert(moment.run, run);
            return;
        }
        for (stretch, _) in run.waits.into_values() {
            self.stretches[stretch].rows.end = self.rows.len() - 1;
        }
    }

    /// Lays out other entries instead. The lanes that remain keep their order.
    pub fn redo<'a>(&mut self, entries: impl IntoIterator<Item = &'a Entry>) {
        let fresh = Self { is_unfolded: self.is_unfolded, ..Self::default() };
        let before = std::mem::replace(self, fresh).lanes;
        entries.into_iter().for_each(|entry| self.push(entry));
        self.lanes.sort_by_cached_key(|lane| before.get_index_of(lane).unwrap_or(usize::MAX));
    }

    /// Forgets the rows so far. Lanes, and waits that are still open, go on.
    pub fn clear_rows(&mut self) {
        self.rows.clear();
        self.stretches.clear();
        self.runs.retain(|_, run| !run.waits.is_empty() || run.fold.is_some());
        for run in self.runs.values_mut() {
            run.first_row = 0;
            run.fold.iter_mut().for_each(|fold| fold.rows.clear());
            for ((entity, wait), (stretch, _)) in &mut run.waits {
                *stretch = self.stretches.len();
                let (entity, wait) = (entity.clone(), *wait);
                self.stretches.push(Stretch { entity, wait, rows: 0..usize::MAX });
            }
        }
    }

    /// Whether later entries may yet change its rows.
    pub fn is_folding(&self) -> bool {
        self.runs.values().any(|run| run.fold.is_some())
    }

    /// A measure of the memory that it takes.
    pub fn size(&self) -> usize {
        self.rows.len() + self.stretches.len()
    }

    /// The passages that these rows are in, and one before, since the newest may be very short.
    pub(super) fn passages(&self, rows: &[&Row]) -> &[Row] {
        let Some(((first, last), newest)) = rows.first().zip(rows.last()).zip(self.rows.last())
        else {
            return &[];
        };
        let (first, last) =
            (first.key.min(newest.key).passage().saturating_sub(1), last.key.passage());
        let start = self.rows.partition_point(|row| row.key.passage() < first);
        &self.rows[start..self.rows.partition_point(|row| row.key.passage() <= last)]
    }

    fn add(&mut self, run: &mut OpenRun, row: Row) {
        self.lanes.extend(row.lanes().cloned());
        let hop = if let Kind::Hop(hop) = &row.kind { Some(hop.clone()) } else { None };
        let entity = row.to.clone();
        self.place(run.fold.as_mut(), row);
        let (Some(hop), Some(entity)) = (hop, entity) else { return };
        match hop {
            HopKind::Asked { .. } => self.begin(run, entity, Wait::Person),
            // A step that is handed back is sent again without an answer.
            HopKind::Answered | HopKind::Retry { after: None, .. } => {
                self.end(run, entity, Wait::Person)
            }
            HopKind::Return { returned, of, resumes, .. } if returned >= of => {
                if resumes.is_some() && !run.waits.contains_key(&(entity.clone(), Wait::Return)) {
                    // Its Have is older than the history at hand.
                    let rows = run.first_row..self.rows.len();
                    self.stretches.push(Stretch {
                        entity: entity.clone(),
                        wait: Wait::Return,
                        rows,
                    });
                }
                self.end(run, entity, Wait::Return);
                if of > WIDE {
                    run.fold.take_if(|fold| {
                        fold.open_joins -= 1;
                        fold.open_joins == 0
                    });
                }
            }
            _ => {}
        }
    }

    fn place(&mut self, fold: Option<&mut Fold>, mut row: Row) {
        let Some(fold) = fold.filter(|_| !self.is_unfolded) else { return self.rows.push(row) };
        let next = self.rows.len();
        let index = *fold.rows.entry(Likeness::of(&row)).or_insert(next);
        let completes = fold.open_joins == 1
            && matches!(row.kind, Kind::Hop(HopKind::Return { returned, of, .. }) if of > WIDE && returned >= of);
        row.partial = fold.partial;
        match self.rows.get_mut(index) {
            // The return that completes the join must come after all that it waited for.
            Some(like) if !completes || index + 1 == next => {
                let (times, folded) = (like.times + 1, like.spent());
                *like = Row { key: like.key, at: like.at, times, folded, ..row };
            }
            _ => self.rows.push(row),
        }
    }

    /// The Haves of one moment share one frame, unless they are a single tail call.
    fn await_calls(&mut self, run: &mut OpenRun, moment: &Moment) {
        let (mut caller, mut total, mut continues) = (None, 0, false);
        for hop in &moment.hops {
            if let HopKind::Have { calls, rides, .. } = &hop.kind {
                caller = hop.from.clone();
                total += calls;
                continues |= rides.is_some();
            }
        }
        if let Some(caller) = caller.filter(|_| total > 1 || (continues && total == 1)) {
            self.begin(run, caller, Wait::Return);
        }
        if total > WIDE {
            run.fold.get_or_insert_default().open_joins += 1;
        }
    }

    fn begin(&mut self, run: &mut OpenRun, entity: EntityName, wait: Wait) {
        let (_, open) = run.waits.entry((entity.clone(), wait)).or_insert_with(|| {
            self.stretches.push(Stretch { entity, wait, rows: self.rows.len()..usize::MAX });
            (self.stretches.len() - 1, 0)
        });
        *open += 1;
    }

    fn end(&mut self, run: &mut OpenRun, entity: EntityName, wait: Wait) {
        let key = (entity, wait);
        let Some((stretch, open)) = run.waits.get_mut(&key) else { return };
        *open -= 1;
        if *open == 0 {
            self.stretches[*stretch].rows.end = self.rows.len();
            run.waits.remove(&key);
        }
    }
}
