//! Counts memory outside the heap against the line that took it, so that the fence sees it as held.

use fence_abi::Site;

pub use crate::accounts::{Account, Charge, Totals, Use};
use crate::heap::Amount;
use crate::mutator;

/// Counts a block against `site`: as declared if `@alloc_ok` code is running, else as held.
pub fn charge(site: &'static Site, bytes: usize, what: Use) -> Charge {
    let account = Account { site, what, stamp: mutator().context.with(|context| context.stamp) };
    mutator().accounts.with(|accounts| accounts.charge(account, bytes))
}

pub fn resize(charge: &mut Charge, bytes: usize) {
    mutator().accounts.with(|accounts| accounts.resize(charge, bytes));
}

pub fn refund(charge: Charge) {
    mutator().accounts.with(|accounts| accounts.refund(charge));
}

#[inline]
pub fn totals() -> Totals {
    mutator().accounts.with(|accounts| accounts.totals)
}

pub fn each_account(mut visit: impl FnMut(Account, Amount)) {
    mutator().accounts.with(|accounts| accounts.amounts.iter().for_each(|(&account, &amount)| visit(account, amount)));
}
