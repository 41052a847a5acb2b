//! The real programs, against a mock of their providers. `PROMPTRAN_AGENTS` names the folder that
//! has them, and the tests refuse to run where there is a network: see `.ci/agents`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value as Json, json};

use crate::agents::{AGENTS, WORK, install, processes_in, shown, task};
use crate::support::{Background, Garden, PATH, Ran, column, text, wait_until};

/// A garden whose agents all talk to one mock model.
struct Rig {
    garden: Garden,
    model: Child,
    url: String,
}

impl Rig {
    fn new(garden: Garden, script: Json) -> Self {
        let devices = fs::read_to_string("/proc/self/net/dev").unwrap();
        let mut devices = devices.lines().filter_map(|line| Some(line.split_once(':')?.0.trim()));
        assert!(devices.all(|name| name == "lo"), "real agents run only where there is no network");

        let mut model = Command::new("python3");
        model.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mock_model.py"));
        let mut model = model.arg(script.to_string()).stdout(Stdio::piped()).spawn().unwrap();
        let port = BufReader::new(model.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let url = format!("http://127.0.0.1:{port}");
        let codex = format!(
            "model_provider = 'mock'\n[model_providers.mock]\nname = 'mock'\n\
             base_url = '{url}/v1'\nwire_api = 'responses'\nenv_key = 'CODEX_API_KEY'\n"
        );
        let gemini = json!({
            "security": { "auth": { "selectedType": "gemini-api-key" } },
            "model": { "name": "gemini-2.5-pro" },
        });
        garden.write("../home/.codex/config.toml", codex);
        garden.write("../home/.gemini/settings.json", gemini.to_string());
        Self { garden, model, url }
    }

    /// With one entity, `e`, whose work is for this agent.
    fn of(agent: &str, settings: &str, rule: Json) -> Self {
        Self::new(Garden::of(&task(agent, settings)), json!([rule]))
    }

    fn start(&self, args: &[&str]) -> Background {
        let agents = std::env::var("PROMPTRAN_AGENTS").expect("PROMPTRAN_AGENTS is set");
        let (scratch, url) = (self.garden.scratch.path(), self.url.as_str());
        let opencode = json!({
            "model": "anthropic/claude-sonnet-4-5",
            "provider": { "anthropic": { "options": { "baseURL": format!("{url}/v1") } } },
        });
        let keys = ["ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY"];
        let switches = [
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "OPENCODE_DISABLE_AUTOUPDATE",
            "OPENCODE_DISABLE_MODELS_FETCH",
        ];
        let mut command = self.garden.command(args);
        command
            .env("PATH", format!("{}/bin:{agents}:{}", scratch.display(), *PATH))
            .env("HOME", scratch.join("home"))
            .env("OPENCODE_CONFIG_CONTENT", opencode.to_string())
            .envs([("ANTHROPIC_BASE_URL", url), ("GOOGLE_GEMINI_BASE_URL", url)])
            .envs(keys.map(|name| (name, "made-up")))
            .envs(switches.map(|name| (name, "1")));
        Background::start(command)
    }

    fn run(&self, args: &[&str]) -> Ran {
        self.start(args).wait()
    }

    /// Runs a message to `e` until the run is parked.
    fn park(&self) {
        let _running = self.start(&WORK);
        wait_until("the decision", || !self.garden.inbox().is_empty());
        assert_eq!(column(&self.garden.log(), "outcome"), ["interrupted"]);
    }

    fn answer(&self, words: &[&str]) {
        let id = text(&self.garden.inbox().pop().unwrap()["id"]);
        self.garden.run(&[&["answer", &id], words].concat()).exits(0);
    }

    /// The agents that did the steps, in order.
    fn cast(&self) -> Vec<String> {
        let mut animators = column(&self.garden.log(), "animator");
        animators.retain(|animator| AGENTS.contains(&animator.as_str()));
        animators
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.model.kill().ok();
        self.model.wait().ok();
    }
}

fn writes_only_in_its_scope(agent: &str, usd: Json) {
    let command = "for f in out/old.txt beside.txt ../../far.txt; do echo new >> $f; done";
    let rig = Rig::of(agent, "writes: out/**", json!({ "command": command }));
    rig.garden.write("e/out/old.txt", "old\n");
    assert_eq!(rig.run(&WORK).exits(0).stdout.trim_end(), "Hello from the mock.");
    assert_eq!(rig.garden.read("e/out/old.txt"), "old\nnew\n");
    assert!(!rig.garden.path("e/beside.txt").exists() && !rig.garden.path("../far.txt").exists());
    let step = shown(&rig.garden);
    assert_eq!(step["cost_usd"], usd);
    assert_eq!(step["tokens"], json!({ "input": 2000, "output": 100 }));
    let transcript = text(&step["stderr"]);
    assert!(transcript.contains("far.txt: ") && !transcript.contains("not understood"), "{step}");
}

fn is_cancelled_with_no_process_left(agent: &str) {
    let command = "setsid sleep 601 > /dev/null 2>&1 & echo yes > started; sleep 602";
    let rig = Rig::of(agent, "", json!({ "command": command }));
    let run = rig.garden.chirp("e", "do work");
    let running = rig.start(&["run"]);
    wait_until("its command", || processes_in(&rig.garden).contains(&"sleep\x00601\0".into()));
    rig.garden.run(&["cancel", &run]).exits(0);
    running.wait();
    assert_eq!(processes_in(&rig.garden), [""; 0]);
    let step = shown(&rig.garden);
    assert_eq!(step["outcome"], "cancelled");
    assert!(agent != "claude" || step["cost_usd"] == 0.005, "{step}");
}

fn does_not_sit_through_refusals(agent: &str) {
    Rig::of(agent, "", json!({ "status": 401 })).run(&WORK).exits(1).says("is not logged in");
    Rig::of(agent, "", json!({ "status": 429 })).park();
}

macro_rules! for_each_agent {
    ($($agent:ident costs $usd:tt),*) => {$(
        mod $agent {
            #[test]
            #[ignore = "needs the agents"]
            fn writes_only_in_its_scope() {
                super::writes_only_in_its_scope(stringify!($agent), serde_json::json!($usd));
            }

            #[test]
            #[ignore = "needs the agents"]
            fn is_cancelled_with_no_process_left() {
                super::is_cancelled_with_no_process_left(stringify!($agent));
            }

            #[test]
            #[ignore = "needs the agents"]
            fn does_not_sit_through_refusals() {
                super::does_not_sit_through_refusals(stringify!($agent));
            }
        }
    )*};
}

for_each_agent!(claude costs 0.01, codex costs null, gemini costs null, opencode costs 0.0075);

#[test]
#[ignore = "needs the agents"]
fn a_budget_stops_an_agent_that_would_go_on_for_ever() {
    for (agent, budget) in [("claude", "$0.012"), ("codex", "3k tokens"), ("opencode", "$0.01")] {
        let rule = json!({ "command": "sleep 0.2; date +%N", "repeat": true });
        Rig::of(agent, &format!("budget: {budget}"), rule).park();
    }
}

#[test]
#[ignore = "needs the agents"]
fn gemini_asks_for_permission_over_acp() {
    let rig = Rig::of("bot", "", json!({ "command": "touch hello.txt" }));
    let settings = "command: gemini --acp --skip-trust\nprotocol: acp";
    rig.garden.write("garden.md", format!("# Animator bot\n\n```settings\n{settings}\n```\n"));
    let serving = rig.start(&["serve"]);
    serving.wait_for("Serving");
    rig.garden.chirp("e", "do work");
    wait_until("the request", || !rig.garden.inbox().is_empty());
    assert!(text(&rig.garden.inbox()[0]["text"]).contains("touch hello.txt"));
    assert!(!rig.garden.path("e/hello.txt").exists());
    rig.answer(&["Allow"]);
    wait_until("the step", || !rig.garden.log().is_empty());
    let step = shown(&rig.garden);
    assert_eq!([&step["outcome"], &step["output"]], ["ok", "Hello from the mock."], "{step}");
    assert!(rig.garden.path("e/hello.txt").exists());
}

#[test]
#[ignore = "needs the agents"]
fn the_sprint_finishes() {
    let plan =
        json!({ "title": "And", "examples": [["a&b", "a-and-b"]], "approaches": [["&", " and "]] });
    let report = json!({ "rule": "/&/", "passed": 6, "failed": 0, "failures": [] });
    let script = json!([
        { "when": "Read the builder's report", "say": "accept\nall the tests pass" },
        {
            "when": "Read the plan in",
            "command": r#"sed -i 's/^]$/    ("\&", " and "),\n]/' workspace/slug.py"#,
            "say": report.to_string(),
        },
        { "command": format!("echo '{plan}' > plans/W-1.json"), "say": "Spell it out" },
    ]);
    let rig = Rig::new(Garden::sample(), script);
    let run = ["--animate", "planner=gemini", "--animate", "builder=opencode", "run"];
    rig.run(&[&run[..], &["sprint-orders", "do open with order = W-1"]].concat()).exits(0);
    rig.answer(&[]);
    rig.run(&run).exits(0);
    assert_eq!(
        rig.garden.lines("sprint-orders/narrative.md").pop().unwrap(),
        "closed W-1: accepted"
    );
    assert!(rig.garden.read("team/builder/workspace/slug.py").contains(r#"("&", " and ")"#));
    assert_eq!(rig.cast(), ["gemini", "opencode", "gemini"]);
}

#[test]
#[ignore = "needs the agents"]
fn the_social_post_is_published() {
    let script = json!([
        { "when": "Write a post of", "command": "cut -d, -f1 research/notes.md > drafts/post.md" },
        { "command": "echo 'Short links win, https://example.com' > research/notes.md" },
    ]);
    let rig = Rig::new(Garden::sample(), script);
    rig.run(&["run", "social", "do post", "topic=links", "brand=Slug"]).exits(3);
    rig.answer(&["publish"]);
    rig.run(&["run"]).exits(0);
    let post = rig.garden.list("social/outbox").pop().unwrap();
    assert_eq!(rig.garden.read(&format!("social/outbox/{post}")), "Short links win\n");
    assert_eq!(rig.cast(), ["claude", "codex"]);
}

#[test]
#[ignore = "needs the agents"]
fn the_factory_opens_one_pull_request() {
    let script = json!([
        { "when": "Someone else wrote", "command": "git diff main...HEAD", "say": "clean" },
        {
            "when": "Carry out this plan",
            "command": "echo 'echo hi' > src/hi.sh; echo 'sh src/hi.sh | grep hi' > tests/hi.sh",
            "say": "Says hi.",
        },
        { "say": "1. Add src/hi.sh, and a test for it." },
    ]);
    let rig = Rig::new(Garden::sample(), script);
    let garden = &rig.garden;
    garden.write("../home/.gitconfig", "[user]\nname = A\nemail = a@example.com\n");
    garden.write("../repo/src/old.sh", "");
    garden.write("../repo/tests/old.sh", "");
    let shell = |script: &str| {
        let mut sh = Command::new("sh");
        sh.args(["-ec", script]).current_dir(garden.path("../repo")).env_clear();
        sh.env("PATH", &*PATH).env("HOME", garden.path("../home"));
        Background::start(sh).wait().exits(0).stdout
    };
    shell("git init -qb main; git add .; git commit -qm Begin; git init -q --bare ../origin");
    shell("git remote add origin \"$PWD/../origin\"");
    // The first request is opened, and then the connection is lost.
    let gh = r#"opened=$GARDEN_ROOT/../opened; case $2 in
        list) cat "$opened" 2> /dev/null || true ;;
        create) echo https://example.com/pull/1 >> "$opened"; exit 1 ;;
    esac"#;
    install(garden, "gh", gh);

    let repo = format!("repo={}", garden.scratch.path().join("repo").display());
    let order = [&repo, "ticket=T-1", "requirements=Say hi.", "tests=sh tests/hi.sh"];
    rig.run(&[&["run", "factory", "do build"], &order[..]].concat()).exits(0).says("/pull/1");
    assert_eq!(garden.lines("../opened").len(), 1);
    assert_eq!(shell("git -C ../origin show feat/T-1:src/hi.sh"), "echo hi\n");
    assert!(!garden.path("../repo/src/hi.sh").exists());
    assert_eq!(rig.cast(), ["claude", "claude", "codex"]);
}
