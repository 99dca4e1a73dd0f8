//! What `fence-emit --units` writes: the module cut into pieces that LLVM compiles apart.

use crate::table::tables;

pub type Units = ArchivedUnitList;

tables! {
    pub struct UnitList {
        /// An artifact may have many lists. Its first unit holds `main` and all of the program's data: states, globals,
        /// columns and type descriptors.
        pub units: Vec<Unit>,
    }

    pub struct Unit {
        /// Made from source names, so an edit does not rename other units.
        pub name: String,
        /// A whole LLVM module. An edit elsewhere leaves it as it is, unless it changes something that this names.
        pub text: String,
    }
}

/// The debug type of a `fixed` as any LLVM reads it, which a debugger shows as its raw value.
pub const PLAIN_FIXED: &str = r#"!DIBasicType(name: "fixed", size: 32, encoding: DW_ATE_signed)"#;
