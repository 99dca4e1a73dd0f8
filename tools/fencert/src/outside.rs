//! The account of memory outside the heap that the fence counts as held.

use fence_abi::{DECLARED, Site};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::context;
use crate::global::Global;
use crate::heap::Amount;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Use {
    /// The entity stores.
    Entities,
    /// `bytes(n)`.
    Raw,
    /// Loaded files. Each is one block.
    Images,
    Fonts,
    Sounds,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Account {
    pub site: *const Site,
    pub what: Use,
    /// `Context::stamp` as it was then.
    pub stamp: u64,
}

/// One block's entry, which [`refund`] undoes.
pub struct Charge {
    account: Account,
    bytes: usize,
}

struct Ledger {
    accounts: FxHashMap<Account, Amount>,
    totals: Totals,
}

#[derive(Clone, Copy)]
pub struct Totals {
    pub held_bytes: usize,
    pub declared_bytes: usize,
    pub blocks_ever: usize,
}

static LEDGER: Global<Ledger> = Global::new(Ledger {
    accounts: FxHashMap::with_hasher(FxBuildHasher),
    totals: Totals { held_bytes: 0, declared_bytes: 0, blocks_ever: 0 },
});

impl Totals {
    fn bytes_for(&mut self, account: Account) -> &mut usize {
        if account.stamp & DECLARED != 0 { &mut self.declared_bytes } else { &mut self.held_bytes }
    }
}

/// Counts a block against `site`: as declared if `@alloc_ok` code is running, else as held.
pub fn charge(site: &'static Site, bytes: usize, what: Use) -> Charge {
    let account = Account { site, what, stamp: context::with(|context| context.stamp) };
    LEDGER.with(|ledger| {
        *ledger.accounts.entry(account).or_default() += Amount { bytes, blocks: 1 };
        *ledger.totals.bytes_for(account) += bytes;
        ledger.totals.blocks_ever += 1;
    });
    Charge { account, bytes }
}

pub fn refund(Charge { account, bytes }: Charge) {
    LEDGER.with(|ledger| {
        let amount = ledger.accounts.entry(account).or_default();
        (amount.bytes, amount.blocks) = (amount.bytes - bytes, amount.blocks - 1);
        *ledger.totals.bytes_for(account) -= bytes;
    });
}

#[inline]
pub fn totals() -> Totals {
    LEDGER.with(|ledger| ledger.totals)
}

pub fn each_account(mut visit: impl FnMut(Account, Amount)) {
    LEDGER.with(|ledger| ledger.accounts.iter().for_each(|(&account, &amount)| visit(account, amount)));
}
