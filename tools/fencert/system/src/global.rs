//! Cells for the runtime's statics.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::thread::LocalKey;

/// A value that only one thread touches. For a static, that is the program's.
pub struct Global<T>(RefCell<T>);

// SAFETY: one thread runs the program, and workers call only natives that touch no static of this type. Unit tests hold `exclusive`.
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

    /// Where the value is, which any thread may ask.
    #[inline(always)]
    pub fn address(&self) -> *mut T {
        self.0.as_ptr()
    }

    /// Lends the value unless it is lent already, as it may be when an exit hook runs.
    pub fn try_with<R>(&self, use_it: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.0.try_borrow_mut().ok().map(|mut value| use_it(&mut value))
    }
}

/// What a `@local` native keeps between calls. No thread ends before the process, so none drops its value.
pub struct PerThread<T: 'static>(pub LocalKey<ManuallyDrop<Global<T>>>);

impl<T> PerThread<T> {
    /// As [`Global::with`].
    #[inline(always)]
    pub fn with<R>(&'static self, use_it: impl FnOnce(&mut T) -> R) -> R {
        self.0.with(|own| own.with(use_it))
    }
}

/// Declares a [`PerThread`], as a `static` of its value would be.
#[macro_export]
macro_rules! per_thread {
    (static $name:ident: $ty:ty = $value:expr) => {
        const $name: $crate::global::PerThread<$ty> = {
            use std::mem::ManuallyDrop;

            use $crate::global::{Global, PerThread};
    thread_local!(static OWN: ManuallyDrop<Global<$ty>> = const { ManuallyDrop::new(Global::new($value)) });
            PerThread(OWN)
        };
    };
}

/// Makes the calling test the only one that uses the runtime's statics.
pub fn exclusive() -> std::sync::MutexGuard<'static, ()> {
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    TURN.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
