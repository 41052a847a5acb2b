fn main() -> std::process::ExitCode {
    promptran::main()
}
