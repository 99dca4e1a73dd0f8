//! One check of a program, from its syntax to its code.

use fence_project::{Inputs, Sources};
use fence_schema::ast::*;
use fence_schema::diagnostic::Diagnostic;
use fence_schema::meter::Meter;
use fence_schema::summary::Description;

use crate::code::builder::Code;
use crate::code::exposure::exposes_references;
use crate::names::builtin::{BUILTINS, LOG_LEVELS};
use crate::names::table::Names;
use crate::operand::ERROR;
use crate::pool::Pool;
use crate::references::{Index, References};
use crate::report::Reporter;
use crate::start::main::TEST_RUNNER;
use crate::start::setup_order::Owner;
use crate::types::table::Types;
use crate::walk::checker::Checker;
use crate::walk::lowering::{Expansion, Lowering};

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    Program,
    /// Only the errors and warnings, in much less memory.
    Diagnostics,
    /// Those, and the index of references.
    References,
}

pub struct Checked {
    /// None after an error, or if it was not the goal.
    pub program: Option<Program>,
    pub diagnostics: Vec<Diagnostic>,
    pub index: Index,
    pub description: Description,
}

/// What the checker calls or makes by itself, of the prelude.
const LIBRARY: &str = "option result print_text print_int print_long print_float print_double stop_panic stop_assertion \
                       fence_stop_with grew_past_cap address_of_elements test_failure test_number test_quoted \
                       reg set_reg";

pub fn check(
    sources: &mut Sources,
    inputs: &mut Inputs,
    lowerings: &[Lowering],
    goal: Goal,
    meter: &mut Meter,
) -> Checked {
    let mut diagnostics = Vec::new();
    meter.time("expand", |_| {
        let mut expansion = Expansion { sources, inputs, diagnostics: &mut diagnostics };
        lowerings.iter().for_each(|lowering| (lowering.expand)(&mut expansion));
        sources.need(
            LIBRARY.split(' ').chain(TEST_RUNNER).chain(LOG_LEVELS).chain(BUILTINS.iter().map(|(name, _)| *name)),
        );
        if goal == Goal::References {
            sources.need_whole_library();
        }
        sources.read_library();
        // The bare `clear` may be `List.clear`.
        sources.need(sources.symbols.find("clear").map(|_| "List"));
        sources.read_library();
        crate::names::namespaces::intern_function_names(sources);
    });
    meter.count("library declarations", sources.prelude().count());

    let (report, references) = (Reporter::new(sources), References::new(goal == Goal::References));
    sources.mentions.iter().for_each(|&(name, declared)| references.note(name, declared));
    let walked = meter.time("check", |meter| {
        let names = Names::new(sources, &report, &references);
        let declared = report.count();
        // What a binary module cannot call shows only in its code.
        walk(&names, lowerings, goal == Goal::Program || sources.options.emit_module, meter).or_else(|| {
            report.take_from(declared);
            walk(&names, lowerings, true, meter)
        })
    });
    diagnostics.extend(report.take_from(0));
    let (program, description) = walked.unzip();
    let program = program.filter(|_| goal == Goal::Program && !diagnostics.iter().any(Diagnostic::is_error));
    Checked { program, diagnostics, index: references.into_index(), description: description.unwrap_or_default() }
}

/// Asks for all that the user declared, used or not. None if the errors cannot be known without keeping the code.
fn walk(names: &Names, lowerings: &[Lowering], keeps_code: bool, meter: &mut Meter) -> Option<(Program, Description)> {
    let (pool, report) = (&Pool::new(names.src), names.report);
    let name = pool.name_of(names.src.name.sym);
    let mut checker = Checker::new(names, pool, lowerings, keeps_code);
    checker.types.ask_for_user_types();
    checker.ask_for_user_data();
    checker.callees().ask_for_user_functions();
    let (work, states) = checker.choose_start();
    checker.finish_waiting_work();
    if !keeps_code && checker.functions.lent_states.may_conflict() && !report.is_halted() {
        return None;
    }
    let values = checker.data.iter().filter_map(|made| Some((Owner::Global(made.global), made.setup.some()?)));
    let setups: Vec<_> = values.chain(states).collect();
    let main = if report.has_errors_from(0) { FuncId::NONE } else { checker.start().write_main(&setups, &work) };
    if keeps_code {
        for (loan, taker) in checker.functions.lent_states.conflicts(checker.written()) {
            report.refuse_mutable_loan(&checker.types.type_name(loan.state), loan.argument, Some(taker.parameter));
        }
    }
    try_unused_generics(&mut checker, lowerings);
    if !report.has_errors_from(0) {
        lowerings.iter().for_each(|lowering| (lowering.finish)(&mut checker));
    }
    let description = std::mem::take(&mut checker.description);
    if names.references.are_wanted() {
        checker.types.note_fields();
    }
    meter.count("functions", checker.code.funcs.len());
    let has_keys = checker.types.key.is_some() && keeps_code && !report.has_errors_from(0);
    let mut program = Program { name, main, ..assemble(checker) };
    if has_keys {
        crate::types::keys::erase(&mut program);
    }
    Some((program, description))
}

/// Checks the generics that have no instance, for the errors that every instance would have. Each type parameter stands
/// for [`ERROR`], and the work is done by a second checker, whose code is thrown away.
fn try_unused_generics(finished: &mut Checker, lowerings: &[Lowering]) {
    let Checker { tree, report, names, .. } = *finished;
    let (functions, records) = (finished.callees().unused_generic_functions(), finished.types.unused_generic_records());
    if report.is_halted() || functions.is_empty() && records.is_empty() {
        return;
    }
    let (known, pool) = (report.count(), &Pool::new(names.src));
    let mut trial = Checker::new(names, pool, lowerings, false);
    trial.types.on_trial = true;
    for (id, record) in records {
        let ty = trial.types.record_type(id, &vec![ERROR; tree[record.type_params].len()], record.name.span);
        trial.types.shape_of(ty).into_iter().for_each(|shape| trial.check_record(shape));
    }
    for id in functions {
        let function = names.template_at(id).function;
        let instance =
            trial.callees().instance_of(id, &vec![ERROR; tree[function.type_params].len()], function.name.span);
        instance.into_iter().for_each(|instance| trial.write_function(instance));
    }
    report.keep_only_new_errors(known);
}

fn assemble(Checker { src, pool, types, code, .. }: Checker) -> Program {
    let Types { all: types, lists: type_lists, shapes, fields, .. } = types;
    let Code { funcs, mut bodies, natives, globals, columns, caps, queries, texts, uses_unsafe, converted, .. } = code;
    // A cast that lets raw memory through slows all code on its type, for nothing in a program that makes none.
    if !uses_unsafe && (src.options.allow_unsafe || src.files.iter().any(|file| file.packaged)) {
        for inst in bodies.rows.iter_mut().flat_map(|body| &mut body.code.rows) {
            if let Op::Cast { raw, .. } = &mut inst.op {
                *raw &= src.in_prelude(inst.span);
            }
        }
    }
    let files = src.files.iter().map(|file| File { path: file.path.clone(), prelude: file.prelude }).collect();
    let (names, texts) = (pool.take_names(), texts.into_iter().collect());
    let program = Program {
        files,
        names,
        texts,
        types,
        type_lists,
        shapes,
        fields,
        funcs,
        bodies,
        natives,
        globals,
        columns,
        caps,
        queries,
        ..Program::default()
    };
    Program { raw_memory: uses_unsafe && exposes_references(&program, converted), ..program }
}
