//! The lowerings' own data: one value of each type that is asked for, made by `Default`.

use std::any::Any;
use std::cell::OnceCell;

#[derive(Default)]
pub struct Tables(OnceCell<Box<(Box<dyn Any>, Tables)>>);

impl Tables {
    pub fn get<T: Any + Default>(&self) -> &T {
        let (first, rest) = &**self.0.get_or_init(|| Box::new((Box::<T>::default(), Self::default())));
        first.downcast_ref().unwrap_or_else(|| rest.get())
    }

    pub fn get_mut<T: Any + Default>(&mut self) -> &mut T {
        self.get::<T>();
        let (first, rest) = &mut **self.0.get_mut().expect("`get` has filled it");
        first.downcast_mut().unwrap_or_else(|| rest.get_mut())
    }
}
