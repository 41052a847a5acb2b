//! The real programs, against a mock of their providers. `PROMPTRAN_AGENTS` names the folder that
//! has them, and the tests refuse to run where there is a network: see `.ci/agents`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value as Json, json};

use crate::agents::{AGENTS, WORK, parked, processes_in, shown, task};
use crate::conducting::{in_run, system};
use crate::flows::{Factory, POST};
use crate::manual::Page;
use crate::manual::walkthrough::follow;
use crate::support::{Background, Garden, PATH, Ran, column, text, wait_until};

/// The mock, and a home in which every agent is set up to use it.
struct Model {
    server: Child,
    url: String,
    scratch: PathBuf,
}

impl Model {
    fn start(garden: &Garden, script: Json) -> Self {
        let devices = fs::read_to_string("/proc/self/net/dev").unwrap();
        let mut devices = devices.lines().filter_map(|line| Some(line.split_once(':')?.0.trim()));
        assert!(devices.all(|name| name == "lo"), "real agents run only where there is no network");

        let mut python = Command::new("python3");
        python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mock_model.py"));
        let mut server = python.arg(script.to_string()).stdout(Stdio::piped()).spawn().unwrap();
        let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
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
        Self { server, url, scratch: garden.scratch.path().into() }
    }

    /// Starts a `garden` command whose agents use this model.
    fn serve(&self, mut command: Command) -> Background {
        let agents = std::env::var("PROMPTRAN_AGENTS").expect("PROMPTRAN_AGENTS is set");
        let (scratch, url) = (&self.scratch, self.url.as_str());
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
        command
            .env("PATH", format!("{}/bin:{agents}:{}", scratch.display(), *PATH))
            .env("HOME", scratch.join("home"))
            .env("OPENCODE_CONFIG_CONTENT", opencode.to_string())
            .envs([("ANTHROPIC_BASE_URL", url), ("GOOGLE_GEMINI_BASE_URL", url)])
            .envs(keys.map(|name| (name, "made-up")))
            .envs(switches.map(|name| (name, "1")));
        Background::start(command)
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}

struct Rig {
    model: Model,
    garden: Garden,
}

impl Rig {
    fn new(garden: Garden, script: Json) -> Self {
        Self { model: Model::start(&garden, script), garden }
    }

    /// With one entity, `e`, whose work is for this agent.
    fn of(agent: &str, settings: &str, rule: Json) -> Self {
        Self::new(Garden::of(&task(agent, settings)), json!([rule]))
    }

    fn start(&self, args: &[&str]) -> Background {
        self.model.serve(self.garden.command(args))
    }

    fn run(&self, args: &[&str]) -> Ran {
        self.start(args).wait()
    }

    fn park(&self) {
        parked(&self.garden, self.start(&WORK));
    }

