//! The constants that describe each type and shape to fencert.

use fence_abi::{self as abi, Formed, SiteKind, TypeKind};
use fence_schema::ast::*;

use crate::ir::{Operand, put};
use crate::layout::HEADER;
use crate::module::Module;
use crate::piece::Need;
use crate::program::Program;

/// What differs from one descriptor to the next.
#[derive(Default)]
struct Descriptor {
    name: String,
    inner: Option<TypeId>,
    shape: Option<ShapeId>,
    variants: Vec<String>,
    size: u32,
    tag: u32,
}

pub fn define(module: &mut Module) {
    let ast = module.program.ast;
    ast.types.ids().for_each(|ty| describe_type(module, ty));
    ast.shapes.ids().for_each(|shape| describe_shape(module, shape));
}

fn describe_type(module: &mut Module, ty: TypeId) {
    let Program { ast, symbols, layout, .. } = module.program;
    let mut descriptor = Descriptor { name: ast.type_name(ty), size: layout.stored_bytes(ty), ..Descriptor::default() };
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
            (descriptor.inner, descriptor.size) = (Some(element), abi::SLICE_BYTES as u32);
            descriptor.tag = match module.program.facts.types[element].inlined {
                true => module.program.element_bytes(element),
                false => module.program.facts.types[ty].slides.into(),
            };
            TypeKind::Slice
        }
    };
    write(module, &symbols.types[ty], kind, descriptor);
}

fn describe_shape(module: &mut Module, id: ShapeId) {
    let Program { ast, symbols, layout, .. } = module.program;
    let shape = &ast.shapes[id];
    let (kind, inner) = match shape.kind {
        ShapeKind::Record => (TypeKind::Record, None),
        ShapeKind::State => (TypeKind::State, None),
        ShapeKind::Value => (TypeKind::Value, None),
        ShapeKind::Variant => (TypeKind::Variant, Some(shape.ty)),
        ShapeKind::Closure(_) => (TypeKind::Closure, Some(shape.ty)),
    };
    let (name, size, tag) = (ast.name(shape.name).into(), layout.sizes[id], ast.tag_of(id));
    write(
        module,
        &symbols.shapes[id],
        kind,
        Descriptor { name, inner, shape: Some(id), size, tag, variants: Vec::new() },
    );
}

fn write(module: &mut Module, symbol: &str, kind: TypeKind, descriptor: Descriptor) {
    let (Program { ast, symbols, layout, .. }, Descriptor { name, inner, shape, variants, size, tag }) =
        (module.program, descriptor);
    let (mut fields, mut references, mut constant) = (Vec::new(), Vec::new(), Operand::Null);
    for id in shape.into_iter().flat_map(|shape| ast.shapes[shape].fields.ids::<FieldId>()) {
        let (field, offset) = (&ast.fields[id], layout.offsets[id]);
        let name = module.c_string(Some(ast.name(field.name)));
        fields.push(layout.record::<abi::Field>(&[&name, &symbols.types[field.ty], &offset]).to_string());
        references.extend(ast.is_reference(field.ty).then(|| format!("i32 {offset}")));
    }
    if let Some(shape) = shape.filter(|&shape| kind == TypeKind::Variant && ast.is_constant(shape)) {
        module.needs.insert(Need::Instance(shape));
        constant = Operand::Symbol(&symbols.instances[shape], HEADER);
    }
    let unique = shape.map(|shape| ast.name(ast.shapes[shape].symbol)).filter(|&unique| unique != name);
    let value = layout
        .record::<abi::Type>(&[
            &layout.site(Operand::Symbol(symbol, 0), Operand::Null, 0, SiteKind::New),
            &module.c_string(Some(&name)),
            &inner.map_or("null", |ty| &symbols.types[ty]),
            &module.array("%Field", &fields),
            &module.array("i32", &references),
            &module.array("ptr", &variants),
            &constant,
            &(kind as u32),
            &size,
            &fields.len(),
            &references.len(),
            &variants.len(),
            &tag,
            &module.c_string(unique),
        ])
        .to_string();
    let (linkage, alignment) = (module.shared(), layout.target.alignment(abi::Type::FORM));
    put!(module.text, "{symbol} = {linkage} constant {value}, align {alignment}\n");
}
