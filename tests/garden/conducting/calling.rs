//! Contracts and PROMPTRAN entities, in one garden.

use super::{assert_is_over, garden, in_run, review, review_contract, service};
use crate::scripted::{LAYERS, Scripted};
use crate::support::column;

#[test]
fn a_method_has_a_contract_whose_calls_run_side_by_side() {
    let program = "# To go\n\nHave note do run with topic = \"{{it}}\" for each it in `[1, 2]`\n\n\
        Have note do run with topic = last\n\n```python\nprint(\"got {{reply.json.body}}\")\n```\n";
    let both =
        "note) until [ $(ls ../../../*/workspace/note/pid | wc -l) -gt 1 ]; do sleep 0.02; done;;";
    let files = [("e/entity.md", program), ("note.prose.md", &service("note", "topic", "body"))];
    let garden = garden(&files, both);
    garden.run(&["check"]).exits(0).says("nothing to mend");
    assert_eq!(garden.reply("do go"), "got body by note");
    assert_eq!(garden.list("runs").len(), 3);
    assert_is_over(&garden);
    garden.write("e/entity.md", program.replace("topic = last", "topik = last"));
    garden.run(&["check"]).exits(1).says("no parameter `topik`");
}

#[test]
fn a_method_can_handle_a_contracts_error() {
    let garden = review("merge) echo '# Error: torn' > __error.md;;");
    let program = "# To go\n\nHave review do run with url = u\n\n```python\nprint({{status}}, \"\"\"{{reply.text}}\"\"\")\n```\n";
    garden.write("e/entity.md", program);
    assert!(garden.reply("do go").starts_with("1 # Error: torn"));
    assert_is_over(&garden);
}

#[test]
fn a_contract_lists_an_entity() {
    let contract = "---\nname: s\nkind: system\n---\n\n### Services\n\n- `shout`\n- `note`\n\n\
        ### Requires\n\n- `topic`: t\n\n### Ensures\n\n- `body`: b\n\n### Execution\n\n```prose\n\
        let loud = call shout\n  words: topic\nlet body = call note\n  topic: loud\nreturn body\n```\n";
    let shout = "# To run with words\n\n```python\nprint(\"{{words}}\".upper())\n```\n";
    let note = service("note", "topic", "body");
    let garden = garden(
        &[("s.prose.md", contract), ("shout/entity.md", shout), ("note.prose.md", &note)],
        "",
    );
    garden.run(&["run", "s.prose.md", "topic=tea"]).exits(0).says("body by note");
    assert!(garden.read(&in_run(&garden, "workspace/note/brief")).contains("\nTEA\n"));
}

#[test]
fn only_programs_and_used_dependencies_are_entities() {
    let user = "---\nname: s\nkind: system\n---\n\n### Services\n\n- `github.com/o/r/used`\n\n### Ensures\n\n- `a`: a\n";
    let (fine, broken) = (service("used", "", "a"), "---\nkind: system\n---\n");
    let garden = garden(&[(".gitignore", "deps/\n"), ("src/s.prose.md", user)], "");
    garden.write("deps/github.com/o/r/used.prose.md", &fine);
    for folder in ["deps/github.com/o/r", "dist", "state", "runs/20200101-000000-abcdef"] {
        garden.write(&format!("{folder}/other.prose.md"), broken);
    }
    garden.run(&["check"]).exits(0);
    garden.run(&["run", "src/s.prose.md"]).exits(0).says("a by used");
    assert_eq!(column(&garden.json(&["status"]), "entity"), ["deps/github.com/o/r/used", "src/s"]);
    garden.run(&["run", "dist/other.prose.md"]).exits(2).says("is no entity");
    garden.write("src/config.md", "```settings\nanimator: human\n```\n");
    garden.write("src/t.prose.md", fine);
    garden.run(&["run", "src/t.prose.md"]).exits(3);
    garden.write("src/s/entity.md", "# To go\n");
    garden.run(&["check"]).exits(1).says("src/s.prose.md:").says("would both be");
}

#[test]
fn an_agent_cannot_change_or_add_a_contract() {
    for layer in LAYERS {
        let script = "echo changed >> review.prose.md; echo new > new.prose.md; true";
        let garden = Scripted::new(layer, script, "workdir: ..", "");
        garden.write("review.prose.md", review_contract());
        garden.go().exits(3).says("new.prose.md");
        assert_eq!(garden.read("review.prose.md"), review_contract());
        assert!(!garden.path("new.prose.md").exists());
    }
}