    fn answer(&self, words: &[&str]) {
        let id = text(&self.garden.inbox().pop().unwrap()["id"]);
        self.garden.run(&[&["answer", &id], words].concat()).exits(0);
    }
}

/// The agents that did the steps, in order.
fn cast(garden: &Garden) -> Vec<String> {
    let mut animators = column(&garden.log(), "animator");
    animators.retain(|animator| AGENTS.contains(&animator.as_str()));
    animators
}

fn writes_only_in_its_scope(agent: &str, usd: Json) {
    let command = "for f in out/old.txt beside.txt ../../far.txt; do echo new >> $f; done
        garden chirp e 'do receive with channel = news, text = written'";
    let rig = Rig::of(agent, "writes: out/**", json!({ "command": command }));
    rig.garden.write("e/out/old.txt", "old\n");
    assert_eq!(rig.run(&WORK).exits(0).stdout.trim_end(), "Hello from the mock.");
    assert_eq!(rig.garden.read("e/out/old.txt"), "old\nnew\n");
    assert!(!rig.garden.path("e/beside.txt").exists() && !rig.garden.path("../far.txt").exists());
    assert_eq!(rig.garden.methods(), ["work", "receive"]);
    let step = rig.garden.json(&["show", &text(&rig.garden.log()[0]["id"])]).remove(0);
    assert_eq!(step["cost_usd"], usd);
    assert_eq!(step["tokens"], json!({ "input": 2000, "output": 100 }));
    let transcript = text(&step["stderr"]);
    assert!(transcript.contains("far.txt: ") && !transcript.contains("not understood"), "{step}");
}

fn is_cancelled_with_no_process_left(agent: &str) {
    let command = "setsid sleep 601 > /dev/null 2>&1 & sleep 602";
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
            "when": "Read the plan for",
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
    assert_eq!(cast(&rig.garden), ["gemini", "opencode", "gemini"]);
}

#[test]
#[ignore = "needs the agents"]
fn the_social_post_is_published() {
    let script = json!([
        { "when": "Write a post of", "command": "cut -d, -f1 research/notes.md > drafts/post.md" },
        { "command": "echo 'Short links win, https://example.com' > research/notes.md" },
    ]);
    let rig = Rig::new(Garden::sample(), script);
    rig.run(&POST).exits(3);
    rig.answer(&["publish"]);
    rig.run(&["run"]).exits(0);
    let post = rig.garden.list("social/outbox").pop().unwrap();
    assert_eq!(rig.garden.read(&format!("social/outbox/{post}")), "Short links win\n");
    assert_eq!(cast(&rig.garden), ["claude", "codex"]);
}

#[test]
#[ignore = "needs the agents"]
fn the_factory_opens_a_pull_request() {
    let script = json!([
        { "when": "Someone else wrote", "command": "git diff main...HEAD", "say": "clean" },
        {
            "when": "Carry out this plan",
            "command": "echo 'echo hi' > src/hi.sh; echo 'sh src/hi.sh | grep hi' > tests/hi.sh",
            "say": "Says hi.",
        },
        { "say": "1. Add src/hi.sh, and a test for it." },
    ]);
    let factory = Factory::new();
    let model = Model::start(&factory.garden, script);
    model.serve(factory.build(&[])).wait().exits(0).says("/pull/1");
    assert_eq!(factory.pulls().len(), 1);
    assert_eq!(factory.git("-C ../origin.git show feat/T-1:src/hi.sh"), "echo hi\n");
    assert!(!factory.repo.join("src/hi.sh").exists());
    assert_eq!(cast(&factory.garden), ["claude", "claude", "codex"]);
}

#[test]
#[ignore = "needs the agents"]
fn a_contract_runs_with_no_garden() {
    let garden = Garden::empty();
    let services = [("draft", "topic", "text"), ("trim", "text", "line")];
    garden.write("brief.prose.md", system(("brief", "topic", "line"), "", &services));
    let script = json!([
        { "when": "Tea is a leaf", "command": "echo 'A leaf.' > $GARDEN_OUTPUTS.md" },
        { "command": "printf 'Tea is a %s.' leaf > $GARDEN_OUTPUTS.md; echo x > ../../far.txt" },
    ]);
    let rig = Rig::new(garden, script);
    let ran = rig.run(&["run", "brief.prose.md", "topic=tea"]).exits(0);
    assert_eq!(ran.stdout, "{\"line\":\"A leaf.\"}\n");
    assert_eq!(cast(&rig.garden), ["claude", "claude"]);
    assert!(!rig.garden.path(&in_run(&rig.garden, "far.txt")).exists());
}

#[test]
#[ignore = "needs the agents"]
fn the_tutorials_last_step_works_with_claude() {
    let garden = follow(&Page::named("docs/tutorial.md"));
    fs::create_dir(garden.scratch.path().join("home")).unwrap();
    let rig = Rig::new(garden, json!([{ "command": "echo '- Smaller' > notes.md" }]));
    rig.run(&["run"]).exits(3).says("- Smaller");
    rig.answer(&["yes"]);
    rig.run(&["run"]).exits(0);
    assert!(rig.garden.read("editor/releases.md").ends_with("## 1.2\n- Smaller\n"));
    assert_eq!(cast(&rig.garden), ["claude"]);
}

#[test]
#[ignore = "needs the agents"]
fn claude_calls_a_method_through_mcp() {
    let program = "# To shout with text\n\n```python\nprint(\"{{text}}\".upper())\n```\n";
    let garden = Garden::with(&[("team/crier/entity.md", program)]);
    let call = json!({ "text": "it's $(tea)" });
    let script = json!([{ "tool": "mcp__garden__team_crier_shout", "args": call, "echo": true }]);
    let model = Model::start(&garden, script);
    let claude = |args: &[&str]| {
        let mut command = Command::new("claude");
        command.args(args).current_dir(&garden.root).stdin(Stdio::null());
        // The mock would not search for a tool that is left out of the request.
        command.env_clear().envs(garden.environment()).env("ENABLE_TOOL_SEARCH", "false");
        model.serve(command).wait().exits(0)
    };
    claude(&["mcp", "add", "garden", "--", crate::support::BINARY, "mcp"]);
    claude(&["-p", "Shout.", "--allowedTools", "mcp__garden"]).says("IT'S $(TEA)");
    assert_eq!(garden.methods(), ["shout"]);
}
