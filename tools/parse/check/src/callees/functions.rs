//! The table of the instances of functions.

use std::collections::VecDeque;

use fence_schema::ast::*;
use fence_schema::table::Run;
use fence_syntax::Sym;
use rustc_hash::FxHashMap;

use crate::code::parts::Callee;
use crate::ids::{InstanceId, TemplateId};
use crate::lent_states::LentStates;
use crate::types::parts::{Setting, TypeList};

#[derive(Clone, Copy)]
pub struct Instance {
    pub template: TemplateId,
    pub callee: Callee,
    pub result: TypeId,
    pub setting: Setting,
    pub(crate) params: Run,
}

#[derive(Default)]
pub struct Functions {
    /// For each template that is not generic, its instance once it has one.
    pub(crate) only_instances: Vec<Option<InstanceId>>,
    pub(crate) instances: Vec<Instance>,
    pub(crate) of_generics: FxHashMap<(TemplateId, TypeList), InstanceId>,
    /// The slots of all instances' parameters.
    pub(crate) slots: Vec<TypeId>,
    /// A generic's instance joins at the front, so that an endless chain of them meets its limit at once.
    pub(crate) waiting: VecDeque<InstanceId>,
    pub(crate) exports: FxHashMap<Sym, Span>,
    /// The closure that `fn name` makes, and the reverse.
    pub values: FxHashMap<InstanceId, ShapeId>,
    pub named_by: FxHashMap<ShapeId, InstanceId>,
    /// What C calls in place of each function that it was given.
    pub c_entries: FxHashMap<InstanceId, FuncId>,
    pub lent_states: LentStates,
}

impl Functions {
    #[inline]
    pub fn instance(&self, id: InstanceId) -> Instance {
        self.instances[id.0 as usize]
    }

    #[inline]
    pub fn param_slots(&self, id: InstanceId) -> &[TypeId] {
        &self.slots[self.instance(id).params.range()]
    }
}
