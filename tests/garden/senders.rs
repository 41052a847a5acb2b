//! Many processes want the garden at once.

use std::fs;

use crate::support::{Background, Garden, wait_until};

const SENDERS: usize = 50;

fn garden() -> Garden {
    Garden::of("# To note with n\n\n```python\neffects.append('notes', '{{n}}\\n')\n```\n")
}

/// Too long for a socket address.
fn deep_garden() -> Garden {
    let mut garden = garden();
    let deep = garden.root.with_file_name("a folder with a long name ".repeat(6));
    fs::rename(&garden.root, &deep).unwrap();
    garden.root = deep;
    garden
}

/// Every fourth uses `fourth` as its command.
fn send(garden: &Garden, fourth: &str) -> Vec<Background> {
    let send = |n: usize| {
        let command = if n.is_multiple_of(4) { fourth } else { "chirp" };
        garden.start(&[command, "e", &format!("do note with n = {n:02}")])
    };
    (0..SENDERS).map(send).collect()
}

fn each_is_taken_once(garden: &Garden, senders: Vec<Background>) {
    senders.into_iter().for_each(|sender| _ = sender.wait().exits(0));
    garden.run(&["run"]).exits(0);
    let mut notes = garden.lines("e/notes");
    notes.sort();
    assert_eq!(notes, (0..SENDERS).map(|n| format!("{n:02}")).collect::<Vec<_>>());
}

#[test]
fn fifty_senders_lose_nothing_without_a_runtime() {
    for fourth in ["chirp", "run"] {
        let garden = garden();
        each_is_taken_once(&garden, send(&garden, fourth));
    }
}

#[test]
fn fifty_senders_lose_nothing_with_a_runtime() {
    let garden = deep_garden();
    let _serving = garden.serve();
    each_is_taken_once(&garden, send(&garden, "run"));
}

#[test]
fn fifty_senders_lose_nothing_while_runtimes_start_and_stop() {
    let garden = deep_garden();
    let senders = std::thread::scope(|scope| {
        let sending = scope.spawn(|| {
            let mut senders = send(&garden, "chirp");
            wait_until("the senders", || senders.iter_mut().all(Background::has_ended));
            senders
        });
        while !sending.is_finished() {
            garden.serve().stop().exits(0);
        }
        sending.join().unwrap()
    });
    each_is_taken_once(&garden, senders);
}

#[test]
fn of_runtimes_that_start_at_one_instant_one_serves_and_the_others_name_it() {
    for garden in [garden(), deep_garden()] {
        // First with no `.garden/`, and then with the socket of one that was killed.
        for round in 1..=2 {
            garden.write("e/hopper/note.md", format!("Do note with n = {round}"));
            let mut all: Vec<_> = (0..6).map(|_| garden.start(&["serve"])).collect();
            let mut refused = Vec::new();
            wait_until("all but one to give way", || {
                refused.extend(all.extract_if(.., Background::has_ended));
                all.len() <= 1
            });
            let serving = all.pop().expect("one serves");
            let named = format!("process {} already runs", serving.pid().as_raw_nonzero());
            refused.into_iter().for_each(|other| _ = other.wait().exits(2).says(&named));
            wait_until("the note", || garden.lines("e/notes").len() >= round);
            serving.kill();
        }
        garden.run(&["run"]).exits(0);
        assert_eq!(garden.lines("e/notes"), ["1", "2"]);
    }
}
