//! What a call calls: a function, a built-in, a function value, a variant, or something of a lowering's.

use std::borrow::Cow;

use fence_schema::ast::*;
use fence_syntax::{Arg, DataKind, ExprId, ExprKind, List, Name, Sym, sym};
use smallvec::SmallVec;

use crate::call::Call;
use crate::ids::{DatumId, EnumId, Numbering, TemplateId};
use crate::lent_states::Loan;
use crate::names::entries::{Def, Item, Space};
use crate::operand::{ERROR, NO_SLOT, Named, Operand, Values};
use crate::walk::checker::Checker;

impl<'s> Checker<'s> {
    fn lowered_method(&mut self, owner: Name, name: Name, args: List<Arg>) -> Option<Operand> {
        self.ask_lowerings(|lowering, checker| (lowering.method)(checker, owner, name, args))
    }

    pub fn call(&mut self, callee: ExprId, args: List<Arg>, slot: TypeId, span: Span) -> Operand {
        let tree = self.tree;
        let named = |sym| Call {
            name: Name { sym, span: tree[callee].span },
            args: &tree[args],
            slot,
            span,
            supplies_states: false,
            labels: None,
        };
        let call = match tree[callee].kind {
            ExprKind::Name(sym) => return self.bare_call(named(sym), args),
            ExprKind::Field(base, sym) => match self.qualifier(base) {
                Some(owner) => return self.qualified_call(owner, named(sym), args),
                None if let Some(owner) = self.component_named_as_its_type(base, sym)
                    && let Some(result) = self.lowered_method(owner, named(sym).name, args) =>
                {
                    return result;
                }
                None => named(sym),
            },
            _ => named(sym::FN),
        };
        let function = self.expr(callee);
        self.call_value(function, call)
    }

    /// A hook binds `Spot` under its own name, and `Spot.of(e)` must still mean the property there.
    fn component_named_as_its_type(&mut self, base: ExprId, method: Sym) -> Option<Name> {
        let name = self.tree.name(base)?;
        let slot = self.scopes.find_local(name.sym).map(|index| self.scopes.binding(index).slot)?;
        let shape = self
            .types
            .shape_of(slot)
            .filter(|&shape| self.types.record_decl(shape).is_some_and(|(_, record)| record.name.sym == name.sym))?;
        self.types.members(shape).iter().all(|member| member.name.sym != method).then_some(name)
    }

    fn bare_call(&mut self, call: Call<'s>, args: List<Arg>) -> Operand {
        let name = call.name;
        let local = self.scopes.find_local(name.sym).map(|index| (index, self.scopes.binding(index).slot));
        if let Some((index, slot)) = local
            && (slot == ERROR || matches!(self.types.kind(slot), Type::Func { .. }))
        {
            let function = self.read_local(index, name.span);
            return self.call_value(function, call);
        }
        if let Some(def) = self.sibling(name, Space::Function) {
            return self.call_def(def, call);
        }
        let function = self.names.peek(Space::Function, name);
        let item = match function {
            Some(Item { library: false, .. }) => function,
            _ => self.callable_value(name, call.slot).or(function),
        };
        if let Some(Item { def: Def::Function(of_screen), library: true, .. }) = item
            && let &[Arg { label: None, value }] = call.args
            && self.src.text(name.sym) == "clear"
        {
            return self.clear_slice_or_screen(of_screen, value, call.span);
        }
        if let Some(item) = item {
            let def = self.names.reach(name, item);
            return self.call_def(def, call);
        }
        if local.is_some() || self.names.peek(Space::Value, name).is_some() {
            let function = self.name(name, NO_SLOT);
            return self.call_value(function, call);
        }
        self.ask_lowerings(|lowering, checker| (lowering.function)(checker, name, args)).unwrap_or_else(|| {
            let text = self.src.text(name.sym);
            match self.names.peek(Space::Type, name) {
                Some(_) => {
                    self.report.refuse(name.span, format!("`{text}` is a type"), format!("write `new {text} {{ .. }}`"))
                }
                None => self.names.unknown("function", name, self.names.spellings(Space::Function)),
            };
            self.skip_arguments(call.args, call.span)
        })
    }

