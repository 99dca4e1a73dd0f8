//! The part of the schema that an editor of data needs: records, registries, constants, functions and components.

use std::collections::BTreeSet;

use fence_syntax::*;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::json::{Json, list, object, sorted};
use super::pages::{Page, Pages};

/// The module, place and comment of a declaration.
fn about(page: &Page, decl: &Decl, name: Name) -> Json {
    let rest = object! { exported: decl.exported, doc: page.doc(decl.attrs, decl.span) };
    object! { module: page.module }.and(page.place(name.span)).and(rest)
}

pub fn records(pages: &Pages) -> Json {
    pages.by_name(|page, decl| {
        let DeclKind::Record(record) = decl.kind else { return None };
        let kind = match record.kind {
            RecordKind::Property => "property",
            RecordKind::State => "state",
            RecordKind::Action => "action",
            RecordKind::Event { .. } => "event",
        };
        let fields = list(page.tree[record.fields].iter().map(|one| field(pages, page, one, record.name.span)));
        Some((record.name, object! { kind: kind }.and(about(page, decl, record.name)).and(object! { fields: fields })))
    })
}

/// A field on the line of its `owner` has no comment of its own.
fn field(pages: &Pages, page: &Page, field: &FieldDecl, owner: Span) -> Json {
    let FieldDecl { attrs, name, ty, default } = *field;
    let doc = if name.span.line() == owner.line() { String::new() } else { page.doc(attrs, name.span) };
    object! { name: page.text(name), r#type: page.spell(ty), default: default.map(|it| page.written(it)), doc: doc }
        .and(page.place(name.span))
        .and(object! { attributes: field_attributes(pages, page, field) })
}

/// As the program sees them, after the manifest's `ref` lines.
fn field_attributes(pages: &Pages, page: &Page, field: &FieldDecl) -> Json {
    let Some(line) = pages.cx.src.ref_lines.iter().find(|line| line.field_at == page.span(field.name.span)) else {
        return attributes(pages, page, field.attrs);
    };
    let declared = page.attr(field.attrs, "Ref").and_then(|attr| page.tree[attr.args].first());
    let changed = attribute_of(pages, "Ref", vec![line.registry.as_str()].into(), &[&line.registry]).and(object! {
        declared: declared.map(|arg| page.written(arg.value)),
        by: format!("{}:{}", line.at.file, line.at.line),
    });
    let others = page.tree[field.attrs].iter().filter(|attr| page.text(attr.name) != "Ref");
    list([changed].into_iter().chain(others.map(|attr| attribute(pages, page, attr))))
}

fn attributes(pages: &Pages, page: &Page, attrs: List<Attr>) -> Json {
    list(page.tree[attrs].iter().map(|attr| attribute(pages, page, attr)))
}

fn attribute(pages: &Pages, page: &Page, attr: &Attr) -> Json {
    let args = &page.tree[attr.args];
    let names = Vec::from_iter(args.iter().filter_map(|arg| Some(page.text(page.tree.name(arg.value)?))));
    attribute_of(pages, page.text(attr.name), list(args.iter().map(|arg| argument(page, arg.value))), &names)
}

/// `names` are those of its arguments that are names.
fn attribute_of(pages: &Pages, name: &str, args: Json, names: &[&str]) -> Json {
    let is_per_map = |name: &&str| pages.named(name).any(|(page, decl)| page.has(decl.attrs, "PerMap"));
    let is_missing = |name: &&str| pages.named(name).next().is_none() && !is_constant(pages, name);
    let described = object! { name: name, args: args };
    match name {
        "Ref" if names.iter().any(is_per_map) => described.and(object! { scope: "map" }),
        "Asset" if names.contains(&"map") => described.and(object! { scope: "map" }),
        "Ref" | "Tint" | "OneOf" if names.iter().any(is_missing) => described.and(object! { unresolved: true }),
        _ => described,
    }
}

/// Whether a constant has this name, or starts with it if it ends in `_`. A registry's constants count.
fn is_constant(pages: &Pages, wanted: &str) -> bool {
    let src = pages.cx.src;
    let fits = |name: &str| name == wanted || wanted.ends_with('_') && name.starts_with(wanted);
    src.decls.iter().any(|decl| matches!(decl.kind, DeclKind::Data(data) if fits(src.text(data.name.sym))))
}

fn argument(page: &Page, value: ExprId) -> Json {
    let (sign, size) = match page.tree[value].kind {
        ExprKind::Unary(UnaryOp::Neg, size) => (-1, size),
        _ => (1, value),
    };
    match page.tree[size].kind {
        ExprKind::Int(number) => (sign * i64::from(number)).into(),
        ExprKind::Long(number) => number.wrapping_mul(sign).into(),
        ExprKind::Decimal(digits) => page.word(digits).parse().ok().map(|number: f64| sign as f64 * number).into(),
        ExprKind::Str(text) => page.word(text).into(),
        ExprKind::Bool(truth) => truth.into(),
        _ => page.written(value).into(),
    }
}

/// Each row of each registry that is compiled in, by the registry's name and in the order of the rows' indexes.
pub fn rows<'p, 's>(pages: &'p Pages<'_, 's>) -> FxHashMap<&'s str, Vec<(&'p Page<'s>, Initializer)>> {
    let of_page = |page: &'p Page<'s>| {
        page.tree.all::<Initializer>().iter().map(move |row| (page.span(row.name.span), (page, *row)))
    };
    let (written, src) = (FxHashMap::from_iter(pages.all.iter().flat_map(of_page)), pages.cx.src);
    let rows_at = |places: &[Span]| places.iter().filter_map(|place| written.get(place).copied()).collect();
    src.registries.iter().map(|registry| (src.text(registry.name.sym), rows_at(&registry.places))).collect()
}

pub fn registries(pages: &Pages) -> Json {
    let all_rows = rows(pages);
    pages.by_name(|page, decl| {
        let DeclKind::Registry(Registry { open, name, record, prefix, from }) = decl.kind else { return None };
        let (is_per_map, rows) =
            (page.has(decl.attrs, "PerMap"), all_rows.get(page.text(name)).map_or(&[][..], |it| it));
        let prefix = prefix.map_or_else(|| page.text(name).to_ascii_uppercase(), |given| page.text(given).into());
        let chunk = page.attr(decl.attrs, "Chunked").and_then(|attr| page.tree[attr.args].first());
        let mut contributors = IndexMap::<_, Vec<&str>>::new();
        for (page, row) in rows {
            contributors.entry((page.path, page.module)).or_default().push(page.text(row.name));
        }
        let contributor = |((file, module), keys): ((&str, &str), Vec<&str>)| {
            object! { file: file, module: module, keys: keys }
        };
        let described = object! {
            record: page.spell(record),
            prefix: (!is_per_map).then_some(&*prefix),
            from: from.map(|file| page.word(file)),
            open: open,
            scope: if is_per_map { "map" } else { "game" },
            chunk: chunk.map(|size| argument(page, size.value)),
        };
        let root = if is_per_map {
            object! { maps: pages.cx.src.maps.display().to_string() }
        } else {
            object! {}
        };
        let content = object! {
            attributes: attributes(pages, page, decl.attrs),
            entries: list(rows.iter().enumerate().map(|(index, (page, row))| entry(page, row, &prefix, index))),
            contributors: list(contributors.into_iter().map(contributor)),
        };
        Some((name, described.and(root).and(about(page, decl, name)).and(content)))
    })
}

fn entry(page: &Page, row: &Initializer, prefix: &str, index: usize) -> Json {
    let given = |arg: &Arg| {
        let label = arg.label?;
        Some(object! { name: page.text(label), value: page.written(arg.value) }.and(page.place(label.span)))
    };
    let key = page.text(row.name);
    object! { key: key, constant: format!("{prefix}_{}", key.to_ascii_uppercase()), index: index }
        .and(page.place(row.name.span))
        .and(object! { fields: list(page.tree[row.fields].iter().filter_map(given)) })
}

pub fn consts(pages: &Pages) -> Json {
    pages.by_name(|page, decl| {
        let DeclKind::Data(Data { kind: DataKind::Const, name, ty, value }) = decl.kind else { return None };
        let described = object! { r#type: page.spell(ty), value: value.map(|it| page.written(it)) };
        Some((name, described.and(about(page, decl, name))))
    })
}

fn params(page: &Page, params: &[Param]) -> Json {
    list(params.iter().map(|param| vec![page.text(param.name).to_owned(), page.spell(param.ty)]))
}

pub fn functions(pages: &Pages) -> Json {
    pages.by_name(|page, decl| {
        let DeclKind::Function(function @ Function { name, result, symbol: None, .. }) = decl.kind else { return None };
        function.type_params.is_empty().then_some(())?;
        let is_state = |param: &&Param| {
            pages.record(page, &page.spell(param.ty)).is_some_and(|(.., record)| record.kind == RecordKind::State)
        };
        let all = &page.tree[function.params];
        let (states, passed) = all.split_at(all.iter().take_while(is_state).count());
        let spell = |Param { name, mutable, ty, .. }: &Param| {
            format!("{}: {}{}", page.text(*name), if *mutable { "mut " } else { "" }, page.spell(*ty))
        };
        let (spelt, returned) = (Vec::from_iter(all.iter().map(spell)).join(", "), page.spell_result(result));
        let described = object! {
            params: params(page, passed),
            states: params(page, states),
            signature: format!("{}({spelt}) -> {returned}", page.text(name)),
            result: returned,
            fn_type: page.spell_function(&Vec::from_iter(passed.iter().map(|param| param.ty)), result),
        };
        Some((name, about(page, decl, name).and(described)))
    })
}

pub fn components(pages: &Pages) -> Json {
    let native_tags = BTreeSet::from_iter(native_calls(pages).map(|(_, tag, ..)| tag));
    pages.by_name(|page, decl| {
        let DeclKind::Component(Component { is_view: false, name, states, members }) = &decl.kind else { return None };
        let (mut props, mut state, mut derived, mut functions, mut events): (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
            Default::default();
        for member in members {
            let named = object! { name: page.text(member.name()) };
            let called = |function: &Function| object! { params: params(page, &page.tree[function.params]) };
            match member {
                ComponentMember::Prop(one) => props.push(field(pages, page, one, name.span)),
                ComponentMember::State(one) => state.push(field(pages, page, one, name.span)),
                ComponentMember::Derived { name, ty, .. } => {
                    let inferred = || crate::components::inferred_type(pages.cx, page.span(name.span));
                    derived.push(named.and(object! { r#type: ty.map(|ty| page.spell(ty)).or_else(inferred) }));
                }
                ComponentMember::Function(_, one) => {
                    functions.push(named.and(called(one)).and(object! { result: page.spell_result(one.result) }));
                }
                ComponentMember::Event(_, one) => events.push(named.and(called(one))),
            }
        }
        let files = pages.cx.src.templates.iter().find(|files| files.component == page.span(name.span))?;
        let ends_name = |rest: &str| rest.starts_with([' ', '\t', '\r', '\n', '/', '>']);
        let is_used = |tag: &&&str| files.xml.split('<').any(|after| after.strip_prefix(**tag).is_some_and(ends_name));
        let described = object! {
            xml: &*files.xml_path,
            lss: files.lss_path.as_deref(),
            props: props,
            state: state,
            states_read: list(page.tree[*states].iter().map(|param| page.spell(param.ty))),
            derived: derived,
            functions: functions,
            events: events,
            natives: list(native_tags.iter().filter(is_used).copied()),
        };
        Some((*name, about(page, decl, *name).and(described)))
    })
}

/// Each call that registers a native element under a literal tag: its page, tag, callee and arguments.
fn native_calls<'p, 's>(pages: &'p Pages<'_, 's>) -> impl Iterator<Item = (&'p Page<'s>, &'p str, Name, &'p [Arg])> {
    pages.all.iter().flat_map(|page| {
        page.tree.all::<Expr>().iter().filter_map(move |expr| {
            let ExprKind::Call(callee, args) = expr.kind else { return None };
            let callee =
                page.tree.name(callee).filter(|&it| matches!(page.text(it), "ui_native" | "ui_native_input"))?;
            let literal = |arg: &Arg| if let ExprKind::Str(tag) = page.tree[arg.value].kind { Some(tag) } else { None };
            Some((page, page.word(page.tree[args].iter().find_map(literal)?), callee, &page.tree[args]))
        })
    })
}

pub fn natives(pages: &Pages) -> Json {
    sorted(native_calls(pages).map(|(page, tag, callee, args)| {
        let handler = args.last().and_then(|arg| super::function_values::named_by(page, arg.value));
        let described = object! { tag: tag, via: page.text(callee), handler: handler, module: page.module };
        ((tag, page.order(callee.span)), described.and(page.place(callee.span)))
    }))
}
