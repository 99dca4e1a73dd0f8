//! Binary modules: under `--emit-module` a program is a library that runs on its host's runtime and world.
//!
//! Its `entry` is written here. The host runs that before its own start, and it calls `module_init` and registers each
//! `@System`. Each function that C can call is exported as `fn_NAME`.

use fence_check::{Checker, Expansion, Lowering, Operand};
use fence_project::Sources;
use fence_schema::ast::{Effect, Op};
use fence_schema::diagnostic::Diagnostic;
use fence_syntax::*;

use crate::helpers;
use crate::index::Index;
use crate::phases::Phase;

pub const LOWERING: Lowering = Lowering { expand, statement, function, finish, ..Lowering::NONE };

const PHASES: [(&str, Phase); 8] = [
    ("Input", Phase::Input),
    ("FixedUpdate", Phase::FixedUpdate),
    ("Update", Phase::Update),
    ("LateUpdate", Phase::LateUpdate),
    ("Render", Phase::Render),
    ("Overlay", Phase::Overlay),
    ("Start", Phase::Start),
    ("OnQuit", Phase::Quit),
];

/// Never called. It makes each call of C a safepoint, since the host's code that C calls back may collect.
const COLLECTOR: &str = "ludic_module_collect";

fn expand(Expansion { sources, diagnostics, .. }: &mut Expansion) {
    let (is_module, mark) = (sources.options.emit_module, sources.symbols.find("System"));
    let system = |sources: &Sources, decl: &Decl| sources.tree.attr(decl.attrs, mark?).copied();
    if !is_module {
        let message = "`@System` is for a binary module, and this program is not built with `--emit-module`";
        let marks = sources.decls.iter().filter_map(|decl| system(sources, decl));
        return diagnostics.extend(marks.map(|attr| sources.error(attr.name.span, message).help("write a handler")));
    }
    let written = std::mem::take(&mut sources.decls);
    let (index, mut start, mut made) = (Index::new(&written), Vec::new(), Vec::new());
    for decl in &written {
        let DeclKind::Function(function) = decl.kind else {
            diagnostics.extend(refusal(sources, decl, system(sources, decl).is_some()));
            continue;
        };
        let is_state =
            |param: &&Param| index.record_of_type(sources, param.ty).is_some_and(|it| it.kind == RecordKind::State);
        let passed = Vec::from_iter(sources.tree[function.params].iter().skip_while(is_state).copied());
        let (name, is_init) = (function.name, sources.text(function.name.sym) == "module_init");
        if (is_init || system(sources, decl).is_some()) && (!passed.is_empty() || !function.type_params.is_empty()) {
            diagnostics.push(sources.error(name.span, "the host calls this function, so it can take only states"));
        } else if is_init {
            let call = sources.quote(name.span).with("init", name).block("{ let $call = fn $init; $call() }");
            start.splice(0..0, sources.tree[call].iter().copied());
        } else if let Some(attr) = system(sources, decl) {
            match register(sources, name, &attr) {
                Ok(call) => start.extend_from_slice(&sources.tree[call]),
                Err(fault) => diagnostics.push(*fault),
            }
        }
        made.extend(exported(sources, &function, &passed));
    }
    let (span, start, collect) =
        (sources.name.span, sources.tree.add_all(&start), sources.library_name("module_collect"));
    let quote = sources.quote(span).with("start", start).with("collect", collect).with_name("collector", COLLECTOR);
    made.extend(quote.decls("entry { $start }\n@export function $collector() { $collect() }"));
    sources.decls = written.into_iter().filter(|decl| !matches!(decl.kind, DeclKind::Entry(_))).chain(made).collect();
}

fn refusal(sources: &Sources, decl: &Decl, is_system: bool) -> Option<Diagnostic> {
    let is_listener =
        |handler: Handler| sources.tree[handler.attrs].iter().any(|attr| sources.text(attr.name.sym) == "On");
    let (message, help) = match decl.kind {
        _ if is_system => ("`@System` goes only on a function", "write `@System(Update) function name() { .. }`"),
        DeclKind::Entry(_) | DeclKind::Test(_) => {
            ("a binary module has no `entry` and no test", "start it in `module_init`")
        }
        DeclKind::Handler(handler) if is_listener(handler) => return None,
        DeclKind::Handler(_) | DeclKind::Scene(_) => {
            ("a binary module has no frame loop of its own", "mark a function `@System(Update)`")
        }
        DeclKind::Model(_) | DeclKind::Prefab(_) => (NO_WORLD, BY_NAME),
        _ => return None,
    };
    Some(sources.error(decl.span, message).help(help))
}

const NO_WORLD: &str = "a binary module has no world of its own, and cannot make, end or save its host's entities";
const BY_NAME: &str = "reach the host's entities with `World.query_next`, `World.get` and `World.set`";

