//! Lowers Ludic's sugars to plain functions, globals and columns, each by a [`Lowering`] in files of its own.
//!
//! What is the same in every game is Ludic, in `prelude/game.ludic`. What depends on the program's declarations is
//! either more syntax, made from a template, or a `Helper`, whose code is written once if some code asks for it. A
//! lowering keeps its data in a table of its own, and reaches another's only through that one's module.

mod actions;
mod binary_modules;
mod by_name;
mod components;
mod countdowns;
mod coupling;
mod engine_events;
mod entities;
mod events;
mod field_refs;
mod flags;
mod frame_loop;
mod handlers;
mod helpers;
mod index;
mod loading;
mod machines;
mod map_tables;
mod models;
mod net_actions;
mod network;
mod phases;
mod ports;
mod public_events;
mod queries;
mod reflection;
mod registries;
mod routines;
mod saves;
mod scenes;
mod schema;
mod spans;
mod switches;
mod systems;
mod text_keys;
mod triggers;
mod widgets;

use fence_check::Lowering;
pub use phases::phase_names;

/// Each hook is called in this order, so a lowering comes after those whose work it needs. One that makes registries,
/// ports or events from a template comes before theirs.
pub const LOWERINGS: &[Lowering] = &[
    binary_modules::LOWERING,
    field_refs::LOWERING,
    components::LOWERING,
    reflection::LOWERING,
    text_keys::LOWERING,
    machines::LOWERING,
    net_actions::LOWERING,
    map_tables::LOWERING,
    registries::LOWERING,
    ports::LOWERING,
    loading::LOWERING,
    widgets::LOWERING,
    engine_events::LOWERING,
    flags::LOWERING,
    models::LOWERING,
    events::LOWERING,
    public_events::LOWERING,
    queries::LOWERING,
    entities::LOWERING,
    actions::LOWERING,
    by_name::LOWERING,
    network::LOWERING,
    systems::LOWERING,
    countdowns::LOWERING,
    scenes::LOWERING,
    handlers::LOWERING,
    switches::LOWERING,
    frame_loop::LOWERING,
    saves::LOWERING,
    schema::LOWERING,
    coupling::LOWERING,
];
