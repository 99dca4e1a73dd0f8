//! Resolves names, checks types and writes each function's code, all in one walk over the syntax. It knows no sugar:
//! each is a [`Lowering`], which the caller gives it.
//!
//! Invariant: an expression that is wrong has the type [`ERROR`], which every slot and operator takes in silence, so
//! one error causes no other. Code written after an error need not be valid, because it is thrown away.
//!
//! Each layer sees only those before it:
//!
//! | type | job |
//! | --- | --- |
//! | [`Reporter`] | errors and warnings |
//! | [`Names`] | every module-level declaration, and what a name means; fixed before anything else begins |
//! | [`Types`] | types, shapes and fields, and the type arguments of generics |
//! | [`Code`] | functions, globals and instructions; checks nothing |
//! | [`Ops`] | conversions and operators, on operands that have been evaluated |
//! | [`Callees`] | instances of functions, and calls of them |
//! | `Start` | the order of set-up, and `main` |
//! | [`Checker`] | the walk over statements and expressions, with its scopes |
//!
//! All but names is worked out when it is first asked for, and function bodies wait in a queue. The user's declarations
//! are all asked for; the prelude's and generic ones only if used.

mod call;
mod callees;
mod code;
mod ids;
mod lent_states;
mod names;
mod operand;
mod ops;
mod pool;
mod references;
mod report;
mod run;
mod start;
mod tables;
mod types;
mod walk;

pub use callees::instances::{Callees, Declared};
pub use code::builder::{Builder, Code};
pub use code::parts::{Header, Written};
pub use ids::Numbering;
pub use names::builtin::{BUILTINS, LOG_LEVELS};
pub use names::table::Names;
pub use operand::{ERROR, Named, Operand, is_number};
pub use ops::convert::Ops;
pub use references::{Field, Index, Reference};
pub use report::Reporter;
pub use run::{Checked, Goal, check};
pub use types::parts::{Member, Reserved};
pub use types::table::Types;
pub use walk::checker::Checker;
pub use walk::context::Loop;
pub use walk::lowering::{Expansion, Lowering};
pub use walk::scopes::Access;
