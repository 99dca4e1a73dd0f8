//! Deals functions into units that LLVM compiles apart.
//!
//! Cuts fall between source files, and inside a big file before functions that are picked by the hash of their name.
//! So an edit changes the unit that it is in, and seldom another.

use std::io;

use fence_schema::ast::*;
use fence_schema::container::Next;
use fence_schema::meter::Meter;
use fence_schema::table::Table;
use fence_schema::units::Unit;
use rayon::prelude::*;

use crate::module::{COPY, Module};
use crate::piece::{Need, Piece, named};
use crate::program::Program;
use crate::{data, owners, workers};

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

/// Gives `send` the units, in lists. A build that inlines nothing across units sends each as soon as it is made, so its
/// text is never all in memory, and LLVM starts early.
pub fn units(
    program: &Program,
    meter: &mut Meter,
    mut send: impl FnMut(Vec<Unit>, Next) -> io::Result<()>,
) -> io::Result<()> {
    // The table of counted lines is in the first unit, and is known only from the pieces.
    let holds_all = program.options.optimises() || program.options.coverage;
    let (held, mut streamed): (Vec<_>, Vec<_>) =
        program.facts.emitted.iter().partition(|&&func| holds_all || is_homeless(program, func));
    let mut pieces = Vec::new();
    meter.time("functions", |meter| {
        workers::emit(program, &held, meter, |piece| {
            pieces.push(piece);
            io::Result::Ok(())
        })
    })?;
    let mut split = Split { program, pieces: vec![None; program.ast.funcs.len()].into(), bulky: None };
    pieces.iter().for_each(|piece| split.pieces[piece.func] = Some(piece));
    let mut ready = meter.time("split", |_| held_units(&mut split, &pieces));
    if program.shares_operations() {
        ready.push(Unit { name: "the operations".into(), text: program.lowering.module() });
    }

    streamed.sort_by_cached_key(|&func| place(program.ast, func));
    let (mut group, mut cutter, mut sent) = (Vec::new(), Cutter::default(), 0);
    let take_unit = |group: &mut Vec<Piece>| {
        let pieces = std::mem::take(group);
        (!pieces.is_empty()).then(|| split.unit_of(&Vec::from_iter(&pieces), |_| shares_all(program)))
    };
    meter.time("functions", |meter| {
        workers::emit(program, &streamed, meter, |piece| {
            if cutter.cuts_before(program, &piece) {
                ready.extend(take_unit(&mut group));
                sent += ready.len();
                send(std::mem::take(&mut ready), Next::More)?;
            }
            group.push(piece);
            io::Result::Ok(())
        })
    })?;
    ready.extend(take_unit(&mut group));
    meter.count("units", sent + ready.len());
    send(ready, Next::Nothing)
}

/// The unit of data, and those of the pieces that are in memory.
fn held_units<'a>(split: &mut Split<'a>, pieces: &'a [Piece]) -> Vec<Unit> {
    let program = split.program;
    let lines: Vec<_> = pieces.iter().flat_map(Piece::counted_lines).collect();
    let bytes: usize = pieces.iter().map(Piece::bytes).sum();
    let is_small = program.options.optimises() && bytes <= WHOLE_BYTES;
    let has_handlers = pieces.iter().any(|piece| program.ast.funcs[piece.func].handler);
    let is_whole = is_small && (!has_handlers || bytes <= WHOLE_GAME_BYTES);
    // A sealed build's data stays apart, since the program that loads it has its own.
    if is_whole && !program.options.sealed {
        let mut module = Module::new(program, true);
        pieces.iter().for_each(|piece| module.add(piece, "internal"));
        data::define(&mut module, &lines);
        return vec![unit(program.ast.name(program.ast.name).into(), module)];
    }
    split.bulky = is_small.then(|| owners::bulky(program, pieces, &split.pieces, |piece| split.is_inlined(piece)));
    let groups = match () {
        _ if is_whole => vec![pieces.iter().collect()],
        _ if is_small => owners::groups(program, pieces, &split.pieces),
        _ => split.groups(pieces),
    };

    let mut tables = Module::new(program, false);
    // The counters must be defined, or not, before the table of lines names them.
    let direct = program.facts.callbacks.iter().filter(|&&func| program.cell(func).is_none());
    tables.needs.extend(direct.map(|&func| Need::Func(func)));
    split.copy_in(&mut tables, &[]);
    data::define(&mut tables, &lines);
    split.copy_in(&mut tables, &[]);
    let shared = split.shared(&groups, &tables);
    let (first, rest) = rayon::join(
        || unit("the program's data".into(), tables),
        || groups.par_iter().map(|group| split.unit_of(group, |func| shared[func])).collect::<Vec<_>>(),
    );
    [first].into_iter().chain(rest).collect()
}

