//! Expressions that are written in one place and evaluated at each use: constants, defaults and `@Computed` fields.
//! Module-level data is here too, since a constant is one of them.
//!
//! A formula is checked once on its own. One that folds to a number is remembered as that. A short one is written out again
//! at each use, under that use's line, so that its allocations are placed and blamed there. Any other becomes a
//! function, which keeps chains of them from growing exponentially.

use std::mem;

use fence_schema::ast::*;
use fence_schema::table::U32;
use fence_syntax::{Arg, Data, DataKind, ExprId, ExprKind, List};
use smallvec::SmallVec;

use crate::code::parts::{Draft, Header};
use crate::ids::DatumId;
use crate::names::entries::Datum;
use crate::operand::{ERROR, Operand, Origin};
use crate::types::parts::{Formula, Member, Purpose, Setting};
use crate::walk::checker::Checker;
use crate::walk::context::{Context, Outcome, Returns};

/// The most instructions that are written out at each use.
const SHORT: usize = 48;

impl<'s> Checker<'s> {
    fn datum_setting(&self, id: DatumId) -> Setting {
        Setting::plain(self.names.datum(id).namespace)
    }

    /// `record` holds the one argument of a `@Computed` field, and nothing for any other formula.
    pub(crate) fn use_formula(&mut self, formula: Formula, record: &[Value], span: Span) -> Operand {
        let ty = formula.slot.loaded();
        let value = match self.check_formula(formula) {
            Outcome::Known(bits, numbering) => return Operand { numbering, ..Operand::known(bits, ty, span) },
            Outcome::Failed => return Operand::error(span),
            Outcome::BeingChecked => {
                let what = match formula.purpose {
                    Purpose::Constant => "the constant",
                    Purpose::Default => "the default of",
                    Purpose::Computed(_) => "the computed field",
                };
                let message = format!("{what} `{}` needs its own value", self.src.text(formula.name.sym));
                return self.report.refuse(span, message, "break the cycle");
            }
            Outcome::Short => self.write_out(formula, span),
            Outcome::Function(func) => self.code.call_func(func, record, span),
        };
        let origin = if matches!(formula.purpose, Purpose::Constant) { Origin::Constant } else { Origin::Computed };
        Operand { origin, ..Operand::made(value, ty, span) }
    }

    fn write_out(&mut self, formula: Formula, span: Span) -> Value {
        let (blame, nothing_visible) = (self.code.body.blame.or(Some(span)), self.scopes.count());
        let blame = mem::replace(&mut self.code.body.blame, blame);
        let first_visible = mem::replace(&mut self.scopes.first_visible, nothing_visible);
        let is_unsafe = mem::replace(&mut self.code.body.is_unsafe, false);
        let value = self.in_setting(formula.setting, |checker| checker.expr_as(formula.expr, formula.slot));
        (self.code.body.blame, self.scopes.first_visible, self.code.body.is_unsafe) = (blame, first_visible, is_unsafe);
        value
    }

    pub(crate) fn check_formula(&mut self, formula: Formula) -> Outcome {
        let key = (formula.expr.number(), formula.setting);
        if let Some(&outcome) = self.formulas.get(&key) {
            return outcome;
        }
        self.formulas.insert(key, Outcome::BeingChecked);
        let outcome = self.work_out(formula);
        self.formulas.insert(key, outcome);
        outcome
    }

