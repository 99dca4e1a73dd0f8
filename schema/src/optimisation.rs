//! The names of the rewrites and facts that make code faster, and which builds use each.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::options::{Options, Place};

/// No program can tell whether one of these is used, so `--without` can bisect a miscompilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Optimisation {
    All,
    LateClosures,
    Owning,
    Barriers,
    Caps,
    LoneStates,
    Nulls,
    Streams,
    Recycling,
    Recursion,
    Filters,
    Chains,
    ClosureCode,
    EarlyLoads,
    AliasClasses,
    RolledLoops,
    SizeLimit,
    Workers,
    LatePolls,
    Sifting,
    DenseQueries,
    GrowingText,
    Inlining,
    PackedKeys,
    Stretches,
    Screening,
    LateStrings,
    InlineRecords,
    ConstantTables,
    SharedLookups,
    SparseQueries,
    Literals,
    Leaves,
    Rewinds,
    SteadyCalls,
}

impl Optimisation {
    /// As `--without` takes it.
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
    }

    /// Whether it counts on what a function's callees do, and so suits none that leads to a call through a cell.
    pub fn knows_callees(self) -> bool {
        use Optimisation::*;
        matches!(self, Streams | Recursion | Leaves | PackedKeys | SharedLookups | Stretches | Screening | SteadyCalls)
    }
}

impl Options {
    /// Whether LLVM leaves the code as it is written.
    pub fn is_unoptimised(&self) -> bool {
        self.debug && !self.release
    }

    /// Whether `fence dev` may swap one function and leave the others.
    pub fn swaps_singly(&self) -> bool {
        self.dev && !self.sealed
    }

    /// Whether code is written for speed.
    pub fn optimises(&self) -> bool {
        !self.is_unoptimised() && !self.swaps_singly()
    }

    pub fn uses(&self, optimisation: Optimisation) -> bool {
        use Optimisation::*;
        let suits_build = match optimisation {
            All | LateClosures | Owning | Barriers | Caps | LoneStates | SparseQueries => true,
            // These hang on no other function of the user's, so a swap under `fence dev` leaves them true.
            AliasClasses | SizeLimit | Chains | RolledLoops | LatePolls | Inlining => !self.is_unoptimised(),
            ClosureCode | EarlyLoads | Rewinds => self.optimises(),
            // These write some instructions twice or not at all, which coverage would count wrongly.
            Sifting | DenseQueries => !self.is_unoptimised() && !self.coverage,
            Recursion | Leaves | Filters | Stretches | Screening | PackedKeys | SharedLookups => {
                self.optimises() && !self.coverage
            }
            // Without it a loop of appends is quadratic. Under `fence dev` each call of the user's code settles the string.
            GrowingText => self.place == Place::Auto,
            Streams | SteadyCalls => self.optimises() && !self.coverage && self.place == Place::Auto,
            // These are about objects too, which sealed code shares with the builds before and after it.
            Nulls | Recycling | LateStrings => {
                self.optimises() && !self.dev && !self.coverage && self.place == Place::Auto
            }
            // A debugger shows a slice as its references, and can change a table or a string.
            InlineRecords | ConstantTables | Literals => self.uses(Nulls) && !self.debug,
            // A function may be swapped for any other, and lines are counted on one thread.
            Workers => !self.dev && !self.coverage && !self.is_wasm(),
        };
        suits_build && !self.without.iter().any(|&off| off == optimisation || off == All)
    }
}
