//! The machine that code is written for, and how the structs of this crate are laid out there.
//!
//! The compiler takes no layout from its own host. Each struct is described by its fields, and wherever this crate is
//! compiled the description is checked against that machine's Rust.

use crate::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// Of a pointer and of a `usize`.
    pub pointer_bytes: u32,
    /// How many integer arguments C passes in registers, where LLVM would split a struct over the last and the stack.
    pub splitting_registers: Option<u32>,
}

/// What a field is, apart from any target.
#[derive(Clone, Copy)]
pub enum Form {
    Pointer,
    /// A `usize`.
    Word,
    Bits32,
    Bits64,
    Array(&'static Form, u32),
    Struct(&'static Struct),
}

pub struct Struct {
    pub name: &'static str,
    pub fields: &'static [(&'static str, Form)],
    /// From its `repr(align)`, else 1.
    pub least_alignment: u32,
}

pub trait Formed {
    const FORM: Form;
}

pub trait Described {
    const STRUCT: &'static Struct;
}

/// The offset of a struct's field on a target: `offset!(target, Slice, len)`.
#[macro_export]
macro_rules! offset {
    ($target:expr, $name:ty, $field:ident) => {{
        use $crate::Described;
        $target.offset(<$name>::STRUCT, const { <$name>::STRUCT.position(stringify!($field)) })
    }};
}

impl Struct {
    /// Panics if there is no such field, which in a constant stops the build.
    pub const fn position(&self, field: &str) -> usize {
        let mut index = 0;
        // `==` cannot be used in a constant.
        while !self.fields[index].0.eq_ignore_ascii_case(field) {
            index += 1;
        }
        index
    }
}

impl Target {
    pub const HOST: Self = Self {
        pointer_bytes: usize::BITS / 8,
        splitting_registers: if cfg!(target_arch = "x86_64") { Some(6) } else { None },
    };

    pub const WASM32: Self = Self { pointer_bytes: 4, splitting_registers: None };

    pub const fn size<T: Formed>(self) -> u32 {
        self.bytes(T::FORM)
    }

    pub const fn bytes(self, form: Form) -> u32 {
        match form {
            Form::Pointer | Form::Word => self.pointer_bytes,
            Form::Bits32 => 4,
            Form::Bits64 => 8,
            Form::Array(element, count) => self.bytes(*element) * count,
            Form::Struct(own) => self.end_of(own, own.fields.len()).next_multiple_of(self.alignment(form)),
        }
    }

    pub const fn alignment(self, form: Form) -> u32 {
        match form {
            Form::Array(element, _) => self.alignment(*element),
            Form::Struct(own) => {
                let (mut most, mut index) = (own.least_alignment, 0);
                while index < own.fields.len() {
                    let alignment = self.alignment(own.fields[index].1);
                    most = if alignment > most { alignment } else { most };
                    index += 1;
                }
                most
            }
            _ => self.bytes(form),
        }
    }

    pub const fn offset(self, own: &Struct, field: usize) -> u32 {
        self.end_of(own, field).next_multiple_of(self.alignment(own.fields[field].1))
    }

    /// Where the first `count` fields end.
    pub const fn end_of(self, own: &Struct, count: usize) -> u32 {
        if count == 0 { 0 } else { self.offset(own, count - 1) + self.bytes(own.fields[count - 1].1) }
    }
}

macro_rules! forms {
    ($($form:ident: $($ty:ty),*;)*) => {$($(impl Formed for $ty { const FORM: Form = Form::$form; })*)*};
}

forms! {
    Word: usize;
    Bits32: u32, SiteKind, TypeKind, BoundKind;
    Bits64: u64;
    Pointer: unsafe extern "C" fn() -> i32, Option<unsafe extern "C" fn()>;
}

impl<T> Formed for *const T {
    const FORM: Form = Form::Pointer;
}

impl<T> Formed for *mut T {
    const FORM: Form = Form::Pointer;
}

impl<T: Formed, const N: usize> Formed for [T; N] {
    const FORM: Form = Form::Array(&T::FORM, N as u32);
}

const fn form_of<S, T: Formed>(_field: fn(&S) -> &T) -> Form {
    T::FORM
}

/// Lists each struct's fields. One that is missing, or out of order, stops the build.
macro_rules! described {
    ($($name:ident $(aligned $least:literal)? { $($field:ident),* })*) => {$(
        impl Described for $name {
            const STRUCT: &'static Struct = &Struct {
                name: stringify!($name),
                fields: &[$((stringify!($field), form_of(|own: &$name| &own.$field))),*],
                least_alignment: 1 $(* $least)?,
            };
        }

        impl Formed for $name {
            const FORM: Form = Form::Struct(Self::STRUCT);
        }

        const _: () = {
            let _every_field_is_listed = |$name { $($field: _),* }: $name| ();
            assert!(Target::HOST.size::<$name>() as usize == size_of::<$name>());
            $(assert!(offset!(Target::HOST, $name, $field) as usize == std::mem::offset_of!($name, $field));)*
        };
    )*};
}

described! {
    Bump { cursor, limit }
    Context { arena, draft_limit, top, poll, stamp, stack_limit, calls_left, entities, world_version, pools, arena_peak }
    GcFrame { previous, count }
    Slice { data, len, capacity, buffer }
    Origin { function, file, id }
    Call { callee, caller, caller_name, tag }
    Bound { holder, kind, most }
    Site aligned 16 { ty, origin, line, kind }
    Type {
        site, name, inner, fields, references, variants, constant, kind, size, field_count, reference_count,
        variant_count, tag, symbol
    }
    Field { name, ty, offset }
    Column { bits, filled, chunks, name, ty, stride, claims, claim_bit }
    Global { name, ty, address }
    LineCount { file, line, count }
    Program {
        main, title, states, state_count, globals, global_count, columns, column_count, lines, line_count, calls,
        call_count, bounds, bound_count, calls_frame_judge, reads_frame_judge, fence_mode, fence_warm, fence_census,
        platform, after_frame
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layouts_follow_the_width_of_a_pointer() {
        let [narrow, wide] = [4, 8].map(|pointer_bytes| Target { pointer_bytes, splitting_registers: None });
        let figures = |target: Target| {
            [
                target.size::<Slice>(),
                offset!(target, Slice, buffer),
                target.size::<Site>(),
                offset!(target, LineCount, line),
            ]
        };
        assert_eq!(figures(narrow), [16, 12, 16, 8]);
        assert_eq!(figures(wide), [24, 16, 32, 8]);
    }
}
