use super::{Bench, hostile_values};
use crate::support::BINARY;

/// Code, and what it prints, with `@` for the value.
type Case = (&'static str, &'static str);

const PORTABLE: &[Case] = &[
    ("printf '<%s>' {{v}} a{{ v }}{{v}}b", "<@><a@@b>"),
    (r#"printf '<%s>' "a {{v}} b" 'a {{v}} b' "'{{v}}'" '"{{v}}"'"#, r#"<a @ b><a @ b><'@'><"@">"#),
    (r#"printf '<%s>' ${{v}} "${{v}}" '${{v}}' "\\{{v}}" \'{{v}}"#, r"<$@><$@><$@><\@><'@>"),
    (r#"printf '<%s>' \{{v}} "\{{v}}" '\{{v}}' '{{.Name}}'"#, "<{{v}}><{{v}}><{{v}}><{{.Name}}>"),
    (r#"printf %s "$(printf '<%s>' {{v}} "{{v}}" '{{v}}' ")")""#, "<@><@><@><)>"),
    (r#"x=`printf '<%s>' {{v}} "{{v}}" '{{v}}' ${{v}}`; printf %s "$x""#, "<@><@><@><$@>"),
    (r#"printf %s "`printf '<%s>' {{v}} \"{{v}}\" '{{v}}'`""#, "<@><@><@>"),
    (r#"x=`y=\`printf '<%s>' {{v}}\`; printf %s "$y"`; printf %s "$x""#, "<@>"),
    (r#"printf '<%s>' ${u:-{{v}}} "${u:-{{v}}}" ${u-'{{v}}'} "${u:-"{{v}}"}""#, "<@><@><@><@>"),
    (r#"printf '<%s>' "${u:-'{{v}}'}""#, "<'@'>"),
    (r#"x=a{{v}}b; printf '<%s>' "${x#a{{v}}}" "${x%%{{v}}b}" "${x#'a{{v}}'}""#, "<b><a><b>"),
    ("case x{{v}}y in {{v}}) echo no;; x{{v}}y) echo yes;; esac", "yes\n"),
    (r#"printf %s "$(case a in a) printf '<%s>' {{v}};; (b) ;; esac) {{v}}""#, "<@> @"),
    ("x=1 # it's {{unbound}}\nprintf '<%s>' a#{{v}} $#{{v}} ${#x}{{v}}", "<a#@><0@><1@>"),
    (
        "cat <<EOF\n'{{v}}' \"{{v}}\" ${{v}} $((1+1))\nEOF\nprintf '<%s>' {{v}}",
        "'@' \"@\" $@ 2\n<@>",
    ),
    ("cat <<'E F'\n$x `y` \\ ${{v}} \\{{v}} \\\n{{v}}\nE F", "$x `y` \\ $@ {{v}} \\\n@\n"),
    ("cat <<-\"A\"; cat <<\\B\n\t{{v}}$\n\tA\nit's {{v}}\nB", "@$\nit's @\n"),
    ("cat <<EOF\n$(printf '<%s>' {{v}}) ${u:-{{v}}}\nEOF", "<@> @\n"),
    ("x=$(cat <<'EOF'\n<{{v}}> $y\nEOF\n)\nprintf %s \"$x\"", "<@> $y"),
    ("f() { printf '<%s>' \"$@\"; }; for x in {{v}}; do f \"$x\" \\\n {{v}}; done", "<@><@>"),
    (r#"export x={{v}}; sh -c 'printf "<%s>" "$x" "$1"' - {{v}}"#, "<@><@>"),
    ("IFS=a; set -u; echo $(( $(printf '<%s>' {{v}} | wc -c) > 1 << 0 ))", "1\n"),
];

const BASH: &[Case] = &[
    (r"printf '<%s>' $'\t\'{{v}}\t'", "<\t'@\t>"),
    ("cat <<< {{v}}; cat <(printf '<%s>' {{v}})", "@\n<@>"),
    (r#"a=({{v}} [3]="{{v}}"); printf '<%s>' "${a[@]}""#, "<@><@>"),
    (r#"x=abc; printf '<%s>' "${x/b/{{v}}}""#, "<a@c>"),
    ("[[ ( x{{v}} == x{{v}} ) && ! x =~ ^{{v}}y$ ]] && echo yes", "yes\n"),
    (r#"declare -A m=([k{{v}}]=1); m[j{{v}}]=2; echo "${m[k{{v}}]}${m[j{{v}}]}""#, "12\n"),
    ("f() { local x={{v}}; printf '<%s>' \"$x\"; }; f", "<@>"),
];

async fn check(language: &str, cases: &[Case]) {
    let bench = Bench::new();
    for value in hostile_values(20) {
        for (code, expected) in cases {
            let output = bench.output(language, code, &value).await;
            assert_eq!(output, expected.replace('@', &value), "{code}\nwith {value:?}");
        }
    }
    assert!(!bench.path("pwned").exists());
}

#[tokio::test]
async fn any_value_arrives_exactly_in_sh() {
    check("sh", PORTABLE).await;
}

#[tokio::test]
async fn any_value_arrives_exactly_in_bash() {
    check("bash", &[PORTABLE, BASH].concat()).await;
}

#[tokio::test]
async fn arithmetic_takes_only_integers() {
    let bench = Bench::new();
    for code in [
        "echo $(( {{v}} + 1 ))",
        "echo \"$(( (\"{{v}}\") + ${u:-0} + 1 ))\"",
        "echo $[{{v}}+1]",
        "(( x = {{v}} + 1 )); echo $x",
        "for ((x = 0; x <= {{v}}; x++)); do :; done; echo $x",
        "let 'x = {{v}} + 1'; echo $x",
        "if [[ -n a && \"{{v}}\" -eq 1 ]]; then echo 2; fi",
        "[[ 0 -lt {{v}} ]] && echo 2",
        "a=(1 2); echo ${a[{{v}}]}",
        "a[{{v}}]=2; echo ${a[1]}",
        "a=([{{v}}]=2); echo ${a[1]}",
        "x=123; echo ${x:{{v}}:{{v}}}",
        "declare -i x={{v}}+1; echo $x",
        "declare -i x; x={{v}}+1; echo $x",
        "x={{v}}; y=$x; echo $((y + 1))",
        "for x in {{v}}; do echo $(($x + 1)); done",
        "cat <<EOF\n$(({{v}} + 1))\nEOF",
        "echo 2 >&{{v}}",
        "set -- 2; x={{v}}; echo ${!x}",
        "printf -v x{{v}} 2; echo $x1",
        "read -r x{{v}} <<< 2; echo $x1",
        "declare x{{v}}=2; echo $x1",
    ] {
        assert_eq!(bench.output("bash", code, "1").await, "2\n", "{code}");
        let finish = bench.run("bash", code, "a[$(touch pwned)]").await;
        assert!(finish.error.is_some_and(|error| error.starts_with("e/entity.md:1")), "{code}");
    }
    assert_eq!(bench.output("bash", "x=1; echo $((x-{{v}}))", "-5").await, "6\n");
    assert!(!bench.path("pwned").exists());
}

#[tokio::test]
async fn a_nul_fails_the_step() {
    let finish = Bench::new().run("sh", "echo {{v}}", "a\0b").await;
    assert_eq!(finish.status, 1);
    assert!(finish.error.unwrap().contains("NUL"));
}

#[tokio::test]
async fn a_megabyte_value_arrives_and_shifts_no_line() {
    let bench = Bench::new();
    let value = "it's é\n".repeat(150_000);
    for language in ["sh", "bash"] {
        let finish = bench.run(language, "printf %s {{v}}\nno-such-command\necho on", &value).await;
        assert_eq!(finish.status, 127);
        assert!(bench.text(&finish.stdout) == value);
        let stderr = bench.text(&finish.stderr);
        assert!(stderr.contains("e/entity.md: ") && stderr.contains(" 11: "), "{stderr}");
    }
}

#[tokio::test]
async fn a_step_knows_where_it_is_and_has_no_input() {
    let bench = Bench::new();
    let code = "cat; printenv GARDEN_ROOT PWD GARDEN_ENTITY GARDEN_RUN GARDEN_KEY GARDEN_ATTEMPT
                readlink \"$(command -v garden)\"; env | grep -c -e __garden -e OLDPWD || :";
    let (root, garden) = (bench.root.display(), BINARY);
    let expected = format!("{root}\n{root}/e\ne\n{:016}\n{:016}\n3\n{garden}\n0\n", 1, 2);
    assert_eq!(bench.output("sh", code, "").await, expected);
}

#[tokio::test]
async fn statuses_are_the_shells_own() {
    let bench = Bench::new();
    for (language, code, status) in [
        ("sh", "false | true", 0),
        ("bash", "false | true", 1),
        ("sh", "exit 7", 7),
        ("sh", "kill 0", 143),
        ("sh", "if", 2),
        ("bash", "if", 2),
        ("bash", "[[ $0 == \"${BASH_SOURCE[0]}\" ]]", 0),
    ] {
        assert_eq!(bench.run(language, code, "").await.status, status, "{code}");
    }
}
