//! Reads and checks `@Net`, `@Broadcast`, `@Validate` and `@Predicted`.

use fence_check::{Checker, ERROR};
use fence_project::Sources;
use fence_schema::ast::*;
use fence_schema::diagnostic::Diagnostic;
use fence_syntax::{Attr, Decl, DeclKind, ExprKind, Name, Record, RecordKind, sym};
use rustc_hash::FxHashSet;

use super::{Networked, WIRE, words};
use crate::actions::Actions;
use crate::actions::reducers::is_mark;
use crate::helpers;

pub struct Marks {
    pub audience: Audience,
    /// The action itself is `@Predicted`, and so is each of its reducers.
    pub predicted: bool,
    /// With the states that it takes first.
    pub validator: Option<(FuncId, Vec<ShapeId>)>,
}

/// Who hears an action that the host has accepted. The prelude has the same numbers.
#[derive(Clone, Copy)]
pub enum Audience {
    All,
    Owner,
    Nobody,
}

fn as_action(decl: &Decl) -> Option<&Record> {
    if let DeclKind::Record(record @ Record { kind: RecordKind::Action, .. }) = &decl.kind {
        Some(record)
    } else {
        None
    }
}

pub fn misplaced(sources: &Sources) -> Vec<Diagnostic> {
    let tree = &sources.tree;
    let mut marks: Vec<_> = tree.all::<Attr>().iter().filter(|attr| is_mark(attr)).collect();
    if !marks.is_empty() {
        let on_actions =
            sources.decls.iter().filter(|decl| as_action(decl).is_some()).flat_map(|decl| &tree[decl.attrs]);
        let on_actions: FxHashSet<_> = on_actions.map(|attr| attr.name.span).collect();
        marks.retain(|attr| !on_actions.contains(&attr.name.span));
    }
    let error =
        |attr: &Attr| sources.error(attr.name.span, format!("@{} goes only on an action", sources.text(attr.name.sym)));
    marks.into_iter().map(error).collect()
}

pub fn link(cx: &mut Checker) {
    for (decl, record) in cx.src.decls.iter().filter_map(|decl| Some((decl, as_action(decl)?))) {
        let shape = cx.types.declared_record(record);
        let (tree, action, name) = (cx.tree, cx.table::<Actions>().numbers[&shape], cx.src.text(record.name.sym));
        let [net, broadcast, validate, predicted] =
            [sym::NET, sym::BROADCAST, sym::VALIDATE, sym::PREDICTED].map(|mark| tree.attr(decl.attrs, mark));
        if net.is_none() {
            let own = [broadcast, validate, predicted].into_iter().flatten().map(|attr| attr.name);
            let reducers = cx.table::<Actions>().all[action].reducers.iter();
            for mark in
                own.chain(reducers.filter_map(|reducer| Some(Name { sym: sym::PREDICTED, span: reducer.predicted? })))
            {
                let message = format!("@{} needs @Net, and the action {name} is not @Net", cx.src.text(mark.sym));
                cx.report.refuse(mark.span, message, format!("write `@Net action {name}`"));
            }
            continue;
        }
        for member in cx.types.stored_members(shape) {
            if member.slot != ERROR && words::width(member.slot).is_none() {
                let (field, ty) = (cx.src.text(member.name.sym), cx.types.a(member.slot));
                let message = format!(
                    "@Net action {name}: {field} is {ty}, and only whole numbers, bools, floats and enums go on the wire"
                );
                cx.report.refuse(
                    member.name.span,
                    message,
                    "send a handle or an id, and let the host look the rest up",
                );
            }
        }
        let audience = broadcast.map_or(Audience::All, |attr| audience(cx, attr, action));
        let validator = validate.and_then(|attr| validator(cx, attr, shape));
        cx.table_mut::<Actions>().all[action].wire = Some(WIRE);
        cx.table_mut::<Networked>().0.insert(action, Marks { audience, predicted: predicted.is_some(), validator });
    }
}

/// The one name in an attribute's parentheses.
fn argument(cx: &Checker, attr: &Attr) -> Option<Name> {
    let [only] = cx.tree[attr.args] else { return None };
    if let ExprKind::FnRef(name) = cx.tree[only.value].kind { Some(cx.tree[name]) } else { cx.tree.name(only.value) }
}

fn audience(cx: &Checker, attr: &Attr, action: usize) -> Audience {
    let action = &cx.table::<Actions>().all[action];
    let fault = match argument(cx, attr).map(|word| cx.src.text(word.sym)) {
        Some("all") => return Audience::All,
        Some("none") => return Audience::Nobody,
        Some("owner") if action.target.is_some() => return Audience::Owner,
        Some("owner") => format!("@Broadcast(owner) needs a @Target, and {} has none", cx.src.text(action.name.sym)),
        _ => "@Broadcast takes all, owner or none".into(),
    };
    cx.report.error(attr.name.span, fault);
    Audience::Nobody
}

fn validator(cx: &mut Checker, attr: &Attr, action: ShapeId) -> Option<(FuncId, Vec<ShapeId>)> {
    let refuse = |cx: &Checker, fault: String| _ = cx.report.error(attr.name.span, fault);
    let Some(name) = argument(cx, attr) else {
        refuse(cx, "@Validate takes the name of one function".into());
        return None;
    };
    let (text, ty) = (cx.src.text(name.sym), cx.types.shapes[action].ty);
    let Some(found) = cx.callees().declared_function(name, &[]) else {
        refuse(cx, format!("@Validate({text}): there is no function `{text}`"));
        return None;
    };
    if let Some(module) =
        helpers::foreign_module(cx.src, cx.src.name.span, found.decl.span).filter(|_| !found.decl.exported)
    {
        refuse(cx, format!("@Validate({text}): {text} is private to module {module}; mark it export"));
    }
    let states = found
        .params
        .strip_suffix(&[ty, TypeId::INT])
        .filter(|states| states.iter().all(|&state| cx.types.is_state(state)));
    let reads_only = cx.tree[found.function.params].iter().all(|param| !param.mutable);
    let Some(states) = states.filter(|_| reads_only && found.result == TypeId::BOOL) else {
        let action = cx.types.type_name(ty);
        refuse(
            cx,
            format!(
                "@Validate({text}): a validator is (states it reads..., a: {action}, sender: int) -> bool, and writes nothing"
            ),
        );
        return None;
    };
    Some((found.func, states.iter().filter_map(|&state| cx.types.shape_of(state)).collect()))
}
