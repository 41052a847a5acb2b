//! Runs code on real workers with no runtime above them, which is quick enough for thousands of cases.

mod pool;
mod python;
mod shell;

use std::cell::RefCell;
use std::fs;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use promptran::internals::animate::{Animators, Finish, Job, Listener, Site, Work};
use promptran::internals::language::Names;
use promptran::internals::language::code::{Inset, prepare, reader};
use promptran::internals::model::{
    ActivationId, Captured, Cost, EntityName, GardenPath, MessageId, RunId, Stream,
};
use tempfile::TempDir;
use tokio::sync::oneshot;

use crate::support::{BINARY, PATIENCE};

struct Bench {
    animators: Animators,
    root: PathBuf,
    /// All the output that the listener has been given.
    streamed: Rc<RefCell<String>>,
    _scratch: TempDir,
}

struct Sink(Rc<RefCell<String>>);

impl Listener for Sink {
    fn enough(&self, _: ActivationId) -> oneshot::Receiver<()> {
        oneshot::channel().1
    }

    fn output(&self, _: ActivationId, _: Stream, text: &str) {
        self.0.borrow_mut().push_str(text);
    }

    fn used(&self, _: ActivationId, _: Cost) {}

    fn permission(&self, _: ActivationId, _: String, _: Vec<String>) -> oneshot::Receiver<usize> {
        oneshot::channel().1
    }
}

impl Bench {
    fn new() -> Self {
        let scratch = TempDir::new().unwrap();
        let root = scratch.path().join("it's a: garden");
        fs::create_dir_all(root.join(".garden")).unwrap();
        fs::create_dir(root.join("e")).unwrap();
        let streamed = Rc::new(RefCell::new(String::new()));
        let animators =
            Animators::new(&root, BINARY.into(), Default::default(), Sink(streamed.clone()));
        Self { animators, root, streamed, _scratch: scratch }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.join("e").join(name)
    }

    async fn start(&self, job: Job) -> Finish {
        self.animators.run(job, oneshot::channel().1).await
    }

    async fn run(&self, language: &str, text: &str, value: &str) -> Finish {
        self.start(job(language, text, value)).await
    }

    /// What a step that must succeed prints.
    async fn output(&self, language: &str, text: &str, value: &str) -> String {
        let finish = self.run(language, text, value).await;
        assert_eq!(finish.status, 0, "{language}: {text}\nwith {value:?}\n{finish:?}");
        self.text(&finish.stdout)
    }

    fn text(&self, captured: &Captured) -> String {
        match captured {
            Captured::Inline(text) => text.to_string(),
            Captured::Spilled { file, .. } => fs::read_to_string(file.under(&self.root)).unwrap(),
        }
    }

    async fn until_streamed(&self, text: &str) {
        let seen = async {
            while !self.streamed.borrow().contains(text) {
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
        };
        tokio::time::timeout(PATIENCE, seen).await.expect("the text is streamed");
    }
}

/// A job for entity `e`, whose inset starts on line 10 and in which `{{v}}` is `value`.
fn job(language: &str, text: &str, value: &str) -> Job {
    let inset = Inset { language: language.into(), text: text.into(), line: 10, indent: 0 };
    let names = Names { method: ["v".to_owned()].into(), ..Names::default() };
    let file = GardenPath::new("e/entity.md");
    let (code, faults) = prepare(reader(language).unwrap(), &file, &[inset], &names);
    assert_eq!(faults, [], "{text}");
    Job {
        id: ActivationId(fastrand::u64(..)),
        run: RunId(1),
        key: MessageId(2),
        entity: EntityName::new("e"),
        attempt: 3,
        work: Work::Code {
            values: vec![value.to_owned(); code.holes.len()],
            code: Arc::new(code),
            args: vec![("v".into(), value.into())],
        },
        site: Site::default(),
        timeout: Some(PATIENCE),
        shared: false,
    }
}

/// Values made of what means something to a shell or to Python, the same ones on every run.
fn hostile_values(count: usize) -> Vec<String> {
    const PARTS: [&str; 40] = [
        "'",
        "\"",
        "\\",
        "\n",
        "\t",
        "\r",
        " ",
        "  ",
        "$",
        "`",
        "{",
        "}",
        "(",
        ")",
        "*",
        "?",
        "[a]",
        "#",
        "&",
        ";",
        "~",
        "!",
        "%s",
        "-n",
        "é",
        "😀",
        "\u{1}",
        "\u{7f}",
        "\u{2028}",
        "{{v}}",
        "\"\"\"",
        "'''",
        "\\n",
        "\nEOF\n",
        "$HOME",
        "$(touch pwned)",
        "`touch pwned`",
        "; touch pwned #",
        "a[$(touch pwned)]",
        "\"+open('pwned','w').name+\"",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    let mut mix = || (0..random.usize(1..7)).map(|_| PARTS[random.usize(..PARTS.len())]).collect();
    let mixed: Vec<String> = (0..count).map(|_| mix()).collect();
    [vec![String::new(), PARTS.concat()], mixed].concat()
}
