//! What a program has once: states, globals, columns, the tables that fencert reads, and `main`.

use std::fmt::Display;

use clap::ValueEnum;
use fence_abi::{self as abi, BoundKind, WATCHED};
use fence_schema::ast::*;
use fence_schema::frames::{Call, Holder, What};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::ir::{Operand, put};
use crate::layout::HEADER;
use crate::module::Module;
use crate::piece::{CountedLine, Need};
use crate::program::Program;
use crate::symbols::c_name;
use crate::{debug_data, descriptors, wrappers};

pub fn define(module: &mut Module, lines: &[CountedLine]) {
    module.has_data = true;
    descriptors::define(module);
    debug_data::components(module);
    entry_points(module);
    main(module, lines);
}

/// An array and its length.
type CountedArray = [String; 2];

fn counted(module: &mut Module, ty: &str, rows: &[String]) -> CountedArray {
    [module.array(ty, rows), rows.len().to_string()]
}

fn states(module: &mut Module) -> CountedArray {
    let (Program { ast, symbols, layout, .. }, linkage, mut rows) = (module.program, module.shared(), Vec::new());
    for shape in ast.shapes.ids().filter(|&shape| ast.shapes[shape].kind == ShapeKind::State) {
        let (name, header) = (&symbols.instances[shape], Operand::Symbol(&symbols.shapes[shape], WATCHED as u32));
        let fields = format!("[{} x i8]", layout.block(shape) - HEADER);
        let shown = debug_data::state(module, shape);
        let object = layout.static_object(header, &fields, "zeroinitializer");
        put!(module.text, "{name} = {linkage} global {object}, align 8{shown}\n");
        rows.push(format!("ptr {}", Operand::Symbol(name, HEADER)));
    }
    counted(module, "ptr", &rows)
}

fn globals(module: &mut Module) -> CountedArray {
    let (Program { ast, symbols, layout, .. }, linkage, mut rows) = (module.program, module.shared(), Vec::new());
    for (id, global) in ast.globals.iter() {
        let (symbol, shown) = (&symbols.globals[id], debug_data::global(module, *global));
        put!(module.text, "{symbol} = {linkage} global {} zeroinitializer, align 8{shown}\n", layout.stored(global.ty));
        let name = module.c_string(Some(ast.name(global.name)));
        rows.push(layout.record::<abi::Global>(&[&name, &symbols.types[global.ty], symbol]).to_string());
    }
    counted(module, "%Global", &rows)
}

fn columns(module: &mut Module) -> CountedArray {
    let (Program { ast, symbols, layout, .. }, linkage, mut rows) = (module.program, module.shared(), Vec::new());
    for (id, column) in ast.columns.iter() {
        let (symbol, name) = (&symbols.columns[id], module.c_string(Some(ast.name(column.name))));
        let (ty, stride) =
            column.shape.some().map_or(("null", 0), |shape| (&symbols.shapes[shape], layout.stride(shape)));
        let fields: [&dyn Display; _] =
            [&Operand::Null, &Operand::Null, &Operand::Null, &name, &ty, &stride, &Operand::Null, &0];
        put!(module.text, "{symbol} = {linkage} global {}\n", layout.record::<abi::Column>(&fields));
        rows.push(format!("ptr {symbol}"));
    }
    counted(module, "ptr", &rows)
}

fn line_counts(module: &mut Module, lines: &[CountedLine]) -> CountedArray {
    let (program, mut rows) = (module.program, Vec::new());
    for &CountedLine { func, counter, span } in lines {
        let counters = program.counters(func);
        if counter == 0 && !module.has(func) {
            put!(module.text, "{counters} = external global i64\n");
        }
        module.needs.insert(Need::FileName(span.file()));
        let file = format!("@file{}", program.symbols.files[span.file()]);
        let count = format!("getelementptr (i64, ptr {counters}, i64 {counter})");
        rows.push(program.layout.record::<abi::LineCount>(&[&file, &span.line(), &count]).to_string());
    }
    counted(module, "%LineCount", &rows)
}

