//! The four agents, played by small programs that repeat what the real ones were seen to print.

use std::ffi::OsStr;
use std::fs;

use serde_json::{Value as Json, json};

use crate::support::{Background, Garden, Ran, column, is_alive, text, wait_until};

pub const AGENTS: [&str; 4] = ["claude", "codex", "gemini", "opencode"];
pub const WORK: [&str; 3] = ["run", "e", "do work"];

/// A method `work`, for an agent.
pub fn task(animator: &str, settings: &str) -> String {
    format!("# To work\n\nWrite hello.txt.\n\n```settings\nanimator: {animator}\n{settings}\n```\n")
}

/// The last activation, in full.
pub fn shown(garden: &Garden) -> Json {
    garden.json(&["show", &text(&garden.log().pop().unwrap()["id"])]).remove(0)
}

/// A garden in which `script` plays the agent whose name `recording` begins with. The path of that
/// stream is in `$S`.
fn fake(recording: &str, settings: &str, script: &str) -> Garden {
    let agent = recording.split('-').next().unwrap();
    let garden = Garden::of(&task(agent, settings));
    let stream = format!("{}/tests/streams/{recording}.jsonl", env!("CARGO_MANIFEST_DIR"));
    garden.write("stream.jsonl", fs::read(stream).unwrap());
    let opening = "#!/bin/sh\nS=$GARDEN_ROOT/stream.jsonl; echo \"$*\" > arguments";
    garden.install(agent, &format!("{opening}\n{script}\n"));
    garden
}

fn replaying(recording: &str, settings: &str, status: i32) -> Garden {
    fake(recording, settings, &format!("cat > brief; cat \"$S\"; exit {status}"))
}

fn work_with(garden: &Garden, variable: &str, value: impl AsRef<OsStr>) -> Ran {
    let mut command = garden.command(&WORK);
    command.env(variable, value);
    Background::start(command).wait()
}

/// Waits until the run is parked, and gives the question.
pub fn parked(garden: &Garden, _running: Background) -> String {
    wait_until("the decision", || !garden.inbox().is_empty());
    assert_eq!(column(&garden.log(), "outcome"), ["interrupted"]);
    text(&garden.inbox()[0]["text"])
}

#[test]
fn the_reply_is_the_last_message_and_the_cost_is_as_reported() {
    for (agent, usd, call) in [
        ("claude", json!(0.01), "● Bash echo hello > hello.txt\n"),
        ("codex", Json::Null, "● shell /bin/bash -lc 'echo hello > hello.txt'\n"),
        ("gemini", Json::Null, "● run_shell_command echo hello > hello.txt\n"),
        ("opencode", json!(0.0075), "● bash echo hello > hello.txt\n"),
    ] {
        let garden = replaying(&format!("{agent}-tool"), "", 0);
        assert_eq!(garden.run(&WORK).exits(0).stdout.trim_end(), "Hello from the mock.");
        assert!(garden.read("e/brief").contains("Write hello.txt."));
        let step = shown(&garden);
        assert_eq!(step["cost_usd"], usd, "{agent}");
        assert_eq!(step["tokens"], json!({ "input": 2000, "output": 100 }), "{agent}");
        let transcript = text(&step["stderr"]);
        assert!(transcript.starts_with(call), "{transcript}");
        assert!(transcript.ends_with("\nHello from the mock.\n"), "{transcript}");
        assert!(!transcript.contains("not understood") && transcript.matches("Hello").count() == 1);
    }
}

#[test]
fn a_price_applies_only_where_no_dollars_are_reported() {
    let unpriced = r#"sed 's/"cost":0.00375/"cost":0/' "$S""#;
    for (recording, settings, script, usd) in [
        ("codex-patch", "price: 10, 100", "cat \"$S\"", json!(0.03)),
        ("claude-text", "price: 10, 100", "cat \"$S\"", json!(0.005)),
        ("opencode-text", "", unpriced, Json::Null),
        ("opencode-text", "price: 10, 100", unpriced, json!(0.015)),
    ] {
        let garden = fake(recording, settings, script);
        garden.run(&WORK).exits(0);
        assert_eq!(garden.log()[0]["cost_usd"], usd, "{recording}");
    }
}

