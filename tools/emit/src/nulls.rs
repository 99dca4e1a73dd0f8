//! Finds the references that are never null, so that they need no check.
//!
//! A *cell* stands for one field, variable or result, or for the elements of every slice of one type. Null spreads from
//! cell to cell along every assignment in the program, whatever their order. The one exception is a field that is given
//! a value straight after `new`, before anything can read its default.

use fence_schema::ast::*;
use fence_schema::table::{Id, Table};

use crate::survey::Survey;

/// How far after `new` a field's first value is looked for, in instructions.
const MOST_SETTING_UP: usize = 200;

type Cell = u32;
const NEVER: Cell = 0;
const MAYBE: Cell = 1;

#[derive(Default)]
pub struct Nulls {
    first_field: Cell,
    /// A slice type has a cell for its elements. A function type has one for its result, then one for each argument.
    of_type: Table<TypeId, Cell>,
    /// A function has one for its result, then one for each local.
    of_func: Table<FuncId, Cell>,
    /// Empty if nothing is known.
    nullable: Vec<bool>,
}

impl Nulls {
    pub fn new(ast: &Ast, survey: &Survey) -> Self {
        if ast.raw_memory {
            return Self::default();
        }
        let mut count = MAYBE + 1;
        let mut take = |cells: usize| {
            count += cells as Cell;
            count - cells as Cell
        };
        let of_type = ast.types.rows.iter().map(|ty| match ty {
            Type::Func { params, .. } => take(2 + params.count()),
            _ => take(1),
        });
        let of_type = of_type.collect();
        let of_func = ast.funcs.ids().map(|func: FuncId| take(1 + ast.bodies[func].locals.len())).collect();
        let mut nulls = Self { first_field: take(ast.fields.len()), of_type, of_func, nullable: Vec::new() };
        let mut flows = Flows { ast, nulls: &nulls, edges: Vec::new() };
        flows.outside(survey);
        survey.funcs.iter().for_each(|&func| flows.function(func));
        nulls.nullable = spread(count, flows.edges);
        nulls
    }

    pub fn is_never_null(&self, ast: &Ast, func: FuncId, value: Value) -> bool {
        !self.nullable.is_empty() && !self.nullable[self.source(ast, func, value) as usize]
    }

    /// Whether a parameter is never null.
    pub fn is_always_given(&self, func: FuncId, number: usize) -> bool {
        !self.nullable.is_empty() && !self.nullable[self.local(func, number) as usize]
    }

    fn source(&self, ast: &Ast, func: FuncId, value: Value) -> Cell {
        let body = &ast.bodies[func];
        match body.code[value].op {
            Op::New(..) | Op::List(_) | Op::Zeros(_) | Op::View(..) | Op::Row(..) | Op::State(_) => NEVER,
            Op::Literal(_) | Op::Text { .. } | Op::Substring(..) => NEVER,
            Op::Get(local) => self.local(func, local.index()),
            Op::Field(_, field) => self.field(field),
            Op::Index(list, _) => self.of_type[body.type_of(list)],
            Op::Call(callee, _) => self.of_func[callee],
            Op::CallValue(args) => self.of_type[body.type_of(body.values(args)[0])],
            _ => MAYBE,
        }
    }

    fn local(&self, func: FuncId, number: usize) -> Cell {
        self.of_func[func] + 1 + number as Cell
    }

    fn field(&self, field: FieldId) -> Cell {
        self.first_field + field.get()
    }
}

struct Flows<'a> {
    ast: &'a Ast,
    nulls: &'a Nulls,
    edges: Vec<(Cell, Cell)>,
}

