//! Why a site lives where it does, in the program's own names.

use fence_schema::ast::{FieldId, FuncId, Op, ShapeKind, Span, Type, Value};
use fence_schema::frames::{Placement, Site, Step, StepId};
use fence_schema::placement::{Home, Keep, Owner, Use, Why};
use fence_schema::table::Table;
use serde::Serialize;

use crate::Analysis;

/// How many calls are shown before the one that decides. The limit keeps the output linear in the program.
const SHOWN_CALLS: usize = 8;
/// How many holders within one function are shown before the last.
const SHOWN_HOLDERS: usize = 8;
/// How many are followed to find it.
const MOST_HOLDERS: usize = 64;

/// One site in one placement, as `fence explain --json` gives it.
#[derive(Serialize)]
pub struct Row<'a> {
    pub file: &'a str,
    pub line: u32,
    pub col: u32,
    pub function: &'a str,
    pub kind: String,
    pub placement: &'static str,
    pub keep: &'static str,
    pub owner: Option<&'a str>,
    pub why: Vec<Reason<'a>>,
}

#[derive(PartialEq, Serialize)]
pub struct Reason<'a> {
    pub file: &'a str,
    pub line: u32,
    pub what: String,
}

/// How the path from a step ends.
#[derive(Clone, Copy)]
struct Ending {
    length: usize,
    last: StepId,
    /// The last but one; none in a path of one step.
    before: StepId,
}

impl<'a> Analysis<'a> {
    /// A step leads to an earlier one, so one pass finds them all.
    fn endings(&self) -> Table<StepId, Ending> {
        let mut endings: Table<StepId, Ending> = Table::default();
        for (id, step) in self.frames.steps.iter() {
            endings.push(match endings.get(step.next) {
                Some(&rest) => Ending { length: rest.length + 1, before: rest.before.some().unwrap_or(id), ..rest },
                None => Ending { length: 1, last: id, before: StepId::NONE },
            });
        }
        endings
    }

    pub fn span(&self, func: FuncId, inst: Value) -> Span {
        self.ast.bodies[func].code[inst].span
    }

