//! Turns one function into the copies, loads and stores of references that it makes.

use fence_schema::ast::*;
use fence_schema::placement::{LENT_ROOM_BYTES, Outlet, Owner, Why};
use fence_schema::table::{Id, Table};

use super::context::Context;
use super::graph::{ELEMENT, Graph, NodeId, Origin, VIEWED, Var};
use super::litter::Litter;
use super::outline::Outline;
use super::summary::{Cause, Reason, Seen, SeenId, Summary};

/// The most fields of an object, or elements of a list, that go on the stack.
const MAX_STACK_FIELDS: usize = 32;
const MAX_STACK_ELEMENTS: usize = 8;

fence_schema::plain_ids! {
    MadeId;
}

/// What one site, or one outlet of a call, makes.
#[derive(Clone, Copy)]
pub struct Made {
    pub node: NodeId,
    pub var: Var,
    pub inst: Value,
    pub outlet: u8,
    /// `lendable` says whether it is one small object each time that the instruction runs.
    pub what: Outlet,
    /// It is a site, or all of the callee's uses for that outlet are final.
    pub may_be_final: bool,
}

#[derive(Clone, Copy)]
pub struct Store {
    pub base: Var,
    pub field: FieldId,
    pub from: Var,
    pub cause: Cause,
}

/// A value or local has no variable if it is not a reference, or can only be null or static.
#[derive(Default)]
pub struct Flow {
    pub graph: Graph,
    pub values: Table<Value, Option<Var>>,
    pub locals: Table<LocalId, Option<Var>>,
    /// In the order of instructions and outlets.
    pub made: Table<MadeId, Made>,
    pub stores: Vec<Store>,
    pub escapes: Vec<(Var, Reason)>,
    pub returns: Vec<(Var, Cause)>,
    /// The slices that each push or call may make grow.
    pub grown: Vec<(Var, Value)>,
    /// The calls that leave something of their own in the arena.
    pub littering: Vec<(Value, Litter)>,
}

impl Flow {
    /// Starts afresh with `func`, keeping the memory of the function before.
    pub fn build(&mut self, cx: &Context, func: FuncId, outline: &Outline) {
        self.graph.clear();
        self.values.rows.clear();
        self.locals.rows.clear();
        self.made.rows.clear();
        self.stores.clear();
        self.escapes.clear();
        self.returns.clear();
        self.grown.clear();
        self.littering.clear();
        let body = &cx.ast.bodies[func];
        let mut builder = Builder { flow: self, cx, ast: cx.ast, func, body, here: Cause::default() };
        for (id, local) in body.locals.iter() {
            let var = builder.local(local.ty, (id.get() < cx.ast.funcs[func].params.get()).then_some(id.get()));
            builder.flow.locals.push(var);
        }
        for (at, inst) in body.code.iter() {
            builder.here = Cause { at: inst.span, via: at };
            let var = builder.instruction(inst);
            builder.flow.values.push(var);
        }
        if outline.lives.spans_frames() {
            self.escape_what_spans_frames(body, outline);
        }
    }

    pub fn escape(&mut self, var: Var, reason: Reason) {
        self.graph.escape(var);
        self.escapes.push((var, reason));
    }

    pub fn members(&self, var: Option<Var>) -> &[NodeId] {
        var.map_or(&[], |var| self.graph.members(var))
    }

    fn escape_what_spans_frames(&mut self, body: &Body, outline: &Outline) {
        let locals = self.locals.rows.iter().zip(outline.lives.locals.rows.iter().copied());
        let values = self.values.rows.iter().zip(outline.lives.values.rows.iter().copied());
        let held: Vec<_> =
            locals.chain(values).filter_map(|(&var, life)| Some((var?, outline.lives.mark_during(life)?))).collect();
        for (var, mark) in held {
            self.escape(
                var,
                Reason::new(Why::SpansFrames, Cause { at: body.code[mark].span, via: mark }, Owner::Variable),
            );
        }
    }
}

struct Builder<'a> {
    flow: &'a mut Flow,
    cx: &'a Context<'a>,
    ast: &'a Ast,
    func: FuncId,
    body: &'a Body,
    here: Cause,
}

