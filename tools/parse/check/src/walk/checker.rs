//! The walk's state, the layers under it, and its queue of work.

use std::any::Any;
use std::collections::VecDeque;
use std::mem;

use fence_project::Sources;
use fence_schema::ast::*;
use fence_schema::summary::Description;
use fence_syntax::Tree;
use rustc_hash::FxHashMap;

use crate::callees::functions::Functions;
use crate::callees::instances::Callees;
use crate::code::builder::{Builder, Code};
use crate::code::parts::{Draft, Written};
use crate::ids::DatumId;
use crate::names::table::Names;
use crate::ops::convert::Ops;
use crate::pool::Pool;
use crate::report::Reporter;
use crate::start::early_reads::Start;
use crate::tables::Tables;
use crate::types::parts::Setting;
use crate::types::table::Types;
use crate::walk::context::{Context, DatumCode, Outcome, Returns};
use crate::walk::lowering::Lowering;
use crate::walk::scopes::Scopes;

/// Writes the body of a function that has been reserved.
type Deferred = (FuncId, Box<dyn FnOnce(&mut Checker)>);

/// Walks statements and expressions, and has the layers under it resolve, type and write them.
pub struct Checker<'s> {
    pub src: &'s Sources,
    pub tree: &'s Tree,
    pub report: &'s Reporter<'s>,
    pub names: &'s Names<'s>,
    pub pool: &'s Pool<'s>,
    pub types: Types<'s>,
    pub code: Code<'s>,
    pub context: Context,
    /// What the lowerings have been asked to say of the program.
    pub description: Description,
    pub(crate) functions: Functions,
    pub(crate) scopes: Scopes,
    /// How many expressions and blocks are open, over all constants and defaults that are being worked out.
    pub(crate) depth: usize,
    /// By the number of a formula's expression, and its setting.
    pub(crate) formulas: FxHashMap<(u32, Setting), Outcome>,
    pub(crate) data: Vec<DatumCode>,
    /// The data with a global, whose first value is still to be written.
    pub(crate) waiting_data: Vec<DatumId>,
    pub(crate) lowerings: &'s [Lowering],
    tables: Tables,
    deferred: VecDeque<Deferred>,
    deferred_to_the_end: VecDeque<Deferred>,
}

impl<'s> Builder<'s> for Checker<'s> {
    #[inline]
    fn code(&mut self) -> &mut Code<'s> {
        &mut self.code
    }
}

impl<'s> Checker<'s> {
    /// A checker whose lowerings have declared all that they add.
    pub(crate) fn new(names: &'s Names<'s>, pool: &'s Pool<'s>, lowerings: &'s [Lowering], keeps_code: bool) -> Self {
        let Names { src, tree, report, .. } = *names;
        let (types, code, scopes) =
            (Types::new(names, pool), Code::new(src, pool, keeps_code), Scopes::new(src.symbols.count()));
        let functions = Functions { only_instances: vec![None; names.templates.len()], ..Functions::default() };
        let data = vec![DatumCode::default(); names.data.len()];
        let (context, depth, formulas, waiting_data, tables, deferred, deferred_to_the_end) = Default::default();
        let mut checker = Self {
            src,
            tree,
            report,
            names,
            pool,
            types,
            code,
            context,
            description: Description::default(),
            functions,
            scopes,
            depth,
            formulas,
            data,
            waiting_data,
            lowerings,
            tables,
            deferred,
            deferred_to_the_end,
        };
        lowerings.iter().for_each(|lowering| (lowering.begin)(&mut checker));
        for decl in &src.decls {
            lowerings.iter().for_each(|lowering| (lowering.declare)(&mut checker, decl));
        }
        for decl in &src.decls {
            lowerings.iter().for_each(|lowering| (lowering.define)(&mut checker, decl));
        }
        lowerings.iter().for_each(|lowering| (lowering.link)(&mut checker));
        checker
    }

    #[inline]
    pub fn ops(&mut self) -> Ops<'_, 's> {
        Ops { src: self.src, report: self.report, types: &mut self.types, code: &mut self.code }
    }

