//! Refuses what a program built for WebAssembly cannot have, at the lines of the user's that ask for it.

use fence_abi::web::{LACKING, c_signature};
use fence_schema::ast::*;
use fence_schema::diagnostic::{Diagnostic, Location};
use fence_schema::summary::Summary;
use fence_schema::table::Table;

const FLAG: &str = "--target wasm32";

pub fn refusals(program: &Program, summary: &Summary) -> Vec<Diagnostic> {
    let mut errors = of_options(summary);
    let natives: Table<NativeId, _> = program.natives.rows.iter().map(|native| why_not(program, native)).collect();
    if natives.rows.iter().all(Option::is_none) {
        return errors;
    }
    // A library function lacks what any function that it calls does.
    let mut funcs: Table<FuncId, Option<&str>> = Table::filled(program.funcs.len(), None);
    let lack = |funcs: &Table<FuncId, Option<_>>, op: Op| match op {
        Op::CallNative(native, _) => Some((program.natives[native].name, natives[native].as_deref()?)),
        Op::Call(callee, _) => Some((program.funcs[callee].name, funcs[callee]?)),
        _ => None,
    };
    let is_users = |func: &Func| !func.library && !program.files[func.span.file()].prelude;
    while let Some((func, why)) = program.funcs.iter().find_map(|(id, func)| {
        let code = if is_users(func) || funcs[id].is_some() { &[][..] } else { &program.bodies[id].code.rows };
        code.iter().find_map(|inst| Some((id, lack(&funcs, inst.op)?.1)))
    }) {
        funcs[func] = Some(why);
    }
    let own = program.funcs.iter().filter(|(_, func)| is_users(func));
    for inst in own.flat_map(|(id, _)| &program.bodies[id].code.rows) {
        let Some((name, why)) = lack(&funcs, inst.op) else { continue };
        let span = inst.span;
        let at = Location { file: program.files[span.file()].path.to_string(), line: span.line(), col: span.col() };
        errors.push(Diagnostic::error(at, format!("`{}` is not available with {FLAG}: {why}", program.names[name])));
    }
    errors
}

fn of_options(Summary { options, entry, .. }: &Summary) -> Vec<Diagnostic> {
    let module = options.emit_module.then(|| format!("--emit-module cannot be used with {FLAG}"));
    let linked = options.link.iter().map(|file| {
        format!("`{}` cannot be linked with {FLAG}: a browser cannot load native libraries", file.display())
    });
    module
        .into_iter()
        .chain(linked)
        .map(|why| Diagnostic::error(Location::whole(entry.display().to_string()), why))
        .collect()
}

fn why_not(program: &Program, native: &Native) -> Option<String> {
    let symbol = &program.names[native.symbol];
    if let Some((_, what)) = LACKING.iter().find(|(start, _)| symbol.starts_with(start)) {
        return Some(format!("a browser cannot {what}"));
    }
    let is_exported = program.funcs.rows.iter().any(|func| func.export == native.symbol);
    if symbol.starts_with("fence_") || symbol.starts_with("ludic_") || is_exported {
        return None;
    }
    let params: Vec<_> = program.type_lists[native.params.range()].iter().map(|&ty| c_type(ty)).collect();
    match c_signature(symbol) {
        None => Some(format!("`{symbol}` is in a native library, which a browser cannot load")),
        Some(own) if own == format!("({}) -> {}", params.join(", "), c_type(native.result)) => None,
        Some(own) => Some(format!("there, C's `{symbol}` must be declared as {own}")),
    }
}

fn c_type(ty: TypeId) -> &'static str {
    match ty {
        TypeId::INT => "int",
        TypeId::LONG => "long",
        TypeId::FLOAT => "float",
        TypeId::DOUBLE => "double",
        TypeId::STRING => "string",
        TypeId::POINTER => "pointer",
        _ => "",
    }
}
