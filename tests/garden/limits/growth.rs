//! Small programs and messages that grow: by moustaches, lists, joins and recursion.

use super::MIB;
use crate::support::Garden;

const TAKE: &str = "# To take with x\n";

#[test]
fn moustaches_and_lists_cannot_multiply_a_value_past_memory() {
    let many = "{{x}}".repeat(10_000);
    for (body, limit) in [
        (format!("Do take with x = \"{many}\""), "128 MiB"),
        (format!("```sh\n: {many}\n```"), "128 MiB"),
        (format!("{many}\n```settings\nanimator: human\n```"), "128 MiB"),
        (format!("```sh\n:\n```\n```gate\nexists: {many}\n```"), "128 MiB"),
        ("Have e do take with x = \"{{i}}{{x}}\" for each i in {{list}}".into(), "128 MiB"),
        ("Do go with x = \"{{x}}{{x}}\", list = none".into(), "16 MiB"),
    ] {
        let garden = Garden::of(&format!("{TAKE}# To go with x, list\n{body}\n"));
        garden.write("x", "a".repeat(if limit == "16 MiB" { 4 * MIB + 1 } else { MIB / 4 }));
        garden.write("list", "i\n".repeat(50_000));
        let args = ["run", "-q", "e", "do go", "x=@x", "list=@list"];
        garden.run_in(500, &args).exits(1).says(&format!("limit of {limit}"));
        assert!(!garden.methods().contains(&"take".into()));
    }
}

#[test]
fn a_result_too_long_for_text_keeps_its_file() {
    let garden = Garden::of(
        "# To print with n\n```sh\nhead -c {{n}} /dev/zero | tr '\\0' a\n```\n\
         # To go with n\nHave e do print with n = {{n}} as one\nAnd have e do print with n = 1\n\
         ```sh\nwc -c < {{one}} > size\n```\n\
         If {{reply.text}} is never, Do fail with text = never\n",
    );
    let over = (16 * MIB + 1).to_string();
    garden.run_in(300, &["run", "-q", "e", "do go", &format!("n={over}")]).exits(1).says("16 MiB");
    assert_eq!(garden.read("e/size").trim(), over);
}

fn each(items: usize) -> Garden {
    let garden = Garden::of(&format!(
        "{TAKE}# To go with list\nHave e do take with x = {{{{i}}}} for each i in {{{{list}}}}\n"
    ));
    garden.write("garden.md", "```settings\nmax-activations: 200000\n```\n");
    garden.write("list", "i\n".repeat(items));
    garden
}

#[test]
fn a_list_over_the_limit_sends_nothing() {
    for items in [100_001, 4_000_000] {
        let garden = each(items);
        garden
            .run_in(300, &["run", "-q", "e", "do go", "list=@list"])
            .exits(1)
            .says("100000 items");
        assert_eq!(garden.methods(), ["go"]);
    }
}

#[test]
#[ignore = "slow"]
fn the_longest_list_works() {
    let ran = each(100_000).run_in(800, &["run", "-q", "e", "do go", "list=@list"]).exits(0);
    assert_eq!(serde_json::from_str::<Vec<String>>(&ran.stdout).unwrap().len(), 100_000);
}

#[test]
fn endless_recursion_stops_at_the_limit() {
    let garden = Garden::of("# To down\n\nHave e do down\n\nDo down\n");
    garden.run_in(300, &["run", "-q", "e", "do down"]).exits(1).says("10000 calls");
}

#[test]
#[ignore = "slow"]
fn a_chain_of_calls_works_up_to_its_limit() {
    let garden = Garden::of(
        "# To down with n\nIf {{n}} > 0, Have e do down with n = {{n}} - 1\n\n\
         If {{n}} < 0, Do fail with text = never\n",
    );
    garden.run_in(300, &["run", "-q", "e", "do down", "n=10000"]).exits(0);
    garden.run_in(300, &["run", "-q", "e", "do down", "n=10001"]).exits(1).says("10000 calls");
}

#[test]
fn deep_nesting_overflows_no_stack() {
    let garden = Garden::of("# To go with x\nIf {{x.json.0}} is 1, Do fail with text = never\n");
    garden.write("x", "[".repeat(200_000));
    garden.run_in(300, &["run", "-q", "e", "do go", "x=@x"]).exits(1).says("is not JSON");
    for opening in ["> ", "- ", "[", "*a ", "{{"] {
        garden.write("e/entity.md", format!("{}a\n\n# To go\n", opening.repeat(50_000)));
        garden.run_in(300, &["check"]).exits(0);
    }
}
