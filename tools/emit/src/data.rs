//! What a program has once: type descriptors, states, globals, columns, the tables that fencert reads, and `main`.

use std::fmt::Display;

use clap::ValueEnum;
use fence_abi::{self as abi, BoundKind, SiteKind, TypeKind, WATCHED};
use fence_schema::ast::*;
use fence_schema::frames::{Call, Holder, What};
use fence_schema::table::Id;
use rustc_hash::FxHashMap;

use crate::function;
use crate::layout::HEADER;
use crate::module::Module;
use crate::operand::{CString, Operand, commas, put};
use crate::piece::{CountedLine, Need};
use crate::program::Program;
use crate::symbols::c_name;

/// fence-abi's structs, field for field.
pub const STRUCTS: &str = "\
%Origin = type { ptr, ptr, i64 }
%Bound = type { ptr, i32, i32 }
%Call = type { i64, i64, ptr, i64 }
%Site = type { ptr, ptr, i32, i32, i64 }
%Type = type { %Site, ptr, ptr, ptr, ptr, ptr, ptr, i32, i32, i32, i32, i32, i32, ptr }
%Field = type { ptr, ptr, i64 }
%Column = type { ptr, ptr, ptr, ptr, i64 }
%Global = type { ptr, ptr, ptr }
%LineCount = type { ptr, i64, ptr }
%Program = type { ptr, ptr, ptr, i64, ptr, i64, ptr, i64, ptr, i64, ptr, i64, ptr, i64, i32, i32, ptr, ptr, ptr, ptr, ptr }
";

const _: () = {
    assert!(size_of::<abi::Origin>() == 24 && size_of::<abi::Site>() == 32 && size_of::<abi::Type>() == 112);
    assert!(size_of::<abi::Field>() == 24 && size_of::<abi::Column>() == 40 && size_of::<abi::Global>() == 24);
    assert!(size_of::<abi::LineCount>() == 24 && size_of::<abi::Program>() == 160 && size_of::<abi::Call>() == 32);
};

pub fn site_value(ty: Operand, origin: Operand, line: u32, kind: SiteKind) -> impl Display {
    std::fmt::from_fn(move |out| {
        write!(out, "%Site {{ ptr {ty}, ptr {origin}, i32 {line}, i32 {}, i64 0 }}", kind as u32)
    })
}

pub fn tag_of(ast: &Ast, shape: ShapeId) -> usize {
    match ast.types[ast.shapes[shape].ty] {
        Type::Enum { variants, .. } => shape.index() - variants.range().start,
        _ => 0,
    }
}

pub fn define(module: &mut Module, lines: &[CountedLine]) {
    module.has_data = true;
    let program = module.program;
    let mut data = Data { program, shared: module.shared(), module, privates: 0 };
    program.ast.types.ids().for_each(|ty| data.describe_type(ty));
    program.ast.shapes.ids().for_each(|shape| data.describe_shape(shape));
    data.wrappers();
    data.program(lines);
}

struct Data<'m, 'a> {
    program: &'a Program<'a>,
    module: &'m mut Module<'a>,
    shared: &'static str,
    privates: u32,
}

/// What differs from one descriptor to the next.
#[derive(Default)]
struct Descriptor {
    name: String,
    inner: Option<TypeId>,
    shape: Option<ShapeId>,
    variants: Vec<String>,
    size: u32,
}

impl Data<'_, '_> {
    fn private(&mut self, value: impl Display) -> String {
        self.privates += 1;
        put!(self.module.text, "@d{} = private unnamed_addr constant {value}\n", self.privates);
        format!("ptr @d{}", self.privates)
    }

    fn text(&mut self, text: Option<&str>) -> String {
        text.map_or("ptr null".into(), |text| self.private(CString(text)))
    }

    fn array(&mut self, ty: &str, rows: &[String]) -> String {
        if rows.is_empty() {
            "ptr null".into()
        } else {
            self.private(format_args!("[{} x {ty}] [{}]", rows.len(), rows.join(", ")))
        }
    }

    /// An array and its length.
    fn table(&mut self, ty: &str, rows: &[String]) -> String {
        format!("{}, i64 {}", self.array(ty, rows), rows.len())
    }

    fn describe_type(&mut self, ty: TypeId) {
        let Program { ast, symbols, layout, .. } = self.program;
        let mut descriptor =
            Descriptor { name: ast.type_name(ty), size: layout.stored(ty).bytes(), ..Descriptor::default() };
        let kind = match ast.types[ty] {
            Type::Void | Type::Record(_) | Type::Value(_) => return,
            Type::Bool => TypeKind::Bool,
            Type::Byte => TypeKind::Byte,
            Type::Int => TypeKind::Int,
            Type::Long => TypeKind::Long,
            Type::Fixed => TypeKind::Fixed,
            Type::Float => TypeKind::Float,
            Type::Double => TypeKind::Double,
            Type::String => TypeKind::String,
            Type::Pointer => TypeKind::Pointer,
            Type::Func { .. } => TypeKind::Func,
            Type::Enum { variants, .. } => {
                descriptor.variants =
                    variants.ids().map(|shape: ShapeId| format!("ptr {}", symbols.shapes[shape])).collect();
                TypeKind::Enum
            }
            Type::Slice(element) => {
                (descriptor.inner, descriptor.size) = (Some(element), size_of::<abi::Slice>() as u32);
                TypeKind::Slice
            }
        };
        self.descriptor(&symbols.types[ty], kind, descriptor);
    }

