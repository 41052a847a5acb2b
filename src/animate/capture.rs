//! Collects one stream of a step: in memory while it is short, and in a file after that.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::task::{JoinHandle, spawn_blocking, yield_now};

use super::launch::cannot;
use super::secrets::Secrets;
use super::{Finish, Job, Shared, Work, shell};
use crate::model::{Captured, GardenPath, Stream, folder, limit};

/// As much as a pipe holds.
const READ_BYTES: usize = 64 << 10;
/// How much gathers in memory before a thread is asked to write it.
const BATCH_BYTES: usize = 256 << 10;

pub struct Capture<'a> {
    shared: &'a Shared,
    job: &'a Job,
    stream: Stream,
    secrets: Secrets,
    /// What is not yet on its way to the file.
    held: Vec<u8>,
    /// How much of `held` has been shown.
    shown: usize,
    /// How much came before `held`.
    written: u64,
    writing: Option<JoinHandle<io::Result<File>>>,
}

impl<'a> Capture<'a> {
    pub fn new(shared: &'a Shared, job: &'a Job, stream: Stream) -> Self {
        let secrets = Secrets::of(&job.site.secrets);
        Self { shared, job, stream, secrets, held: Vec::new(), shown: 0, written: 0, writing: None }
    }

    /// Reads until something goes wrong. Cancelling it loses nothing.
    pub async fn follow(&mut self, pipe: &mut pipe::Receiver) -> io::Error {
        loop {
            if let Err(error) = self.read(pipe).await {
                return error;
            }
        }
    }

    async fn read(&mut self, pipe: &mut pipe::Receiver) -> io::Result<()> {
        pipe.readable().await?;
        self.held.reserve(READ_BYTES.min(self.held.len() + 1000));
        let bytes = pipe.read_buf(&mut self.held).await?;
        if bytes == 0 {
            return std::future::pending().await;
        }
        self.take_in().await
    }

    /// Adds text that came by another way than a pipe.
    pub async fn append(&mut self, text: &str) -> io::Result<()> {
        self.held.extend(text.as_bytes());
        self.take_in().await
    }

    async fn take_in(&mut self) -> io::Result<()> {
        let sure = self.secrets.hide(&mut self.held, self.shown);
        self.show(whole_characters(&self.held[..sure]))?;
        if self.shown >= BATCH_BYTES {
            self.write(false).await?;
        }
        if self.held.len() > limit::INLINE_BYTES {
            // In a flood the pipe is always ready, and the runtime has other work.
            yield_now().await;
        }
        Ok(())
    }

    /// Takes what is still in the pipe, once nothing can add to it.
    pub fn drain(&mut self, pipe: &pipe::Receiver) -> io::Result<()> {
        let start = self.held.len();
        let waiting = rustix::io::ioctl_fionread(pipe)? as usize;
        if waiting > 0 {
            self.held.resize(start + waiting, 0);
            let bytes = rustix::io::read(pipe, &mut self.held[start..])?;
            self.held.truncate(start + bytes);
        }
        self.show_rest()
    }

    /// Call it when no more will come.
    pub fn show_rest(&mut self) -> io::Result<()> {
        self.secrets.hide(&mut self.held, self.shown);
        self.show(self.held.len())
    }

    fn show(&mut self, end: usize) -> io::Result<()> {
        if self.written + self.held.len() as u64 > limit::OUTPUT_BYTES {
            self.held.truncate((limit::OUTPUT_BYTES - self.written) as usize);
            self.shown = self.held.len();
            let limit = limit::OUTPUT_BYTES >> 30;
            return Err(io::Error::other(format!("its output is past the limit of {limit} GiB")));
        }
        if end > self.shown {
            let text = String::from_utf8_lossy(&self.held[self.shown..end]);
            self.shared.listener.output(self.job.id, self.stream, &self.readable(&text));
            self.shown = end;
        }
        Ok(())
    }

