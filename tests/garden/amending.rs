//! Holding, dropping, editing and swapping a message that waits.

use promptran::internals::protocol::request::{Amend, Entities, Pause, Preview, Status};
use promptran::internals::protocol::{Amendment, Reach};

use crate::debugger::{Debugger, paused, sh};
use crate::scripted::{Scripted, method};
use crate::support::{Garden, column, wait_until};

fn garden() -> Garden {
    Garden::of(&format!(
        "# To say with word, end = \".\"\n\n{}\
         # To call with word = x\n\nHave e do say with word = {{{{word}}}}\n\n{}\
         # To later\n\nDo say with word = late after 1h\n",
        sh("printf '%s%s\\n' {{word}} {{end}} >> said"),
        sh("echo after {{word}} >> said"),
    ))
}

fn swap(name: &str) -> Amendment {
    Amendment::Swap(Some(name.into()))
}

fn edit(statement: &str) -> Amendment {
    Amendment::Edit(statement.into())
}

#[test]
fn a_held_message_keeps_its_place_through_a_crash_and_the_loss_of_the_journal() {
    let garden = garden();
    let (serving, debugger) = paused(&garden);
    let runs = ["a", "b", "c"].map(|word| garden.chirp("e", &format!("do say with word = {word}")));
    let held = debugger.hopper("e")[1].id;
    debugger.amend(held, edit("do say with word = B"));
    debugger.amend(held, swap("human"));
    debugger.amend(held, Amendment::Hold);
    let marks: Vec<_> = debugger.hopper("e").iter().map(|it| it.is_held).collect();
    assert_eq!(marks, [false, true, false]);
    serving.kill();

    let cancel = format!("garden cancel {}", &runs[1][..8]);
    garden.run(&["run"]).exits(1).says("A person has held e").says("Release it").says(&cancel);
    assert_eq!(garden.lines("e/said"), ["a.", "c."]);
    std::fs::remove_dir_all(garden.path(".garden")).unwrap();
    garden.run(&["status"]).exits(0).says("1 queued · 1 held");
    garden.run(&["run", "e", "do say with word = d"]).exits(0);

    let (_serving, debugger) = (garden.serve(), Debugger::open(&garden));
    assert_eq!(debugger.hopper("e")[0].swapped.as_deref(), Some("human"));
    debugger.amend(held, Amendment::Swap(None));
    debugger.amend(held, Amendment::Release);
    wait_until("the released message", || garden.read("e/said").ends_with("B.\n"));
}

#[test]
fn a_held_timer_is_not_waited_for() {
    let garden = garden();
    let (serving, debugger) = paused(&garden);
    garden.chirp("e", "do later");
    debugger.step(Reach::One);
    debugger.amend(debugger.hopper("e")[0].id, Amendment::Hold);
    serving.stop().exits(0);
    garden.run(&["step"]).says("1 message is held");
    garden.run(&["--json", "run"]).exits(1).says("\"state\":\"held\"");
}

#[test]
fn a_dropped_call_fails_its_caller_and_can_be_retried() {
    let garden = garden();
    let (serving, debugger) = paused(&garden);
    let run = garden.chirp("e", "do call");
    debugger.step(Reach::One);
    let callee = debugger.next_id();
    debugger.amend(callee, Amendment::Hold);
    debugger.amend(callee, Amendment::Drop);
    assert!(debugger.only_ask().text.contains("a person dropped it"));
    debugger.is_refused(Amend(callee, Amendment::Hold), "`e say` has failed");
    serving.kill();
    garden.run(&["retry", &run]).exits(0);
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.lines("e/said"), ["x.", "after x"]);
    assert_eq!(column(&garden.log(), "outcome"), ["ok", "cancelled", "ok", "ok"]);
}

#[test]
fn dropping_all_there_is_of_a_run_cancels_it() {
    let garden = garden();
    let (serving, debugger) = paused(&garden);
    let waiting = garden.start(&["run", "e", "do say with word = a"]);
    let message = debugger.until("the message", |status| status.next.is_some()).next.unwrap().id;
    debugger.amend(message, Amendment::Drop);
    waiting.wait().exits(1).says("cancelled");
    debugger.is_refused(Amend(message, Amendment::Drop), &message.short());
    serving.stop().exits(0);
    garden.run(&["log"]).exits(0).says("a person dropped it");
    assert_eq!((garden.list("e/waiting"), garden.list("e/hopper")), (vec![], vec![]));
}

#[test]
fn an_edit_is_checked_like_a_chirp_and_a_continuation_keeps_its_method() {
    let garden = garden();
    let (_serving, debugger) = paused(&garden);
    garden.chirp("e", "do say with word = a");
    let message = debugger.next_id();
    let before = debugger.ask(Preview(message));
    for (statement, why) in [
        ("do say with wrod = b", "wrod"),
        ("do shout", "no method"),
        ("do say with word = \"b", "column 20: this quote is never closed"),
    ] {
        debugger.is_refused(Amend(message, edit(statement)), why);
    }
    assert_eq!(debugger.ask(Preview(message)), before);
    debugger.amend(message, edit("Do CALL with word = b\r\n"));
    debugger.step(Reach::Over);

    let continuation = debugger.next_id();
    debugger.is_refused(Amend(continuation, edit("do say with word = c")), "stays `call`");
    debugger.amend(continuation, edit("do call+1 with word = c"));
    garden.write("e/entity.md", "# To call with other\n");
    wait_until("the edit", || debugger.ask(Entities)[0].methods[0].params == ["other"]);
    debugger.is_refused(Amend(continuation, edit("do call with other = d")), "arguments: word");
    debugger.amend(continuation, edit("do call with word = e"));
    debugger.step(Reach::One);
    assert_eq!(garden.lines("e/said"), ["b.", "after e"]);
}

