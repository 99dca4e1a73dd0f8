//! The contract of `fence-parse`, but for the code of functions:
//!
//! - every id and run is in range;
//! - the type table opens with the basic types and has no repeats, and a slice or function type comes after its parts;
//! - a shape, its type and its fields name each other;
//! - symbols are unique, and a closure and its body name each other;
//! - `main` takes nothing and returns an `int`.

use std::collections::HashSet;

use super::code;
use super::rules::{Broken, Verdict, each, require, row, rows};
use crate::ast::*;
use crate::table::Id;

pub fn ast(ast: &Ast) -> Verdict {
    require(!ast.files.is_empty(), "there is no file")?;
    require(ast.types.rows.starts_with(&Type::BASIC), "the basic types do not come first")?;
    require(ast.bodies.len() == ast.funcs.len(), "not every function has a body")?;
    row(&ast.names, ast.name)?;
    each("text", &ast.texts.rows, |_, text| require(!text.contains(&0), "it holds a zero byte"))?;
    each("listed type", &ast.type_lists, |_, &ty| value_type(ast, ty))?;
    each("field", &ast.fields.rows, |index, field| check_field(ast, index, field))?;
    let mut types = HashSet::new();
    each("type", &ast.types.rows, |index, &ty| check_type(ast, index, ty, &mut types))?;
    each("shape", &ast.shapes.rows, |index, shape| check_shape(ast, index, shape))?;
    each("function", &ast.funcs.rows, |index, func| check_signature(ast, FuncId::new(index), func))?;
    each("native", &ast.natives.rows, |_, native| check_native(ast, native))?;
    each("global", &ast.globals.rows, |_, global| {
        row(&ast.names, global.name)?;
        span(ast, global.span)?;
        value_type(ast, global.ty)
    })?;
    each("column", &ast.columns.rows, |_, column| match column.shape.some() {
        Some(shape) => require(row(&ast.shapes, shape)?.kind == ShapeKind::Record, "it is not of a record"),
        None => Ok(()),
    })?;
    each("query", &ast.queries.rows, |_, columns| {
        require(!columns.is_empty(), "it has no column")?;
        columns.iter().try_for_each(|&column| row(&ast.columns, column).map(drop))
    })?;
    each("cap", &ast.caps, |_, cap| {
        require(ast.element(row(&ast.fields, cap.field)?.ty).is_some(), "it is not on a slice")
    })?;
    unique(ast, "shape", ast.shapes.rows.iter().map(|shape| shape.symbol))?;
    unique(ast, "function", ast.funcs.rows.iter().map(|func| func.symbol))?;
    unique(ast, "export", ast.funcs.rows.iter().filter_map(|func| func.export.some()))?;
    unique(ast, "global", ast.globals.rows.iter().map(|global| global.symbol))?;
    unique(ast, "column", ast.columns.rows.iter().map(|column| column.name))?;
    let main = row(&ast.funcs, ast.main)?;
    require(main.params.get() == 0 && main.result == TypeId::INT && !main.library, "`main` has the wrong signature")?;
    code::bodies(ast)
}

#[inline]
pub(super) fn span(ast: &Ast, span: Span) -> Verdict {
    row(&ast.files, span.file()).map(drop)
}

fn value_type(ast: &Ast, ty: TypeId) -> Verdict {
    require(!matches!(row(&ast.types, ty)?, Type::Void | Type::Byte), "no value has this type")
}

fn result_type(ast: &Ast, ty: TypeId) -> Verdict {
    require(*row(&ast.types, ty)? != Type::Byte, "its result is a byte")
}

fn names<const N: usize>(ast: &Ast, needed: [NameId; N], optional: &[NameId]) -> Verdict {
    let present = optional.iter().filter_map(|name| name.some());
    needed.into_iter().chain(present).try_for_each(|name| row(&ast.names, name).map(drop))
}

fn unique(ast: &Ast, what: &str, symbols: impl Iterator<Item = NameId>) -> Verdict {
    let mut seen = HashSet::new();
    for symbol in symbols {
        let symbol = row(&ast.names, symbol)?.as_str();
        if !seen.insert(symbol) {
            return Err(format!("the {what} symbol `{symbol}` is used twice").into());
        }
    }
    Ok(())
}

