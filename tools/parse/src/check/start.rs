//! `main`: the setups of module-level values and states, then `entry`, the tests or the frame loop.

use fence_schema::ast::*;
use rustc_hash::FxHashMap;

use super::body::Returns;
use super::early_reads::Owner;
use super::{Checker, Header};
use crate::syntax::{Decl, DeclKind, Function, Sym};

pub struct Start {
    run: Run,
    /// Each state, and the function that sets its fields.
    states: Vec<(ShapeId, FuncId)>,
}

enum Run {
    Entry(FuncId),
    Tests(Vec<(Sym, FuncId)>),
    /// None in a program with nothing to run.
    Game(Option<FuncId>),
}

impl Checker<'_> {
    pub(super) fn choose_start(&mut self) -> Start {
        let (mut entry, mut tests, mut titles) = (None::<(FuncId, Span)>, Vec::new(), FxHashMap::default());
        for decl in &self.src.decls {
            match &decl.kind {
                DeclKind::Entry(function) => {
                    let func = self.root(decl, function, "entry", TypeId::INT);
                    if let Some((_, first)) = entry.replace((func, decl.span)) {
                        self.declared_twice(function.name, first);
                    }
                }
                DeclKind::Test(function) => {
                    let title = function.name.sym;
                    tests.push((
                        title,
                        self.root(decl, function, &format!("test \"{}\"", self.text(title)), TypeId::VOID),
                    ));
                    if let Some(first) = titles.insert(title, function.name.span) {
                        self.declared_twice(function.name, first);
                    }
                }
                _ => {}
            }
        }
        let run = match entry {
            _ if !tests.is_empty() => Run::Tests(tests),
            Some((entry, _)) => Run::Entry(entry),
            None => Run::Game(self.game_main()),
        };
        let states = self.states().into_iter().map(|shape| (shape, self.state_setup(shape))).collect();
        self.ask_for_test_runner(&run);
        Start { run, states }
    }

    fn root(&mut self, decl: &Decl, function: &Function, name: &str, result: TypeId) -> FuncId {
        let span = decl.span;
        let func = self.reserve(Header { name, symbol: name, params: &[], result, span });
        self.build(func, |checker| {
            checker.body.returns = if result == TypeId::INT { Returns::Status } else { Returns::Result };
            checker.bind_states(function);
            checker.callable_body(decl.attrs, function.body);
            if result == TypeId::INT {
                let last = checker.body.code.code.rows.last().map_or(span, |inst| inst.span);
                let status = checker.zero(result, last);
                checker.act(Op::Return(status), last);
            }
        });
        func
    }

    fn state_setup(&mut self, shape: ShapeId) -> FuncId {
        let Shape { name, symbol, ty, span, .. } = self.program.shapes[shape];
        let setup = self.reserve_setup(&self.program.names[name].clone(), symbol, span);
        self.build(setup, |checker| {
            let state = checker.emit(Op::State(shape), ty, span);
            for member in checker.members(shape).into_iter().filter(|member| member.field != FieldId::NONE) {
                let value = checker.default_value(member, member.name.span);
                checker.act(Op::SetField(state, member.field, value), member.name.span);
            }
        });
        setup
    }

    /// `main` is written last, when no more functions may be asked for.
    fn ask_for_test_runner(&mut self, run: &Run) {
        if let Run::Tests(_) = run {
            for name in ["tests_are_listed", "test_begin", "test_end", "tests_summary"] {
                self.prelude_func(name);
            }
        }
    }

    pub(super) fn write_main(&mut self, start: Start) {
        if self.diagnostics.iter().any(|found| found.is_error()) {
            return;
        }
        let (setups, span) = (self.order_setups(&start.states), self.src.name.span);
        if !self.keeps_code {
            return;
        }
        let values = self.data.all.iter().map(|datum| (datum.setup, Owner::Global(datum.global)));
        let owners: FxHashMap<_, _> =
            values.chain(start.states.iter().map(|&(shape, setup)| (setup, Owner::State(shape)))).collect();
        let guards = self.guard_early_reads(&setups.iter().map(|setup| (owners[setup], *setup)).collect::<Vec<_>>());
        let is_state = |setup: &FuncId| matches!(owners[setup], Owner::State(_));
        let main =
            self.reserve(Header { name: "main", symbol: "program.main", params: &[], result: TypeId::INT, span });
        (self.program.main, self.program.funcs[main].hidden) = (main, true);
        self.build(main, |checker| {
            let call_all = |checker: &mut Self, funcs: &[FuncId]| {
                for &func in funcs {
                    let guarded = guards.get(&func).map_or(func, |guard| guard.begin);
                    checker.call_func(guarded, &[], checker.program.funcs[func].span);
                }
            };
            let status = match &start.run {
                Run::Entry(entry) => {
                    call_all(checker, &setups);
                    checker.call_func(*entry, &[], checker.program.funcs[*entry].span)
                }
                Run::Game(frame_loop) => {
                    call_all(checker, &setups);
                    call_all(checker, frame_loop.as_slice());
                    checker.zero(TypeId::INT, span)
                }
                Run::Tests(tests) => {
                    let states: Vec<FuncId> = setups.iter().copied().filter(is_state).collect();
                    let values =
                        &setups[..setups.iter().rposition(|setup| !is_state(setup)).map_or(0, |last| last + 1)];
                    let listed = checker.call_prelude("tests_are_listed", &[], span);
                    let running = checker.not(listed, span);
                    checker.when(running, span, |checker| call_all(checker, values));
                    for &(title, test) in tests {
                        let title = checker.literal(checker.src.symbols.bytes(title), span);
                        let wanted = checker.call_prelude("test_begin", &[title], span);
                        checker.when(wanted, span, |checker| {
                            for guard in states.iter().filter_map(|state| guards.get(state)) {
                                checker.set_progress(guard.progress, 0, span);
                            }
                            call_all(checker, &states);
                            call_all(checker, &[test]);
                            checker.call_prelude("test_end", &[title], span);
                        });
                    }
                    checker.call_prelude("tests_summary", &[], span)
                }
            };
            checker.act(Op::Return(status), span);
        });
    }
}