#[test]
fn a_swap_is_for_one_activation_and_its_retries() {
    let work = sh("echo code >> ran");
    let garden = Scripted::of(
        "",
        &format!("{}\nHave e do pass\n\n{work}# To pass\n", method(&work, "retries: 1", "")),
    );
    garden.script("echo agent >> ran; test $GARDEN_ATTEMPT = 2");
    let (_serving, debugger) = paused(&garden);
    garden.chirp("e", "do go");
    let message = debugger.next_id();
    debugger.is_refused(
        Amend(message, swap("python")),
        "`python` cannot read `e go`; these can: shell, human",
    );
    debugger.is_refused(Amend(message, swap("cloud")), "scripted");
    debugger.amend(message, swap("Scripted"));
    debugger.is_refused(Amend(message, edit("do pass")), "take the swap back");
    debugger.ask(Pause(false));
    wait_until("the run", || garden.methods().len() == 4);
    assert_eq!(garden.lines("e/ran"), ["agent", "agent", "code"]);
    assert_eq!(column(&garden.log(), "animator"), ["scripted", "scripted", "none", "shell"]);
}

#[test]
fn a_person_stands_in_for_an_agent_or_for_code_under_its_gate_and_choices() {
    for (body, animator) in [("Make the report.", "scripted"), ("```sh\nmake report\n```", "shell")]
    {
        let settings = format!("animator: {animator}\nchoices: made, skipped\nretries: 1");
        let program = method(body, &settings, "wrote: report.txt")
            + "\nDo keep with word = {{output.text}}\n\n# To keep with word\n";
        let garden = Scripted::of("", &program);
        garden.write("e/state.md", "So far, nothing.");
        let (_serving, debugger) = paused(&garden);
        garden.chirp("e", "do go");
        let message = debugger.next_id();
        debugger.amend(message, swap("human"));
        let brief = debugger.ask(Preview(message)).brief;
        debugger.ask(Pause(false));
        let ask = debugger.only_ask();
        assert_eq!((&ask.text, ask.message), (&brief, Some(message)));
        assert!(brief.contains("report") && brief.contains("So far, nothing."), "{brief}");
        garden.run(&["answer", &ask.id.to_string(), "perhaps"]).exits(2).says("made, skipped");
        debugger.answer("made");
        assert!(debugger.only_ask().text.contains("What failed last time"));
        garden.write("e/report.txt", "by hand");
        debugger.answer("Made.");
        wait_until("the run", || garden.methods().len() == 3);
        let log = garden.log();
        assert_eq!(column(&log, "animator"), ["human", "human", "none"]);
        assert_eq!(column(&log, "outcome"), ["gate", "ok", "ok"]);
        assert_eq!(log[2]["args"]["word"], "made");
    }
}

#[test]
fn a_message_that_has_started_is_refused_by_name() {
    let garden = Garden::of(&method(&sh("sleep 600"), "", ""));
    let (serving, debugger) = (garden.serve(), Debugger::open(&garden));
    garden.chirp("e", "do go");
    debugger.until("the step", |status| status.active.len() == 1);
    let message = debugger.hopper("e")[0].id;
    for amendment in [Amendment::Hold, Amendment::Drop, edit("do go"), swap("human")] {
        debugger.is_refused(Amend(message, amendment), "`e go` has started");
    }
    assert_eq!(debugger.ask(Status).active.len(), 1);
    serving.stop().exits(0);
}

#[test]
fn a_step_may_look_but_not_steer() {
    let script = r#"```python
import json, os, socket
link = socket.socket(socket.AF_UNIX)
link.connect("../.garden/socket")
lines = link.makefile("rw")
lines.readline()
other = open("other").read()
for request in [
    {"Preview": other}, {"Files": other}, {"Amend": [other, "drop"]}, {"Break": ["agent", True]},
    {"Step": {"message": other, "reach": "one"}}, {"Reshow": other}, {"Attend": None},
]:
    print(json.dumps({"request": {"number": 1, "request": request}}), file=lines, flush=True)
    refusal = str(json.loads(lines.readline())["response"]["result"].get("Err"))
    print("a step may" in refusal, file=open("refused", "a"))
```"#;
    let garden = Garden::of(&method(script, "", ""));
    let (_serving, debugger) = paused(&garden);
    garden.chirp("e", "do go");
    garden.chirp("e", "do go");
    garden.write("e/other", debugger.hopper("e")[1].id.to_string());
    debugger.step(Reach::One);
    assert_eq!(garden.lines("e/refused").join(" "), "False False True True True True True");
}

#[test]
fn the_message_of_a_trigger_is_edited_under_its_title() {
    let garden = Garden::of(&format!(
        "# When needed\n\n{}# To go\n\nHave e do receive with channel = c, text = first\n",
        sh("printf %s {{text}} > heard")
    ));
    let (_serving, debugger) = paused(&garden);
    garden.chirp("e", "do go");
    debugger.step(Reach::Over);
    let message = debugger.next_id();
    let statement = debugger.ask(Preview(message)).statement;
    debugger.amend(message, edit(&statement.replace("first", "second")));
    debugger.step(Reach::One);
    assert_eq!(garden.read("e/heard"), "second");
}
