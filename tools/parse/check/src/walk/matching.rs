//! `match` and `machine`.

use fence_schema::ast::*;
use fence_syntax::{Arg, Arm, DataKind, ExprId, ExprKind, MachineState, Name, Stmt, StmtKind, sym};

use crate::code::builder::Builder;
use crate::ids::EnumId;
use crate::names::entries::{Def, Space};
use crate::operand::{ERROR, Operand, is_integer, is_number, is_text};
use crate::walk::checker::Checker;
use crate::walk::context::{Assignee, Destination, Machine};
use crate::walk::scopes::Access;

/// A tagged enum's variant, as a pattern names it.
struct Pattern<'s> {
    index: u32,
    name: Name,
    /// None if the variant is written without parentheses.
    payloads: Option<&'s [Arg]>,
}

impl<'s> Checker<'s> {
    fn is_wildcard(&self, pattern: ExprId) -> bool {
        matches!(self.tree[pattern].kind, ExprKind::Name(sym::WILDCARD))
    }

    pub(crate) fn match_stmt(&mut self, subject: ExprId, arms: &[Arm], span: Span) -> bool {
        let (tree, mut subject) = (self.tree, self.expr(subject));
        let tagged = self.types.tagged_enum(subject.ty);
        let compares = is_number(subject.ty) || is_text(subject.ty) || self.types.is_key(subject.ty);
        if tagged.is_none() && !compares && subject.ty != TypeId::BOOL {
            subject = self.types.wrong_type(subject, "`match` takes a number, a string, a `bool` or an enum");
        }
        let value = self.code.value(subject);
        let key = match tagged {
            Some(_) => self.code.make(Op::Tag(value), TypeId::INT, span),
            None => Operand::made(value, subject.ty, span),
        };
        let mut covered = vec![false; tagged.map_or(0, |id| self.names.enumeration(id).variants.len())];
        let (mut otherwise, mut ends, mut understood) = (None, true, !subject.is_error());
        self.construct(Op::Block(Region::Plain), span, |checker, whole| {
            for arm in arms {
                let patterns = &tree[arm.patterns];
                let at = tree[patterns[0]].span;
                if patterns.iter().any(|&pattern| checker.is_wildcard(pattern)) && otherwise.is_none() {
                    otherwise = Some(arm.body);
                    if patterns.len() == 1 {
                        continue;
                    }
                }
                let mut found = Vec::new();
                let test = checker.any_pattern(patterns, at, |checker, pattern| match tagged {
                    Some(id) => {
                        let pattern = checker.variant_pattern(id, pattern);
                        understood &= pattern.is_some();
                        let index = pattern.as_ref().map_or(0, |pattern| pattern.index);
                        covered[index as usize] = true;
                        found.extend(pattern);
                        checker.ops().binary(Binary::Eq, key, Operand::known(index.into(), TypeId::INT, at), at)
                    }
                    None if key.is_error() => key,
                    None => checker.equals_pattern(key, pattern),
                });
                ends &= checker.arm(test, whole, at, |checker| {
                    checker.scoped(|checker| {
                        match (tagged, &found[..]) {
                            (Some(id), [only]) if patterns.len() == 1 => checker.bind_payloads(value, id, only),
                            _ if patterns.len() == 1 && (tagged.is_some() || key.is_error()) => {
                                checker.bind_unknown(patterns[0])
                            }
                            _ => {}
                        }
                        checker.block(arm.body)
                    })
                });
            }
            match otherwise {
                Some(body) => ends &= checker.block(body),
                None => ends &= tagged.is_some() || !understood,
            }
        });
        if let Some(id) = tagged.filter(|_| otherwise.is_none() && understood) {
            self.check_coverage(id, &covered, span);
        }
        ends
    }

    /// Whether any of the patterns holds. A later one is not evaluated once one has.
    fn any_pattern(
        &mut self,
        patterns: &[ExprId],
        span: Span,
        mut holds: impl FnMut(&mut Self, ExprId) -> Operand,
    ) -> Value {
        let mut test = |checker: &mut Self, pattern| {
            let test = if checker.is_wildcard(pattern) {
                Operand::known(0, TypeId::BOOL, span)
            } else {
                holds(checker, pattern)
            };
            checker.code.value(test)
        };
        let first = test(self, patterns[0]);
        if patterns.len() == 1 {
            return first;
        }
        let answer = self.code.temporary(first, TypeId::BOOL, span);
        for &pattern in &patterns[1..] {
            let so_far = self.code.get(answer, span);
            let undecided = self.code.not(so_far, span);
            self.when(undecided, span, |checker| {
                let next = test(checker, pattern);
                checker.code.act(Op::Set(answer, next), span);
            });
        }
        self.code.get(answer, span)
    }

