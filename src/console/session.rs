//! The loop that turns keys, signals, news and answers into messages, and paints.

use std::env;
use std::time::Duration;

use crossterm::event::{
    Event as TerminalEvent, EventStream, KeyEventKind, MouseButton, MouseEvent, MouseEventKind,
};
use futures_util::future::{LocalBoxFuture, ready};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::layout::{Position, Size};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, sleep_until};

use super::actions::{Keymap, Way};
use super::message::{Command, Input, Message};
use super::state::State;
use super::terminal::Screen;
use super::text::code;
use super::theme::Theme;
use super::update::update;
use super::view::view;
use super::{Options, editor, errand, sibling};
use crate::client::{Client, Events};
use crate::protocol::Event;
use crate::protocol::request::Attend;

const BETWEEN_PULLS: Duration = Duration::from_millis(33);

/// Returns when the user quits, a signal says to, or the runtime is gone.
pub async fn run(client: Client, events: Events, options: Options) -> anyhow::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let _attending = client.ask(Attend);
    tokio::select! {
        biased;
        _ = terminate.recv() => Ok(()),
        _ = hangup.recv() => Ok(()),
        ended = converse(client, events, options) => ended,
    }
}

async fn converse(client: Client, mut events: Events, options: Options) -> anyhow::Result<()> {
    let colour = env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let theme_name = options.theme.clone();
    let theme = if colour { Theme::chosen(theme_name.as_deref())? } else { Theme::colourless() };
    let mut state = State::new(options, theme, colour, TimeZone::system());
    state.keys = Keymap::users()?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut screen = Screen::open()?;
    let mut inputs = EventStream::new();
    let mut errands = FuturesUnordered::<LocalBoxFuture<Message>>::new();
    let (mut next_pull, mut painted) = (Instant::now(), Instant::now());

    let mut message = Message::Resized(screen.size()?);
    loop {
        let shows = message.shows();
        match message {
            // What a key asks for is fetched at once.
            Message::Input(_) => next_pull = Instant::now(),
            Message::Details(_) => code::warm_up(),
            _ => {}
        }
        for command in update(&mut state, message, Timestamp::now()) {
            let mut guest = None;
            match command {
                Command::Ask(wanted) => errands.push(errand::start(&client, wanted)),
                Command::Notify(text) => screen.notify(&text)?,
                Command::Copy(text) => screen.copy(&text)?,
                Command::Mouse(has_mouse) => screen.set_mouse(has_mouse)?,
                Command::Edit(document) => guest = Some(editor::edit(document).boxed_local()),
                Command::Visit(root) => {
                    let theme = theme_name.as_deref();
                    let visit = async move {
                        let visited = sibling::visit(&root, theme).await;
                        visited.map(|()| None).map_err(|why| format!("Cannot open the fork: {why}"))
                    };
                    guest = Some(visit.boxed_local());
                }
                Command::Suspend => {
                    screen.suspend()?;
                    errands.push(ready(Message::Resized(screen.size()?)).boxed_local());
                }
                Command::Quit => return Ok(()),
            }
            if let Some(guest) = guest {
                // The stream would compete for the keyboard, and a ctrl-c meanwhile is the guest's.
                drop(inputs);
                screen.lend();
                let edited = Message::Edited(guest.await);
                screen.take()?;
                (inputs, interrupt) = (EventStream::new(), signal(SignalKind::interrupt())?);
                errands.extend(
                    [edited, Message::Resized(screen.size()?)].map(|it| ready(it).boxed_local()),
                );
            }
        }
        if shows {
            screen.draw(|frame| view(&state, frame.buffer_mut()))?;
            painted = Instant::now();
        }
        let tick = state.next_tick();
        message = tokio::select! {
            biased;
            _ = interrupt.recv() => return Ok(()),
            input = inputs.next() => match input {
                Some(input) => from_terminal(input?),
                None => return Ok(()),
            },
            Some(answer) = errands.next() => answer,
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
    Message::Input(match event {
        TerminalEvent::Key(key) if key.kind != KeyEventKind::Release => Input::Key(key),
        TerminalEvent::Paste(text) => Input::Paste(text),
        TerminalEvent::Mouse(MouseEvent { kind, column, row, .. }) => {
            let at = Position::new(column, row);
            match kind {
                MouseEventKind::Down(MouseButton::Left) => Input::Click(at),
                MouseEventKind::ScrollUp => Input::Wheel(at, Way::Previous),
                MouseEventKind::ScrollDown => Input::Wheel(at, Way::Next),
                _ => return Message::Nothing,
            }
        }
        TerminalEvent::Resize(width, height) => return Message::Resized(Size { width, height }),
        _ => return Message::Nothing,
    })
}
