//! The `facts` section as text. Each line of a short cut starts with the name that `--without` takes.

use std::io::{self, Write};

use fence_schema::analysis::{CellId, Cells};
use fence_schema::ast::{Ast, FieldId, FuncId, LocalId, Type, TypeId};
use fence_schema::facts::{Count, Fact, Facts};
use fence_schema::optimisation::Optimisation::{self, *};
use fence_schema::placement::Plan;

pub struct Listing<'a> {
    ast: &'a Ast,
    plan: &'a Plan,
    facts: &'a Facts,
    cells: Cells<'a>,
}

fn write_flags<const N: usize>(flags: [(bool, Optimisation, &str); N], out: &mut dyn Write) -> io::Result<()> {
    flags
        .into_iter()
        .filter(|&(holds, ..)| holds)
        .try_for_each(|(_, of, what)| writeln!(out, "  {}: {what}", of.name()))
}

impl<'a> Listing<'a> {
    pub fn new(ast: &'a Ast, plan: &'a Plan, facts: &'a Facts) -> Self {
        Self { ast, plan, facts, cells: Cells::new(ast) }
    }

    pub fn write_program(&self, out: &mut dyn Write) -> io::Result<()> {
        let flags = [(self.facts.c_strings, ", strings may be raw"), (self.facts.declares, ", has @alloc_ok")];
        writeln!(out, "program {}{}", self.ast.name(self.ast.name), marks(flags))?;
        let is_object = |&ty: &TypeId| {
            matches!(self.ast.types[ty], Type::Record(_) | Type::Slice(_) | Type::Enum { .. } | Type::Func { .. })
        };
        self.ast.types.ids().filter(is_object).try_for_each(|ty| self.write_type(ty, out))
    }

    fn write_type(&self, ty: TypeId, out: &mut dyn Write) -> io::Result<()> {
        let (ast, own) = (self.ast, self.facts.types[ty]);
        let flags = [(own.loose, ", loose"), (own.raw, ", raw"), (own.viewed, ", viewed"), (own.slides, ", slides")];
        writeln!(out, "type {ty:?} {}{}", ast.type_name(ty), marks(flags))?;
        let flags = [
            (own.lone, LoneStates, "has one value"),
            (own.readable, EarlyLoads, "can be read early"),
            (own.inlined, InlineRecords, "lies in its slices"),
            (own.classed, AliasClasses, "overlaps nothing else"),
        ];
        write_flags(flags, out)?;
        let given = ast.element(ty).or(if let Type::Func { result, .. } = ast.types[ty] { Some(result) } else { None });
        let given = given.map(|given| ("what it gives".into(), given, self.cells.given_by(ty)));
        let fields = ast.shapes.rows.iter().filter(|shape| shape.ty == ty).flat_map(|shape| shape.fields.ids());
        let field = |id: FieldId| (ast.field_path(id), ast.fields[id].ty, self.cells.field(id));
        self.write_never_null(given.into_iter().chain(fields.map(field)), out)
    }

    fn write_never_null(
        &self,
        cells: impl Iterator<Item = (String, TypeId, CellId)>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let known = cells.filter(|&(_, ty, cell)| self.ast.is_reference(ty) && self.facts.is_never_null(cell));
        let names = Vec::from_iter(known.map(|(name, ..)| name)).join(", ");
        write_flags([(!names.is_empty(), Nulls, &format!("never in {names}"))], out)
    }

    pub fn write_function(&self, func: FuncId, out: &mut dyn Write) -> io::Result<()> {
        let (ast, own, body) = (self.ast, self.facts.funcs[func], &self.ast.bodies[func]);
        let symbol = ast.name(ast.funcs[func].symbol);
        if self.facts.emitted.binary_search(&func).is_err() {
            return writeln!(out, "function {func:?} {symbol}, not emitted");
        }
        writeln!(
            out,
            "function {func:?} {symbol}{}",
            marks([(self.facts.callbacks.contains(&func), ", called from C")])
        )?;
        let local = |id: LocalId| format!("{}#{id:?}", body.locals[id].name.some().map_or("", |name| ast.name(name)));
        let owning = Vec::from_iter(self.plan.owning_of(func).iter().map(|&id| local(id))).join(", ");
        let flags = [
            (!owning.is_empty(), Owning, &*format!("{owning} has a copy of its own")),
            (own.appends, Streams, "can append its result"),
            (own.counts, Recursion, "takes its depth as an argument"),
            (own.unrolled > 0, Recursion, &format!("is unrolled to depth {}", own.unrolled)),
            (own.has_leaves, Leaves, "has its short ways out copied into recursive callers"),
            (own.takes_code, ClosureCode, "takes the code of its closures"),
            (own.small_host, ClosureCode, "is inlined where that code is known"),
            (own.inlined, Inlining, "is copied into its callers"),
            (own.takes_place, SharedLookups, "can be given the place of its key"),
            (own.rewinds, Rewinds, "gives the arena back as it returns"),
            (own.outsized, SizeLimit, "is not optimised"),
        ];
        write_flags(flags, out)?;
        let locals = body.locals.iter().map(|(id, row)| (local(id), row.ty, self.cells.local(func, id)));
        self.write_never_null(
            locals.chain([("the result".into(), ast.funcs[func].result, self.cells.result(func))]),
            out,
        )?;
        for batch in self.facts.batches.iter().filter(|batch| batch.func == func) {
            let (line, words) = (body.code[batch.inst].span.line(), batch.hindrance.words());
            writeln!(out, "  {}: %{:?} on line {line} has work that {words}", Workers.name(), batch.inst)?;
        }
        for note in self.facts.notes_of(func) {
            let (name, line) = (note.fact.optimisation().name(), body.code[note.inst].span.line());
            writeln!(out, "  {name}: %{:?} on line {line} {}", note.inst, describe(ast, note.fact, local))?;
            if let Fact::Stretches { steps, .. } | Fact::Screens(steps) = note.fact {
                for (number, step) in self.facts.steps[steps.range()].iter().enumerate() {
                    writeln!(out, "    {number:>3} {} {:?}", if step.varies { "each" } else { "once" }, step.term)?;
                }
            }
        }
        Ok(())
    }
}