fn check_field(ast: &Ast, index: usize, field: &Field) -> Verdict {
    names(ast, [field.name], &[field.owns])?;
    span(ast, field.span)?;
    require(*row(&ast.types, field.ty)? != Type::Void, "it is void")?;
    require(row(&ast.shapes, field.shape)?.fields.range().contains(&index), "its shape does not list it")
}

fn check_type<'a>(ast: &'a Ast, index: usize, ty: Type, seen: &mut HashSet<(Type, &'a [TypeId])>) -> Verdict {
    let owns = |shape: &Shape| require(shape.ty.index() == index, "its shape has another type");
    let earlier = |part: TypeId| require(part.index() < index, "it comes before one of its parts");
    let mut content = (ty, &[][..]);
    match ty {
        Type::Record(shape) | Type::Value(shape) => owns(row(&ast.shapes, shape)?)?,
        Type::Enum { name, variants } => {
            names(ast, [name], &[])?;
            require(variants.count() > 0, "it has no variant")?;
            rows(&ast.shapes.rows, variants)?.iter().try_for_each(owns)?;
        }
        Type::Slice(element) => earlier(element).and(require(element != TypeId::VOID, "its elements are void"))?,
        Type::Func { params, result } => {
            content = (Type::Func { params: Default::default(), result }, rows(&ast.type_lists, params)?);
            content.1.iter().chain([&result]).try_for_each(|&part| earlier(part))?;
            result_type(ast, result)?;
        }
        _ => {}
    }
    require(seen.insert(content), "it is there twice")
}

fn check_shape(ast: &Ast, index: usize, shape: &Shape) -> Verdict {
    let id = ShapeId::new(index);
    names(ast, [shape.name], &[])?;
    span(ast, shape.span)?;
    let fields = rows(&ast.fields.rows, shape.fields)?;
    require(fields.iter().all(|field| field.shape == id), "a field has another shape")?;
    let agrees = match (shape.kind, *row(&ast.types, shape.ty)?) {
        (ShapeKind::Record | ShapeKind::State, Type::Record(own)) => own == id,
        (ShapeKind::Value, Type::Value(own)) => {
            own == id
                && !fields.is_empty()
                && fields.iter().all(|field| matches!(field.ty, TypeId::INT | TypeId::FIXED))
        }
        (ShapeKind::Variant, Type::Enum { variants, .. }) => variants.range().contains(&index),
        (ShapeKind::Closure(body), Type::Func { .. }) => row(&ast.funcs, body)?.closure == id,
        _ => false,
    };
    require(agrees, "its kind, type and fields disagree")
}

fn check_signature(ast: &Ast, id: FuncId, func: &Func) -> Verdict {
    names(ast, [func.name], &[func.export, func.creates, func.releases])?;
    span(ast, func.span)?;
    result_type(ast, func.result)?;
    let locals = &ast.bodies[id].locals.rows;
    each("local", locals, |_, local| names(ast, [], &[local.name]).and(value_type(ast, local.ty)))?;
    let own = locals.get(..func.params.get() as usize).ok_or(Broken::from("it has more parameters than locals"))?;
    let Some(closure) = func.closure.some() else { return Ok(()) };
    let shape = row(&ast.shapes, closure)?;
    let fits = matches!(ast.types[shape.ty], Type::Func { params, result }
        if result == func.result && own.iter().map(|local| &local.ty).eq([&shape.ty].into_iter().chain(ast.type_list(params))));
    require(fits && shape.kind == ShapeKind::Closure(id), "it does not fit its closure")?;
    require(!func.library && func.export.some().is_none(), "a closure's body is `library`, or exported")
}

fn check_native(ast: &Ast, native: &Native) -> Verdict {
    names(ast, [native.name, native.symbol], &[native.creates, native.releases])?;
    result_type(ast, native.result)?;
    let params = rows(&ast.type_lists, native.params)?;
    require(!native.aliases || !params.is_empty(), "it aliases an argument that it lacks")?;
    require(!native.drafts || native.allocates && !native.located, "it cannot write into a draft")?;
    require(!native.allocates || native.result == TypeId::STRING, "it allocates something other than a string")
}
