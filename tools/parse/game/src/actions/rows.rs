//! The table of a row reducer, and the code that finds the row which an action names.
//!
//! `Table<T>`, `Row<T>` and `tb_row` are the program's, as a rule from the package ludic.base, and are known by name. The
//! drain makes a `Row` for each run, which stays on the stack.

use fence_check::{Builder, Checker, ERROR, Member, Operand};
use fence_schema::ast::*;
use fence_syntax::{self as syntax, Name, Record, RecordKind, sym};

use crate::helpers::{self, declared_record};

#[derive(Clone)]
pub struct Rows {
    pub record: ShapeId,
    /// `Row<T>`.
    pub view: ShapeId,
    state: ShapeId,
    /// The fields from the state to the table.
    path: Vec<Member>,
    /// The table's list of records.
    records: Member,
    /// `tb_row`.
    find: FuncId,
    aim: Aim,
}

/// A row that is there.
#[derive(Clone, Copy)]
pub struct Found {
    table: Value,
    row: Value,
    pub record: Value,
}

pub(super) fn target_of(cx: &mut Checker, action: Name, shape: ShapeId) -> Option<Member> {
    let (tree, action) = (cx.tree, cx.src.text(action.sym));
    let members = cx.types.stored_members(shape).into_iter();
    let mut targets = members.filter(|member| tree.attr(member.decl.attrs, sym::TARGET).is_some());
    let first = targets.next()?;
    let field = |member: Member| cx.src.text(member.name.sym);
    for extra in targets {
        let message = format!("action {action} has two @Target fields, {} and {}", field(first), field(extra));
        cx.report.refuse(extra.name.span, message, "an action names one row: dispatch it once for each handle");
    }
    if !matches!(first.slot, TypeId::INT | ERROR) {
        let message = format!("the @Target {action}.{} holds a row's handle, so it is an int", field(first));
        cx.report.error(first.name.span, message);
    }
    Some(first)
}

/// For a record that is not an action.
pub(super) fn refuse_targets(cx: &Checker, record: &Record) {
    for attr in cx.tree[record.fields].iter().filter_map(|field| cx.tree.attr(field.attrs, sym::TARGET)) {
        let message = format!("@Target marks a field of an action, and {} is not one", cx.src.text(record.name.sym));
        cx.report.error(attr.name.span, message);
    }
}

pub(super) fn member_named(cx: &mut Checker, shape: ShapeId, name: &str) -> Option<Member> {
    cx.types.stored_members(shape).into_iter().find(|member| cx.src.text(member.name.sym) == name)
}

/// The action that a row reducer is on.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    pub name: Name,
    pub shape: ShapeId,
    pub target: Option<Member>,
}

impl Rows {
    /// None after an error.
    pub(super) fn of(
        cx: &mut Checker,
        reducer: &syntax::Reducer,
        state: ShapeId,
        aim: Aim,
        title: &str,
    ) -> Option<Self> {
        let (name, written) = (reducer.function.name, &cx.tree[reducer.table]);
        let record = helpers::record_of_kind(cx, name, "record", |kind| kind == RecordKind::Property)?;
        let (own, ty, reported) = (cx.src.text(name.sym), cx.types.shapes[record].ty, cx.report.count());
        let refuse = |cx: &Checker, fault: String, help: String| {
            cx.report.refuse(name.span, format!("{title}: {fault}"), help);
        };
        let (mut table, mut path) = (cx.types.shapes[state].ty, Vec::new());
        for &step in &written[1..] {
            let member = cx.types.member(Operand::made(Value::NONE, table, step.span), step)?;
            table = member.slot.some()?;
            path.push(member);
        }
        let is_stored = path.iter().all(|member| member.field != FieldId::NONE);
        if cx.types.argument_of(table, sym::TABLE) != Some(ty) || !is_stored {
            let fault = format!("{} is {}, not a Table<{own}>", path_text(cx, state, &path), cx.types.a(table));
            refuse(cx, fault, format!("name a stored field of the type `Table<{own}>`"));
            return None;
        }
        if let Some(owner) = helpers::foreign_module(cx.src, name.span, cx.types.shapes[state].span) {
            let fault =
                format!("only the module that owns {} declares a row reducer on it", cx.src.text(written[0].sym));
            refuse(cx, fault, format!("move it to module `{owner}`"));
        }
        let Aim { target, shape, .. } = aim;
        let on = cx.src.text(reducer.action.sym);
        if target.is_none() {
            let fault = format!("{on} has no @Target field, so it names no row");
            refuse(cx, fault, "mark the field that holds the handle: `@Target who: int = -1`".into());
        }
        let view = match cx.tree[reducer.function.params] {
            [first, .., last] => {
                let [view, given] = [first, last].map(|param| cx.types.resolve_type(param.ty));
                let fits = first.mutable && !last.mutable && given.some()? == cx.types.shapes[shape].ty;
                cx.types.shape_of(view.some()?).filter(|_| fits && cx.types.argument_of(view, sym::ROW) == Some(ty))
            }
            _ => None,
        };
        let Some(view) = view else {
            let fault = "a row reducer takes its row first, as mut, then the states it reads, and its action last";
            refuse(cx, fault.into(), format!("write `(r: mut Row<{own}>, a: {on})`"));
            return None;
        };
        let Some((records, find)) = parts_of_table(cx, table, view, ty) else {
            let help = "import \"ludic.base\", or give `Table<T>` a `rec: []T`, give `Row<T>` a `tb`, `row`, `h` and `rec`, \
                        and declare `tb_row(table, handle) -> int`";
            refuse(cx, "this Table, Row or tb_row is not as a row reducer needs it".into(), help.into());
            return None;
        };
        (!cx.report.has_errors_from(reported)).then_some(Self { record, view, state, path, records, find, aim })
    }

