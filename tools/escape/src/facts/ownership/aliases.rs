//! Sorts one function's references to some types of record into classes that may name the same record.

use fence_schema::analysis::Nesting;
use fence_schema::ast::*;
use fence_schema::placement::Root;
use fence_schema::table::{Id, Table};

/// How far a path is followed, in instructions.
const LONGEST_PATH: u32 = 400;

pub struct Followed {
    pub types: Table<TypeId, bool>,
    /// Putting one in a slice copies it, and so does not share it.
    pub lists_copy: bool,
}

/// What a call does with those records. Each mask has a bit for each parameter.
#[derive(Clone, Copy)]
pub struct Conduct {
    /// The parameters that the call may store somewhere.
    pub shares: u64,
    pub returns: u64,
    /// Otherwise the call returns null, a constant or what it made in its outlets, and nothing else holds any of that.
    pub is_fresh: bool,
}

impl Conduct {
    pub const WORST: Self = Self { shares: u64::MAX, returns: 0, is_fresh: false };
}

#[derive(Clone, Copy, Default)]
pub struct Class {
    /// The instructions from its first value to its last use. A use in a later loop lasts to that loop's end.
    pub first: u32,
    pub last: u32,
    /// How many instructions may store a member somewhere.
    pub shares: u32,
    pub is_returned: bool,
    pub params: u64,
    /// How many members may be something other than null, a parameter or a fresh record.
    pub foreigners: u32,
    /// A variable is assigned a member, which may so outlast its scope.
    pub is_assigned: bool,
}

impl Class {
    /// Whether each member is null or a fresh record, and none reaches the caller as the result.
    pub fn is_made_here(self) -> bool {
        self.foreigners == 0 && !self.is_returned && self.params == 0
    }
}

pub struct Aliases {
    /// Of each value, and then of each local: an earlier member of its class, or itself.
    leaders: Vec<usize>,
    classes: Vec<Class>,
}

pub fn bit(number: usize) -> u64 {
    1 << number.min(63)
}

impl Aliases {
    /// `conducts` has that of each call.
    pub fn new(
        ast: &Ast,
        body: &Body,
        nesting: &Nesting,
        params: usize,
        followed: &Followed,
        conducts: impl Fn(FuncId) -> Conduct,
    ) -> Self {
        let count = body.code.len() + body.locals.len();
        let mut aliases = Self { leaders: (0..count).collect(), classes: vec![Class::default(); count] };
        aliases.join_all(body, &followed.types, &conducts);
        for at in 0..count {
            aliases.leaders[at] = aliases.leaders[aliases.leaders[at]];
            aliases.classes[at].first = at as u32;
        }
        for number in 0..params {
            let class = &mut aliases.classes[aliases.leaders[body.code.len() + number]];
            (class.first, class.params) = (0, class.params | bit(number));
        }
        aliases.note_uses(ast, body, nesting, followed, &conducts);
        aliases
    }

    pub fn leader(&self, value: Value) -> usize {
        self.leaders[value.index()]
    }

    pub fn class(&self, value: Value) -> Class {
        self.classes[self.leader(value)]
    }

    /// Whether `from`, or any path from there, may use a member of the value's class. A later arm of a `match` is on none.
    pub fn is_used_from(&self, body: &Body, nesting: &Nesting, value: Value, from: Value) -> bool {
        let (last, code) = (self.class(value).last, &body.code.rows);
        // Each is an `Else` or an `End` that some jump goes past.
        let (mut landings, mut is_reached) = (Vec::new(), true);
        last > from.get() + LONGEST_PATH
            || (from.get()..=last).map(Value::of).any(|at| {
                let (op, mut is_used) = (body.code[at].op, false);
                if is_reached {
                    op.each_operand(&body.operands, |read| is_used |= self.leader(read) == self.leader(value));
                    is_used |= nesting[at].turn.some().is_some_and(|turn| turn < from && nesting[turn].end == at);
                    match op {
                        Op::If(_) | Op::Else | Op::Query(_) => landings.push(nesting.end_of_arm(code, at)),
                        Op::Break(opener) => landings.push(nesting[opener].end),
                        _ => {}
                    }
                    is_reached = !matches!(op, Op::Else | Op::Break(_) | Op::Return(_) | Op::Unreachable);
                }
                is_reached |= landings.contains(&at);
                is_used
            })
    }

    pub fn share(&mut self, body: &Body, holder: Root) {
        let member = match holder {
            Root::Value(value) => value.index(),
            Root::Local(local) => body.code.len() + local.index(),
        };
        self.classes[self.leaders[member]].shares += 1;
    }

    pub fn classes(&self) -> &[Class] {
        &self.classes
    }

    fn join_all(&mut self, body: &Body, types: &Table<TypeId, bool>, conducts: impl Fn(FuncId) -> Conduct) {
        let of_local = |local: LocalId| body.code.len() + local.index();
        for (at, inst) in body.code.iter() {
            match inst.op {
                Op::Declare(local, value) | Op::Set(local, value) if types[body.type_of(value)] => {
                    self.join(of_local(local), value.index());
                }
                _ if !types[inst.ty] => {}
                Op::Get(local) => self.join(at.index(), of_local(local)),
                Op::Select(_, a, b) => [a, b].into_iter().for_each(|arm| self.join(at.index(), arm.index())),
                Op::Call(callee, args) => {
                    let returns = conducts(callee).returns;
                    let args = body.values(args).iter().enumerate();
                    let returned =
                        args.filter(|&(number, &arg)| returns & bit(number) != 0 && types[body.type_of(arg)]);
                    returned.for_each(|(_, arg)| self.join(at.index(), arg.index()));
                }
                _ => {}
            }
        }
    }

    fn join(&mut self, a: usize, b: usize) {
        let [a, b] = [a, b].map(|mut member| {
            while self.leaders[member] != member {
                self.leaders[member] = self.leaders[self.leaders[member]];
                member = self.leaders[member];
            }
            member
        });
        self.leaders[a.max(b)] = a.min(b);
    }

    fn note_uses(
        &mut self,
        ast: &Ast,
        body: &Body,
        nesting: &Nesting,
        Followed { types, lists_copy }: &Followed,
        conducts: impl Fn(FuncId) -> Conduct,
    ) {
        for (at, inst) in body.code.iter() {
            let mut number = 0;
            inst.op.each_operand(&body.operands, |value| {
                number += 1;
                if !types[body.type_of(value)] {
                    return;
                }
                let class = &mut self.classes[self.leaders[value.index()]];
                class.last = class.last.max(nesting.end_of_loop_since(class.first, at).unwrap_or(at).get());
                match inst.op {
                    op if op.only_looks() => {}
                    Op::Field(..) | Op::Tag(_) | Op::Select(..) | Op::Declare(..) => {}
                    Op::CallNative(native, _) if body.type_of(value) == TypeId::STRING && ast.only_borrows(native) => {}
                    Op::Set(..) => class.is_assigned = true,
                    Op::Push { .. } | Op::List(_) if *lists_copy => {}
                    Op::SetField(..) if number == 1 => {}
                    Op::Call(callee, _) if conducts(callee).shares & bit(number - 1) == 0 => {}
                    Op::Return(_) => class.is_returned = true,
                    _ => class.shares += 1,
                }
            });
            if types[inst.ty] {
                self.classes[self.leaders[at.index()]].foreigners += u32::from(match inst.op {
                    Op::Const(..) | Op::Get(_) | Op::Select(..) | Op::New(..) => false,
                    Op::Call(callee, _) => !conducts(callee).is_fresh,
                    _ => true,
                });
            }
        }
    }
}
