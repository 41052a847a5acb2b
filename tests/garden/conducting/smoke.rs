//! OpenProse's own smoke programs, from the folder that `PROMPTRAN_OPENPROSE` names.

use std::fs;
use std::path::Path;

use serde_json::Value as Json;

use super::{garden, in_run};
use crate::support::text;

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
            if read(&source).contains("kind: responsibility") {
                continue;
            }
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
            let (files, bindings) = (garden.all_files(), in_run(&garden, "bindings/"));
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
    assert_eq!(ran, 15);
}
