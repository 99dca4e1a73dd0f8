//! The part of `fence-escape`'s contract that keeps memory safe:
//!
//! - an object on the stack or in the arena is not returned, nor stored in a global or in anything that lives longer;
//! - only what is on the heap is held while a frame may end;
//! - an object on the stack is not assigned to a variable outside its loop turn, unless that variable owns a copy;
//! - a call that can collect is a safepoint, and its roots have each reference that is needed afterwards.
//!
//! It follows references through variables and results in one pass, and not through fields. So it cannot prove a plan
//! right, but it shares no reasoning with the solver, and all that it refuses is wrong.

use super::rules::{Verdict, each_function, require};
use crate::analysis::{Liveness, Nesting};
use crate::ast::*;
use crate::placement::{Home, Plan, Root, Use, Why};
use crate::table::Table;

/// How long an object lasts.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Lifetime {
    Turn,
    Frame,
    /// As the caller chooses.
    Outlet,
    /// A parameter, or what one reaches.
    Given,
    Lasting,
}

/// Some of the objects that a value or local may name.
#[derive(Clone, Copy)]
struct Named {
    shortest: Lifetime,
    /// What makes the shortest-lived.
    made_at: Value,
    longest: Lifetime,
}

impl Named {
    fn one(lifetime: Lifetime, made_at: Value) -> Option<Self> {
        Some(Self { shortest: lifetime, made_at, longest: lifetime })
    }

    fn made_by(own: &Use) -> Option<Self> {
        let lifetime = match own.home {
            Home::Static => return None,
            Home::Stack => Lifetime::Turn,
            Home::Frame => Lifetime::Frame,
            Home::Caller(_) => Lifetime::Outlet,
            Home::Heap => Lifetime::Lasting,
        };
        Self::one(lifetime, own.inst)
    }

    fn either(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        let (Some(a), Some(b)) = (a, b) else { return a.or(b) };
        Some(Self { longest: a.longest.max(b.longest), ..if b.shortest < a.shortest { b } else { a } })
    }
}

pub fn lifetimes(ast: &Ast, plan: &Plan) -> Verdict {
    let returned_by = |func: FuncId| {
        plan.uses_of(func).iter().fold(0, |outlets, own| match (own.home, own.why) {
            (Home::Caller(outlet), Why::Returned) => outlets | 1 << outlet,
            _ => outlets,
        })
    };
    let returned: Table<FuncId, u32> = ast.funcs.ids().map(returned_by).collect();
    each_function(ast, |(values, locals), func| {
        let body = &ast.bodies[func];
        let nesting = Nesting::new(&body.code.rows);
        let mut walk = Walk { ast, plan, returned: &returned, func, body, nesting, values, locals };
        walk.follow_references()?;
        walk.check_safepoints()
    })
}

struct Walk<'a> {
    ast: &'a Ast,
    plan: &'a Plan,
    /// For each function, a bit for each outlet that its result may name.
    returned: &'a Table<FuncId, u32>,
    func: FuncId,
    body: &'a Body,
    nesting: Nesting,
    values: &'a mut Table<Value, Option<Named>>,
    locals: &'a mut Table<LocalId, Option<Named>>,
}

