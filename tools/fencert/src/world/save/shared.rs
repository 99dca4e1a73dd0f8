//! Keeps what a saved game shares with a registry or a module-level `let`.
//!
//! Such an object is saved by content like any other, with a note of where module-level data held it. If a load finds
//! the same content in that place, all the way down, it uses that object: `bag.herb == Herbs[0]` stays true, and the
//! row's function values stay. Otherwise it makes a copy, so a load never changes module-level data.

use fence_abi::TypeKind;
use rustc_hash::FxHashMap;

use super::capture::{self, Graph};
use super::format::{Link, Object, Origin, Snapshot};
use super::layout::Layout;

/// Strings are compared by content, so it does not matter which one is used.
fn has_identity(object: &Object, layout: &Layout) -> bool {
    layout.plan(object.ty).ty.kind != TypeKind::String
}

/// Gives the names that the origins refer to.
pub fn note_origins(saved: &mut Graph, layout: &Layout) -> Vec<String> {
    let objects = saved.objects.iter().zip(&saved.addresses).enumerate();
    let mut unplaced: FxHashMap<_, _> =
        objects.filter(|(_, (object, _))| has_identity(object, layout)).map(|(index, (_, &at))| (at, index)).collect();
    let mut names = Vec::new();
    for (index, (name, ..)) in layout.globals.iter().enumerate() {
        let before = unplaced.len();
        if before == 0 {
            break;
        }
        for (place, address) in capture::global(layout, index).addresses.iter().enumerate() {
            if let Some(object) = unplaced.remove(address) {
                saved.objects[object].origin = Some(Origin { global: names.len() as u32, place: place as u32 });
            }
        }
        if unplaced.len() < before {
            names.push(name.clone());
        }
    }
    names
}

/// For each object of a checked snapshot, the object of this run that stands for it.
pub fn still_there(snapshot: &Snapshot, layout: &Layout) -> Vec<Option<*mut u8>> {
    let mut graphs = FxHashMap::default();
    for name in &snapshot.globals {
        if let Some(index) = layout.globals.iter().position(|(own, ..)| own == name) {
            graphs.entry(name).or_insert_with(|| capture::global(layout, index));
        }
    }
    let twin = |saved: &Object| {
        let Origin { global, place } = saved.origin?;
        let graph = graphs.get(snapshot.globals.get(global as usize)?)?;
        Some((graph, graph.objects.get(place as usize)?, graph.addresses[place as usize]))
    };
    let mut found: Vec<_> = snapshot.objects.iter().map(|saved| twin(saved).map(|(.., address)| address)).collect();

    // An object stays only while all that it links to does, so each one that goes takes its holders with it.
    let mut holders = FxHashMap::<u32, Vec<u32>>::default();
    let mut gone = Vec::new();
    for (index, saved) in (0..).zip(&snapshot.objects) {
        let Some((graph, live, _)) = twin(saved) else { continue };
        let same_link = |(&saved, &live): (&Link, &Link)| match (saved, live) {
            (Link::Object(saved), Link::Object(live)) if has_identity(&graph.objects[live as usize], layout) => {
                holders.entry(saved).or_default().push(index);
                found[saved as usize] == Some(graph.addresses[live as usize])
            }
            (Link::Object(saved), Link::Object(live)) => {
                same_numbers(&snapshot.objects[saved as usize], &graph.objects[live as usize])
            }
            _ => saved == live,
        };
        if !same_numbers(saved, live) || !saved.content.links.iter().zip(&live.content.links).all(same_link) {
            gone.push(index);
        }
    }
    while let Some(index) = gone.pop() {
        found[index as usize] = None;
        gone.extend(holders.remove(&index).unwrap_or_default());
    }
    found
}

fn same_numbers(a: &Object, b: &Object) -> bool {
    a.ty == b.ty && a.count == b.count && a.content.numbers == b.content.numbers
}
