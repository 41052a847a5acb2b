//! Cuts bytes into lines of a bounded length.

use std::io;

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;

use crate::model::limit;

/// Room for the longest message, and for its escapes.
const LINE_BYTES: usize = 2 * limit::MESSAGE_BYTES;
pub const READ_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Splitter {
    partial: Vec<u8>,
}

impl Splitter {
    /// The lines that these bytes complete. A line that is too long loses its end.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<String> {
        let mut lines = Vec::new();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.partial.extend(&piece[..piece.len().min(LINE_BYTES - self.partial.len())]);
            if piece.ends_with(b"\n") {
                lines.extend(self.take());
            }
        }
        lines
    }

    fn take(&mut self) -> Option<String> {
        let line = std::mem::take(&mut self.partial);
        (!line.is_empty()).then(|| String::from_utf8_lossy(line.trim_ascii_end()).into())
    }
}

pub struct Lines {
    pipe: pipe::Receiver,
    splitter: Splitter,
    buffer: Vec<u8>,
}

impl Lines {
    pub fn new(pipe: pipe::Receiver) -> Self {
        Self { pipe, splitter: Splitter::default(), buffer: vec![0; READ_BYTES] }
    }

    /// Waits for ever once the pipe is closed. Cancelling it loses nothing.
    pub async fn next(&mut self) -> io::Result<Vec<String>> {
        match self.pipe.read(&mut self.buffer).await? {
            0 => std::future::pending().await,
            bytes => Ok(self.splitter.push(&self.buffer[..bytes])),
        }
    }

    /// What is left, once nothing can add to it.
    pub fn rest(mut self) -> io::Result<Vec<String>> {
        self.buffer.resize(rustix::io::ioctl_fionread(&self.pipe)? as usize, 0);
        let bytes = rustix::io::read(&self.pipe, &mut self.buffer[..])?;
        let mut lines = self.splitter.push(&self.buffer[..bytes]);
        lines.extend(self.splitter.take());
        Ok(lines)
    }
}

#[cfg(test)]
mod tests {
    use super::{LINE_BYTES, Splitter};

    #[test]
    fn lines_do_not_depend_on_how_the_bytes_arrive() {
        let bytes = "é€\r\n\n😀\nrest".as_bytes();
        for size in 1..=bytes.len() {
            let mut splitter = Splitter::default();
            let lines: Vec<_> = bytes.chunks(size).flat_map(|chunk| splitter.push(chunk)).collect();
            assert_eq!(lines, ["é€", "", "😀"]);
        }
    }

    #[test]
    fn a_huge_line_is_cut_and_the_next_is_whole() {
        let mut splitter = Splitter::default();
        assert!(splitter.push(&vec![b'x'; LINE_BYTES + 9]).is_empty());
        let lines = splitter.push(b"xx\nnext\n");
        assert_eq!((lines[0].len(), lines[1].as_str()), (LINE_BYTES, "next"));
    }
}
