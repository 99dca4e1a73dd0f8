//! Groups a game's functions by the handler that runs them.
//!
//! A handler is never inlined, so a cut between two loses next to nothing, and an edit recompiles only its own group.

use fence_schema::ast::{FuncId, Inlining};
use fence_schema::table::Table;

use crate::piece::Piece;
use crate::program::Program;

/// A group takes in further handlers until it has this much text, since each unit has a cost of its own.
const GROUP_BYTES: usize = 20 << 10;

pub fn groups<'a>(program: &Program, pieces: &'a [Piece], of: &Table<FuncId, Option<&Piece>>) -> Vec<Vec<&'a Piece>> {
    let (ast, owners) = (program.ast, owners(program, pieces, of));
    let place =
        |func: FuncId| (ast.path(ast.funcs[func].span), ast.funcs[func].span.line(), ast.name(ast.funcs[func].symbol));
    let mut sorted: Vec<&Piece> = pieces.iter().collect();
    sorted.sort_by_key(|piece| (place(owners[piece.func]), place(piece.func)));
    let mut groups: Vec<Vec<&Piece>> = Vec::new();
    let bytes = |group: &[&Piece]| group.iter().map(|piece| piece.bytes()).sum::<usize>();
    for owned in sorted.chunk_by(|a, b| owners[a.func] == owners[b.func]) {
        match groups.last_mut() {
            Some(group) if bytes(group).max(bytes(owned)) < GROUP_BYTES => group.extend(owned),
            _ => groups.push(owned.to_vec()),
        }
    }
    groups
}

/// The functions that are not `is_small` once LLVM has inlined what only they call. A copy of one in another unit would
/// give those callees a second caller, and they would stay calls.
pub fn bulky(
    program: &Program,
    pieces: &[Piece],
    of: &Table<FuncId, Option<&Piece>>,
    is_small: impl Fn(&Piece) -> bool,
) -> Table<FuncId, bool> {
    let (mut callers, mut bulky) = (Table::<FuncId, u32>::filled(of.len(), 0), Table::filled(of.len(), false));
    pieces.iter().flat_map(Piece::callees).for_each(|callee| callers[callee] += 1);
    for piece in callers_first(program, pieces, of).rev().filter_map(|func| of[func]) {
        let is_taken_in = |callee| callers[callee] == 1 && program.ast.funcs[callee].inlining != Inlining::Never;
        bulky[piece.func] = !is_small(piece) || piece.callees().any(|callee| bulky[callee] && is_taken_in(callee));
    }
    bulky
}

/// A function belongs to the owner of its callers. A handler, and a function whose callers have several, owns itself.
fn owners(program: &Program, pieces: &[Piece], of: &Table<FuncId, Option<&Piece>>) -> Table<FuncId, FuncId> {
    let mut owners = Table::filled(of.len(), FuncId::NONE);
    for func in callers_first(program, pieces, of) {
        if owners[func] == FuncId::NONE || program.ast.funcs[func].handler {
            owners[func] = func;
        }
        let owner = owners[func];
        for callee in of[func].into_iter().flat_map(Piece::callees).filter(|&callee| callee != func) {
            owners[callee] = if [FuncId::NONE, owner].contains(&owners[callee]) { owner } else { callee };
        }
    }
    owners
}

/// A recursion starts with the function that it is entered by.
fn callers_first(
    program: &Program,
    pieces: &[Piece],
    of: &Table<FuncId, Option<&Piece>>,
) -> impl DoubleEndedIterator<Item = FuncId> + use<> {
    let (mut seen, mut finished) = (Table::filled(of.len(), false), Vec::new());
    let mut pending: Vec<(FuncId, bool)> =
        pieces.iter().map(|piece| piece.func).chain([program.ast.main]).map(|func| (func, false)).collect();
    while let Some((func, is_finished)) = pending.pop() {
        if is_finished {
            finished.push(func);
        } else if !std::mem::replace(&mut seen[func], true) {
            pending.push((func, true));
            pending.extend(of[func].into_iter().flat_map(Piece::callees).map(|callee| (callee, false)));
        }
    }
    finished.into_iter().rev()
}
