use serde_json::{Value as Json, json};

use super::{compile, each, manifest, repository};
use crate::support::text;

const ORDERS: &str = "---\nkind: gateway\n---\n### Receives\n- POST /orders\n\
    ### Schedule\n- cron: `0 6 * * *`\n- timezone: Europe/Lisbon\n### Emits\n- pantry\n";
const PANTRY: &str =
    "### Maintains\nWhat is in stock.\n#### fresh\n- `herbs`: by weight\n#### dry\nTins.\n";

fn needing(need: &str) -> String {
    format!(
        "### Requires\n{need}\n### Maintains\n- `menu`: dishes\n### Continuity: self-driven, daily\n"
    )
}

fn subscriptions(topology: &Json) -> Vec<String> {
    let edge =
        |edge: &Json| ["subscriber", "producer", "facet"].map(|key| text(&edge[key])).join(" ");
    each(&topology["edges"]).map(edge).collect()
}

#[test]
fn a_need_takes_a_facet_a_field_or_a_node() {
    for (need, facet) in [
        ("- `fresh`: what will not keep", "fresh"),
        ("#### dry\nWhat keeps.", "dry"),
        ("- `herbs`", "fresh"),
        ("- `pantry.dry`: the `pantry` shelf, never `orders`", "dry"),
        ("- all that comes from `pantry`", "@atomic"),
    ] {
        let garden =
            repository(&[("orders", ORDERS), ("pantry", PANTRY), ("cook", &needing(need))]);
        let topology = manifest(&garden, "pantry");
        assert_eq!(
            subscriptions(&topology),
            [&format!("cook pantry {facet}"), "pantry orders @atomic"]
        );
        assert!(
            each(&topology["nodes"])
                .map(|node| text(&node["wake_source"]))
                .eq(["self", "external", "input"])
        );
        assert_eq!(topology["entry_points"], json!(["orders"]));
    }
}

#[test]
fn a_tie_or_a_gap_is_reported_and_a_cycle_is_an_error() {
    let with = |need| repository(&[("a", PANTRY), ("b", PANTRY), ("cook", &needing(need))]);
    compile(&with("- `dry`"), "cook").exits(0).says("each of `a`, `b` maintains it");
    assert_eq!(manifest(&with("- `dry`"), "cook")["edges"], json!([]));
    assert_eq!(
        subscriptions(&manifest(&with("- `dry`: from every store"), "cook")),
        ["cook a dry", "cook b dry"]
    );
    compile(&with("- `wine`"), "cook").exits(0).says("no responsibility or gateway maintains this");
    let pantry = format!("### Requires\n- `menu`\n{PANTRY}");
    compile(&repository(&[("pantry", &pantry), ("cook", &needing("- `dry`"))]), "cook")
        .exits(1)
        .says("in a cycle");
}

#[test]
fn routes_and_schedules_become_the_triggers_of_what_is_woken() {
    let garden = repository(&[("orders", ORDERS), ("pantry", PANTRY)]);
    garden.run(&["compile"]).exits(0);
    let whole: Json = serde_json::from_str(&garden.read("dist/manifest.next.json")).unwrap();
    assert_eq!(
        whole["triggers"],
        json!([
            {"id": "pantry.orders", "responsibilityId": "pantry", "kind": "http", "method": "POST", "path": "/orders"},
            {
                "id": "pantry.orders-2", "responsibilityId": "pantry", "kind": "cron", "cron": "0 6 * * *",
                "timezone": "Europe/Lisbon",
            },
        ])
    );
    garden.write("orders.prose.md", ORDERS.replace("0 6", "0 66"));
    compile(&garden, "orders").exits(1).says("is not a cron line");
}
