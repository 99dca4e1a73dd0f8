//! Appends the words of an instruction. `format_args!` is slower, since it makes a call through a pointer for each.

use std::fmt::{self, Write};

pub trait Spell {
    fn spell(&self, out: &mut impl Write) -> fmt::Result;
}

/// For rare words.
impl Spell for fmt::Arguments<'_> {
    fn spell(&self, out: &mut impl Write) -> fmt::Result {
        out.write_fmt(*self)
    }
}

impl Spell for &str {
    #[inline(always)]
    fn spell(&self, out: &mut impl Write) -> fmt::Result {
        out.write_str(self)
    }
}

impl Spell for char {
    #[inline(always)]
    fn spell(&self, out: &mut impl Write) -> fmt::Result {
        out.write_char(*self)
    }
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Spell for $ty {
            fn spell(&self, out: &mut impl Write) -> fmt::Result {
                // Most have a digit or two, for which a call of `memcpy` is slow.
                itoa::Buffer::new().format(*self).bytes().try_for_each(|digit| out.write_char((digit & 0x7F).into()))
            }
        }
    )*};
}

numbers!(u32, i64, usize);

/// A tuple is its words, with nothing between them.
macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Spell, $($rest: Spell),*> Spell for ($first, $($rest,)*) {
            #[inline(always)]
            #[allow(non_snake_case)]
            fn spell(&self, out: &mut impl Write) -> fmt::Result {
                let ($first, $($rest,)*) = self;
                $first.spell(out)$(.and($rest.spell(out)))*
            }
        }

        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H);

/// Lets `format!` show these too.
macro_rules! displayed {
    ($($ty:ty),*) => {$(
        impl std::fmt::Display for $ty {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                self.spell(out)
            }
        }
    )*};
}

pub(super) use displayed;
