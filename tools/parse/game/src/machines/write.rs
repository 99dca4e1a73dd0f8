//! Writes a machine's row reducers, and its tick.

use fence_project::Sources;
use fence_syntax::*;
use indexmap::IndexMap;

use super::{Machine, Transition};
use crate::helpers;

struct Writer<'a> {
    sources: &'a mut Sources,
    machine: &'a Machine,
    at: Span,
    /// The local that holds the `Row`.
    row: Name,
}

pub fn declarations(sources: &mut Sources, machine: &Machine) -> Vec<Decl> {
    let mut by_trigger = IndexMap::<_, Vec<Transition>>::new();
    machine.transitions.iter().for_each(|row| by_trigger.entry(row.trigger()).or_default().push(*row));
    let at = machine.summary.at;
    let mut writer = Writer { row: sources.new_name("row", at), sources, machine, at };
    let write = |rows: &Vec<Transition>| match rows[0].on {
        Some(action) => vec![writer.reducer(action, rows)],
        None => writer.tick(rows),
    };
    by_trigger.values().flat_map(write).collect()
}

impl Writer<'_> {
    /// A template that knows the row, its record and the machine's field.
    fn quote(&mut self, span: Span) -> Quote<'_> {
        let summary = &self.machine.summary;
        let quote = self.sources.quote(span).with("row", Name { span, ..self.row });
        quote.with("Record", summary.record).with("field", Name { span, ..summary.field })
    }

    /// A parameter that has the name of its type.
    fn param(&mut self, ty: Name, mutable: bool) -> Param {
        let (name, ty) = (Name { span: self.at, ..ty }, self.sources.quote(ty.span).with("T", ty).ty("$T"));
        Param { name, mutable, assigned: false, ty, default: None }
    }

    /// `params`, and after them each other state that a guard or an enter reads.
    fn with_reads(&mut self, mut params: Vec<Param>) -> Vec<Param> {
        for &state in self.machine.guards_read.iter().chain(&self.machine.enters_read) {
            if params.iter().all(|param| param.name.sym != state.sym) {
                params.push(self.param(state, false));
            }
        }
        params
    }

    fn call(&mut self, function: Name, states: &[Name]) -> ExprId {
        let (tree, span) = (&mut self.sources.tree, function.span);
        let mut named = |name: &Name| tree.add(Expr { kind: ExprKind::Name(name.sym), span });
        let callee = named(&function);
        let args: Vec<_> =
            [self.row].iter().chain(states).map(|name| Arg { label: None, value: named(name) }).collect();
        let kind = ExprKind::Call(callee, tree.add_all(&args));
        tree.add(Expr { kind, span })
    }

    /// Takes the first of these transitions that leaves the row's state, and whose guard passes.
    fn first_match(&mut self, rows: &[Transition]) -> Block {
        let (machine, mut branches) = (self.machine, Vec::new());
        for &Transition { key: Name { span, .. }, from, to, guard, enter, .. } in rows {
            let mut test = self.quote(span).with("from", from as i32).expr("$row.rec.$field == $from");
            if let Some(guard) = guard {
                let passes = self.call(guard, &machine.guards_read);
                test = self.quote(span).with("here", test).with("passes", passes).expr("$here and $passes");
            }
            let enter = enter.map(|enter| Stmt { kind: StmtKind::Expr(self.call(enter, &machine.enters_read)), span });
            let enter = self.sources.tree.add_all(enter.as_slice());
            let body =
                self.quote(span).with("to", to as i32).with("enter", enter).block("{ $row.rec.$field = $to; $enter }");
            branches.push(Branch { test, body });
        }
        let kind = StmtKind::If(self.sources.tree.add_all(&branches), None);
        self.sources.tree.add_all(&[Stmt { kind, span: self.at }])
    }

    fn function(&mut self, name: Name, params: &[Param], body: Block) -> Function {
        let (name, params) = (Name { span: self.at, ..name }, self.sources.tree.add_all(params));
        Function { name, type_params: List::EMPTY, params, result: None, body, is_unsafe: false, symbol: None }
    }

    fn reducer(&mut self, action: Name, rows: &[Transition]) -> Decl {
        let (at, taken) = (self.at, self.param(action, false));
        let row = Param { name: self.row, mutable: true, ty: self.quote(at).ty("Row<$Record>"), ..taken };
        let params = [self.with_reads(vec![row]), vec![taken]].concat();
        let body = self.first_match(rows);
        let function = self.function(self.machine.summary.record, &params, body);
        let table = self.sources.tree.add_all(&self.machine.summary.path);
        Decl {
            attrs: List::EMPTY,
            exported: false,
            span: at,
            kind: DeclKind::Reducer(Reducer { table, action, function }),
        }
    }

    /// Both are exported, since the function that calls a package's tick takes the state from whoever calls that.
    fn tick(&mut self, rows: &[Transition]) -> Vec<Decl> {
        let (at, path, registry) =
            (self.at, &self.machine.summary.path, self.sources.text(self.machine.summary.registry.sym));
        let names = [format!("{registry}Machine"), format!("{}_tick", helpers::snake_case(registry))];
        let [state, tick] = names.map(|name| self.sources.new_name(&name, at));
        let params = vec![self.param(state, true), self.param(path[0], true)];
        let params = self.with_reads(params);
        let (mut table, mut null_tests) = (self.quote(at).with("S", path[0]).expr("$S"), Vec::new());
        for &step in &path[1..] {
            table = self.quote(at).with("holder", table).with("step", step).expr("$holder.$step");
            let test = self.quote(at).with("table", table).block("{ if $table == null { return } }");
            null_tests.extend_from_slice(&self.sources.tree[test]);
        }
        let (null_tests, step) = (self.sources.tree.add_all(&null_tests), self.first_match(rows));
        let quote = self.quote(at).with("null_tests", null_tests).with("table", table).with("step", step);
        let body = quote.with_name("tb", "table").with_name("i", "index").block(
            "{
               $null_tests
               let $tb = $table
               for $i in 0 .. $tb.n {
                 @alloc_ok(\"a machine's view of one row\")
                 let $row = new Row<$Record> { tb: $tb, row: $i, h: $tb.ent[$i], rec: $tb.rec[$i] }
                 $step
               }
             }",
        );
        let kind = DeclKind::Function(self.function(tick, &params, body));
        let state = self.quote(at).with("name", state).decl("export state $name { }");
        vec![state, Decl { attrs: List::EMPTY, exported: true, span: at, kind }]
    }
}
