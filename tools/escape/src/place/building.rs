//! Finds what keeps each new object, so that code that only builds need not poll: a collection would free nothing.
//!
//! While no reference is overwritten, an object that is put in another lasts as long as that one does. So a loop that
//! fills a list or a chain, and a recursion that returns a tree or fills a list that it is given, make no garbage of their own.

use fence_schema::ast::*;

use rustc_hash::FxHashSet;

use super::outline::Outline;

/// How far the search for a keeper goes, in instructions and in objects that hold each other.
const MOST_INSTRUCTIONS: usize = 256;
const MOST_HOLDERS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Keeper {
    /// The function's result reaches the object.
    Caller,
    /// This parameter reaches it, whose number is under 64.
    Parameter(u32),
    /// The object lasts as long as the value or variable of this instruction, which is its own if nothing else is sure to.
    At(Value),
}

pub struct Building<'a> {
    ast: &'a Ast,
    body: &'a Body,
    outline: &'a Outline,
    params: u32,
    assigned_params: u64,
}

impl<'a> Building<'a> {
    pub fn new(ast: &'a Ast, func: FuncId, outline: &'a Outline) -> Self {
        let body = &ast.bodies[func];
        let assigned = |inst: &Inst| if let Op::Set(local, _) = inst.op { 1u64.unbounded_shl(local.get()) } else { 0 };
        let assigned_params = body.code.rows.iter().map(assigned).fold(0, |all, one| all | one);
        Self { ast, body, outline, params: ast.funcs[func].params.get(), assigned_params }
    }

    fn op(&self, value: Value) -> Op {
        self.body.code[value].op
    }

    /// Whether the function's own code may overwrite a reference in an object.
    pub fn overwrites(&self) -> bool {
        let Self { ast, body, .. } = self;
        let holds_references = |list: Value| ast.element(body.type_of(list)).is_none_or(|ty| ast.is_reference(ty));
        let mut filled = FxHashSet::default();
        body.code.iter().any(|(at, inst)| match inst.op {
            Op::SetField(object, field, value) if ast.is_reference(body.type_of(value)) => {
                !(self.is_born_null(object, field)
                    && self.outline.nesting.same_turn(object, at)
                    && filled.insert((object, field)))
            }
            Op::SetIndex(list, ..) | Op::Truncate(list, _) => holds_references(list),
            Op::CallNative(native, args) if !matches!(ast.natives[native].effect, Effect::Pure | Effect::Reads) => {
                let mut types = body.values(args).iter().map(|&arg| body.type_of(arg));
                types.any(|ty| ty != TypeId::STRING && ast.is_reference(ty))
            }
            _ => false,
        })
    }

    fn is_born_null(&self, object: Value, field: FieldId) -> bool {
        let Op::New(shape, values) = self.op(object) else { return false };
        let mut fields = self.ast.shapes[shape].fields.ids::<FieldId>().zip(self.body.values(values));
        fields.any(|(own, &value)| own == field && matches!(self.op(value), Op::Const(..)))
    }

    /// What keeps the object that `made` gives, if nothing is overwritten.
    pub fn keeper(&self, made: Value) -> Keeper {
        let mut held = made;
        for _ in 0..MOST_HOLDERS {
            match self.holder(held) {
                Some(Keeper::At(holder)) => held = holder,
                Some(keeper) => return keeper,
                None => break,
            }
        }
        self.parameter(held).map_or(Keeper::At(held), Keeper::Parameter)
    }

    /// The parameter that a value is, if nothing assigns it.
    pub fn parameter(&self, value: Value) -> Option<u32> {
        let Op::Get(local) = self.op(value) else { return None };
        (local.get() < self.params.min(u64::BITS) && self.assigned_params >> local.get() & 1 == 0)
            .then_some(local.get())
    }

    /// What takes `held` on every path from it.
    fn holder(&self, held: Value) -> Option<Keeper> {
        let (last, chain) = match self.op(held) {
            Op::Declare(local, _) => {
                (self.outline.lives.locals[local].last, Some((local, self.only_assignment(local)?)))
            }
            _ => (self.outline.lives.values[held].last, None),
        };
        let is_it = |value: Value| match chain {
            Some((local, set)) => value > set && self.op(value) == Op::Get(local),
            None => value == held,
        };
        self.surely_after(held, last, is_it).find_map(|at| match self.op(at) {
            Op::Return(_) => Some(Keeper::Caller),
            Op::Push { list: holder, item, .. } | Op::SetField(holder, _, item) if is_it(item) => {
                Some(Keeper::At(holder))
            }
            op @ (Op::New(..) | Op::List(_)) if self.body.values(op.run()).iter().any(|&part| is_it(part)) => {
                Some(Keeper::At(at))
            }
            Op::Set(local, value) if value == held && self.extends_chain(local, held, at) => {
                self.outline.lives.locals[local].born.checked_sub(1).map(|declare| Keeper::At(Value::of(declare)))
            }
            _ => None,
        })
    }

    /// The instructions up to `last` that run whenever `from` has, unless a value that `may_leave` is returned first.
    fn surely_after(&self, from: Value, last: u32, may_leave: impl Fn(Value) -> bool) -> impl Iterator<Item = Value> {
        let nesting = &self.outline.nesting;
        let following = (from.get() + 1..=last).take(MOST_INSTRUCTIONS).map(Value::of);
        let reached = following.map_while(move |at| {
            let (op, is_sure) = (self.body.code.get(at)?.op, nesting[at].depth == nesting[from].depth);
            match op {
                Op::Else | Op::End if is_sure => return None,
                Op::Break(target) if target < from => return None,
                Op::Return(value) if !value.some().is_some_and(&may_leave) => return None,
                _ => {}
            }
            Some(is_sure.then_some(at))
        });
        reached.flatten()
    }

    /// Whether `set` is the variable's one assignment, and gives it a new object that holds what it held.
    fn extends_chain(&self, local: LocalId, link: Value, set: Value) -> bool {
        let is_rest = |value: Value| self.op(value) == Op::Get(local) && self.outline.nesting.same_turn(value, set);
        let Op::New(_, parts) = self.op(link) else { return false };
        let stores_rest = |at| matches!(self.op(at), Op::SetField(object, _, rest) if object == link && is_rest(rest));
        self.only_assignment(local) == Some(set)
            && (self.body.values(parts).iter().any(|&part| is_rest(part))
                || self.surely_after(link, set.get(), |_| false).any(stores_rest))
    }

    fn only_assignment(&self, local: LocalId) -> Option<Value> {
        let life = self.outline.lives.locals[local];
        let scope = self.body.code.rows.get(life.born as usize..=life.last as usize)?;
        let scope = (life.born..).map(Value::of).zip(Some(scope).filter(|scope| scope.len() <= MOST_INSTRUCTIONS)?);
        let mut sets = scope.filter(|(_, inst)| matches!(inst.op, Op::Set(own, _) if own == local));
        sets.next().filter(|_| sets.next().is_none()).map(|(at, _)| at)
    }
}
