use std::fs;
use std::os::unix::fs::symlink;

use super::{Bench, hostile_values};

const LITERALS: &str = r#"
v = args["v"]
assert "{{v}}" == '{{ v }}' == """{{v}}""" == r'''{{v}}''' == U"{{v}}" == v
assert "a" '{{v}}' "b{{v}}" == f"a{v}b{v}" and "{{v}}"[:1] * 2 == v[:1] * 2  # it's {{unbound}}
assert b"\xff{{v}}" == b"\xff" + v.encode() and Rb'\{{v}}' == b"{" b"{v}}"
assert "\\{{v}}\1{{v}}" == "\\" + v + "\1" + v and "{{{v}}}" == "{" + v + "}"
assert f"{1 + 1}{{v}}{v!r:>2}" == "2" + v + repr(v) and rf"{'{{v}}'}\d" == v + "\\d"
assert f"{{other}} {{{v}}} {{{{v}}}}" == "{other} {" + v + "} {" "{v}}"
assert f'{{"a": {{v}}}}' == '{"a": ' + v + "}" and f"{ {{v}} }" == v
assert "{{.Name}} ${{ secrets.KEY }}".count("{") == 4
assert [{{v}}, {{v}}.upper(), {{{v}}}] == [v, v.upper(), {v}]
def function(default="{{v}}"):
    "{{v}}"
    return default
class Class:
    """{{v}}"""
    member = [{{v}} for _ in "a"]
assert function.__doc__ == function() == Class.__doc__ == Class.member[0] == v
print("{{v}}", end="")
"#;

#[tokio::test]
async fn any_value_arrives_exactly_in_any_literal() {
    let bench = Bench::new();
    for value in [hostile_values(200), vec!["a\0b".into(), "é'\n".repeat(300_000)]].concat() {
        assert!(bench.output("python", LITERALS, &value).await == value);
        assert!(bench.output("py", "'{{v}}'\nprint(end=__doc__)", &value).await == value);
    }
    assert!(!bench.path("pwned").exists());
}

#[tokio::test]
async fn a_bare_value_is_a_number_only_if_json_says_so() {
    let bench = Bench::new();
    for (value, shown) in [("0", "0"), ("-12", "-12"), ("1.50", "1.5"), ("1E+2", "100.0")] {
        assert_eq!(bench.output("py", "print(end=repr({{v}}))", value).await, shown);
    }
    for text in ["007", "+1", "1.", ".5", "1_0", " 1", "nan", "1e", "-", "٣", "true"] {
        assert_eq!(bench.output("py", "print(end=repr({{v}}))", text).await, format!("'{text}'"));
    }
    let code = "print({{v}} ** 2, f'{1:{{v}}d}', 0 if{{v}}else 1)";
    assert_eq!(bench.output("py", code, "-2").await, "4  1 0\n");
}

#[tokio::test]
async fn a_value_can_be_a_pattern() {
    let bench = Bench::new();
    if bench.run("py", "import sys; assert sys.version_info >= (3, 10)", "").await.status == 0 {
        let code =
            "match [5, '5']:\n  case [{{v}}, '{{v}}']: print('same')\n  case _: print('other')";
        assert_eq!(bench.output("py", code, "5").await, "same\n");
        assert_eq!(bench.output("py", code, "6").await, "other\n");
    }
}

#[tokio::test]
async fn a_traceback_shows_the_lines_as_written() {
    let bench = Bench::new();
    let code = "  def f():\n      effects.write('{{v}}', 'x')\n  f()";
    let stderr = bench.text(&bench.run("py", code, "../out").await.stderr);
    let lines: Vec<_> = stderr.lines().map(str::trim).filter(|line| !line.contains('^')).collect();
    assert_eq!(
        lines,
        [
            "Traceback (most recent call last):",
            "File \"e/entity.md\", line 12, in <module>",
            "f()",
            "File \"e/entity.md\", line 11, in f",
            "effects.write('{{v}}', 'x')",
            "ValueError: '../out' must be relative to the entity's folder, without '..'",
        ]
    );
    let stderr = bench.text(&bench.run("py", "x = 1\nx = '{{v}}' 1", "").await.stderr);
    assert!(stderr.starts_with("  File \"e/entity.md\", line 11\n    x = '{{v}}' 1\n"), "{stderr}");
    let code =
        "import traceback\ntry: int('{{v}}')\nexcept Exception: print(traceback.format_exc())";
    assert!(bench.output("py", code, "x").await.contains("try: int('{{v}}')"));
}

#[tokio::test]
async fn every_way_of_ending_has_its_status() {
    let bench = Bench::new();
    for (code, status, stdout, stderr) in [
        ("sys.exit()", 0, "", ""),
        ("exit(3)", 3, "", ""),
        ("sys.exit('why')", 1, "", "why"),
        ("print(end='a'); os._exit(0)", 0, "a", ""),
        ("os._exit(5)", 5, "", ""),
        ("os.kill(os.getpid(), 9)", 137, "", ""),
        ("os.execlp('true', 'true')", 1, "", ""),
        ("raise KeyboardInterrupt", 130, "", "KeyboardInterrupt"),
        ("input()", 1, "", "EOFError"),
        ("sys.stdout.close(); os.close(1)", 0, "", ""),
        ("sys.stdout = sys.stderr = None; 1 / 0", 1, "", "ZeroDivisionError"),
        ("sys.stdout = open(1, 'w', closefd=False); print('a')", 0, "a\n", ""),
        ("print('a'); os.system('echo b'); print('\\ud800')", 0, "a\nb\n\\ud800\n", ""),
        ("if os.fork(): os.wait(); print('once')", 0, "once\n", ""),
        ("def f(): f()\nf()", 1, "", "RecursionError"),
    ] {
        let finish =
            bench.run("py", &format!("import os, sys; effects.write('f', '')\n{code}"), "").await;
        assert_eq!((finish.status, &*bench.text(&finish.stdout)), (status, stdout), "{code}");
        assert!(bench.text(&finish.stderr).contains(stderr), "{code}: {finish:?}");
        assert_eq!(finish.writes.len(), usize::from(status == 0), "{code}");
    }
}

