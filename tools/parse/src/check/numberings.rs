//! Numbers that stand for names: a plain enum's variants, a registry's rows and a machine's states.
//!
//! The core has only `int`s, so the checker notes beside it which constants and fields are such numbers.

use fence_schema::ast::*;
use rustc_hash::FxHashMap;

use super::records::EnumId;
use super::types::is_integer;
use super::{Checker, Operand};
use crate::syntax::{Attr, List, MachineState, Sym, TypeKind, TypeRef, sym};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Numbering {
    Enum(EnumId),
    /// An index into `Sources::registries`.
    Registry(u32),
    Machine(u32),
}

/// A constant that was written as a name.
#[derive(Clone, Copy)]
pub struct Named {
    pub numbering: Numbering,
    /// It is `1 << name`, perhaps combined with other bits.
    pub shifted: bool,
}

impl Named {
    pub(super) fn of(numbering: Numbering) -> Self {
        Self { numbering, shifted: false }
    }

    /// What is left of the names in two constants once an operator has been folded.
    pub(super) fn folded(op: Binary, left: Operand, right: Operand) -> Option<Self> {
        match op {
            Binary::Shl if left.bits() == Some(1) => right.numbering.map(|named| Self { shifted: true, ..named }),
            Binary::And | Binary::Or | Binary::Xor => {
                left.numbering.into_iter().chain(right.numbering).find(|named| named.shifted)
            }
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Numberings {
    /// The fields whose type or `@Ref` says what their integers stand for.
    pub declared: FxHashMap<FieldId, Numbering>,
    /// Each function's constants that were written as names.
    pub constants: FxHashMap<FuncId, Vec<(Value, Named)>>,
    machines: Vec<Vec<(Sym, i64)>>,
}

impl<'s> Checker<'s> {
    pub(super) fn note_declared_numbering(&mut self, field: FieldId, mut written: TypeRef, attrs: List<Attr>) {
        let innermost = self.innermost(self.program.fields[field].ty);
        if !is_integer(innermost.loaded()) {
            return;
        }
        while let TypeKind::Slice(element) = self.tree[written].kind {
            written = element;
        }
        let target =
            self.tree.attr(attrs, sym::REF).and_then(|attr| self.tree.name(self.tree[attr.args].first()?.value));
        let registry = target.and_then(|target| self.src.registries.iter().position(|own| own.name.sym == target.sym));
        let registry = registry.map(|index| Numbering::Registry(index as u32));
        if let Some(numbering) = registry.or_else(|| self.enumeration_of(written, innermost).map(Numbering::Enum)) {
            self.numberings.declared.insert(field, numbering);
        }
    }

    /// `int` for `[][]int`.
    pub fn innermost(&self, ty: TypeId) -> TypeId {
        self.element(ty).map_or(ty, |element| self.innermost(element))
    }

    /// A registry's list and constants are all declared at its name.
    pub fn registry_at(&self, span: Span) -> Option<u32> {
        self.src.registries.iter().position(|registry| registry.name.span == span).map(|index| index as u32)
    }

    /// The numbering of a constant that is declared at `span`, if it is a registry's row and not its count.
    pub(super) fn row_numbering(&self, span: Span, constant: Operand) -> Option<Named> {
        let registry = self.registry_at(span)?;
        let rows = self.src.registries[registry as usize].keys.len();
        (constant.bits()? < rows as i64).then_some(Named::of(Numbering::Registry(registry)))
    }

    /// Marks the values of a machine's states as its own, unless they are variants or rows already.
    pub(super) fn number_machine(&mut self, states: &[MachineState], values: &mut [Operand]) {
        let machine = Numbering::Machine(self.numberings.machines.len() as u32);
        let known = states.iter().zip(&*values).filter_map(|(state, value)| Some((state.name.sym, value.bits()?)));
        self.numberings.machines.push(known.collect());
        values.iter_mut().for_each(|value| value.numbering = value.numbering.or(Some(Named::of(machine))));
    }

    /// The user's plain enums and registries.
    pub fn named_numberings(&self) -> Vec<Numbering> {
        let registries = (0..self.src.registries.len() as u32).map(Numbering::Registry);
        self.plain_user_enums().map(Numbering::Enum).chain(registries).collect()
    }

    /// `enum Tile`, `registry Items` or `machine`, and each name with its number.
    pub fn describe_numbering(&self, numbering: Numbering) -> (String, Vec<(&'s str, i64)>) {
        let counted = |names: &mut dyn Iterator<Item = Sym>| names.map(|name| self.text(name)).zip(0..).collect();
        match numbering {
            Numbering::Enum(id) => {
                let enumeration = self.enumeration(id);
                let names = counted(&mut enumeration.variants.iter().map(|variant| variant.name.sym));
                (format!("enum {}", self.text(enumeration.name.sym)), names)
            }
            Numbering::Registry(index) => {
                let registry = &self.src.registries[index as usize];
                (format!("registry {}", self.text(registry.name.sym)), counted(&mut registry.keys.iter().copied()))
            }
            Numbering::Machine(index) => {
                let states = self.numberings.machines[index as usize].iter();
                ("machine".into(), states.map(|&(name, number)| (self.text(name), number)).collect())
            }
        }
    }
}
