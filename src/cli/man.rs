//! `garden man`: one page, with a part for each command.

use std::io::{self, Write};

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::{Arguments, EXIT_STATUSES, Exit, print};

pub fn man() -> Result<Exit> {
    let mut page = Vec::new();
    render(&Arguments::command(), &mut page)?;
    print::exactly(page.as_slice())?;
    Ok(Exit::Done)
}

fn render(garden: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let whole = garden.clone().override_usage("garden [OPTIONS] [COMMAND]");
    let man = Man::new(whole).title("GARDEN").manual("promptran");
    man.render_title(page)?;
    man.render_name_section(page)?;
    man.render_synopsis_section(page)?;
    man.render_description_section(page)?;
    man.render_options_section(page)?;
    Roff::new().control("SH", ["COMMANDS"]).to_writer(page)?;
    garden.get_subcommands().try_for_each(|command| part(command, page))?;
    Roff::new().control("SH", ["EXIT STATUS"]).text([roman(EXIT_STATUSES)]).to_writer(page)
}

fn part(command: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let name = format!("garden {}", command.get_name());
    let mut command = command.clone().bin_name(name).disable_help_flag(true);
    let usage = command.render_usage().to_string();
    Roff::new().control("SS", [usage.trim_start_matches("Usage: ")]).to_writer(page)?;
    let (man, mut sections) = (Man::new(command), Vec::new());
    man.render_description_section(&mut sections)?;
    man.render_options_section(&mut sections)?;
    // Their own headings would end the part.
    let sections = String::from_utf8_lossy(&sections);
    let mut lines = sections.lines().filter(|line| !line.starts_with(".SH"));
    lines.try_for_each(|line| writeln!(page, "{line}"))
}