impl Flows<'_> {
    /// What starts as zeros, or is written by other code than the program's.
    fn outside(&mut self, survey: &Survey) {
        let Self { ast, nulls, edges } = self;
        let is_foreign = |ty: TypeId| {
            let facts = survey.types[ty];
            facts.shown_to_c || facts.loose || facts.viewed || facts.saved && survey.loads_games
        };
        edges.extend(ast.types.ids().filter(|&ty| is_foreign(ty)).map(|ty| (MAYBE, nulls.of_type[ty])));
        let components = ast.columns.rows.iter().filter_map(|column| column.shape.some());
        let others = ast.shapes.iter().filter(|(_, shape)| shape.kind == ShapeKind::State || is_foreign(shape.ty));
        for shape in components.chain(others.map(|(id, _)| id)) {
            edges.extend(ast.shapes[shape].fields.ids().map(|field| (MAYBE, nulls.field(field))));
        }
    }

    fn function(&mut self, func: FuncId) {
        let (ast, nulls, body, row) = (self.ast, self.nulls, &self.ast.bodies[func], &self.ast.funcs[func]);
        if let Some(closure) = row.closure.some() {
            let shared = nulls.of_type[ast.shapes[closure].ty];
            self.edges.push((nulls.of_func[func], shared));
            self.edges
                .extend((1..row.params.get()).map(|number| (shared + 1 + number, nulls.local(func, number as usize))));
        }
        if row.export.some().is_some() {
            self.called_from_c(func);
        }
        for (at, inst) in body.code.iter() {
            let values = body.values(inst.op.run()).iter().copied();
            match inst.op {
                Op::Declare(local, value) | Op::Set(local, value) => {
                    self.flow(func, value, nulls.local(func, local.index()))
                }
                Op::SetField(_, field, value) => self.flow(func, value, nulls.field(field)),
                Op::SetIndex(list, _, item) | Op::Push { list, item, .. } => {
                    self.flow(func, item, nulls.of_type[body.type_of(list)])
                }
                Op::List(_) => values.for_each(|item| self.flow(func, item, nulls.of_type[inst.ty])),
                Op::Zeros(_) => self.edges.push((MAYBE, nulls.of_type[inst.ty])),
                Op::New(shape, _) => {
                    for (field, value) in ast.shapes[shape].fields.ids().zip(values) {
                        if ast.is_reference(body.type_of(value)) && !is_set_unseen(body, at, field) {
                            self.flow(func, value, nulls.field(field));
                        }
                    }
                }
                Op::Call(callee, _) => {
                    values.enumerate().for_each(|(number, arg)| self.flow(func, arg, nulls.local(callee, number)))
                }
                Op::CallValue(args) => {
                    let shared = nulls.of_type[body.type_of(body.values(args)[0])];
                    (shared + 1..).zip(values).for_each(|(cell, arg)| self.flow(func, arg, cell));
                }
                Op::Callback(callee) => self.called_from_c(callee),
                Op::Return(value) => {
                    value.some().into_iter().for_each(|value| self.flow(func, value, nulls.of_func[func]))
                }
                _ => {}
            }
        }
    }

    fn called_from_c(&mut self, func: FuncId) {
        let params = 0..self.ast.funcs[func].params.get() as usize;
        self.edges.extend(params.map(|number| (MAYBE, self.nulls.local(func, number))));
    }

    fn flow(&mut self, func: FuncId, value: Value, to: Cell) {
        if self.ast.is_reference(self.ast.bodies[func].type_of(value)) {
            let from = self.nulls.source(self.ast, func, value);
            self.edges.extend((from != NEVER).then_some((from, to)));
        }
    }
}

/// Whether the new record's field is assigned on every path, before the record goes anywhere or the field is read.
fn is_set_unseen(body: &Body, record: Value, field: FieldId) -> bool {
    let (mut depth, mut name) = (0, None);
    for inst in body.code.rows[record.index() + 1..].iter().take(MOST_SETTING_UP) {
        let mut is_seen = false;
        match inst.op {
            Op::SetField(parent, own, value) if parent == record && value != record => {
                if own == field && depth == 0 {
                    return true;
                }
            }
            Op::Field(_, own) if own != field => {}
            Op::Declare(local, value) if value == record && name.is_none() => name = Some(local),
            Op::Get(local) => is_seen = name == Some(local),
            Op::Else | Op::End if depth == 0 => return false,
            op => op.each_operand(&body.operands, |value| is_seen |= value == record),
        }
        if is_seen {
            return false;
        }
        depth = inst.op.depth_after(depth);
    }
    false
}

/// Which of `count` cells the edges lead to from `MAYBE`.
fn spread(count: Cell, mut edges: Vec<(Cell, Cell)>) -> Vec<bool> {
    edges.sort_unstable();
    let (mut reached, mut pending) = (vec![false; count as usize], vec![MAYBE]);
    while let Some(cell) = pending.pop() {
        if !std::mem::replace(&mut reached[cell as usize], true) {
            let later = edges[edges.partition_point(|&(from, _)| from < cell)..].iter();
            pending.extend(later.take_while(|&&(from, _)| from == cell).map(|&(_, to)| to));
        }
    }
    reached
}
