//! Keeps the courier in step with the garden: whether there is one, what it sends and what it may take.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;
use tokio::sync::oneshot;

use super::Runtime;
use crate::language::Link;
use crate::link::{Courier, News, Office, Queue, Wishes};
use crate::model::{Change, EntityName, GardenName, Item, ItemKey, Record, Seq, Worker};
use crate::protocol::{Event, LinkState};
use crate::store;

/// How often the calls that wait for a share of a budget are looked at.
const SHARING: Duration = Duration::from_millis(200);
/// The longest that a stop waits for the server to take the last letters.
const PARTING: Duration = Duration::from_secs(5);

const COPIED: &str = "this folder is new to the cluster, and goes on with open calls of other gardens; \
    if it is a copy and its original runs too, both do them";

#[derive(Default)]
pub(super) struct Linking {
    /// With the settings that it was started for.
    courier: Option<(Link, Courier)>,
    pub worker: Option<Worker>,
    pub state: LinkState,
    pub troubles: BTreeMap<GardenName, String>,
    /// The entities that other gardens may call, or might once they are mended.
    queues: Vec<(Queue, EntityName)>,
    /// An errand connects only if it has added to the outbox.
    has_written: bool,
    /// Calls from other gardens may have been cancelled while it was away, so no step begins yet.
    pub is_catching_up: bool,
    pub receipts: Vec<oneshot::Sender<()>>,
    /// Newest first.
    pub reminders: Vec<ItemKey>,
    /// The newest record when the server last had nothing for this worker.
    pub quiet_at: Option<Seq>,
    pub sharing_due: Option<Instant>,
}

impl Linking {
    /// `None` at once without a courier.
    pub async fn next(&mut self) -> Option<News> {
        self.courier.as_mut()?.1.news.recv().await
    }

    pub fn try_next(&mut self) -> Option<News> {
        self.courier.as_mut()?.1.news.try_recv().ok()
    }

    /// Whether a letter to this garden can be expected to leave soon.
    pub fn reaches(&self, garden: &GardenName) -> bool {
        self.is_lively() && !self.troubles.contains_key(garden)
    }

    pub fn is_lively(&self) -> bool {
        matches!(self.state, LinkState::Connecting | LinkState::Up(_))
    }

    /// Call it when the records are committed and their files are written.
    pub fn post_letters(&mut self, records: &[Record]) {
        for change in records.iter().flat_map(|record| &record.changes) {
            if let Change::Put(Item::Letter(letter)) = change
                && !letter.is_posted
            {
                self.has_written = true;
                self.courier.iter().for_each(|(_, courier)| courier.post(letter.clone()));
            }
        }
    }
}

impl Runtime {
    /// Call it when the programs have been loaded.
    pub(super) fn take_up_link(&mut self) {
        let garden = self.engine.garden();
        self.steps.animators.withhold_credentials(garden.link.is_some());
        let entities = garden.entities.values().filter(|_| garden.link.is_some());
        let callable = entities.filter(|it| !it.exposed().is_empty() || !it.problems.is_empty());
        self.link.queues =
            callable.map(|it| (Queue::of_entity(&it.name), it.name.clone())).collect();
        if garden.link.is_some() && self.works {
            // It can be kept from agents only if it is there.
            std::fs::create_dir(EntityName::remote().folder(self.engine.root())).ok();
        }
    }

    /// Sends off one call, or says one thing again. Neither is a step, so a pause holds up neither.
    pub(super) fn tend_calls_abroad(&mut self) -> bool {
        if self.unread.is_some() || self.engine.garden().link.is_none() {
            return false;
        }
        let now = Timestamp::now();
        let reminder = self.link.reminders.pop().map(|matter| self.engine.remind(matter, now));
        let record = reminder.or_else(|| self.engine.depart(self.fence.is_some(), now));
        record.map(|record| self.stage(record)).is_some()
    }

    pub(super) fn share_budgets(&mut self) {
        self.link.sharing_due = None;
        const OLDEST: usize = 256;
        let wanting = self.engine.state().wanting().take(if self.paused { 0 } else { OLDEST });
        for message in Vec::from_iter(wanting.cloned()) {
            let granted = self.engine.grant(&message, Timestamp::now());
            granted.into_iter().for_each(|record| self.stage(record));
        }
    }

