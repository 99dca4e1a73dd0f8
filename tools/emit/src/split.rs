//! Deals functions into units that LLVM compiles apart.
//!
//! Cuts fall between source files, and inside a big file before functions that are picked by the hash of their name.
//! So an edit changes the unit that it is in, and seldom another.

use fence_schema::ast::*;
use fence_schema::table::Table;
use fence_schema::units::Unit;
use rayon::prelude::*;

use crate::module::Module;
use crate::piece::{Need, Piece, named};
use crate::program::Program;
use crate::{data, owners};

/// A release build with no more text than this is one unit, which LLVM optimises as a whole.
const WHOLE_BYTES: usize = 600 << 10;
/// The same for a program with handlers, which `owners` cuts up to `WHOLE_BYTES`.
const WHOLE_GAME_BYTES: usize = 128 << 10;
/// A unit is at least this long before it may be cut, and is cut at twice this whatever comes next.
const UNIT_BYTES: usize = 128 << 10;
/// One name in so many is a place to cut.
const CUT_ODDS: u64 = 4;
/// A function with no more text than this is copied into each unit that calls it, to be inlined there.
const INLINE_BYTES: usize = 3 << 10;

pub fn units(program: &Program, pieces: &[Piece]) -> Vec<Unit> {
    let lines: Vec<_> = pieces.iter().flat_map(Piece::counted_lines).collect();
    let bytes: usize = pieces.iter().map(Piece::bytes).sum();
    let is_small = program.options.optimises() && bytes <= WHOLE_BYTES;
    let has_handlers = pieces.iter().any(|piece| program.ast.funcs[piece.func].handler);
    if is_small && (!has_handlers || bytes <= WHOLE_GAME_BYTES) {
        let mut module = Module::new(program, true);
        pieces.iter().for_each(|piece| module.add(piece, "internal"));
        data::define(&mut module, &lines);
        return vec![unit(program.ast.name(program.ast.name).into(), module)];
    }
    let mut split = Split { program, pieces: vec![None; program.ast.funcs.len()].into(), bulky: None };
    pieces.iter().for_each(|piece| split.pieces[piece.func] = Some(piece));
    split.bulky = is_small.then(|| owners::bulky(program, pieces, &split.pieces, |piece| split.is_inlined(piece)));
    let groups = if is_small { owners::groups(program, pieces, &split.pieces) } else { split.groups(pieces) };

    let mut tables = Module::new(program, false);
    // The counters must be defined, or not, before the table of lines names them.
    tables.needs.extend(program.facts.callbacks.iter().map(|&func| Need::Func(func)));
    split.copy_in(&mut tables, &[]);
    data::define(&mut tables, &lines);
    split.copy_in(&mut tables, &[]);
    let shared = split.shared(&groups, &tables);
    let of_group = |group: &Vec<&Piece>| {
        let mut module = Module::new(program, false);
        group.iter().for_each(|piece| module.add(piece, if shared[piece.func] { "hidden" } else { "internal" }));
        split.copy_in(&mut module, group);
        let (ast, first) = (program.ast, group[0].func);
        unit(format!("{} from {}", ast.path(ast.funcs[first].span), ast.func_name(first)), module)
    };
    let (first, rest) = rayon::join(
        || unit("the program's data".into(), tables),
        || groups.par_iter().map(of_group).collect::<Vec<_>>(),
    );
    [first].into_iter().chain(rest).collect()
}

fn unit(name: String, module: Module) -> Unit {
    let opening = module.program.layout.struct_types();
    Unit { name, text: module.finish(&opening) }
}

struct Split<'a> {
    program: &'a Program<'a>,
    pieces: Table<FuncId, Option<&'a Piece>>,
    /// In a game that is cut between its handlers, the functions that are never copied.
    bulky: Option<Table<FuncId, bool>>,
}

impl<'a> Split<'a> {
    /// Under `--dev`, what has no cell lives in each unit that names it, so a patch never calls an older version.
    fn is_homeless(&self, piece: &Piece) -> bool {
        self.program.options.dev && self.program.cell(piece.func).is_none()
    }

    fn is_inlined(&self, piece: &Piece) -> bool {
        let program = self.program;
        let own = program.facts.funcs[piece.func];
        program.options.optimises()
            && !program.options.coverage
            && self.bulky.as_ref().is_none_or(|bulky| !bulky[piece.func])
            && (piece.bytes() <= INLINE_BYTES || own.small_host || own.folds_text)
    }

    fn groups(&self, pieces: &'a [Piece]) -> Vec<Vec<&'a Piece>> {
        let ast = self.program.ast;
        // The prelude is one file here.
        let file = |piece: &Piece| Some(ast.funcs[piece.func].span.file()).filter(|&file| !ast.files[file].prelude);
        let mut sorted: Vec<&Piece> = pieces.iter().filter(|piece| !self.is_homeless(piece)).collect();
        sorted.sort_by_key(|piece| {
            let func = &ast.funcs[piece.func];
            (file(piece), ast.path(func.span), func.span.line(), ast.name(func.symbol))
        });
        let (mut groups, mut bytes): (Vec<Vec<&Piece>>, _) = (Vec::new(), 0);
        for piece in sorted {
            let cuts = bytes >= 2 * UNIT_BYTES
                || bytes >= UNIT_BYTES && self.program.hash(piece.func).is_multiple_of(CUT_ODDS);
            match groups.last_mut() {
                Some(group) if !cuts && file(group[0]) == file(piece) => group.push(piece),
                _ => {
                    groups.push(vec![piece]);
                    bytes = 0;
                }
            }
            bytes += piece.bytes();
        }
        groups
    }

    /// Which functions another unit may name.
    fn shared(&self, groups: &[Vec<&Piece>], data: &Module) -> Table<FuncId, bool> {
        let options = self.program.options;
        let mut shared: Table<FuncId, bool> = vec![options.debug && !options.dev; self.pieces.len()].into();
        if !self.program.options.optimises() {
            return shared;
        }
        let mut group_of: Table<FuncId, usize> = vec![0; self.pieces.len()].into();
        groups
            .iter()
            .enumerate()
            .for_each(|(index, group)| group.iter().for_each(|piece| group_of[piece.func] = index));
        let mut pending: Vec<FuncId> = named(data.needs.iter()).collect();
        for piece in groups.iter().flatten() {
            pending.extend(named(piece.needs.iter()).filter(|&func| group_of[func] != group_of[piece.func]));
        }
        while let Some(func) = pending.pop() {
            if !std::mem::replace(&mut shared[func], true) {
                pending.extend(
                    self.pieces[func]
                        .iter()
                        .filter(|piece| self.is_inlined(piece))
                        .flat_map(|piece| named(piece.needs.iter())),
                );
            }
        }
        shared
    }

    /// Adds the functions of other units that the module should have a copy of.
    fn copy_in(&self, module: &mut Module, own: &[&Piece]) {
        // Copies call further functions, so without a bound a chain of small ones would be in every unit.
        let mut room: usize = own.iter().map(|piece| piece.bytes()).sum();
        room += if own.is_empty() { 0 } else { UNIT_BYTES / 4 };
        let mut next = 0;
        while let Some(&need) = module.needs.get_index(next) {
            next += 1;
            let Need::Func(func) = need else { continue };
            match self.pieces[func].filter(|_| !module.has(func)) {
                Some(piece) if self.is_homeless(piece) => module.add(piece, "internal"),
                Some(piece) if self.is_inlined(piece) && piece.bytes() <= room => {
                    room -= piece.bytes();
                    module.add(piece, "available_externally hidden");
                }
                _ => {}
            }
        }
    }
}
