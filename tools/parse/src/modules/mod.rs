//! Modules, and the declarations that exist to join them: ports and registries.
//!
//! Invariant: after [`resolve`] no module line, port, bind, registry or `def` is left. Each has become constants, `let`s
//! and functions whose parts keep the spans that they were written at, and a name is always resolved from its span's file.

mod access;
mod editor;
mod index;
mod ports;
mod registries;
mod rows;
pub mod unsupported;

use std::mem;
use std::path::Path;

use fence_schema::ast::Span;
use fence_schema::diagnostic::Diagnostic;
use rustc_hash::FxHashMap;

pub use self::access::{Crossings, Home, ModuleId, Modules};
use self::editor::Editor;
use self::index::Index;
use crate::load::{Disk, Sources};
use crate::syntax::*;

/// What one declaration turns into, by its place in the read order.
type Expansions = FxHashMap<usize, Vec<Decl>>;

/// `maps` is the folder that holds one folder for each map.
pub fn resolve(sources: &mut Sources, disk: &mut Disk, maps: &Path) -> Vec<Diagnostic> {
    let decls = mem::take(&mut sources.decls);
    let mut diagnostics = access::declare(sources, &decls);
    let index = Index::new(&decls);
    diagnostics.extend(index.shared_component_names(sources));
    let tables = registries::gather(sources, &index, &mut diagnostics);
    let mut expansions = registries::expand(sources, &tables, &mut diagnostics);
    diagnostics.extend(Editor::new(sources, &index, &tables, &expansions).check(disk, maps));
    expansions.extend(ports::expand(sources, &index, &mut diagnostics));

    sources.decls.reserve(decls.len());
    for (place, decl) in decls.into_iter().enumerate() {
        match decl.kind {
            DeclKind::Registry(_) | DeclKind::Port(_) => {
                sources.decls.extend(expansions.remove(&place).into_iter().flatten())
            }
            DeclKind::Module(_) | DeclKind::Def(_) | DeclKind::Bind(_) => {}
            _ => sources.decls.push(decl),
        }
    }
    diagnostics
}

/// The makers of syntax that nobody wrote.
impl Sources {
    fn new_name(&mut self, text: &str, span: Span) -> Name {
        Name { sym: self.symbols.intern(text), span }
    }

    fn new_expr(&mut self, kind: ExprKind, span: Span) -> ExprId {
        self.tree.add(Expr { kind, span })
    }

    fn new_type(&mut self, name: Name) -> TypeRef {
        self.tree.add(TypeExpr { kind: TypeKind::Named(name.sym, List::EMPTY), span: name.span })
    }

    fn new_function(
        &mut self,
        name: Name,
        param: Option<(Name, TypeRef)>,
        result: Option<TypeRef>,
        body: &[Stmt],
    ) -> DeclKind {
        let param = param.map(|(name, ty)| Param { name, mutable: false, assigned: false, ty, default: None });
        let (params, body) = (self.tree.add_all(param.as_slice()), self.tree.add_all(body));
        DeclKind::Function(Function {
            name,
            type_params: List::EMPTY,
            params,
            result,
            body,
            is_unsafe: false,
            symbol: None,
        })
    }

    fn twice(&self, message: String, second: Span, first: Span) -> Diagnostic {
        self.error(second, message).label(self.locate(first), "the first is here")
    }
}

fn constant(name: Name, ty: TypeRef, value: ExprId) -> DeclKind {
    DeclKind::Data(Data { kind: DataKind::Const, name, ty, value: Some(value) })
}

fn declaration(kind: DeclKind, exported: bool, span: Span) -> Decl {
    Decl { attrs: List::EMPTY, exported, span, kind }
}
