//! What a collector is sent.

mod collector;
mod variables;

use crate::scripted::Scripted;
use crate::support::{Background, Garden, Ran, column, text, wait_until};
use collector::Collector;

const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";
const GO: [&str; 3] = ["run", "e", "do go"];

fn start(garden: &Garden, variables: &[(&str, &str)], args: &[&str]) -> Background {
    let mut command = garden.command(args);
    command.envs(variables.iter().copied());
    Background::start(command)
}

fn traced(garden: &Garden, collector: &Collector, args: &[&str]) -> Ran {
    start(garden, &[(ENDPOINT, &collector.url)], args).wait()
}

#[test]
fn a_run_is_a_trace_whose_spans_nest_as_its_calls_do() {
    let garden = Garden::with(&[
        ("e/entity.md", "# To go\n\nHave m do plan\n\n```python\nprint(1)\n```\n"),
        ("m/entity.md", "# To plan\n\nHave w do work\n\nHave w do work\n"),
        ("w/entity.md", "# To work\n\n```sh\nsleep 0.05\n```\n"),
    ]);
    let collector = Collector::healthy();
    assert!(!traced(&garden, &collector, &GO).exits(0).stderr.contains("warning"));
    assert_eq!(
        collector.paths(),
        [
            "run e > e go",
            "run e > e go > m plan",
            "run e > e go > m plan > w work",
            "run e > e go > m plan+1",
            "run e > e go > m plan+1 > w work",
            "run e > e go+1",
            "run e"
        ]
    );
    let (log, spans) = (garden.log(), collector.spans());
    let (run, steps) = spans.split_last().unwrap();
    assert_eq!(run.trace, text(&log[0]["run"]).repeat(2));
    assert_eq!(steps.iter().map(|span| span.id.clone()).collect::<Vec<_>>(), column(&log, "id"));
    let keys = "service.name garden.entity garden.method garden.animator garden.attempt \
        garden.outcome garden.status gen_ai.operation.name";
    assert_eq!(steps[2].values(keys), "garden w work shell 1 ok 0 -");
    assert!(steps[2].nanos.1 - steps[2].nanos.0 >= 50_000_000);
    assert!(steps.iter().all(|it| run.nanos.0 <= it.nanos.0 && it.nanos.1 <= run.nanos.1));
}

#[test]
fn tail_calls_and_sends_nest_too_but_not_without_end() {
    let garden = Garden::of(
        "# To go\n\n```sh\ngarden chirp e 'do turn with left = 20'\n```\n\n\
         # To turn with left\n\nIf {{left}} > 1, Have e do turn with left = {{left}} - 1\n",
    );
    let collector = Collector::healthy();
    traced(&garden, &collector, &GO).exits(0);
    let turns = (0..=20).map(|turn| format!("run e > e go{}", " > e turn".repeat(turn.min(16))));
    assert_eq!(collector.paths(), turns.chain(["run e".into()]).collect::<Vec<_>>());
}

#[test]
fn a_trace_stays_whole_through_a_kill_a_decision_and_a_retry() {
    let garden = Garden::with(&[
        ("e/entity.md", "# To go\n\nHave w do work\n\n```sh\ntest -e mended\n```\n"),
        (
            "w/entity.md",
            "# To work\n\n```sh\n[ -e quick ] || sleep 600\n```\n\nDo ask\n\n\
             # To ask\n\nWell?\n\n```settings\nanimator: human\n```\n",
        ),
    ]);
    let collector = Collector::healthy();
    let running = start(&garden, &[(ENDPOINT, &collector.url)], &GO);
    wait_until("the step to be noted", || {
        let mut files = garden.list("w/hopper").into_iter();
        files.any(|file| garden.read(&format!("w/hopper/{file}")).contains("started"))
    });
    wait_until("the first span", || !collector.spans().is_empty());
    running.kill();
    assert_eq!(collector.spans().len(), 1, "only what was committed is sent");

    garden.write("w/quick", "");
    traced(&garden, &collector, &["run"]).exits(3);
    traced(&garden, &collector, &["answer", &text(&garden.inbox()[0]["id"]), "yes"]).exits(0);
    traced(&garden, &collector, &["run"]).exits(1);
    garden.write("e/mended", "");
    traced(&garden, &collector, &["retry", &text(&garden.log()[0]["run"])]).exits(0);
    traced(&garden, &collector, &["run"]).exits(0);

    let told = collector.paths().into_iter().zip(collector.spans()).map(|(path, span)| {
        let mark = if span.is_error { "!" } else { "" };
        format!("{path}: {}{mark}", span.values("garden.attempt garden.outcome"))
    });
    let expected = [
        "run e > e go: 1 ok",
        "run e > e go > w work: 1 interrupted",
        "run e > e go > w work: 2 ok",
        "run e > e go > w ask: 1 ok",
        "run e > e go+1: 1 failed!",
        "run e: - failed!",
        "run e > resume e > e go+1: 2 ok",
        "run e > resume e: - ok",
    ];
    assert_eq!(told.collect::<Vec<_>>(), expected);
}

#[test]
fn a_short_command_exports_the_end_of_a_run_once() {
    let (garden, collector) = (Garden::of("# To go\n\n```sh\nfalse\n```\n"), Collector::healthy());
    traced(&garden, &collector, &["cancel", &garden.chirp("e", "do go")]).exits(0);
    traced(&garden, &collector, &GO).exits(1);
    traced(&garden, &collector, &["cancel", &text(&garden.log()[0]["run"])]).exits(0);
    let outcomes =
        collector.spans().into_iter().map(|it| it.values("garden.method garden.outcome"));
    assert_eq!(outcomes.collect::<Vec<_>>(), ["- cancelled", "go failed", "- failed"]);
}

