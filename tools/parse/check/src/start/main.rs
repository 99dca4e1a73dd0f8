//! `main`: the setups of module-level values and states, then `entry`, the tests or the frame loop.

use fence_schema::ast::*;
use fence_syntax::Sym;
use rustc_hash::FxHashMap;

use crate::code::builder::Builder;
use crate::code::parts::Header;
use crate::start::early_reads::{Guards, Start};
use crate::start::setup_order::{Owner, order_setups};

/// What runs once all is set up.
pub enum MainWork {
    Entry(FuncId),
    Tests(Vec<(Sym, FuncId)>),
    /// A lowering's function, or nothing in a program with nothing to run.
    Other(Option<FuncId>),
}

/// The prelude's functions that the `main` of a program with tests calls.
pub const TEST_RUNNER: [&str; 4] = ["tests_are_listed", "test_begin", "test_end", "tests_summary"];

impl Start<'_, '_> {
    /// `setups` has the values first, and then the states, each in source order. None if only errors are wanted.
    pub(crate) fn write_main(&mut self, setups: &[(Owner, FuncId)], body: &MainWork) -> FuncId {
        let (order, cycles) = order_setups(self.written(), setups);
        for (setup, span) in cycles {
            let name = self.pool.text(self.code.funcs[setup].name);
            self.report.refuse(span, format!("the module-level `{name}` needs its own value"), "break the cycle");
        }
        if !self.code.keeps_code {
            return FuncId::NONE;
        }
        let owners: FxHashMap<FuncId, Owner> = setups.iter().map(|&(owner, setup)| (setup, owner)).collect();
        let setups: Vec<_> = order.into_iter().map(|setup| (owners[&setup], setup)).collect();
        let (guards, span) = (self.guard_early_reads(&setups), self.src.name.span);
        let main =
            self.code.reserve(Header { name: "main", symbol: "program.main", params: &[], result: TypeId::INT, span });
        self.code.funcs[main].hidden = true;
        self.write_body(main, |start| {
            let status = match *body {
                MainWork::Tests(ref tests) => start.run_tests(tests, &setups, &guards, span),
                MainWork::Entry(entry) => {
                    start.set_up(&setups, &guards);
                    start.call_at_its_line(entry)
                }
                MainWork::Other(func) => {
                    start.set_up(&setups, &guards);
                    if let Some(func) = func {
                        start.call_at_its_line(func);
                    }
                    start.code.zero(TypeId::INT, span)
                }
            };
            start.code.act(Op::Return(status), span);
        });
        main
    }

    fn call_at_its_line(&mut self, func: FuncId) -> Value {
        self.code.call_func(func, &[], self.code.funcs[func].span)
    }

    fn set_up(&mut self, setups: &[(Owner, FuncId)], guards: &Guards) {
        for &(_, setup) in setups {
            self.call_at_its_line(guards.get(&setup).map_or(setup, |guard| guard.begin));
        }
    }

    /// The values are set up once, and the states again for each test.
    fn run_tests(&mut self, tests: &[(Sym, FuncId)], setups: &[(Owner, FuncId)], guards: &Guards, span: Span) -> Value {
        let is_state = |(owner, _): &(Owner, FuncId)| matches!(owner, Owner::State(_));
        let states: Vec<_> = setups.iter().copied().filter(is_state).collect();
        let values = &setups[..setups.iter().rposition(|setup| !is_state(setup)).map_or(0, |last| last + 1)];
        let listed = self.callees().call_prelude("tests_are_listed", &[], span);
        let running = self.code.not(listed, span);
        self.when(running, span, |start| start.set_up(values, guards));
        for &(title, test) in tests {
            let title = self.code.literal(self.src.symbols.bytes(title), span);
            let wanted = self.callees().call_prelude("test_begin", &[title], span);
            self.when(wanted, span, |start| {
                for guard in states.iter().filter_map(|(_, setup)| guards.get(setup)) {
                    start.code.set_global_to(guard.progress, 0, span);
                }
                start.set_up(&states, guards);
                start.call_at_its_line(test);
                start.callees().call_prelude("test_end", &[title], span);
            });
        }
        self.callees().call_prelude("tests_summary", &[], span)
    }
}
