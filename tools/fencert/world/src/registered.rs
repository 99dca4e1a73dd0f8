//! The properties that `World.register_prop` adds while a program runs. Each is a row of `int`s.

use fencert_system::global::Global;

pub const MOST: usize = 32;

pub static REGISTERED: Global<Vec<Registered>> = Global::new(Vec::new());

/// A property's tables reach only as far as the highest entity that was written, and read as zero past that.
#[derive(Clone, Default)]
pub struct Registered {
    pub name: Vec<u8>,
    pub width: u32,
    pub present: Vec<bool>,
    pub values: Vec<i32>,
}

impl Registered {
    pub fn has(&self, entity: usize) -> bool {
        self.present.get(entity) == Some(&true)
    }

    pub fn set_has(&mut self, entity: usize, present: bool) {
        *reach(&mut self.present, entity) = present;
    }

    /// None if there is no such field.
    pub fn field(&mut self, entity: usize, field: usize) -> Option<&mut i32> {
        let width = self.width as usize;
        (field < width).then(|| reach(&mut self.values, entity * width + field))
    }
}

fn reach<T: Clone + Default>(table: &mut Vec<T>, index: usize) -> &mut T {
    if index >= table.len() {
        table.resize(index + 1, T::default());
    }
    &mut table[index]
}

/// Leaves nothing of an entity for the next one with its id.
#[inline]
pub fn forget(entity: usize) {
    #[inline(never)]
    fn clear(all: &mut [Registered], entity: usize) {
        for Registered { width, present, values, .. } in all {
            let width = *width as usize;
            present.iter_mut().skip(entity).take(1).for_each(|present| *present = false);
            values.iter_mut().skip(entity * width).take(width).for_each(|value| *value = 0);
        }
    }
    REGISTERED.with(|all| {
        if !all.is_empty() {
            clear(all, entity);
        }
    })
}

/// Takes over those of a saved game. One that was registered since stays, with no entity, since its id is in use.
pub fn replace(mut saved: Vec<Registered>) {
    REGISTERED.with(|all| {
        let newer = all.drain(..).skip(saved.len());
        saved.extend(newer.map(|Registered { name, width, .. }| Registered { name, width, ..Default::default() }));
        *all = saved;
    })
}
