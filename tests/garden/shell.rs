//! Shell steps under the whole runtime. `steps::shell` has the finer cases.

use crate::support::Garden;

#[test]
fn a_hostile_megabyte_arrives_in_every_quoting() {
    let garden = Garden::of(
        r#"# To go with v

```sh
printf %s {{v}} > bare
printf %s "{{v}}" > double
```

```bash
printf %s '{{v}}' > single
cat > here <<'EOF'
{{v}}
EOF
```
"#,
    );
    let value = "'; touch pwned; \"$(touch pwned)\" `touch pwned` * {{v}} \\\nEOF\n".repeat(20_000);
    garden.write("value", &value);
    garden.run(&["run", "e", "do go", "v=@value"]).exits(0);
    for file in ["e/bare", "e/double", "e/single"] {
        assert!(garden.read(file) == value, "{file}");
    }
    assert!(garden.read("e/here") == value + "\n");
    assert!(!garden.path("e/pwned").exists());
}

#[test]
fn check_refuses_a_value_that_would_become_code() {
    let garden = Garden::of("# To go with v\n\n```sh\ntrap 'rm {{v}}' EXIT\n```\n");
    garden.run(&["check"]).exits(1).says("e/entity.md:4:10").says("export v=");
}

#[test]
fn an_unfit_value_fails_the_step_before_any_of_it_runs() {
    let garden = Garden::of("# To go with n\n\n```bash\ntouch began\necho $(({{n}} + 1))\n```\n");
    let ran = garden.run(&["run", "e", "do go", "n=a[$(touch pwned)]"]);
    ran.exits(1).says("e/entity.md:5").says("must be an integer");
    assert!(!garden.path("e/began").exists() && !garden.path("e/pwned").exists());
    assert_eq!(garden.reply("do go with n = -3"), "-2");
}

#[test]
fn insets_share_a_shell_that_stops_at_the_first_failure() {
    let garden = Garden::of(
        "# To go\n\n```sh\nx=kept\n```\n\n```sh\necho $x > out\n(exit 7)\nrm out\n```\n",
    );
    garden.run(&["run", "e", "do go"]).exits(1);
    assert_eq!(garden.read("e/out"), "kept\n");
    assert_eq!(garden.log()[0]["status"], 7);
}

#[test]
fn a_chirp_from_a_step_is_sent_only_if_the_step_succeeds() {
    let garden = Garden::of(
        "# To go with code\n\n```sh\ngarden chirp e 'do note' code={{code}}\nexit {{code}}\n```\n\n\
         # To note with code\n\n```sh\necho {{code}} >> notes\n```\n",
    );
    garden.run(&["run", "e", "do go with code = 3"]).exits(1);
    garden.reply("do go with code = 0");
    assert_eq!(garden.lines("e/notes"), ["0"]);
}