    /// Runs `found` if the handle names a row. A table that is null has none. Gives whether it did.
    pub fn with_row(
        &self,
        cx: &mut Checker,
        handle: Value,
        span: Span,
        found: impl FnOnce(&mut Checker, Found),
    ) -> Value {
        let no = cx.code.zero(TypeId::BOOL, span);
        let is_there = cx.code.temporary(no, TypeId::BOOL, span);
        cx.construct(Op::Block(Region::Plain), span, |cx, search| {
            let mut table = cx.code.emit(Op::State(self.state), cx.types.shapes[self.state].ty, span);
            for member in &self.path {
                table = cx.code.emit(Op::Field(table, member.field), member.slot, span);
                let null = cx.code.zero(member.slot, span);
                let is_null = cx.code.compare(Binary::Eq, table, null, span);
                cx.leave_when(is_null, search, span);
            }
            let row = cx.code.call_func(self.find, &[table, handle], span);
            let is_gone = cx.code.compare_int(Binary::Lt, row, 0, span);
            cx.leave_when(is_gone, search, span);
            let records = cx.code.emit(Op::Field(table, self.records.field), self.records.slot, span);
            let record = cx.code.emit(Op::Index(records, row), cx.types.shapes[self.record].ty, span);
            found(cx, Found { table, row, record });
            let yes = cx.code.constant(1, TypeId::BOOL, span);
            cx.code.act(Op::Set(is_there, yes), span);
        });
        cx.code.get(is_there, span)
    }

    pub(super) fn reduce(
        &self,
        cx: &mut Checker,
        reducer: FuncId,
        record: Value,
        span: Span,
        before: impl FnOnce(&mut Checker, Value),
    ) {
        let Aim { target: Some(target), name, .. } = self.aim else { return };
        let handle = cx.code.emit(Op::Field(record, target.field), TypeId::INT, span);
        let was_there = self.with_row(cx, handle, span, |cx, found| {
            before(cx, found.record);
            let view = declared_record(cx, self.view, span, |cx| self.new_view(cx, found, handle, span));
            cx.code.call_func(reducer, &[view, record], span);
        });
        let is_gone = cx.code.not(was_there, span);
        cx.when(is_gone, span, |cx| {
            let table = path_text(cx, self.state, &self.path);
            let [action, table] = [cx.src.text(name.sym), &table].map(|text| cx.code.literal(text.as_bytes(), span));
            cx.callees().call_prelude("actions_row_is_gone", &[action, table, handle], span);
        });
    }

    fn new_view(&self, cx: &mut Checker, found: Found, handle: Value, span: Span) -> Value {
        let members = cx.types.stored_members(self.view).into_iter();
        let value = |member: Member| match cx.src.text(member.name.sym) {
            "tb" => found.table,
            "row" => found.row,
            "h" => handle,
            "rec" => found.record,
            _ => cx.default_value(member, span),
        };
        let values: Vec<_> = members.map(value).collect();
        let values = cx.code.operands(&values);
        cx.code.emit(Op::New(self.view, values), cx.types.shapes[self.view].ty, span)
    }
}

/// The table's list of records and its `tb_row`, if they and the fields of `Row` have the right types.
fn parts_of_table(cx: &mut Checker, table: TypeId, view: ShapeId, record: TypeId) -> Option<(Member, FuncId)> {
    for (name, ty) in [("tb", table), ("row", TypeId::INT), ("h", TypeId::INT), ("rec", record)] {
        member_named(cx, view, name).filter(|member| member.slot == ty)?;
    }
    let shape = cx.types.shape_of(table)?;
    let records = member_named(cx, shape, "rec").filter(|member| cx.types.element(member.slot) == Some(record))?;
    let name = Name { sym: cx.src.symbols.find("tb_row")?, span: cx.types.shapes[shape].span };
    let find = cx.callees().declared_function(name, &[record])?;
    (find.params == [table, TypeId::INT] && find.result == TypeId::INT).then_some((records, find.func))
}

/// `Herd.deer`.
fn path_text(cx: &Checker, state: ShapeId, path: &[Member]) -> String {
    let fields = path.iter().map(|member| format!(".{}", cx.src.text(member.name.sym)));
    cx.pool.text(cx.types.shapes[state].name) + &fields.collect::<String>()
}
