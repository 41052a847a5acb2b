//! A scratch garden, and the `garden` binary run in it.

mod process;
mod rpc;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value as Json;
use tempfile::TempDir;

pub use process::{Background, Ran, is_alive};
pub use rpc::Rpc;

pub const BINARY: &str = env!("CARGO_BIN_EXE_garden");
/// Only a hang reaches this. It is no measure of speed.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// With the real interpreter first, since a version manager's shim is slow and needs its own HOME.
pub static PATH: LazyLock<String> = LazyLock::new(|| {
    let found = Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).output();
    let python = String::from_utf8(found.expect("the tests need python3").stdout).unwrap();
    let folder = Path::new(python.trim()).parent().unwrap().display();
    format!("{folder}:{}", std::env::var("PATH").unwrap())
});

pub struct Garden {
    pub root: PathBuf,
    /// Holds the garden and the HOME of its commands.
    pub scratch: TempDir,
}

impl Garden {
    /// A garden of these files, with an empty `garden.md` unless one is given.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let garden = Self::empty();
        garden.write("garden.md", "");
        files.iter().for_each(|(path, text)| garden.write(path, text));
        garden
    }

    /// A garden with one entity, `e`.
    pub fn of(program: &str) -> Self {
        Self::with(&[("e/entity.md", program)])
    }

    pub fn sample() -> Self {
        let garden = Self::empty();
        garden.run(&["init", "--sample"]).exits(0);
        garden
    }

    /// A folder that is not a garden yet.
    pub fn empty() -> Self {
        let scratch = TempDir::new().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("garden");
        fs::create_dir(&root).unwrap();
        Self { root, scratch }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
    }

    /// Empty if there is no such file.
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_default()
    }

    pub fn lines(&self, path: &str) -> Vec<String> {
        self.read(path).lines().map(String::from).collect()
    }

    /// The names in a folder, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let files = fs::read_dir(self.path(folder)).into_iter().flatten().flatten();
        let mut names: Vec<_> = files.map(|file| file.file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The text of every file and the target of every link, apart from what the runtime keeps.
    pub fn files(&self) -> BTreeMap<String, String> {
        let mut files = self.all_files();
        let kept = [".garden", ".garden-fork.json", "__pycache__", "inbox", "replies", "waiting"];
        files.retain(|name, _| !name.split('/').any(|part| kept.contains(&part)));
        files
    }

    pub fn all_files(&self) -> BTreeMap<String, String> {
        let (mut files, mut folders) = (BTreeMap::new(), vec![self.root.clone()]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()) {
                let text = match fs::read_link(&path) {
                    Ok(target) => target.display().to_string(),
                    Err(_) if path.is_file() => {
                        String::from_utf8_lossy(&fs::read(&path).unwrap()).into()
                    }
                    Err(_) => {
                        folders.extend(path.is_dir().then_some(path));
                        continue;
                    }
                };
                files.insert(path.strip_prefix(&self.root).unwrap().display().to_string(), text);
            }
        }
        files
    }

    /// Puts a program first on the PATH of this garden's commands.
    pub fn install(&self, name: &str, script: &str) {
        let file = self.scratch.path().join("bin").join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        // Not written from this process: a fork elsewhere in it would hold the file open for
        // writing, and then it could not be run.
        let mut writer = Command::new("sh");
        writer.args(["-c", "printf %s \"$1\" > \"$0\" && chmod +x \"$0\""]).arg(file).arg(script);
        assert!(writer.status().unwrap().success());
    }

    /// All of a command's environment.
    pub fn environment(&self) -> Vec<(&'static str, String)> {
        let home = self.scratch.path().display().to_string();
        vec![
            ("PATH", format!("{home}/bin:{}", *PATH)),
            ("TMPDIR", home.clone()),
            ("HOME", home),
            ("LANG", "C.UTF-8".into()),
        ]
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.args(args).current_dir(&self.root).stdin(Stdio::null());
        command.env_clear().envs(self.environment());
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.start(args).wait()
    }

    pub fn start(&self, args: &[&str]) -> Background {
        Background::start(self.command(args))
    }

    /// `garden serve`, once it is up.
    pub fn serve(&self) -> Background {
        let serving = self.start(&["serve"]);
        serving.wait_for("Serving");
        serving
    }

    /// Runs one message to `e`, which must succeed, and gives its reply without outer space.
    #[track_caller]
    pub fn reply(&self, message: &str) -> String {
        self.run(&["run", "e", message]).exits(0).stdout.trim().to_owned()
    }

    /// Sends a message, and gives its run.
    #[track_caller]
    pub fn chirp(&self, entity: &str, message: &str) -> String {
        text(&self.json(&["chirp", entity, message])[0]["run"])
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Vec<Json> {
        self.run(&[&["--json"], args].concat()).exits(0).json()
    }

    pub fn log(&self) -> Vec<Json> {
        self.json(&["log"])
    }

    /// The log's methods, such as `open+1`, in order.
    pub fn methods(&self) -> Vec<String> {
        column(&self.log(), "method")
    }

    pub fn inbox(&self) -> Vec<Json> {
        self.json(&["inbox"])
    }

    #[track_caller]
    pub fn wait_for_file(&self, path: &str) {
        wait_until(path, || !self.read(path).is_empty());
    }
}

/// A string without its quotes, and anything else as JSON.
pub fn text(field: &Json) -> String {
    field.as_str().map_or_else(|| field.to_string(), String::from)
}

pub fn column(rows: &[Json], field: &str) -> Vec<String> {
    rows.iter().map(|row| text(&row[field])).collect()
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
