//! Writes a table's `fence_maps::Layout`: its row's records, and the functions and constants that a row may name.

use std::fmt::Write;

use fence_check::{Checker, ERROR, Member, Operand};
use fence_project::MapTable;
use fence_schema::ast::*;
use fence_syntax::{Data, DataKind, Decl, DeclKind, Name};
use indexmap::IndexSet;

/// Gives the layout of the table whose name is written at the call's place.
pub const FUNCTION: &str = "the layout of a map table";

/// What the check of the maps needs of each table.
#[derive(Default)]
pub struct Layouts(pub Vec<Described>);

#[derive(Clone)]
pub struct Described {
    pub table: MapTable,
    /// With `?` for each value that only the running program knows.
    pub text: String,
    /// Those of each record, in the layout's order.
    pub members: Vec<Vec<Member>>,
}

pub fn describe(cx: &mut Checker, at: Span) -> Option<Operand> {
    let table = *cx.src.map_tables.iter().find(|table| table.name.span == at)?;
    let row = cx.types.resolve_type(table.record);
    let Type::Record(row) = cx.types.kind(row) else {
        return Some(cx.types.wrong_type(Operand::known(0, row, at), "a row is a record"));
    };
    let (mut text, mut members) = (String::new(), Vec::new());
    let (mut records, mut function_types) = (IndexSet::from([row]), IndexSet::new());
    while let Some(&shape) = records.get_index(members.len()) {
        _ = writeln!(text, "record {}", cx.types.type_name(cx.types.shapes[shape].ty));
        let own = cx.types.stored_members(shape);
        for member in &own {
            let (count, item) = cx.types.element(member.slot).map_or(("one", member.slot), |item| ("list", item));
            let kind = match cx.types.kind(item) {
                Type::Int | Type::Float | Type::Bool | Type::String => cx.types.type_name(item),
                Type::Record(held) if is_plain(cx, held) => format!("record {}", records.insert_full(held).0),
                Type::Func { .. } if count == "one" => format!("fn {}", function_types.insert_full(item).0),
                _ => refuse_field(cx, member),
            };
            _ = writeln!(text, "{count} {} {kind}", cx.src.text(member.name.sym));
            let is_text = cx.tree[member.decl.attrs].iter().any(|attr| cx.src.text(attr.name.sym) == "Text");
            if is_text && (count, &*kind) == ("one", "Key") {
                _ = writeln!(text, "text {}", cx.src.text(table.text_name).replace(['\n', '\r'], " "));
            }
        }
        refuse_self_holding(cx, shape);
        members.push(own);
    }
    for ty in function_types {
        _ = writeln!(text, "functions {}", cx.types.type_name(ty));
        let mut numbered = Vec::from_iter(functions_of(cx, ty).into_iter().enumerate());
        numbered.retain(|(_, (decl, name))| cx.src.may_reach(Name { span: at, ..*name }, decl.span, decl.exported));
        numbered.sort_by_key(|(_, (decl, _))| nearness(cx, decl, at));
        numbered.iter().for_each(|(number, (_, name))| _ = writeln!(text, "fn {} {number}", cx.src.text(name.sym)));
    }
    let (whole, layout) = constants(cx, text, at);
    cx.table_mut::<Layouts>().0.push(Described { table, text: whole, members });
    Some(layout)
}

fn is_plain(cx: &Checker, shape: ShapeId) -> bool {
    cx.types.shapes[shape].kind == ShapeKind::Record && !cx.src.in_prelude(cx.types.shapes[shape].span)
}

fn refuse_field(cx: &Checker, member: &Member) -> String {
    if member.slot != ERROR {
        let message =
            format!("a map's row cannot hold {}, as `{}` is", cx.types.a(member.slot), cx.src.text(member.name.sym));
        let help = "it holds an `int`, a `float`, a `bool`, a `string`, a `Key`, a record, a list of one of those, or a \
                    `fn` value; not a list of lists or of `fn` values";
        cx.report.refuse(member.name.span, message, help);
    }
    "int".into()
}

