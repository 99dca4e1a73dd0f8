//! The sites on the user's lines: their placements, and the findings that they give.

use std::cmp::Reverse;
use std::mem::discriminant;

use fence_schema::analysis::Cover;
use fence_schema::ast::{Ast, FuncId, Span, TypeId, Value};
use fence_schema::frames::{Finding, Made, Placement, Site, StepId, Store, What};
use fence_schema::placement::{Keep, Plan};
use fence_schema::table::Id;

use crate::contexts::{Contexts, Outcome};
use crate::library::{Allocation, Library};
use crate::raw;
use crate::reach::Code;
use crate::stores::Stores;

/// One allocation of a site, in one context.
#[derive(Clone, Copy)]
struct Case {
    func: FuncId,
    inst: Value,
    made: Made,
    /// It is growth that gives no finding.
    muted: bool,
    outcome: Outcome,
    step: StepId,
}

pub struct Sites<'a> {
    code: &'a Code<'a>,
    pub plan: &'a Plan,
    stores: Stores<'a>,
    pub contexts: Contexts,
    /// Those of one instruction are together, and what it hands to its caller comes first.
    cases: Vec<Case>,
    allocs: Vec<Finding>,
    /// The instructions that give raw memory.
    raw: Vec<(FuncId, Value)>,
}

impl<'a> Sites<'a> {
    pub fn new(code: &'a Code<'a>, plan: &'a Plan) -> Self {
        let ast = code.ast;
        let stores = Stores::new(code, plan);
        let contexts = Contexts::new(code, plan, &stores);
        let mut sites = Self { code, plan, stores, contexts, cases: Vec::new(), allocs: Vec::new(), raw: Vec::new() };
        let library = Library::new(ast, code.graph, plan);
        for func in ast.funcs.ids().filter(|&func| !ast.funcs[func].library) {
            library.each_site(func, |inst, made| sites.add(func, inst, made));
        }
        sites
    }

    fn add(&mut self, func: FuncId, inst: Value, made: &[Allocation]) {
        let span = self.span(func, inst);
        if self.code.ast.files[span.file()].prelude {
            return;
        }
        let (cover, in_frame) = (self.code.cover(func, inst), self.code.in_frame(func));
        if made.iter().any(|one| one.made == Made::Bytes) && self.code.ast.bodies[func].type_of(inst) == TypeId::POINTER
        {
            self.raw.push((func, inst));
        }
        // A call of the library is named after what it gives its caller, not after its scratch space.
        let is_own = |one: &&Allocation| one.used.some().is_some_and(|id| self.plan.uses[id].func == func);
        let mut counted = !in_frame;
        // The library's declared stores, such as the action queue, and all that `main` asks of it are not the user's.
        let is_scratch = |one: &&Allocation| !is_own(one) && func != self.code.ast.main && one.cover != Cover::Declared;
        for one in made.iter().filter(is_own).chain(made.iter().filter(is_scratch)) {
            let cover = cover.max(one.cover);
            if !counted && one.counts && cover == Cover::Plain {
                self.allocs.push(Finding { func, span, what: What::Alloc(one.made) });
                counted = true;
            }
            for &step in one.used.some().map_or(&[][..], |used| self.contexts.of(used)) {
                let outcome = self.contexts.all[step].outcome.under(cover, in_frame);
                let muted = one.made == Made::Grow && !one.counts;
                self.cases.push(Case { func, inst, made: one.made, muted, outcome, step });
            }
        }
    }

    fn span(&self, func: FuncId, inst: Value) -> Span {
        self.code.ast.bodies[func].code[inst].span
    }

    fn by_site(&self) -> impl Iterator<Item = &[Case]> {
        self.cases.chunk_by(|a, b| (a.func, a.inst) == (b.func, b.inst))
    }

