//! The contract of `fence-escape` for its facts. `notes` has the rules for those about instructions.
//!
//! | of | rule |
//! | --- | --- |
//! | all | an optimisation that the build does not use has no fact |
//! | the survey | what emitted code names is emitted, and each view, cast, callback and `@alloc_ok` in it is known |
//! | `lone_states` | the type is a state's, and emitted code makes no other value of it |
//! | `early_loads` | the type is a slice, or a record with references, and is not raw |
//! | `alias_classes` | the type is not raw |
//! | `nulls` | nothing that may be null is assigned to a cell that never is, but a default that is then replaced |
//! | `inline_records` | the type is small, and is never compared or changed. Its slices are off the heap, and are only pushed onto |
//! | `streams` | a function that appends gives a string, is no closure, and streams all that it makes |
//! | `recursion` | a function that counts is recursive and does not append, and an unrolled one counts |
//! | `leaves` | a function that has leaves counts, and keeps the rule in `leaves` |
//! | `inlining` | a function that is inlined is not recursive |
//! | `shared_lookups` | a function that takes a place is the library's, and neither recurs nor appends |
//! | `closure_code` | a function that takes code is only called by name, and a small host takes code |
//! | `rewinds` | a function that rewinds keeps the rule in `rewinds` |
//! | `size_limit` | an outsized function has no filter, which would need inlining |

use super::rules::{Verdict, each, each_function, require, row};
use super::{leaves, notes, rewinds};
use crate::analysis::{Assignment, CellId, Cells, named_func};
use crate::ast::*;
use crate::facts::{Fact, Facts, MAX_INLINE_FIELDS, MAX_UNROLLED};
use crate::optimisation::Optimisation;
use crate::options::Options;
use crate::placement::{Home, Plan, Use};
use crate::table::{Id, Table};

pub fn facts(ast: &Ast, plan: &Plan, options: &Options, facts: &Facts) -> Verdict {
    require(facts.types.len() == ast.types.len(), "not every type has facts")?;
    require(facts.funcs.len() == ast.funcs.len(), "not every function has facts")?;
    switches(plan, options, facts)?;
    survey(ast, facts)?;
    each("type", &facts.types.rows, |index, _| type_facts(ast, facts, TypeId::new(index)))?;
    notes::notes(ast, plan, facts)?;
    super::batches::batches(ast, plan, facts)?;
    each_function(ast, |(), func| func_facts(ast, plan, facts, func))?;
    nulls(ast, facts)?;
    inline_records(ast, plan, facts)
}

fn each_emitted(ast: &Ast, facts: &Facts, check: impl Fn(FuncId) -> Verdict + Sync) -> Verdict {
    each_function(ast, |(), func| if facts.emitted.binary_search(&func).is_ok() { check(func) } else { Ok(()) })
}

fn switches(plan: &Plan, options: &Options, facts: &Facts) -> Verdict {
    let (types, funcs) = (|| facts.types.rows.iter(), || facts.funcs.rows.iter());
    let present = [
        (Optimisation::Owning, !plan.owning.is_empty()),
        (Optimisation::Workers, !facts.batches.is_empty()),
        (Optimisation::Nulls, !facts.never_null.is_empty()),
        (Optimisation::LoneStates, types().any(|ty| ty.lone)),
        (Optimisation::EarlyLoads, types().any(|ty| ty.readable)),
        (Optimisation::AliasClasses, types().any(|ty| ty.classed)),
        (Optimisation::InlineRecords, types().any(|ty| ty.inlined)),
        (Optimisation::Streams, funcs().any(|func| func.appends)),
        (Optimisation::Recursion, funcs().any(|func| func.counts)),
        (Optimisation::Leaves, funcs().any(|func| func.has_leaves)),
        (Optimisation::Inlining, funcs().any(|func| func.inlined)),
        (Optimisation::SharedLookups, funcs().any(|func| func.takes_place)),
        (Optimisation::ClosureCode, funcs().any(|func| func.takes_code)),
        (Optimisation::Rewinds, funcs().any(|func| func.rewinds)),
        (Optimisation::SizeLimit, funcs().any(|func| func.outsized)),
    ];
    let present = present.into_iter().filter_map(|(optimisation, has)| has.then_some(optimisation));
    match present.chain(facts.notes.iter().map(|note| note.fact.optimisation())).find(|&used| !options.uses(used)) {
        Some(unused) => Err(format!("it has a fact of `{}`, which this build does not use", unused.name()).into()),
        None => Ok(()),
    }
}

