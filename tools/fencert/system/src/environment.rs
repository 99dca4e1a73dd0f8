//! The variables that a run takes its settings from.

use std::str::FromStr;

use crate::{c, stop};

/// A variable of the environment that is set to something.
pub fn variable(name: &str) -> Option<std::ffi::OsString> {
    c::variable(name).filter(|value| !value.is_empty())
}

/// Even if it is set to nothing.
pub fn has_variable(name: &str) -> bool {
    c::variable(name).is_some()
}

/// A variable that holds a number. Anything else there ends the run, since a guess could turn a check off.
pub fn number<T: FromStr>(name: &str) -> Option<T> {
    let value = variable(name)?;
    let parsed = value.to_str().and_then(|text| text.trim().parse().ok());
    parsed
        .or_else(|| stop::fail(format_args!("{name} is `{}`, which is not a number that it can take", value.display())))
}

/// A variable that turns something off with 0, and on with anything else.
pub fn switch(name: &str, default: bool) -> bool {
    variable(name).map_or(default, |value| value != "0")
}
