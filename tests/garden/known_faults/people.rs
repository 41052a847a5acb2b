//! An answer reaches the question that it is for, and approves nothing else.

use crate::support::{Garden, column, text, wait_until};

const BOSS: &str = "# To decide with what\n\nShip {{what}}?\n\n```settings\nanimator: human\n```\n";

fn asking(program: &str) -> Garden {
    Garden::with(&[("e/entity.md", program), ("boss/entity.md", BOSS)])
}

fn answer(garden: &Garden, question: &str, answer: &str) {
    let ask = garden.inbox().into_iter().find(|ask| text(&ask["text"]).contains(question));
    garden.run(&["answer", &text(&ask.expect(question)["id"]), answer]).exits(0);
}

#[test]
fn each_branch_gets_its_own_answer_and_the_run_goes_on_with_no_further_command() {
    let garden = asking(
        "# To go\n\nHave boss do decide with what = tea as tea\n\
         And have boss do decide with what = cake as cake\n\n\
         ```python\neffects.write('answers', 'tea {{tea.text}}, cake {{cake.text}}')\n```\n",
    );
    garden.run(&["run", "e", "do go"]).exits(3);
    let _serving = garden.serve();
    let ids = column(&garden.inbox(), "id");
    assert_ne!(ids[0], ids[1]);
    for without_id in [&["answer"][..], &["answer", "yes"], &["answer", "", "yes"]] {
        garden.run(without_id).exits(2);
    }
    answer(&garden, "cake", "never");
    answer(&garden, "tea", "gladly");
    wait_until("both answers", || garden.read("e/answers") == "tea gladly, cake never");
}

#[test]
fn a_new_run_of_the_same_flow_leaves_a_rejected_one_waiting() {
    let garden = asking(
        "# To go with what\n\nHave boss do decide with what = \"{{what}}\"\n\
         If {{reply.text}} is no, Do go with what = \"{{what}} reworked\"\n\n\
         ```sh\necho {{what}} >> shipped\n```\n",
    );
    garden.run(&["run", "e", "do go with what = old"]).exits(3);
    answer(&garden, "old", "no");
    garden.run(&["run"]).exits(3).says("old reworked");
    let waiting = garden.inbox();
    garden.run(&["run", "e", "do go with what = new"]).exits(3);
    assert_ne!(garden.inbox()[1]["run"], waiting[0]["run"]);
    answer(&garden, "new", "yes");
    garden.run(&["run"]).exits(3);
    assert_eq!((garden.lines("e/shipped"), garden.inbox()), (vec!["new".into()], waiting));
}

#[test]
fn an_approval_does_not_rest_on_a_check_of_files_that_have_since_changed() {
    let gate = "```gate\nrun: grep -q sound draft\n```\n";
    let garden = Garden::of(&format!(
        "# To go\n\n```sh\necho sound > draft\n```\n\n{gate}\nHave e do approve\n\n\
         ```sh\ncp draft shipped\n```\n\n\
         # To approve\n\nShip it?\n\n```settings\nanimator: human\nabout: draft\n```\n\n{gate}"
    ));
    garden.run(&["run", "e", "do go"]).exits(3);
    garden.write("e/draft", "broken\n");
    garden.run(&["answer", &text(&garden.inbox()[0]["id"]), "yes"]).says("changed");
    garden.run(&["run"]).exits(3).says("+broken");
    garden.run(&["answer", &text(&garden.inbox()[0]["id"]), "yes"]);
    garden.run(&["run"]);
    assert_eq!(column(&garden.log(), "outcome"), ["ok", "gate"]);
    assert!(!garden.path("e/shipped").exists());
}
