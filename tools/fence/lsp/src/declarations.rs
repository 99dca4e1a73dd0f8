//! All that a program and the library declare outside functions, which is what completion offers.

use fence_parse::Field;
use fence_project::{ModuleId, Sources};
use fence_syntax::{DataKind, Decl, DeclKind, Name, RecordKind, Span, TypeKind, TypeRef, sym};

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Function,
    Constant,
    Variable,
    Record,
    Event,
    Enum,
    Variant,
    Field,
    Namespace,
    Model,
    Scene,
    Handler,
    Local,
    /// A type parameter, or the label of an alias.
    Other,
}

pub struct Declaration {
    pub name: String,
    /// The namespace, enum or type that goes before its dot. Empty if none does.
    pub owner: String,
    pub sort: Sort,
    pub at: Span,
    /// For a registry's constant, which is declared at the registry's name, the row that it numbers.
    pub row: Option<Span>,
    /// That of a value, or of a function's result.
    pub ty: Option<String>,
    /// The only module that may name it, unless that is `NONE`.
    pub private_to: ModuleId,
    /// No program may name it.
    pub is_hidden: bool,
}

struct Collector<'a> {
    sources: &'a Sources,
    all: Vec<Declaration>,
}

/// The program's come before the library's, which they hide.
pub fn collect(sources: &Sources, fields: Vec<Field>) -> Vec<Declaration> {
    let mut collector = Collector { sources, all: Vec::new() };
    sources.decls.iter().chain(sources.prelude()).for_each(|decl| collector.decl(decl, "", decl.exported));
    for Field { owner, name, ty } in fields {
        collector.add(name, &owner, Sort::Field, true).ty = Some(ty);
    }
    for registry in &sources.registries {
        // Its first constant is its count.
        let constants = collector.all.iter_mut().filter(|one| one.at == registry.name.span).skip(1);
        constants.zip(&registry.places).for_each(|(constant, &row)| constant.row = Some(row));
    }
    collector.all
}

impl Collector<'_> {
    fn add(&mut self, name: Name, owner: &str, sort: Sort, exported: bool) -> &mut Declaration {
        let (text, is_library) = (self.sources.text(name.sym), self.sources.in_prelude(name.span));
        self.all.push_mut(Declaration {
            name: text.into(),
            owner: owner.into(),
            sort,
            at: name.span,
            row: None,
            ty: None,
            private_to: self.sources.modules.private_to(name.span.file(), exported || is_library),
            is_hidden: is_library && !exported || sort == Sort::Handler || !text.chars().all(crate::text::in_name),
        })
    }

    fn decl(&mut self, decl: &Decl, owner: &str, exported: bool) {
        let (sources, tree) = (self.sources, &self.sources.tree);
        let is_library = sources.in_prelude(decl.span);
        let (sort, ty) = match &decl.kind {
            DeclKind::Function(function) => {
                let bare = tree.attr(decl.attrs, sym::BARE).filter(|_| is_library);
                let ty = function.result.map(|ty| self.spell(ty));
                for name in bare.iter().flat_map(|attr| &tree[attr.args]).filter_map(|arg| tree.name(arg.value)) {
                    self.add(name, "", Sort::Function, true).ty.clone_from(&ty);
                }
                (Sort::Function, ty)
            }
            DeclKind::Alias(_) => (Sort::Function, None),
            DeclKind::Data(data) if data.kind == DataKind::Var => (Sort::Variable, Some(self.spell(data.ty))),
            DeclKind::Data(data) => (Sort::Constant, Some(self.spell(data.ty))),
            DeclKind::Record(record) if matches!(record.kind, RecordKind::Event { .. }) => (Sort::Event, None),
            DeclKind::Enum(name, variants) => {
                for variant in &tree[*variants] {
                    self.add(variant.name, sources.text(name.sym), Sort::Variant, exported || !is_library);
                }
                (Sort::Enum, None)
            }
            DeclKind::Namespace(name, members) => {
                for member in members {
                    self.decl(&member.decl, sources.text(name.sym), (exported || is_library) && !member.internal);
                }
                self.add(*name, "", Sort::Namespace, exported || is_library);
                return;
            }
            DeclKind::Scene(scene) => {
                for handler in scene.layers.iter().flat_map(|layer| &layer.handlers) {
                    self.add(handler.function.name, "", Sort::Handler, true);
                }
                (Sort::Scene, None)
            }
            DeclKind::Handler(handler) => {
                self.add(handler.function.name, "", Sort::Handler, true);
                return;
            }
            DeclKind::Model(_) | DeclKind::Prefab(_) => (Sort::Model, None),
            _ => (Sort::Record, None),
        };
        if let Some(name) = decl.name() {
            self.add(name, owner, sort, exported).ty = ty;
        }
    }

    fn spell(&self, ty: TypeRef) -> String {
        let tree = &self.sources.tree;
        let list = |types: &[TypeRef]| Vec::from_iter(types.iter().map(|&ty| self.spell(ty))).join(", ");
        match tree[ty].kind {
            TypeKind::Named(name, arguments) if arguments.is_empty() => self.sources.text(name).into(),
            TypeKind::Named(name, arguments) => format!("{}<{}>", self.sources.text(name), list(&tree[arguments])),
            TypeKind::Slice(element) => format!("[]{}", self.spell(element)),
            TypeKind::Func(params, None) => format!("fn({})", list(&tree[params])),
            TypeKind::Func(params, Some(result)) => format!("fn({}) -> {}", list(&tree[params]), self.spell(result)),
        }
    }
}
