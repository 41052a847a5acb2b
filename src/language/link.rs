//! The settings with which a garden joins a cluster.

use async_nats::ServerAddr;

use super::Fault;
use super::setting::{Key, Setting};
use crate::model::GardenName;

#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub name: GardenName,
    /// Any of them will do.
    pub servers: Vec<ServerAddr>,
}

/// `name` and `nats`, as far as they have been read.
#[derive(Clone, Default)]
pub struct Joining {
    name: Option<GardenName>,
    servers: Vec<ServerAddr>,
}

impl Joining {
    pub fn set(&mut self, setting: &Setting, items: &[String]) -> Result<(), Fault> {
        let fault = |why| Fault::new(setting.place, why);
        match setting.key {
            Key::Name => self.name = Some(items.concat().trim().parse().map_err(fault)?),
            _ if setting.is_none() => {}
            _ => {
                let servers = items.iter().map(|url| server(url.trim(), setting));
                self.servers = servers.collect::<Result<_, _>>()?;
            }
        }
        Ok(())
    }

    pub fn link(&self) -> Option<Link> {
        let name = self.name.clone().filter(|_| !self.servers.is_empty())?;
        Some(Link { name, servers: self.servers.clone() })
    }
}

/// The fault of a `nats` that has no `name` beside it.
pub fn unnamed(settings: &[Setting]) -> Option<Fault> {
    let nats = settings.iter().find(|it| it.key == Key::Nats && !it.is_none())?;
    settings.iter().all(|it| it.key != Key::Name).then(|| {
        Fault::new(nats.name.place, "a garden needs a name to join a cluster")
            .suggest("add `name: lab` beside `nats`")
    })
}

fn server(url: &str, setting: &Setting) -> Result<ServerAddr, Fault> {
    if url.contains('@') {
        let fault = Fault::new(setting.place, "credentials do not belong in the garden");
        return Err(fault.suggest(
            "leave only the host and port, and set NATS_CREDS, NATS_TOKEN, or NATS_USER and \
             NATS_PASSWORD",
        ));
    }
    let is_usable = |it: &ServerAddr| {
        let url = it.clone().into_inner();
        !it.is_websocket() && url.has_host() && url.path().len() <= 1 && url.query().is_none()
    };
    let server = url.parse().ok().filter(is_usable);
    server.ok_or_else(|| setting.wrong(url, "`nats://HOST:4222` or `tls://HOST:4222`"))
}
