//! The program's data as a debugger finds it: states and module-level values by name, and components by entity.

use fence_schema::ast::*;

use crate::debug_types::{self, debug_type};
use crate::ir::{Builder, Conversion, Escaped, Odds, Operation, Scopes, Subprogram, Ty, Typed, put, tag};
use crate::layout::HEADER;
use crate::module::Module;
use crate::piece::Need;
use crate::symbols;

/// What to put after the definition of a state's instance.
pub fn state(module: &mut Module, shape: ShapeId) -> String {
    let Shape { name, span, .. } = module.program.ast.shapes[shape];
    variable(module, name, span, HEADER, |module| debug_types::record(module.program, shape, &mut module.needs))
}

/// What to put after the definition of a module-level value.
pub fn global(module: &mut Module, Global { name, ty, span, .. }: Global) -> String {
    variable(module, name, span, 0, |module| debug_types::stored(module.program, ty, &mut module.needs))
}

fn variable(
    module: &mut Module,
    name: NameId,
    span: Span,
    offset: u32,
    ty: impl FnOnce(&mut Module) -> String,
) -> String {
    let (ast, file) = (module.program.ast, module.program.symbols.files[span.file()]);
    if !module.program.options.debug || ast.files[span.file()].prelude {
        return String::new();
    }
    module.needs.insert(Need::DebugFile(span.file()));
    let described = format!(
        "!DIGlobalVariableExpression(var: !DIGlobalVariable(name: \"{}\", scope: {}, file: !{file}, line: {}, type: {}, \
         isDefinition: true), expr: !DIExpression(DW_OP_plus_uconst, {offset}))",
        Escaped(ast.name(name)),
        tag::DEBUG_UNIT,
        span.line(),
        ty(module),
    );
    let attachment = format!(", !dbg {described}");
    module.debug_variables.push(described);
    attachment
}

/// Defines `Spot(entity)` for each component `Spot`. Only a debugger calls it, and gets null if the entity has none.
pub fn components(module: &mut Module) {
    let (program, ast) = (module.program, module.program.ast);
    for (id, column) in ast.columns.iter().filter(|_| program.options.debug) {
        let Some(shape) = column.shape.some() else { continue };
        let (Shape { name, ty, span, .. }, number) = (ast.shapes[shape], program.symbols.column_subprograms[id]);
        module.needs.extend([Need::DebugFile(span.file()), Need::DebugType(ty), Need::DebugType(TypeId::INT)]);
        let (mut ir, file) = (Builder::new(0, false, span), program.symbols.files[span.file()]);
        let types = format!("!{}, !{}", debug_type(program, ty), debug_type(program, TypeId::INT));
        let subprogram = Subprogram { name: ast.name(name), span, file, types: &types, artificial: true };
        ir.scopes = Some(Scopes::new(number, subprogram, false, &mut ir.data));

        let (rows, given, labels) = (Typed::symbol(&program.symbols.columns[id]), Ty::I32.named("%p", 0), ir.labels());
        let entity = ir.convert(Conversion::SignExtend, given, Ty::I64);
        let has = ir.operate(Operation::Has, Ty::I1, &[rows, entity]);
        ir.go_on_if(has, labels.begin(), labels.end(), Odds::Unknown);
        let row = ir.operate(Operation::RowAt, Ty::Ptr, &[rows, entity, Ty::I64.int(program.layout.stride(shape))]);
        ir.give_back(row);
        ir.label(labels.end());
        ir.give_back(Typed::NULL);

        let symbol = symbols::global("component", ast.name(column.name));
        let definition = ir.finish(format!("define hidden ptr {symbol}({given}) nounwind uwtable !dbg !{number}"));
        put!(module.text, "{}{definition}", ir.data);
        module.operations.add(&ir.operations);
    }
}
