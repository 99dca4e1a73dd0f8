//! Ludic's types as a debugger reads them. They are described as C's, so `print *rec` and `print xs.data[2]` work.

use fence_abi::{DEBUG_PRODUCER, Slice, offset};
use fence_schema::ast::*;
use fence_schema::units::PLAIN_FIXED;

use crate::ir::{Escaped, commas, put, tag};
use crate::piece::{Need, Needs};
use crate::program::Program;

const UNIT: &str = tag::DEBUG_UNIT;

pub fn debug_type(program: &Program, ty: TypeId) -> u32 {
    program.symbols.type_numbers[ty] + 1
}

/// What a module with debug information has once.
pub fn define_unit(program: &Program, file: FileId, variables: &[String], out: &mut String) {
    let file = program.symbols.files[file];
    put!(
        *out,
        "declare void @llvm.dbg.declare(metadata, metadata, metadata)\n!llvm.dbg.cu = !{{{UNIT}}}\n!llvm.module.flags = !{{!1, !2}}\n"
    );
    put!(
        *out,
        "{UNIT} = distinct !DICompileUnit(language: DW_LANG_C99, file: !{file}, producer: \"{DEBUG_PRODUCER}\", \
         emissionKind: FullDebug, nameTableKind: None, globals: !{{{}}})\n",
        variables.join(", ")
    );
    put!(*out, "!1 = !{{i32 2, !\"Debug Info Version\", i32 3}}\n!2 = !{{i32 7, !\"Dwarf Version\", i32 4}}\n");
}

pub fn describe(program: &Program, ty: TypeId, needs: &mut Needs) -> String {
    let (ast, layout) = (program.ast, &program.layout);
    let name = Escaped(ast.type_name(ty));
    let basic = |bits: u32, encoding: &str| {
        format!("!DIBasicType(name: \"{name}\", size: {bits}, encoding: DW_ATE_{encoding})")
    };
    let bits = layout.target.pointer_bytes * 8;
    let pointer = |to: &str| format!("!DIDerivedType(tag: DW_TAG_pointer_type, baseType: {to}, size: {bits})");
    match ast.types[ty] {
        Type::Bool => basic(8, "boolean"),
        Type::Byte => basic(8, "unsigned"),
        Type::Void | Type::Int => basic(32, "signed"),
        Type::Fixed => PLAIN_FIXED.into(),
        Type::Long => basic(64, "signed"),
        Type::Float => basic(32, "float"),
        Type::Double => basic(64, "float"),
        Type::String => pointer("!DIBasicType(name: \"char\", size: 8, encoding: DW_ATE_signed_char)"),
        Type::Pointer => pointer("null"),
        Type::Func { .. } => pointer(&pointer("!DISubroutineType(types: !{})")),
        Type::Value(shape) => record(program, shape, needs),
        Type::Record(shape) => pointer(&record(program, shape, needs)),
        Type::Enum { name, variants } => {
            let shapes = variants.ids::<ShapeId>();
            let names = shapes.clone().enumerate().map(|(tag, shape)| {
                format!("!DIEnumerator(name: \"{}\", value: {tag})", Escaped(ast.name(ast.shapes[shape].name)))
            });
            let tag = member("tag", &composite("enumeration", "", 4, &commas(names)), 0, 4);
            let payloads = shapes.clone().filter(|&shape| !ast.is_constant(shape));
            let payloads = payloads.map(|shape| {
                member(ast.name(ast.shapes[shape].name), &record(program, shape, needs), 0, layout.sizes[shape])
            });
            let size = shapes.map(|shape| layout.sizes[shape]).max().unwrap_or(4);
            pointer(&composite("union", ast.name(name), size, &commas([tag].into_iter().chain(payloads))))
        }
        Type::Slice(element) => {
            let members = [
                member(
                    "data",
                    &pointer(&stored(program, element, needs)),
                    offset!(layout.target, Slice, data),
                    layout.target.pointer_bytes,
                ),
                member("len", &stored(program, TypeId::INT, needs), offset!(layout.target, Slice, len), 4),
            ];
            pointer(&composite("structure", &ast.type_name(ty), layout.target.size::<Slice>(), &commas(members)))
        }
    }
}

/// The type as a field, an element or a module-level value has it. There a `bool` is wider than in a local.
pub fn stored(program: &Program, ty: TypeId, needs: &mut Needs) -> String {
    if ty == TypeId::BOOL {
        return format!(
            "!DIBasicType(name: \"bool\", size: {}, encoding: DW_ATE_boolean)",
            program.layout.stored_bytes(ty) * 8
        );
    }
    needs.insert(Need::DebugType(ty));
    format!("!{}", debug_type(program, ty))
}

pub fn record(program: &Program, shape: ShapeId, needs: &mut Needs) -> String {
    let (ast, layout) = (program.ast, &program.layout);
    let members = ast.shapes[shape].fields.ids().map(|id: FieldId| {
        let Field { name, ty, .. } = ast.fields[id];
        member(ast.name(name), &stored(program, ty, needs), layout.offsets[id], layout.stored_bytes(ty))
    });
    composite("structure", ast.name(ast.shapes[shape].name), layout.sizes[shape], &commas(members))
}

fn composite(tag: &str, name: &str, bytes: u32, members: &str) -> String {
    let (name, bits) = (Escaped(name), bytes * 8);
    format!("!DICompositeType(tag: DW_TAG_{tag}_type, name: \"{name}\", size: {bits}, elements: !{{{members}}})")
}

fn member(name: &str, ty: &str, offset: u32, bytes: u32) -> String {
    let (name, offset, bits) = (Escaped(name), offset * 8, bytes * 8);
    format!("!DIDerivedType(tag: DW_TAG_member, name: \"{name}\", baseType: {ty}, size: {bits}, offset: {offset})")
}
