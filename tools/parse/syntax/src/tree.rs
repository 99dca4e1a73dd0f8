//! The nodes of one file or of many, in flat tables. `tree[id]` is a node, and `tree[list]` a slice of them.

use std::marker::PhantomData;
use std::ops::Index;

use crate::handle::{Id, List};
use crate::nodes::*;
use crate::symbols::{Sym, sym};

/// A kind of node, and the table that holds it.
pub trait Node: Sized {
    fn table(tree: &Tree) -> &Vec<Self>;
    fn table_mut(tree: &mut Tree) -> &mut Vec<Self>;
}

macro_rules! tree {
    ($($table:ident: $node:ty,)*) => {
        #[derive(Default)]
        pub struct Tree {
            $($table: Vec<$node>,)*
        }

        $(impl Node for $node {
            #[inline]
            fn table(tree: &Tree) -> &Vec<Self> {
                &tree.$table
            }

            fn table_mut(tree: &mut Tree) -> &mut Vec<Self> {
                &mut tree.$table
            }
        })*
    };
}

tree! {
    exprs: Expr,
    expr_lists: ExprId,
    args: Arg,
    initializers: Initializer,
    types: TypeExpr,
    type_lists: TypeRef,
    names: Name,
    stmts: Stmt,
    branches: Branch,
    arms: Arm,
    states: MachineState,
    queries: Query,
    terms: Term,
    params: Param,
    functions: Function,
    attrs: Attr,
    fields: FieldDecl,
    variants: Variant,
}

impl Tree {
    /// Makes room for about what so much more source gives. A big table that grew in steps would be copied at each.
    pub fn expect_source(&mut self, bytes: usize) {
        self.exprs.reserve(bytes / 4);
        self.stmts.reserve(bytes / 24);
        self.args.reserve(bytes / 48);
    }

    pub fn add<T: Node>(&mut self, node: T) -> Id<T> {
        let table = T::table_mut(self);
        table.push(node);
        Id(table.len() as u32 - 1, PhantomData)
    }

    pub fn add_all<T: Node + Copy>(&mut self, nodes: &[T]) -> List<T> {
        let table = T::table_mut(self);
        table.extend_from_slice(nodes);
        List((table.len() - nodes.len()) as u32, nodes.len() as u32, PhantomData)
    }

    pub fn set<T: Node>(&mut self, id: Id<T>, node: T) {
        T::table_mut(self)[id.0 as usize] = node;
    }

    /// Every node of one kind, the prelude's included.
    pub fn all<T: Node>(&self) -> &[T] {
        T::table(self)
    }

    /// Every `Owner.member` whose owner is a plain name.
    pub fn qualified_names(&self) -> impl Iterator<Item = (Name, Sym)> {
        self.exprs.iter().filter_map(|expr| match expr.kind {
            ExprKind::Field(owner, member) => Some((self.name(owner)?, member)),
            _ => None,
        })
    }

    /// The value that a record literal gives to a field.
    pub fn field(&self, fields: List<Arg>, name: Sym) -> Option<ExprId> {
        self[fields].iter().find(|field| field.label.is_some_and(|label| label.sym == name)).map(|field| field.value)
    }

    pub fn is_string(&self, ty: TypeRef) -> bool {
        matches!(self[ty].kind, TypeKind::Named(sym::STRING, _))
    }

    /// The first attribute with this name.
    #[inline]
    pub fn attr(&self, attrs: List<Attr>, name: Sym) -> Option<&Attr> {
        self[attrs].iter().find(|attr| attr.name.sym == name)
    }

    /// The name that an expression is, if it is only that.
    #[inline]
    pub fn name(&self, expr: ExprId) -> Option<Name> {
        match self[expr] {
            Expr { kind: ExprKind::Name(sym), span } => Some(Name { sym, span }),
            _ => None,
        }
    }
}

impl<T: Node> Index<Id<T>> for Tree {
    type Output = T;

    fn index(&self, id: Id<T>) -> &T {
        &T::table(self)[id.0 as usize]
    }
}

impl<T: Node> Index<List<T>> for Tree {
    type Output = [T];

    fn index(&self, list: List<T>) -> &[T] {
        &T::table(self)[list.0 as usize..][..list.1 as usize]
    }
}
