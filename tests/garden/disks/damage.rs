//! A damaged journal is named, and is never replaced, shortened or believed.

use std::fs;

use fastrand::Rng;

use super::{assert_all, sample, seed};
use crate::support::Garden;

const MAIN: &str = ".garden/journal.db";
const WAL: &str = ".garden/journal.db-wal";
const FILES: [&str; 3] = [MAIN, WAL, ".garden/applied"];
const PROGRAM: &str = "# To say with word\n\n```sh\necho {{word}}\n```\n";

#[derive(Clone, Copy, Debug)]
enum Harm {
    Flip(usize),
    Cut(usize),
    Blank(usize),
    Garbage,
    Remove,
}

struct Original {
    files: [Option<Vec<u8>>; 3],
    log: String,
}

fn files(garden: &Garden) -> [Option<Vec<u8>>; 3] {
    FILES.map(|file| fs::read(garden.path(file)).ok().filter(|bytes| !bytes.is_empty()))
}

/// With all its history in the main file, or with the last of it in the WAL.
fn original(is_killed: bool) -> Original {
    let garden = Garden::of(PROGRAM);
    let say = |length| garden.reply(&format!("do say with word = {}", "w".repeat(length)));
    for length in [10, 6000, 300] {
        say(length);
    }
    let serving = garden.serve();
    say(20);
    say(5000);
    if is_killed {
        serving.kill()
    } else {
        serving.stop()
    };
    Original { files: files(&garden), log: garden.run(&["--json", "log"]).exits(0).stdout }
}

fn harmed(original: &Original, file: &str, harm: Harm) -> Garden {
    let garden = Garden::of(PROGRAM);
    for (name, bytes) in FILES.into_iter().zip(original.files.clone()) {
        let Some(mut bytes) = bytes else { continue };
        match harm {
            _ if name != file => {}
            Harm::Flip(at) => bytes[at] ^= 1 << (at % 7),
            Harm::Cut(at) => bytes.truncate(at),
            Harm::Blank(at) => bytes.chunks_mut(512).nth(at / 512).unwrap().fill(0),
            Harm::Garbage => bytes[..100].fill(b'?'),
            Harm::Remove => continue,
        }
        garden.write(name, bytes);
    }
    garden
}

#[test]
fn a_journal_that_is_gone_empty_cut_or_overwritten_is_named_and_left_as_it_is() {
    let (stopped, killed) = (original(false), original(true));
    let harms = [Harm::Garbage, Harm::Remove, Harm::Cut(0), Harm::Cut(4096), Harm::Cut(9000)];
    for (original, file) in [(&stopped, MAIN), (&killed, WAL)] {
        for harm in harms {
            let garden = harmed(original, file, harm);
            let before = files(&garden);
            for command in [&["run"][..], &["chirp", "e", "do say with word = more"]] {
                garden.run(command).exits(2).says("journal.db is damaged");
            }
            assert!(files(&garden) == before, "{harm:?} {file}");
            fs::rename(garden.path(".garden"), garden.scratch.path().join("kept")).unwrap();
            assert_eq!(garden.reply("do say with word = again"), "again");
        }
    }
    for harm in [Harm::Remove, Harm::Cut(0)] {
        let garden = harmed(&killed, MAIN, harm);
        fs::remove_file(garden.path(FILES[2])).unwrap();
        garden.run(&["run"]).exits(2).says("journal.db is damaged");
        assert!(files(&garden)[1] == killed.files[1]);
    }
}

#[test]
fn a_journal_of_a_newer_format_is_named_and_left_as_it_is() {
    let mut newer = original(false);
    // SQLite's `user_version`.
    newer.files[0].as_mut().unwrap()[63] = 2;
    let garden = harmed(&newer, "", Harm::Remove);
    garden.run(&["run"]).exits(2).says("journal.db").says("format 2");
    assert!(files(&garden) == newer.files);
}

#[test]
fn a_changed_byte_is_named_or_changes_nothing() {
    let (stopped, killed, mut rng) = (original(false), original(true), Rng::with_seed(seed()));
    let mut cases = Vec::new();
    for (original, index) in [(&stopped, 0), (&killed, 0), (&killed, 1)] {
        let length = original.files[index].as_ref().unwrap().len();
        for sector in (0..length).step_by(512) {
            let at = rng.usize(sector..length.min(sector + 512));
            let harms = [Harm::Flip(at), Harm::Cut(at), Harm::Blank(at)];
            cases.extend(harms.map(|harm| (original, FILES[index], harm)));
        }
    }
    assert_all("harms", sample(cases, 60), |(original, file, harm)| {
        let ran = harmed(original, file, harm).run(&["--json", "log"]);
        let is_named = ran.status == 2 && ran.stderr.contains("journal.db");
        let is_harmless = ran.status == 0 && ran.stdout == original.log;
        (is_named || is_harmless).then_some(()).ok_or(format!("{harm:?} {file}: {}", ran.stderr))
    });
}
