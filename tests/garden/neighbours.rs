//! Gates, while somebody else writes nearby.

use crate::support::{Garden, column};

#[test]
fn an_edit_made_while_a_gate_runs_is_not_lost() {
    for (effect, result, copy) in
        [("append", "old\nmine\nours\n", None), ("write", "ours\n", Some("ours\nmine\n"))]
    {
        let garden = Garden::of(&format!(
            "# To go\n\n```python\neffects.{effect}('o', 'ours\\n')\n```\n\n\
             ```gate\nrun: echo > gating; until [ -e edited ]; do sleep 0.01; done\n```\n"
        ));
        garden.write("e/o", "old\n");
        let running = garden.start(&["run", "e", "do go"]);
        garden.wait_for_file("e/gating");
        garden.write("e/o", garden.read("e/o") + "mine\n");
        garden.write("e/edited", "");
        running.wait().exits(0);
        let kept = garden.list("e").into_iter().find(|name| name.starts_with("o.conflict"));
        assert_eq!(garden.read("e/o"), result);
        assert_eq!(kept.map(|name| garden.read(&format!("e/{name}"))).as_deref(), copy);
    }
}

#[test]
fn a_step_does_not_pass_wrote_on_its_neighbours_file() {
    for glob in ["r/*.md", "r/1.md"] {
        let garden = Garden::of(&format!(
            "# To go with n\n\n```sh\nmkdir -p r\nif [ {{{{n}}}} = 1 ]; then sleep 0.2; echo x > r/1.md; \
             else until [ -e r/1.md ]; do sleep 0.01; done; fi\n```\n\n```gate\nwrote: {glob}\n```\n"
        ));
        garden.write("e/config.md", "```settings\nconcurrency: 2\ntimeout: 2s\n```\n");
        garden.chirp("e", "do go with n = 1");
        garden.chirp("e", "do go with n = 2");
        garden.run(&["run"]).exits(1);
        let log = garden.log();
        let passed: Vec<_> = log
            .iter()
            .filter(|row| row["outcome"] == "ok")
            .map(|row| row["args"].clone())
            .collect();
        assert_eq!(column(&passed, "n"), ["1"], "{glob}");
    }
}
