//! The `garden` binary in a pseudo-terminal, and the screen that a person would see.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::num::NonZero;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use regex::Regex;
use rustix::process::{Pid, Signal, kill_process};

use unicode_width::UnicodeWidthStr;

use crate::support::{BINARY, Garden, PATIENCE};

pub struct Console {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    seen: Arc<Mutex<Seen>>,
    /// The line settings from before the console started.
    settings: String,
}

struct Seen {
    terminal: vt100::Parser,
    bytes: Vec<u8>,
    closed: bool,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

fn cells(count: u16) -> NonZero<u16> {
    NonZero::new(count).unwrap()
}

impl Console {
    /// Opens it at 80x24, and waits until it has drawn the garden.
    pub fn open(garden: &Garden, args: &[&str]) -> Self {
        Self::open_with(garden, &[&[BINARY], args].concat(), &[])
    }

    pub fn open_with(garden: &Garden, command: &[&str], variables: &[(&str, &str)]) -> Self {
        let mut console = Self::spawn(garden, command, variables);
        console.until("the garden", |console| console.wrote("Hopper") || console.wrote("Next"));
        console.until("its details", |console| !console.screen().contents().contains("wait here"));
        console
    }

    /// Without waiting for anything.
    pub fn spawn(garden: &Garden, command: &[&str], variables: &[(&str, &str)]) -> Self {
        let pair = native_pty_system().openpty(size(80, 24)).unwrap();
        let settings = format!("{:?}", pair.master.get_termios());
        let mut command = CommandBuilder::from_argv(command.iter().map(Into::into).collect());
        command.cwd(&garden.root);
        command.env_clear();
        garden.environment().into_iter().for_each(|(name, value)| command.env(name, value));
        variables.iter().for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();

        let terminal = vt100::Parser::new(cells(24), cells(80), 0);
        let seen = Arc::new(Mutex::new(Seen { terminal, bytes: Vec::new(), closed: false }));
        let (mut reader, shared) = (pair.master.try_clone_reader().unwrap(), seen.clone());
        thread::spawn(move || {
            let mut chunk = [0; 1 << 16];
            while let Ok(len @ 1..) = reader.read(&mut chunk) {
                let mut seen = shared.lock().unwrap();
                seen.terminal.process(&chunk[..len]);
                seen.bytes.extend(&chunk[..len]);
            }
            shared.lock().unwrap().closed = true;
        });
        let keyboard = pair.master.take_writer().unwrap();
        Self { child, master: pair.master, keyboard, seen, settings }
    }

    /// All in one write.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn paste(&mut self, text: &str) -> &mut Self {
        assert!(self.screen().bracketed_paste());
        self.press(&format!("\x1b[200~{text}\x1b[201~"))
    }

    /// On the first place where the screen shows `text`.
    #[track_caller]
    pub fn click(&mut self, text: &str) -> &mut Self {
        let (column, row) = self.place_of(text);
        let at = format!("\x1b[<0;{};{}", column + 1, row + 1);
        self.press(&format!("{at}M{at}m"))
    }

    #[track_caller]
    pub fn place_of(&mut self, text: &str) -> (usize, usize) {
        let screen = self.shows(text).screen();
        let mut rows = screen.rows(0, screen.size().1.get()).enumerate();
        rows.find_map(|(row, line)| Some((line[..line.find(text)?].width(), row))).unwrap()
    }

    pub fn resize(&mut self, cols: u16, rows: u16) -> &mut Self {
        self.seen.lock().unwrap().terminal.screen_mut().set_size(cells(rows), cells(cols));
        self.master.resize(size(cols, rows)).unwrap();
        self
    }

    pub fn signal(&mut self, signal: Signal) -> &mut Self {
        let pid = Pid::from_raw(self.child.process_id().unwrap().cast_signed()).unwrap();
        kill_process(pid, signal).unwrap();
        self
    }

    pub fn screen(&self) -> vt100::Screen {
        self.seen.lock().unwrap().terminal.screen().clone()
    }

    /// Each private mode that it has switched, and whether that is on now.
    pub fn modes(&self) -> BTreeMap<String, bool> {
        let sent = String::from_utf8_lossy(&self.seen.lock().unwrap().bytes).into_owned();
        let switch = Regex::new(r"\x1b\[\?(\d+)([hl])").unwrap();
        switch.captures_iter(&sent).map(|it| (it[1].to_owned(), &it[2] == "h")).collect()
    }

    /// Whether this was ever sent to the terminal.
    pub fn wrote(&self, text: &str) -> bool {
        String::from_utf8_lossy(&self.seen.lock().unwrap().bytes).contains(text)
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) -> &mut Self {
        let began = Instant::now();
        loop {
            let closed = self.seen.lock().unwrap().closed;
            if holds(self) {
                return self;
            }
            let hope = !closed && began.elapsed() < PATIENCE;
            assert!(hope, "never saw {what:?}:\n{}", self.screen().contents());
            thread::sleep(Duration::from_millis(5));
        }
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        self.until(text, |console| console.screen().contents().contains(text))
    }

    /// It ends well, and leaves the terminal as it found it.
    #[track_caller]
    pub fn ends(&mut self) {
        self.ends_with(0);
    }

    #[track_caller]
    pub fn ends_with(&mut self, status: u32) {
        self.until("its end", |console| console.seen.lock().unwrap().closed);
        let screen = self.screen();
        assert_eq!(self.child.wait().unwrap().exit_code(), status, "{}", screen.contents());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        assert!(!screen.alternate_screen() && !screen.bracketed_paste() && !screen.hide_cursor());
        assert_eq!(format!("{:?}", self.master.get_termios()), self.settings);
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            self.signal(Signal::KILL).child.wait().ok();
        }
    }
}