fn register(sources: &mut Sources, system: Name, attr: &Attr) -> Result<Block, Box<Diagnostic>> {
    let word = if let [arg] = sources.tree[attr.args] { sources.tree.name(arg.value) } else { None };
    let Some(&(_, phase)) = PHASES.iter().find(|(own, _)| word.is_some_and(|word| sources.text(word.sym) == *own))
    else {
        let message = format!("`@System` takes one phase: {}", PHASES.map(|(word, _)| word).join(", "));
        return Err(sources.error(attr.name.span, message).into());
    };
    let [add, check] = ["module_system", "module_system_fits"].map(|name| sources.library_name(name));
    let quote = sources.quote(system.span).with("add", add).with("check", check).with("system", system);
    Ok(quote.with("phase", phase as i32).block("{ $check($add(fn $system, $phase)) }"))
}

/// A string that is passed is copied, since the host only lends it.
fn exported(sources: &mut Sources, function: &Function, passed: &[Param]) -> Option<Decl> {
    let crosses = |&ty: &TypeRef| {
        use sym::*;
        matches!(
            sources.tree[ty].kind,
            TypeKind::Named(INT | LONG | BOOL | FIXED | FLOAT | DOUBLE | ENTITY | STRING | VOID, _)
        )
    };
    let (name, span) = (function.name, function.name.span);
    let is_plain =
        function.symbol.is_none() && function.type_params.is_empty() && !sources.text(name.sym).contains(['.', '$']);
    let is_offered = !sources.file(span.file()).packaged && sources.modules.is_public(span.file(), false);
    (is_plain && is_offered && passed.iter().map(|param| &param.ty).chain(&function.result).all(crosses))
        .then_some(())?;
    let (symbol, copy) = (format!("fn_{}", sources.text(name.sym)), sources.library_name("module_text"));
    let argument = |param: &Param| {
        let template = if sources.tree.is_string(param.ty) { "$copy($it)" } else { "$it" };
        Arg { label: None, value: sources.quote(span).with("copy", copy).with("it", param.name).expr(template) }
    };
    let args = Vec::from_iter(passed.iter().map(argument));
    let kind = ExprKind::Call(sources.quote(span).expr("$callee"), sources.tree.add_all(&args));
    let call = sources.tree.add(Expr { kind, span });
    let template = match function.result.filter(|&ty| !matches!(sources.tree[ty].kind, TypeKind::Named(sym::VOID, _))) {
        Some(_) => "@export function $symbol() { let $callee = fn $name; return $call }",
        None => "@export function $symbol() { let $callee = fn $name; $call }",
    };
    let decl = sources.quote(span).with_name("symbol", &symbol).with("name", name).with("call", call).decl(template);
    let DeclKind::Function(wrapper) = decl.kind else { return None };
    let params = sources.tree.add_all(&Vec::from_iter(passed.iter().map(|&param| Param { default: None, ..param })));
    Some(Decl { kind: DeclKind::Function(Function { params, result: function.result, ..wrapper }), ..decl })
}

fn statement(cx: &mut Checker, stmt: Stmt) -> Option<()> {
    let is_refused = cx.src.options.emit_module && matches!(stmt.kind, StmtKind::Game(GameStmt::Despawn(_)));
    is_refused.then(|| _ = cx.report.refuse(users_place(cx, stmt.span), NO_WORLD, BY_NAME))
}

fn users_place(cx: &Checker, span: Span) -> Span {
    if cx.src.in_prelude(span) { cx.src.name.span } else { span }
}

/// The host's properties are the only ones.
fn function(cx: &mut Checker, name: Name, _: List<Arg>) -> Option<Operand> {
    (cx.src.options.emit_module && helpers::left_by_prelude(cx, name)? == "reflects").then(|| Operand::void(name.span))
}

fn finish(cx: &mut Checker) {
    if !cx.src.options.emit_module {
        return;
    }
    if !cx.code.columns.is_empty()
        || ["spawn_model", "spawn_prefab", "save_notes"].iter().any(|name| helpers::made(cx, name).is_some())
    {
        cx.report.refuse(cx.src.name.span, NO_WORLD, BY_NAME);
    }
    let program = cx.written();
    let is_allowed = |func| cx.pool.text(program.funcs[func].name) == "module_collect";
    for inst in program.bodies.iter().filter(|&(func, _)| !is_allowed(func)).flat_map(|(_, body)| &body.code.rows) {
        if let Op::CallNative(native, _) = inst.op
            && matches!(program.natives[native].effect, Effect::Collects | Effect::Marks)
        {
            let at = users_place(cx, inst.span);
            cx.report.error(at, "only its host can end a frame, collect or load a game, so a binary module cannot");
        }
    }
}
