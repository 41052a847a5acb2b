use serde_json::{Value as Json, json};

use super::{compile, each, edges, inline, manifest, refused, repository, service, system};
use crate::support::{Garden, text};

const REVIEW: &str = "---\nname: pr-review\nkind: system\n---\n\n\
    ### Requires\n- pr_event\n\n### Ensures\n- posted_comment_url\n\n### Services\n\
    - post_comment · synthesize\n- security_review · performance_review · docs_review\n- fetch_diff\n\n";

fn review(findings: &str) -> Garden {
    repository(&[
        ("src/pr-review", REVIEW),
        ("src/fetch_diff", &service("pr_event", "diff")),
        ("src/security_review", &service("diff", "findings severity")),
        ("src/performance_review", &service("diff", "findings")),
        ("src/docs_review/index", &service("diff", "findings")),
        ("src/synthesize", &service(findings, "review")),
        ("src/post_comment", &service("review", "comment_url")),
    ])
}

fn keys(object: &Json) -> String {
    object.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ")
}

#[test]
fn six_services_in_any_order_fan_out_and_in() {
    let garden = review("security_findings performance_findings docs_findings");
    let manifest = manifest(&garden, "src/pr-review");
    assert_eq!(
        manifest["executionOrder"],
        json!([
            {"nodeId": "fetch_diff", "dependsOn": ["caller"]},
            {"nodeId": "security_review", "dependsOn": ["fetch_diff"]},
            {"nodeId": "performance_review", "dependsOn": ["fetch_diff"]},
            {"nodeId": "docs_review", "dependsOn": ["fetch_diff"]},
            {"nodeId": "synthesize", "dependsOn": ["security_review", "performance_review", "docs_review"]},
            {"nodeId": "post_comment", "dependsOn": ["synthesize"]},
        ])
    );
    assert_eq!(
        keys(&manifest),
        "id systemName sourcePath caller graph executionOrder environment tools warnings"
    );
    assert_eq!(
        manifest["caller"],
        json!({
            "requires": [{"name": "pr_event", "description": ""}],
            "returns": [{"name": "posted_comment_url", "source": "post_comment"}],
        })
    );
    assert_eq!(
        manifest["graph"][3],
        json!({
            "id": "docs_review", "sourcePath": "src/docs_review/index.prose.md",
            "workspacePath": "workspace/docs_review/", "errors": [], "delegates": [],
            "inputs": [{
                "name": "diff", "from": "service", "sourceNodeId": "fetch_diff", "sourceOutput": "diff",
                "path": "bindings/fetch_diff/diff.md",
            }],
            "outputs": [{
                "name": "findings", "workspacePath": "workspace/docs_review/findings.md",
                "bindingPath": "bindings/docs_review/findings.md", "public": true,
            }],
        })
    );
    assert_eq!(each(&manifest["warnings"]).count(), 2);
    compile(&garden, "src/pr-review")
        .says("takes `comment_url` from `post_comment`")
        .says("nothing uses `severity`");
}

#[test]
fn an_ambiguous_name_lists_its_producers_and_the_wiring_that_mends_it() {
    let garden = review("findings");
    let ran = compile(&garden, "src/pr-review")
        .exits(1)
        .says("`synthesize` (src/synthesize.prose.md:3) requires `findings`")
        .says("`security_review` (src/security_review.prose.md:7)")
        .says("`performance_review` (")
        .says("`docs_review` (")
        .says("src/pr-review.prose.md:13:18");
    let wiring = &ran.stderr[ran.stderr.find("\n### Wiring").unwrap()..];
    garden.write("src/pr-review.prose.md", format!("{REVIEW}{wiring}"));
    let edges = edges(&manifest(&garden, "src/pr-review"));
    assert!(edges.contains(&"synthesize.findings < security_review.findings".into()), "{edges:?}");
}

#[test]
fn every_wiring_error_is_reported_at_once() {
    let services =
        inline("a", "y topik", "x") + &inline("b", "x", "y") + &inline("c", "nowhere", "z");
    refused(&(system("a b c", "topic", "z lost") + &services))
        .says("requires `topik`, and nothing produces it")
        .says("did you mean `topic`?")
        .says("requires `nowhere`")
        .says("the system ensures `lost`, and nothing produces it")
        .says("in a cycle: a → b → a");
}

#[test]
fn a_service_never_feeds_itself_and_nothing_is_guessed() {
    let polish = system("polish", "draft", "draft") + &inline("polish", "draft", "draft");
    assert_eq!(
        edges(&manifest(&repository(&[("s", &polish)]), "s")),
        ["polish.draft < caller.draft"]
    );
    let two = inline("polish", "draft", "draft") + &inline("print", "draft", "page");
    refused(&(system("polish print", "draft", "page") + &two))
        .says("`draft` from the caller, or `draft` from `polish`");
    let two = inline("web_a", "", "hits")
        + &inline("web_b", "", "hits")
        + &inline("sum", "web_hits", "total");
    refused(&(system("web_a web_b sum", "", "total") + &two)).says("which could be");
    let earlier = "## b\n### Requires\n- last: run — the one before\n### Ensures\n- z\n";
    refused(&(system("a b", "", "z") + &inline("a", "", "last") + earlier))
        .says("only the caller can give");
}

