use std::io::Write;

use clap::{Args, Command};
use clap_complete::Shell;

use crate::cli::context::Context;
use crate::cli::exit::Exit;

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
    pub fn run(self, context: &mut Context, mut padq: Command) -> Exit {
        // The generator panics if it cannot write, which a closed pipe must not cause.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut padq, "padq", &mut script);
        context.out.write_all(&script)?;
        Ok(0)
    }
}
