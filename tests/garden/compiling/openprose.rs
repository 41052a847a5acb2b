//! OpenProse's own test files, from the folder that `PROMPTRAN_OPENPROSE` names. They are not ours
//! to copy, so these run only with `--ignored`.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value as Json, json};

use super::{each, manifest};
use crate::support::Garden;

const DIALECTS: [&str; 2] = ["v0.14", "v0.15"];

fn upstream(path: &str) -> PathBuf {
    PathBuf::from(
        std::env::var("PROMPTRAN_OPENPROSE").expect("PROMPTRAN_OPENPROSE names the files"),
    )
    .join(path)
}

fn copy(folder: &str) -> Garden {
    let garden = Garden::empty();
    let copied = Command::new("cp")
        .args(["-R", "--no-preserve=mode"])
        .arg(upstream(folder).join("."))
        .arg(&garden.root)
        .status();
    assert!(copied.unwrap().success());
    garden
}

fn expected(dialect: &str, name: &str) -> Json {
    let file = upstream(&format!("{dialect}/compiler/expected/{name}.manifest.next.json"));
    serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
}

fn whole(folder: &str) -> Json {
    let garden = copy(folder);
    garden.run(&["compile"]).exits(0);
    serde_json::from_str(&garden.read("dist/manifest.next.json")).unwrap()
}

/// These fields of each object, in no particular order.
fn only(list: &Json, fields: &[&str]) -> Vec<String> {
    let row = |row: &Json| fields.iter().map(|&field| row[field].to_string()).collect();
    let mut rows: Vec<String> = each(list).map(row).collect();
    rows.sort();
    rows
}

#[test]
#[ignore = "needs OpenProse's files"]
fn every_valid_file_compiles() {
    for dialect in DIALECTS {
        let garden = copy(dialect);
        let files: Vec<_> =
            garden.all_files().into_keys().filter(|file| file.ends_with(".prose.md")).collect();
        assert!(files.len() > 20);
        for file in files {
            let ran = garden.run(&["compile", &file]);
            if file.contains("invalid") {
                ran.exits(1).says("has no Maintains or Criteria");
            } else {
                ran.exits(0);
            }
        }
    }
}

#[test]
#[ignore = "needs OpenProse's files"]
fn the_stargazer_system_has_the_expected_edges() {
    // The later dialect's expected manifest has no systems, though its sources still have this one.
    let expected = expected("v0.14", "stargazer");
    let system = &expected["formeManifests"][0];
    for dialect in DIALECTS {
        let folder = format!("{dialect}/responsibility-runtime");
        let ours = manifest(&copy(&folder), "stargazer-outreach/index");
        assert_eq!(ours["executionOrder"], system["executionOrder"]);
        assert_eq!(ours["caller"]["requires"], system["caller"]["requires"]);
        let same = |ours: &Json, theirs: &Json, fields: &[&str]| {
            assert_eq!(only(ours, fields), only(theirs, fields))
        };
        same(&ours["caller"]["returns"], &system["caller"]["returns"], &["name", "source"]);
        for (ours, theirs) in each(&ours["graph"]).zip(each(&system["graph"])) {
            same(
                &ours["inputs"],
                &theirs["inputs"],
                &["name", "from", "sourceNodeId", "sourceOutput"],
            );
            same(
                &ours["outputs"],
                &theirs["outputs"],
                &["name", "workspacePath", "bindingPath", "public"],
            );
        }
        let whole = whole(&folder);
        same(&whole["sources"], &expected["sources"], &["name", "kind"]);
        same(
            &whole["activations"],
            &expected["activations"],
            &["id", "responsibilityId", "kind", "targetName"],
        );
        same(
            &whole["responsibilities"],
            &expected["responsibilities"],
            &["id", "goal", "continuity", "criteria", "constraints"],
        );
        same(
            &whole["triggers"],
            &json!([expected["triggers"][1]]),
            &["id", "responsibilityId", "method", "path"],
        );
    }
}

#[test]
#[ignore = "needs OpenProse's files"]
fn topologies_are_as_expected() {
    for (folder, name) in [
        ("v0.14/responsibility-runtime", "stargazer"),
        ("v0.15/responsibility-runtime", "stargazer"),
        ("v0.15/compiler/fixtures/multi-facet", "multi-facet"),
        ("v0.15/compiler/fixtures/ambiguous-fulfillment", "ambiguous-fulfillment"),
    ] {
        let (ours, theirs) = (&whole(folder)["topology"], &expected("v0.15", name)["topology"]);
        for field in ["edges", "entry_points", "acyclic"] {
            assert_eq!(ours[field], theirs[field], "{folder}");
        }
        let fields = ["node", "wake_source"];
        assert_eq!(only(&ours["nodes"], &fields), only(&theirs["nodes"], &fields), "{folder}");
    }
}
