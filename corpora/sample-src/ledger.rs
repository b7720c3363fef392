//! Balances from a list of entries. It uses nothing of the standard library, so all its IR is its own.
#![no_std]

#[derive(Clone, Copy)]
pub enum Entry {
    Deposit(u32),
    Withdrawal(u32),
    Interest { per_mille: u16 },
}

pub enum Refusal {
    Overdrawn { by: u64 },
    Usury,
}

pub fn apply(balance: u64, entry: Entry) -> Result<u64, Refusal> {
    match entry {
        Entry::Deposit(amount) => Ok(balance + amount as u64),
        Entry::Withdrawal(amount) if amount as u64 > balance => Err(Refusal::Overdrawn { by: amount as u64 - balance }),
        Entry::Withdrawal(amount) => Ok(balance - amount as u64),
        Entry::Interest { per_mille: 200.. } => Err(Refusal::Usury),
        Entry::Interest { per_mille } => Ok(balance + balance * per_mille as u64 / 1000),
    }
}

/// The final balance. A refused entry costs a fee.
pub fn settle(balance: u64, entries: &[Entry]) -> u64 {
    let [entry, rest @ ..] = entries else { return balance };
    let next = match apply(balance, *entry) {
        Ok(next) => next,
        Err(Refusal::Overdrawn { by }) if by < balance => balance - by / 8,
        Err(_) => balance / 2,
    };
    settle(next, rest)
}

pub fn add_daily(mut totals: &mut [u32], mut amounts: &[u32], fee: u32) {
    while let ([total, later_totals @ ..], [amount, later_amounts @ ..]) = (totals, amounts) {
        *total += if *amount > fee { *amount - fee } else { 0 };
        (totals, amounts) = (later_totals, later_amounts);
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ledger_demo() -> u32 {
    use Entry::{Deposit, Interest, Withdrawal};
    let entries = [Deposit(900), Interest { per_mille: 45 }, Withdrawal(1200), Interest { per_mille: 999 }, Withdrawal(70)];
    let mut totals = [3; 256];
    add_daily(&mut totals, &[40; 256], 15);
    settle(100, &entries) as u32 + totals[200]
}
