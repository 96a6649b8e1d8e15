fn main() -> std::process::ExitCode {
    vpxm::cli::main()
}