    #[inline]
    pub fn callees(&mut self) -> Callees<'_, 's> {
        let Self { src, tree, report, names, pool, .. } = *self;
        Callees {
            src,
            tree,
            report,
            names,
            pool,
            types: &mut self.types,
            code: &mut self.code,
            functions: &mut self.functions,
        }
    }

    pub fn start(&mut self) -> Start<'_, 's> {
        let Self { src, report, pool, .. } = *self;
        Start { src, report, pool, types: &mut self.types, code: &mut self.code, functions: &mut self.functions }
    }

    pub fn written(&self) -> Written<'_> {
        self.code.written(&self.types.shapes, &self.types.fields)
    }

    /// Whether the bodies that were written are all there, and valid.
    pub fn has_whole_code(&self) -> bool {
        self.code.keeps_code && !self.report.has_errors_from(0)
    }

    /// A lowering's own data, which starts as its default.
    pub fn table<T: Any + Default>(&self) -> &T {
        self.tables.get()
    }

    pub fn table_mut<T: Any + Default>(&mut self) -> &mut T {
        self.tables.get_mut()
    }

    /// The first answer that a lowering gives.
    pub(crate) fn ask_lowerings<T>(&mut self, ask: impl Fn(&Lowering, &mut Self) -> Option<T>) -> Option<T> {
        self.lowerings.iter().find_map(|lowering| ask(lowering, self))
    }

    /// Has a reserved function's body written later, when every lowering has declared its part.
    pub fn defer(&mut self, func: FuncId, write: impl FnOnce(&mut Checker) + 'static) {
        self.deferred.push_back((func, Box::new(write)));
    }

    /// The same, for a body that depends on all other code.
    pub fn defer_to_the_end(&mut self, func: FuncId, write: impl FnOnce(&mut Checker) + 'static) {
        self.deferred_to_the_end.push_back((func, Box::new(write)));
    }

    pub(crate) fn finish_waiting_work(&mut self) {
        while !self.report.is_halted()
            && (self.write_next_function()
                || self.lay_out_next()
                || self.write_next_setup()
                || self.write_next_deferred())
        {}
    }

    fn write_next_deferred(&mut self) -> bool {
        let next = self.deferred.pop_front().or_else(|| self.deferred_to_the_end.pop_front());
        next.map(|(func, write)| self.build(func, write)).is_some()
    }

    /// Writes a reserved function's body, at any time. No local of the code that is being written is visible in it.
    pub fn build(&mut self, func: FuncId, write: impl FnOnce(&mut Self)) {
        let (draft, result) = (self.code.draft_of(func), self.code.funcs[func].result);
        let context = Context { routine: func, result, returns: Returns::Result, ..Context::default() };
        let ((), draft, _) = self.within(draft, context, Setting::default(), write);
        self.code.store(func, draft);
    }

    /// Sets the current function aside while `write` writes another.
    pub(crate) fn within<R>(
        &mut self,
        draft: Draft,
        context: Context,
        setting: Setting,
        write: impl FnOnce(&mut Self) -> R,
    ) -> (R, Draft, Context) {
        let (first_visible, first_own) = (self.scopes.first_visible, self.scopes.first_own);
        self.scopes.first_own = self.scopes.count();
        if !context.is_closure {
            self.scopes.first_visible = self.scopes.count();
        }
        let (draft, context) = (mem::replace(&mut self.code.body, draft), mem::replace(&mut self.context, context));
        let result = self.in_setting(setting, |checker| checker.scoped(write));
        (self.scopes.first_visible, self.scopes.first_own) = (first_visible, first_own);
        (result, mem::replace(&mut self.code.body, draft), mem::replace(&mut self.context, context))
    }

    pub(crate) fn in_setting<R>(&mut self, setting: Setting, inside: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.types.enter(setting);
        let result = inside(self);
        self.types.enter(outer);
        result
    }

    /// Names that `inside` declares end with it.
    #[inline]
    pub fn scoped<R>(&mut self, inside: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.scopes.open();
        let result = inside(self);
        self.scopes.close(outer);
        result
    }
}