#[test]
fn odd_lines_are_shown_and_harm_nothing() {
    let script = r#"printf '{"type":"novelty"}\n{"type":"res\n[1]\n\377\n'; echo grumble >&2
        head -c 100000 /dev/zero | tr '\0' x; echo; sed 's/$/\r/' "$S" | head -c -2"#;
    for agent in AGENTS {
        let garden = fake(&format!("{agent}-text"), "", script);
        assert_eq!(garden.run(&WORK).exits(0).stdout.trim_end(), "Hello from the mock.");
        let transcript = text(&shown(&garden)["stderr"]);
        for line in [r#": {"type":"novelty"}"#, r#": {"type":"res"#, ": [1]", "grumble", "xxx"] {
            assert!(transcript.lines().any(|shown| shown.ends_with(line)), "{transcript}");
        }
        assert!(transcript.len() < 2000);
    }
}

#[test]
fn a_long_brief_is_written_while_the_agent_prints() {
    let script = r#"yes '{"type":"turn.started"}' | head -n 20000; wc -c > size; cat "$S""#;
    let garden = fake("codex-text", "", script);
    garden.write("e/entity.md", task("codex", "") + &"And more.\n".repeat(30_000));
    garden.run(&WORK).exits(0);
    assert!(garden.read("e/size").trim().parse::<usize>().unwrap() > 300_000);
}

#[test]
fn success_needs_the_status_and_the_events_to_agree() {
    for (recording, status, error) in [
        ("claude-server-error", 0, "500"),
        ("claude-interrupt", 0, "claude failed"),
        ("codex-server-error", 0, "high demand"),
        ("gemini-server-error", 244, "Internal server error"),
        ("gemini-turn-limit", 0, "max session turns"),
        ("opencode-server-error", 0, "Internal server error"),
        ("claude-denied", 0, "denied the use of Bash"),
        ("gemini-denied", 0, "denied the use of run_shell_command"),
        ("opencode-denied", 0, "denied the use of bash"),
        ("claude-text", 3, "claude exited with 3"),
    ] {
        let garden = replaying(recording, "", status);
        garden.run(&WORK).exits(1);
        let step = shown(&garden);
        assert!(step["outcome"] == "failed" && text(&step["error"]).contains(error), "{step}");
    }
    for agent in AGENTS {
        let garden = fake(&format!("{agent}-tool"), "", "head -n -1 \"$S\"");
        garden.run(&WORK).exits(1).says("ended without finishing");
    }
}

#[test]
fn an_agent_may_recover_from_an_error_or_a_denial() {
    replaying("codex-reconnect", "", 0).run(&WORK).exits(0).says("Hello from the mock.");
    let worked = r#"{"type":"tool_result","tool_id":"2","status":"success"}"#;
    let script = format!("head -n 4 \"$S\"; echo '{worked}'; tail -n +5 \"$S\"");
    fake("gemini-denied", "", &script).run(&WORK).exits(0);
    let refused = r#"{"type":"system","subtype":"api_retry","attempt":1,"error_status":401}"#;
    fake("claude-text", "", &format!("echo '{refused}'; cat \"$S\"")).run(&WORK).exits(0);
}

#[test]
fn a_gate_catches_the_work_that_a_stream_only_claims() {
    let garden = replaying("codex-sandbox-failure", "```\n\n```gate\nwrote: hello.txt", 0);
    garden.run(&WORK).exits(1);
    assert_eq!(column(&garden.log(), "outcome"), ["gate"]);
}

/// The first lines of a stream, from a program that would go on retrying.
const RETRYING: &str = "head -n 6 \"$S\"; exec sleep 600";

#[test]
fn a_logged_out_agent_fails_at_once_with_what_to_run() {
    for (agent, script, advice) in [
        ("claude", RETRYING, "/login"),
        ("codex", RETRYING, "`codex login`"),
        ("gemini", "cat \"$S\"; exit 145", "GEMINI_API_KEY"),
        ("gemini", "exit 41", "GEMINI_API_KEY"),
        ("opencode", "cat \"$S\"; exit 1", "`opencode auth login`"),
    ] {
        let garden = fake(&format!("{agent}-auth-error"), "retries: 3", script);
        garden.run(&WORK).exits(1).says("is not logged in").says(advice);
        assert_eq!(garden.log().len(), 1);
    }
}

#[test]
fn a_missing_agent_fails_at_once_with_what_to_install() {
    let garden = Garden::of(&task("gemini", "retries: 3"));
    work_with(&garden, "PATH", garden.path("nowhere"))
        .exits(1)
        .says("npm install -g @google/gemini-cli");
    let log = garden.log();
    assert_eq!([column(&log, "status"), column(&log, "cost_usd")], [["127"], ["null"]]);
}

