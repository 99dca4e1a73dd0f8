//! The table of types: making them, reading them from syntax, and spelling them.

use fence_schema::ast::*;
use fence_schema::table::{Id, Run};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::names::{Def, Space};
use super::operand::NULL;
use super::records::EnumId;
use super::report::counted;
use super::{Checker, ERROR};
use crate::syntax::{List, Name, Sym, TypeKind, TypeRef, sym};

pub type TypeList = SmallVec<[TypeId; 6]>;

pub struct Types {
    facts: Vec<Facts>,
    /// Keyed by the parameters, then the result.
    functions: FxHashMap<TypeList, TypeId>,
}

#[derive(Clone, Copy)]
struct Facts {
    slice: TypeId,
    /// How many names, `[]`s and `fn`s it takes to write.
    parts: u32,
    /// A part of it is a type parameter of a generic on trial.
    open: bool,
}

impl Types {
    pub fn new(program: &mut Program) -> Self {
        program.types = Type::BASIC.into_iter().collect();
        Self {
            facts: vec![Facts { slice: TypeId::NONE, parts: 1, open: false }; Type::BASIC.len()],
            functions: Default::default(),
        }
    }
}

pub fn is_integer(ty: TypeId) -> bool {
    matches!(ty, TypeId::INT | TypeId::LONG)
}

pub fn is_float(ty: TypeId) -> bool {
    matches!(ty, TypeId::FLOAT | TypeId::DOUBLE)
}

pub fn is_number(ty: TypeId) -> bool {
    is_integer(ty) || is_float(ty) || ty == TypeId::FIXED
}

pub fn is_text(ty: TypeId) -> bool {
    matches!(ty, TypeId::STRING | TypeId::POINTER)
}

/// A built-in type's name: the type, and whether the name means a slice of that.
pub fn basic(name: Sym) -> Option<(TypeId, bool)> {
    Some(match name {
        sym::INT | sym::ENTITY | sym::COUNTDOWN => (TypeId::INT, false),
        sym::BOOL => (TypeId::BOOL, false),
        sym::BYTE => (TypeId::BYTE, false),
        sym::LONG => (TypeId::LONG, false),
        sym::FIXED => (TypeId::FIXED, false),
        sym::FLOAT => (TypeId::FLOAT, false),
        sym::DOUBLE => (TypeId::DOUBLE, false),
        sym::STRING => (TypeId::STRING, false),
        sym::POINTER | sym::BYTES => (TypeId::POINTER, false),
        sym::VOID => (TypeId::VOID, false),
        sym::WORDS => (TypeId::INT, true),
        sym::FLOATS => (TypeId::FLOAT, true),
        sym::DOUBLES => (TypeId::DOUBLE, true),
        sym::FIXEDS => (TypeId::FIXED, true),
        sym::POINTERS => (TypeId::POINTER, true),
        _ => return None,
    })
}

