//! What a body does, in a form that can be compared between builds.

use std::fmt::Write;

use crate::ast::{Ast, Body, Op};

/// A body as text that changes only when the body does: no positions, and a name for each id of the whole program.
pub fn listing(ast: &Ast, body: &Body) -> String {
    let mut text = format!("{:?}", body.operands);
    for (_, inst) in body.code.iter() {
        let named = match inst.op {
            Op::Literal(literal) => format!("{:?}", ast.texts[literal]),
            Op::GetGlobal(global) | Op::SetGlobal(global, _) => ast.name(ast.globals[global].symbol).into(),
            Op::State(shape) | Op::New(shape, _) => ast.name(ast.shapes[shape].symbol).into(),
            Op::Field(_, field) | Op::SetField(_, field, _) => ast.field_path(field),
            Op::Call(func, _) | Op::Callback(func) | Op::Reach(func) => ast.name(ast.funcs[func].symbol).into(),
            Op::CallNative(native, _) => ast.name(ast.natives[native].symbol).into(),
            Op::Row(column, _) | Op::Has(column, _) | Op::SetHas(column, ..) => {
                ast.name(ast.columns[column].name).into()
            }
            Op::Query(query) => ast.queries[query].iter().map(|&column| ast.name(ast.columns[column].name)).collect(),
            local => format!("{local:?}"),
        };
        let _ = write!(text, "\n{:?} {} {named}", std::mem::discriminant(&inst.op), ast.type_symbol(inst.ty));
        inst.op.each_operand(&body.operands, |operand| text += &format!(" {operand:?}"));
    }
    text
}
