use std::io::Write;

use clap::Args;
use clap_complete::Shell;

use crate::cli::context::Context;
use crate::cli::render::output::Status;

#[derive(Args)]
#[command(after_help = "\
Examples:
  padq completions bash > ~/.local/share/bash-completion/completions/padq
  padq completions fish > ~/.config/fish/completions/padq.fish")]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(self, context: &mut Context) -> Status {
        // The generator panics if it cannot write, which a closed pipe must not cause.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::cli::command(), "padq", &mut script);
        context.out.write_all(&script)?;
        Ok(0)
    }
}
