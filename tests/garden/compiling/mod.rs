//! `garden compile`, in folders that have no garden.md.

mod format;
mod openprose;
mod patterns;
mod reactor;
mod wiring;

use serde_json::Value as Json;

use crate::support::{Garden, Ran, text};

/// Each name is a file's, without its suffix.
fn repository(files: &[(&str, &str)]) -> Garden {
    let garden = Garden::empty();
    files.iter().for_each(|(name, text)| garden.write(&format!("{name}.prose.md"), text));
    garden
}

/// A section with an item for each word.
fn section(title: &str, names: &str) -> String {
    let items: String = names.split_whitespace().map(|name| format!("- `{name}`\n")).collect();
    format!("### {title}\n\n{items}\n")
}

fn service(inputs: &str, outputs: &str) -> String {
    section("Requires", inputs) + &section("Ensures", outputs)
}

fn inline(name: &str, inputs: &str, outputs: &str) -> String {
    format!("## {name}\n\n{}", service(inputs, outputs))
}

fn system(services: &str, inputs: &str, outputs: &str) -> String {
    section("Services", services) + &service(inputs, outputs)
}

fn compile(garden: &Garden, name: &str) -> Ran {
    garden.run(&["compile", &format!("{name}.prose.md")])
}

#[track_caller]
fn manifest(garden: &Garden, name: &str) -> Json {
    serde_json::from_str(&compile(garden, name).exits(0).stdout).unwrap()
}

/// Compiles one file, which must be refused.
#[track_caller]
fn refused(text: &str) -> Ran {
    let ran = compile(&repository(&[("s", text)]), "s").exits(1);
    assert_eq!(ran.stdout, "");
    ran
}

fn each(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().unwrap().iter()
}

/// `node.input < producer.output`
fn edges(manifest: &Json) -> Vec<String> {
    let edge = |node: &Json, input: &Json| {
        let path =
            text(&input["path"]).replace("bindings/", "").replace(".md", "").replace('/', ".");
        format!("{}.{} < {path}", text(&node["id"]), text(&input["name"]))
    };
    each(&manifest["graph"])
        .flat_map(|node| each(&node["inputs"]).map(|input| edge(node, input)))
        .collect()
}
