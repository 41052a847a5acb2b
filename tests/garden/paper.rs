//! The PROMPTRAN paper's own programs, read from the file that `PROMPTRAN_PAPER` names. The paper
//! is not ours to copy, so these run only with `--ignored`.

use crate::calls::printing;
use crate::support::{Garden, column, text};

/// From the line that starts with `first`, up to the one that starts with `next`.
fn excerpt(first: &str, next: &str) -> String {
    let path = std::env::var("PROMPTRAN_PAPER").expect("PROMPTRAN_PAPER names the paper's text");
    let paper = std::fs::read_to_string(path).unwrap();
    let lines = paper.lines().skip_while(|line| !line.starts_with(first));
    let excerpt: String =
        lines.take_while(|line| !line.starts_with(next)).flat_map(|line| [line, "\n"]).collect();
    assert!(!excerpt.is_empty(), "{first:?} is not in the paper");
    excerpt
}

pub fn appendix() -> Garden {
    Garden::with(&[
        ("sprint-orders/entity.md", &excerpt("# sprint-orders", "bendergarten.org")),
        (
            "sprint-orders/config.md",
            "- planner: planner\n- builder: builder\n- director: director\n- me: sprint-orders\n",
        ),
        (
            "planner/entity.md",
            &(printing("draft with order", "a plan")
                + &printing("review with order, report", "accept")),
        ),
        ("builder/entity.md", &printing("execute with order", "built {{order}}")),
        ("director/entity.md", "# director\n"),
        ("director/config.md", "```settings\nanimator: human\n```\n"),
    ])
}

#[test]
#[ignore = "needs the paper"]
fn the_appendix_runs_unchanged() {
    let garden = appendix();
    let order = "it's \"odd\"";
    garden.run(&["check"]).exits(0);
    garden.run(&["run", "sprint-orders", "do open", &format!("order={order}")]).exits(0);
    assert_eq!(garden.methods(), ["open", "draft", "open+1", "receive"]);
    garden.run(&["answer", &text(&garden.inbox()[0]["id"])]).exits(0);
    garden.run(&["run"]).exits(0);
    assert_eq!(
        garden.methods()[4..],
        ["issued", "execute", "issued+1", "review", "issued+2", "close", "receive"]
    );
    let narrative = garden.lines("sprint-orders/narrative.md");
    assert_eq!((narrative.len(), &narrative[4]), (5, &format!("closed {order}: accept")));
    assert!(garden.read("sprint-orders/state.md").contains("\"phase\": \"closed\""));
}

#[test]
#[ignore = "needs the paper"]
fn greet_runs_as_printed() {
    let (prose, inset) = (excerpt("    To greet", "would be"), excerpt("    ```python", "`Do`"));
    let message = "Do greet with name = Ada, greeting = \"Good day.\"";
    assert_eq!(Garden::of(&(prose.clone() + &inset)).reply(message), "Hello, Ada!  Good day.");
    let asking = Garden::of(&prose);
    asking
        .run(&["--animate", "e=human", "run", "e", message])
        .exits(3)
        .says("\"Hello, Ada!  Good day.\"");
}

#[test]
#[ignore = "needs the paper"]
fn vibe_code_runs_as_printed() {
    let garden = Garden::of(&printing(
        "vibe-code with product-name, spec",
        "{{product-name}} from {{spec}}",
    ));
    assert_eq!(
        garden.reply(&excerpt("    Do vibe-code", "    Do play-test")),
        "FooGame from product/specs/foo.md"
    );
}

#[test]
#[ignore = "needs the paper"]
fn frotz_runs_as_printed() {
    let garden = Garden::with(&[
        ("Foo/entity.md", &excerpt("    To frotz", "Internally")),
        ("Bar/entity.md", &printing("mumble", "hm")),
    ]);
    garden.run(&["run", "Foo", "Do frotz"]).exits(0);
    assert_eq!(garden.methods(), ["frotz", "mumble", "frotz+1"]);
    assert_eq!(column(&garden.log(), "entity"), ["Foo", "Bar", "Foo"]);
}
