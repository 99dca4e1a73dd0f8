//! Emits functions on rayon's threads, and hands them over in order.

use std::time::Instant;

use fence_schema::ast::FuncId;
use fence_schema::meter::Meter;
use rayon::prelude::*;

use crate::function;
use crate::ir::Tally;
use crate::piece::Piece;
use crate::program::Program;

/// A batch has about this many instructions, so that handing it over costs little beside the work.
const BATCH_INSTRUCTIONS: usize = 4000;
/// A round has this many batches for each thread. Two rounds are in memory at most: one being made, and one being taken.
const BATCHES_A_ROUND: usize = 4;

/// Gives `take` each of `funcs`. Its first error ends the work, after the round that has begun.
pub fn emit<E>(
    program: &Program,
    funcs: &[FuncId],
    meter: &mut Meter,
    mut take: impl FnMut(Piece) -> Result<(), E>,
) -> Result<(), E> {
    let batches = batches(program, funcs);
    let mut made: Vec<(Vec<Piece>, Meter)> = Vec::new();
    for round in batches.chunks(rayon::current_num_threads() * BATCHES_A_ROUND).chain([&[][..]]) {
        let ready = std::mem::take(&mut made);
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| round.par_iter().map(|batch| emit_batch(program, batch)).collect_into_vec(&mut made));
            ready.into_iter().try_for_each(|(pieces, worker)| {
                meter.merge(worker);
                pieces.into_iter().try_for_each(&mut take)
            })
        })?;
    }
    Ok(())
}

fn batches<'a>(program: &Program, funcs: &'a [FuncId]) -> Vec<&'a [FuncId]> {
    let mut size = 0;
    let is_last = |&func: &FuncId| {
        size += program.ast.bodies[func].code.len() + 1;
        let full = size >= BATCH_INSTRUCTIONS;
        size = if full { 0 } else { size };
        full
    };
    funcs.split_inclusive(is_last).collect()
}

fn emit_batch(program: &Program, batch: &[FuncId]) -> (Vec<Piece>, Meter) {
    let mut meter = Meter::default();
    let pieces: Vec<Piece> = meter.time("workers", |meter| {
        let timed = |&func: &FuncId| {
            let began = Instant::now();
            let piece = function::emit(program, func);
            meter.spent(program.ast.func_name(func), began.elapsed());
            piece
        };
        batch.iter().map(timed).collect()
    });
    meter.count("functions emitted", pieces.len());
    meter.count("bytes of IR in functions", pieces.iter().map(Piece::bytes).sum());
    let mut operations = Tally::default();
    pieces.iter().for_each(|piece| operations.add(&piece.operations));
    operations.counters().for_each(|(counter, calls)| meter.count(counter, calls));
    (pieces, meter)
}
