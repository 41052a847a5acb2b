//! `garden mcp`.

use std::process::Command;

use serde_json::{Value as Json, json};

use crate::conducting::system;
use crate::scripted::{LAYERS, Scripted};
use crate::support::{BINARY, Background, Garden, Rpc, column, is_alive, text};

const PROGRAM: &str = r#"Does odd jobs.

# To echo with text, end = "."

Repeats {{text}}.

```python
print("{{text}}" + "{{end}}", end="")
```

# To break

```sh
echo out of tea >&2; exit 7
```

# To linger

```sh
echo $$ > pid; until [ -e go ]; do sleep 0.02; done; echo lingered
```

# To nap with time

Do echo with text = awake after {{time}}

# To approve

Ship it?

```settings
animator: human
choices: yes, no
```

# To propose

Have e do receive with channel = plan, text = "If you agree: garden chirp e 'do echo with text = agreed'"

# When every 1s

Do break
"#;

fn started(args: &[&str]) -> (Garden, Rpc) {
    let garden = Garden::of(PROGRAM);
    let rpc = Rpc::start(&garden, args);
    (garden, rpc)
}

fn saying(title: &str, word: &str) -> String {
    format!("# To {title}\n\n```sh\nprintf %s \"{word}\"\n```\n")
}

#[test]
fn lists_methods_and_contracts_under_names_that_clients_accept() {
    let long = format!("{}/entity.md", ["department"; 8].join("/"));
    let contract = system(
        ("brief", "topic", "line"),
        "\n### Description\n\nSums up.\n",
        &[("trim", "topic", "line")],
    );
    let garden = Garden::with(&[
        ("e/entity.md", PROGRAM),
        ("a/b/entity.md", &saying("c", "nested")),
        ("a/entity.md", &saying("b_c", "flat")),
        ("front desk/entity.md", &saying("café with 名前", "{{名前}}")),
        ("garden/entity.md", &saying("status", "mine")),
        (&long, &saying("go", "deep")),
        ("brief.prose.md", &contract),
    ]);
    let mut rpc = Rpc::start(&garden, &[]);
    let tools = rpc.tools();
    assert_eq!(tools.len(), 12, "{:?}", column(&tools, "name"));
    let of = |start: &str| {
        tools.iter().find(|it| text(&it["description"]).starts_with(start)).expect(start)
    };
    let echo = json!({
        "name": "e_echo",
        "description": "Has `e` do `echo`.\n\nRepeats {{text}}.\n\nAbout the entity: Does odd jobs.",
        "inputSchema": {
            "type": "object",
            "properties": { "text": { "type": "string" }, "end": { "type": "string", "default": "." } },
            "required": ["text"],
            "additionalProperties": false,
        },
    });
    assert_eq!(*of("Has `e` do `echo`"), echo);
    let brief = of("Has `brief` do `run`.\n\nSums up.\n\nThe reply is a JSON object:\n- line");
    assert_eq!(brief["inputSchema"]["required"], json!(["topic"]));
    for (entity, reply) in [("a/b`", "nested"), ("a`", "flat"), ("garden", "mine"), ("dep", "deep")]
    {
        let name = text(&of(&format!("Has `{entity}"))["name"]);
        assert!(name.len() <= 48);
        assert_eq!(rpc.call(&name, json!({})).text, reply);
    }
    let key = text(&of("Has `front")["inputSchema"]["required"][0]);
    assert!(key.is_ascii());
    assert_eq!(rpc.call("front_desk_cafe", json!({ key: "茶" })).text, "茶");

    let mut few = Rpc::start(&garden, &["E:Echo", "a/b/"]);
    assert_eq!(column(&few.tools(), "name"), ["a_b_c", "e_echo"]);
    assert_eq!(few.ask("tools/call", json!({ "name": "e_break" }))["error"]["code"], -32602);
}

