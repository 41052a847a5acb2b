//! Python steps under the whole runtime. `steps::python` has the finer cases.

use std::fs;

use crate::support::{Background, Garden};

#[test]
fn a_hostile_megabyte_crosses_a_call_and_an_effect_unchanged() {
    let garden = Garden::of(
        r#"# To go with v

Have e do keep with v = "{{v}}"

# To keep with v

```python
assert {{v}} == args["v"] == f'''{{v}}'''
effects.write("out", "{{v}}")
```
"#,
    );
    let value = "\"); open('pwned', 'w') #''' {{v}} \\ é\r\n".repeat(30_000);
    garden.write("value", &value);
    garden.run(&["run", "e", "do go", "v=@value"]).exits(0);
    assert!(garden.read("e/out") == value);
    assert!(!garden.path("e/pwned").exists());
}

#[test]
fn a_failure_names_its_line_and_drops_its_effects() {
    let garden = Garden::of(
        "# To go with v\n\n```python\neffects.write('out', 'x')\n```\n\nThen:\n\n\
         ```py\n  int('{{v}}')\n```\n",
    );
    let ran = garden.run(&["run", "e", "do go with v = many"]).exits(1);
    let ran = ran.says("File \"e/entity.md\", line 10").says("int('{{v}}')").says("'many'");
    assert!(!ran.stderr.contains("garden_"), "{}", ran.stderr);
    assert!(!garden.path("e/out").exists());
}

#[test]
fn a_step_sees_an_edited_module_and_nothing_of_the_step_before() {
    let garden = Garden::of(
        r#"# To go

```python
import os, helper
first = os.environ["MARK"] = helper.word
effects.write("pid", str(os.getpid()))
effects.write("helper.py", "word = 'new'")
os.chdir("/")
```

Do again

# To again

```python
import os, helper
print(helper.word, "first" in globals(), os.getenv("MARK"), open("pid").read() == str(os.getpid()))
```
"#,
    );
    garden.write("e/helper.py", "word = 'old'");
    assert_eq!(garden.reply("do go"), "new False None True");
    assert!(!garden.path("e/__pycache__").exists());
}

#[test]
fn a_module_of_one_working_folder_is_not_taken_for_that_of_the_next() {
    let garden = Garden::of(
        r#"# To go

Have e do read with folder = a
Have e do read with folder = b

# To read with folder

```settings
workdir: {{folder}}
```

```python
import os, sys
sys.path.insert(0, os.getcwd())
import code_under_test
effects.append("seen", code_under_test.word)
```
"#,
    );
    garden.write("e/a/code_under_test.py", "word = 'a'");
    garden.write("e/b/code_under_test.py", "word = 'b'");
    garden.reply("do go");
    assert_eq!(garden.read("e/seen"), "ab");
}

#[test]
fn without_python_a_step_says_what_to_install() {
    let garden = Garden::of("# To go\n\n```python\nprint(1)\n```\n");
    let empty = garden.scratch.path().join("no-programs");
    fs::create_dir(&empty).unwrap();
    let mut command = garden.command(&["run", "e", "do go"]);
    command.env("PATH", empty);
    Background::start(command).wait().exits(1).says("Python 3.9 or newer");
    assert_eq!(garden.log()[0]["status"], 127);
}

#[test]
fn concurrent_steps_lose_no_update() {
    let garden = Garden::with(&[
        ("e/config.md", "```settings\nconcurrency: 8\n```\n"),
        ("e/count", "0"),
        (
            "e/entity.md",
            r#"# To go

```python
print(*range(200), sep="\n")
```

Have e do add with n = "{{n}}" for each n in {{output.text}}

# To add with n

```python
import time
time.sleep({{n}} % 3 / 200)
effects.append("seen", "{{n}}\n")
if {{n}} % 4:
    effects.write("count", str(int(effects.read("count")) + 1))
    effects.write("seen", effects.read("seen"))
```
"#,
        ),
    ]);
    garden.reply("do go");
    assert_eq!((&*garden.read("e/count"), garden.lines("e/seen").len()), ("150", 200));
}

#[test]
fn what_a_step_does_to_streams_signals_and_its_variables_ends_with_it() {
    let meddling = [
        "sys.stdout.close()",
        "sys.stdout.detach()",
        "import io; sys.stdout = io.TextIOWrapper(sys.stdout.buffer)",
        "import io; sys.stderr = io.TextIOWrapper(sys.stdout.buffer)",
        "sys.stdout = os.fdopen(sys.stdout.fileno(), 'w', 1)",
        "sys.stdout.reconfigure(newline='\\r\\n')",
        "sys.stdout.write = len",
        "sys.stdout.buffer.write = len",
        "os.dup2(os.open('entity.md', os.O_RDONLY), 0); sys.stdin.readline()",
        "signal.signal(signal.SIGTERM, print); signal.signal(signal.SIGTERM, signal.SIG_IGN)",
        "os.environ['GARDEN_RUN'] = 'mine'; del os.environ['GARDEN_ATTEMPT']",
        "os.putenv('GARDEN_RUN', 'mine')",
    ];
    let program = r#"# To meddle with n

```python
import os, signal, sys
effects.append("pids", f"{os.getpid()}\n")
exec(open("meddling").read().splitlines()[{{n}}])
```

Have e do look as seen

```python
effects.append("seen", "{{seen.text}}|")
```

If {{n}} > 0, Do meddle with n = {{n}} - 1

# To look

```python
import signal, subprocess, sys
is_named = subprocess.getoutput("echo $GARDEN_RUN$GARDEN_ATTEMPT") == open("run").read() + "1"
print(repr(sys.stdin.read()), signal.getsignal(signal.SIGTERM) == signal.SIG_DFL)
print(is_named, end="")
```

# To go with n

```python
import os
effects.write("run", os.environ["GARDEN_RUN"])
```

Do meddle with n = {{n}}
"#;
    let garden = Garden::with(&[("e/entity.md", program), ("e/meddling", &meddling.join("\n"))]);
    garden.reply(&format!("do go with n = {}", meddling.len() - 1));
    assert_eq!(garden.read("e/seen"), "'' True\nTrue|".repeat(meddling.len()));
    let pids = garden.lines("e/pids");
    assert!(pids.iter().all(|pid| *pid == pids[0]), "one worker ran them all");
}

#[test]
fn a_gated_step_can_be_cancelled_while_it_waits_for_the_lock() {
    let program = r#"# To hold

```python
import os, time
effects.read("entity.md")
print("x", file=open("held", "w"))
while not os.path.exists("free"):
    time.sleep(0.01)
```

# To write with n

```python
effects.write("out", "x")
print("x", file=open("wrote{{n}}", "w"))
```

```gate
run: echo {{n}} > judged; sleep 600
```
"#;
    let config = "```settings\nconcurrency: 3\n```\n";
    let garden = Garden::with(&[("e/entity.md", program), ("e/config.md", config)]);
    let _serving = garden.serve();
    garden.chirp("e", "do hold");
    garden.wait_for_file("e/held");
    // Both get the shared lock when the reader is done, and then one waits for the other's gate.
    let runs = [0, 1].map(|n| garden.chirp("e", &format!("do write with n = {n}")));
    ["e/wrote0", "e/wrote1"].into_iter().for_each(|file| garden.wait_for_file(file));
    garden.write("e/free", "");
    garden.wait_for_file("e/judged");
    let waiting = &runs[usize::from(garden.read("e/judged") == "0\n")];
    garden.run(&["cancel", waiting]).exits(0);
    assert_eq!(garden.log()[1]["outcome"], "cancelled");
}