    fn work_out(&mut self, formula: Formula) -> Outcome {
        let Formula { name, expr, slot, setting, purpose } = formula;
        let (text, span, reported) = (self.pool.name_of(name.sym), self.tree[expr].span, self.report.count());
        let record = match purpose {
            Purpose::Computed(shape) => Some(self.types.shapes[shape].ty),
            _ => None,
        };
        let mut body = Draft { name: text, symbol: text, ..self.code.blank_draft() };
        body.code.locals.rows.extend(record.map(|ty| Local { name: NameId::NONE, ty }));
        let (operand, body, context) = self.within(body, Context::default(), setting, |checker| {
            if let Some(ty) = record {
                let record = checker.code.param(0, span);
                checker.bind_fields(Operand::made(record, ty, span));
            }
            let operand = checker.expr_in(expr, slot);
            let operand = checker.ops().convert(operand, slot);
            let value = checker.code.value(operand);
            checker.code.act(Op::Return(value), span);
            operand
        });
        let failed = operand.is_error() || self.report.has_errors_from(reported);
        let outcome = match operand.bits() {
            _ if failed => Outcome::Failed,
            Some(bits) if record.is_none() => Outcome::Known(bits, operand.numbering),
            _ if record.is_none() && context.closures == 0 && body.code.code.len() <= SHORT => Outcome::Short,
            _ => {
                let name = self.src.text(name.sym);
                let symbol = &self.src.qualified(&format!("{name}.value"), span, false);
                let func = self.code.reserve(Header { name, symbol, params: record.as_slice(), result: slot, span });
                (self.code.funcs[func].library, self.code.funcs[func].hidden) = (true, true);
                self.code.store(func, body);
                return Outcome::Function(func);
            }
        };
        self.code.recycle(body.code);
        outcome
    }

