//! An activation before it runs, and the stack of calls above one.

use promptran::internals::model::Animator;
use promptran::internals::protocol::request::{Entities, Pause, Preview, Show, Status};
use promptran::internals::protocol::{Amendment, Reach, Stack};

use crate::debugger::{Debugger, paused, sh};
use crate::scripted::Scripted;
use crate::support::{Garden, text, wait_until};

#[test]
fn the_brief_is_word_for_word_what_the_agent_then_gets() {
    let garden = Scripted::new(
        "",
        "cat > \"$TMPDIR/brief\"; cp \"$TMPDIR/brief\" brief; echo no; exit 1",
        "retries: 1",
        "",
    );
    garden.write("e/state.md", "Half done.");
    let (_serving, debugger) = paused(&garden);
    garden.chirp("e", "do go");
    for is_retry in [false, true] {
        let preview = debugger.ask(Preview(debugger.hopper("e")[0].id));
        assert_eq!((preview.animator, preview.problem), (Animator::Own("scripted".into()), None));
        assert_eq!(
            preview.alternatives,
            ["human", "claude", "codex", "gemini", "opencode", "scripted"]
        );
        assert_eq!(preview.brief.contains("What failed last time"), is_retry);
        debugger.until("its turn", |status| status.next.is_some());
        debugger.step(Reach::One);
        assert_eq!(garden.read("e/brief"), preview.brief);
    }
}

#[test]
fn a_built_in_method_and_a_message_that_would_be_refused_have_previews() {
    let garden = Garden::of(&format!(
        "# To go\n\nHave e do none\n\n{}# To none\n\n# To gone\n",
        sh("echo {{reply.json.size}}")
    ));
    let (_serving, debugger) = paused(&garden);
    garden.chirp("e", "do go");
    debugger.step(Reach::Over);
    garden.chirp("e", "do receive with channel = c, text = hello");
    garden.chirp("e", "do gone");
    garden.write("e/entity.md", garden.read("e/entity.md").replace("# To gone\n", ""));
    let is_there = || debugger.ask(Entities)[0].methods.iter().any(|it| it.method == "gone");
    wait_until("the edit", || !is_there());
    let [hole, notice, gone] =
        [0, 1, 2].map(|at| debugger.ask(Preview(debugger.hopper("e")[at].id)));
    assert!(hole.problem.is_some_and(|why| why.contains("JSON")));
    assert_eq!(
        (notice.animator, notice.alternatives, notice.problem),
        (Animator::Builtin, vec![], None)
    );
    assert!(notice.brief.contains("hello"));
    assert!(gone.problem.is_some_and(|why| why.contains("no method")));
}

#[test]
fn a_statement_goes_through_an_edit_with_its_values_as_they_were() {
    let odd = "\"q\" 'a' `b` “c” \\n \\{{x}} {{run}}\r\nsecond\tline\r 漢字 \\";
    let program = format!(
        "# To go with odd\n\n{}Do keep with odd = {{{{odd}}}}, file = {{{{output}}}}, n = 1\n\n\
         # To keep with odd, file, n\n\n{}",
        sh("echo result"),
        sh("printf %s {{odd}} > odd; cat {{file}} > copy; echo {{n}} >> copy"),
    );
    let mut garden = Garden::of(&program);
    let (serving, debugger) = paused(&garden);
    garden.run(&["chirp", "e", "do go", &format!("odd={odd}")]).exits(0);
    debugger.step(Reach::One);
    let (message, head) = (debugger.next_id(), debugger.ask(Status).head);
    let statement = debugger.ask(Preview(message)).statement;
    debugger.amend(message, Amendment::Edit(format!("{statement}\n")));
    assert_eq!(debugger.ask(Status).head, head);
    debugger.amend(message, Amendment::Edit(statement.replace("n = \"1\"", "n = 2")));
    serving.stop().exits(0);

    let moved = garden.root.with_file_name("moved");
    std::fs::rename(std::mem::replace(&mut garden.root, moved), &garden.root).unwrap();
    garden.run(&["run"]).exits(0);
    assert_eq!((garden.read("e/odd"), garden.read("e/copy")), (odd.into(), "result\n2\n".into()));
}

/// Each level's call, and the first line of its segment.
fn outline(stack: &Stack) -> Vec<String> {
    let levels = stack.levels.iter().map(|level| {
        let source = level.source.as_ref().unwrap();
        let lines = source.method.text.lines().skip(source.segment.start - source.method.line);
        let first = lines.into_iter().find(|line| line.starts_with("At ")).unwrap_or_default();
        format!("{} {}: {first}", level.entity, level.call)
    });
    levels.collect()
}

#[test]
fn the_stack_is_the_same_before_during_and_long_after() {
    let garden = Garden::with(&[
        (
            "e/entity.md",
            &format!(
                "# To top with n\n\nHave e do greet as greeting\n\nAt one.\n\nHave w do middle\n\nAt two.\n\n# To greet\n\n{}",
                sh("echo hello")
            ),
        ),
        (
            "w/entity.md",
            &format!(
                "# To middle\n\nHave w do leaf with k = 5\n\nAt three.\n\n# To leaf with k\n\nAt four.\n\n{}",
                sh("until test -e go; do sleep 0.02; done")
            ),
        ),
    ]);
    let (serving, debugger) = paused(&garden);
    garden.chirp("e", "do top with n = 1");
    garden.run(&["step", "-n", "4"]).exits(0);
    let stack = debugger.ask(Preview(debugger.next_id())).stack;
    assert_eq!(
        outline(&stack),
        [
            "w leaf with k = \"5\": At four.",
            "w middle+1: At three.",
            "e top+2 with n = \"1\": At two."
        ]
    );
    let (name, greeting) = &stack.levels[2].results[0];
    assert_eq!(
        (name.as_str(), greeting.text.as_deref(), stack.beyond),
        ("greeting", Some("hello\n"), 0)
    );

    debugger.ask(Pause(false));
    let id = debugger.until("the leaf", |status| status.active.len() == 1).active[0].id.to_string();
    assert_eq!(debugger.ask(Show { id: id.clone() }).stack, stack);
    garden.write("w/go", "");
    wait_until("the run", || garden.methods().len() == 7);
    serving.stop().exits(0);
    garden.write("e/entity.md", "# To other\n");
    assert_eq!(Debugger::open(&garden).ask(Show { id }).stack, stack);
}

#[test]
fn a_deep_stack_lists_fifty_levels_and_counts_the_rest() {
    let garden = Garden::of(
        "# To dive with n\n\nIf {{n}} < 200, have e do dive with n = {{n}} + 1\n\nUp.\n",
    );
    garden.reply("do dive with n = 1");
    let deepest = garden.log().into_iter().find(|row| row["args"]["n"] == "200").unwrap();
    let (_serving, debugger) = paused(&garden);
    let Stack { levels, beyond } = debugger.ask(Show { id: text(&deepest["id"]) }).stack;
    assert_eq!((levels.len(), beyond), (50, 150));
    assert_eq!(levels[49].call.to_string(), "dive+1 with n = \"151\"");
}
