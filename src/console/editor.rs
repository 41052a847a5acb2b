//! Runs the user's editor.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use tokio::process::Command;

/// Those that take `+LINE`. Others would open a file of that name.
const TAKE_A_LINE: [&str; 10] =
    ["vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "hx", "kak", "joe"];

#[derive(Debug, PartialEq)]
pub enum Document {
    File {
        path: PathBuf,
        line: Option<usize>,
    },
    /// A copy to read, with the ending that its file should have.
    Copy {
        text: String,
        suffix: &'static str,
    },
    /// Comes back as it is left.
    Draft(String),
}

pub async fn edit(document: Document) -> Result<Option<String>, String> {
    let scratch = |text: &str, suffix| {
        let file = tempfile::Builder::new().prefix("garden-").suffix(suffix).tempfile()?;
        fs::write(&file, text).map(|()| file)
    };
    let edited = async {
        match document {
            Document::File { path, line } => open(&path, line).await.map(|()| None),
            Document::Copy { text, suffix } => {
                open(scratch(&text, suffix)?.path(), None).await.map(|()| None)
            }
            Document::Draft(text) => {
                let file = scratch(&text, ".md")?;
                open(file.path(), None).await?;
                Ok(Some(String::from_utf8_lossy(&fs::read(file.path())?).into_owned()))
            }
        }
    };
    edited.await.map_err(|error| format!("The editor failed: {error}"))
}

async fn open(path: &Path, line: Option<usize>) -> io::Result<()> {
    let named =
        ["VISUAL", "EDITOR"].into_iter().flat_map(env::var).find(|it| !it.trim().is_empty());
    let editor = named.unwrap_or("vi".into());
    let program = editor.split_whitespace().next().and_then(|word| word.rsplit('/').next());
    let line = line.filter(|_| program.is_some_and(|program| TAKE_A_LINE.contains(&program)));
    // The variable is a shell command by convention. The path is never part of it.
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{editor} \"$@\""), "sh"]);
    let status = command.args(line.map(|line| format!("+{line}"))).arg(path).status().await?;
    match status.code() {
        Some(0) => Ok(()),
        Some(127) => Err(io::Error::other(format!("there is no {editor}; set $EDITOR"))),
        _ => Err(io::Error::other(format!("{editor} ended with {status}"))),
    }
}
