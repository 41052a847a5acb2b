//! Every test here goes through the real binary. They share one executable, which links once.

mod branches;
mod budgets;
mod calls;
mod commands;
mod confinement;
mod console;
mod console_pty;
mod flows;
mod gates;
mod hoppers;
mod mending;
mod orders;
mod paper;
mod people;
mod processes;
mod python;
mod recovery;
mod sample;
mod scripted;
mod shell;
mod steps;
mod support;
mod triggers;
mod webhooks;
mod worktrees;
