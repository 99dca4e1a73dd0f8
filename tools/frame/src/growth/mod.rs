//! `fgrow`: frame code adds to something long-lived from which nothing in the program ever takes.
//!
//! `origins` traces a value back to the fields, globals, queries and spawns that it may come from. `lists` uses that
//! for slices and the library's containers, `entities` for models, and `links` for chains and strings. `limits`
//! finds the opposite: the holders that the program bounds.
//!
//! A finding should be a leak, so every doubt counts as a take. Statement order is ignored.

mod entities;
mod limits;
mod links;
mod lists;
mod origins;

use fence_schema::analysis::Cover;
use fence_schema::ast::{Ast, FuncId, Inst, Op, ShapeKind, Value};
use fence_schema::frames::{Finding, Holder, Limit};
use fence_schema::placement::Plan;
use fence_schema::table::Id;

use self::origins::Origins;
use crate::reach::{Code, Search};

pub fn analyse(code: &Code, plan: &Plan) -> (Vec<Finding>, Vec<Limit>) {
    let (life, mut origins) = (Life::new(code, plan), Origins::new(code.ast));
    let mut findings = lists::findings(&life, &mut origins);
    findings.extend(entities::findings(&life, &mut origins));
    findings.extend(links::findings(&life, &mut origins));
    (findings, limits::limits(&life, &mut origins))
}

/// What goes on for as long as the game does.
struct Life<'a> {
    ast: &'a Ast,
    code: &'a Code<'a>,
    /// Frame code, declared code included, and all that a loop of the user's over frames reaches.
    repeating: Search,
    /// For each shape, whether repeating code makes objects of it, so that any one may be dropped for the next.
    renewed: Vec<bool>,
}

impl<'a> Life<'a> {
    fn new(code: &'a Code<'a>, plan: &Plan) -> Self {
        let ast = code.ast;
        let ends_frames =
            |&func: &FuncId| plan.funcs[func].spans_frames && !ast.funcs[func].hidden && !ast.funcs[func].library;
        let starts: Vec<FuncId> = code.roots.iter().copied().chain(ast.funcs.ids().filter(ends_frames)).collect();
        let repeating = Search::new(ast, code.graph, &starts, Cover::Declared);
        let mut renewed = vec![false; ast.shapes.len()];
        for (_, body) in ast.bodies.iter().filter(|&(func, _)| repeating.has(func)) {
            for inst in body.code.rows.iter().filter(|inst| !is_the_librarys(ast, inst)) {
                match inst.op {
                    Op::New(shape, _) => renewed[shape.index()] = true,
                    Op::SetHas(column, ..) if let Some(shape) = ast.columns[column].shape.some() => {
                        renewed[shape.index()] = true
                    }
                    _ => {}
                }
            }
        }
        Self { ast, code, repeating, renewed }
    }

    fn is_long_lived(&self, holder: Holder) -> bool {
        match holder {
            Holder::Field(field) => {
                let shape = self.ast.fields[field].shape;
                self.ast.shapes[shape].kind == ShapeKind::State || !self.renewed[shape.index()]
            }
            Holder::Global(global) => !self.ast.files[self.ast.globals[global].span.file()].prelude,
            Holder::Model(_) => true,
        }
    }

    /// Whether the instruction is the user's own frame code, outside `@alloc_ok`.
    fn may_report(&self, func: FuncId, at: Value) -> bool {
        let in_prelude = is_the_librarys(self.ast, &self.ast.bodies[func].code[at]);
        !self.ast.funcs[func].library
            && !in_prelude
            && self.code.in_frame(func)
            && self.code.cover(func, at) == Cover::Plain
    }
}

/// What the library does to the user's holders is to load a saved game, which holds all that had grown.
fn is_the_librarys(ast: &Ast, inst: &Inst) -> bool {
    ast.files[inst.span.file()].prelude
}

/// The holder that an instruction overwrites, and its new value.
fn overwritten(op: Op) -> Option<(Holder, Value)> {
    match op {
        Op::SetField(_, field, value) => Some((Holder::Field(field), value)),
        Op::SetGlobal(global, value) => Some((Holder::Global(global), value)),
        _ => None,
    }
}