#[test]
fn wiring_fixes_edges_and_is_checked() {
    let with = |wiring: &str| {
        let services = inline("cook", "diners", "menu") + &inline("printer", "menu budget", "card");
        format!(
            "{}### Wiring\n\n{wiring}\n{services}",
            system("printer cook", "guests budget", "page")
        )
    };
    let good = "cook:\n  receives: { diners: guests } from caller\nprinter:\n  returns to caller\n";
    let manifest = manifest(&repository(&[("s", &with(good))]), "s");
    assert_eq!(
        edges(&manifest),
        [
            "cook.diners < caller.guests",
            "printer.menu < cook.menu",
            "printer.budget < caller.budget"
        ]
    );
    assert_eq!(manifest["caller"]["returns"], json!([{"name": "page", "source": "printer"}]));
    let bad = "cok:\nprinter:\n  receives: { menu: meny } from cook\n  receives: { ink: budget } from caller\n  \
        receives: { budget from caller\n";
    refused(&with(bad))
        .says("did you mean `cook`?")
        .says("has no output `meny`")
        .says("has no input `ink`")
        .says("expected `}`");
}

#[test]
fn names_are_found_inline_beside_in_deps_and_among_entities() {
    let garden = repository(&[
        (
            "src/s",
            &(system("near std/roles/critic example.org/o/r/tidy sub count", "a", "total")
                + &inline("near", "a", "b")),
        ),
        ("src/near", "not a contract"),
        ("deps/github.com/openprose/prose/packages/std/roles/critic", &service("b", "c")),
        ("deps/example.org/o/r/tidy/index", &service("c", "d")),
        ("src/sub/index", &system("part", "d", "e")),
        ("src/sub/part", &service("d", "e")),
    ]);
    garden.write("garden.md", "");
    garden.write("count/entity.md", "# To run with e\n\n```python\nprint(1)\n```\n");
    let manifest = manifest(&garden, "src/s");
    assert_eq!(
        edges(&manifest),
        [
            "near.a < caller.a",
            "critic.b < near.b",
            "tidy.c < critic.c",
            "sub.d < tidy.d",
            "count.e < sub.e"
        ]
    );
    assert_eq!(manifest["caller"]["returns"], json!([{"name": "total", "source": "count"}]));
    garden.write("src/sub/part.prose.md", service("d", ""));
    compile(&garden, "src/s").exits(1).says("src/sub/part.prose.md:5:5").says("has no outputs");
    refused(&system("std/roles/critic", "", "c")).says("nothing is downloaded");
}

#[test]
fn recursion_is_refused_and_a_long_chain_is_not() {
    let garden = repository(&[("a", &system("b", "", "x")), ("b", &system("a", "", "x"))]);
    compile(&garden, "a").exits(1).says("`a → b → a`: a component that contains or calls itself");
    let nested = (0..300).map(|n| format!("## n{n}\n{}", system(&format!("n{}", n + 1), "", "x")));
    refused(&(system("n0", "", "x") + &nested.collect::<String>() + &inline("n300", "", "x")))
        .says("more than 256 deep");

    let names: Vec<_> = (0..3000).rev().map(|n| format!("s{n}")).collect();
    let links =
        (0..3000).map(|n| inline(&format!("s{n}"), &format!("v{n}"), &format!("v{}", n + 1)));
    let chain = system(&names.join(" "), "v0", "v3000") + &links.collect::<String>();
    let order = manifest(&repository(&[("s", &chain)]), "s")["executionOrder"].take();
    assert!(each(&order).map(|step| text(&step["nodeId"])).eq(names.into_iter().rev()));
}

#[test]
fn a_folder_compiles_to_dist_unless_it_has_an_error() {
    let garden = review("security_findings");
    garden.write("deps/example.org/o/r/unused.prose.md", "broken");
    garden.run(&["compile"]).exits(0).says("dist/manifest.next.json");
    let written = garden.read("dist/manifest.next.json");
    let whole: Json = serde_json::from_str(&written).unwrap();
    assert_eq!(whole["formeManifests"], json!([manifest(&garden, "src/pr-review")]));
    assert_eq!(each(&whole["sources"]).count(), 7);
    garden.write("src/synthesize.prose.md", service("findings", "review"));
    let ran = garden.run(&["compile", ".", "--json"]).exits(1);
    let error: Json = serde_json::from_str(ran.stderr.lines().last().unwrap()).unwrap();
    assert_eq!((&error["severity"], &error["line"]), (&json!("error"), &json!(13)));
    assert_eq!(garden.read("dist/manifest.next.json"), written);
    compile(&garden, "absent").exits(2).says("cannot open");
}
