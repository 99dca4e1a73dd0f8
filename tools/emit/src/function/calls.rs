//! Calls of functions, closures and C, and the wrappers through which C calls back.

use fence_abi::SiteKind;
use fence_schema::ast::*;
use fence_schema::placement::Outlet;
use fence_schema::table::Id;

use super::Writer;
use crate::data::site_value;
use crate::lower::Operation;
use crate::operand::{CString, Operand, Ty, Typed, commas, put};
use crate::piece::{Need, Needs};
use crate::program::{Program, Version, home};
use crate::recursion::{BaseCase, only_reads};

type Args<'a> = Vec<(Ty, Operand<'a>)>;

impl<'a> Writer<'a> {
    pub(super) fn call(&mut self, callee: FuncId, values: &[Value]) -> Operand<'a> {
        let (row, streamed) = (&self.ast.funcs[callee], self.draft.streams(self.at));
        let mut args = self.arguments(values, if streamed { &[] } else { self.program.outlets(callee) });
        if row.library {
            args.push(self.calling_site());
        }
        for number in self.program.closure_params(callee) {
            args.push((Ty::Ptr, self.code_of(args[number as usize].1)));
        }
        self.need(Need::Func(callee));
        if streamed {
            self.stream_call(|writer, end| {
                args.push((Ty::Ptr, end));
                value!(writer, "call ptr {}({})", writer.program.symbol(callee, Version::Appending), Typed(&args))
            });
            return Operand::None;
        }
        let version = if callee == self.id { self.program.next_version(callee, self.version) } else { Version::Plain };
        let unrolls = version != Version::Plain;
        let hint = if !self.outsized && (unrolls || self.should_inline(callee, values)) { " alwaysinline" } else { "" };
        match self.program.cell(callee) {
            Some(cell) => {
                let code = value!(self, "load ptr, ptr {cell}");
                self.call_code(code, &args, row.result, hint)
            }
            None => {
                let code = self.program.symbol(callee, version);
                self.call_code(code, &args, row.result, hint)
            }
        }
    }

    /// Starts the base case: makes its test early, and if that fails has the function itself do the call.
    pub(super) fn pass_on_unless(&mut self, case: BaseCase) {
        let body = self.body;
        for (at, inst) in body.code.iter().take(case.at.index()).filter(|(_, inst)| only_reads(body, inst.op)) {
            (self.at, self.span) = (at, inst.span);
            self.values[at] = self.instruction(inst);
        }
        let (test, number) = (self.values[case.test], self.name());
        let [yes, no] = if case.when { ['e', 'b'] } else { ['b', 'e'] };
        act!(self, "br i1 {test}, label %{yes}{number}, label %{no}{number}");
        self.label('b', number);
        let (ty, name) = (self.program.layout.held(self.func.result), self.program.symbol(self.id, Version::Plain));
        let args = self.program.signature(self.id, Version::Plain);
        match self.call_with(ty, format_args!("call {ty} {name}({})", Typed(&args))) {
            Operand::None => act!(self, "ret void"),
            result => act!(self, "ret {ty} {result}"),
        }
        self.label('e', number);
        self.base_case = Some(case);
    }

    pub(super) fn call_value(&mut self, values: &[Value], result: TypeId) -> Operand<'a> {
        let (closure, plan) = (self.not_null(values[0]), self.program.plan);
        let args = self.arguments(values, plan.outlets(plan.type_outlets[self.body.type_of(values[0])]));
        let code = self.code_of(closure);
        self.call_code(code, &args, result, "")
    }

    fn arguments(&mut self, values: &[Value], outlets: &[Outlet]) -> Args<'a> {
        let mut args: Args = values.iter().map(|&value| self.typed(value)).collect();
        for (number, outlet) in outlets.iter().enumerate() {
            let placed = self.place(number, outlet.lendable.then(|| self.program.layout.loan(outlet)));
            args.push((Ty::I32, placed.home));
            if outlet.lendable {
                args.push((Ty::Ptr, placed.loan));
                args.extend(self.ast.element(outlet.ty).map(|_| (Ty::Ptr, self.room(number))));
            }
        }
        args
    }

    fn call_code(
        &mut self,
        code: impl std::fmt::Display,
        args: &[(Ty, Operand<'a>)],
        result: TypeId,
        hint: &str,
    ) -> Operand<'a> {
        let ty = self.program.layout.held(result);
        self.keeping_roots(|writer| {
            let returned = writer.call_with(ty, format_args!("call {ty} {code}({}){hint}", Typed(args)));
            writer.note_result(returned, result);
            returned
        })
    }

    pub(super) fn call_native(&mut self, id: NativeId, values: &[Value]) -> Operand<'a> {
        let (native, layout) = (self.ast.natives[id], &self.program.layout);
        let mut args: Args = native.located.then(|| self.calling_site()).into_iter().collect();
        for &value in values {
            let ty = self.body.type_of(value);
            let given = match self.ast.element(ty) {
                Some(_) if self.ast.name(native.symbol).starts_with("fence_list_") => self.values[value],
                Some(_) => self.operate(Operation::DataOrNull, Ty::Ptr, &[self.typed(value)]),
                None => self.given_to_c(ty, self.values[value]),
            };
            args.push((layout.foreign(ty), given));
        }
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
        self.need(Need::Native(id));
        let call = |writer: &mut Self| {
            writer.call_with(result, format_args!("call {result}{signature} {name}({}){attributes}", Typed(&args)))
        };
        let returned = self.keeping_roots(call);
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
            (Some(_), _) => params.push((*ty, *arg)),
            (None, Operand::Named("%home", _)) => *arg = Operand::Int(home::HEAP),
            (None, Operand::Named("%loan" | "%room", _)) => *arg = Operand::Null,
            (None, _) => {
                *arg = Operand::Symbol(&site, 0);
                let origin = format!("{site}.origin");
                put!(*out, "{site}.name = private constant {}\n", CString(ast.name(row.name)));
                put!(*out, "{site}.file = private constant {}\n", CString(ast.path(row.span)));
                put!(*out, "{origin} = private constant %Origin {{ ptr {site}.name, ptr {site}.file }}\n");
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
        _ => put!(code, " %result = {call}\n ret {held} %result\n"),
    }
    put!(*out, "define {linkage} {result} {name}({}) nounwind uwtable {{\n{code}}}\n", Typed(&params));
}
