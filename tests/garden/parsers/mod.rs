//! The fuzzers' checks, on seeded texts. `PROMPTRAN_TIMES=100` tries a hundred times as many.

mod checks;

use std::time::Duration;

use fastrand::Rng;
use rustix::time::{ClockId, clock_gettime};

use crate::support::Garden;

/// Texts that once broke a check.
const REGRESSIONS: &[&str] = &["{\n```json\n{{ x }}"];

fn signs() -> Vec<String> {
    let sign = |line: &str| {
        let mut parts = line.strip_prefix('"')?.strip_suffix('"')?.split("\\x");
        let mut bytes = Vec::from(parts.next()?);
        for part in parts {
            bytes.push(u8::from_str_radix(&part[..2], 16).unwrap());
            bytes.extend(part[2..].bytes());
        }
        Some(String::from_utf8(bytes).unwrap())
    };
    include_str!("signs.dict").lines().filter_map(sign).collect()
}

fn texts(count: usize, most_signs: usize) -> impl Iterator<Item = String> {
    let times = std::env::var("PROMPTRAN_TIMES").map_or(1, |times| times.parse().unwrap());
    let (signs, mut rng) = (signs(), Rng::with_seed(1));
    let seeded = (0..count * times).map(move |_| {
        (0..rng.usize(1..=most_signs)).map(|_| signs[rng.usize(..signs.len())].as_str()).collect()
    });
    REGRESSIONS.iter().map(ToString::to_string).chain(seeded)
}

fn holds(check: fn(&str), count: usize) {
    for text in texts(count, 20) {
        assert!(std::panic::catch_unwind(|| check(&text)).is_ok(), "for {text:?}");
    }
}

#[test]
fn a_printed_do_parses_to_itself() {
    holds(checks::statement, 500);
}

#[test]
fn a_value_changes_only_its_own_places() {
    holds(checks::template, 1000);
}

#[test]
fn a_value_reaches_a_shell_exactly() {
    holds(checks::inset, 100);
}

#[test]
fn a_value_comes_back_from_a_message_file() {
    holds(checks::message_file, 500);
}

#[test]
fn values_reach_real_steps_exactly_and_run_nothing() {
    let python = [r#""{{x}}""#, "'{{x}}'", "'''{{x}}'''", "r'{{x}}'", "f'{{x}}'", "args['x']"];
    let shell = format!("{}\n{}\nprintf .", checks::SHOW, checks::SHELL_PLACES.join("\n"));
    let values: Vec<_> = texts(30, 12).map(|text| format!(".{}", text.replace('\0', ""))).collect();
    for (language, code, places) in [
        ("py", format!("print({}, '.', sep='\\0')", python.join(", ")), python.len()),
        ("sh", shell.clone(), checks::SHELL_PLACES.len()),
        ("bash", shell, checks::SHELL_PLACES.len()),
    ] {
        let garden = Garden::of(&format!(
            "# To all with list\nHave e do one with x = {{{{v}}}} for each v in {{{{list}}}}\n\
             # To one with x\n```{language}\n{code}\n```\n"
        ));
        garden.write("list", serde_json::to_string(&values).unwrap());
        let ran = garden.run(&["run", "-q", "e", "do all", "list=@list"]).exits(0);
        let replies: Vec<String> = serde_json::from_str(&ran.stdout).unwrap();
        let expected = values.iter().map(|value| format!("{value}\0").repeat(places) + ".");
        assert_eq!(replies, expected.collect::<Vec<_>>(), "{language}");
        assert!(!garden.path("e/ran").exists());
    }
}

/// This thread's own, which a busy machine does not add to.
fn processor_time(work: impl FnOnce()) -> Duration {
    let now = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap();
    let began = now();
    work();
    now() - began
}

#[test]
fn parsing_grows_no_faster_than_the_text() {
    let parse = |unit: &str, bytes: usize| {
        let text = unit.repeat(bytes / unit.len());
        processor_time(|| {
            checks::statement(&text);
            checks::scan(&text);
        })
    };
    // Sixteen times the text would take 256 times as long if the cost were quadratic.
    let is_steep = |unit: &String| {
        parse(unit, 64 << 10) > 64 * parse(unit, 4 << 10) + Duration::from_millis(50)
    };
    assert_eq!(texts(8, 3).filter(is_steep).collect::<Vec<_>>(), [""; 0]);
}