fn calls(module: &mut Module) -> CountedArray {
    let program @ Program { ast, frames, layout, .. } = module.program;
    let mut calls: Vec<_> = frames.calls.iter().map(|call| (program.hash(call.callee), call)).collect();
    calls.sort_by_key(|&(callee, _)| callee);
    let mut names = FxHashMap::default();
    let shown = |call: &Call| {
        let caller = &ast.funcs[call.caller];
        (!caller.hidden && !caller.library).then(|| ast.name(caller.name))
    };
    for (_, call) in &calls {
        names.entry(shown(call)).or_insert_with_key(|&name| module.c_string(name));
    }
    let row = |(callee, call): (u64, &Call)| {
        let (name, tag) = (&names[&shown(call)], if program.tags_calls() { call.tag } else { 0 });
        layout.record::<abi::Call>(&[&(callee as i64), &(program.hash(call.caller) as i64), name, &tag]).to_string()
    };
    let rows: Vec<String> = calls.into_par_iter().map(row).collect();
    counted(module, "%Call", &rows)
}

fn bounds(module: &mut Module) -> CountedArray {
    let Program { ast, frames, layout, .. } = module.program;
    let capped = ast.caps.iter().map(|cap| (Holder::Field(cap.field), BoundKind::Capped, cap.most.get()));
    let limited = frames.limits.iter().map(|limit| (limit.holder, BoundKind::Limited, limit.most.get()));
    let growing = frames.findings.iter().filter_map(|finding| match finding.what {
        What::Grow(_, holder) => Some((holder, BoundKind::OnlyGrows, 0)),
        _ => None,
    });
    let row = |(holder, kind, most): (Holder, BoundKind, u32)| {
        let name = module.c_string(Some(&holder.name(ast)));
        layout.record::<abi::Bound>(&[&name, &(kind as u32), &(most as i32)]).to_string()
    };
    let rows: Vec<String> = capped.chain(limited).chain(growing).map(row).collect();
    counted(module, "%Bound", &rows)
}

fn entry_points(module: &mut Module) {
    let (linkage, Module { program, text, needs, names, .. }) = (module.shared(), module);
    for &func in program.facts.callbacks.iter() {
        wrappers::define(program, func, linkage, &program.callback(func), needs, text);
    }
    for &func in program.facts.emitted.iter() {
        if let Some(name) = program.ast.funcs[func].export.some().map(|name| c_name(program.ast.name(name))) {
            wrappers::define(program, func, "default", &name, needs, text);
            names.insert(name);
        }
    }
}

fn hook(module: &mut Module, wanted: bool, symbol: &str) -> String {
    if !wanted {
        return "null".into();
    }
    put!(module.text, "declare void @{symbol}()\n");
    format!("@{symbol}")
}

fn main(module: &mut Module, lines: &[CountedLine]) {
    let program @ Program { ast, options, frames, layout, .. } = module.program;
    let mode = options.fence.and_then(|mode| mode.to_possible_value());
    let fields: &[&[String]] = &[
        &[program.callback(ast.main), module.c_string(Some(options.title.as_deref().unwrap_or(ast.name(ast.name))))],
        &states(module),
        &globals(module),
        &columns(module),
        &line_counts(module, lines),
        &calls(module),
        &bounds(module),
        &[frames.asks.protocol, frames.asks.figures].map(|asks| u8::from(asks).to_string()),
        &[
            module.c_string(mode.as_ref().map(|mode| mode.get_name())),
            module.c_string(options.fence_warm.map(|frames| frames.to_string()).as_deref()),
            module.c_string(options.fence_census.as_deref()),
            hook(module, options.windowed, "fence_window_platform"),
            hook(module, options.dev && !options.is_wasm(), "fence_dev_frame"),
        ],
    ];
    let fields: Vec<&dyn Display> = fields.iter().copied().flatten().map(|field| field as &dyn Display).collect();
    let table = module.private(layout.record::<abi::Program>(&fields));
    if options.emit_module {
        let version = module.c_string(Some(env!("CARGO_PKG_VERSION")));
        let add = format!("call void @fence_module_add(ptr {table}, ptr {version})");
        put!(module.text, "define internal void @join() nounwind {{\n {add}\n ret void\n}}\n");
        return module.run_on_load("@join");
    }
    let mut start = format!("call void @fence_start(ptr {table}, i32 %argc, ptr %argv)");
    if options.coverage {
        start = format!("call void {}()\n {start}", hook(module, true, "fence_report_coverage"));
    }
    put!(module.text, "define i32 @main(i32 %argc, ptr %argv) nounwind {{\n {start}\n unreachable\n}}\n");
}
