//! Puts each version of a function together: its header, its prologue and its instructions.

use fence_schema::ast::*;
use fence_schema::facts::Fact;
use fence_schema::table::Id;

use super::coverage::LineCounters;
use super::writer::{Constants, Writer};
use super::{control, debug, depth, growing_text, instruction, leaves, objects, rewinds};
use crate::ir::{Odds, Operand, Ty, commas, put};
use crate::piece::Piece;
use crate::program::{Program, Version};

const USUAL_NEEDS: usize = 28;

pub fn emit(program: &Program, func: FuncId) -> Piece {
    let mut piece = Piece { func, ..Piece::default() };
    piece.needs.reserve(USUAL_NEEDS);
    let mut constants = Constants { hash: program.hash(func), ..Constants::default() };
    for version in program.versions(func) {
        let mut writer = Writer::new(program, func, version, piece.needs, constants);
        prologue(&mut writer);
        if version == Version::Plain && program.facts.funcs[func].counts {
            depth::pass_on(&mut writer, Version::Counting, "");
        } else {
            piece.lines = instructions(&mut writer);
        }
        debug::end(&mut writer);
        piece.debug_bytes += if program.options.optimises() { writer.ir.debug_bytes } else { 0 };
        piece.definitions.push(writer.ir.finish(header(&writer)));
        piece.data.push_str(&writer.ir.data);
        piece.operations.add(&writer.ir.operations);
        (piece.needs, constants) = (writer.needs, writer.constants);
    }
    piece
}

fn prologue(w: &mut Writer) {
    let program = w.program;
    debug::begin(w);
    growing_text::reserve(w);
    rewinds::mark_function(w);
    for (number, param) in (0..).zip(w.ast.params(w.id)) {
        let given = match w.ast.types[param.ty] {
            Type::Record(shape) if program.facts.types[param.ty].lone => objects::instance(w, shape),
            _ => w.layout.held(param.ty).named("%p", number),
        };
        w.declare(LocalId::of(number), given);
    }
    for number in program.code_params(w.id) {
        w.codes.insert(Operand::Named("%p", number), Ty::Ptr.named("%code", number));
    }
    if let Some(shape) = w.func.closure.some() {
        w.flow.note_not_null(Ty::Ptr.named("%p", 0));
        objects::read_captures(w, shape, Ty::Ptr.named("%p", 0));
    }
    // A debugger stops after this, when the parameters can be read.
    w.ir.set_quiet(false);
    depth::enter(w);
    if w.version == Version::Base {
        pass_on_unless_base_case(w);
    }
}

/// Makes the base case's test early, and if that fails has the function itself do the call.
fn pass_on_unless_base_case(w: &mut Writer) {
    let Some((opener, when)) = w.program.base_case(w.id) else { return };
    let Op::If(test) = w.body.code[opener].op else { return };
    for (at, inst) in w.body.code.iter().take(opener.index()) {
        if w.facts_at(at).any(|fact| fact == Fact::Early) {
            (w.at, w.ir.span) = (at, inst.span);
            w.values[at] = instruction::write(w, inst);
        }
    }
    let labels = w.ir.labels();
    let (yes, no) = if when { (labels.end(), labels.begin()) } else { (labels.begin(), labels.end()) };
    w.ir.branch(w.values[test], yes, no, Odds::Unknown);
    w.ir.label(labels.begin());
    depth::pass_on(w, Version::Counting, "");
    w.ir.label(labels.end());
}

/// Gives the lines that are counted.
fn instructions(w: &mut Writer) -> Vec<Span> {
    let (mut uses, mut counters) = (w.program.plan.uses_of(w.id), LineCounters::default());
    for (at, inst) in w.body.code.iter() {
        (w.at, w.ir.span) = (at, inst.span);
        w.uses = uses.split_off(..uses.iter().take_while(|own| own.inst == at).count()).unwrap_or_default();
        if w.program.options.coverage {
            counters.count(w, *inst);
        }
        leaves::stop_if_passed_on(w);
        if control::runs(w, inst.op) {
            w.values[at] = instruction::write(w, inst);
        }
    }
    control::end_function(w);
    w.reserve_gc_frame();
    counters.finish(w)
}

/// From just after the linkage, which the module chooses.
fn header(w: &Writer) -> String {
    let (program, declared) = (w.program, w.ast.params(w.id));
    let params = program.signature(w.id, w.version).into_iter().enumerate().map(|(number, param)| {
        let Some(bytes) = declared.get(number).and_then(|row| program.readable_bytes(row.ty)) else {
            return param.to_string();
        };
        let or_null = if program.is_always_given(w.id, LocalId::new(number)) { "" } else { "_or_null" };
        format!("{} align 8 dereferenceable{or_null}({bytes}) {}", param.ty, param.operand)
    });
    let (result, name) = (w.layout.held(w.func.result), program.symbol(w.id, w.version));
    let mut text = format!("{result} {name}({}) nounwind uwtable", commas(params));
    if program.facts.funcs[w.id].outsized {
        text.push_str(" optnone noinline");
    } else if w.func.handler || w.func.inlining == Inlining::Never {
        text.push_str(" noinline");
    } else if w.func.closure.some().is_some() {
        text.push_str(" inlinehint");
    }
    // Otherwise a caller would be missing from the stack, and a recursion with no end could become a loop with no end.
    if !w.func.library || program.may_recur(w.id) {
        text.push_str(" \"disable-tail-calls\"=\"true\"");
    }
    if let Some(scopes) = &w.ir.scopes {
        let frame_pointer = if scopes.in_full { " \"frame-pointer\"=\"all\"" } else { "" };
        put!(text, "{frame_pointer} !dbg !{}", scopes.subprogram);
    }
    text
}
