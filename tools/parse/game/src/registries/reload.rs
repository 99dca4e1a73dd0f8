//! Under `--dev`, lets a registry take new values while the program runs.
//!
//! Its rows come from a function, which can be swapped. After a swap fencert calls another, which makes the rows again
//! and copies their fields into the old ones, since the game may hold those anywhere.

use fence_check::{Checker, Operand};
use fence_project::Sources;
use fence_schema::ast::{FieldId, Op, Type};
use fence_schema::options::RELOAD_PREFIX;
use fence_syntax::*;

use super::tables::Table;

/// No program can write this name.
const COPY_FIELDS: &str = "registry.copy_fields";

/// What the registry's `let` starts as, in place of `rows`.
pub fn reloadable(sources: &mut Sources, table: &Table, rows: ExprId, functions: &mut Vec<Decl>) -> ExprId {
    let (Registry { name, record, .. }, text) = (*table.registry, sources.text(table.registry.name.sym).to_string());
    let (make, once) =
        (sources.new_name(&format!("{text}.values"), name.span), Name { sym: sym::ONCE, span: name.span });
    let quote = sources.quote(name.span).with("once", once).with("make", make).with("Row", record).with("rows", rows);
    functions.push(quote.decl("@$once function $make($keys: string) -> []$Row { return $rows }"));
    let quote = sources.quote(name.span).with_name("reload", &format!("{RELOAD_PREFIX}{text}"));
    functions.push(quote.with_name("copy", COPY_FIELDS).with("make", make).with("old", name).decl(
        r#"@export @alloc_ok("the table was edited") function $reload() {
             let $new = $make("")
             for $i in 0 .. len($new) { if $i < len($old) { $copy($old[$i], $new[$i]) } }
           }"#,
    ));
    // The game holds indexes too. With the keys in the starting value, a change to them needs a restart.
    let keys: Vec<&str> = table.rows.iter().map(|row| sources.text(row.name.sym)).collect();
    let keys = sources.new_name(&keys.join(" "), name.span).sym;
    let keys = sources.tree.add(Expr { kind: ExprKind::Str(keys), span: name.span });
    sources.quote(name.span).with("make", make).with("keys", keys).expr("$make($keys)")
}

pub fn copy_fields(cx: &mut Checker, Name { sym, span }: Name, args: List<Arg>) -> Option<Operand> {
    let (COPY_FIELDS, &[to, from]) = (cx.src.text(sym), &cx.tree[args]) else { return None };
    let [to, from] = [to, from].map(|arg| cx.expr(arg.value));
    if let Type::Record(shape) = cx.types.kind(to.ty) {
        let [to, from] = [to, from].map(|row| cx.code.value(row));
        cx.types.lay_out(shape);
        for field in cx.types.shapes[shape].fields.ids::<FieldId>() {
            let value = cx.code.emit(Op::Field(from, field), cx.types.fields[field].ty.loaded(), span);
            cx.code.act(Op::SetField(to, field, value), span);
        }
    }
    Some(Operand::void(span))
}
