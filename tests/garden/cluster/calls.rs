//! A call to another garden does what a call here does.

use super::{Server, settings};
use crate::support::{Background, Garden, column, text, wait_until};

const ECHO: &str = "# To echo with text\n\n```python\nprint(\"{{text}}\", end=\"\")\n```\n";

#[test]
fn the_sample_sprint_runs_with_its_builder_and_its_director_elsewhere() {
    let Some(server) = Server::started() else { return };
    let part = |name: &str, exposes: (&str, &str), gone: &[&str]| {
        let garden = Garden::sample();
        garden.join(name, &server.url(), "");
        let config = format!("{}/config.md", exposes.0);
        let own = garden.read(&config) + "\n" + &settings(&format!("exposes: {}", exposes.1));
        garden.write(
            &config,
            own.replace("team/builder", "builder@lab").replace("team/director", "director@desk"),
        );
        gone.iter().for_each(|folder| std::fs::remove_dir_all(garden.path(folder)).unwrap());
        garden.run(&["check"]).exits(0).says("nothing to mend");
        garden
    };
    let hq = part("hq", ("sprint-orders", "issued"), &["team/builder", "team/director"]);
    let lab =
        part("lab", ("team/builder", "execute"), &["team/planner", "sprint-orders", "orders"]);
    let desk = part("desk", ("team/director", "receive"), &["team/planner", "sprint-orders"]);
    let _serving = [&hq, &lab, &desk].map(Garden::serve_linked);

    hq.run(&["run", "sprint-orders", "do open with order = W-1"]).exits(0);
    let notice = desk.wait_for_ask("garden chirp sprint-orders@hq 'do issued");
    desk.run(&["answer", &notice]).exits(0);
    desk.wait_for_ask("W-1 closed, verdict accept");
    assert!(lab.read("team/builder/workspace/slug.py").contains("('&', ' and ')"));

    // Typed as the notice says, this time.
    hq.run(&["run", "sprint-orders", "do open with order = W-3"]).exits(0);
    desk.run(&["run", "sprint-orders@hq", "do issued with order = \"W-3\""]).exits(0);
    assert!(desk.inbox().iter().all(|ask| !text(&ask["text"]).contains("please issue")));
    assert_eq!(
        hq.lines("sprint-orders/narrative.md")[8..],
        [
            "built W-3, round 1: 7 passed, 1 failed",
            "built W-3, round 2: 8 passed, 0 failed",
            "closed W-3: accepted"
        ]
    );
    hq.run(&["timeline"]).exits(0).says("builder@lab").says("director@desk");
}

#[test]
fn replies_and_files_of_any_size_come_as_local_files() {
    let Some(server) = Server::started() else { return };
    let noise = "import random, sys\nsys.stdout.buffer.write(random.Random(1).randbytes({{size}}))";
    let sum =
        "import hashlib\nprint(hashlib.sha256(open(\"{{file}}\", \"rb\").read()).hexdigest())";
    let methods = format!(
        "# To noise with size\n\n```python\n{noise}\n```\n\n# To sum with file\n\n```python\n{sum}\n```\n\n{ECHO}"
    );
    let lab = server.garden("lab", "exposes: noise, sum, echo", &methods);
    let caller = "# To go with size\n\nHave e@lab do noise with size = {{size}} as there\n\
        And have e do noise with size = {{size}} as here\n\n\
        Have e do sum with file = \"{{there}}\"\nAnd have e@lab do sum with file = \"{{here}}\"\n\
        And have e do sum with file = \"{{here}}\"\n";
    let hq = server.garden("hq", "", &format!("{caller}\n{methods}"));
    let _lab = lab.serve_linked();
    for size in [0, 100, 8193, 300_000, 3_000_000] {
        let sums: Vec<String> =
            serde_json::from_str(&hq.reply(&format!("do go with size = {size}"))).unwrap();
        assert_eq!([&sums[0], &sums[1]], [&sums[2]; 2], "{size} bytes");
    }
    let odd = "{{run}} $(x) \"é\"\r\n\u{1b}[2J".repeat(100_000);
    hq.write("odd.txt", &odd);
    assert!(hq.run(&["run", "-q", "e@lab", "do echo", "text=@odd.txt"]).exits(0).stdout == odd);
    let mut wire = server.wire();
    for garden in ["hq", "lab"] {
        let mut bytes = || {
            wire.stream(&format!("OBJ_promptran-{garden}-parcels"))["state"]["bytes"]
                .as_u64()
                .unwrap()
        };
        assert!(bytes() > 0, "nothing went through the object store");
        wait_until("the objects to go", || bytes() < 10_000);
    }
}