fn survey(ast: &Ast, facts: &Facts) -> Verdict {
    let mut emitted = Table::filled(ast.funcs.len(), false);
    for list in [&facts.emitted, &facts.callbacks] {
        require(list.is_sorted_by(|a, b| a < b), "a list of functions is not sorted")?;
        list.iter().try_for_each(|&func| row(&ast.funcs, func).map(drop))?;
    }
    facts.emitted.iter().for_each(|&func| emitted[func] = true);
    let is_callback = |func: FuncId| facts.callbacks.binary_search(&func).is_ok();
    require(is_callback(ast.main) && facts.callbacks.iter().all(|&func| emitted[func]), "a callback is not emitted")?;
    each_emitted(ast, facts, |func| {
        ast.bodies[func].code.rows.iter().try_for_each(|inst| {
            let own = facts.types[inst.ty];
            let is_known = match inst.op {
                Op::Callback(callback) => is_callback(callback),
                Op::Block(Region::Declared) => facts.declares,
                Op::View(..) => own.viewed,
                Op::Cast { .. } if ast.element(inst.ty).is_some() => own.loose,
                Op::Cast { raw: true, .. } if matches!(ast.types[inst.ty], Type::Record(_)) => own.raw,
                _ => true,
            };
            require(is_known, "the survey has missed one of its instructions")?;
            let makes_another = matches!(inst.op, Op::New(..) | Op::Const(..) | Op::Keep(_) | Op::Cast { .. });
            require(!(own.lone && makes_another), "it makes another value of a lone state")?;
            require(named_func(ast, inst.op).is_none_or(|named| emitted[named]), "what it names is not emitted")
        })
    })
}

fn type_facts(ast: &Ast, facts: &Facts, ty: TypeId) -> Verdict {
    let own = facts.types[ty];
    let is_aligned = match ast.types[ty] {
        Type::Record(shape) => ast.holds_references(shape),
        other => matches!(other, Type::Slice(_)),
    };
    let holds_references = ast.element(ty).is_some_and(|element| ast.is_reference(element));
    require(!own.loose || holds_references, "it is loose, and no slice of references")?;
    require(!own.slides || !own.viewed && !own.loose, "it slides, and shares its elements")?;
    let is_small = matches!(ast.shapes_of(ty), shapes @ [_, ..] if shapes.iter().all(|own| own.fields.count() <= MAX_INLINE_FIELDS));
    require(!own.inlined || is_small, "it is inlined, and no small record or enum")?;
    require(!own.lone || ast.is_state(ty), "it is lone, and no state")?;
    require(!own.readable || is_aligned && !own.raw, "it cannot be read early")?;
    require(!(own.classed && own.raw), "it is raw, and has alias classes")
}