    fn describe_shape(&mut self, id: ShapeId) {
        let Program { ast, symbols, layout, .. } = self.program;
        let shape = &ast.shapes[id];
        let (kind, inner) = match shape.kind {
            ShapeKind::Record => (TypeKind::Record, None),
            ShapeKind::State => (TypeKind::State, None),
            ShapeKind::Value => (TypeKind::Value, None),
            ShapeKind::Variant => (TypeKind::Variant, Some(shape.ty)),
            ShapeKind::Closure(_) => (TypeKind::Closure, Some(shape.ty)),
        };
        let (name, size) = (ast.name(shape.name).into(), layout.sizes[id]);
        self.descriptor(
            &symbols.shapes[id],
            kind,
            Descriptor { name, inner, shape: Some(id), size, variants: Vec::new() },
        );
    }

    fn descriptor(
        &mut self,
        symbol: &str,
        kind: TypeKind,
        Descriptor { name, inner, shape, variants, size }: Descriptor,
    ) {
        let Program { ast, symbols, layout, .. } = self.program;
        let (mut fields, mut references, mut constant) = (Vec::new(), Vec::new(), Operand::Null);
        for id in shape.into_iter().flat_map(|shape| ast.shapes[shape].fields.ids::<FieldId>()) {
            let (field, offset) = (&ast.fields[id], layout.offsets[id]);
            fields.push(format!(
                "%Field {{ {}, ptr {}, i64 {offset} }}",
                self.text(Some(ast.name(field.name))),
                symbols.types[field.ty]
            ));
            references.extend(ast.is_reference(field.ty).then(|| format!("i32 {offset}")));
        }
        if let Some(shape) = shape.filter(|&shape| kind == TypeKind::Variant && ast.is_constant(shape)) {
            self.module.needs.insert(Need::Instance(shape));
            constant = Operand::Symbol(&symbols.instances[shape], HEADER);
        }
        let tag = shape.map_or(0, |shape| tag_of(ast, shape));
        let numbers = [kind as usize, size as usize, fields.len(), references.len(), variants.len(), tag];
        let parts = [
            site_value(Operand::Symbol(symbol, 0), Operand::Null, 0, SiteKind::New).to_string(),
            self.text(Some(&name)),
            format!("ptr {}", inner.map_or("null", |ty| &symbols.types[ty])),
            self.array("%Field", &fields),
            self.array("i32", &references),
            self.array("ptr", &variants),
            format!("ptr {constant}"),
            commas(numbers.map(|number| format!("i32 {number}"))),
            self.text(shape.map(|shape| ast.name(ast.shapes[shape].symbol)).filter(|&unique| unique != name)),
        ];
        put!(
            self.module.text,
            "{symbol} = {} constant %Type {{ {} }}, align {}\n",
            self.shared,
            commas(parts),
            align_of::<abi::Type>()
        );
    }

    fn states(&mut self) -> String {
        let Program { ast, symbols, layout, .. } = self.program;
        let mut rows = Vec::new();
        for shape in ast.shapes.ids().filter(|&shape| ast.shapes[shape].kind == ShapeKind::State) {
            let (name, header) = (&symbols.instances[shape], Operand::Symbol(&symbols.shapes[shape], WATCHED as u32));
            let fields = format!("[{} x i8]", layout.block(shape) - HEADER);
            put!(
                self.module.text,
                "{name} = {} global {{ ptr, {fields} }} {{ ptr {header}, {fields} zeroinitializer }}, align 8\n",
                self.shared
            );
            rows.push(format!("ptr {}", Operand::Symbol(name, HEADER)));
        }
        self.table("ptr", &rows)
    }

    fn globals(&mut self) -> String {
        let Program { ast, symbols, layout, .. } = self.program;
        let mut rows = Vec::new();
        for (id, global) in ast.globals.iter() {
            let symbol = &symbols.globals[id];
            put!(
                self.module.text,
                "{symbol} = {} global {} zeroinitializer, align 8\n",
                self.shared,
                layout.stored(global.ty)
            );
            rows.push(format!(
                "%Global {{ {}, ptr {}, ptr {symbol} }}",
                self.text(Some(ast.name(global.name))),
                symbols.types[global.ty]
            ));
        }
        self.table("%Global", &rows)
    }