    /// `Owner.name(..)`.
    fn qualified_call(&mut self, owner: Name, call: Call<'s>, args: List<Arg>) -> Operand {
        let name = call.name;
        if let Some(variant) = self.names.qualified_variant(owner, name) {
            return self.call_def(variant, call);
        }
        let method = self.names.user_method(owner, name);
        if method.is_none()
            && let Some(result) = self.lowered_method(owner, name, args)
        {
            return result;
        }
        let opened = match method.or_else(|| self.names.method(owner.sym, name, true)) {
            Some(method) => self.open(owner, name, method),
            None => {
                self.unknown_member(owner, name);
                None
            }
        };
        match opened {
            Some((def, labels)) => self.call_def(def, Call { supplies_states: true, labels, ..call }),
            None => self.skip_arguments(call.args, call.span),
        }
    }

    /// The bare `clear` is `List.clear` for a slice, and `Screen.clear` for a colour.
    fn clear_slice_or_screen(&mut self, of_screen: TemplateId, argument: ExprId, span: Span) -> Operand {
        let argument = self.expr(argument);
        let instance = match self.types.element(argument.ty) {
            Some(element) => self.callees().prelude_instance("List.clear", &[element], span),
            None => self.callees().instance_of(of_screen, &[], span),
        };
        instance.map_or(Operand::error(span), |instance| self.finish_call(instance, &[Some(argument)], span))
    }

    /// A variant, or a module-level value of a function type.
    fn callable_value(&mut self, name: Name, slot: TypeId) -> Option<Item> {
        if let Some(item @ Item { def: Def::Datum(id), .. }) = self.names.peek(Space::Value, name) {
            let ty = self.datum_slot(id);
            if matches!(self.types.kind(ty), Type::Func { .. }) {
                return Some(item);
            }
        }
        self.bare_variant(name, slot)
    }

    fn call_def(&mut self, def: Def, call: Call<'s>) -> Operand {
        match def {
            Def::Function(template) => self.call_template(template, call),
            Def::Builtin(builtin) => {
                let result =
                    self.by_position(call).and_then(|args| self.call_builtin(builtin, Call { args: &args, ..call }));
                result.unwrap_or(Operand::error(call.span))
            }
            Def::Variant(id, index) => self.variant(id, index, Some(call), call.span),
            Def::Datum(id) => self.call_datum(id, call),
            Def::Record(_) | Def::Enum(_) => self.type_is_no_value(call.name),
        }
    }

    /// A constant that is `fn name`, as a port's member is, is called directly.
    fn call_datum(&mut self, id: DatumId, call: Call<'s>) -> Operand {
        let (decl, ty) = (self.names.datum(id).decl, self.datum_slot(id));
        let before = self.code.body.code.code.len();
        let function = self.read_datum(id, call.name.span);
        let is_named = decl.value.is_some_and(|value| matches!(self.tree[value].kind, ExprKind::FnRef(_)));
        if decl.kind == DataKind::Const
            && is_named
            && let [Inst { op: Op::New(shape, _), .. }] = self.code.body.code.code.rows[before..]
            && let Some(&instance) = self.functions.named_by.get(&shape)
            && let Some((params, _)) = self.types.signature(ty)
        {
            self.code.body.code.code.rows.pop();
            let Some((args, lent)) = self.value_arguments(call, &params) else { return Operand::error(call.span) };
            let declared =
                &self.tree[self.names.template_at(self.functions.instance(instance).template).function.params];
            for (position, state) in lent {
                if declared[declared.len() - params.len() + position].mutable {
                    self.report.refuse_mutable_loan(&self.types.type_name(state.ty), state.span, None);
                }
            }
            return self.callees().call_with_states(instance, &args, call.span);
        }
        self.call_value(function, call)
    }

    /// The arguments, and each of them that is a read-only state, with its position.
    fn value_arguments(&mut self, call: Call, slots: &[TypeId]) -> Option<(Values, Vec<(usize, Operand)>)> {
        self.check_positional(call.name, call.args, slots.len()).then_some(())?;
        let (mut values, mut lent) = (Values::new(), Vec::new());
        for (position, (arg, &slot)) in call.args.iter().zip(slots).enumerate() {
            let operand = self.expr_in(arg.value, slot);
            lent.extend(
                (operand.read_only && operand.ty == slot && self.types.is_state(slot)).then_some((position, operand)),
            );
            values.push(self.ops().coerce(operand, slot));
        }
        Some((values, lent))
    }

