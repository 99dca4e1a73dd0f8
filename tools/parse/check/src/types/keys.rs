//! `Key`, the type of text keys. It is a string that mixes with no other, so the checker alone tells it apart.

use fence_schema::ast::*;
use fence_schema::table::{Id, Run, Table};
use rustc_hash::FxHashMap;

use crate::types::parts::TypeList;
use crate::types::table::Types;

impl Types<'_> {
    pub fn key_type(&mut self) -> TypeId {
        let key = self.key.unwrap_or_else(|| self.add_type(Type::String, &[]));
        *self.key.insert(key)
    }

    pub fn is_key(&self, ty: TypeId) -> bool {
        self.key == Some(ty)
    }
}

/// Makes every key a `string`, and so every `[]Key` a `[]string`.
pub fn erase(program: &mut Program) {
    let (mut types, mut erased) = (Table::<TypeId, Type>::default(), Vec::<TypeId>::new());
    // A slice's type is found by its element, and a function's by its parameters and result.
    let mut known = FxHashMap::<(bool, TypeList), TypeId>::default();
    for &ty in &program.types.rows {
        let parts = |run: Run| program.type_lists[run.range()].iter().copied();
        let new = |part: TypeId| erased[part.index()];
        erased.push(match ty {
            Type::String if erased.len() >= Type::BASIC.len() => TypeId::STRING,
            Type::Slice(element) => *known
                .entry((false, TypeList::from_elem(new(element), 1)))
                .or_insert_with(|| types.push(Type::Slice(new(element)))),
            Type::Func { params, result } => *known
                .entry((true, parts(params).chain([result]).map(new).collect()))
                .or_insert_with(|| types.push(Type::Func { params, result: new(result) })),
            _ => types.push(ty),
        });
    }
    program.types = types;
    let in_bodies = program.bodies.rows.iter_mut().flat_map(|FuncBody { locals, code, .. }| {
        locals.rows.iter_mut().map(|local| &mut local.ty).chain(code.rows.iter_mut().map(|inst| &mut inst.ty))
    });
    in_bodies
        .chain(&mut program.type_lists)
        .chain(program.shapes.rows.iter_mut().map(|shape| &mut shape.ty))
        .chain(program.fields.rows.iter_mut().map(|field| &mut field.ty))
        .chain(program.funcs.rows.iter_mut().map(|func| &mut func.result))
        .chain(program.natives.rows.iter_mut().map(|native| &mut native.result))
        .chain(program.globals.rows.iter_mut().map(|global| &mut global.ty))
        .for_each(|ty| *ty = erased.get(ty.index()).copied().unwrap_or(*ty));
}
