//! What the courier reports.

use anyhow::Result;
use jiff::Timestamp;

use super::Runtime;
use crate::engine::Past;
use crate::link::{Arrival, News};
use crate::model::{Delivered, Record, Way};
use crate::protocol::{Event, LinkState};

impl Runtime {
    /// With whatever else has come, so that it shares a sync.
    pub(super) fn gather_news(&mut self, first: News) -> Result<()> {
        const MOST: usize = 64;
        let more = Vec::from_iter(std::iter::from_fn(|| self.link.try_next()).take(MOST));
        [first].into_iter().chain(more).try_for_each(|news| self.hear_link(news))
    }

    pub(super) fn hear_link(&mut self, news: News) -> Result<()> {
        match news {
            News::State(state) => {
                if matches!(state, LinkState::Up(_)) && self.works {
                    self.link.reminders = self.engine.open_matters();
                    self.link.reminders.reverse();
                }
                self.set_link_state(state);
            }
            News::Trouble(garden, why) => {
                match why {
                    Some(why) => self.link.troubles.insert(garden, why),
                    None => self.link.troubles.remove(&garden),
                };
                self.publish(Event::Changed);
            }
            News::Posted(letters) => {
                let changes = letters.iter().filter_map(|letter| self.engine.posted(letter));
                self.stage(Record { changes: changes.collect(), ..Default::default() });
            }
            News::Unsendable(letter, why) => {
                self.stage(self.engine.unsendable(&letter, &why, Timestamp::now()));
            }
            News::Arrived(arrivals, receipt) => {
                arrivals.into_iter().try_for_each(|arrival| self.take_letter(arrival))?;
                self.link.receipts.push(receipt);
            }
            News::Refused(why) => self.warn(why),
            News::CaughtUp => self.link.is_catching_up = false,
            News::Quiet(seq) => self.link.quiet_at = Some(seq),
        }
        Ok(())
    }

    fn take_letter(&mut self, Arrival { letter, files }: Arrival) -> Result<()> {
        if let Err(why) = &letter.content {
            self.warn(format!("a message from {} was refused: {why}", letter.garden));
        }
        let past = self.past_of(&letter).map_err(|error| self.store.journal.unreadable(error))?;
        let (message, now) = (letter.ticket.message, Timestamp::now());
        let record = self.engine.hear(letter, past, now);
        if record.takes_letter_in() {
            files.into_iter().for_each(|file| _ = file.keep());
        }
        self.stage(record);
        let asker = self.engine.state().message(message).filter(|_| !self.paused);
        if let Some(granted) = asker.and_then(|message| self.engine.grant(message, now)) {
            self.stage(granted);
        }
        Ok(())
    }

    fn past_of(&self, letter: &Delivered) -> Result<Past> {
        let (run, journal) = (letter.ticket.run(), &self.store.journal);
        if letter.way == Way::ToCaller
            || self.engine.state().live_in(run) > 0 && self.engine.is_visit(run)
        {
            return Ok(Past::Unknown);
        }
        let unposted = self.engine.unposted_return(&letter.ticket);
        if let Some(returned) =
            unposted.map_or_else(|| journal.last_return(run), |it| Ok(Some(it)))?
        {
            return Ok(Past::Answered(returned));
        }
        Ok(match letter.claimed {
            Some(at) if journal.horizon()?.is_some_and(|horizon| at <= horizon.at) => Past::Pruned,
            _ => Past::Unknown,
        })
    }
}
