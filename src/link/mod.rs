//! Carries letters between gardens over NATS JetStream, on a thread of its own, so that neither a
//! slow server nor a large file holds up the runtime. It decides nothing about calls.

mod claims;
mod collect;
mod credentials;
mod envelope;
mod hub;
mod objects;
mod parcel;
mod post;
mod queue;
mod session;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use tempfile::TempPath;
use tokio::sync::{mpsc, oneshot, watch};

pub use queue::Queue;

use crate::language::Link;
use crate::model::{Delivered, GardenName, Letter, Seq, Worker};
use crate::protocol::LinkState;

pub struct Office {
    pub root: PathBuf,
    pub link: Link,
    pub worker: Worker,
    /// Otherwise it only sends.
    pub collects: bool,
}

#[derive(Clone, Default, PartialEq)]
pub struct Wishes {
    /// How many calls the entities of each queue can take now.
    pub rooms: BTreeMap<Queue, usize>,
    /// Whether to take the calls of other queues, in order to refuse them.
    pub is_open: bool,
    /// Asks for a `Quiet` with this number.
    pub settle: Option<Seq>,
}

pub enum News {
    State(LinkState),
    /// Why letters to this garden wait, or `None` once they go again.
    Trouble(GardenName, Option<String>),
    Posted(Vec<Arc<Letter>>),
    Unsendable(Arc<Letter>, String),
    /// They stay on the server until the receipt is sent.
    Arrived(Vec<Arrival>, oneshot::Sender<()>),
    /// A message that could not even be answered.
    Refused(String),
    /// It has passed on the letters that waited for this very worker when it joined.
    CaughtUp,
    /// The server has nothing that this worker would take.
    Quiet(Seq),
}

pub struct Arrival {
    pub letter: Delivered,
    /// Its long files, which are synced. They are removed unless they are kept.
    pub files: Vec<TempPath>,
}

/// Dropping it closes the connection.
pub struct Courier {
    letters: mpsc::UnboundedSender<Arc<Letter>>,
    wishes: watch::Sender<Wishes>,
    pub news: mpsc::UnboundedReceiver<News>,
}

/// What the thread's tasks share.
struct Desk {
    office: Office,
    wishes: watch::Receiver<Wishes>,
    news: mpsc::UnboundedSender<News>,
}

impl Courier {
    pub fn start(office: Office) -> std::io::Result<Self> {
        let ((letters, outgoing), (told, news)) =
            (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        let (wishes, heard) = watch::channel(Wishes::default());
        let desk = Desk { office, wishes: heard, news: told };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        std::thread::Builder::new().name("courier".into()).spawn(move || {
            let (hub, hubs) = watch::channel(None);
            runtime.block_on(async {
                tokio::select! {
                    () = post::all(&desk, outgoing, &hubs) => {}
                    () = session::stay_joined(&desk, &hub) => {}
                }
            });
        })?;
        Ok(Self { letters, wishes, news })
    }

    /// It keeps trying until the server has the letter, or a later one takes its place.
    pub fn post(&self, letter: Arc<Letter>) {
        self.letters.send(letter).ok();
    }

    pub fn wish(&self, wishes: Wishes) {
        self.wishes.send_if_modified(|old| {
            *old != wishes && {
                *old = wishes;
                true
            }
        });
    }
}

impl Desk {
    fn name(&self) -> &GardenName {
        &self.office.link.name
    }

    fn tell(&self, news: News) {
        // The runtime has stopped, and this thread is about to.
        self.news.send(news).ok();
    }
}
