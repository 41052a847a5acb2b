//! Other gardens' lanes, and the link to them.

use super::Bench;
use super::garden::{Garden, ORDERS, PLANNER, RUN, back, call, have, hop};
use super::screens::snapshot;
use crate::model::{Animator, Cost, EntityName, HopKind, Worker, WorkerId};
use crate::protocol::{AwayCall, LinkState, LinkView, Whereabouts};

const BUILDER: &str = "builder@lab";

/// The sprint, with its builder in another garden and on its second round.
fn spread(state: LinkState, place: Whereabouts) -> Garden {
    let mut garden = Garden::of(&[ORDERS, PLANNER]);
    garden.moment([hop(
        "director@desk",
        ORDERS,
        HopKind::Chirp { call: call("issued"), trigger: None },
    )]);
    garden.step(ORDERS, "build", [hop(ORDERS, BUILDER, have("execute", 1, Some("build+1")))]);
    let round = garden.step(BUILDER, "execute", [hop(BUILDER, ORDERS, back(1, 1, "build+1"))]);
    (round.animator, round.cost) = (Animator::Remote, Some(Cost { usd: Some(0.42), tokens: None }));
    garden.step(ORDERS, "build+1", [hop(ORDERS, BUILDER, have("execute", 1, Some("build+2")))]);
    let (name, outbox) = ("hq".parse().unwrap(), usize::from(place == Whereabouts::Outbox));
    let (entity, call, since) = (EntityName::new(BUILDER), call("execute"), garden.now);
    let calls = vec![AwayCall { run: RUN, entity, call, since, place }];
    garden.link =
        Some(LinkView { name, state, worker: None, outbox, away: 1, calls, troubles: Vec::new() });
    garden
}

#[test]
fn a_call_that_is_away() {
    let taken = Whereabouts::Taken(Worker::new(WorkerId(1), "rack-\x1b2"));
    snapshot("away", spread(LinkState::Up("hub:4222".into()), taken), "");
}

#[test]
fn a_link_that_is_down_says_why_and_what_waits() {
    let down = LinkState::Down("lost the connection to hub:4222".into());
    let mut bench = Bench::new(spread(down, Whereabouts::Outbox));
    bench.shows("⇄ hq down, 1 to send").shows("! lost the connection").shows("◌ execute unsent");
}