fn unit(name: String, module: Module) -> Unit {
    let opening = module.program.layout.struct_types();
    Unit { name, text: module.finish(&opening) }
}

/// Under `--dev`, what has no cell lives in each unit that names it, so a patch never calls an older version.
fn is_homeless(program: &Program, func: FuncId) -> bool {
    program.options.swaps_singly() && program.cell(func).is_none()
}

/// Whether other units may name any function, whatever calls it.
fn shares_all(program: &Program) -> bool {
    program.options.debug && !program.options.swaps_singly()
}

/// The order of functions in units. The prelude is one file here.
fn place(ast: &Ast, func: FuncId) -> (Option<FileId>, &str, u32, &str) {
    let Func { span, symbol, .. } = ast.funcs[func];
    (Some(span.file()).filter(|&file| !ast.files[file].prelude), ast.path(span), span.line(), ast.name(symbol))
}

/// Follows pieces in the order of [`place`].
#[derive(Default)]
struct Cutter {
    /// That of the last piece, if there was one.
    file: Option<Option<FileId>>,
    bytes: usize,
}

impl Cutter {
    fn cuts_before(&mut self, program: &Program, piece: &Piece) -> bool {
        let (file, ..) = place(program.ast, piece.func);
        let cuts = self.file.replace(file) != Some(file)
            || self.bytes >= 2 * UNIT_BYTES
            || self.bytes >= UNIT_BYTES && program.hash(piece.func).is_multiple_of(CUT_ODDS);
        self.bytes = piece.bytes() + if cuts { 0 } else { self.bytes };
        cuts
    }
}

struct Split<'a> {
    program: &'a Program<'a>,
    /// Those that stay in memory.
    pieces: Table<FuncId, Option<&'a Piece>>,
    /// In a game that is cut between its handlers, the functions that are never copied.
    bulky: Option<Table<FuncId, bool>>,
}

impl<'a> Split<'a> {
    fn unit_of(&self, group: &[&Piece], is_shared: impl Fn(FuncId) -> bool) -> Unit {
        let mut module = Module::new(self.program, false);
        module
            .text
            .reserve(group.iter().map(|piece| piece.bytes() + piece.debug_bytes).sum::<usize>() + UNIT_BYTES / 4);
        group.iter().for_each(|piece| module.add(piece, if is_shared(piece.func) { "hidden" } else { "internal" }));
        self.copy_in(&mut module, group);
        let (ast, first) = (self.program.ast, group[0].func);
        unit(format!("{} from {}", ast.path(ast.funcs[first].span), ast.func_name(first)), module)
    }

    fn is_inlined(&self, piece: &Piece) -> bool {
        let program = self.program;
        let own = program.facts.funcs[piece.func];
        program.options.optimises()
            && !program.options.coverage
            && self.bulky.as_ref().is_none_or(|bulky| !bulky[piece.func])
            && program.ast.funcs[piece.func].inlining != Inlining::Never
            && (piece.bytes() <= INLINE_BYTES && !self.is_costly_copy(piece.func) || own.small_host || own.inlined)
    }

    /// In a large program, copies of the user's loops would take an eighth of LLVM's time, to save a call for each loop.
    fn is_costly_copy(&self, func: FuncId) -> bool {
        let ast = self.program.ast;
        self.bulky.is_none()
            && !ast.funcs[func].library
            && ast.bodies[func].code.rows.iter().any(|inst| inst.op.loops())
    }

    fn groups(&self, pieces: &'a [Piece]) -> Vec<Vec<&'a Piece>> {
        let mut sorted: Vec<&Piece> = pieces.iter().filter(|piece| !is_homeless(self.program, piece.func)).collect();
        sorted.sort_by_key(|piece| place(self.program.ast, piece.func));
        let (mut groups, mut cutter): (Vec<Vec<&Piece>>, _) = (Vec::new(), Cutter::default());
        for piece in sorted {
            match (cutter.cuts_before(self.program, piece), groups.last_mut()) {
                (false, Some(group)) => group.push(piece),
                _ => groups.push(vec![piece]),
            }
        }
        groups
    }

    /// Which functions another unit may name.
    fn shared(&self, groups: &[Vec<&Piece>], data: &Module) -> Table<FuncId, bool> {
        let mut shared: Table<FuncId, bool> = vec![shares_all(self.program); self.pieces.len()].into();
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
                Some(piece) if is_homeless(self.program, func) => module.add(piece, "internal"),
                Some(piece) if self.is_inlined(piece) && piece.bytes() <= room => {
                    room -= piece.bytes();
                    module.add(piece, COPY);
                }
                _ => {}
            }
        }
    }
}
