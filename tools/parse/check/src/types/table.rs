//! The table of types: making them, asking about them, and spelling them.

use fence_project::Sources;
use fence_schema::ast::*;
use fence_schema::table::{Id, Run, Table};
use fence_syntax::{Sym, Tree};
use rustc_hash::FxHashMap;

use crate::ids::{Numbering, RecordId};
use crate::names::table::Names;
use crate::operand::{ERROR, NULL, Operand};
use crate::pool::Pool;
use crate::report::Reporter;
use crate::types::parts::{Facts, Layout, Member, Reserved, Setting, TypeArguments, TypeList};

/// Types, shapes and fields. Each is made when it is first named.
pub struct Types<'s> {
    pub(crate) src: &'s Sources,
    pub(crate) tree: &'s Tree,
    pub(crate) report: &'s Reporter<'s>,
    pub(crate) names: &'s Names<'s>,
    pub(crate) pool: &'s Pool<'s>,
    pub(crate) all: Table<TypeId, Type>,
    pub(crate) lists: Vec<TypeId>,
    pub shapes: Table<ShapeId, Shape>,
    pub fields: Table<FieldId, Field>,
    facts: Vec<Facts>,
    /// Keyed by the parameters, then the result.
    function_types: FxHashMap<TypeList, TypeId>,
    /// What type parameters and bare names mean in the code that is being read. [`Self::enter`] changes it.
    pub(crate) setting: Setting,
    pub(crate) instances: Vec<TypeArguments>,
    /// A generic with no instance is being checked.
    pub(crate) on_trial: bool,
    /// The type of each record that is not generic, and of each tagged enum, once it has been named.
    pub(crate) of_records: Vec<TypeId>,
    pub(crate) of_enums: Vec<TypeId>,
    pub(crate) record_instances: FxHashMap<(RecordId, TypeList), TypeId>,
    /// The type `Key`, once it has been named.
    pub(crate) key: Option<TypeId>,
    /// One for each shape.
    pub(crate) layouts: Vec<Layout>,
    /// The shapes whose defaults are still to be checked.
    pub(crate) waiting: Vec<ShapeId>,
    pub(crate) members: Vec<Member>,
    pub(crate) by_name: FxHashMap<(ShapeId, Sym), u32>,
    /// The fields whose type or `@Ref` says what their integers stand for.
    pub numbered: FxHashMap<FieldId, Numbering>,
    pub reserved: FxHashMap<FieldId, Reserved>,
    /// The states of each `machine`, with their values.
    pub(crate) machines: Vec<Vec<(Sym, i64)>>,
}

impl<'s> Types<'s> {
    pub(crate) fn new(names: &'s Names<'s>, pool: &'s Pool<'s>) -> Self {
        let Names { src, tree, report, .. } = *names;
        let (lists, shapes, fields, function_types, setting, instances, on_trial) = Default::default();
        let (record_instances, layouts, waiting, members, by_name, numbered, machines) = Default::default();
        let facts = vec![Facts { slice: TypeId::NONE, parts: 1, open: false }; Type::BASIC.len()];
        let [of_records, of_enums] = [names.records.len(), names.enums.len()].map(|count| vec![TypeId::NONE; count]);
        let all = Type::BASIC.into_iter().collect();
        Self {
            src,
            tree,
            report,
            names,
            pool,
            all,
            lists,
            shapes,
            fields,
            facts,
            function_types,
            setting,
            instances,
            on_trial,
            of_records,
            of_enums,
            record_instances,
            key: None,
            reserved: FxHashMap::default(),
            layouts,
            waiting,
            members,
            by_name,
            numbered,
            machines,
        }
    }

    /// `Void` for the types of errors and of `null`.
    #[inline]
    pub fn kind(&self, ty: TypeId) -> Type {
        self.all.get(ty).copied().unwrap_or(Type::Void)
    }

