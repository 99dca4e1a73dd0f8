//! Emits functions on a pool of threads, and hands them over in order.

use std::collections::VecDeque;
use std::thread;
use std::time::Instant;

use crossbeam_channel::{Sender, bounded};
use fence_schema::ast::FuncId;
use fence_schema::meter::Meter;

use crate::function;
use crate::piece::Piece;
use crate::program::Program;

/// A batch has about this many instructions, so that handing it over costs little beside the work.
const BATCH_INSTRUCTIONS: usize = 4000;
/// How many batches a worker may be ahead of the writer. This bounds the text in memory.
const BATCHES_AHEAD: usize = 4;

/// Gives `take` each function of the program. Its first error ends the workers, after the batches that they have begun.
pub fn emit<E>(
    program: &Program,
    threads: usize,
    meter: &mut Meter,
    mut take: impl FnMut(Piece) -> Result<(), E>,
) -> Result<(), E> {
    let batches = batches(program);
    let threads = threads.min(batches.len());
    thread::scope(|scope| {
        let (jobs, queue) = bounded::<(&[FuncId], Sender<Vec<Piece>>)>(threads * BATCHES_AHEAD);
        let start = |_| {
            let queue = queue.clone();
            scope.spawn(move || {
                let mut meter = Meter::default();
                for (batch, reply) in queue {
                    if reply.send(meter.time("workers", |meter| emit_batch(program, batch, meter))).is_err() {
                        break;
                    }
                }
                meter
            })
        };
        let workers: Vec<_> = (0..threads).map(start).collect();
        drop(queue);
        let (mut batches, mut replies) = (batches.into_iter(), VecDeque::new());
        loop {
            for batch in batches.by_ref().take(threads * BATCHES_AHEAD - replies.len()) {
                let (reply, awaited) = bounded(1);
                replies.extend(jobs.send((batch, reply)).ok().map(|()| awaited));
            }
            // A reply is lost only if its worker panicked, which the join below passes on.
            let Some(Ok(pieces)) = replies.pop_front().map(|awaited| awaited.recv()) else { break };
            pieces.into_iter().try_for_each(&mut take)?;
        }
        drop((jobs, replies));
        workers
            .into_iter()
            .for_each(|worker| meter.merge(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))));
        Ok(())
    })
}

fn batches<'a>(program: &'a Program) -> Vec<&'a [FuncId]> {
    let mut size = 0;
    let is_last = |&func: &FuncId| {
        size += program.ast.bodies[func].code.len() + 1;
        let full = size >= BATCH_INSTRUCTIONS;
        size = if full { 0 } else { size };
        full
    };
    program.survey.funcs.split_inclusive(is_last).collect()
}

fn emit_batch(program: &Program, batch: &[FuncId], meter: &mut Meter) -> Vec<Piece> {
    let timed = |&func: &FuncId| {
        let began = Instant::now();
        let piece = function::emit(program, func);
        meter.spent(program.ast.func_name(func), began.elapsed());
        piece
    };
    let pieces: Vec<Piece> = batch.iter().map(timed).collect();
    meter.count("functions emitted", pieces.len());
    meter.count("bytes of IR in functions", pieces.iter().map(Piece::bytes).sum());
    crate::lower::count(pieces.iter().map(|piece| &piece.operations), meter);
    pieces
}
