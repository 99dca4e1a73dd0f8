//! What a command asks of the front end alone. No later stage sees these, as it does the options.

use clap::Args;

#[derive(Args, Clone, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub struct Asks {
    /// Only report errors and warnings, and those of every map too if the program is its package's entry
    #[arg(long)]
    pub check: bool,
    /// Check every map, whatever the program
    #[arg(long)]
    pub maps: bool,
    /// Check no map
    #[arg(long)]
    pub no_maps: bool,
    /// Add the program's schema to the summary
    #[arg(long)]
    pub schema: bool,
    /// Add to the summary how the modules and states are coupled
    #[arg(long)]
    pub coupling: bool,
}

impl Asks {
    /// The command line that gives these.
    pub fn flags(&self) -> impl Iterator<Item = &'static str> {
        let flags = [
            (self.check, "--check"),
            (self.maps, "--maps"),
            (self.no_maps, "--no-maps"),
            (self.schema, "--schema"),
            (self.coupling, "--coupling"),
        ];
        flags.into_iter().filter_map(|(on, flag)| on.then_some(flag))
    }
}
