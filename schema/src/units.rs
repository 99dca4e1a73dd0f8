//! What `fence-emit --units` writes: the module cut into pieces that LLVM compiles apart.

use crate::table::tables;

pub type Units = ArchivedUnitList;

tables! {
    pub struct UnitList {
        /// The first holds `main` and all of the program's data: states, globals, columns and type descriptors.
        pub units: Vec<Unit>,
    }

    pub struct Unit {
        /// Made from source names, so an edit does not rename other units.
        pub name: String,
        /// A whole LLVM module. An edit elsewhere leaves it as it is, unless it changes something that this names.
        pub text: String,
    }
}