    fn equals_pattern(&mut self, subject: Operand, pattern: ExprId) -> Operand {
        let pattern = self.expr(pattern);
        // These mix as they do for `==`, so a wider pattern is not cut to fit.
        let mixes = if is_integer(subject.ty) {
            is_integer(pattern.ty)
        } else {
            is_number(subject.ty) && is_number(pattern.ty)
        };
        let pattern = if mixes { pattern } else { self.ops().convert(pattern, subject.ty) };
        self.ops().binary(Binary::Eq, subject, pattern, pattern.span)
    }

    fn variant_pattern(&mut self, id: EnumId, pattern: ExprId) -> Option<Pattern<'s>> {
        let (tree, enumeration) = (self.tree, self.names.enumeration(id));
        let (head, payloads) = match tree[pattern].kind {
            ExprKind::Call(head, args) => (head, Some(&tree[args])),
            _ => (pattern, None),
        };
        let (owner, span) = (self.src.text(enumeration.name.sym), tree[head].span);
        let name = match tree[head].kind {
            ExprKind::Name(sym) => Name { sym, span },
            ExprKind::Field(base, sym) if tree.name(base).is_some_and(|base| base.sym == enumeration.name.sym) => {
                Name { sym, span }
            }
            _ => {
                self.report.error(span, format!("this pattern is not a variant of `{owner}`"));
                return None;
            }
        };
        let Some(index) = self.names.variant_index(id, name.sym) else {
            let help =
                self.report.guess(name.sym, enumeration.variants.iter().map(|variant| self.src.text(variant.name.sym)));
            self.report.error_with(span, format!("`{owner}` has no variant `{}`", self.src.text(name.sym)), help);
            return None;
        };
        self.names.references.note(name, enumeration.variants[index as usize].name.span);
        let has = tree[enumeration.variants[index as usize].payloads].len();
        let given = payloads.unwrap_or_default();
        if let Some(nested) = given.iter().find(|arg| arg.label.is_some() || tree.name(arg.value).is_none()) {
            self.report.refuse(
                tree[nested.value].span,
                "patterns do not nest",
                "give the payload a name, or write `_`",
            );
        } else if payloads.is_some() && given.len() != has {
            self.report.wrong_payloads(name, has, given.len());
        } else {
            return Some(Pattern { index, name, payloads });
        }
        None
    }

    fn bind_payloads(&mut self, subject: Value, id: EnumId, pattern: &Pattern) {
        let (tree, (_, fields)) = (self.tree, self.types.variant_shape(id, pattern.index));
        let written = &tree[self.names.enumeration(id).variants[pattern.index as usize].payloads];
        for ((arg, field), &written) in
            pattern.payloads.unwrap_or_default().iter().zip(fields.ids::<FieldId>()).zip(written)
        {
            if let Some(name) = tree.name(arg.value).filter(|name| name.sym != sym::WILDCARD) {
                let ty = self.types.fields[field].ty.loaded();
                let payload = self.code.make(Op::Field(subject, field), ty, pattern.name.span);
                self.declare(
                    name,
                    Operand { enumeration: self.names.enumeration_of(written, ty), ..payload },
                    Access::Var,
                );
            }
        }
    }

    /// Declares the names in a pattern that is wrong, so that their uses are not errors too.
    fn bind_unknown(&mut self, pattern: ExprId) {
        let tree = self.tree;
        let ExprKind::Call(_, args) = tree[pattern].kind else { return };
        for arg in &tree[args] {
            match tree.name(arg.value) {
                Some(name) if name.sym != sym::WILDCARD => self.declare(name, Operand::error(name.span), Access::Var),
                _ => self.bind_unknown(arg.value),
            }
        }
    }

    fn check_coverage(&mut self, id: EnumId, covered: &[bool], span: Span) {
        let variants = self.names.enumeration(id).variants.iter().zip(covered);
        let missing: Vec<String> = variants
            .filter(|(_, covered)| !**covered)
            .map(|(variant, _)| format!("`{}`", self.src.text(variant.name.sym)))
            .collect();
        if !missing.is_empty() {
            self.report.refuse(
                span,
                format!("this `match` misses {}", missing.join(", ")),
                "add an arm for each, or `_ => ..`",
            );
        }
    }

    pub(crate) fn machine(&mut self, store: ExprId, states: &[MachineState], span: Span) {
        let (at, mut store) = (self.tree[store].span, self.machine_store(store));
        let mut current = store.map_or(Operand::error(at), |store| self.read(store, at));
        if !is_integer(current.ty) && current.ty != TypeId::BOOL {
            (current, store) =
                (self.types.wrong_type(current, "a `machine` keeps its state in an integer or a plain enum"), None);
        }
        self.report.check_distinct(states.iter().map(|state| state.name));
        // A variable that only starts as a variant is an `int`, so its machine may name other states.
        let names_all =
            |&id: &EnumId| states.iter().all(|state| self.names.variant_index(id, state.name.sym).is_some());
        let enumeration = store.and_then(|store| store.enumeration.filter(|id| store.annotated || names_all(id)));
        let slot = store.map_or(ERROR, |store| store.slot);
        let mut values: Vec<Operand> =
            (0..).zip(states).map(|(position, state)| self.state_value(state, position, enumeration, slot)).collect();
        self.types.number_machine(states, &mut values);
        let by_name = states.iter().map(|state| state.name.sym).zip(values.iter().copied()).collect();
        self.context.machines.push(Machine { store, states: by_name });
        self.construct(Op::Block(Region::Plain), span, |checker, whole| {
            for (state, &value) in states.iter().zip(&values) {
                let test = checker.ops().binary(Binary::Eq, current, value, state.name.span);
                let test = checker.code.value(test);
                checker.arm(test, whole, state.name.span, |checker| checker.block(state.body));
            }
        });
        self.context.machines.pop();
    }

    fn machine_store(&mut self, store: ExprId) -> Option<Assignee> {
        let is_constant = |name: Name| matches!(self.names.peek(Space::Value, name).map(|item| item.def), Some(Def::Datum(id)) if self.names.datum(id).decl.kind == DataKind::Const);
        let names_register = match self.tree.name(store) {
            Some(name) => self.scopes.find_local(name.sym).is_none() && is_constant(name),
            None => matches!(self.tree[store].kind, ExprKind::Int(_)),
        };
        if !names_register {
            return self.place(store);
        }
        Some(Assignee::new(Destination::Register(self.expr_as(store, TypeId::INT)), TypeId::INT, None))
    }

    fn state_value(
        &mut self,
        state: &MachineState,
        position: i64,
        enumeration: Option<EnumId>,
        slot: TypeId,
    ) -> Operand {
        let MachineState { name, value, .. } = *state;
        let value = match (value, enumeration) {
            (Some(value), _) => self.expr_in(value, slot),
            (None, None) => Operand::known(position, TypeId::INT, name.span),
            (None, Some(id)) => match self.names.variant_index(id, name.sym) {
                Some(index) => self.variant(id, index, None, name.span),
                None => {
                    let message = format!(
                        "`{}` has no variant `{}`",
                        self.src.text(self.names.enumeration(id).name.sym),
                        self.src.text(name.sym)
                    );
                    self.report.refuse(
                        name.span,
                        message,
                        "name one of its variants, or give the state a value with `= ..`",
                    )
                }
            },
        };
        self.ops().convert(value, slot)
    }

    pub(crate) fn become_state(&mut self, name: Name) {
        let innermost = self.context.machines.last();
        match innermost.and_then(|machine| Some((machine.store, *machine.states.get(&name.sym)?))) {
            Some((Some(store), value)) => self.write(store, Operand { span: name.span, ..value }, name.span),
            Some((None, _)) => {}
            None if self.lower(Stmt { kind: StmtKind::Become(name), span: name.span }) => {}
            None => {
                _ = self
                    .report
                    .error(name.span, format!("unknown scene or machine state `{}`", self.src.text(name.sym)))
            }
        }
    }
}
