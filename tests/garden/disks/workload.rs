//! A short day in a garden, and what must be true after it, wherever it was cut off.

use std::fs::{self, File};

use super::machine::Acknowledged;
use crate::support::{Background, Garden, Ran, text, wait_until};

/// Each job's name, and how long a text it writes: over and under a sector, and under the last.
const JOBS: [(&str, usize); 3] = [("alone", 260), ("served", 50), ("dropped", 150)];

const WORKER: &str = r#"# To job with name, size

```python
effects.append('lines', '{{name}} began ' + '.' * 600 + '\n')
effects.write('state.md', '{{name}} ' * {{size}})
effects.write('notes', 'by ' * {{size}})
effects.append('notes', '{{name}}')
effects.send('other', 'note', what='{{name}} sent')
```

Have other do speak with name = {{name}} as long

Have e do confirm with name = {{name}}

```python
long, short = (open(path).read().strip() for path in ('{{long}}', '{{reply}}'))
effects.append('lines', f'{{name}} ended {len(long)} {long.count("x")} {short}\n')
if '{{name}}' == 'served':
    effects.write('hopper/next.md', 'Do close')
```

# To confirm with name

If {{name}} is served, Do ask

```sh
echo yes
```

# To ask

Well?

```settings
animator: human
```

# To close

```python
effects.append('lines', 'served closed\n')
```
"#;

const OTHER: &str = r#"# To speak with name

```python
import sys
effects.append('lines', '{{name}} spoke\n')
print('x' * 9000)
print('y' * 9000, file=sys.stderr)
```

# To note with what

```python
effects.append('lines', '{{what}}\n')
```
"#;

pub fn garden() -> Garden {
    let files = [("e/entity.md", WORKER), ("other/entity.md", OTHER), ("e/hopper/.keep", "")];
    Garden::with(&files)
}

fn job(index: usize) -> String {
    format!("do job with name = {}, size = {}", JOBS[index].0, JOBS[index].1)
}

fn at_rest(ran: Ran) -> Result<Ran, String> {
    match ran.status {
        0 | 3 => Ok(ran),
        status => Err(format!("exit status {status}: {}", ran.stderr)),
    }
}

fn serve(garden: &Garden) -> Result<Background, String> {
    let serving = garden.start(&["serve", "-q"]);
    wait_until("the runtime", || {
        ["Serving", "error"].iter().any(|it| serving.printed().contains(it))
    });
    if serving.printed().contains("error") { Err(serving.wait().stderr) } else { Ok(serving) }
}

/// Ends at the first command that fails, with what it said.
pub fn day(garden: &Garden, acknowledge: &dyn Fn(&'static str)) -> Result<(), String> {
    let run = |args: &[&str]| at_rest(garden.run(args));
    run(&["chirp", "e", &job(0)])?;
    acknowledge("alone");

    let serving = serve(garden)?;
    run(&["chirp", "e", &job(1)])?;
    acknowledge("served");
    let killed = serving.kill();
    if killed.status != 137 {
        return Err(killed.stderr);
    }

    let serving = serve(garden)?;
    let (draft, dropped) = (garden.path("e/hopper/.draft"), garden.path("e/hopper/job.md"));
    fs::write(&draft, job(2)).and_then(|()| File::open(&draft)?.sync_all()).unwrap();
    fs::rename(draft, dropped)
        .and_then(|()| File::open(garden.path("e/hopper"))?.sync_all())
        .unwrap();
    acknowledge("dropped");
    run(&["run", "-q"])?;
    // What the parked call holds must outlast this.
    run(&["prune", "--before", "0s"])?;
    let open = run(&["--json", "inbox"])?.json();
    run(&["answer", &text(&open.first().ok_or("no question was put")?["id"]), "yes"])?;
    acknowledge("answer");
    run(&["run", "-q"])?;
    at_rest(serving.stop()).map(drop)
}

/// Lets the garden finish, and says what is wrong with it then.
pub fn finish(garden: &Garden, acknowledged: &Acknowledged) -> Result<(), String> {
    let rest = at_rest(garden.run(&["--json", "run", "-q"]))?;
    if rest.status == 3 {
        if acknowledged.contains("answer") {
            return Err("lost the answer".into());
        }
        at_rest(garden.run(&["answer", &text(&rest.json()[0]["decisions"][0]), "yes"]))?;
        at_rest(garden.run(&["run", "-q"]))?;
    }
    let lines = [garden.lines("e/lines"), garden.lines("other/lines")].concat();
    let began = |name: &str| format!("{name} began {}", ".".repeat(600));
    let is_due =
        |(name, _): &(&str, _)| acknowledged.contains(name) || lines.contains(&began(name));
    let mut expected = Vec::new();
    for (name, _) in JOBS.into_iter().filter(is_due) {
        let rest = ["sent", "spoke", "ended 9000 9000 yes"].into_iter();
        let rest = rest.chain((name == "served").then_some("closed"));
        expected.extend(rest.map(|what| format!("{name} {what}")).chain([began(name)]));
    }
    let times = |all: &[String], line| all.iter().filter(|it| *it == line).count();
    for line in expected.iter().chain(&lines) {
        match (times(&lines, line), times(&expected, line)) {
            (0, _) => return Err(format!("lost {line:.30}")),
            (1, 1) => {}
            (found, _) => return Err(format!("{found} of {:.60}", format!("{line:?}"))),
        }
    }
    let last = lines.iter().rev().find_map(|line| JOBS.iter().find(|job| *line == began(job.0)));
    let written =
        last.map(|(name, size)| [format!("{name} ").repeat(*size), "by ".repeat(*size) + name]);
    if written.unwrap_or_default() != [garden.read("e/state.md"), garden.read("e/notes")] {
        return Err("state.md or notes is not as the last job wrote it".into());
    }
    let is_stray = |name: &String| {
        let is_work = ["hopper/", "inbox/", "waiting/"].iter().any(|kept| name.contains(kept));
        name.contains(".conflict-")
            || is_work && !name.ends_with(".keep") && !name.ends_with(".draft")
    };
    match (garden.all_files().into_keys().find(is_stray), &*garden.read(".garden/.gitignore")) {
        (Some(stray), _) => Err(format!("{stray} is left over")),
        (None, "*\n") => at_rest(garden.run(&["log"])).map(drop),
        (None, _) => Err(".garden/ does not ignore itself".into()),
    }
}