impl Builder<'_> {
    /// Every record of a state's type is on the heap or static, so its origin need not be followed.
    fn state(&mut self, ty: TypeId) -> Option<Var> {
        match self.ast.types[ty] {
            Type::Record(shape) if self.ast.is_state(ty) => Some(self.flow.graph.heap(Owner::State(shape))),
            _ => None,
        }
    }

    fn variable(&mut self, ty: TypeId) -> Option<Var> {
        self.ast.is_reference(ty).then(|| self.flow.graph.var())
    }

    fn local(&mut self, ty: TypeId, param: Option<u32>) -> Option<Var> {
        self.state(ty).or_else(|| match param {
            Some(index) if self.ast.is_reference(ty) => Some(self.flow.graph.node(Origin::Param(index)).1),
            _ => self.variable(ty),
        })
    }

    fn of(&self, value: Value) -> Option<Var> {
        self.flow.values[value]
    }

    fn heap(&mut self, ty: TypeId, owner: Owner) -> Option<Var> {
        self.state(ty).or_else(|| self.ast.is_reference(ty).then(|| self.flow.graph.heap(owner)))
    }

    #[inline]
    fn instruction(&mut self, inst: &Inst) -> Option<Var> {
        let (ast, body, ty) = (self.ast, self.body, inst.ty);
        match inst.op {
            Op::Get(local) => return self.flow.locals[local],
            Op::Cast { value, .. } => return self.state(ty).or(self.of(value)),
            Op::GetGlobal(global) => return self.heap(ty, Owner::Global(global)),
            Op::State(_) => return self.state(ty),
            Op::Row(column, _) => return self.heap(ty, Owner::Component(ast.columns[column].shape)),
            Op::Field(object, field) => return self.load(object, field, ty),
            Op::Index(list, _) => return self.load(list, ELEMENT, ty),
            Op::Select(_, a, b) => return self.either(ty, [self.of(a), self.of(b)]),
            Op::New(shape, values) if ast.is_site(inst.op) => return self.object(shape, body.values(values)),
            Op::List(items) => {
                let list = self.site(ty, ShapeId::NONE, items.count() <= MAX_STACK_ELEMENTS);
                body.values(items).iter().for_each(|&item| self.store(Some(list), ELEMENT, self.of(item)));
                return Some(list);
            }
            // Its elements are those of the slice, so the value stands for both.
            Op::View(list, ..) => {
                let view = self.site(ty, ShapeId::NONE, true);
                self.store(Some(view), VIEWED, self.of(list));
                return self.either(ty, [Some(view), self.of(list)]);
            }
            Op::Keep(original) => return Some(self.keep(original, ty)),
            Op::Zeros(_) | Op::Text { .. } | Op::Substring(..) => return Some(self.site(ty, ShapeId::NONE, false)),
            Op::CallNative(native, args) => return self.native(&ast.natives[native], body.values(args)),
            Op::Call(_, args) | Op::CallValue(args) => return self.call(inst, body.values(args)),
            Op::Declare(local, value) | Op::Set(local, value) if !ast.is_state(body.locals[local].ty) => {
                self.flow.graph.copy(self.flow.locals[local]?, self.of(value)?);
            }
            Op::SetGlobal(global, value) => {
                self.escape(self.of(value), Why::StoredInGlobal(global), Owner::Global(global))
            }
            Op::SetField(object, field, value) => self.store(self.of(object), field, self.of(value)),
            Op::SetIndex(list, _, item) => self.store(self.of(list), ELEMENT, self.of(item)),
            Op::Push { list, item, .. } => {
                self.flow.grown.push((self.of(list)?, self.here.via));
                self.store(self.of(list), ELEMENT, self.of(item))
            }
            Op::Return(value) => self.flow.returns.push((self.of(value.some()?)?, self.here)),
            _ => {}
        }
        None
    }

    fn either(&mut self, ty: TypeId, sources: [Option<Var>; 2]) -> Option<Var> {
        let var = self.variable(ty)?;
        sources.into_iter().flatten().for_each(|source| self.flow.graph.copy(var, source));
        Some(var)
    }

    fn load(&mut self, object: Value, field: FieldId, ty: TypeId) -> Option<Var> {
        self.state(ty).or_else(|| {
            let (base, var) = (self.of(object)?, self.variable(ty)?);
            self.flow.graph.load(var, base, field, ty);
            Some(var)
        })
    }

    fn store(&mut self, base: Option<Var>, field: FieldId, from: Option<Var>) {
        if let (Some(base), Some(from)) = (base, from) {
            self.store_at(Store { base, field, from, cause: self.here });
        }
    }

    fn store_at(&mut self, store: Store) {
        self.flow.graph.store(store.base, store.field, store.from);
        self.flow.stores.push(store);
    }

    fn escape(&mut self, var: Option<Var>, why: Why, owner: Owner) {
        var.into_iter().for_each(|var| self.flow.escape(var, Reason::new(why, self.here, owner)));
    }

    fn site(&mut self, ty: TypeId, shape: ShapeId, lendable: bool) -> Var {
        self.make(0, Outlet { ty, shape, lendable }, true)
    }

    fn make(&mut self, outlet: u8, what: Outlet, may_be_final: bool) -> Var {
        let inst = self.here.via;
        let (node, var) = self.flow.graph.node(Origin::Made { inst, outlet });
        self.flow.made.push(Made { node, var, inst, outlet, what, may_be_final });
        var
    }

    fn object(&mut self, shape: ShapeId, values: &[Value]) -> Option<Var> {
        let Shape { ty, fields, .. } = self.ast.shapes[shape];
        let object = self.site(ty, shape, values.len() <= MAX_STACK_FIELDS);
        fields.ids().zip(values).for_each(|(field, &value)| self.store(Some(object), field, self.of(value)));
        if self.ast.is_state(ty) {
            self.escape(Some(object), Why::State, Owner::State(shape));
        }
        (!self.ast.is_constant(shape)).then_some(object)
    }

    fn keep(&mut self, original: Value, ty: TypeId) -> Var {
        let copy = self.site(ty, ShapeId::NONE, false);
        self.escape(Some(copy), Why::Keep, Owner::Unknown);
        let fields = match self.ast.types[ty] {
            Type::Record(shape) => self.ast.shapes[shape].fields.ids().map(|id| (id, self.ast.fields[id].ty)).collect(),
            Type::Slice(element) => vec![(ELEMENT, element)],
            _ => Vec::new(),
        };
        for (field, ty) in fields {
            let content = self.load(original, field, ty);
            self.store(Some(copy), field, content);
        }
        copy
    }

    fn native(&mut self, native: &Native, args: &[Value]) -> Option<Var> {
        // Only the heap can resolve an address inside an object.
        if native.aliases {
            self.escape(self.of(args[0]), Why::Raw, Owner::Unknown);
        }
        if native.allocates {
            return Some(self.site(native.result, ShapeId::NONE, false));
        }
        self.heap(native.result, Owner::Unknown)
    }

    fn call(&mut self, inst: &Inst, args: &[Value]) -> Option<Var> {
        let cx = self.cx;
        let target = cx.calls.graph.callee(self.body, inst.op)?;
        let summary = cx.summary(target);
        let first_outlet = self.flow.made.len();
        for (index, &outlet) in (0..).zip(&summary.outlets) {
            self.make(index, outlet, summary.not_final >> index & 1 == 0);
        }
        self.flow.littering.extend((summary.litter != Litter::Nothing).then_some((self.here.via, summary.litter)));
        let replaceable = cx.known.swaps.may_change(self.func, target);
        if !replaceable && !summary.widened {
            return self.replay(summary, args, first_outlet, inst.ty);
        }
        let why = if replaceable { Why::Dev } else { Why::Widened };
        args.iter().for_each(|&arg| self.escape(self.of(arg), why, Owner::Unknown));
        (first_outlet..self.flow.made.len())
            .for_each(|made| self.escape(Some(self.flow.made.rows[made].var), why, Owner::Unknown));
        self.heap(inst.ty, Owner::Unknown)
    }

    /// Does to the arguments what the callee does to its parameters, so two that are one object meet.
    fn replay(&mut self, summary: &Summary, args: &[Value], first_outlet: usize, result: TypeId) -> Option<Var> {
        let via = self.here.via;
        let vars: Table<SeenId, Var> = (summary.seen.iter())
            .map(|seen| match *seen {
                Seen::Heap(owner) => self.flow.graph.heap(owner),
                Seen::Param(index) => self.of(args[index as usize]).unwrap_or_else(|| self.flow.graph.var()),
                Seen::Load { .. } => self.flow.graph.var(),
                Seen::Outlet(index) => self.flow.made.rows[first_outlet + usize::from(index)].var,
            })
            .collect();
        for (&(base, field, found), &ty) in &summary.loads {
            self.flow.graph.load(vars[found], vars[base], field, ty);
        }
        for (&(base, field, from), &at) in &summary.stores {
            self.store_at(Store { base: vars[base], field, from: vars[from], cause: Cause { at, via } });
        }
        for (&(seen, _), &reason) in &summary.escapes {
            self.flow.escape(vars[seen], Reason { cause: Cause { at: reason.cause.at, via }, ..reason });
        }
        self.flow.grown.extend(summary.grows.iter().map(|&list| (vars[list], via)));
        self.state(result).or_else(|| {
            let var = self.variable(result)?;
            summary.returns.iter().for_each(|&seen| self.flow.graph.copy(var, vars[seen]));
            Some(var)
        })
    }
}

impl Made {
    /// Roughly the bytes that it would take on the stack.
    pub fn stack_bytes(&self, ast: &Ast) -> usize {
        let shapes =
            self.what.shape.some().map_or(ast.shapes_of(self.what.ty), |shape| &ast.shapes.rows[shape.index()..][..1]);
        let words =
            shapes.iter().map(|shape| 1 + shape.fields.count()).max().unwrap_or(3 + LENT_ROOM_BYTES as usize / 8);
        8 + words * 8
    }

    pub fn born(&self) -> u32 {
        self.inst.index() as u32 + 1
    }
}
