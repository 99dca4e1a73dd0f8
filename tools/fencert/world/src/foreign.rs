//! The C functions that a user's own code hangs on events and phases.
//!
//! A callback may add and remove others, so no table is lent while one runs.

use fencert_system::global::Global;
use fencert_system::native;

const CALLBACKS_PER_EVENT: usize = 16;
const MOST_SYSTEMS: usize = 64;
const NO_OWNER: i32 = -1;

type Callback = unsafe extern "C" fn(payload: *mut u8);
type System = unsafe extern "C" fn();

/// None once it is removed: slots are never reused.
type Slot = Option<Callback>;

/// A slot that is emptied when an entity despawns.
struct Owned {
    owner: i32,
    event: u32,
    token: u32,
}

/// The slots of each event, by the number that the compiler gave it.
static EVENTS: Global<Vec<Vec<Slot>>> = Global::new(Vec::new());
static OWNED: Global<Vec<Owned>> = Global::new(Vec::new());
/// Each with its phase.
static SYSTEMS: Global<Vec<(System, i32)>> = Global::new(Vec::new());

fn with_slots<R>(event: u32, use_them: impl FnOnce(&mut Vec<Slot>) -> R) -> R {
    EVENTS.with(|events| {
        events.resize(events.len().max(event as usize + 1), Vec::new());
        use_them(&mut events[event as usize])
    })
}

#[inline]
pub(super) fn forget_owner(entity: i32) {
    #[inline(never)]
    fn turn_off(owned: &mut Vec<Owned>, entity: i32) {
        owned.extract_if(.., |one| one.owner == entity).for_each(|one| fence_event_off(one.event, one.token));
    }
    OWNED.with(|owned| {
        if !owned.is_empty() {
            turn_off(owned, entity);
        }
    })
}

/// The token, or -1 if the slots are used up.
#[native]
fn fence_event_on(event: u32, owner: i32, callback: Option<Callback>) -> i32 {
    with_slots(event, |slots| {
        if slots.len() == CALLBACKS_PER_EVENT {
            return -1;
        }
        let token = slots.len() as u32;
        slots.push(callback);
        if owner != NO_OWNER {
            OWNED.with(|owned| owned.push(Owned { owner, event, token }));
        }
        token as i32
    })
}

#[native]
fn fence_event_off(event: u32, token: u32) {
    with_slots(event, |slots| {
        if let Some(slot) = slots.get_mut(token as usize) {
            *slot = None;
        }
    })
}

/// # Safety
/// `payload` holds the event's fields, as its callbacks expect.
#[native]
unsafe fn fence_event_call(event: u32, payload: *mut u8) {
    let slots = (0..).map_while(|token| with_slots(event, |slots| slots.get(token).copied()));
    for callback in slots.flatten() {
        // SAFETY: C code registered it for this event.
        unsafe { callback(payload) };
    }
}

/// Gives the system's number, or -1 if it is null or there are too many.
#[native]
fn ludic_register_system(system: Option<System>, phase: i32) -> i32 {
    SYSTEMS.with(|systems| match system {
        Some(system) if systems.len() < MOST_SYSTEMS => {
            systems.push((system, phase));
            systems.len() as i32 - 1
        }
        _ => -1,
    })
}

#[native]
fn fence_systems_run(phase: i32) {
    let systems = (0..).map_while(|index| SYSTEMS.with(|systems| systems.get(index).copied()));
    for (system, _) in systems.filter(|&(_, own)| own == phase) {
        // SAFETY: C code registered it as a function that takes nothing.
        unsafe { system() };
    }
}
