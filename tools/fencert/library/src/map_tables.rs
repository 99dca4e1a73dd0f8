//! The natives under a `@PerMap` table. A file is read and checked whole, and the prelude then takes its items in order.

use std::vec;

use fence_maps::{Item, Layout, Table};
use fence_syntax::Symbols;
use fencert_system::global::Global;
use fencert_system::lent::Str;
use fencert_system::native;

use crate::passing;

/// The layouts that were used last, each with its text. Swapped code may bring new ones, so the oldest are dropped.
static LAYOUTS: Global<Vec<(Vec<u8>, Layout)>> = Global::new(Vec::new());
const MOST_LAYOUTS: usize = 64;

static READING: Global<Option<(vec::IntoIter<Item>, Symbols)>> = Global::new(None);

fn with_layout<R>(text: &[u8], use_it: impl FnOnce(&Layout) -> R) -> R {
    LAYOUTS.with(|layouts| {
        let index = layouts.iter().position(|(own, _)| own == text).unwrap_or_else(|| {
            let layout = Layout::parse(&String::from_utf8_lossy(text)).expect("the compiler wrote the layout");
            layouts.truncate(MOST_LAYOUTS - 1);
            layouts.insert(0, (text.into(), layout));
            0
        });
        use_it(&layouts[index].1)
    })
}

/// Reads the passing text as the file `path` of a map. Gives null, or else its first fault.
#[native]
fn fence_map_open(layout: Str, map: Str, path: Str) -> *const u8 {
    let (mut read, map) = (Err(Vec::new()), String::from_utf8_lossy(map.bytes()));
    passing::add(|file| read = with_layout(layout.bytes(), |layout| fence_maps::read(layout, &map, file, &mut |_| {})));
    match read {
        Ok(Table { items, symbols }) => {
            READING.with(|reading| *reading = Some((items.into_iter(), symbols)));
            std::ptr::null()
        }
        Err(faults) => passing::text(|out| {
            out.extend_from_slice(path.bytes());
            out.extend(format!(":{}:{}: {}", faults[0].line, faults[0].col, faults[0].message).bytes());
        }),
    }
}

#[native]
fn fence_map_close() {
    READING.with(|reading| *reading = None);
}

fn next_item<R>(use_it: impl FnOnce(Item, &Symbols) -> Option<R>) -> Option<R> {
    READING.with(|reading| reading.as_mut().and_then(|(items, symbols)| use_it(items.next()?, symbols)))
}

#[native]
fn fence_map_int() -> i32 {
    next_item(|item, _| if let Item::Int(number) = item { Some(number) } else { None }).unwrap_or(0)
}

#[native]
fn fence_map_float() -> f32 {
    next_item(|item, _| if let Item::Float(number) = item { Some(number) } else { None }).unwrap_or(0.0)
}

#[native]
fn fence_map_text() -> *const u8 {
    let text = next_item(|item, symbols| {
        let Item::Text(Some(text)) = item else { return None };
        Some(passing::text(|out| out.extend_from_slice(symbols.bytes(text))))
    });
    text.unwrap_or(std::ptr::null())
}