    pub(crate) fn ask_for_user_data(&mut self) {
        for id in (0..self.data.len() as u32).map(DatumId) {
            if !self.src.in_prelude(self.names.datum(id).decl.name.span) {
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
        self.names
            .data
            .iter()
            .zip(&self.data)
            .filter_map(|(datum, made)| Some((datum.decl.name.span, made.global.some()?)))
    }

    /// The function that gives the `let` or `var` declared at `span` its first value, unless that is zero.
    pub fn setup_at(&self, span: Span) -> Option<FuncId> {
        self.data[self.names.data.iter().position(|datum| datum.decl.name.span == span)?].setup.some()
    }

    pub(crate) fn datum_slot(&mut self, id: DatumId) -> TypeId {
        let (decl, setting, slot) = (self.names.datum(id).decl, self.datum_setting(id), self.data[id.0 as usize].slot);
        let slot = slot.unwrap_or_else(|| self.in_setting(setting, |checker| checker.types.resolve_type(decl.ty)));
        self.data[id.0 as usize].slot = Some(slot);
        slot
    }

    fn constant_formula(&mut self, id: DatumId) -> Option<Formula> {
        let (decl, setting) = (self.names.datum(id).decl, self.datum_setting(id));
        let expr = decl.value.filter(|_| decl.kind == DataKind::Const)?;
        Some(Formula { name: decl.name, expr, slot: self.datum_slot(id), setting, purpose: Purpose::Constant })
    }

    pub(crate) fn global_of(&mut self, id: DatumId) -> GlobalId {
        let Datum { decl: Data { name, .. }, exported, .. } = self.names.datum(id);
        self.data[id.0 as usize].global.some().unwrap_or_else(|| {
            let (ty, span) = (self.datum_slot(id).loaded(), name.span);
            let symbol = self.pool.new_symbol(&self.src.qualified(self.src.text(name.sym), span, exported));
            let global = Global { name: self.pool.name_of(name.sym), symbol, ty, span };
            self.data[id.0 as usize].global = self.code.globals.push(global);
            self.waiting_data.push(id);
            self.data[id.0 as usize].global
        })
    }

    pub(crate) fn read_datum(&mut self, id: DatumId, span: Span) -> Operand {
        let operand = match self.constant_formula(id) {
            Some(formula) => self.use_formula(formula, &[], span),
            None => {
                let global = self.global_of(id);
                self.code.make(Op::GetGlobal(global), self.code.globals[global].ty, span)
            }
        };
        let decl = self.names.datum(id).decl;
        Operand {
            read_only: decl.kind != DataKind::Var,
            enumeration: self.names.enumeration_of(decl.ty, operand.ty),
            numbering: operand.numbering.or_else(|| self.names.row_numbering(decl.name.span, operand)),
            ..operand
        }
    }

    pub(crate) fn write_next_setup(&mut self) -> bool {
        let Some(id) = self.waiting_data.pop() else { return false };
        let (decl, setting, slot) = (self.names.datum(id).decl, self.datum_setting(id), self.datum_slot(id));
        let global = self.data[id.0 as usize].global;
        let Some(value) = decl.value else { return true };
        let (name, span) = (self.src.text(decl.name.sym), decl.name.span);
        let is_zero = matches!(self.tree[value].kind, ExprKind::Null | ExprKind::Int(0) | ExprKind::Bool(false));
        if self.src.in_prelude(span) && is_zero {
            return true;
        }
        let symbol = self.code.globals[global].symbol;
        let setup = self.code.reserve_setup(name, symbol, span);
        self.data[id.0 as usize].setup = setup;
        self.build(setup, |checker| {
            checker.types.enter(setting);
            checker.context.returns = Returns::Never;
            let value = checker.expr_as(value, slot);
            checker.code.act(Op::SetGlobal(global, value), span);
        });
        true
    }

    pub(crate) fn lay_out_next(&mut self) -> bool {
        self.types.waiting.pop().map(|shape| self.check_record(shape)).is_some()
    }

    /// Lays out a shape, and checks its defaults if they are the user's.
    pub(crate) fn check_record(&mut self, shape: ShapeId) {
        let members = self.types.lay_out(shape);
        if !self.src.in_prelude(self.types.shapes[shape].span) {
            for index in members.range() {
                let member = self.types.members[index];
                let (default, cap) = (self.types.member_formula(member), self.types.cap_formula(member));
                if let Some(default) = default {
                    self.check_formula(default);
                }
                if let (Some(cap), Some(field)) = (cap, member.field.some()) {
                    let known = if let Outcome::Known(most, _) = self.check_formula(cap) { Some(most) } else { None };
                    self.code
                        .caps
                        .push(Cap { field, most: U32::of(known.map_or(u32::MAX, |most| most.max(0) as u32)) });
                }
            }
        }
    }

    pub fn default_value(&mut self, member: Member, span: Span) -> Value {
        match self.types.member_formula(member) {
            Some(formula) => {
                let operand = self.use_formula(formula, &[], span);
                self.code.value(operand)
            }
            None => self.code.zero(member.slot, span),
        }
    }

    /// Each stored field in order, with the value that `args` give it. Wrong labels are reported.
    pub fn given_values(&mut self, shape: ShapeId, args: List<Arg>) -> SmallVec<[(Member, Option<ExprId>); 4]> {
        let (tree, members) = (self.tree, self.types.lay_out(shape).range());
        let mut given: SmallVec<[_; 4]> =
            self.types.members[members.clone()].iter().map(|&member| (member, None)).collect();
        for &Arg { label, value } in &tree[args] {
            let Some(label) = label else {
                self.report.refuse(tree[value].span, "this value names no field", "write `field: value`");
                continue;
            };
            let Some(index) = self.types.member_index(shape, label) else {
                self.expr_in(value, ERROR);
                continue;
            };
            let (member, earlier) = &mut given[index - members.start];
            if member.field == FieldId::NONE {
                self.report
                    .error(label.span, format!("`{}` is `@Computed`, so it cannot be set", self.src.text(label.sym)));
            } else if earlier.replace(value).is_some() {
                self.report.error(label.span, format!("the field `{}` is given twice", self.src.text(label.sym)));
            }
        }
        given.retain(|(member, _)| member.field != FieldId::NONE);
        given
    }

    /// Evaluates a value for each stored field, in order: the one given, else its default, else zero.
    pub fn field_values(&mut self, shape: ShapeId, args: List<Arg>, span: Span) -> SmallVec<[Value; 8]> {
        let evaluate = |checker: &mut Self, (member, given): (Member, _)| match given {
            Some(value) => checker.expr_as(value, member.slot),
            None => checker.default_value(member, span),
        };
        self.given_values(shape, args).into_iter().map(|field| evaluate(self, field)).collect()
    }
}
