//! The library's public interface, and nothing else of it.

use std::process::Command;
use std::sync::Arc;

use promptran::{Animators, Message, Outcome, Output, Program, Step, StepError};
use tokio::sync::Notify;

use crate::support::{Background, Garden};

const FACETS: &str = "# Animator Rust\n\n```settings\nprotocol: embedded\nreads: rs\n```\n\n\
    # Animator model\n\n```settings\nprotocol: embedded\n```\n";
const SAY: &str = "# To say with it\n\n```rs\n{{it}}\n```\n\n```settings\nanimator: rust\n```\n";

fn garden(program: &str) -> Garden {
    Garden::with(&[("garden.md", FACETS), ("e/entity.md", program)])
}

async fn open(garden: &Garden, animators: Animators) -> promptran::Garden {
    promptran::Garden::open(Program::begin().unwrap(), &garden.root, animators).await.unwrap()
}

async fn outcome(open: &promptran::Garden, message: Message) -> Outcome {
    open.wait(open.send(message).await.unwrap()).await.unwrap()
}

fn say(it: &str) -> Message {
    Message::new("e", "do say").with("it", it)
}

async fn obey(step: Step) -> Result<Output, StepError> {
    match step.text.trim() {
        "fail" => Err("as asked".into()),
        "panic" => panic!("as asked"),
        "escape" => Ok(Output::new("").write("../out", "")),
        "flood" => Ok(Output::new("").write("said", "x".repeat(129 << 20))),
        text => Ok(Output::new(text).write("said", "[").append("said", text).append("said", "]")),
    }
}

#[test]
fn the_example_runs_its_own_animator_a_person_and_a_shell() {
    let scratch = Garden::empty();
    let folder = scratch.path("reviews");
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["run", "--quiet", "--example", "embed", "--"])
        .arg(&folder)
        .arg("it's $(three) words");
    // What cargo tells a test would make it build the dependencies again.
    let told = std::env::vars_os().map(|(name, _)| name).filter(|name| {
        ["CARGO_PKG_", "CARGO_MANIFEST_"]
            .iter()
            .any(|start| name.to_string_lossy().starts_with(start))
    });
    told.for_each(|name| _ = cargo.env_remove(name));
    let printed = cargo.output().unwrap();
    assert!(printed.status.success(), "{}", String::from_utf8_lossy(&printed.stderr));
    assert_eq!(printed.stdout, b"Publish these 3 words? yes\nThe editor said yes.\n");
    assert_eq!(scratch.read("reviews/editor/counts.txt"), "3\n");
}

#[tokio::test]
async fn a_step_fails_alone_and_only_a_good_one_has_effects() {
    let garden = garden(SAY);
    let open = open(&garden, Animators::default().with("RUST", obey)).await;
    for (it, cause) in [
        ("fail", "as asked"),
        ("panic", "as asked"),
        ("escape", "leaves"),
        ("flood", "limit of 128 MiB"),
    ] {
        let Outcome::Failed(why) = outcome(&open, say(it)).await else { panic!("{it} passed") };
        assert!(why.contains(cause), "{why}");
    }
    assert!(!garden.path("e/said").exists() && !garden.path("out").exists());
    let long = "{{é}}\"".repeat(200_000);
    assert!(outcome(&open, say(&long)).await == Outcome::Done(long.clone()));
    assert!(garden.read("e/said") == format!("[{long}]"));
    assert!(open.send(Message::new("e", "do sing")).await.is_err());
    open.close().await.unwrap();
}

#[tokio::test]
async fn an_agent_hears_what_its_gate_said() {
    let garden = garden(
        "# To go\n\nWrite the plan.\n\n```settings\nanimator: model\nretries: 1\n```\n\n\
         ```gate\nwrote: plan.txt\n```\n",
    );
    let model = async |step: Step| {
        if step.attempt == 2 {
            std::fs::write(step.workdir.join("plan.txt"), &step.text)?;
        }
        Ok(Output::new("done"))
    };
    let open = open(&garden, Animators::default().with("model", model)).await;
    assert_eq!(outcome(&open, Message::new("e", "do go")).await, Outcome::Done("done".into()));
    open.close().await.unwrap();
    assert!(garden.read("e/plan.txt").contains("Write the plan."));
    assert_eq!(Vec::from_iter(garden.log().iter().map(|it| &it["outcome"])), ["gate", "ok"]);
}

#[tokio::test]
async fn a_step_that_is_cut_short_is_dropped_and_runs_again_at_the_next_opening() {
    let (garden, began) = (garden(SAY), Arc::new(Notify::new()));
    let told = began.clone();
    let hang = move |_| {
        let told = told.clone();
        async move {
            told.notify_one();
            std::future::pending().await
        }
    };
    let first = open(&garden, Animators::default().with("rust", hang)).await;
    let cancelled = first.send(say("never")).await.unwrap();
    began.notified().await;
    first.cancel(cancelled).await.unwrap();
    assert_eq!(Arc::strong_count(&began), 2, "the step is gone");
    assert_eq!(first.wait(cancelled).await.unwrap(), Outcome::Cancelled);

    let run = first.send(say("later").key("k")).await.unwrap();
    began.notified().await;
    let refused =
        promptran::Garden::open(Program::begin().unwrap(), &garden.root, Animators::default());
    assert!(refused.await.is_err_and(|error| error.to_string().contains("already runs")));
    first.close().await.unwrap();

    let second = open(&garden, Animators::default().with("rust", obey)).await;
    assert_eq!(second.send(say("later").key("k")).await.unwrap(), run);
    assert_eq!(second.wait(run).await.unwrap(), Outcome::Done("later".into()));
    second.close().await.unwrap();
}

#[tokio::test]
async fn without_its_program_a_step_says_so_and_can_be_retried() {
    let garden = garden(SAY);
    garden.run(&["check"]).exits(0);
    let run = garden.command(&["run", "e", "do say", "it=hello"]);
    Background::start(run).wait().exits(1).says("`Rust` is embedded in another program");
    let run = garden.log()[0]["run"].as_str().unwrap().parse().unwrap();
    let open = open(&garden, Animators::default().with("rust", obey)).await;
    open.retry(run).await.unwrap();
    assert_eq!(open.wait(run).await.unwrap(), Outcome::Done("hello".into()));
    open.close().await.unwrap();
}
