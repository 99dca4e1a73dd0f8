//! Calls of C, and the wrappers through which C calls back.

use fence_abi::SiteKind;
use fence_schema::ast::*;

use super::Writer;
use super::calls::Args;
use crate::data::site_value;
use crate::lower::Operation;
use crate::operand::{CString, Operand, Ty, Typed, commas, put};
use crate::piece::{Need, Needs};
use crate::program::{Program, Version, home};

/// The C functions whose result is exact, so that LLVM may fold them or use an instruction. It would work out any other
/// in its own way, as it does `pow(8, x)`, and the last digit would depend on what it could see.
const EXACT: [&str; 10] = ["fabs", "fabsf", "floor", "floorf", "ceil", "ceilf", "round", "roundf", "sqrt", "sqrtf"];

/// How many integer arguments x86-64 passes in registers.
const INTEGER_REGISTERS: u32 = 6;

/// Puts arguments in the order in which LLVM passes them as C does.
///
/// On x86-64 a struct that needs two registers goes whole on the stack if only one is left, where LLVM would split it.
/// So the next integer, or else `filler`, moves in front to take that register.
fn in_c_order<'a>(mut args: Args<'a>, filler: Operand<'a>) -> Args<'a> {
    let registers = |ty: Ty| match ty {
        Ty::Float | Ty::Double => 0,
        Ty::Longs(count) => count,
        _ => 1,
    };
    let mut used = 0;
    let split = args.iter().position(|&(ty, _)| {
        used += registers(ty);
        registers(ty) == 2 && used == INTEGER_REGISTERS + 1
    });
    if let Some(split) = split.filter(|_| cfg!(target_arch = "x86_64")) {
        let next = args[split..].iter().position(|&(ty, _)| registers(ty) == 1);
        let taker = next.map_or((Ty::I64, filler), |next| args.remove(split + next));
        args.insert(split, taker);
    }
    args
}

impl<'a> Writer<'a> {
    /// The same bytes as another aggregate type.
    fn repack(&mut self, value: Operand<'a>, from: Ty, to: Ty) -> Operand<'a> {
        let slot = self.storage(from.bytes().max(to.bytes()).into());
        act!(self, "store {from} {value}, ptr {slot}");
        value!(self, "load {to}, ptr {slot}")
    }

    pub(super) fn call_native(&mut self, id: NativeId, values: &[Value]) -> Operand<'a> {
        let (native, layout) = (self.ast.natives[id], &self.program.layout);
        let mut args: Args = native.located.then(|| self.calling_site()).into_iter().collect();
        for &value in values {
            let ty = self.body.type_of(value);
            let given = match self.ast.element(ty) {
                Some(_) if native.whole_slices => self.values[value],
                Some(_) => self.operate(Operation::DataOrNull, Ty::Ptr, &[self.typed(value)]),
                None if matches!(layout.held(ty), Ty::Words(_)) => {
                    self.repack(self.values[value], layout.held(ty), layout.foreign(ty))
                }
                None => self.given_to_c(ty, self.values[value]),
            };
            args.push((layout.foreign(ty), given));
        }
        let args = in_c_order(args, Operand::None);
        let (result, name) = (layout.foreign(native.result), &self.program.symbols.natives[id]);
        let (signature, attributes) = match native.effect {
            // It may be `printf`, and this kind of call suits a function of fixed parameters too.
            Effect::Reenters => {
                (format!(" ({})", commas(args.iter().map(|(ty, _)| ty.to_string()).chain(["...".into()]))), "")
            }
            Effect::Pure => (String::new(), " readnone willreturn"),
            Effect::Reads => (String::new(), " readonly willreturn"),
            Effect::Stops => (String::new(), " cold noreturn"),
            _ => (String::new(), ""),
        };
        // Its result lasts only until the next call, so no two may be merged.
        let attributes = if native.allocates { "" } else { attributes };
        let is_exact = native.effect == Effect::Pure && EXACT.contains(&self.ast.name(native.symbol));
        let builtin = if is_exact { "" } else { " nobuiltin" };
        self.need(Need::Native(id));
        let call = |writer: &mut Self| {
            writer.call_with(
                result,
                format_args!("call {result}{signature} {name}({}){attributes}{builtin}", Typed(&args)),
            )
        };
        let returned = self.keeping_roots(|writer| writer.counting_depth(call));
        if let held @ Ty::Words(_) = layout.held(native.result) {
            return self.repack(returned, result, held);
        }
        if !native.allocates {
            return self.taken_from_c(native.result, returned);
        }
        let [home, site, at] = self.place_text(SiteKind::Call);
        self.operate(Operation::FromC, Ty::Ptr, &[home, site, at, (Ty::Ptr, returned)])
    }

