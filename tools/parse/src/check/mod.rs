//! Resolves names, checks types and writes each function's code, all in one walk over the syntax.
//!
//! Invariant: an expression that is wrong has the type [`ERROR`], which every slot and operator takes in silence, so
//! one error causes no other. Code written after an error need not be valid, because it is thrown away.
//!
//! `declare` enters the module-level names. Everything else is worked out when it is first asked for, and function
//! bodies wait in a queue. The user's declarations are all asked for; the prelude's and generic ones only if used.

mod absent;
mod arguments;
mod assign;
mod body;
mod builtins;
mod callbacks;
mod calls;
mod closures;
mod convert;
mod data;
mod declare;
mod early_reads;
mod expr;
mod formulas;
mod functions;
mod generics;
mod lent_states;
mod literals;
mod matching;
mod names;
mod namespaces;
mod numberings;
mod operand;
mod operators;
mod overloads;
mod pool;
mod records;
mod report;
mod scopes;
mod setup_order;
mod start;
mod stmt;
mod testing;
mod text;
mod types;
mod unused_generics;

use fence_schema::ast::{File, Program};
use fence_schema::diagnostic::Diagnostic;
use fence_schema::meter::Meter;

pub use self::body::{Body, Header, Loop};
pub use self::numberings::{Named, Numbering};
pub use self::operand::{ERROR, Operand};
pub use self::records::Member;
pub use self::scopes::Access;
pub use self::types::is_number;
use crate::game::{self, Game};
use crate::load::Sources;
use crate::syntax::Tree;

pub struct Checker<'s> {
    pub src: &'s Sources,
    pub tree: &'s Tree,
    pub program: Program,
    /// The function that is being written.
    pub body: Body,
    pub game: Game<'s>,
    pub numberings: numberings::Numberings,
    diagnostics: Vec<Diagnostic>,
    /// A limit was passed, so no more bodies are checked.
    halted: bool,
    /// Otherwise a finished body holds only what the order of set-up depends on.
    keeps_code: bool,
    /// A generic with no instance is being checked.
    on_trial: bool,
    lent_states: lent_states::LentStates,
    /// How many expressions and blocks are open, over all constants and defaults that are being worked out.
    depth: usize,
    spare_bodies: Vec<fence_schema::ast::FuncBody>,
    decimals: Vec<literals::Decimal>,
    pool: pool::Pool,
    names: names::Names,
    scopes: scopes::Scopes,
    types: types::Types,
    generics: generics::Generics,
    records: records::Records<'s>,
    functions: functions::Functions<'s>,
    formulas: formulas::Formulas,
    data: data::DataTable<'s>,
    namespaces: namespaces::Namespaces<'s>,
}

/// The program and its warnings, or else its errors and warnings.
pub fn check(sources: Sources, meter: &mut Meter) -> Result<(Program, Vec<Diagnostic>), Vec<Diagnostic>> {
    let (mut program, diagnostics) = run(sources, true, meter);
    meter.count("instructions", program.bodies.rows.iter().map(|body| body.code.len()).sum());
    if diagnostics.iter().any(Diagnostic::is_error) {
        return Err(diagnostics);
    }
    meter.time("late closures", |_| crate::late_closures::remake(&mut program));
    Ok((program, diagnostics))
}

/// The errors and warnings of [`check`], in much less memory.
pub fn diagnose(sources: Sources, meter: &mut Meter) -> Vec<Diagnostic> {
    run(sources, false, meter).1
}

fn run(mut sources: Sources, keeps_code: bool, meter: &mut Meter) -> (Program, Vec<Diagnostic>) {
    namespaces::intern_function_names(&mut sources);
    game::prepare(&mut sources);
    let mut checker = Checker { keeps_code, ..Checker::new(&sources) };
    meter.time("check", |_| checker.run());
    if !keeps_code && checker.lent_states.may_conflict() {
        checker = Checker::new(&sources);
        meter.time("check", |_| checker.run());
    }
    meter.count("functions", checker.program.funcs.len());
    (checker.program, checker.diagnostics)
}

impl<'s> Checker<'s> {
    fn new(src: &'s Sources) -> Self {
        let files = src.files.iter().map(|file| File { path: file.path.clone(), prelude: file.prelude }).collect();
        let symbols = src.symbols.count();
        let mut program = Program { files, ..Program::default() };
        Self {
            src,
            tree: &src.tree,
            types: types::Types::new(&mut program),
            program,
            body: Body::default(),
            game: Game::default(),
            numberings: Default::default(),
            diagnostics: Vec::new(),
            halted: false,
            keeps_code: true,
            on_trial: false,
            lent_states: Default::default(),
            depth: 0,
            spare_bodies: Vec::new(),
            decimals: Vec::new(),
            pool: pool::Pool::new(symbols),
            names: names::Names::new(symbols),
            scopes: scopes::Scopes::new(symbols),
            generics: Default::default(),
            records: Default::default(),
            functions: Default::default(),
            formulas: Default::default(),
            data: Default::default(),
            namespaces: Default::default(),
        }
    }

    fn run(&mut self) {
        self.program.name = self.name_of(self.src.name.sym);
        self.declare_all();
        self.game_declare();
        self.ask_for_user_declarations();
        let start = self.choose_start();
        self.finish_waiting_work();
        self.write_main(start);
        self.refuse_lent_states();
        self.drop_needless_trust();
        self.try_unused_generics();
    }

    /// Whether the bodies that were written are all there, and valid.
    pub fn has_whole_code(&self) -> bool {
        self.keeps_code && !self.diagnostics.iter().any(Diagnostic::is_error)
    }

    fn finish_waiting_work(&mut self) {
        while !self.halted
            && (self.write_next_function() || self.lay_out_next() || self.write_next_setup() || self.game_finish())
        {
        }
    }
}
