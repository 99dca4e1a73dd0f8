//! The numbers of declarations, and of their instances.

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub(crate) u32);
    )*};
}

ids! {
    /// A function as it is declared.
    TemplateId
    /// A function with its type arguments.
    InstanceId
    RecordId
    EnumId
    /// A module-level constant, `let` or `var`.
    DatumId
}

/// A set of numbers that stand for names.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Numbering {
    Enum(EnumId),
    /// An index into `Sources::registries`.
    Registry(u32),
    Machine(u32),
}
