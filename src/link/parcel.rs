//! A letter's content as bytes: one line of JSON, and then the files that it names.
//!
//! On the way each path is the number of its file. None of a sender's paths is ever opened.

use std::io::{self, Cursor};
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use tempfile::TempPath;
use tokio::fs::{self, File};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt};

use super::envelope::malformed;
use crate::model::{Content, EntityName, GardenPath, limit};
use crate::store;

/// With every character of the longest message escaped.
const LONGEST_LINE: u64 = limit::STEP_BYTES as u64;

pub struct Packed {
    pub files: Vec<u64>,
    pub bytes: u64,
    pub reader: Box<dyn AsyncRead + Unpin>,
}

pub struct Unpacked {
    pub content: Content,
    pub texts: Vec<(GardenPath, Arc<str>)>,
    pub files: Vec<TempPath>,
}

pub enum Unpacking {
    Refused(String),
    /// It may go better another time.
    Failed(io::Error),
}

impl From<io::Error> for Unpacking {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

fn within_limits(files: &[u64]) -> Result<u64, String> {
    match files.iter().fold(0, |sum: u64, &bytes| sum.saturating_add(bytes)) {
        _ if files.len() > limit::LETTER_FILES => {
            Err(format!("it has {} files, and the limit is {}", files.len(), limit::LETTER_FILES))
        }
        bytes if bytes > limit::OUTPUT_BYTES => {
            Err(format!("its files are over the limit of {} GiB", limit::OUTPUT_BYTES >> 30))
        }
        bytes => Ok(bytes),
    }
}

pub fn pack(root: &Path, content: &Content) -> Result<Packed, String> {
    let (mut content, mut paths) = (content.clone(), IndexSet::new());
    content.visit_paths(|path| {
        *path = GardenPath::new(&paths.insert_full(path.clone()).0.to_string())
    });
    if let Content::Return(returned) = &mut content {
        returned.reply.text.take_if(|_| !paths.is_empty());
    }
    let size = |path: &GardenPath| match path.under(root).symlink_metadata() {
        Ok(found) if found.is_file() => Ok(found.len()),
        Ok(_) => Err(format!("{path} is not a plain file")),
        Err(error) => Err(format!("cannot read {path}: {error}")),
    };
    let files = paths.iter().map(size).collect::<Result<Vec<_>, _>>()?;
    let mut line = serde_json::to_vec(&content).map_err(|error| error.to_string())?;
    line.push(b'\n');
    let bytes = line.len() as u64 + within_limits(&files)?;
    let mut reader: Box<dyn AsyncRead + Unpin> = Box::new(Cursor::new(line));
    for (path, &bytes) in paths.iter().zip(&files) {
        let unread = |error| format!("cannot read {path}: {error}");
        // A thread's help would take longer than reading a short one does.
        reader = if bytes <= limit::INLINE_BYTES as u64 {
            let text = std::fs::read(path.under(root)).map_err(unread)?;
            Box::new(reader.chain(Cursor::new(text).take(bytes)))
        } else {
            let file = std::fs::File::open(path.under(root)).map_err(unread)?;
            Box::new(reader.chain(File::from_std(file).take(bytes)))
        };
    }
    Ok(Packed { files, bytes, reader })
}

pub async fn unpack(
    root: &Path,
    sizes: &[u64],
    mut reader: impl AsyncBufRead + Unpin,
) -> Result<Unpacked, Unpacking> {
    within_limits(sizes).map_err(Unpacking::Refused)?;
    let mut line = Vec::new();
    if (&mut reader).take(LONGEST_LINE).read_until(b'\n', &mut line).await? as u64 == LONGEST_LINE {
        return Err(Unpacking::Refused(format!(
            "it is over the limit of {} MiB",
            LONGEST_LINE >> 20
        )));
    }
    let content =
        serde_json::from_slice(&line).map_err(|error| Unpacking::Refused(malformed(&error)))?;
    let mut unpacked = Unpacked { content, texts: Vec::new(), files: Vec::new() };
    let paths: Vec<_> =
        sizes.iter().map(|_| EntityName::remote().reply_file(fastrand::u64(..))).collect();
    let mut is_whole = true;
    unpacked.content.visit_paths(|path| {
        match path.as_str().parse().ok().and_then(|it: usize| paths.get(it)) {
            Some(own) => *path = own.clone(),
            None => is_whole = false,
        }
    });
    if !is_whole {
        return Err(Unpacking::Refused(
            "it is malformed: it names a file that it does not bring".into(),
        ));
    }
    for (path, &size) in paths.into_iter().zip(sizes) {
        let mut rest = (&mut reader).take(size);
        unpacked.take_file(root, path, &mut rest).await?;
        if rest.limit() > 0 {
            return Err(Unpacking::Refused("it is malformed: it ends before its files do".into()));
        }
    }
    // An object's digest is checked only at its end.
    if !reader.fill_buf().await?.is_empty() {
        return Err(Unpacking::Refused("it is malformed: it goes on after its files".into()));
    }
    if let Content::Return(returned) = &mut unpacked.content
        && let Some(file) = &returned.reply.file
    {
        let short =
            unpacked.texts.iter().find(|(path, _)| path == file).map(|(_, text)| text.clone());
        returned.reply.text = short.or_else(|| store::reply_text(root, file));
    }
    Ok(unpacked)
}

impl Unpacked {
    /// Short text goes in the record, and so costs no sync of its own.
    async fn take_file(
        &mut self,
        root: &Path,
        path: GardenPath,
        reader: &mut (impl AsyncBufRead + Unpin),
    ) -> io::Result<()> {
        let mut start = Vec::new();
        let is_short = reader.take(limit::INLINE_BYTES as u64 + 1).read_to_end(&mut start).await?
            <= limit::INLINE_BYTES;
        if let Some(text) = str::from_utf8(&start).ok().filter(|_| is_short) {
            self.texts.push((path, text.into()));
            return Ok(());
        }
        let whole = path.under(root);
        fs::create_dir_all(whole.parent().unwrap_or(root)).await?;
        let mut file = File::create_new(&whole).await?;
        self.files.push(TempPath::try_from_path(&whole)?);
        file.write_all(&start).await?;
        tokio::io::copy_buf(reader, &mut file).await?;
        file.flush().await?;
        for synced in whole.ancestors().take_while(|it| it.starts_with(root)) {
            File::open(synced).await?.sync_all().await?;
        }
        Ok(())
    }
}
