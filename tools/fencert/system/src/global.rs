//! A cell for the runtime's statics.

use std::cell::RefCell;

/// A static that only the program's thread touches.
pub struct Global<T>(RefCell<T>);

// SAFETY: one thread runs the program, and no other thread calls into the runtime. Unit tests hold `exclusive`.
unsafe impl<T> Sync for Global<T> {}

impl<T> Global<T> {
    pub const fn new(value: T) -> Self {
        Self(RefCell::new(value))
    }

    /// Lends the value. `use_it` must not come back to this cell.
    #[inline(always)]
    pub fn with<R>(&self, use_it: impl FnOnce(&mut T) -> R) -> R {
        use_it(&mut self.0.borrow_mut())
    }

    /// Lends the value unless it is lent already, as it may be when an exit hook runs.
    pub fn try_with<R>(&self, use_it: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.0.try_borrow_mut().ok().map(|mut value| use_it(&mut value))
    }
}

/// Makes the calling test the only one that uses the runtime's statics.
pub fn exclusive() -> std::sync::MutexGuard<'static, ()> {
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    TURN.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