#[test]
fn joins_choices_tail_calls_sends_timers_and_calls_back_all_work() {
    let Some(server) = Server::started() else { return };
    let lab = format!(
        "{ECHO}\n# To judge\n\n```sh\necho Yes.; echo it is fine\n```\n\n{}\n# To quiet\n\n```sh\n:\n```\n\n\
         # To note with who\n\n```python\neffects.append(\"notes\", \"{{{{who}}}}\\n\")\n```\n\n\
         # To back with who\n\nHave \"{{{{who}}}}\" do echo with text = again\n",
        settings("choices: yes, no")
    );
    let lab = server.garden("lab", "exposes: echo, judge, quiet, note, back", &lab);
    let hq = "# To each\n\nHave E@Lab do ECHO with text = {{n}} for each n in `[1, 2, 3]`\n\n\
        # To ask\n\nHave e@lab do judge after 10ms\n\n```sh\necho {{reply.text}}/{{reply.note}}\n```\n\n\
        # To carry\n\n```sh\necho mine\n```\n\nHave e@lab do quiet\n\n\
        # To send\n\n```python\neffects.send(\"e@lab\", \"note\", who=\"sent\")\n```\n\n\
        # To round\n\nHave e@lab do back with who = \"{{me}}\"\n\n";
    let hq = server.garden("hq", "exposes: echo", &format!("{hq}{ECHO}"));
    let _lab = lab.serve_linked();
    assert_eq!(hq.reply("do each"), r#"["1","2","3"]"#);
    assert_eq!(hq.reply("do ask"), "yes/it is fine");
    assert_eq!(hq.reply("do carry"), "mine");
    assert_eq!((hq.reply("do send"), lab.lines("e/notes")), ("".into(), vec!["sent".into()]));
    assert_eq!(hq.reply("do round"), "again");
    assert_eq!(hq.run(&["run", "e@hq", "do echo with text = self"]).exits(0).stdout, "self");
    let row = hq.log().into_iter().find(|row| row["entity"] == "e@lab").unwrap();
    assert_eq!((&row["animator"], &row["method"]), (&"@remote".into(), &"ECHO".into()));
    hq.run(&["show", &text(&row["id"])]).exits(0).says("e@lab");
    assert_eq!(hq.list(""), [".garden", "@remote", "e", "garden.md"]);
    [hq, lab].iter().for_each(Garden::wait_until_clear);
}

const FRAIL: &str = "# To work\n\n```python\neffects.append(\"began\", \"x\\n\")\n```\n\nDo finish\n\n\
    # To finish\n\n```sh\necho half; [ -e mended ] || { echo broken >&2; exit 7; }\n```\n";

#[test]
fn a_failure_comes_back_and_a_retry_goes_on_at_the_step_that_failed() {
    let Some(server) = Server::started() else { return };
    let lab = server.garden("lab", "exposes: work", FRAIL);
    let hq = "# To go\n\nHave e@lab do work\n\n```sh\necho got {{reply.text}}\n```\n\n\
        # To heed\n\nHave e@lab do work\n\n```sh\necho {{status}} {{reply.text}}\n```\n";
    let hq = server.garden("hq", "", hq);
    let _lab = lab.serve_linked();
    assert_eq!(hq.reply("do heed"), "7 half");
    // The caller has dealt with it, so the callee forgets it too.
    wait_until("the notice to go", || lab.inbox().is_empty());

    hq.run(&["run", "e", "do go"]).exits(1).says("e@lab work failed with status 7").says("broken");
    let run = text(&hq.inbox()[0]["run"]);
    hq.run(&["retry", &run]).exits(0);
    hq.run(&["run"]).exits(1).says("broken");
    lab.write("e/mended", "");
    hq.run(&["retry", &run]).exits(0);
    hq.run(&["run"]).exits(0).says("got half");
    assert_eq!(lab.lines("e/began").len(), 2);
    assert!(lab.inbox().is_empty());
    [hq, lab].iter().for_each(Garden::wait_until_clear);
}

#[test]
fn what_the_callee_retried_by_itself_is_not_done_again() {
    let Some(server) = Server::started() else { return };
    let (lab, hq) = (server.garden("lab", "exposes: work", FRAIL), server.garden("hq", "", ""));
    let _lab = lab.serve_linked();
    hq.run(&["run", "e@lab", "do work"]).exits(1);
    lab.write("e/mended", "");
    lab.run(&["retry", &text(&lab.inbox()[0]["run"])]).exits(0);
    lab.run(&["run"]).exits(0);
    hq.run(&["retry", &text(&hq.inbox()[0]["run"])]).exits(0);
    hq.run(&["run"]).exits(0);
    assert_eq!(lab.methods(), ["work", "finish", "finish"]);
}

#[test]
fn only_what_is_exposed_can_be_called_and_a_refusal_says_why() {
    let Some(server) = Server::started() else { return };
    let lab = server.garden("lab", "exposes: echo", &format!("{ECHO}\n{FRAIL}"));
    lab.write("secret/entity.md", ECHO);
    let hq = server.garden(
        "hq",
        "",
        "# To go\n\nHave e@lab do work\n\n```sh\necho {{status}} {{reply.text}}\n```\n",
    );
    let serving = lab.serve_linked();
    let refusal = |entity: &str, message: &str| {
        hq.run(&["run", entity, message]).exits(1).says("lab refuses it: ")
    };
    refusal("e@lab", "do receive with channel = a, text = b")
        .says("`e` does not expose `receive`; its `exposes` setting lists `echo`");
    refusal("e@lab", "do echo").says("`text`");
    // It does not tell an entity that exposes nothing from one that is not there.
    refusal("secret@lab", "do echo with text = a").says("no entity `secret` exposes any method");
    refusal("nobody@lab", "do echo with text = a").says("no entity `nobody` exposes any method");
    assert!(hq.reply("do go").starts_with("1 lab refuses it: `e` does not expose `work`"));
    assert_eq!(lab.log().len(), 0);
    serving.wait_for("e@hq called: lab refuses it");

    lab.write("secret/config.md", settings("exposes: echo"));
    lab.run(&["brief", "secret", "do echo with text = a"]).exits(0);
    hq.run(&["retry", &text(&hq.inbox()[2]["run"])]).exits(0);
    hq.run(&["run"]).exits(0);
    assert_eq!(column(&lab.log(), "entity"), ["secret"]);
}

#[test]
fn while_the_link_is_down_local_work_goes_on_and_letters_wait() {
    let Some(mut server) = Server::new() else { return };
    let (lab, hq) = (server.garden("lab", "exposes: echo", ECHO), server.garden("hq", "", ECHO));
    let chirp = |text| {
        hq.run(&["chirp", "e@lab", "do echo", &format!("text={text}"), "--key", text]).exits(0)
    };
    chirp("first").says("cannot reach").says("waits in the outbox");
    chirp("first").says("Not sent");
    hq.run(&["run", "e", "do echo with text = here"])
        .exits(0)
        .says("here")
        .says("The link is down")
        .says("1 letter");
    hq.run(&["status"]).exits(0).says("1 call away · 1 in the outbox");

    server.start();
    chirp("second").says("no garden named lab has joined");
    lab.run(&["run"]).exits(0);
    assert_eq!(chirp("third").stderr, "");
    assert_eq!(hq.link()["outbox"], 0);
    // Neither needs the other to be up.
    lab.run(&["run"]).exits(0);
    assert_eq!(
        lab.log().iter().map(|row| text(&row["args"]["text"])).collect::<Vec<_>>(),
        ["first", "second", "third"]
    );
    hq.run(&["run"]).exits(0);
    assert_eq!((&hq.link()["away"], lab.log().len()), (&0.into(), 3));
}

#[test]
fn a_call_outlives_a_move_of_either_garden_and_the_loss_of_the_servers_store() {
    let Some(mut server) = Server::started() else { return };
    let lab = server.garden("lab", "exposes: ask\nanimator: human", "# To ask\n\nWell?\n");
    let hq = server.garden("hq", "", "# To go\n\nHave e@lab do ask\n\n```python\neffects.append(\"got\", \"{{reply.text}}\\n\")\n```\n");
    let (at_lab, at_hq) = (lab.serve_linked(), hq.serve_linked());
    hq.chirp("e", "do go");
    let first = hq.wait_for_call("taken")["worker"].take();
    // Without `.garden/` it is another worker, as a copy on another machine is.
    let uproot = |garden: &Garden, serving: Background| {
        serving.stop().exits(0);
        std::fs::remove_dir_all(garden.path(".garden")).unwrap();
    };
    uproot(&lab, at_lab);
    let _lab = lab.serve_linked();
    wait_until("word of the move", || hq.wait_for_call("taken")["worker"] != first);
    uproot(&hq, at_hq);
    lab.run(&["answer", &lab.wait_for_ask("Well?"), "fine"]).exits(0);
    lab.run(&["run"]).exits(0);
    server.restart_empty();
    hq.run(&["run"]).exits(0);
    assert_eq!((hq.lines("e/got"), lab.methods()), (vec!["fine".into()], vec!["ask".into()]));
}

#[test]
fn a_call_whose_file_is_gone_when_it_is_said_again_still_runs_only_once() {
    let Some(server) = Server::started() else { return };
    let lab = server.garden("lab", "exposes: echo", ECHO);
    let hq = "# To go\n\n```sh\necho a\n```\n\nHave e@lab do echo with text = \"{{output}}\"\n";
    let hq = server.garden("hq", "", hq);
    lab.run(&["run"]).exits(0);
    let serving = hq.serve_linked();
    let run = hq.chirp("e", "do go");
    hq.wait_for_call("server");
    serving.stop().exits(0);
    std::fs::rename(hq.path("e/replies"), hq.path("away")).unwrap();
    hq.run(&["run"]).exits(1).says("the call cannot be sent");
    let _lab = lab.serve_linked();
    std::fs::rename(hq.path("away"), hq.path("e/replies")).unwrap();
    hq.run(&["retry", &run]).exits(0);
    hq.run(&["run"]).exits(0);
    assert_eq!(lab.methods(), ["echo"]);
}
