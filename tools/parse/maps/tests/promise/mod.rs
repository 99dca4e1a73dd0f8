//! What holds for any bytes. The fuzzer shares this.

use fence_maps::{Item, Kind, Layout};

const LAYOUT: &str = "record Row\none key string\none n int\none x float\none on bool\none name Key\ntext rows\none at record 1\n\
    list kids record 0\nlist tags string\none use fn 0\nrecord Spot\none n int\nlist x float\n\
    functions fn(int)\nfn chop 7\nint TWO 2\nint Mood.Calm 0\nfloat HALF 0.5\nfloat LATE ?";

/// The bytes give located faults, or items that a game can take by the layout alone. True for the second.
pub fn holds(file: &[u8]) -> bool {
    let layout = Layout::parse(LAYOUT).unwrap();
    let table = match fence_maps::read(&layout, "lake", file, &mut |_| {}) {
        Ok(table) => table,
        Err(faults) => {
            assert!(faults[0].line > 0 && faults[0].col > 0, "{faults:?}");
            return false;
        }
    };
    let items = &mut table.items.into_iter();
    for _ in 0..int(items) {
        assert!(matches!(items.next(), Some(Item::Text(Some(_)))));
        take(&layout, Kind::Record(0), items);
    }
    assert_eq!(items.next(), None);
    true
}

fn int(items: &mut dyn Iterator<Item = Item>) -> i32 {
    let Some(Item::Int(number)) = items.next() else { panic!("wanted an int") };
    number
}

fn take(layout: &Layout, kind: Kind, items: &mut dyn Iterator<Item = Item>) {
    match kind {
        Kind::Int | Kind::Bool => _ = int(items),
        Kind::Function(_) => assert!(matches!(int(items), -1 | 7)),
        Kind::Float => assert!(matches!(items.next(), Some(Item::Float(_)))),
        Kind::Text | Kind::Key => assert!(matches!(items.next(), Some(Item::Text(_)))),
        Kind::Record(number) => {
            for _ in 0..int(items) {
                let field = &layout.records[number].fields[int(items) as usize];
                (0..if field.is_list { int(items) } else { 1 }).for_each(|_| take(layout, field.kind, items));
            }
        }
    }
}