impl Checker<'_> {
    /// `Void` for the types of errors and of `null`.
    #[inline]
    pub fn kind(&self, ty: TypeId) -> Type {
        self.program.types.get(ty).copied().unwrap_or(Type::Void)
    }

    pub fn is_state(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), Type::Record(shape) if self.program.shapes[shape].kind == ShapeKind::State)
    }

    /// Whether a copy of such a value can change what the original holds.
    pub(super) fn is_shared(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), Type::Record(_) | Type::Slice(_))
    }

    pub fn element(&self, ty: TypeId) -> Option<TypeId> {
        match self.kind(ty) {
            Type::Slice(element) => Some(element),
            _ => None,
        }
    }

    pub(super) fn signature(&self, ty: TypeId) -> Option<(TypeList, TypeId)> {
        match self.kind(ty) {
            Type::Func { params, result } => Some((self.program.type_lists[params.range()].into(), result)),
            _ => None,
        }
    }

    pub(super) fn parts(&self, ty: TypeId) -> u32 {
        self.types.facts.get(ty.index()).map_or(1, |facts| facts.parts)
    }

    /// Whether the type is not fully known, so that nothing can be said to mismatch it.
    pub(super) fn is_open(&self, ty: TypeId) -> bool {
        self.types.facts.get(ty.index()).map_or(ty == ERROR, |facts| facts.open)
    }

    pub(super) fn add_type(&mut self, ty: Type, made_of: &[TypeId]) -> TypeId {
        let parts = made_of.iter().fold(1, |sum: u32, &part| sum.saturating_add(self.parts(part)));
        self.types.facts.push(Facts {
            slice: TypeId::NONE,
            parts,
            open: made_of.iter().any(|&part| self.is_open(part)),
        });
        self.program.types.push(ty)
    }

    pub fn slice_of(&mut self, element: TypeId) -> TypeId {
        let Some(facts) = self.types.facts.get(element.index()) else { return ERROR };
        facts.slice.some().unwrap_or_else(|| {
            let slice = self.add_type(Type::Slice(element), &[element]);
            self.types.facts[element.index()].slice = slice;
            slice
        })
    }

    pub(super) fn function_type(&mut self, params: &[TypeId], result: TypeId) -> TypeId {
        let key: TypeList = params.iter().chain([&result]).map(|ty| ty.loaded()).collect();
        if key.contains(&ERROR) {
            return ERROR;
        }
        self.types.functions.get(&key).copied().unwrap_or_else(|| {
            let params = Run::append(&mut self.program.type_lists, key[..params.len()].iter().copied());
            let ty = self.add_type(Type::Func { params, result: result.loaded() }, &key);
            self.types.functions.insert(key, ty);
            ty
        })
    }

    /// The type of something that holds a value, so not `void`.
    pub fn resolve_type(&mut self, written: TypeRef) -> TypeId {
        match self.resolve_result(Some(written)) {
            TypeId::VOID => self.error(self.tree[written].span, "only a function's result can be `void`").ty,
            ty => ty,
        }
    }

    pub(super) fn resolve_result(&mut self, written: Option<TypeRef>) -> TypeId {
        let Some(written) = written.map(|written| self.tree[written]) else { return TypeId::VOID };
        match written.kind {
            TypeKind::Named(sym, args) => self.named_type(Name { sym, span: written.span }, args),
            TypeKind::Slice(element) => {
                let element = self.resolve_type(element);
                self.slice_of(element)
            }
            TypeKind::Func(params, result) => {
                let (params, result) = (self.resolve_types(params), self.resolve_result(result));
                self.function_type(&params, result)
            }
        }
    }

    fn resolve_types(&mut self, written: List<TypeRef>) -> TypeList {
        let tree = self.tree;
        tree[written].iter().map(|&ty| self.resolve_type(ty)).collect()
    }

    fn named_type(&mut self, name: Name, args: List<TypeRef>) -> TypeId {
        let ty = match (self.type_argument(name.sym), basic(name.sym)) {
            (Some(ty), _) | (_, Some((ty, false))) => ty,
            (_, Some((element, true))) => self.slice_of(element),
            _ => match self.find(Space::Type, name) {
                Some(Def::Record(record)) => {
                    let args = self.resolve_types(args);
                    return self.record_type(record, &args, name.span);
                }
                Some(Def::Enum(enumeration)) => self.enum_type(enumeration),
                _ => {
                    let mut known = self.spellings(Space::Type);
                    known.extend([sym::INT, sym::LONG, sym::BOOL, sym::FIXED, sym::FLOAT, sym::DOUBLE, sym::STRING]);
                    return self.unknown("type", name, known).ty;
                }
            },
        };
        if args.is_empty() { ty } else { self.wrong_type_arguments(name, 0, self.tree[args].len()) }
    }

    pub(super) fn wrong_type_arguments(&mut self, name: Name, takes: usize, given: usize) -> TypeId {
        let (text, takes) = (self.text(name.sym), counted(takes, "type argument"));
        self.error(name.span, format!("`{text}` takes {takes}, and this gives {given}")).ty
    }

    /// The plain enum that a type is written as, which its `TypeId` does not tell from `int`.
    pub(super) fn enumeration_of(&self, written: TypeRef, ty: TypeId) -> Option<EnumId> {
        match self.tree[written].kind {
            TypeKind::Named(sym, _) if ty == TypeId::INT && sym != sym::INT => {
                match self.peek(Space::Type, Name { sym, span: self.tree[written].span })?.def {
                    Def::Enum(enumeration) => Some(enumeration),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The type as the user writes it.
    pub fn type_name(&self, ty: TypeId) -> String {
        self.spell(ty, false)
    }

    /// With `unique`, two types of one name are told apart.
    pub(super) fn spell(&self, ty: TypeId, unique: bool) -> String {
        let Program { names, shapes, .. } = &self.program;
        match self.kind(ty) {
            _ if ty == ERROR => "?".into(),
            _ if ty == NULL => "null".into(),
            Type::Record(shape) | Type::Value(shape) => {
                names[if unique { shapes[shape].symbol } else { shapes[shape].name }].clone()
            }
            Type::Enum { name, .. } => names[name].clone(),
            Type::Slice(element) => format!("[]{}", self.spell(element, unique)),
            Type::Func { params, result } => {
                let params = self.spell_list(&self.program.type_lists[params.range()], unique);
                match result {
                    TypeId::VOID => format!("fn({params})"),
                    _ => format!("fn({params}) -> {}", self.spell(result, unique)),
                }
            }
            basic => format!("{basic:?}").to_lowercase(),
        }
    }

    pub(super) fn spell_list(&self, types: &[TypeId], unique: bool) -> String {
        types.iter().map(|&ty| self.spell(ty, unique)).collect::<Vec<_>>().join(", ")
    }
}
