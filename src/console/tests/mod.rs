//! Drives `update` and `view` against a made-up runtime, whose answers the test can hold back.

mod agents;
mod behaviour;
mod cluster;
mod debugging;
mod garden;
mod reading;
mod screens;
mod timeline;

use std::mem;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use jiff::tz::TimeZone;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::layout::{Position, Size};
use tokio::sync::mpsc;
use unicode_width::UnicodeWidthStr;

use super::message::{Command, Errand, Input, Message};
use super::state::State;
use super::theme::Theme;
use super::{Options, errand, update, view};
use crate::client::Client;
use crate::protocol::Envelope;
use garden::Garden;

struct Bench {
    state: State,
    garden: Garden,
    client: Client,
    requests: mpsc::UnboundedReceiver<Envelope>,
    errands: Vec<LocalBoxFuture<'static, Message>>,
    notified: Vec<String>,
    /// Those that need a terminal or another process.
    commands: Vec<Command>,
    quit: bool,
}

impl Bench {
    fn new(garden: Garden) -> Self {
        let (sender, requests) = mpsc::unbounded_channel();
        let options = Options { attached: false, theme: None, greeting: None };
        let state = State::new(options, Theme::load("dark", None).unwrap(), true, TimeZone::UTC);
        let client = Client::new(sender);
        let mut bench = Self {
            state,
            garden,
            client,
            requests,
            errands: Vec::new(),
            notified: Vec::new(),
            commands: Vec::new(),
            quit: false,
        };
        bench.resize(80, 24).settle();
        bench
    }

    fn handle(&mut self, message: Message) -> &mut Self {
        for command in update::update(&mut self.state, message, self.garden.now) {
            match command {
                Command::Ask(Errand::Run(..)) => self.commands.push(command),
                Command::Ask(wanted) => self.errands.push(errand::start(&self.client, wanted)),
                Command::Notify(text) => self.notified.push(text),
                Command::Quit => self.quit = true,
                other => self.commands.push(other),
            }
        }
        self
    }

    fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.handle(Message::Resized(Size { width, height }))
    }

    /// Keys as a terminal sends them, with no answer from the runtime between them.
    fn burst(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            let key = match key {
                '\r' => KeyCode::Enter.into(),
                '↑' => KeyCode::Up.into(),
                '↓' => KeyCode::Down.into(),
                '⌫' => KeyCode::Backspace.into(),
                '\t' => KeyCode::Tab.into(),
                '\x1b' => KeyCode::Esc.into(),
                '\x01'..='\x1a' => {
                    KeyEvent::new(KeyCode::Char((key as u8 + 96).into()), KeyModifiers::CONTROL)
                }
                _ => KeyCode::Char(key).into(),
            };
            self.handle(Message::Input(Input::Key(key)));
        }
        self
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.burst(keys).settle()
    }

    /// On the first place where the screen shows `text`.
    #[track_caller]
    fn click(&mut self, text: &str) -> &mut Self {
        let at = self.place_of(text);
        self.handle(Message::Input(Input::Click(at))).settle()
    }

    #[track_caller]
    fn place_of(&self, text: &str) -> Position {
        let screen = self.screen();
        let found = screen
            .lines()
            .zip(0..)
            .find_map(|(line, y)| Some(Position::new(line[1..line.find(text)?].width() as u16, y)));
        found.unwrap_or_else(|| panic!("no {text:?} in\n{screen}"))
    }

    fn copied(&mut self) -> String {
        match self.press("y").commands.pop() {
            Some(Command::Copy(text)) => text,
            other => panic!("{other:?} in\n{}", self.screen()),
        }
    }

    fn change(&mut self, change: impl FnOnce(&mut Garden)) -> &mut Self {
        change(&mut self.garden);
        self.handle(Message::Changed).settle()
    }

    /// Answers requests until the console has no more.
    fn settle(&mut self) -> &mut Self {
        for _ in 0..1000 {
            if self.state.pulls.wanted() {
                self.handle(Message::PullDue);
            }
            if self.state.inbox.picked.is_some() {
                self.garden.now += self.state.next_tick().unwrap();
                self.handle(Message::Tick);
                continue;
            }
            if self.errands.is_empty() {
                return self;
            }
            while let Ok(Envelope { request, respond }) = self.requests.try_recv() {
                respond.send(self.garden.answer(request)).ok();
            }
            for mut errand in mem::take(&mut self.errands) {
                match (&mut errand).now_or_never() {
                    Some(message) => _ = self.handle(message),
                    None => self.errands.push(errand),
                }
            }
        }
        panic!("the console never comes to rest");
    }

    fn backend(&self) -> TestBackend {
        let Size { width, height } = self.state.size;
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| view::view(&self.state, frame.buffer_mut())).unwrap();
        terminal.backend().clone()
    }

    fn screen(&self) -> String {
        self.backend().to_string()
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        assert!(self.screen().contains(text), "no {text:?} in\n{}", self.screen());
        self
    }

    #[track_caller]
    fn hides(&mut self, text: &str) -> &mut Self {
        assert!(!self.screen().contains(text), "{text:?} in\n{}", self.screen());
        self
    }
}
