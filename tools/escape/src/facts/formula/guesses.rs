//! What a query's formula does with a read that it cannot work out for 64 rows at once: it goes on with an *unknown*.
//!
//! A screen takes a test of an unknown to come out either way, so the tests beside it still pass over entities. Some
//! tests of strings and tagged enums need only an address, and those are known. So is what a steady call gave, once it has run.

use fence_schema::ast::*;
use fence_schema::facts::Instructions;
use fence_schema::formula::{StepId, Term};
use rustc_hash::FxHashMap;

use super::{Path, Unfolding};

pub struct Guesses<'a> {
    /// The comparisons of strings that go by address.
    of_literals: &'a Instructions,
    /// The steady calls with no key that give a number, by where each starts.
    steady: &'a FxHashMap<Value, Value>,
    /// For each unknown that is the tag of a row's field, that field.
    tags: FxHashMap<StepId, StepId>,
}

impl<'a> Guesses<'a> {
    pub fn new(of_literals: &'a Instructions, steady: &'a FxHashMap<Value, Value>) -> Self {
        Self { of_literals, steady, tags: FxHashMap::default() }
    }
}

impl Unfolding<'_> {
    /// If a steady call starts here, takes what that gave for its value, and gives the call.
    pub(super) fn recall(&mut self, first: Value, path: &Path) -> Option<Value> {
        let call = *self.guesses.as_ref()?.steady.get(&first)?;
        let has_run = self.steps.pure(Term::HasRun(first), TypeId::BOOL);
        self.exits.push([&path.tests[..], &[self.steps.not(has_run)]].concat());
        let result = self.steps.pure(Term::Gave(first), self.subject.ast.bodies[self.func].type_of(call));
        self.values.insert((0, call), result);
        Some(call)
    }

    /// The step for `==` of two strings, or of a tag and a number. None for any other.
    pub(super) fn guess_equal(&mut self, func: FuncId, at: Value, a: StepId, b: StepId) -> Option<StepId> {
        let guesses = self.guesses.as_ref()?;
        if let Some(&variant) = guesses.tags.get(&a) {
            return self.has_tag(variant, self.steps.known(b)?);
        }
        let has_null = [a, b].iter().any(|&side| matches!(self.steps[side].term, Term::Const(..)));
        match self.steps[a].ty {
            TypeId::STRING if has_null || guesses.of_literals.contains(&(func, at)) => {
                Some(self.steps.binary(Binary::Eq, a, b))
            }
            TypeId::STRING => Some(self.steps.unknown(TypeId::BOOL)),
            _ => None,
        }
    }

    /// A variant with no fields has one address, so it is known which of those a reference is.
    fn has_tag(&mut self, variant: StepId, tag: i64) -> Option<StepId> {
        let (ast, ty) = (self.subject.ast, self.steps[variant].ty);
        let Type::Enum { variants, .. } = ast.types[ty] else { return None };
        let mut tests = vec![self.steps.unknown(TypeId::BOOL)];
        for shape in variants.ids().filter(|&shape| ast.is_constant(shape)) {
            let instance = self.steps.pure(Term::Instance(shape), ty);
            let is_it = self.steps.binary(Binary::Eq, variant, instance);
            if i64::from(ast.tag_of(shape)) == tag {
                return Some(is_it);
            }
            tests.push(self.steps.not(is_it));
        }
        Some(self.steps.all_of(&tests))
    }

    /// The unknown that an instruction gives, if it only reads. `a` is its first operand.
    pub(super) fn guess(&mut self, Inst { op, ty, .. }: Inst, a: StepId, path: &Path) -> Option<StepId> {
        let (ast, survey) = (self.subject.ast, self.subject.survey);
        self.guesses.as_ref()?;
        match op {
            Op::Has(..) => return Some(self.steps.unknown(ty)),
            Op::Field(_, field) if ast.constant_cap(field).is_none() => {}
            Op::Len(_) | Op::Tag(_) => {}
            _ => return None,
        }
        let (object, usage) = (self.steps[a], survey.types[self.steps[a].ty]);
        if usage.raw || usage.loose || !ast.is_reference(object.ty) {
            return None;
        }
        // The turn stops at a null, so it must run.
        let null = self.steps.number(0, object.ty);
        let is_null = self.steps.binary(Binary::Eq, a, null);
        self.exits.push([&path.tests[..], &[is_null]].concat());

        let unknown = self.steps.unknown(ty);
        let is_in_row = matches!(object.term, Term::Field(row, _) if matches!(self.steps[row].term, Term::Row(_)));
        if matches!(op, Op::Tag(_)) && is_in_row && !usage.shown_to_c {
            self.guesses.as_mut()?.tags.insert(unknown, a);
        }
        Some(unknown)
    }
}
