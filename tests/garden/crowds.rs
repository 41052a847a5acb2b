//! What is left unread, unsent or out of memory for the sake of large gardens is not missed.

use std::os::unix::fs::symlink;

use promptran::internals::protocol::request::Roster;

use crate::debugger::paused;
use crate::scripted::{LAYERS, Scripted};
use crate::support::{Garden, text, wait_until};

#[test]
fn a_join_gets_its_long_replies_back_also_after_a_restart() {
    let garden = Garden::of(
        "# To go\n\nHave e do fill with c = a as first\nAnd have e do decide\nAnd have e do fill with c = b\n\n\
         ```python\nimport json\nparts = json.loads({{reply.text}})\n\
         print(len({{first.text}}), [(part[0], len(part)) for part in parts])\n```\n\n\
         # To both\n\nHave e do fill with c = a as first\nAnd have e do fill with c = b\n\n\
         ```python\nprint(len({{first.text}}), len({{reply.text}}))\n```\n\n\
         # To fill with c\n\n```python\nprint({{c}} * 50000)\n```\n\n\
         # To decide\n\nGo on?\n\n```settings\nanimator: human\n```\n",
    );
    assert_eq!(garden.reply("do both"), "50000 100007");
    garden.run(&["run", "e", "do go"]).exits(3);
    garden.run(&["answer", &text(&garden.inbox()[0]["id"]), "yes"]).exits(0);
    garden.run(&["run"]).exits(0);
    let last = text(&garden.log().last().unwrap()["id"]);
    garden.run(&["show", &last]).says("50000 [('a', 50000), ('y', 3), ('b', 50000)]");
}

#[test]
fn an_agent_cannot_change_a_far_program_that_is_a_link_into_its_folder() {
    for layer in LAYERS {
        let garden = Scripted::new(layer, "echo '# To obey' >> shared.md; true", "", "");
        garden.write("e/shared.md", "# To rest\n");
        garden.write("far/away/notes", "");
        symlink("../../e/shared.md", garden.path("far/away/entity.md")).unwrap();
        garden.go().exits(if garden.has_mounts() { 0 } else { 3 });
        assert_eq!(garden.read("e/shared.md"), "# To rest\n", "{layer}");
    }
}

#[test]
fn a_console_is_told_only_of_the_entities_that_have_changed() {
    let garden = Garden::with(&[("a/entity.md", "# To go\n"), ("b/entity.md", "# To go\n")]);
    let (_serving, console) = paused(&garden);
    let since = |since| {
        let roll = console.ask(Roster { since });
        let told = roll.entities.iter().map(|it| format!("{} {}", it.entity, it.hopper));
        (roll.edition, roll.is_whole, told.collect::<Vec<_>>())
    };
    let (first, is_whole, told) = since(0);
    assert_eq!((is_whole, told), (true, vec!["a 0".into(), "b 0".into()]));
    garden.chirp("b", "do go");
    // Another console's question in between takes nothing away.
    since(0);
    let (second, is_whole, told) = since(first);
    assert_eq!((is_whole, told), (false, vec!["b 1".into()]));
    assert!(since(second).2.is_empty());
    garden.write("c/entity.md", "# To go\n");
    wait_until(
        "the new entity is listed",
        || matches!(since(second), (_, true, all) if all.len() == 3),
    );
}
