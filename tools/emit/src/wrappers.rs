//! The functions through which C, or a cell, calls the program. Neither can place what a function gives back.

use fence_abi::{Origin, SiteKind};
use fence_schema::ast::*;

use crate::ir::{CString, Operand, Ty, Typed, TypedList, home, put};
use crate::piece::{Need, Needs};
use crate::program::{Program, Version};
use crate::symbols;

/// Defines `name` as a C function that runs `func`, and puts all that it gives back on the heap.
pub fn define(program: &Program, func: FuncId, linkage: &str, name: &str, needs: &mut Needs, out: &mut String) {
    let (ast, layout, row) = (program.ast, &program.layout, &program.ast.funcs[func]);
    let site = format!("@site{:x}", symbols::hash(name));
    let (mut params, mut args, mut code): (_, Vec<Typed>, _) =
        (Vec::new(), program.signature(func, Version::Plain), String::new());
    for (number, arg) in (0..).zip(&mut args) {
        match (ast.params(func).get(number as usize), arg.operand) {
            (Some(param), _) => params.push(take_from_c(*arg, layout.foreign(param.ty), number, &mut code)),
            (None, Operand::Named("%home" | "%loan" | "%room", _)) => *arg = on_heap(*arg),
            (None, _) => {
                *arg = Typed::symbol(&site);
                define_site(program, row, &site, out);
            }
        }
    }
    let callee = if let Some(cell) = program.cell(func) {
        needs.insert(Need::Cell(func));
        put!(code, " %code = load ptr, ptr {cell}\n");
        "%code"
    } else {
        needs.insert(Need::Func(func));
        &program.symbols.funcs[func]
    };
    let (held, result) = (layout.held(row.result), layout.foreign(row.result));
    // The wrapper has no debug information, so code that was inlined in it would lose its own.
    let call = format!("call {held} {callee}({}) noinline", TypedList(&args));
    match held {
        Ty::Void => put!(code, " {call}\n ret void\n"),
        Ty::I1 => put!(code, " %bit = {call}\n %int = zext i1 %bit to i32\n ret i32 %int\n"),
        Ty::Words(_) => {
            put!(code, " %slot = alloca {result}\n %words = {call}\n store {held} %words, ptr %slot\n");
            put!(code, " %result = load {result}, ptr %slot\n ret {result} %result\n");
        }
        _ => put!(code, " %result = {call}\n ret {held} %result\n"),
    }
    let params = layout.in_c_order(params, Operand::Named("%filler", 0));
    put!(*out, "define {linkage} {result} {name}({}) nounwind uwtable {{\n{code}}}\n", TypedList(&params));
}

/// Gives the code for the function's cell, which it defines if the function has outlets.
pub fn for_cell(program: &Program, func: FuncId, out: &mut String) -> String {
    let (row, own) = (&program.ast.funcs[func], &program.symbols.funcs[func]);
    if program.outlets(func).is_empty() {
        return own.clone();
    }
    let (name, held) = (symbols::global("on_heap", program.ast.name(row.symbol)), program.layout.held(row.result));
    let all = program.signature(func, Version::Plain);
    let (params, hidden) = all.split_at(row.params.get() as usize);
    let args = Vec::from_iter(params.iter().copied().chain(hidden.iter().copied().map(on_heap)));
    let call = format!("call {held} {own}({}) noinline", TypedList(&args));
    let code =
        if held == Ty::Void { format!("{call}\n ret void") } else { format!("%result = {call}\n ret {held} %result") };
    put!(*out, "define internal {held} {name}({}) nounwind uwtable {{\n {code}\n}}\n", TypedList(params));
    name
}

/// The argument that puts an outlet on the heap, for one of its hidden parameters.
fn on_heap(param: Typed) -> Typed<'static> {
    if param.ty == Ty::I32 { Ty::I32.int(home::HEAP) } else { Typed::NULL }
}

/// The parameter by which C gives `arg`, whose type there is `foreign`.
fn take_from_c<'a>(arg: Typed<'a>, foreign: Ty, number: u32, code: &mut String) -> Typed<'a> {
    let given = foreign.named("%c", number);
    match arg.ty {
        Ty::I1 => put!(*code, " {} = icmp ne {given}, 0\n", arg.operand),
        Ty::Words(_) => {
            put!(*code, " %s{number} = alloca {foreign}\n store {given}, ptr %s{number}\n");
            put!(*code, " {} = load {}, ptr %s{number}\n", arg.operand, arg.ty);
        }
        _ => return arg,
    }
    given
}

/// A library function that C calls is blamed on its own line.
fn define_site(Program { ast, layout, .. }: &Program, func: &Func, site: &str, out: &mut String) {
    let [name, file, origin] = ["name", "file", "origin"].map(|part| format!("{site}.{part}"));
    put!(*out, "{name} = private constant {}\n", CString(ast.name(func.name)));
    put!(*out, "{file} = private constant {}\n", CString(ast.path(func.span)));
    put!(*out, "{origin} = private constant {}\n", layout.record::<Origin>(&[&name, &file, &0]));
    let value = layout.site(Operand::Null, Operand::Symbol(&origin, 0), func.span.line(), SiteKind::Call);
    put!(*out, "{site} = private constant {value}, align {}\n", layout.site_alignment);
}
