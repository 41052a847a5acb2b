use std::process::ExitCode;

fn main() -> ExitCode {
    let mut args = std::env::args_os().skip(1);
    // A keeper starts with every worker, so it skips the command line and the async runtime.
    if args.next().is_some_and(|command| command == "keep") {
        return promptran::process::keep(args);
    }
    promptran::cli::main()
}
