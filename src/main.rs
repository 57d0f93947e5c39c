//! The `padq` command.

fn main() -> std::process::ExitCode {
    padq::cli::main()
}
