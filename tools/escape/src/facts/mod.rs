//! Proves the facts that `fence-emit` acts on.
//!
//! `survey` finds what every build must know. Then each optimisation that the build uses adds its own facts. To add one,
//! name it in `Optimisation`, give it rows in `fence_schema::facts` and a rule in their verifier, and list it here.

mod barriers;
mod caps;
mod chains;
mod closures;
mod constant_tables;
mod filters;
mod formula;
mod growing_text;
mod inline_records;
mod keys;
mod late_strings;
mod leaves;
mod literals;
mod lookups;
mod loops;
mod newborn;
mod nulls;
mod ownership;
mod queries;
mod readers;
mod recursion;
mod recycling;
mod rewinds;
mod screening;
mod size;
mod steady_calls;
mod streams;
mod stretches;
mod subject;
mod survey;
mod types;
mod workers;
mod writes;

use fence_schema::analysis::CallGraph;
use fence_schema::ast::{Ast, FuncId, TypeId};
use fence_schema::facts::{FuncFacts, ProgramFacts, TypeFacts};
use fence_schema::meter::Meter;
use fence_schema::optimisation::Optimisation;
use fence_schema::options::Options;
use fence_schema::placement::Plan;
use fence_schema::table::Table;

use self::subject::Subject;
use self::survey::{Survey, Usage};
use crate::place::Proofs;

type Finder = fn(&Subject, &mut ProgramFacts);

/// Each may read the facts of those before it.
const FINDERS: &[(Optimisation, Finder)] = &[
    (Optimisation::SizeLimit, size::find),
    (Optimisation::LateClosures, closures::find_remade),
    (Optimisation::ClosureCode, closures::find_hosts),
    (Optimisation::Barriers, barriers::find),
    (Optimisation::Caps, caps::find),
    (Optimisation::LoneStates, types::find_lone_states),
    (Optimisation::EarlyLoads, types::find_readable),
    (Optimisation::AliasClasses, types::find_classed),
    (Optimisation::Nulls, nulls::find),
    (Optimisation::Literals, literals::find),
    (Optimisation::Workers, workers::find),
    (Optimisation::InlineRecords, inline_records::find),
    (Optimisation::GrowingText, growing_text::find),
    (Optimisation::Streams, streams::find),
    (Optimisation::LateStrings, late_strings::find),
    (Optimisation::Recycling, recycling::find),
    (Optimisation::Recursion, recursion::find),
    (Optimisation::Leaves, leaves::find),
    (Optimisation::Filters, filters::find),
    (Optimisation::Chains, chains::find),
    (Optimisation::ConstantTables, constant_tables::find),
    (Optimisation::RolledLoops, loops::find_rolled),
    (Optimisation::LatePolls, loops::find_late_polls),
    (Optimisation::Sifting, queries::find_sifted),
    (Optimisation::DenseQueries, queries::find_dense),
    (Optimisation::SparseQueries, queries::find_sparse),
    (Optimisation::Inlining, keys::find_inlined),
    (Optimisation::PackedKeys, keys::find_packed),
    (Optimisation::SharedLookups, lookups::find),
    (Optimisation::Stretches, stretches::find),
    (Optimisation::SteadyCalls, steady_calls::find),
    (Optimisation::Screening, screening::find),
    (Optimisation::Rewinds, rewinds::find),
];

pub fn find(
    ast: &Ast,
    plan: &Plan,
    calls: &CallGraph,
    options: &Options,
    proofs: &Table<FuncId, Proofs>,
    meter: &mut Meter,
) -> ProgramFacts {
    let survey = meter.time("survey", |_| Survey::new(ast, plan, options));
    let of_type = |(ty, &Usage { loose, raw, viewed, shown_to_c, .. }): (TypeId, &Usage)| {
        let slides = ast.element(ty).is_some() && !viewed && !shown_to_c;
        TypeFacts { loose, raw, viewed, slides, ..TypeFacts::default() }
    };
    let mut facts = ProgramFacts {
        emitted: survey.funcs.clone(),
        callbacks: survey.callbacks.clone(),
        c_strings: survey.c_strings,
        declares: survey.declares,
        types: survey.types.iter().map(of_type).collect(),
        funcs: Table::filled(ast.funcs.len(), FuncFacts::default()),
        ..ProgramFacts::default()
    };
    let subject = Subject::new(ast, plan, calls, &survey, proofs);
    let narrowed = options.sealed.then(|| subject.with_known_callees());
    for &(optimisation, finder) in FINDERS.iter().filter(|&&(optimisation, _)| options.uses(optimisation)) {
        finder(narrowed.as_ref().filter(|_| optimisation.knows_callees()).unwrap_or(&subject), &mut facts);
    }
    facts.notes.sort_by_key(|note| (note.func, note.inst));
    meter.count("facts about instructions", facts.notes.len());
    facts
}