    /// The rows of the sites that `wanted` picks. Instances of a generic that come to the same row give it once.
    pub fn rows(&self, wanted: impl Fn(Span) -> bool) -> Vec<Row<'a>> {
        let span = |site: &Site| self.span(site.func, site.inst);
        let (mut rows, endings) = (Vec::new(), self.endings());
        for sites in self.frames.sites.chunk_by(|a, b| span(a) == span(b)).filter(|sites| wanted(span(&sites[0]))) {
            let mut first_in = indexmap::IndexMap::new();
            for site in sites {
                if *first_in.entry((site.made, site.placement, site.keep)).or_insert(site.func) == site.func {
                    rows.push(self.row(site, endings[site.step]));
                }
            }
        }
        rows
    }

    fn row(&self, site: &Site, ending: Ending) -> Row<'a> {
        let (ast, span) = (self.ast, self.span(site.func, site.inst));
        let owner = match self.plan.uses[self.frames.steps[ending.last].used].owner {
            Owner::State(shape) | Owner::Component(shape) => Some(ast.name(ast.shapes[shape].name)),
            Owner::Global(global) => Some(ast.name(ast.globals[global].name)),
            Owner::Variable | Owner::Unknown => None,
        };
        Row {
            file: ast.path(span),
            line: span.line(),
            col: span.col(),
            function: ast.func_name(site.func),
            kind: site.made.word(ast),
            placement: site.placement.word(),
            keep: site.keep.word(),
            owner,
            why: self.reasons(site, ending),
        }
    }

    fn reasons(&self, site: &Site, ending: Ending) -> Vec<Reason<'a>> {
        let ast = self.ast;
        let mut chain =
            Chain { analysis: *self, last: self.span(site.func, site.inst), reasons: Vec::new(), told: Vec::new() };
        let (mut maker, mut returned) = (site.func, true);
        let mut steps: Vec<&Step> = self.frames.path(site.step).take(SHOWN_CALLS + 3).collect();
        let skipped = ending.length - steps.len();
        if skipped > 0 {
            steps.splice(SHOWN_CALLS + 1.., [ending.before, ending.last].map(|id| &self.frames.steps[id]));
        }
        for (index, step) in steps.into_iter().enumerate() {
            let used = &self.plan.uses[step.used];
            if skipped > 0 && index == SHOWN_CALLS + 1 {
                chain.add(chain.last, format!("it goes up through {} more calls", skipped + 1));
                maker = used.func;
                continue;
            }
            let func = &ast.funcs[used.func];
            if func.library || func.hidden {
                // Code that the user never sees has its say only if it decides, and on the last line of the user's.
                if step.next.some().is_none() {
                    chain.decide(used, (func.library && !func.hidden).then(|| ast.func_name(used.func)));
                }
                continue;
            }
            if (used.func, used.inst) != (site.func, site.inst) {
                let verb = if returned { "gets it from" } else { "calls" };
                let call = format!("`{}` {verb} `{}`", ast.func_name(used.func), ast.func_name(maker));
                chain.add(self.span(used.func, used.inst), call);
            }
            (maker, returned) = (used.func, chain.decide(used, None).why == Why::Returned);
            if step.next.some().is_none() && matches!(used.home, Home::Caller(_)) {
                chain.add(func.span, format!("nothing calls `{}`, so no caller keeps it", ast.func_name(maker)));
            }
        }
        if site.keep == Keep::Declared && site.placement == Placement::Heap {
            chain.add(chain.last, "it is declared, so it never makes a frame bad".into());
        }
        chain.reasons
    }

    /// What a use makes, after "a".
    fn made_by(&self, used: &Use) -> String {
        let (ast, body) = (self.ast, &self.ast.bodies[used.func]);
        let outlets = match body.code[used.inst].op {
            Op::Call(callee, _) => self.plan.funcs[callee].outlets,
            Op::CallValue(args) => self.plan.type_outlets[body.type_of(body.values(args)[0])],
            Op::Push { .. } => return "list".into(),
            _ => Default::default(),
        };
        let outlet = self.plan.outlets(outlets).get(usize::from(used.outlet));
        let ty = outlet.map_or(body.type_of(used.inst), |outlet| outlet.ty);
        match ast.types[ty] {
            Type::Func { .. } => "closure".into(),
            Type::Slice(_) => "list".into(),
            _ => format!("`{}`", ast.type_name(ty)),
        }
    }

    /// "stored in `Bag.items`", and its kin for a capture and an element.
    fn stored_in(&self, field: FieldId) -> String {
        let ast = self.ast;
        match field.some().map(|field| (field, ast.shapes[ast.fields[field].shape].kind)) {
            None => "put in a list".into(),
            Some((field, ShapeKind::Closure(_))) => format!("captured as `{}`", ast.name(ast.fields[field].name)),
            Some((field, _)) => format!("stored in `{}`", ast.field_path(field)),
        }
    }

    /// What follows the subject of the sentence.
    fn predicate(&self, used: &Use) -> String {
        let (ast, func) = (self.ast, self.ast.func_name(used.func));
        match used.why {
            Why::Constant => "carries nothing, so one copy serves the whole run".into(),
            Why::Fits => "is small, and does not outlive its function or loop turn".into(),
            Why::NoFixedSize => "has no fixed size, and does not outlive the frame".into(),
            Why::TooBig => "is too big for the stack, and does not outlive the frame".into(),
            Why::Several => "may be one of several that the call makes, and does not outlive the frame".into(),
            Why::OutlivesTurn(local) => {
                match local.some().and_then(|id| ast.bodies[used.func].locals[id].name.some()) {
                    Some(name) => format!("is held by `{}` after its loop turn", ast.name(name)),
                    None => "outlives its loop turn".into(),
                }
            }
            Why::HeldBy { field, .. } => format!("is {}", self.stored_in(field)),
            Why::Stored(field) => format!("is {}{}", self.stored_in(field), self.held_by(used.owner, field)),
            Why::StoredInGlobal(global) => format!("is stored in the global `{}`", ast.name(ast.globals[global].name)),
            Why::Returned => format!("is returned from `{func}`"),
            Why::StoredInParameter(field) => {
                format!("is {}, which the caller of `{func}` holds", self.stored_in(field))
            }
            Why::SpansFrames => "is still held when a frame may end".into(),
            Why::Keep => "is kept by `keep(..)`".into(),
            Why::FollowsList => match (used.home, self.owner(used.owner)) {
                (Home::Frame, _) => "is in the arena, since its list does not outlive the frame".into(),
                (_, Some(owner)) => format!("follows its list, which {owner} holds"),
                (_, None) => "lives where its list does".into(),
            },
            Why::State => "is a record of a state's type".into(),
            Why::Raw => "has its address taken, or is handed to C code".into(),
            Why::Widened => "is in code too tangled to follow, so the worst is assumed".into(),
            Why::Dev => "goes to a function that `--dev` may replace".into(),
            Why::Forced => "is on the heap because of `--place=heap`".into(),
        }
    }

    fn held_by(&self, owner: Owner, field: FieldId) -> String {
        let is_its_own = |shape| field.some().is_some_and(|field| self.ast.fields[field].shape == shape);
        match (owner, self.owner(owner)) {
            (Owner::State(shape), _) if is_its_own(shape) => ", a field of a state".into(),
            (Owner::Component(shape), _) if is_its_own(shape) => ", a field of a component".into(),
            (_, Some(owner)) => format!(", which {owner} holds"),
            (_, None) => ", which may outlive the frame".into(),
        }
    }

    fn owner(&self, owner: Owner) -> Option<String> {
        let ast = self.ast;
        match owner {
            Owner::State(shape) => Some(format!("the state `{}`", ast.name(ast.shapes[shape].name))),
            Owner::Component(shape) => Some(format!("the component `{}`", ast.name(ast.shapes[shape].name))),
            Owner::Global(global) => Some(format!("the global `{}`", ast.name(ast.globals[global].name))),
            Owner::Variable => Some("a variable that spans frames".into()),
            Owner::Unknown => None,
        }
    }

    /// What is left to say of a store that a callee's part of the chain has shown.
    fn fate_of_holder(&self, used: &Use, field: FieldId) -> String {
        let shape = field.some().map(|field| &self.ast.shapes[self.ast.fields[field].shape]);
        let holder = shape.map_or("list".into(), |shape| format!("`{}`", self.ast.name(shape.name)));
        match self.owner(used.owner) {
            Some(owner) if owner.ends_with(&holder) => format!("that is {owner}"),
            Some(owner) => format!("{owner} holds that {holder}"),
            None => format!("that {holder} may outlive the frame"),
        }
    }
}