    /// Waits for the last batch to be written, and starts on the next.
    async fn write(&mut self, is_last: bool) -> io::Result<()> {
        let file = self.finish_writing().await?;
        let rest = self.held.split_off(std::mem::take(&mut self.shown));
        let batch = std::mem::replace(&mut self.held, rest);
        self.written += batch.len() as u64;
        let path = self.file().under(&self.shared.launcher.root);
        self.writing = Some(spawn_blocking(move || write_batch(file, &path, &batch, is_last)));
        Ok(())
    }

    async fn finish_writing(&mut self) -> io::Result<Option<File>> {
        let Some(writing) = &mut self.writing else { return Ok(None) };
        let file = writing.await;
        self.writing = None;
        let file = file?.map_err(cannot(&format!("write {}", self.file())));
        file.map(Some).map_err(|error| self.shared.launcher.disk.note(error))
    }

    pub async fn finish(mut self) -> io::Result<Captured> {
        if self.written == 0
            && let Ok(text) = str::from_utf8(&self.held).map(|text| self.readable(text))
            && text.len() <= limit::INLINE_BYTES
        {
            return Ok(Captured::Inline(text.into()));
        }
        self.shown = self.held.len();
        self.write(true).await?;
        let file = self.finish_writing().await?.ok_or(io::ErrorKind::NotFound)?;
        Ok(Captured::Spilled { file: self.file(), bytes: file.metadata()?.len() })
    }

    fn readable<'t>(&self, text: &'t str) -> Cow<'t, str> {
        match (self.stream, &self.job.work) {
            (Stream::Stderr, Work::Code { code, .. }) => shell::name_file(text, code),
            _ => text.into(),
        }
    }

    fn file(&self) -> GardenPath {
        let id = self.job.id;
        match self.stream {
            Stream::Stdout => self.job.entity.file(&format!("{}/{id}.md", folder::REPLIES)),
            Stream::Stderr => {
                GardenPath::new(&format!("{}/{}/{id}", folder::PRIVATE, folder::STDERR))
            }
        }
    }
}

/// Keeps a text as a step's output, without showing it to the listener.
pub async fn hold(shared: &Shared, job: &Job, text: &str) -> io::Result<Captured> {
    Capture { held: text.into(), ..Capture::new(shared, job, Stream::Stdout) }.finish().await
}

/// Adds both streams to a finish. `drained` is how the last reads of them went.
pub async fn conclude(
    finish: Finish,
    drained: io::Result<()>,
    stdout: Capture<'_>,
    stderr: Capture<'_>,
) -> Finish {
    let finish = match drained {
        Err(error) if finish.status == 0 => Finish::failed(1, error),
        _ => finish,
    };
    match (stdout.finish().await, stderr.finish().await) {
        (Ok(stdout), Ok(stderr)) => Finish { stdout, stderr, ..finish },
        (Err(error), _) | (_, Err(error)) => Finish::failed(1, error),
    }
}

fn write_batch(file: Option<File>, path: &Path, batch: &[u8], is_last: bool) -> io::Result<File> {
    let mut file = match file {
        Some(file) => file,
        None => {
            path.parent().map(fs::create_dir_all).transpose()?;
            File::create(path)?
        }
    };
    file.write_all(batch)?;
    if is_last {
        file.sync_all()?;
        // Its folder may be new too.
        path.ancestors().skip(1).take(2).try_for_each(|folder| File::open(folder)?.sync_all())?;
    }
    Ok(file)
}

/// The length of `bytes` without a character at the end that may not have fully arrived.
fn whole_characters(bytes: &[u8]) -> usize {
    let end = &bytes[bytes.len().saturating_sub(4)..];
    bytes.len() - end.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len())
}

#[cfg(test)]
mod tests {
    use super::whole_characters;

    #[test]
    fn a_character_is_never_split() {
        let text = "aé€😀😀b€";
        for end in 0..=text.len() {
            assert_eq!(whole_characters(&text.as_bytes()[..end]), text.floor_char_boundary(end));
        }
    }
}