    pub fn is_state(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), Type::Record(shape) if self.shapes[shape].kind == ShapeKind::State)
    }

    /// Whether a copy of such a value can change what the original holds.
    pub fn is_shared(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), Type::Record(_) | Type::Slice(_))
    }

    pub fn is_function_type(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), Type::Func { .. })
    }

    pub fn element(&self, ty: TypeId) -> Option<TypeId> {
        match self.kind(ty) {
            Type::Slice(element) => Some(element),
            _ => None,
        }
    }

    /// `int` for `[][]int`.
    pub fn innermost(&self, ty: TypeId) -> TypeId {
        self.element(ty).map_or(ty, |element| self.innermost(element))
    }

    pub fn signature(&self, ty: TypeId) -> Option<(TypeList, TypeId)> {
        match self.kind(ty) {
            Type::Func { params, result } => Some((self.lists[params.range()].into(), result)),
            _ => None,
        }
    }

    pub fn parts(&self, ty: TypeId) -> u32 {
        self.facts.get(ty.index()).map_or(1, |facts| facts.parts)
    }

    /// Whether the type is not fully known, so that nothing can be said to mismatch it.
    pub fn is_open(&self, ty: TypeId) -> bool {
        self.facts.get(ty.index()).map_or(ty == ERROR, |facts| facts.open)
    }

    pub fn add_type(&mut self, ty: Type, made_of: &[TypeId]) -> TypeId {
        let parts = made_of.iter().fold(1, |sum: u32, &part| sum.saturating_add(self.parts(part)));
        self.facts.push(Facts { slice: TypeId::NONE, parts, open: made_of.iter().any(|&part| self.is_open(part)) });
        self.all.push(ty)
    }

    pub fn slice_of(&mut self, element: TypeId) -> TypeId {
        let Some(facts) = self.facts.get(element.index()) else { return ERROR };
        facts.slice.some().unwrap_or_else(|| {
            let slice = self.add_type(Type::Slice(element), &[element]);
            self.facts[element.index()].slice = slice;
            slice
        })
    }

    pub fn function_type(&mut self, params: &[TypeId], result: TypeId) -> TypeId {
        let key: TypeList = params.iter().chain([&result]).map(|ty| ty.loaded()).collect();
        if key.contains(&ERROR) {
            return ERROR;
        }
        self.function_types.get(&key).copied().unwrap_or_else(|| {
            let params = Run::append(&mut self.lists, key[..params.len()].iter().copied());
            let ty = self.add_type(Type::Func { params, result: result.loaded() }, &key);
            self.function_types.insert(key, ty);
            ty
        })
    }

    pub fn shape_of(&self, ty: TypeId) -> Option<ShapeId> {
        match self.kind(ty) {
            Type::Record(shape) | Type::Value(shape) => Some(shape),
            _ => None,
        }
    }

    pub fn converts_as_reference(&self, from: TypeId, to: TypeId) -> bool {
        let erases = |typed: TypeId, erased: TypeId| match self.element(typed) {
            Some(element) => self.kind(element).is_reference() && self.element(erased) == Some(TypeId::POINTER),
            None => self.kind(typed).is_reference() && erased == TypeId::POINTER,
        };
        erases(from, to) || erases(to, from) || (from == NULL && self.kind(to).is_reference())
    }

    /// The type as the user writes it.
    pub fn type_name(&self, ty: TypeId) -> String {
        self.spell(ty, false)
    }

    /// With `unique`, two types of one name are told apart.
    pub fn spell(&self, ty: TypeId, unique: bool) -> String {
        let shapes = &self.shapes;
        match self.kind(ty) {
            _ if ty == ERROR => "?".into(),
            _ if ty == NULL => "null".into(),
            _ if self.is_key(ty) => "Key".into(),
            Type::Record(shape) | Type::Value(shape) => {
                self.pool.text(if unique { shapes[shape].symbol } else { shapes[shape].name })
            }
            Type::Enum { name, .. } => self.pool.text(name),
            Type::Slice(element) => format!("[]{}", self.spell(element, unique)),
            Type::Func { params, result } => {
                let params = self.spell_list(&self.lists[params.range()], unique);
                match result {
                    TypeId::VOID => format!("fn({params})"),
                    _ => format!("fn({params}) -> {}", self.spell(result, unique)),
                }
            }
            basic => format!("{basic:?}").to_lowercase(),
        }
    }

    pub fn spell_list(&self, types: &[TypeId], unique: bool) -> String {
        types.iter().map(|&ty| self.spell(ty, unique)).collect::<Vec<_>>().join(", ")
    }

    /// `an int`, `a Herb`, `nothing`.
    pub fn a(&self, ty: TypeId) -> String {
        let name = self.type_name(ty);
        match name.as_bytes()[0].to_ascii_lowercase() {
            _ if ty == TypeId::VOID => "no value".into(),
            _ if ty == NULL => "`null`".into(),
            b'a' | b'e' | b'i' | b'o' => format!("an `{name}`"),
            _ => format!("a `{name}`"),
        }
    }

    /// `NEEDS, and this is a T`, unless the operand has had its error.
    #[cold]
    pub fn wrong_type(&self, operand: Operand, needs: &str) -> Operand {
        match operand.ty {
            ERROR => operand,
            TypeId::VOID => self.report.error(operand.span, format!("{needs}, and this gives no value")),
            ty => self.report.error(operand.span, format!("{needs}, and this is {}", self.a(ty))),
        }
    }
}