    fn columns(&mut self) -> String {
        let Program { ast, symbols, layout, .. } = self.program;
        let mut rows = Vec::new();
        for (id, column) in ast.columns.iter() {
            let (symbol, name) = (&symbols.columns[id], self.text(Some(ast.name(column.name))));
            let (ty, stride) =
                column.shape.some().map_or(("null", 0), |shape| (&symbols.shapes[shape], layout.stride(shape)));
            put!(
                self.module.text,
                "{symbol} = {} global %Column {{ ptr null, ptr null, {name}, ptr {ty}, i64 {stride} }}\n",
                self.shared
            );
            rows.push(format!("ptr {symbol}"));
        }
        self.table("ptr", &rows)
    }

    fn lines(&mut self, lines: &[CountedLine]) -> String {
        let mut rows = Vec::new();
        for &CountedLine { func, counter, span } in lines {
            let counters = function::counters(self.program, func);
            if counter == 0 && !self.module.has(func) {
                put!(self.module.text, "{counters} = external global i64\n");
            }
            self.module.needs.insert(Need::FileName(span.file()));
            let (file, line) = (self.program.symbols.files[span.file()], span.line());
            rows.push(format!(
                "%LineCount {{ ptr @file{file}, i64 {line}, ptr getelementptr (i64, ptr {counters}, i64 {counter}) }}"
            ));
        }
        self.table("%LineCount", &rows)
    }

    fn calls(&mut self) -> String {
        let program @ Program { ast, frames, .. } = self.program;
        let mut calls: Vec<_> = frames.calls.iter().map(|call| (program.hash(call.callee), call)).collect();
        calls.sort_by_key(|&(callee, _)| callee);
        let mut names = FxHashMap::default();
        let mut row = |(callee, call): (u64, &Call)| {
            let (caller, tag) = (&ast.funcs[call.caller], if program.tags_calls() { call.tag } else { 0 });
            let shown = (!caller.hidden && !caller.library).then(|| ast.name(caller.name));
            let name = names.entry(shown).or_insert_with(|| self.text(shown));
            format!("%Call {{ i64 {}, i64 {}, {name}, i64 {tag} }}", callee as i64, program.hash(call.caller) as i64)
        };
        let rows: Vec<String> = calls.into_iter().map(&mut row).collect();
        self.table("%Call", &rows)
    }

    fn bounds(&mut self) -> String {
        let Program { ast, frames, .. } = self.program;
        let capped = ast.caps.iter().map(|cap| (Holder::Field(cap.field), BoundKind::Capped, cap.most.get()));
        let limited = frames.limits.iter().map(|limit| (limit.holder, BoundKind::Limited, limit.most.get()));
        let growing = frames.findings.iter().filter_map(|finding| match finding.what {
            What::Grow(_, holder) => Some((holder, BoundKind::OnlyGrows, 0)),
            _ => None,
        });
        let row = |(holder, kind, most): (Holder, BoundKind, u32)| {
            format!("%Bound {{ {}, i32 {}, i32 {} }}", self.text(Some(&holder.name(ast))), kind as u32, most as i32)
        };
        let rows: Vec<String> = capped.chain(limited).chain(growing).map(row).collect();
        self.table("%Bound", &rows)
    }

    fn wrappers(&mut self) {
        let (program, Module { text, needs, names, .. }) = (self.program, &mut *self.module);
        for &func in &program.survey.callbacks {
            function::wrapper(program, func, self.shared, &program.callback(func), needs, text);
        }
        for &func in &program.survey.funcs {
            if let Some(name) = program.ast.funcs[func].export.some().map(|name| c_name(program.ast.name(name))) {
                function::wrapper(program, func, "default", &name, needs, text);
                names.insert(name);
            }
        }
    }

    fn hook(&mut self, wanted: bool, symbol: &str) -> String {
        if !wanted {
            return "ptr null".into();
        }
        put!(self.module.text, "declare void @{symbol}()\n");
        format!("ptr @{symbol}")
    }

    fn program(&mut self, lines: &[CountedLine]) {
        let Program { ast, options, frames, .. } = self.program;
        let mode = options.fence.and_then(|mode| mode.to_possible_value());
        let parts = [
            format!("ptr {}", self.program.callback(ast.main)),
            self.text(Some(options.title.as_deref().unwrap_or(ast.name(ast.name)))),
            self.states(),
            self.globals(),
            self.columns(),
            self.lines(lines),
            self.calls(),
            self.bounds(),
            format!("i32 {}, i32 {}", u8::from(frames.asks.protocol), u8::from(frames.asks.figures)),
            self.text(mode.as_ref().map(|mode| mode.get_name())),
            self.text(options.fence_warm.map(|frames| frames.to_string()).as_deref()),
            self.text(options.fence_census.as_deref()),
            self.hook(options.windowed, "fence_window_platform"),
            self.hook(options.dev, "fence_dev_frame"),
        ];
        let program = self.private(format_args!("%Program {{ {} }}", commas(parts)));
        let start = format!("call void @fence_start({program}, i32 %argc, ptr %argv)");
        put!(self.module.text, "define i32 @main(i32 %argc, ptr %argv) nounwind {{\n {start}\n unreachable\n}}\n");
    }
}