/// A row's records are all made with it, so one that held its own type would have no end.
fn refuse_self_holding(cx: &mut Checker, shape: ShapeId) {
    let mut held = IndexSet::from([shape]);
    for next in 0.. {
        let Some(&holder) = held.get_index(next) else { return };
        for member in cx.types.stored_members(holder) {
            let Type::Record(inner) = cx.types.kind(member.slot) else { continue };
            if inner == shape {
                let name = cx.types.type_name(member.slot);
                let message = format!("in a map's row, `{name}` can hold a record of its own type only through a list");
                cx.report.error(member.name.span, message);
            }
            held.insert(inner);
        }
    }
}

/// Of two lines for one name the later counts, so the table's own module comes last.
fn nearness(cx: &Checker, decl: &Decl, table: Span) -> (bool, bool) {
    let modules = &cx.src.modules;
    (modules.of(decl.span.file()) == modules.of(table.file()), modules.is_public(decl.span.file(), decl.exported))
}

fn can_be_written(cx: &Checker, name: Name) -> bool {
    cx.src.text(name.sym).bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// The program's functions for which `fn name` has this type. A row holds one by its place here.
pub fn functions_of<'s>(cx: &mut Checker<'s>, ty: TypeId) -> Vec<(&'s Decl, Name)> {
    let (Some((wanted, wanted_result)), mut found) = (cx.types.signature(ty), Vec::new()) else { return Vec::new() };
    for decl in &cx.src.decls {
        if let DeclKind::Function(function) = &decl.kind
            && function.type_params.is_empty()
            && function.symbol.is_none()
            && can_be_written(cx, function.name)
        {
            let (params, result) = cx.types.resolve_signature(function);
            let passed = params.iter().skip_while(|&&param| cx.types.is_state(param)).map(|param| param.loaded());
            found.extend(
                (passed.eq(wanted.iter().copied()) && result.loaded() == wanted_result)
                    .then_some((decl, function.name)),
            );
        }
    }
    found
}

/// Ends the layout with the constants. Gives it as the check sees it, and as the program makes it.
fn constants(cx: &mut Checker, mut text: String, at: Span) -> (String, Operand) {
    let is_named =
        |decl: &&Decl| matches!(decl.kind, DeclKind::Enum(..) | DeclKind::Data(Data { kind: DataKind::Const, .. }));
    let mut decls = Vec::from_iter(cx.src.decls.iter().filter(is_named));
    decls.sort_by_key(|decl| nearness(cx, decl, at));
    let (mut parts, mut taken) = (Vec::new(), 0);
    for decl in decls {
        match decl.kind {
            DeclKind::Enum(name, variants) if cx.tree[variants].iter().all(|variant| variant.payloads.is_empty()) => {
                for (value, variant) in cx.tree[variants].iter().enumerate() {
                    _ = writeln!(text, "int {}.{} {value}", cx.src.text(name.sym), cx.src.text(variant.name.sym));
                }
            }
            DeclKind::Data(Data { name, ty, .. }) if can_be_written(cx, name) => {
                let ty = cx.types.resolve_type(ty).loaded();
                if !fence_check::is_number(ty) {
                    continue;
                }
                let (constant, is_int) = (cx.name(name, ty), matches!(ty, TypeId::INT | TypeId::LONG));
                _ = write!(text, "{} {} ", if is_int { "int" } else { "float" }, cx.src.text(name.sym));
                match (constant.bits(), ty) {
                    (Some(bits), TypeId::FIXED) => text += &(bits as f64 / 65536.0).to_string(),
                    (Some(bits), TypeId::FLOAT) => text += &f64::from(f32::from_bits(bits as u32)).to_string(),
                    (Some(bits), TypeId::DOUBLE) => text += &f64::from_bits(bits as u64).to_string(),
                    (Some(bits), _) => text += &bits.to_string(),
                    (None, _) => {
                        parts.extend([cx.code.literal(&text.as_bytes()[taken..], at), cx.code.value(constant)]);
                        text.push('?');
                        taken = text.len();
                    }
                }
                text.push('\n');
            }
            _ => {}
        }
    }
    parts.push(cx.code.literal(&text.as_bytes()[taken..], at));
    let layout =
        if let [only] = parts[..] { Operand::made(only, TypeId::STRING, at) } else { cx.ops().joined(&parts, at) };
    (text, layout)
}