#[test]
fn a_fork_has_a_trace_of_its_own() {
    let (garden, collector) = (Garden::of("# To go\n\n```sh\ntrue\n```\n"), Collector::healthy());
    traced(&garden, &collector, &GO).exits(0);
    garden.run(&["fork", &text(&garden.log()[0]["id"]), "../fork"]).exits(0);
    traced(&garden, &collector, &["-C", "../fork", "run"]).exits(0);
    let [_, original, step, fork] = &collector.spans()[..] else { panic!("not four spans") };
    assert_eq!(original.values("garden.run.id"), fork.values("garden.run.id"));
    assert_ne!(original.trace, fork.trace);
    assert_eq!((&step.trace, &step.parent), (&fork.trace, &fork.id));
}

#[test]
fn an_agents_span_has_its_model_tokens_and_cost() {
    let method = |name: &str, next: &str, settings: &str| {
        format!("# To {name}\n\nWork.\n\n```settings\n{settings}\n```\n\n{next}\n\n")
    };
    let program = method("go", "Do check", "animator: claude\nmodel: opus")
        + &method("check", "", "animator: scripted\nmodel: small");
    let garden = Scripted::of("", &program);
    garden.script("echo done");
    let claude = r#"#!/bin/sh
cat > /dev/null
echo '{"type":"system","subtype":"init","model":"opus-9"}'
echo '{"type":"result","subtype":"success","result":"done","total_cost_usd":0.25,"modelUsage":{"opus-9":{"inputTokens":900,"cacheReadInputTokens":100,"outputTokens":70}}}'
"#;
    garden.install("claude", claude);
    let collector = Collector::healthy();
    traced(&garden, &collector, &GO).exits(0);
    let keys = "gen_ai.operation.name gen_ai.agent.name garden.animator gen_ai.request.model \
        gen_ai.usage.input_tokens gen_ai.usage.output_tokens garden.cost_usd";
    let spans = collector.spans();
    assert_eq!(spans[0].name, "invoke_agent e");
    assert_eq!(spans[0].values(keys), "invoke_agent e claude opus-9 1000 70 0.25");
    // What is unknown is not zero.
    assert_eq!(spans[1].values(keys), "invoke_agent e scripted small - - -");
    assert_eq!(spans[2].values("garden.run.cost_usd"), "-");

    garden.write("e/entity.md", method("go", "", "animator: claude"));
    traced(&garden, &collector, &GO).exits(0);
    assert_eq!(collector.spans()[4].values("garden.run.cost_usd"), "0.25");
}

#[test]
fn no_brief_argument_output_or_error_is_in_any_byte_sent() {
    const MARKER: &str = "xyzzy";
    let program = "# To go with word\n\n```python\n\
        for method in ['think', 'crash']:\n    effects.send('e', method, word='{{word}}')\n\
        effects.send('e', 'receive', channel='{{word}}', text='{{word}}')\n\
        effects.send('e', 'fail', text='{{word}}')\n\
        effects.send('e', 'choose')\n```\n\n\
        # To think with word\n\nxyzzy {{word}}\n\n```settings\nanimator: scripted\n```\n\n\
        # To crash with word\n\n```python\nprint('{{word}}')\nraise Exception('{{word}}')\n```\n\n\
        # To choose\n\n```sh\necho xyzzy\n```\n\n```settings\nchoices: a, b\n```\n";
    let (garden, collector) = (Scripted::of("", program), Collector::healthy());
    garden.script("cat; echo xyzzy >&2");
    garden.write("e/hopper/xyzzy.md", "Do xyzzy\n");
    garden.write("e/hopper/prose.md", "xyzzy, \"xyzzy\n");
    traced(&garden, &collector, &["run", "e", "do go", "word=xyzzy"]).exits(1).says(MARKER);
    let (log, spans) = (garden.log(), collector.spans());
    assert_eq!((log.len(), spans.len()), (8, 11), "{log:#?}");
    for request in collector.requests() {
        let sent = request.head + &String::from_utf8_lossy(&request.body);
        assert!(!sent.to_lowercase().contains(MARKER), "{sent}");
    }
}

/// Its steps need no process, so they come faster than any others.
fn chain(steps: usize) -> (Garden, String) {
    let program = "# To count with left\n\nIf {{left}} > 1, Do count with left = {{left}} - 1\n";
    let settings = ("garden.md", "```settings\nmax-activations: 1000000\n```\n");
    (Garden::with(&[settings, ("e/entity.md", program)]), format!("do count with left = {steps}"))
}

#[test]
fn a_fast_chain_loses_no_span() {
    let ((garden, message), collector) = (chain(5000), Collector::healthy());
    let ran = traced(&garden, &collector, &["run", "-q", "e", &message]).exits(0);
    assert_eq!((&*ran.stderr, collector.paths().len()), ("", 5001));
}

#[test]
fn a_collector_that_never_answers_holds_up_neither_steps_nor_the_exit() {
    let ((garden, message), collector) = (chain(3000), Collector::answering(|_| None));
    // Longer than the tests' patience.
    let variables = [(ENDPOINT, &*collector.url), ("OTEL_EXPORTER_OTLP_TIMEOUT", "600000")];
    let ran = start(&garden, &variables, &["run", "-q", "e", &message]).wait().exits(0);
    assert_eq!(ran.says("spans were dropped").stderr.lines().count(), 1);
    wait_until("its one request", || collector.requests().len() == 1);
}
