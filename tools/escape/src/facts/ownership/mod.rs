//! Works out what else may hold a record, for the optimisations that copy one in place of referring to it.
//!
//! `aliases` sorts one function's references into classes, and a `Conduct` carries that over a call.

mod aliases;

use fence_schema::ast::*;
use fence_schema::placement::{Home, Plan, Use};
use rustc_hash::FxHashMap;

use self::aliases::Conduct;
pub use self::aliases::{Aliases, Followed, bit};
use super::subject::Subject;

/// Calls below this depth are not looked into.
const MOST_CALL_DEPTH: usize = 16;

/// Whether it is a variant with no fields, of which there is only one.
pub fn is_constant(ast: &Ast, body: &Body, own: &Use) -> bool {
    matches!(body.code[own.inst].op, Op::New(shape, _) if ast.is_constant(shape))
}

pub struct Ownership<'a> {
    subject: &'a Subject<'a>,
    ast: &'a Ast,
    plan: &'a Plan,
    followed: Followed,
    conducts: FxHashMap<FuncId, Conduct>,
}

impl<'a> Ownership<'a> {
    pub fn new(subject: &'a Subject<'a>, followed: Followed) -> Self {
        Self { subject, ast: subject.ast, plan: subject.plan, followed, conducts: FxHashMap::default() }
    }

    pub fn follows(&self, ty: TypeId) -> bool {
        self.followed.types[ty]
    }

    pub fn aliases(&mut self, func: FuncId) -> Aliases {
        self.aliases_at(func, 0)
    }

    /// Whether it is a call after which the string that is this operand has no new holder. Strings are followed.
    pub fn only_reads_text(&mut self, call: Op, operand: usize) -> bool {
        match call {
            Op::CallNative(native, _) => self.ast.only_borrows(native),
            Op::Call(callee, _) => {
                let Conduct { shares, returns, .. } = self.conduct_of(callee, 0);
                (shares | returns) & bit(operand) == 0
            }
            _ => false,
        }
    }

    /// The uses that make the members of a value's class.
    pub fn makers(&self, func: FuncId, aliases: &Aliases, value: Value) -> Vec<&'a Use> {
        let (class, uses) = (aliases.class(value), self.plan.uses_of(func));
        let [from, to] = [class.first, class.last].map(|bound| uses.partition_point(|own| own.inst.get() < bound));
        uses[from..to].iter().filter(|own| aliases.leader(own.inst) == aliases.leader(value)).collect()
    }

    fn aliases_at(&mut self, func: FuncId, depth: usize) -> Aliases {
        let body = &self.ast.bodies[func];
        for inst in body.code.rows.iter() {
            if let Op::Call(callee, args) = inst.op
                && (self.follows(inst.ty) || body.values(args).iter().any(|&arg| self.follows(body.type_of(arg))))
            {
                self.conduct_of(callee, depth);
            }
        }
        let params = self.ast.funcs[func].params.get() as usize;
        let mut aliases = Aliases::new(self.ast, body, self.subject.nesting(func), params, &self.followed, |callee| {
            self.conducts[&callee]
        });
        self.plan.marks_of(func, body).flat_map(|(_, held)| held).for_each(|&root| aliases.share(body, root));
        aliases
    }

    fn conduct_of(&mut self, callee: FuncId, depth: usize) -> Conduct {
        if let Some(&known) = self.conducts.get(&callee) {
            return known;
        }
        let is_opaque = depth == MOST_CALL_DEPTH || self.plan.funcs[callee].recursive;
        let conduct = if is_opaque { Conduct::WORST } else { self.work_out_conduct(callee, depth + 1) };
        *self.conducts.entry(callee).or_insert(conduct)
    }

    fn work_out_conduct(&mut self, func: FuncId, depth: usize) -> Conduct {
        let (aliases, body) = (self.aliases_at(func, depth), &self.ast.bodies[func]);
        let is_result = |own: &Use| self.follows(body.type_of(own.inst)) && aliases.class(own.inst).is_returned;
        let mut made = self.plan.uses_of(func).iter().filter(|own| !is_constant(self.ast, body, own));
        let makes_only_its_result = made.all(|own| is_result(own) == matches!(own.home, Home::Caller(_)));
        let is_lendable = self.plan.outlets(self.plan.funcs[func].outlets).iter().all(|outlet| outlet.lendable);
        let mut conduct = Conduct { shares: 0, returns: 0, is_fresh: makes_only_its_result && is_lendable };
        for class in aliases.classes() {
            conduct.shares |= if class.shares > 0 { class.params } else { 0 };
            conduct.returns |= if class.is_returned { class.params } else { 0 };
            conduct.is_fresh &= !class.is_returned || class.foreigners == 0 && class.shares == 0;
        }
        conduct.is_fresh &= self.has_plain_sites(func);
        conduct
    }

    /// Whether a lent record that the function makes has the header that it would have on the heap, but for the usual flags.
    pub fn has_plain_sites(&self, func: FuncId) -> bool {
        !self.ast.funcs[func].library && !self.ast.bodies[func].declares()
    }
}
