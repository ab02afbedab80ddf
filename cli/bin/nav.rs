fn main() -> std::process::ExitCode {
    nav_cli::main()
}