#[tokio::test]
async fn a_warm_worker_starts_each_step_afresh() {
    let bench = Bench::new();
    let look = "import os, signal, subprocess, sys
print(os.getpid(), sorted(globals()), os.getcwd(), sys.path, sorted(os.environ), os.umask(0))
print(signal.getsignal(15), sys.stdin.read(), sys.getrecursionlimit(), subprocess.getoutput('echo $A$C'))";
    let meddle = "import builtins, io, os, signal, sys
kept = open('unclosed', 'w'); kept.write('flushed')
def cycle(): pass
os.chdir('/'); sys.path.append('x'); os.environ['A'] = 'b'; os.putenv('C', 'd'); del os.environ['PWD']
signal.signal(15, signal.SIG_IGN); sys.stdin.close(); sys.setrecursionlimit(500)
sys.stdout = io.StringIO(); os.dup2(2, 1); builtins.print = None";
    let before = bench.output("py", look, "").await;
    bench.output("py", meddle, "").await;
    assert_eq!(fs::read_to_string(bench.path("unclosed")).unwrap(), "flushed");
    assert_eq!(bench.output("py", look, "").await, before);
}

#[tokio::test]
async fn a_worker_is_replaced_after_a_failure_or_a_leftover() {
    let bench = Bench::new();
    for (code, is_kept) in [
        ("subprocess.run('true'); t = threading.Thread(); t.start(); t.join()", true),
        ("1 / 0", false),
        ("threading.Thread(target=time.sleep, args=[100]).start()", false),
        ("os.system('setsid sleep 100 &')", false),
    ] {
        let code = format!("import os, subprocess, threading, time; print(os.getpid())\n{code}");
        let first = bench.text(&bench.run("py", &code, "").await.stdout);
        let next = bench.output("py", "import os; print(os.getpid())", "").await;
        assert_eq!(first == next, is_kept, "{code}");
    }
}

#[tokio::test]
async fn own_modules_are_read_again_when_they_change() {
    let bench = Bench::new();
    fs::write(bench.path("outer.py"), "from inner import number").unwrap();
    for number in 0..5 {
        fs::write(bench.path("inner.py"), format!("number = {number}")).unwrap();
        let printed = bench.output("py", "import outer; print(end=str(outer.number))", "").await;
        assert_eq!(printed, number.to_string());
    }
    assert!(!bench.path("__pycache__").exists());
}

#[tokio::test]
async fn effects_are_noted_and_read_back() {
    let bench = Bench::new();
    fs::write(bench.path("log"), "a\r\n").unwrap();
    fs::write(bench.path("json.py"), "raise SystemExit(9)").unwrap();
    symlink("log", bench.path("link")).unwrap();
    let code = "import pathlib
effects.append('link', 'b'); effects.append(pathlib.Path('./log'), 'c')
effects.append('d/new', 'x'); effects.write('d//new', 'y'); effects.append('d/new', 'z')
effects.send('other', 'go', entity='é', method=[1, None], self=True, **{'a-b': 2.5})
print(repr(effects.read('log')), effects.read('d/new'))";
    let finish = bench.run("py", code, "").await;
    assert_eq!(bench.text(&finish.stdout), "'a\\r\\nbc' yz\n", "{finish:?}");
    let writes: Vec<_> = finish.writes.iter().map(|w| (&*w.path, &*w.text, w.append)).collect();
    assert_eq!(writes, [("log", "bc", true), ("d/new", "yz", false)]);
    let sends: Vec<_> = finish.sends.iter().map(|(to, call)| format!("{to} {call}")).collect();
    assert_eq!(
        sends,
        [r#"other go with entity = "é", method = "[1, null]", self = "true", a-b = "2.5""#]
    );
    assert_eq!(fs::read_to_string(bench.path("log")).unwrap(), "a\r\n");
}

#[tokio::test]
async fn a_bad_effect_raises_at_the_call() {
    let bench = Bench::new();
    fs::create_dir(bench.path("folder")).unwrap();
    fs::write(bench.path("file"), "").unwrap();
    symlink("..", bench.path("up")).unwrap();
    symlink("../missing", bench.path("dangling")).unwrap();
    symlink("loop", bench.path("loop")).unwrap();
    for (call, error) in [
        ("write('/x', '')", "ValueError"),
        ("append('folder/../../x', '')", "ValueError"),
        ("write('up/x', '')", "ValueError"),
        ("write('dangling', '')", "ValueError"),
        ("read('up/x')", "ValueError"),
        ("write('', '')", "ValueError"),
        ("write('loop', '')", "OSError"),
        ("write('new/' + 'x' * 300, '')", "OSError"),
        ("write('folder', '')", "IsADirectoryError"),
        ("write('file/x', '')", "NotADirectoryError"),
        ("write('a', ''); effects.write('a/b', '')", "NotADirectoryError"),
        ("write('a/b', ''); effects.write('a', '')", "IsADirectoryError"),
        ("write('x', b'')", "TypeError"),
        ("write('x', '\\ud800')", "UnicodeEncodeError"),
        ("read('missing')", "FileNotFoundError"),
        ("send('a', 'b', c=object())", "TypeError"),
    ] {
        let code =
            format!("try: effects.{call}\nexcept Exception as e: print(end=type(e).__name__)");
        assert_eq!(bench.output("py", &code, "").await, error, "{call}");
    }
}
