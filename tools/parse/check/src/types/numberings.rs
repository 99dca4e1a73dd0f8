//! Numbers that stand for names: a plain enum's variants, a registry's rows and a machine's states.
//!
//! The core has only `int`s, so the checker notes beside it which constants and fields are such numbers.

use fence_schema::ast::*;
use fence_syntax::{Attr, List, MachineState, Sym, TypeKind, TypeRef, sym};

use crate::ids::Numbering;
use crate::operand::{Named, Operand, is_integer};
use crate::types::table::Types;

impl<'s> Types<'s> {
    pub fn note_declared_numbering(&mut self, field: FieldId, mut written: TypeRef, attrs: List<Attr>) {
        let innermost = self.innermost(self.fields[field].ty);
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
        if let Some(numbering) = registry.or_else(|| self.names.enumeration_of(written, innermost).map(Numbering::Enum))
        {
            self.numbered.insert(field, numbering);
        }
    }

    /// Marks the values of a machine's states as its own, unless they are variants or rows already.
    pub fn number_machine(&mut self, states: &[MachineState], values: &mut [Operand]) {
        let machine = Numbering::Machine(self.machines.len() as u32);
        let known = states.iter().zip(&*values).filter_map(|(state, value)| Some((state.name.sym, value.bits()?)));
        self.machines.push(known.collect());
        values.iter_mut().for_each(|value| value.numbering = value.numbering.or(Some(Named::of(machine))));
    }

    /// The user's plain enums and registries.
    pub fn named_numberings(&self) -> Vec<Numbering> {
        let registries = (0..self.src.registries.len() as u32).map(Numbering::Registry);
        self.names.plain_user_enums().map(Numbering::Enum).chain(registries).collect()
    }

    /// `enum Tile`, `registry Items` or `machine`, and each name with its number.
    pub fn describe_numbering(&self, numbering: Numbering) -> (String, Vec<(&'s str, i64)>) {
        let counted = |names: &mut dyn Iterator<Item = Sym>| names.map(|name| self.src.text(name)).zip(0..).collect();
        match numbering {
            Numbering::Enum(id) => {
                let enumeration = self.names.enumeration(id);
                let names = counted(&mut enumeration.variants.iter().map(|variant| variant.name.sym));
                (format!("enum {}", self.src.text(enumeration.name.sym)), names)
            }
            Numbering::Registry(index) => {
                let registry = &self.src.registries[index as usize];
                (format!("registry {}", self.src.text(registry.name.sym)), counted(&mut registry.keys.iter().copied()))
            }
            Numbering::Machine(index) => {
                let states = self.machines[index as usize].iter();
                ("machine".into(), states.map(|&(name, number)| (self.src.text(name), number)).collect())
            }
        }
    }
}
