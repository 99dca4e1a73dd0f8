//! Type parameters: what they stand for in one instance, and working that out from a call.

use std::mem;

use fence_project::limits;
use fence_schema::ast::*;
use fence_syntax::{List, Name, Sym, TypeKind, TypeRef};
use smallvec::SmallVec;

use crate::names::entries::{Def, Space};
use crate::types::parts::{Setting, TypeArguments, TypeList};
use crate::types::table::Types;

/// The type arguments of a call, as far as they are known.
pub struct Inference<'s> {
    pub params: &'s [Name],
    found: SmallVec<[(TypeId, Evidence); 4]>,
}

/// What decided a type parameter. Stronger evidence replaces weaker.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Evidence {
    None,
    IntegerLiteral,
    WideLiteral,
    ResultSlot,
    Argument,
    /// Initializer of an argument's type, such as a slice's element, which no conversion can change.
    Exact,
}

impl<'s> Inference<'s> {
    pub(crate) fn new(params: &'s [Name]) -> Self {
        Self { params, found: params.iter().map(|_| (TypeId::NONE, Evidence::None)).collect() }
    }

    fn position(&self, name: Sym) -> Option<usize> {
        self.params.iter().position(|param| param.sym == name)
    }

    /// The type arguments, or the first parameter that nothing has decided.
    pub fn types(&self) -> Result<TypeList, Name> {
        let decided = |(&name, &(ty, evidence))| if evidence == Evidence::None { Err(name) } else { Ok(ty) };
        self.params.iter().zip(&self.found).map(decided).collect()
    }
}

impl<'s> Types<'s> {
    /// Makes this the current setting, and gives the one before it.
    #[inline]
    pub fn enter(&mut self, setting: Setting) -> Setting {
        self.report.cause.set(self.type_arguments(setting).and_then(|arguments| arguments.note));
        mem::replace(&mut self.setting, setting)
    }

    pub fn in_setting<R>(&mut self, setting: Setting, inside: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.enter(setting);
        let result = inside(self);
        self.enter(outer);
        result
    }

    /// The setting of a new instance, unless that passes a limit.
    pub fn instantiate(&mut self, params: List<Name>, types: &[TypeId], span: Span) -> Option<Setting> {
        if types.is_empty() {
            return Some(Setting::default());
        }
        let help = "a generic that uses itself with ever larger types has no end";
        if types.iter().any(|&ty| self.parts(ty) > limits::TYPE_ARGUMENT_PARTS) {
            let limit = limits::TYPE_ARGUMENT_PARTS;
            self.report.halt(
                span,
                format!("generics nest too deeply: a type argument has more than {limit} parts"),
                help,
            );
        } else if self.instances.len() >= limits::INSTANCES {
            self.report.halt(
                span,
                format!("the program has more than {} instances of generics", limits::INSTANCES),
                help,
            );
        }
        let cause = self.cause_of(self.setting).filter(|_| self.src.in_prelude(span)).unwrap_or(span);
        let describe = |(param, &ty): (&Name, _)| format!("`{}` is `{}`", self.src.text(param.sym), self.type_name(ty));
        let in_words = self.tree[params].iter().zip(types).map(describe).collect::<Vec<_>>().join(" and ");
        let note = (!self.on_trial).then(|| self.report.add_cause(cause, in_words));
        self.instances.push(TypeArguments { params, types: types.into(), cause, note });
        (!self.report.is_halted()).then_some(Setting { instance: self.instances.len() as u32, namespace: None })
    }

    fn type_arguments(&self, setting: Setting) -> Option<&TypeArguments> {
        self.instances.get((setting.instance as usize).wrapping_sub(1))
    }

    pub fn type_argument(&self, name: Name) -> Option<TypeId> {
        let arguments = self.type_arguments(self.setting)?;
        let (param, &ty) =
            self.tree[arguments.params].iter().zip(&arguments.types).find(|(own, _)| own.sym == name.sym)?;
        self.names.references.note(*param, param.span);
        self.names.references.note(name, param.span);
        Some(ty)
    }

    fn cause_of(&self, setting: Setting) -> Option<Span> {
        self.type_arguments(setting).map(|arguments| arguments.cause)
    }

    /// `name<types>`, or only the name if there are none.
    pub fn instance_name(&self, name: &str, types: &[TypeId], unique: bool) -> String {
        if types.is_empty() { name.into() } else { format!("{name}<{}>", self.spell_list(types, unique)) }
    }

    pub fn mentions(&self, written: TypeRef, params: &[Name]) -> bool {
        let any = |list: List<TypeRef>| self.tree[list].iter().any(|&part| self.mentions(part, params));
        match self.tree[written].kind {
            _ if params.is_empty() => false,
            TypeKind::Named(sym, args) => params.iter().any(|param| param.sym == sym) || any(args),
            TypeKind::Slice(element) => self.mentions(element, params),
            TypeKind::Func(takes, result) => any(takes) || result.is_some_and(|result| self.mentions(result, params)),
        }
    }

    /// Learns what it can from `written` standing for `actual`. A mismatch is left for the slot's own check.
    pub fn unify(&self, inference: &mut Inference, written: TypeRef, actual: TypeId, evidence: Evidence) {
        let inner = if evidence == Evidence::Argument { Evidence::Exact } else { evidence };
        match (self.tree[written].kind, self.kind(actual)) {
            (_, Type::Void) => {}
            (TypeKind::Named(sym, args), kind) => match (inference.position(sym), kind) {
                (Some(index), _) if inference.found[index].1 < evidence => inference.found[index] = (actual, evidence),
                (None, Type::Record(shape)) => {
                    let (record, types) = self.record_instance(shape);
                    let named = self.names.peek(Space::Type, Name { sym, span: self.tree[written].span });
                    if matches!(named.map(|item| item.def), Some(Def::Record(named)) if Some(named) == record) {
                        self.unify_all(inference, args, types, inner);
                    }
                }
                _ => {}
            },
            (TypeKind::Slice(written), Type::Slice(element)) => self.unify(inference, written, element, inner),
            (TypeKind::Func(takes, gives), Type::Func { params, result }) => {
                self.unify_all(inference, takes, &self.lists[params.range()], inner);
                gives.into_iter().for_each(|gives| self.unify(inference, gives, result, inner));
            }
            _ => {}
        }
    }

    fn unify_all(&self, inference: &mut Inference, written: List<TypeRef>, actual: &[TypeId], evidence: Evidence) {
        for (&written, &actual) in self.tree[written].iter().zip(actual) {
            self.unify(inference, written, actual, evidence);
        }
    }

    /// The type that `written` is, if enough is known by now.
    pub fn substitute(&mut self, inference: &Inference, params: List<Name>, written: TypeRef) -> Option<TypeId> {
        let open = inference.params.iter().zip(&inference.found).filter(|(_, found)| found.1 < Evidence::ResultSlot);
        if self.mentions(written, &open.map(|(&name, _)| name).collect::<SmallVec<[Name; 4]>>()) {
            return None;
        }
        let types = inference.found.iter().map(|found| found.0).collect();
        self.instances.push(TypeArguments { params, types, cause: self.tree[written].span, note: None });
        let setting = Setting { instance: self.instances.len() as u32, namespace: None };
        // The instance reports a wrong type itself, once it exists.
        let reported = self.report.count();
        let ty = self.in_setting(setting, |types| types.resolve_type(written));
        if !self.report.is_halted() {
            self.report.take_from(reported);
        }
        if self.instances.len() == setting.instance as usize {
            self.instances.pop();
        }
        ty.some()
    }
}
