//! What every verifier is written with.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::ast::{Ast, FuncId};
use crate::table::{ArchivedTable, Id, Run};

pub type Broken = Cow<'static, str>;
pub type Verdict = Result<(), Broken>;

#[inline]
pub fn require(holds: bool, rule: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(rule.into()) }
}

#[inline]
pub fn row<I: Id, T: rkyv::Archive>(table: &ArchivedTable<I, T>, id: I) -> Result<&T::Archived, Broken> {
    table.get(id).ok_or("an id is past the end of its table".into())
}

#[inline]
pub fn rows<T>(table: &[T], run: Run) -> Result<&[T], Broken> {
    table.get(run.range()).ok_or("a run is past the end of its table".into())
}

/// Checks each row, and names the first that fails.
pub fn each<T>(what: &str, table: &[T], mut check: impl FnMut(usize, &T) -> Verdict) -> Verdict {
    table
        .iter()
        .enumerate()
        .try_for_each(|(index, row)| check(index, row).map_err(|rule| format!("{what} {index}: {rule}").into()))
}

/// Fewer functions than this are not worth handing to another thread.
const FUNCTIONS_A_TASK: usize = 64;

/// Checks each function, on all threads, and names the first that fails. `Room` is for `check` to work in.
pub fn each_function<Room: Default>(ast: &Ast, check: impl Fn(&mut Room, FuncId) -> Verdict + Sync) -> Verdict {
    let funcs = (0..ast.funcs.len()).into_par_iter().with_min_len(FUNCTIONS_A_TASK).map(FuncId::new);
    let verdicts = funcs.map_init(Room::default, |room, func| {
        check(room, func).map_err(|rule| format!("function `{}`: {rule}", ast.name(ast.funcs[func].symbol)).into())
    });
    verdicts.find_first(Result::is_err).unwrap_or(Ok(()))
}