    fn call_value(&mut self, function: Operand, call: Call) -> Operand {
        let Some((params, result)) = self.types.signature(function.ty) else {
            self.types.wrong_type(function, "only a function can be called");
            return self.skip_arguments(call.args, call.span);
        };
        let (function_type, function) = (function.ty, self.code.value(function));
        let Some((mut args, lent)) = self.value_arguments(call, &params) else { return Operand::error(call.span) };
        for (position, Operand { ty: state, span: argument, .. }) in lent {
            let call = self.code.body.blame.unwrap_or(call.span);
            self.functions.lent_states.loans.push(Loan { call, function_type, position, argument, state });
        }
        args.insert(0, function);
        let args = self.code.operands(&args);
        self.code.make(Op::CallValue(args), result, call.span)
    }

    /// `call` holds the payloads, if it is written with parentheses.
    pub(crate) fn variant(&mut self, id: EnumId, index: u32, call: Option<Call>, span: Span) -> Operand {
        let enumeration = self.names.enumeration(id);
        let (name, args) = (enumeration.variants[index as usize].name, call.map_or(&[][..], |call| call.args));
        let payloads = self.tree[enumeration.variants[index as usize].payloads].len();
        if args.len() != payloads || (call.is_some() && !enumeration.tagged) {
            self.report.wrong_payloads(Name { span, ..name }, payloads, args.len());
            return self.skip_arguments(args, span);
        }
        if !enumeration.tagged {
            return Operand {
                enumeration: Some(id),
                numbering: Some(Named::of(Numbering::Enum(id))),
                ..Operand::known(index.into(), TypeId::INT, span)
            };
        }
        let (shape, fields) = self.types.variant_shape(id, index);
        let slots: SmallVec<[TypeId; 4]> = self.types.fields.run(fields).iter().map(|field| field.ty).collect();
        match call.map_or(Some(Values::new()), |call| Some(self.value_arguments(call, &slots)?.0)) {
            Some(values) => self.ops().new_object(shape, &values, span),
            None => Operand::error(span),
        }
    }

    /// The arguments in the order of an alias's labels, for a built-in, which has no labels of its own.
    fn by_position(&mut self, call: Call<'s>) -> Option<Cow<'s, [Arg]>> {
        let Some(labels) = call.labels.filter(|_| call.args.iter().any(|arg| arg.label.is_some())) else {
            return Some(call.args.into());
        };
        let labels: Vec<_> = labels.iter().map(|label| Some(label.sym)).collect();
        let matched = self.report.match_arguments(call, &labels)?;
        if let Some(missing) = matched.iter().position(Option::is_none) {
            self.report.leaves_out(call.name, labels[missing]?);
            return None;
        }
        Some(matched.into_iter().flatten().map(|value| Arg { label: None, value }).collect())
    }

    /// Whether the arguments are `count` positional ones. If not, that is reported.
    pub(crate) fn check_positional(&mut self, callee: Name, args: &[Arg], count: usize) -> bool {
        if let Some(label) = args.iter().find_map(|arg| arg.label) {
            let message = format!("`{}` takes its arguments by position", self.src.text(callee.sym));
            self.report.refuse(label.span, message, format!("drop the `{}:`", self.src.text(label.sym)));
        } else if args.len() != count {
            self.report.wrong_count(callee, count, args.len());
        } else {
            return true;
        }
        self.skip_arguments(args, callee.span);
        false
    }

    pub(crate) fn exactly<const N: usize>(&mut self, callee: Name, args: &[Arg]) -> Option<[ExprId; N]> {
        self.check_positional(callee, args, N).then(|| std::array::from_fn(|index| args[index].value))
    }

    pub fn positional<const N: usize>(&mut self, callee: Name, args: List<Arg>) -> Option<[ExprId; N]> {
        self.exactly(callee, &self.tree[args])
    }

    pub fn no_arguments(&mut self, callee: Name, args: List<Arg>) {
        self.positional::<0>(callee, args);
    }

    /// Finds the arguments' own errors, in a call that has already failed.
    pub(crate) fn skip_arguments(&mut self, args: &[Arg], span: Span) -> Operand {
        for arg in args {
            if self.bare_function(arg.value).is_none() {
                self.expr_in(arg.value, ERROR);
            }
        }
        Operand::error(span)
    }
}
