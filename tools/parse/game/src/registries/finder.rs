//! Writes a registry's `find` function. That of a long one starts at the row that a hash table of the keys gives.

use fence_abi::keys;
use fence_project::Sources;
use fence_syntax::*;

use super::tables::Table;

/// So few keys are quicker to compare one by one.
const FEW_ROWS: usize = 8;
/// A slot is a row's number and 1, or 0, as three digits in this base. Each has 1 added, so that none ends the string.
const BASE: usize = 127;

pub fn declare(sources: &mut Sources, table: &Table, key_field: Sym) -> Decl {
    let name = table.registry.name;
    let has_given_keys = table.rows.iter().any(|row| sources.tree.field(row.fields, key_field).is_some());
    let first = match table.rows.len() {
        count if count <= FEW_ROWS || count >= BASE.pow(3) || has_given_keys => sources.quote(name.span).expr("0"),
        _ => {
            let (slots, lookup) = (slots(sources, table), sources.library_name("row_by_key"));
            let slots = ExprKind::Str(sources.symbols.intern(slots));
            let slots = sources.tree.add(Expr { kind: slots, span: name.span });
            let quote = sources.quote(name.span).with("lookup", lookup).with("rows", name).with("slots", slots);
            quote.with("base", BASE as i32).expr("$lookup($rows, $slots, $base, key)")
        }
    };
    let find = format!("{}_find", sources.text(name.sym).to_ascii_lowercase());
    let quote = sources.quote(name.span).with_name("find", &find).with_name("i", "row.index").with("first", first);
    quote.with("rows", name).with("count", table.rows.len() as i32).decl(
        "function $find(key: string) -> int {
           for $i in $first .. $count { if $rows[$i].key == key { return $i } }
           return -1
         }",
    )
}

/// An open hash table as the prelude's `row_by_key` reads it.
fn slots(sources: &Sources, table: &Table) -> Vec<u8> {
    let mut slots = vec![0; (table.rows.len() * 2).next_power_of_two()];
    for (number, row) in table.rows.iter().enumerate() {
        let words = keys::words(sources.text(row.name.sym).as_bytes(), xxhash_rust::xxh3::xxh3_64);
        let mut slot = keys::hash(words) as usize % slots.len();
        while slots[slot] != 0 {
            slot = (slot + 1) % slots.len();
        }
        slots[slot] = number + 1;
    }
    slots
        .into_iter()
        .flat_map(|row| [row % BASE, row / BASE % BASE, row / BASE / BASE].map(|digit| digit as u8 + 1))
        .collect()
}
