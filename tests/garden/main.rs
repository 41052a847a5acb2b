//! Every test here goes through the real binary. They share one executable, which links once.

mod branches;
mod budgets;
mod calls;
mod commands;
mod console;
mod console_pty;
mod hoppers;
mod mending;
mod paper;
mod people;
mod processes;
mod python;
mod recovery;
mod sample;
mod shell;
mod steps;
mod support;
mod triggers;
mod webhooks;
