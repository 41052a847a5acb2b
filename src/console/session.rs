//! The loop that turns keys, signals, news and answers into messages, and paints.

use std::env;
use std::time::Duration;

use crossterm::event::{Event as TerminalEvent, EventStream, KeyEventKind};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::layout::Size;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, sleep_until};

use super::message::{Command, Input, Message};
use super::state::State;
use super::terminal::Screen;
use super::theme::Theme;
use super::update::update;
use super::view::view;
use super::{Options, errand};
use crate::client::{Client, Events};
use crate::protocol::Event;

const BETWEEN_PULLS: Duration = Duration::from_millis(33);

/// Returns when the user quits, a signal says to, or the runtime is gone.
pub async fn run(client: Client, mut events: Events, options: Options) -> anyhow::Result<()> {
    let colour = env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let theme = if colour { Theme::chosen(options.theme.as_deref())? } else { Theme::colourless() };
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut screen = Screen::open()?;
    let mut inputs = EventStream::new();
    let mut state = State::new(options, theme, colour, TimeZone::system());
    let mut errands = FuturesUnordered::new();
    let (mut next_pull, mut painted) = (Instant::now(), Instant::now());

    let mut message = Message::Resized(screen.size()?);
    loop {
        let shows = message.shows();
        for command in update(&mut state, message, Timestamp::now()) {
            match command {
                Command::Ask(wanted) => errands.push(errand::start(&client, wanted)),
                Command::Bell => screen.bell()?,
                Command::Suspend => {
                    screen.suspend()?;
                    let resized = Message::Resized(screen.size()?);
                    errands.push(async { resized }.boxed_local());
                }
                Command::Quit => return Ok(()),
            }
        }
        if shows {
            screen.draw(|frame| view(&state, frame.buffer_mut()))?;
            painted = Instant::now();
        }
        let tick = state.next_tick();
        message = tokio::select! {
            biased;
            _ = terminate.recv() => return Ok(()),
            _ = hangup.recv() => return Ok(()),
            _ = interrupt.recv() => return Ok(()),
            Some(answer) = errands.next() => answer,
            input = inputs.next() => match input {
                Some(input) => from_terminal(input?),
                None => return Ok(()),
            },
            () = sleep_until(next_pull), if state.pulls.wanted() => {
                next_pull = Instant::now() + BETWEEN_PULLS;
                Message::PullDue
            }
            () = sleep_until(painted + tick.unwrap_or_default()), if tick.is_some() => Message::Tick,
            event = events.next() => match event {
                Some(Event::Output { .. }) => Message::Printed,
                Some(_) => Message::Changed,
                None => return Ok(()),
            },
        };
    }
}

fn from_terminal(event: TerminalEvent) -> Message {
    match event {
        TerminalEvent::Key(key) if key.kind != KeyEventKind::Release => {
            Message::Input(Input::Key(key))
        }
        TerminalEvent::Paste(text) => Message::Input(Input::Paste(text)),
        TerminalEvent::Resize(width, height) => Message::Resized(Size { width, height }),
        _ => Message::Tick,
    }
}
