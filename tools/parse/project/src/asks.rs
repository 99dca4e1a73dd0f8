//! What a command asks of the front end alone. No later stage sees these, as it does the options.

use clap::Args;

#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub struct Asks {
    /// Make `Build.schema_hash()` 0
    #[arg(long)]
    pub release: bool,
    /// Add the program's schema to the summary
    #[arg(long)]
    pub schema: bool,
}

impl Asks {
    /// The command line that gives these.
    pub fn flags(&self) -> impl Iterator<Item = &'static str> {
        let Self { release, schema } = *self;
        [(release, "--release"), (schema, "--schema")].into_iter().filter_map(|(on, flag)| on.then_some(flag))
    }
}