    /// One row for each site and placement, witnessed by the context that matters most.
    pub fn rows(&self, order: &Order) -> Vec<Site> {
        let weight = |Outcome { keep, quiet, kept_by_frame, .. }| (kept_by_frame, keep == Keep::Kept, !quiet);
        let mut rows = Vec::with_capacity(self.cases.len());
        for cases in self.by_site() {
            for placement in [Placement::Static, Placement::Stack, Placement::Frame, Placement::Heap] {
                let placed = cases.iter().filter(|case| case.outcome.placement == placement);
                if let Some(&case) = placed.min_by_key(|case| Reverse(weight(case.outcome))) {
                    let Case { func, inst, made, step, outcome, .. } = case;
                    rows.push(Site { func, inst, made, placement, keep: outcome.keep, step });
                }
            }
        }
        // The record that a drain lends to reducers is worth a row only if one of them keeps it.
        let is_lent = |site: &Site| (site.placement, site.keep) == (Placement::Stack, Keep::Declared);
        rows.retain(|site| !(self.code.ast.funcs[site.func].hidden && is_lent(site)));
        rows.sort_by_cached_key(|site| order.of(self.span(site.func, site.inst)));
        rows
    }

    /// At most one finding of each kind for each site.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = self.allocs.clone();
        findings.extend(raw::findings(self.code, &self.raw));
        for cases in self.by_site() {
            let (func, span) = (cases[0].func, self.span(cases[0].func, cases[0].inst));
            let mut loud = cases.iter().filter(|case| !case.outcome.quiet && !case.muted);
            let what = if self.code.in_frame(func) {
                let kept = loud.find(|case| case.outcome.kept_by_frame && case.made != Made::Grow);
                kept.map(|case| What::Keep(case.made, self.store(case, span)))
            } else {
                let born = |outcome: Outcome| outcome.keep == Keep::Local && outcome.placement >= Placement::Frame;
                loud.find(|case| born(case.outcome)).map(|case| What::Birth(case.made))
            };
            findings.extend(what.map(|what| Finding { func, span, what }));
        }
        findings
    }

    fn store(&self, case: &Case, site: Span) -> Store {
        let Code { ast, .. } = self.code;
        let first = &self.contexts.all[case.step];
        let chooser = self.plan.uses[first.chooser].func;
        if self.code.in_frame(chooser) && !ast.funcs[chooser].library {
            return self.stores.line_of(first.chooser);
        }
        // The library chose, or the caller of a root did. The store is in the user's last frame code on the way there.
        let path = std::iter::successors(Some(first), |context| self.contexts.all.get(context.next));
        let by_user = |func: FuncId| self.code.in_frame(func) && !ast.funcs[func].library;
        let last = path.take_while(|context| by_user(self.plan.uses[context.used].func)).last();
        last.map_or(Store::At(site), |context| self.stores.line_of(context.used))
    }
}

/// Source order: by path, line and column.
pub struct Order {
    file_ranks: Vec<u32>,
}

impl Order {
    pub fn new(ast: &Ast) -> Self {
        let mut files: Vec<_> = ast.files.iter().collect();
        files.sort_by_key(|(_, file)| file.path.as_str());
        let mut file_ranks = vec![0; files.len()];
        (0..).zip(files).for_each(|(rank, (file, _))| file_ranks[file.index()] = rank);
        Self { file_ranks }
    }

    fn of(&self, span: Span) -> (u32, u32, u32) {
        (self.file_ranks[span.file().index()], span.line(), span.col())
    }

    /// Sorts the findings. A place in the source may be in several functions, as the instances of a generic are, and
    /// then only the one with the most findings there keeps them.
    pub fn distinct(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.sort_by_cached_key(|finding| (finding.kind(), self.of(finding.span), finding.func));
        let places = findings.chunk_by(|a, b| (discriminant(&a.what), a.span) == (discriminant(&b.what), b.span));
        let kept = places.filter_map(|all| all.chunk_by(|a, b| a.func == b.func).min_by_key(|own| Reverse(own.len())));
        kept.flatten().copied().collect()
    }
}