fn marks<const N: usize>(flags: [(bool, &str); N]) -> String {
    flags.into_iter().filter_map(|(holds, mark)| holds.then_some(mark)).collect()
}

fn describe(ast: &Ast, fact: Fact, local: impl Fn(LocalId) -> String) -> String {
    let counting = |Count { counter, limit }: Count| {
        format!(
            "as {} counts{}",
            local(counter),
            limit.some().map(|limit| format!(" to %{limit:?}")).unwrap_or_default()
        )
    };
    match fact {
        Fact::Remade(first) => format!("makes %{first:?} again"),
        Fact::OffHeap => "stores off the heap".into(),
        Fact::AddsNothing => "puts no heap object in an old one".into(),
        Fact::Uncapped => "pushes onto a slice that has no cap yet".into(),
        Fact::Unnamed => "gives its slice no other name".into(),
        Fact::Streamed { appending: false, into, part } => format!("is part {part:?} of %{into:?}"),
        Fact::Streamed { appending: true, into, part } => format!("is part {part:?} of %{into:?}, when appending"),
        Fact::Drafts => "is a draft on the stack".into(),
        Fact::Recycles(home) => format!("writes over the old record, or else takes a block: {home:?}"),
        Fact::Spares(load) => format!("spares the record of %{load:?}"),
        Fact::MayStoreOld(load) => format!("may be given the record of %{load:?}"),
        Fact::Extends => "is written onto the end of the string that it replaces".into(),
        Fact::Disowns => "shares what it loads".into(),
        Fact::BaseCase(when) => format!("is the base case when {when}"),
        Fact::PassesOn => "is left to the function itself".into(),
        Fact::Early => "runs before the call".into(),
        Fact::Filters(push) => format!("does %{push:?} with no branch"),
        Fact::MakesChain { home, shape, count } => {
            format!("makes a chain of {} {}: {home:?}", ast.name(ast.shapes[shape].name), counting(count))
        }
        Fact::FollowsLink => "follows a link".into(),
        Fact::WalksChains { link, count } => format!("loads heads of {} {}", ast.field_path(link), counting(count)),
        Fact::Rolled => "is not unrolled".into(),
        Fact::PollsLate => "polls for its loop".into(),
        Fact::Sifts { has, present } => format!("takes only the entities for which %{has:?} is {present}"),
        Fact::Tallies { counter, .. } => format!("only counts, in {}", local(counter)),
        Fact::ChangesOwn(query) => format!("changes only the entity of %{query:?}"),
        Fact::OfLiterals => "compares addresses".into(),
        Fact::Leaps => "passes over the words that a column leaves empty".into(),
        Fact::Dense(_) => "walks a run with no gap plainly".into(),
        Fact::Grows(text) => format!("is written onto the end of {}", local(text)),
        Fact::SettlesFirst(text) => format!("may end a frame that {} outlasts", local(text)),
        Fact::Lent => "lends the string to a call".into(),
        Fact::Settles => "shares the string".into(),
        Fact::Stretches { counter, .. } => format!("has a formula for a stretch of {}", local(counter)),
        Fact::Screens(_) => "tests the rows of a word at once".into(),
        Fact::Steady { call, .. } => format!("makes the call at %{call:?} only once"),
        Fact::KeyOf(first) => format!("is a key of the call that starts at %{first:?}"),
        Fact::Unsettles(first) => format!("may change what the call that starts at %{first:?} gave"),
        Fact::Rewinds => "gives the arena back in each turn".into(),
        Fact::Stales(query) => format!("may change what %{query:?} tested"),
        Fact::Late => "stays in the arena until it is stored".into(),
        Fact::MakesLate => "can leave its string in the arena".into(),
        Fact::Promotes => "copies such a string to the heap".into(),
        Fact::Inlined => "is made on the stack, for its slice to copy".into(),
        Fact::Tabled(written) => format!("reads the constants of {}", ast.name(ast.funcs[written.setup].name)),
        Fact::Unrolled => "has each turn written out".into(),
        Fact::Recalled => "is remembered by its parts".into(),
        Fact::Packs => "is put together in registers".into(),
        Fact::Passes => "is only looked up, so it is on the stack".into(),
        Fact::Looks { first, .. } => format!("has the place that %{first:?} finds"),
        Fact::Finds => "may be given its place".into(),
        Fact::InlinesCall => "is inlined".into(),
    }
}