    pub(super) fn callback(&mut self, func: FuncId) -> Operand<'a> {
        self.need(Need::Callback(func));
        value!(self, "getelementptr i8, ptr {}, i64 0", self.program.callback(func))
    }
}

/// Defines `name` as a C function that runs `func`, and puts all that it gives back on the heap.
pub fn wrapper(program: &Program, func: FuncId, linkage: &str, name: &str, needs: &mut Needs, out: &mut String) {
    let (ast, layout, row) = (program.ast, &program.layout, &program.ast.funcs[func]);
    let (mut params, mut args, mut code) = (Vec::new(), program.signature(func, Version::Plain), String::new());
    let site = format!("@site{:x}", crate::symbols::hash(name));
    for (number, (ty, arg)) in (0..).zip(&mut args) {
        match (program.params(func).get(number as usize), *arg) {
            (Some(param), _) if param.ty == TypeId::BOOL => {
                params.push((Ty::I32, Operand::Named("%c", number)));
                put!(code, " {arg} = icmp ne i32 %c{number}, 0\n");
            }
            (Some(param), _) if matches!(ty, Ty::Words(_)) => {
                let given = layout.foreign(param.ty);
                params.push((given, Operand::Named("%c", number)));
                put!(code, " %s{number} = alloca {given}\n store {given} %c{number}, ptr %s{number}\n");
                put!(code, " {arg} = load {ty}, ptr %s{number}\n");
            }
            (Some(_), _) => params.push((*ty, *arg)),
            (None, Operand::Named("%home", _)) => *arg = Operand::Int(home::HEAP),
            (None, Operand::Named("%loan" | "%room", _)) => *arg = Operand::Null,
            (None, _) => {
                *arg = Operand::Symbol(&site, 0);
                let origin = format!("{site}.origin");
                put!(*out, "{site}.name = private constant {}\n", CString(ast.name(row.name)));
                put!(*out, "{site}.file = private constant {}\n", CString(ast.path(row.span)));
                put!(*out, "{origin} = private constant %Origin {{ ptr {site}.name, ptr {site}.file, i64 0 }}\n");
                let value = site_value(Operand::Null, Operand::Symbol(&origin, 0), row.span.line(), SiteKind::Call);
                put!(*out, "{site} = private constant {value}, align 16\n");
            }
        }
    }
    needs.insert(Need::Func(func));
    let mut callee = program.symbols.funcs[func].as_str();
    if let Some(cell) = program.cell(func) {
        put!(code, " %code = load ptr, ptr {cell}\n");
        callee = "%code";
    }
    let (held, result) = (layout.held(row.result), layout.foreign(row.result));
    let call = format!("call {held} {callee}({})", Typed(&args));
    match held {
        Ty::Void => put!(code, " {call}\n ret void\n"),
        Ty::I1 => put!(code, " %bit = {call}\n %int = zext i1 %bit to i32\n ret i32 %int\n"),
        Ty::Words(_) => {
            put!(code, " %slot = alloca {result}\n %words = {call}\n store {held} %words, ptr %slot\n");
            put!(code, " %result = load {result}, ptr %slot\n ret {result} %result\n");
        }
        _ => put!(code, " %result = {call}\n ret {held} %result\n"),
    }
    let params = in_c_order(params, Operand::Named("%filler", 0));
    put!(*out, "define {linkage} {result} {name}({}) nounwind uwtable {{\n{code}}}\n", Typed(&params));
}
