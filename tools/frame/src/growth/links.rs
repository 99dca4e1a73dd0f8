//! Holders whose each new value contains the last: a string appended to itself, and a record that holds its predecessor.

use fence_schema::ast::{Ast, FieldId, FuncId, Op, Span, TypeId, Value};
use fence_schema::frames::{Finding, Growth, Holder, What};
use rustc_hash::{FxHashMap, FxHashSet};

use super::origins::{Origins, Root, Way};
use super::{Life, is_the_librarys, overwritten};

/// An instruction that stores a value.
type Store = (FuncId, Value, Value);

pub fn findings<'a>(life: &Life<'a>, origins: &mut Origins<'a>) -> Vec<Finding> {
    let ast = life.ast;
    let mut stores = FxHashMap::<Holder, Vec<Store>>::default();
    for (func, body) in ast.bodies.iter().filter(|&(func, _)| life.repeating.has(func)) {
        for (at, inst) in body.code.iter().filter(|(_, inst)| !is_the_librarys(ast, inst)) {
            if let Some((holder, value)) =
                overwritten(inst.op).filter(|&(_, value)| ast.is_reference(body.type_of(value)))
            {
                stores.entry(holder).or_default().push((func, at, value));
            }
        }
    }
    let mut findings = Vec::new();
    for (&holder, own) in stores.iter().filter(|&(&holder, _)| life.is_long_lived(holder)) {
        let mut links = Links { ast, origins, holder, stores: &stores };
        // One store that starts afresh makes the holder bounded, for all that can be told.
        let grown: Option<Vec<_>> = own.iter().map(|&store| links.growth(store)).collect();
        for (&(func, at, _), (growth, span)) in own.iter().zip(grown.unwrap_or_default()) {
            findings.extend(life.may_report(func, at).then_some(Finding {
                func,
                span,
                what: What::Grow(growth, holder),
            }));
        }
    }
    findings
}

struct Links<'l, 'a> {
    ast: &'a Ast,
    origins: &'l mut Origins<'a>,
    holder: Holder,
    stores: &'l FxHashMap<Holder, Vec<Store>>,
}

impl Links<'_, '_> {
    /// How the stored value contains the holder's last, if it does, and where it is made.
    fn growth(&mut self, (func, _, value): Store) -> Option<(Growth, Span)> {
        let made = self.origins.of(func, value, Way::default());
        let [(Root::Made(maker, at), Way { depth: 0, .. })] = made[..] else { return None };
        let (body, inst) = (&self.ast.bodies[maker], self.ast.bodies[maker].code[at]);
        let growth = match inst.op {
            Op::Text { parts, .. } if body.values(parts).iter().any(|&part| self.is_last(maker, part)) => Growth::Text,
            Op::New(shape, values) => {
                let mut fields = self.ast.shapes[shape].fields.ids().zip(body.values(values));
                fields
                    .find(|&(field, &first)| self.is_link(field, inst.ty, (maker, first), func))
                    .map(|_| Growth::Chain)?
            }
            _ => return None,
        };
        Some((growth, inst.span))
    }

    /// Whether the field is given the holder's last record, when it is made or by `storer`, and nothing else ever.
    fn is_link(&mut self, field: FieldId, ty: TypeId, (maker, first): (FuncId, Value), storer: FuncId) -> bool {
        let later = self.stores.get(&Holder::Field(field)).map_or(&[][..], Vec::as_slice);
        self.ast.fields[field].ty == ty
            && later.iter().all(|&(func, _, value)| self.is_last(func, value))
            && (self.is_last(maker, first) || later.iter().any(|&(func, ..)| func == storer || func == maker))
    }

    fn is_last(&mut self, func: FuncId, value: Value) -> bool {
        let last = (Root::Held(self.holder), Way::default());
        self.ast.is_reference(self.ast.bodies[func].type_of(value))
            && self.origins.across_calls((func, value, Way::default()), &mut FxHashSet::default()).contains(&last)
    }
}
