fn main() -> std::process::ExitCode {
    nav_cli::instinct_flow::main()
}
