//! A function's code as a listing.

use std::io::{self, Write};

use fence_schema::ast::{Ast, Body, FuncId, LocalId, Op, Role, TypeId};

pub fn write_function(ast: &Ast, id: FuncId, out: &mut dyn Write) -> io::Result<()> {
    let (func, body) = (&ast.funcs[id], &ast.bodies[id]);
    let params = body.locals.iter().take(func.params.get() as usize);
    let params: Vec<_> =
        params.map(|(id, own)| format!("{}: {}", local(ast, body, id), ast.type_name(own.ty))).collect();
    let marks = [
        (func.role == Role::Root, " root"),
        (func.role == Role::Closed, " closed"),
        (func.role == Role::Once, " once"),
        (func.closure.some().is_some(), " closure"),
        (func.library, " library"),
        (func.hidden, " hidden"),
        (func.handler, " handler"),
    ];
    let marks: String = marks.into_iter().filter_map(|(has, mark)| has.then_some(mark)).collect();
    let (symbol, result, place) = (ast.name(func.symbol), ast.type_name(func.result), ast.place(func.span));
    writeln!(out, "\nfunction {id:?} {symbol}({}) -> {result}{marks}  ; {place}", params.join(", "))?;
    let mut depth = 1;
    for (at, inst) in body.code.iter() {
        depth -= usize::from(matches!(inst.op, Op::Else | Op::End));
        let result = if inst.ty == TypeId::VOID { String::new() } else { format!(" -> {}", ast.type_name(inst.ty)) };
        let mut text = "  ".repeat(depth) + &operation(ast, body, inst.op, inst.ty);
        inst.op.each_operand(&body.operands, |operand| text += &format!(" %{operand:?}"));
        let name = format!("%{at:?}");
        writeln!(out, "{name:>7}{:<72}  ; {}:{}", text + &result, inst.span.line(), inst.span.col())?;
        depth += usize::from(inst.op.opens() || inst.op == Op::Else);
    }
    Ok(())
}

fn local(ast: &Ast, body: &Body, id: LocalId) -> String {
    format!("{}#{id:?}", body.locals[id].name.some().map_or("", |name| ast.name(name)))
}

/// The operation's name, and what it names besides its operands.
fn operation(ast: &Ast, body: &Body, op: Op, ty: TypeId) -> String {
    let column = |column| ast.name(ast.columns[column].name);
    let detail = match op {
        Op::Const(..) => constant(op.bits().unwrap_or_default(), ty),
        Op::Literal(text) => format!("{:?}", String::from_utf8_lossy(&ast.texts[text])),
        Op::Declare(id, _) | Op::Get(id) | Op::Set(id, _) => local(ast, body, id),
        Op::GetGlobal(global) | Op::SetGlobal(global, _) => ast.name(ast.globals[global].name).into(),
        Op::State(shape) | Op::New(shape, _) => ast.name(ast.shapes[shape].symbol).into(),
        Op::Field(_, field) | Op::SetField(_, field, _) => ast.field_path(field),
        Op::Call(func, _) | Op::Callback(func) | Op::Reach(func) => ast.name(ast.funcs[func].symbol).into(),
        Op::CallNative(native, _) => ast.name(ast.natives[native].name).into(),
        Op::Row(id, _) | Op::Has(id, _) | Op::SetHas(id, ..) => column(id).into(),
        Op::Query(query) => Vec::from_iter(ast.queries[query].iter().map(|&id| column(id))).join(" "),
        Op::Unary(operator, _) => format!("{operator:?}"),
        Op::Binary(operator, ..) => format!("{operator:?}"),
        Op::Block(region) => format!("{region:?}"),
        Op::Break(opener) => format!("out of %{opener:?}"),
        Op::Cast { raw: true, .. } => "raw".into(),
        Op::Push { quiet: true, .. } => "quiet".into(),
        Op::Text { lone: true, .. } => "lone".into(),
        _ => String::new(),
    };
    let name: String = format!("{op:?}").chars().take_while(char::is_ascii_alphabetic).collect();
    if detail.is_empty() { name } else { format!("{name} {detail}") }
}

fn constant(bits: u64, ty: TypeId) -> String {
    match ty {
        TypeId::BOOL => (bits != 0).to_string(),
        TypeId::INT => (bits as i32).to_string(),
        TypeId::LONG => (bits as i64).to_string(),
        TypeId::FIXED => format!("{:?}", f64::from(bits as i32) / 65536.0),
        TypeId::FLOAT => format!("{:?}", f32::from_bits(bits as u32)),
        TypeId::DOUBLE => format!("{:?}", f64::from_bits(bits)),
        _ => "null".into(),
    }
}
