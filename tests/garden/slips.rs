//! What a person is told when they err, or wonder what is going on.

use crate::support::Garden;

#[test]
fn a_wide_join_is_counted_and_names_the_calls_that_failed() {
    let garden = Garden::of(
        "# To go\n\n```sh\nseq 60\n```\n\nHave e do try with n = {{n}} for each n in {{output.text}}\n\n\
         # To try with n\n\n```sh\ntest $(({{n}} % 20)) != 0\n```\n",
    );
    let tally = "3 of 60 calls failed:\n  try with n = \"20\"\n  try with n = \"40\"\n  try with n = \"60\"";
    garden.run(&["run", "e", "do go"]).exits(1).says("e has 30 of 60 replies").says(tally);
    assert!(garden.inbox()[0]["text"].as_str().unwrap().contains(tally));
}

#[test]
fn a_run_that_waits_for_anothers_timer_says_so() {
    let garden = Garden::of("# To go\n\nDo quiet after 1h\n\n# To quiet\n");
    garden.run(&["chirp", "e", "do go"]).exits(0);
    garden.run(&["step"]).exits(0);
    garden.run(&["status"]).says("Next timer: e quiet, due at");
    let running = garden.start(&["run", "e", "do quiet"]);
    running.wait_for("Waiting for e quiet, due at");
    running.stop();
}

#[test]
fn an_id_of_the_wrong_kind_is_named_for_what_it_is() {
    let garden = Garden::of("# To go\n\n```sh\nfalse\n```\n");
    garden.run(&["run", "e", "do go"]).exits(1);
    let line = &garden.log()[0];
    let (run, activation) = (line["run"].as_str().unwrap(), line["id"].as_str().unwrap());
    garden.run(&["show", run]).exits(2).says("that is a run's ID");
    garden.run(&["retry", activation]).exits(2).says("that is an activation's ID");
    garden.run(&["answer", run, "yes"]).exits(2).says("lists those to answer");
}

#[test]
fn init_takes_no_entity_out_of_its_garden() {
    let garden = Garden::with(&[("team/e/entity.md", "")]);
    for folder in ["team", "team/e"] {
        garden.run(&["init", folder]).exits(2).says("would take team/e out of the garden");
        assert!(!garden.path(folder).join("garden.md").exists());
    }
    garden.run(&["init", "inner"]).exits(0);
}