fn func_facts(ast: &Ast, plan: &Plan, facts: &Facts, func: FuncId) -> Verdict {
    let (own, row) = (facts.funcs[func], &ast.funcs[func]);
    require(
        !own.rewinds || rewinds::is_closed(ast, plan, func, 0..ast.bodies[func].code.len()),
        "it cannot rewind the arena",
    )?;
    if own.appends {
        require(row.result == TypeId::STRING && row.closure.some().is_none(), "it cannot append its result")?;
        let appended = |fact: Fact| matches!(fact, Fact::Streamed { appending: true, .. });
        let mut streamed = facts.notes_of(func).iter().filter(|note| appended(note.fact));
        let mut sites = ast.bodies[func].code.iter().filter(|(_, inst)| ast.is_site(inst.op));
        require(sites.all(|(at, _)| streamed.any(|note| note.inst == at)), "it allocates while a draft is open")?;
    }
    let is_recursive = plan.funcs[func].recursive;
    require(!own.counts || is_recursive && !own.appends, "it cannot take a count of calls")?;
    require(
        !own.has_leaves || own.counts && leaves::passes_on_in_time(ast, plan, facts, func),
        "it passes on too late",
    )?;
    require(!own.inlined || !is_recursive, "it cannot be inlined")?;
    require(!own.takes_place || row.library && !is_recursive && !own.appends, "it cannot be given a place")?;
    require(own.unrolled <= if own.counts { MAX_UNROLLED } else { 0 }, "it cannot be unrolled so far")?;
    let is_named = || row.closure.some().is_none() && row.export.some().is_none() && !facts.callbacks.contains(&func);
    require(!own.takes_code || is_named(), "it takes code that a caller cannot give")?;
    require(!own.small_host || own.takes_code, "it is a small host, and takes no code")
}

fn inline_records(ast: &Ast, plan: &Plan, facts: &Facts) -> Verdict {
    if !facts.types.rows.iter().any(|own| own.inlined) {
        return Ok(());
    }
    let holds_inline = |ty: TypeId| ast.element(ty).is_some_and(|element| facts.types[element].inlined);
    each_emitted(ast, facts, |func| {
        let body = &ast.bodies[func];
        let is_null = |value: Value| matches!(body.code[value].op, Op::Const(..));
        let has_size = |item: Value| {
            let Inst { op, ty, .. } = body.code[item];
            !facts.types[ty].inlined
                || matches!(op, Op::New(..) | Op::Index(..))
                || matches!(ast.types[ty], Type::Record(_))
        };
        let suits = |inst: &Inst| match inst.op {
            Op::SetIndex(list, ..) | Op::Truncate(list, _) | Op::View(list, ..) => !holds_inline(body.type_of(list)),
            Op::Zeros(_) | Op::Keep(_) => !holds_inline(inst.ty),
            Op::CallNative(_, args) => !body.values(args).iter().any(|&arg| holds_inline(body.type_of(arg))),
            Op::Binary(_, a, b) => !facts.types[body.type_of(a)].inlined || is_null(a) || is_null(b),
            Op::SetField(of, ..) => !facts.types[body.type_of(of)].inlined || matches!(body.code[of].op, Op::New(..)),
            Op::Push { item, .. } => has_size(item),
            Op::List(items) => body.values(items).iter().all(|&item| has_size(item)),
            _ => true,
        };
        require(body.code.rows.iter().all(suits), "it could tell that a record is in its slice")?;
        let is_made_on_heap = |own: &Use| {
            own.home == Home::Heap
                && matches!(body.code[own.inst], Inst { op: Op::List(_), ty, .. } if holds_inline(ty))
        };
        require(!plan.uses_of(func).iter().any(is_made_on_heap), "a slice that holds its records is on the heap")
    })
}

fn nulls(ast: &Ast, facts: &Facts) -> Verdict {
    if facts.never_null.is_empty() {
        return Ok(());
    }
    let cells = Cells::new(ast);
    require(facts.never_null.len() == cells.count(), "not every cell is known to be null or not")?;
    require(!facts.never_null[CellId::UNKNOWN], "null is taken never to be null")?;
    each_emitted(ast, facts, |func| {
        let is_replaced = |(record, field): (Value, FieldId)| {
            let mut later = ast.bodies[func].code.rows[record.index()..].iter();
            later.any(|inst| matches!(inst.op, Op::SetField(parent, own, _) if (parent, own) == (record, field)))
        };
        let mut holds = true;
        cells.each_assignment(func, |Assignment { from, to, default_of, .. }| {
            holds &= facts.never_null[from] || !facts.never_null[to] || default_of.is_some_and(is_replaced);
        });
        require(holds, "it assigns what may be null to what never is")
    })
}
