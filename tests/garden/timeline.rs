//! `garden timeline`

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::scripted::Scripted;
use crate::support::{Garden, column, text};

const WORKER: &str = "# To work with n\n\n```sh\necho {{n}}\n```\n";

fn calling(statement: &str) -> Garden {
    let boss = format!("# To go with n\n\n{statement}\n\n```sh\necho done\n```\n");
    Garden::with(&[("e/entity.md", &boss), ("職人/entity.md", WORKER)])
}

fn printed(garden: &Garden, flags: &[&str]) -> String {
    garden.run(&[&["timeline"], flags].concat()).exits(0).stdout.clone()
}

#[test]
fn a_call_goes_out_and_its_return_comes_back() {
    let garden = calling("Have 職人 do work with n = {{n}}");
    garden.reply("do go with n = 1");
    let rows = garden.json(&["timeline"]);
    assert_eq!(column(&rows, "kind"), ["chirp", "step", "have", "step", "return", "step", "end"]);
    assert_eq!(column(&rows[2..3], "text"), ["Have work  go+1 rides along"]);
    assert_eq!((text(&rows[4]["from"]), text(&rows[4]["to"])), ("職人".into(), "e".into()));

    let sheet = printed(&garden, &[]);
    let lines: Vec<_> = sheet.lines().collect();
    assert_eq!(lines.len(), 1 + rows.len(), "{sheet}");
    assert!(lines[0].contains("職人") && lines[3].contains("├─ Have work ─"), "{sheet}");
    assert!(lines[4].contains('║') && lines[7].contains(" done in "), "{sheet}");

    let diagram = printed(&garden, &["--mermaid"]);
    assert!(diagram.starts_with("sequenceDiagram\n"), "{diagram}");
    for line in ["participant e1 as 職人\n", "e0->>e1: Have work", "e1-->>e0: return"] {
        assert!(diagram.contains(line), "{diagram}");
    }
    garden.run(&["timeline", "--mermaid", "--json"]).exits(2);
}

#[test]
fn one_run_can_be_printed_alone() {
    let garden = calling("Have 職人 do work with n = {{n}}");
    let run = garden.chirp("e", "do go with n = first");
    garden.reply("do go with n = second");
    garden.run(&["run"]).exits(0);
    let sheet = printed(&garden, &["--run", &run[..6]]);
    assert!(sheet.contains("n=first") && !sheet.contains("n=second"), "{sheet}");
    garden.run(&["timeline", "--run", "nothing"]).exits(2);
}

#[test]
fn arguments_stay_text() {
    let garden = Garden::of(WORKER);
    garden.run(&["run", "e", "do work", "n=\x1b[2J;\nend %% <b>#1;"]).exits(0);
    assert!(printed(&garden, &[]).contains("n=␛[2J;↵end"));
    let diagram = printed(&garden, &["--mermaid"]);
    assert!(diagram.contains("2J#59;#8629;end #37;#37; #60;b#62;#35;1#59;\n"), "{diagram}");
}

#[test]
fn a_gate_that_fails_and_then_passes() {
    let script = "[ -e tried ] && echo x > notes.md; touch tried; echo done";
    let garden = Scripted::new("", script, "retries: 1", "wrote: notes.md");
    garden.go().exits(0);
    let said = column(&garden.json(&["timeline"]), "text");
    assert!(said[1].starts_with("go gate failed") && said[2].starts_with("retry go"), "{said:?}");
    assert!(said[3].starts_with("go ✓ gate try 2"), "{said:?}");
    // A plain command reports no usage, so the total is unknown, which is not nothing.
    assert!(said[4].contains(" done in ") && said[4].ends_with("$?"), "{said:?}");
}

#[test]
fn a_wait_goes_on_across_pages_and_a_closed_pipe_ends_it_quietly() {
    let garden = calling("Have 職人 do spin with n = {{n}}");
    garden
        .write("職人/entity.md", "# To spin with n\n\nIf {{n}} > 1, do spin with n = {{n}} - 1\n");
    garden.run(&["run", "-q", "e", "do go with n = 20500"]).exits(0);
    let sheet = printed(&garden, &[]);
    let steps = sheet.lines().filter(|line| line.contains('║') && line.contains("┃ spin "));
    assert_eq!(steps.count(), 20_500);

    let mut command = garden.command(&["timeline"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let ended = child.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), ended.stderr), (Some(0), Vec::new()));
}