#[test]
fn a_provider_s_limit_parks_the_run() {
    let complaining = |line| format!("for n in 1 2 3; do echo '{line}' >&2; done; exec sleep 600");
    let gemini = complaining("Attempt 1 failed with status 429. Retrying with backoff...");
    let opencode = complaining(r#"level=ERROR message="stream error" error.error="Rate limit""#);
    for (agent, script) in [
        ("claude", RETRYING),
        ("codex", "cat \"$S\"; exit 1"),
        ("gemini", "cat \"$S\"; exit 173"),
        ("gemini", &gemini),
        ("opencode", "cat \"$S\"; exit 1"),
        ("opencode", &opencode),
    ] {
        let garden = fake(&format!("{agent}-rate-limit"), "", script);
        let question = parked(&garden, garden.start(&WORK));
        assert!(question.contains(&format!("{agent} met its provider's limit")), "{question}");
    }
}

#[test]
fn a_limit_lifts_at_the_time_that_it_names() {
    let script = r#"[ -e tried ] && exec cat "$S"; touch tried
        echo '{"type":"turn.failed","error":{"message":"Rate limit. Try again in 1s."}}'; exit 1"#;
    let garden = fake("codex-text", "", script);
    let _serving = garden.serve();
    garden.chirp("e", "do work");
    wait_until("a second attempt", || garden.log().len() == 2);
    assert_eq!(column(&garden.log(), "outcome"), ["interrupted", "ok"]);
}

#[test]
fn claude_is_given_its_cap_and_stopping_there_parks_the_run() {
    let garden = replaying("claude-budget", "budget: $0.012", 1);
    parked(&garden, garden.start(&WORK));
    assert!(garden.read("e/arguments").contains("--max-budget-usd 0.012"));
    let step = shown(&garden);
    assert_eq!([&step["cost_usd"], &step["tokens"]["input"]], [&json!(0.015), &json!(3000)]);
}

#[test]
fn codex_is_stopped_by_the_usage_in_its_session_file() {
    let script = r#"head -n 2 "$S"; day=$HOME/.codex/sessions/$(date +%Y/%m/%d); mkdir -p "$day"
        echo '{"payload":{"info":{"total_token_usage":{"input_tokens":7000,"output_tokens":9}}}}' \
            > "$day/rollout-0-$(head -n 1 "$S" | cut -d'"' -f8).jsonl"; exec sleep 600"#;
    let garden = fake("codex-text", "budget: 5k tokens", script);
    parked(&garden, garden.start(&WORK));
    assert_eq!(garden.log()[0]["tokens"], json!({ "input": 7000, "output": 9 }));
}

#[test]
fn work_that_is_done_is_kept_though_it_crossed_the_budget() {
    let garden = fake("gemini-text", "budget: 1k tokens", "cat \"$S\"; sleep 0.3");
    garden.run(&WORK).exits(0).says("Hello from the mock.");
}

#[test]
fn a_cancelled_agent_is_asked_for_its_cost_and_leaves_no_process() {
    let script = r#"trap 'tail -n 1 "$S"; exit 0' INT; head -n -1 "$S"
        setsid sleep 600 & echo $! > child; wait"#;
    let garden = fake("claude-interrupt", "", script);
    let run = garden.chirp("e", "do work");
    let running = garden.start(&["run"]);
    garden.wait_for_file("e/child");
    assert!(!processes_in(&garden).is_empty());
    garden.run(&["cancel", &run]).exits(0);
    running.wait();
    let step = shown(&garden);
    assert_eq!([&step["outcome"], &step["cost_usd"]], [&json!("cancelled"), &json!(0.005)]);
    assert_eq!(processes_in(&garden), [""; 0]);
}

#[test]
fn an_agent_that_ignores_the_signal_is_still_ended_at_its_timeout() {
    let garden = fake("opencode-tool", "timeout: 2s", "trap '' INT; head -n 3 \"$S\"; sleep 600");
    garden.run(&WORK).exits(1);
    let step = shown(&garden);
    assert_eq!([&step["status"], &step["cost_usd"]], [&json!(124), &json!(0.00375)]);
    assert_eq!(processes_in(&garden), [""; 0]);
}

#[test]
fn any_command_can_be_an_agent_and_its_cost_is_unknown() {
    let own = |command| {
        let animator = format!("# Animator bot\n\n```settings\ncommand: {command}\n```\n");
        Garden::with(&[("garden.md", &animator), ("e/entity.md", &task("bot", "retries: 2"))])
    };
    let garden = own("grep hello.txt | tr a-z A-Z");
    assert_eq!(garden.reply("do work"), "WRITE HELLO.TXT.");
    assert_eq!(column(&garden.log(), "cost_usd"), ["null"]);
    let garden = own("no-such-agent");
    garden.run(&WORK).exits(1).says("mend its `command`");
    assert_eq!(garden.log().len(), 1);
}

/// The commands of the living processes that work in the entity `e`.
pub fn processes_in(garden: &Garden) -> Vec<String> {
    let all = fs::read_dir("/proc").unwrap().flatten();
    all.filter(|process| {
        fs::read_link(process.path().join("cwd")).is_ok_and(|cwd| cwd == garden.path("e"))
    })
    .filter(|process| is_alive(&process.file_name().to_string_lossy()))
    .flat_map(|process| fs::read_to_string(process.path().join("cmdline")))
    .collect()
}

#[test]
fn an_agent_s_own_guards_are_off_only_while_it_is_confined() {
    let has_landlock = promptran::internals::client::confinement().holds_writes();
    for (agent, confined, unconfined) in [
        ("claude", "--allowedTools Bash ", "--allowedTools Read Bash(garden chirp:*) --model big"),
        ("codex", "-s danger-full-access", "-s workspace-write -m big"),
        ("gemini", "--approval-mode yolo", "--approval-mode auto_edit -m big"),
        ("opencode", "--auto", "ERROR -m big"),
    ] {
        for (layers, is_confined) in [("", has_landlock), ("none", false)] {
            let garden = replaying(&format!("{agent}-text"), "model: big", 0);
            work_with(&garden, "GARDEN_CONFINE", layers).exits(0);
            let arguments = garden.read("e/arguments");
            assert_eq!(arguments.contains(confined), is_confined, "{arguments}");
            assert_eq!(arguments.contains(unconfined), !is_confined, "{arguments}");
        }
    }
}

#[test]
fn an_agent_may_write_its_state_where_its_variable_says() {
    for (agent, variable, below) in [
        ("claude", "CLAUDE_CONFIG_DIR", "."),
        ("codex", "CODEX_HOME", "."),
        ("gemini", "GEMINI_CLI_HOME", ".gemini"),
        ("opencode", "XDG_STATE_HOME", "opencode"),
    ] {
        let script = format!("echo kept > \"${variable}/{below}/session\"; cat \"$S\"");
        let garden = fake(&format!("{agent}-text"), "", &script);
        work_with(&garden, variable, garden.scratch.path().join("state")).exits(0);
        assert_eq!(garden.read(&format!("../state/{below}/session")), "kept\n");
    }
}

#[test]
fn the_doctor_says_what_is_here_and_what_to_do_and_prints_no_key() {
    let outside = Garden::empty();
    outside.install("claude", "#!/bin/sh\necho '2.1.358 (Claude Code)'");
    outside.install("codex", "#!/bin/sh\necho 'codex-cli 0.177.4'");
    outside.install("python3", "#!/bin/sh\nexit 1");
    let bin = outside.scratch.path().join("bin");
    let doctor = |args: &[&str]| {
        let mut command = outside.command(args);
        command.env("PATH", &bin).env("CODEX_API_KEY", "hunter2").env("GARDEN_CONFINE", "none");
        let ran = Background::start(command).wait().exits(0);
        assert!(!ran.stdout.contains("hunter2"));
        ran
    };
    doctor(&["doctor"]).says("npm install -g opencode-ai").says("checked only afterwards");
    let found = doctor(&["doctor", "--json"]).json();
    let row = |name: &str| found.iter().find(|row| row["name"] == name).unwrap();
    assert_eq!(
        *row("codex"),
        json!({
            "name": "codex", "available": true, "path": bin.join("codex"), "version": "0.177.4",
            "credentials": "CODEX_API_KEY", "advice": null,
        })
    );
    assert!(text(&row("claude")["advice"]).contains("/login"));
    for name in ["python", "git", "gemini", "landlock", "bubblewrap"] {
        assert!(row(name)["available"] == false && row(name)["advice"].is_string(), "{name}");
    }
}