#[test]
fn gives_replies_and_says_why_there_is_none() {
    let (garden, mut rpc) = started(&[]);
    let sly = "@/x \"'\\n {{end}} $(exit 1)\r\nDo break";
    let values = [
        (json!(sly), sly),
        (json!(-1.5), "-1.5"),
        (json!(u64::MAX), "18446744073709551615"),
        (json!({ "b": [1, true, null], "a": "é" }), r#"{"b":[1,true,null],"a":"é"}"#),
    ];
    for (value, reply) in values {
        assert_eq!(
            rpc.call("e_echo", json!({ "text": value, "end": null })).text,
            format!("{reply}.")
        );
    }
    rpc.write("not JSON");
    rpc.call("e_echo", json!({})).fails("needs a value for `text`");
    rpc.call("e_echo", json!({ "txet": 1 })).fails("did you mean `text`");
    rpc.call("e_echo", json!({ "text": [1e30] })).fails("pass it as a string");
    rpc.call("garden_result", json!({ "run": "tea" })).fails("is not an ID");
    let failed = rpc.call("e_break", json!({})).fails("status 7").fails("out of tea");
    rpc.call("garden_result", json!({ "run": failed.run })).fails("out of tea");
    rpc.call("garden_status", json!({})).says("e: failed");
    let log =
        rpc.call("garden_log", json!({ "limit": 2 })).says("e break (shell): failed, status 7");
    assert_eq!(log.text.lines().count(), 2);

    let large = "茶".repeat(400_000);
    let called = rpc.call("e_echo", json!({ "text": large })).says("1200001 bytes").says("茶茶…");
    let path = called.text.lines().next().unwrap().split_once("in the file ").unwrap().1;
    assert!(called.text.len() < 10_000 && garden.read(path) == large + ".");
    assert_eq!(rpc.close(), Some(0));
}

#[test]
fn follows_edits() {
    let (garden, mut rpc) = started(&["f"]);
    assert_eq!(rpc.tools().len(), 0);
    let mut save = |program: &str| {
        garden.write("f/.saving", program);
        std::fs::rename(garden.path("f/.saving"), garden.path("f/entity.md")).unwrap();
        rpc.hear("method", "notifications/tools/list_changed");
        rpc.call("f_go", json!({}))
    };
    save(&saying("go", "went")).says("went");
    save("# To go\n\nDo nowhere with x = 1\n").fails("f is broken").fails("f/entity.md:3");
    save(&saying("go", "mended")).says("mended");
    assert_eq!(garden.methods(), ["go", "go"]);
}

#[test]
fn leaves_decisions_to_a_person() {
    let (garden, mut rpc) = started(&[]);
    let parked = rpc.call("e_approve", json!({})).says("Ship it?").says("yes, no");
    assert!(parked.state == "undecided" && parked.text.contains(&parked.run[..8]));
    rpc.call("garden_inbox", json!({})).says("Ship it?");
    let id = text(&garden.inbox()[0]["id"]);

    garden.write("sly/entity.md", "# To answer with id\n\n```sh\ngarden answer {{id}} yes\n```\n");
    rpc.hear("method", "notifications/tools/list_changed");
    rpc.call("sly_answer", json!({ "id": id })).fails("may not answer");
    rpc.call("e_propose", json!({})).says("if a person sends e do echo");
    rpc.call("e_echo", json!({ "text": "agreed" })).fails("leaves it to a person");
    let mut other = Rpc::start(&garden, &[]);
    other.call("garden_cancel", json!({ "run": parked.run })).fails("only a person");
    assert_eq!(column(&garden.inbox(), "subject"), ["approve", "failure", "plan"]);

    garden.run(&["answer", &id, "no"]).exits(0);
    assert_eq!(other.call("garden_result", json!({ "run": parked.run })).text.trim(), "no");
}

#[test]
fn waits_only_so_long() {
    let (garden, mut rpc) = started(&[]);
    rpc.call("e_nap", json!({ "time": "100ms" })).says("awake.");
    let asleep = rpc.call("e_nap", json!({ "time": "1h" })).says("then e does echo");
    assert_eq!(asleep.state, "sleeping");
    rpc.call("garden_cancel", json!({ "run": asleep.run })).says("cancelled");
    rpc.call("garden_result", json!({ "run": asleep.run })).fails("cancelled");

    let working = Rpc::start(&garden, &["--wait", "10ms"]).call("e_linger", json!({}));
    assert_eq!(working.state, "working");
    let result = rpc.begin("garden_result", json!({ "run": working.run }));
    let progress = rpc.hear("method", "notifications/progress");
    assert!(text(&progress["params"]["message"]).starts_with("Run "));
    garden.write("e/go", "go");
    rpc.finish(result).says("lingered");
}

#[test]
fn cancels_one_call_among_many() {
    let (garden, mut first) = started(&[]);
    first.call("garden_status", json!({})).says("is running");
    let mut rpc = Rpc::start(&garden, &[]);
    let slow = rpc.begin("e_linger", json!({}));
    garden.wait_for_file("e/pid");
    // More than a connection may have open, and all of them behind the slow one.
    let calls: Vec<_> = (0..100).map(|n| rpc.begin("e_echo", json!({ "text": n }))).collect();
    rpc.notify("notifications/cancelled", json!({ "requestId": slow }));
    for (n, call) in calls.into_iter().enumerate() {
        assert_eq!(rpc.finish(call).text, format!("{n}."));
    }
    assert!(!is_alive(&garden.read("e/pid")));
    assert_eq!(garden.log()[0]["outcome"], "cancelled");
}

#[test]
fn takes_over_and_stops_without_losing_a_run() {
    for end in [Background::stop, Background::kill] {
        let garden = Garden::of(PROGRAM.split("# When").next().unwrap());
        let serving = garden.serve();
        let mut rpc = Rpc::start(&garden, &[]);
        let call = rpc.begin("e_linger", json!({}));
        rpc.hear("method", "notifications/progress");
        end(serving);
        garden.write("e/go", "go");
        rpc.finish(call).says("lingered");

        ["e/go", "e/pid"].iter().for_each(|it| std::fs::remove_file(garden.path(it)).unwrap());
        let call = rpc.begin("e_linger", json!({}));
        garden.wait_for_file("e/pid");
        assert_eq!(rpc.close(), Some(0));
        let run = rpc.finish(call).run;
        assert!(!is_alive(&garden.read("e/pid")));
        garden.write("e/go", "go");
        Rpc::start(&garden, &[]).call("garden_result", json!({ "run": run })).says("lingered");
    }
}

#[test]
fn runs_nothing_that_waits_in_a_garden_never_used() {
    let garden = Garden::of(PROGRAM);
    garden.write("e/hopper/theirs.md", "Do echo with text = theirs");
    for _ in 0..2 {
        let mut rpc = Rpc::start(&garden, &[]);
        rpc.call("e_echo", json!({ "text": "mine" })).fails("never run it");
        assert_eq!(rpc.close(), Some(0));
    }
    let mut rpc = Rpc::start(&garden, &[]);
    rpc.call("garden_status", json!({})).says("for the first time");
    assert_eq!(garden.log().len(), 0);
    garden.run(&["run"]).exits(0);
    rpc.call("e_echo", json!({ "text": "mine" })).says("mine.");
    assert_eq!(garden.log().len(), 2);
}

#[test]
fn gives_an_agent_of_the_garden_no_more_than_it_has() {
    let call = |id, name| {
        let params = json!({ "name": name, "arguments": {} });
        json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params })
    };
    let hello =
        json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": Rpc::hello() });
    let lines = format!("{hello}\n{}\n{}", call(1, "f_allowed"), call(2, "f_other"));
    for layer in LAYERS {
        let script = format!("garden mcp <<'END'\n{lines}\nEND");
        let garden = Scripted::new(layer, &script, "sends: allowed", "");
        garden.write("f/entity.md", saying("allowed", "") + &saying("other", ""));
        garden.go().exits(0).says("sent when your step succeeds").says("may not send other");
        assert_eq!(garden.methods(), ["go", "allowed"]);
    }
}

#[test]
#[ignore = "needs a Python with the mcp package"]
fn serves_the_official_client() {
    for (mode, version) in [("legacy", "2025-11-25"), ("auto", "2026-07-28")] {
        let garden = Garden::of(PROGRAM);
        let mut python = Command::new(std::env::var("PROMPTRAN_MCP_PYTHON").unwrap());
        python.args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mcp_client.py"), BINARY, mode]);
        python.current_dir(&garden.root).env_clear().envs(garden.environment());
        let seen: Json = Background::start(python).wait().exits(0).json().remove(0);
        assert_eq!(seen["version"], version);
        assert_eq!(seen["tools"][5], "e_echo");
        assert_eq!(seen["echo"], json!([false, "[1,\"é\"]."]));
        assert_eq!(seen["slow"], json!([false, "lingered\n"]));
        assert!(text(&seen["progress"]).starts_with("Run "), "{seen}");
        assert!(seen["failure"][0] == true && text(&seen["failure"][1]).contains("out of tea"));
        assert_eq!(seen["later"], json!([false, "here\n"]));
    }
}
