//! The places that hold references, and the assignments between them.
//!
//! A *cell* stands for one field, variable or result, or for the elements of every slice of one type.

use crate::ast::*;
use crate::table::{Id, Table, ids};

ids! {
    CellId;
}

impl CellId {
    /// The source of what is made on the spot, and so is not null.
    pub const FRESH: Self = Self::of(0);
    /// The source of null, and of anything that is not followed.
    pub const UNKNOWN: Self = Self::of(1);

    fn after(self, steps: usize) -> Self {
        Self::new(self.index() + steps)
    }
}

#[derive(Clone, Copy)]
pub struct Assignment {
    pub from: CellId,
    pub to: CellId,
    /// The `New` and its field, if this is that field's first value.
    pub default_of: Option<(Value, FieldId)>,
}

pub struct Cells<'a> {
    ast: &'a Ast,
    /// A slice type has a cell for its elements. A function type has one for its result, then one for each argument.
    of_type: Table<TypeId, CellId>,
    /// A function has one for its result, then one for each local.
    of_func: Table<FuncId, CellId>,
    first_field: CellId,
}

impl<'a> Cells<'a> {
    pub fn new(ast: &'a Ast) -> Self {
        let mut next = CellId::UNKNOWN.after(1);
        let mut take = |cells: usize| {
            let first = next;
            next = first.after(cells);
            first
        };
        let of_type = ast.types.rows.iter().map(|ty| match ty {
            Type::Func { params, .. } => take(2 + params.count()),
            _ => take(1),
        });
        let of_type = of_type.collect();
        let of_func = ast.bodies.rows.iter().map(|body| take(1 + body.locals.len())).collect();
        Self { ast, of_type, of_func, first_field: next }
    }

    pub fn count(&self) -> usize {
        self.first_field.index() + self.ast.fields.len()
    }

    /// The elements of a slice type, or the result of a function type.
    pub fn given_by(&self, ty: TypeId) -> CellId {
        self.of_type[ty]
    }

    pub fn result(&self, func: FuncId) -> CellId {
        self.of_func[func]
    }

    pub fn local(&self, func: FuncId, local: LocalId) -> CellId {
        self.of_func[func].after(1 + local.index())
    }

    pub fn field(&self, field: FieldId) -> CellId {
        self.first_field.after(field.index())
    }

    /// The cell that a value is read from.
    pub fn source(&self, func: FuncId, value: Value) -> CellId {
        let body = &self.ast.bodies[func];
        match body.code[value].op {
            Op::New(..) | Op::List(_) | Op::Zeros(_) | Op::View(..) | Op::Row(..) | Op::State(_) => CellId::FRESH,
            Op::Literal(_) | Op::Text { .. } | Op::Substring(..) => CellId::FRESH,
            Op::Get(local) => self.local(func, local),
            Op::Field(_, field) => self.field(field),
            Op::Index(list, _) => self.given_by(body.type_of(list)),
            Op::Call(callee, _) => self.result(callee),
            Op::CallValue(args) => self.given_by(body.type_of(body.values(args)[0])),
            _ => CellId::UNKNOWN,
        }
    }

    /// Visits each assignment of a reference that the function makes, or that calling it makes.
    pub fn each_assignment(&self, func: FuncId, mut visit: impl FnMut(Assignment)) {
        let (ast, body, row) = (self.ast, &self.ast.bodies[func], &self.ast.funcs[func]);
        let params = |func: FuncId| (0..ast.funcs[func].params.get()).map(move |n| self.local(func, LocalId::of(n)));
        let plain = |from: CellId, to: CellId| Assignment { from, to, default_of: None };
        if let Some(closure) = row.closure.some() {
            let shared = self.given_by(ast.shapes[closure].ty);
            visit(plain(self.result(func), shared));
            params(func).enumerate().skip(1).for_each(|(number, param)| visit(plain(shared.after(1 + number), param)));
        }
        if row.export.some().is_some() {
            params(func).for_each(|param| visit(plain(CellId::UNKNOWN, param)));
        }
        for (at, inst) in body.code.iter() {
            let values = body.values(inst.op.run()).iter().copied();
            let mut assign = |value: Value, to: CellId, default_of| {
                if ast.is_reference(body.type_of(value)) {
                    visit(Assignment { from: self.source(func, value), to, default_of });
                }
            };
            match inst.op {
                Op::Declare(local, value) | Op::Set(local, value) => assign(value, self.local(func, local), None),
                Op::SetField(_, field, value) => assign(value, self.field(field), None),
                Op::SetIndex(list, _, item) | Op::Push { list, item, .. } => {
                    assign(item, self.given_by(body.type_of(list)), None)
                }
                Op::List(_) => values.for_each(|item| assign(item, self.given_by(inst.ty), None)),
                Op::New(shape, _) => (ast.shapes[shape].fields.ids().zip(values))
                    .for_each(|(field, value)| assign(value, self.field(field), Some((at, field)))),
                Op::Call(callee, _) => values.zip(params(callee)).for_each(|(arg, param)| assign(arg, param, None)),
                Op::CallValue(args) => {
                    let shared = self.given_by(body.type_of(body.values(args)[0]));
                    values.enumerate().for_each(|(number, arg)| assign(arg, shared.after(1 + number), None));
                }
                Op::Return(value) if value != Value::NONE => assign(value, self.result(func), None),
                Op::Zeros(_) => visit(plain(CellId::UNKNOWN, self.given_by(inst.ty))),
                Op::Callback(callee) => params(callee).for_each(|param| visit(plain(CellId::UNKNOWN, param))),
                _ => {}
            }
        }
    }
}
