//! What the entities are, for a leak report. The spawn that makes the stores grow is seldom the one that leaks.

use std::cmp::Reverse;

use super::reflect::MODEL;
use super::store::{Column, columns, last_spawned};

const MODELS_SHOWN: usize = 3;

fn count(column: &Column) -> u32 {
    column.bits().iter().map(|word| word.count_ones()).sum()
}

pub fn live_entities() -> u32 {
    columns().first().map_or(0, count)
}

/// The model of the live entities that a spawn made, or else their first component.
pub fn model_spawned_by(is_spawn: impl Fn(u64) -> bool) -> Option<String> {
    let entity = last_spawned(is_spawn)?;
    columns().iter().skip(1).find(|column| column.has(entity)).map(|column| column.name().replace(MODEL, ""))
}

/// `1025 live: 912 Trail, 80 Spark, 12 Bolt`, with the most numerous models first.
pub fn population() -> String {
    let live = live_entities();
    let models = columns().iter().skip(1).filter(|column| column.ty().is_none());
    let mut kinds: Vec<_> = models.map(|model| (count(model), model.name().replace(MODEL, ""))).collect();
    kinds.push((live.saturating_sub(kinds.iter().map(|(count, _)| count).sum()), "of no model".into()));
    kinds.sort_by_key(|&(count, _)| Reverse(count));
    let most = kinds.iter().take(MODELS_SHOWN).filter(|(count, _)| *count > 0);
    format!("{live} live: {}", Vec::from_iter(most.map(|(count, name)| format!("{count} {name}"))).join(", "))
}
