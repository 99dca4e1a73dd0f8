//! The accounts of memory outside the heap that the fence counts as held.

use fence_abi::{DECLARED, Site};
use rustc_hash::{FxBuildHasher, FxHashMap};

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
    /// What a program has a handle of. Each is one block.
    Sockets,
    Requests,
    Children,
    Counters,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Account {
    pub site: *const Site,
    pub what: Use,
    /// `Context::stamp` as it was then.
    pub stamp: u64,
}

/// One block's entry, which [`Accounts::refund`] undoes.
pub struct Charge {
    account: Account,
    bytes: usize,
}

pub struct Accounts {
    pub amounts: FxHashMap<Account, Amount>,
    pub totals: Totals,
}

#[derive(Clone, Copy)]
pub struct Totals {
    pub held_bytes: usize,
    pub declared_bytes: usize,
    pub blocks_ever: usize,
}

impl Totals {
    fn bytes_for(&mut self, account: Account) -> &mut usize {
        if account.stamp & DECLARED != 0 { &mut self.declared_bytes } else { &mut self.held_bytes }
    }
}

impl Accounts {
    pub(crate) const fn new() -> Self {
        Self {
            amounts: FxHashMap::with_hasher(FxBuildHasher),
            totals: Totals { held_bytes: 0, declared_bytes: 0, blocks_ever: 0 },
        }
    }

    pub fn charge(&mut self, account: Account, bytes: usize) -> Charge {
        *self.amounts.entry(account).or_default() += Amount { bytes, blocks: 1 };
        *self.totals.bytes_for(account) += bytes;
        self.totals.blocks_ever += 1;
        Charge { account, bytes }
    }

    pub fn resize(&mut self, charge: &mut Charge, bytes: usize) {
        let resized = self.charge(charge.account, bytes);
        self.refund(std::mem::replace(charge, resized));
    }

    pub fn refund(&mut self, Charge { account, bytes }: Charge) {
        let amount = self.amounts.entry(account).or_default();
        (amount.bytes, amount.blocks) = (amount.bytes - bytes, amount.blocks - 1);
        *self.totals.bytes_for(account) -= bytes;
    }
}
