//! OpenProse's own smoke programs, from the folder that `PROMPTRAN_OPENPROSE` names.

use std::fs;
use std::path::Path;

use serde_json::Value as Json;

use super::reactor::{post, wait_for_receipts};
use super::{garden, in_run, worked};
use crate::support::{Garden, text};
use crate::webhooks::serve;

#[test]
#[ignore = "needs OpenProse's files"]
fn openprose_smoke_programs_leave_what_their_manifest_expects() {
    let data = std::env::var("PROMPTRAN_OPENPROSE").expect("PROMPTRAN_OPENPROSE is set");
    let mut ran = 0;
    for dialect in ["v0.14", "v0.15"] {
        let read = |name: &str| {
            fs::read_to_string(Path::new(&data).join(dialect).join("smoke").join(name)).unwrap()
        };
        let manifest: Json = serde_json::from_str(&read("manifest.json")).unwrap();
        for case in manifest["cases"].as_array().unwrap() {
            let list = |field: &str| case[field].as_array().into_iter().flatten().map(text);
            let (source, command) = (text(&case["source"]), text(&case["command"]));
            let garden = garden(
                &[],
                "judge) case $brief in *__error.md*) echo no;; *) echo yes;; esac; exit;;",
            );
            list("workspaceSources")
                .chain([source.clone()])
                .for_each(|it| garden.write(&it, read(&it)));
            let inputs = case["inputs"].as_object().into_iter().flatten();
            let inputs: Vec<_> =
                inputs.map(|(name, value)| format!("{name}={}", text(value))).collect();
            let args: Vec<_> =
                [&command, &source].into_iter().chain(&inputs).map(String::as_str).collect();
            garden.run(&args).exits(0);
            for artifact in list("expectedArtifacts") {
                assert!(
                    !garden.read(&in_run(&garden, &artifact)).is_empty(),
                    "{dialect} {source}: {artifact}"
                );
            }
            let (files, bindings) = (
                garden.all_files(),
                in_run(&garden, case["outputRoot"].as_str().unwrap_or("bindings")),
            );
            for output in list("expectedOutputs") {
                let is_it = |name: &String| {
                    name.starts_with(&bindings) && name.ends_with(&format!("/{output}.md"))
                };
                assert!(
                    files.iter().any(|(name, text)| is_it(name) && text.contains(" by ")),
                    "{dialect} {source}: {output}"
                );
            }
            ran += 1;
        }
    }
    assert_eq!(ran, 18);
}

/// A garden with a copy of one of their folders.
fn copy(folder: &str, cases: &str) -> Garden {
    let data = std::env::var("PROMPTRAN_OPENPROSE").expect("PROMPTRAN_OPENPROSE is set");
    let (garden, top) = (garden(&[], cases), Path::new(&data).join(folder));
    let mut paths = vec![top.clone()];
    while let Some(path) = paths.pop() {
        match fs::read_dir(&path) {
            Ok(files) => paths.extend(files.map(|file| file.unwrap().path())),
            Err(_) => garden.write(
                path.strip_prefix(&top).unwrap().to_str().unwrap(),
                fs::read(&path).unwrap(),
            ),
        }
    }
    garden
}

#[test]
#[ignore = "needs OpenProse's files"]
fn openprose_stargazers_are_followed_up_when_a_star_is_posted() {
    for dialect in ["v0.14", "v0.15"] {
        let garden = copy(&format!("{dialect}/responsibility-runtime"), "judge) echo down; exit;;");
        garden.write(
            "garden.md",
            format!("- github_repository: a/b\n\n{}", garden.read("garden.md")),
        );
        let server = serve(&garden, "GARDEN_HOOK_SECRET");
        post(&server, "/webhooks/github/stars", "{}");
        wait_for_receipts(&garden, "01-stargazer-responsibility", 1);
        assert_eq!(worked(&garden, "ok").split(' ').count(), 5);
        let result = garden.read("state/world-model/01-stargazer-responsibility/fulfillment.md");
        assert!(result.contains("by outreach-drafter"), "{result}");
    }
    let garden = copy("v0.14/compiler/fixtures/ambiguous-fulfillment", "");
    garden.run(&["run", "customer-intake.prose.md"]).exits(2).says("is ambiguous");
}

#[test]
#[ignore = "needs OpenProse's files"]
fn openprose_funding_brief_wakes_only_for_funding() {
    let cases = "competitor-monitor) for name in $GARDEN_OUTPUTS; do echo $$ > $name.md; done\n\
        echo \"{\\\"fetched_at\\\": $$, \\\"round\\\": $(cat \"$HOME/round\")}\" > funding.md; exit;;";
    let garden = copy("v0.15/compiler/fixtures/multi-facet", cases);
    for (round, briefs) in [("1", 1), ("1", 1), ("2", 2)] {
        garden.write("../round", round);
        garden.run(&["run", "competitor-monitor.prose.md", "event=poll"]).exits(0);
        assert_eq!(worked(&garden, "ok").matches("funding-brief").count(), briefs);
    }
}
