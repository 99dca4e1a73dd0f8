//! What a command asks of the front end alone. No later stage sees these, as it does the options.

use clap::Args;

#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub struct Asks {
    /// Add the program's schema to the summary
    #[arg(long)]
    pub schema: bool,
}

impl Asks {
    /// The command line that gives these.
    pub fn flags(&self) -> impl Iterator<Item = &'static str> {
        self.schema.then_some("--schema").into_iter()
    }
}
