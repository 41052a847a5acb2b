//! The console of a garden in a cluster, in a pseudo-terminal.

use super::Server;
use crate::console_pty::Console;

#[test]
fn it_draws_the_remote_lane_and_shows_the_link_going_and_coming() {
    let Some(mut server) = Server::started() else { return };
    let lab = server.garden("lab", "exposes: ask\nanimator: human", "# To ask\n\nWell?\n");
    let hq = server.garden("hq", "", "# To go\n\nHave e@lab do ask\n\n```sh\necho done\n```\n");
    hq.run(&["run"]).exits(0);
    let _lab = lab.serve_linked();
    let mut console = Console::open(&hq, &[]);
    console.until("the link", |it| {
        it.screen().contents().lines().next().unwrap().trim_end().ends_with("⇄ hq")
    });
    server.kill();
    console.shows("⇄ hq down");
    hq.chirp("e", "do go");
    console.shows("e@lab").shows("1 to send").shows("◌ ask unsent").shows("1 away");
    server.start();
    console.shows("⇄ ask");
    lab.run(&["answer", &lab.wait_for_ask("Well?"), "fine"]).exits(0);
    console.shows("┃ go+1").shows("at rest").press("q").ends();
}
