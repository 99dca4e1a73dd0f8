//! Module-level constants, `let`s and `var`s.

use fence_schema::ast::*;

use super::body::Returns;
use super::formulas::{Formula, Purpose};
use super::generics::Setting;
use super::{Checker, Header, Operand};
use crate::syntax::{Data, DataKind, Decl, ExprKind, Sym};

#[derive(Clone, Copy)]
pub struct DatumId(u32);

#[derive(Default)]
pub struct DataTable<'s> {
    pub all: Vec<Datum<'s>>,
    /// Those with a global, whose first value is still to be written.
    waiting: Vec<DatumId>,
}

#[derive(Clone, Copy)]
pub struct Datum<'s> {
    pub decl: &'s Data,
    exported: bool,
    setting: Setting,
    slot: Option<TypeId>,
    /// None for a constant, and until it is used.
    pub global: GlobalId,
    /// What gives the global its first value. None if that is zero.
    pub setup: FuncId,
}

impl<'s> Checker<'s> {
    pub(super) fn add_datum(&mut self, decl: &Decl, data: &'s Data, namespace: Option<Sym>) -> DatumId {
        if data.kind == DataKind::Var && !self.src.options.globals && !self.in_prelude(decl.span) {
            let message = format!("the module-level `var {}` needs `--globals`", self.text(data.name.sym));
            self.refuse(decl.span, message, "make it a field of a `state`, or a `let` if it never changes");
        }
        let (exported, setting) = (decl.exported, Setting::plain(namespace));
        let (global, setup) = Default::default();
        self.data.all.push(Datum { decl: data, exported, setting, slot: None, global, setup });
        DatumId(self.data.all.len() as u32 - 1)
    }

    pub(super) fn ask_for_user_data(&mut self) {
        for id in (0..self.data.all.len() as u32).map(DatumId) {
            if !self.in_prelude(self.datum(id).decl.name.span) {
                if let Some(formula) = self.constant_formula(id) {
                    self.check_formula(formula);
                } else {
                    self.global_of(id);
                }
            }
        }
    }

    /// Where each one is declared, and its global if it has one.
    pub fn data_globals(&self) -> impl Iterator<Item = (Span, GlobalId)> {
        self.data.all.iter().filter_map(|datum| Some((datum.decl.name.span, datum.global.some()?)))
    }

    /// The function that gives the `let` or `var` declared at `span` its first value, unless that is zero.
    pub fn setup_at(&self, span: Span) -> Option<FuncId> {
        self.data.all.iter().find(|datum| datum.decl.name.span == span)?.setup.some()
    }

    pub(super) fn datum(&self, id: DatumId) -> Datum<'s> {
        self.data.all[id.0 as usize]
    }

    pub(super) fn datum_slot(&mut self, id: DatumId) -> TypeId {
        let Datum { decl, setting, slot, .. } = self.datum(id);
        let slot = slot.unwrap_or_else(|| self.in_setting(setting, |checker| checker.resolve_type(decl.ty)));
        self.data.all[id.0 as usize].slot = Some(slot);
        slot
    }

    fn constant_formula(&mut self, id: DatumId) -> Option<Formula> {
        let Datum { decl, setting, .. } = self.datum(id);
        let expr = decl.value.filter(|_| decl.kind == DataKind::Const)?;
        Some(Formula { name: decl.name, expr, slot: self.datum_slot(id), setting, purpose: Purpose::Constant })
    }

    pub(super) fn global_of(&mut self, id: DatumId) -> GlobalId {
        let Datum { decl: Data { name, .. }, exported, global, .. } = self.datum(id);
        global.some().unwrap_or_else(|| {
            let (ty, span) = (self.datum_slot(id).loaded(), name.span);
            let symbol = self.new_symbol(&self.qualified(self.text(name.sym), span, exported));
            let global = Global { name: self.name_of(name.sym), symbol, ty, span };
            self.data.all[id.0 as usize].global = self.program.globals.push(global);
            self.data.waiting.push(id);
            self.datum(id).global
        })
    }

    pub(super) fn read_datum(&mut self, id: DatumId, span: Span) -> Operand {
        let operand = match self.constant_formula(id) {
            Some(formula) => self.use_formula(formula, &[], span),
            None => {
                let global = self.global_of(id);
                self.make(Op::GetGlobal(global), self.program.globals[global].ty, span)
            }
        };
        let decl = self.datum(id).decl;
        Operand {
            read_only: decl.kind != DataKind::Var,
            enumeration: self.enumeration_of(decl.ty, operand.ty),
            numbering: operand.numbering.or_else(|| self.row_numbering(decl.name.span, operand)),
            ..operand
        }
    }

    pub(super) fn write_next_setup(&mut self) -> bool {
        let Some(id) = self.data.waiting.pop() else { return false };
        let (Datum { decl, setting, global, .. }, slot) = (self.datum(id), self.datum_slot(id));
        let Some(value) = decl.value else { return true };
        let (name, span) = (self.text(decl.name.sym), decl.name.span);
        let is_zero = matches!(self.tree[value].kind, ExprKind::Null | ExprKind::Int(0) | ExprKind::Bool(false));
        if self.in_prelude(span) && is_zero {
            return true;
        }
        let symbol = self.program.globals[global].symbol;
        let setup = self.reserve_setup(name, symbol, span);
        self.data.all[id.0 as usize].setup = setup;
        self.build(setup, |checker| {
            (checker.body.returns, checker.body.setting) = (Returns::Never, setting);
            let value = checker.expr_as(value, slot);
            checker.act(Op::SetGlobal(global, value), span);
        });
        true
    }

    /// A function that gives a global or a state its first value.
    pub(super) fn reserve_setup(&mut self, name: &str, of: NameId, span: Span) -> FuncId {
        let symbol = &format!("{}.setup", self.program.names[of]);
        let setup = self.reserve(Header { name, symbol, params: &[], result: TypeId::VOID, span });
        self.program.funcs[setup].hidden = true;
        setup
    }
}
