//! Gardens that call one another through a real NATS server.

mod access;
mod budgets;
mod calls;
mod cancels;
mod console;
mod kills;
mod pools;
mod server;
mod settings;
mod strangers;

use serde_json::Value as Json;

use crate::support::{Background, Garden, wait_until};
use server::Server;

fn settings(lines: &str) -> String {
    format!("```settings\n{lines}\n```\n")
}

impl Server {
    /// A garden of this name with one entity, `e`, which has these settings.
    fn garden(&self, name: &str, config: &str, program: &str) -> Garden {
        let garden = Garden::with(&[("e/entity.md", program), ("e/config.md", &settings(config))]);
        garden.join(name, &self.url(), "");
        garden
    }

    /// Until the server holds no letter for this garden.
    fn wait_until_taken(&self, name: &str) {
        let mut wire = self.wire();
        wait_until("an empty stream", || {
            wire.stream(&format!("promptran-{name}"))["state"]["messages"] == 0
        });
    }
}

impl Garden {
    fn join(&self, name: &str, url: &str, more: &str) {
        self.write("garden.md", settings(&format!("name: {name}\nnats: {url}\n{more}")));
    }

    fn serve_linked(&self) -> Background {
        let serving = self.serve();
        serving.wait_for(" is up");
        serving
    }

    fn link(&self) -> Json {
        self.json(&["status"]).pop().unwrap()["link"].take()
    }

    /// Until its oldest call to another garden is there, and gives that call.
    #[track_caller]
    fn wait_for_call(&self, place: &str) -> Json {
        let mut call = Json::Null;
        wait_until(place, || {
            call = self.link()["calls"][0].take();
            call["place"] == place
        });
        call
    }

    #[track_caller]
    fn wait_for_ask(&self, part: &str) -> String {
        let find =
            || self.inbox().into_iter().find(|ask| ask["text"].as_str().unwrap().contains(part));
        wait_until(part, || find().is_some());
        crate::support::text(&find().unwrap()["id"])
    }

    /// Until no message, run or letter is left in its files.
    #[track_caller]
    fn wait_until_clear(&self) {
        let is_work = |name: &String| {
            ["message-", "run-", "letter-", "frame-"].iter().any(|it| name.starts_with(it))
        };
        let left = || {
            ["e/waiting", "@remote/waiting"]
                .iter()
                .flat_map(|it| self.list(it))
                .any(|it| is_work(&it))
        };
        wait_until("clear folders", || !left());
    }
}