    pub(super) fn keep_courier(&mut self) {
        let (wanted, present) = (self.engine.garden().link.as_ref(), self.link.courier.as_ref());
        if present.map(|(link, _)| link) != wanted {
            self.replace_courier();
        }
    }

    /// Call it only when everything is committed.
    pub(super) fn attend_to_link(&mut self) {
        self.keep_courier();
        let Some((_, courier)) = &self.link.courier else { return };
        courier.wish(self.wishes());
        self.link.receipts.drain(..).for_each(|receipt| _ = receipt.send(()));
        if !self.paused && self.engine.state().wanting().next().is_some() {
            self.link.sharing_due.get_or_insert_with(|| Instant::now() + SHARING);
        }
    }

    fn replace_courier(&mut self) {
        (self.link.courier, self.link.quiet_at) = (None, None);
        self.link.troubles.clear();
        // Whoever wrote `garden.md` chose the server, which would get this user's credentials.
        let may_connect = self.fence.is_none()
            && (self.works || self.link.has_written)
            && store::is_trusted(self.engine.root());
        let link = self.engine.garden().link.clone().filter(|_| may_connect);
        let state = match link.map(|link| self.start_courier(link)) {
            None => LinkState::Off,
            Some(Ok(())) => LinkState::Connecting,
            Some(Err(error)) => LinkState::Down(format!("cannot start the link: {error:#}")),
        };
        self.link.is_catching_up = self.works && self.engine.state().visits().len() > 0;
        self.set_link_state(state);
    }

    fn start_courier(&mut self, link: Link) -> Result<()> {
        let (root, host) = (self.engine.root().to_owned(), rustix::system::uname());
        let (id, is_new) = store::worker_id(&root)?;
        if is_new && self.engine.state().visits().len() > 0 {
            self.warn(COPIED.into());
        }
        let worker = Worker::new(id, &host.nodename().to_string_lossy());
        self.link.worker = Some(worker.clone());
        let courier =
            Courier::start(Office { root, link: link.clone(), worker, collects: self.works })?;
        let mut unposted = Vec::from_iter(self.engine.state().letters().filter(|it| !it.is_posted));
        unposted.sort_by_key(|letter| letter.order);
        unposted.into_iter().for_each(|letter| courier.post(letter.clone()));
        self.link.courier = Some((link, courier));
        Ok(())
    }

    pub(super) fn set_link_state(&mut self, state: LinkState) {
        self.link.is_catching_up &= matches!(state, LinkState::Connecting | LinkState::Up(_));
        if state != self.link.state {
            self.link.state = state.clone();
            self.publish(Event::Linked(state));
        }
    }

    /// A worker takes as many calls for an entity as that can work on, so the rest are left for others.
    fn wishes(&self) -> Wishes {
        let (state, is_open, mut rooms) = (self.engine.state(), !self.paused, BTreeMap::new());
        for (queue, name) in &self.link.queues {
            let free = state.hoppers.capacity(name).saturating_sub(state.hosting(name));
            let room: &mut usize = rooms.entry(queue.clone()).or_default();
            *room = room.saturating_add(if is_open { free } else { 0 });
        }
        let settle = self.awaits_only_the_link().then(|| self.store.journal.head());
        Wishes { rooms, is_open, settle }
    }

    /// Whether letters wait that the server may be about to take.
    pub(super) fn is_posting(&self) -> bool {
        self.engine.state().unposted().keys().any(|garden| self.link.reaches(garden))
    }

    /// Takes nothing more, and gives the last letters a moment to leave.
    pub(super) async fn part_from_link(&mut self) -> Result<()> {
        self.paused = true;
        self.attend_to_link();
        let deadline = tokio::time::Instant::now() + PARTING;
        while self.is_posting()
            && let Ok(Some(news)) = tokio::time::timeout_at(deadline, self.link.next()).await
        {
            if !matches!(news, News::Arrived(..)) {
                self.hear_link(news)?;
            }
        }
        self.link.courier = None;
        self.commit()
    }
}
