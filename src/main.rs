use std::process::ExitCode;

fn main() -> ExitCode {
    let mut args = std::env::args_os().skip(1);
    if args.next().is_some_and(|command| command == "keep") {
        return promptran::process::keep(args);
    }
    ExitCode::SUCCESS
}
