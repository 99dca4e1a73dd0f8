//! How a sugar joins in. The checker calls these hooks, and knows nothing else of any sugar.

use fence_project::{Inputs, Sources};
use fence_schema::ast::*;
use fence_schema::diagnostic::Diagnostic;
use fence_syntax::{Arg, Decl, Expr, Function, List, Name, Stmt};

use crate::operand::Operand;
use crate::walk::checker::Checker;

/// The hooks of one sugar, in the order that they are called. Each is called for every lowering before the next is.
/// Of those that give an `Option`, the first lowering that gives `Some` has dealt with the syntax.
pub struct Lowering {
    /// Adds or replaces declarations, before any name is entered.
    pub expand: fn(&mut Expansion),
    pub begin: fn(&mut Checker),
    /// Sees each of the user's declarations, in read order.
    pub declare: fn(&mut Checker, &Decl),
    /// Sees each again, when all can be named.
    pub define: fn(&mut Checker, &Decl),
    /// The last step before bodies are checked.
    pub link: fn(&mut Checker),
    /// What a program with no `entry` and no test runs.
    pub start: fn(&mut Checker) -> Option<FuncId>,
    /// Sees the code of each declared function, just after it is written.
    pub body: fn(&mut Checker, &Function),
    /// A statement that is not the core's, or a `become` that names no machine's state.
    pub statement: fn(&mut Checker, Stmt) -> Option<()>,
    /// An expression that is not the core's.
    pub expression: fn(&mut Checker, Expr) -> Option<Operand>,
    /// A call of a bare name that nothing declares.
    pub function: fn(&mut Checker, Name, List<Arg>) -> Option<Operand>,
    /// `Owner.name(..)`, unless the program declares that method.
    pub method: fn(&mut Checker, Name, Name, List<Arg>) -> Option<Operand>,
    /// Sees a program that has no error, when all its code has been written.
    pub finish: fn(&mut Checker),
}

impl Lowering {
    /// A lowering names the hooks that it has, and takes the rest from this.
    pub const NONE: Self = Self {
        expand: |_| {},
        begin: |_| {},
        declare: |_, _| {},
        define: |_, _| {},
        link: |_| {},
        start: |_| None,
        body: |_, _| {},
        statement: |_, _| None,
        expression: |_, _| None,
        function: |_, _, _| None,
        method: |_, _, _, _| None,
        finish: |_| {},
    };
}

/// The program while its syntax can still change.
pub struct Expansion<'a> {
    pub sources: &'a mut Sources,
    /// Whatever a lowering reads goes through this, so that a change to it causes a rebuild.
    pub inputs: &'a mut Inputs,
    pub diagnostics: &'a mut Vec<Diagnostic>,
}