struct Chain<'a> {
    analysis: Analysis<'a>,
    /// The latest line of the user's, which stands in for any in the prelude.
    last: Span,
    reasons: Vec<Reason<'a>>,
    /// The fields of the stores shown so far. A caller's use repeats those by which its callee handed the object up.
    told: Vec<FieldId>,
}

impl<'a> Chain<'a> {
    fn add(&mut self, at: Span, what: String) {
        let ast = self.analysis.ast;
        if !ast.files[at.file()].prelude {
            self.last = at;
        }
        self.reasons.push(Reason { file: ast.path(self.last), line: self.last.line(), what });
    }

    /// Adds a use's reason and those of the objects that hold it, and gives the last of these. `inside` names the
    /// library function that it is in.
    fn decide(&mut self, first: &'a Use, inside: Option<&str>) -> &'a Use {
        let analysis @ Analysis { plan, .. } = self.analysis;
        let holder =
            |used: &&Use| if let Why::HeldBy { holder, .. } = used.why { Some(&plan.uses[holder]) } else { None };
        let mut uses: Vec<&Use> = std::iter::successors(Some(first), holder).take(MOST_HOLDERS).collect();
        uses.drain(SHOWN_HOLDERS.min(uses.len() - 1)..uses.len() - 1);
        let told_by_callees = self.told.len();
        for (index, &used) in uses.iter().enumerate() {
            let subject = if index == 0 { "it".into() } else { format!("that {}", analysis.made_by(used)) };
            let mut what = format!("{subject} {}", analysis.predicate(used));
            if let Why::HeldBy { field, .. } | Why::Stored(field) | Why::StoredInParameter(field) = used.why {
                let repeated = used.via == first.inst && self.told[..told_by_callees].contains(&field);
                self.told.push(field);
                if repeated && used.why == Why::Stored(field) {
                    self.add(self.last, analysis.fate_of_holder(used, field));
                }
                if repeated {
                    continue;
                }
                if field.some().is_none()
                    && used.home == Home::Frame
                    && holder(&used).is_some_and(|list| list.home == Home::Stack)
                {
                    what += ", and a list's elements are never on the stack";
                }
            }
            match inside {
                Some(library) => self.add(self.last, format!("{what} (inside `{library}`)")),
                None => {
                    self.hand_over(used, &subject);
                    self.add(used.at, what);
                }
            }
        }
        uses[uses.len() - 1]
    }

    /// Adds the call inside which a use's reason lies, if there is one.
    fn hand_over(&mut self, used: &Use, subject: &str) {
        let ast = self.analysis.ast;
        let Some(call) = used.via.some().map(|via| &ast.bodies[used.func].code[via]) else { return };
        let callee = match call.op {
            _ if call.span == used.at => return,
            Op::Call(callee, _) if !ast.funcs[callee].hidden => format!("`{}`", ast.func_name(callee)),
            Op::CallValue(_) => "a function value".into(),
            _ => return,
        };
        self.add(call.span, format!("{subject} is handed to {callee}"));
    }
}