impl Walk<'_> {
    fn follow_references(&mut self) -> Verdict {
        let (ast, body) = (self.ast, self.body);
        let given = |param: &Local| Named::one(Lifetime::Given, Value::NONE).filter(|_| ast.is_reference(param.ty));
        self.values.rows.clear();
        self.locals.rows.clear();
        self.locals.rows.extend(ast.params(self.func).iter().map(given));
        self.locals.rows.resize(body.locals.len(), None);
        let mut declared_at = Table::filled(body.locals.len(), 0);
        for (at, inst) in body.code.iter() {
            let named = if ast.is_reference(inst.ty) { self.named_by(at, inst) } else { None };
            self.values.push(named);
            match inst.op {
                Op::Declare(local, value) | Op::Set(local, value) => {
                    if matches!(inst.op, Op::Declare(..)) {
                        declared_at[local] = at.get() + 1;
                    }
                    self.assign(local, declared_at[local], value)?;
                }
                Op::Return(value) if value != Value::NONE => self.hand_to(Lifetime::Outlet, value)?,
                Op::SetGlobal(_, value) => self.hand_to(Lifetime::Lasting, value)?,
                Op::New(_, parts) | Op::List(parts) => {
                    body.values(parts).iter().try_for_each(|&part| self.store(at, part))?
                }
                op => op.store().map_or(Ok(()), |(parent, value)| self.store(parent, value))?,
            }
        }
        Ok(())
    }

    fn named_by(&self, at: Value, inst: &Inst) -> Option<Named> {
        let uses = || self.plan.uses_at(self.func, at).iter();
        match inst.op {
            _ if self.ast.is_state(inst.ty) => Named::one(Lifetime::Lasting, at),
            Op::GetGlobal(_) | Op::Row(..) => Named::one(Lifetime::Lasting, at),
            Op::Get(local) => self.locals[local],
            Op::Cast { value, .. } => self.values[value],
            Op::Select(_, a, b) => Named::either(self.values[a], self.values[b]),
            // Under `--place=heap` even a local object lasts, and its fields may hold nothing.
            Op::Field(object, _) | Op::Index(object, _) => self.values[object]
                .filter(|object| object.longest >= Lifetime::Given && !self.is_made_here(object))
                .and_then(|object| Named::one(object.longest, at)),
            Op::Call(callee, _) => (uses().filter(|own| self.returned[callee] >> own.outlet & 1 != 0))
                .fold(None, |named, own| Named::either(named, Named::made_by(own))),
            op if self.ast.is_site(op) => uses().next().and_then(Named::made_by),
            _ => None,
        }
    }

    fn is_made_here(&self, named: &Named) -> bool {
        named.shortest != named.longest
            || named.made_at.some().is_some_and(|at| !self.plan.uses_at(self.func, at).is_empty())
    }

    fn assign(&mut self, local: LocalId, declared_at: u32, value: Value) -> Verdict {
        let Some(named) = self.values[value] else { return Ok(()) };
        self.locals[local] = Named::either(self.locals[local], Some(named));
        require(
            named.shortest != Lifetime::Turn
                || self.nesting.within_turn(declared_at, named.made_at)
                || self.plan.owning_of(self.func).contains(&local),
            "an object on the stack outlives its loop turn",
        )
    }

    fn store(&self, parent: Value, value: Value) -> Verdict {
        self.values[parent].map_or(Ok(()), |parent| self.hand_to(parent.longest, value))
    }

    fn hand_to(&self, holder: Lifetime, value: Value) -> Verdict {
        let outlived = |named: Named| named.shortest <= Lifetime::Frame && named.shortest < holder;
        require(!self.values[value].is_some_and(outlived), "an object on the stack or in the arena outlives its home")
    }

    fn named(&self, holder: Root) -> Option<Named> {
        match holder {
            Root::Value(value) => self.values[value],
            Root::Local(local) => self.locals[local],
        }
    }

    fn check_safepoints(&self) -> Verdict {
        let (ast, plan, body, points) = (self.ast, self.plan, self.body, self.plan.safepoints_of(self.func));
        let mut calls = points.iter().filter(|point| !point.poll);
        for (at, inst) in body.code.iter() {
            let collects = match inst.op {
                Op::Call(callee, _) => {
                    plan.funcs[callee].safepoints.count() > 0 || plan.calls_through_cell(self.func, callee)
                }
                Op::CallNative(native, _) => matches!(ast.natives[native].effect, Effect::Collects | Effect::Marks),
                _ => false,
            };
            require(!collects || calls.any(|call| call.inst == at), "a call that can collect is no safepoint")?;
        }
        if points.is_empty() {
            return Ok(());
        }
        let lives = Liveness::new(body, &self.nesting, |call| match call {
            Op::Call(callee, _) => plan.may_end_frame(self.func, callee),
            _ => matches!(call, Op::CallNative(native, _) if ast.natives[native].effect == Effect::Marks),
        });
        let is_passing = |holder: Root| self.named(holder).is_some_and(|named| named.shortest <= Lifetime::Outlet);
        let spans = |holder: Root| is_passing(holder) && lives.mark_during(lives.of(holder)).is_some();
        require(
            !lives.spans_frames() || !lives.holders().any(spans),
            "an object off the heap is held as a frame ends",
        )?;

        let mut all_seen = true;
        lives.needed_at(
            points,
            |holder| self.must_be_traced(holder),
            |point, needed| {
                let mut roots = plan.roots[point.roots.range()].iter();
                all_seen &= needed.iter().all(|holder| roots.any(|root| root == holder));
            },
        );
        require(all_seen, "a reference that is needed after a safepoint is not among its roots")
    }

    /// States and rows are roots of their own.
    fn must_be_traced(&self, holder: Root) -> bool {
        self.named(holder).is_some_and(|named| named.longest > Lifetime::Turn)
            && match holder {
                Root::Value(value) => {
                    !self.ast.is_state(self.body.type_of(value)) && !matches!(self.body.code[value].op, Op::Row(..))
                }
                Root::Local(local) => !self.ast.is_state(self.body.locals[local].ty),
            }
    }
}
