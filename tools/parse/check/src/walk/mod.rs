//! The one walk over statements and expressions.

pub mod arguments;
pub mod bodies;
pub mod builtins;
pub mod calls;
pub mod checker;
pub mod context;
pub mod expr;
pub mod formulas;
pub mod lowering;
pub mod matching;
pub mod paths;
pub mod scopes;
pub mod stmt;
