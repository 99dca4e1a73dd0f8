//! Offers the work of `Job.parallel_for` and `Job.spawn` to the runtime's threads. The call then does what they do not.

use fence_schema::ast::*;
use fence_schema::batches::{Hindrance, JobCall, Path, PathId, Share, Sharing, Stride};
use fence_schema::table::rows_at;

use super::writer::Writer;
use super::{calls, depth, objects};
use crate::ir::{Ty, Typed};

/// If the work of this call may use other threads, says so. That may change the count among its `args`.
pub fn offer<'a>(w: &mut Writer<'a>, args: &mut [Typed<'a>]) {
    let facts = w.program.facts;
    let batches = rows_at(&facts.batches, (w.id, w.at), |batch| (batch.func, batch.inst));
    let Some(batch) = batches.first().filter(|batch| batch.hindrance == Hindrance::None) else { return };
    let Some(call) = w.ast.job_call(w.body, w.body.code[w.at].op) else { return };
    let (shares, work, context) = (&facts.shares[batch.shares.range()], w.values[call.work], w.values[call.context]);
    // An `int` travels in the same register as an address.
    let context = if context.ty == Ty::Ptr { context } else { w.ir.step(Typed::NULL, Ty::I8, context) };
    let code = calls::code_of(w, work);
    let set_context = Typed::symbol("@fence_set_context");
    depth::publish(w);
    if call.spawns {
        name_copies(w, call, shares);
        w.ir.call(Ty::Void, "@fence_job_offer", &[code, work, context, set_context]);
    } else {
        name_shares(w, call, shares, args[0]);
        args[0] = w.ir.call(Ty::I32, "@fence_job_parallel", &[args[0], code, work, context, set_context]);
    }
}

fn name_copies(w: &mut Writer, call: JobCall, shares: &[Share]) {
    for share in shares {
        let (parent, offset, ty) = match w.program.facts.paths[share.path] {
            Path::Field(parent, field) => {
                let parent = shares.iter().position(|earlier| earlier.path == parent).unwrap_or_default();
                (parent as u32, w.layout.offsets[field], w.ast.fields[field].ty)
            }
            _ => (0, 0, w.type_of(call.context)),
        };
        let (bytes, is_slice) = match w.ast.types[ty] {
            Type::Record(shape) => (w.layout.sizes[shape], 0),
            _ => (element_bytes(w, ty), 1),
        };
        w.ir.call(Ty::Void, "@fence_job_part", &[parent, offset, bytes, is_slice].map(|number| Ty::I32.int(number)));
    }
}

fn element_bytes(w: &Writer, slice: TypeId) -> u32 {
    w.layout.stored_bytes(w.ast.element(slice).unwrap_or(TypeId::BYTE))
}

fn name_shares<'a>(w: &mut Writer<'a>, call: JobCall, shares: &[Share], count: Typed<'a>) {
    for &Share { path, stride, usage } in shares {
        let (slice, ty) = follow(w, path, call);
        // The runtime takes a stride of 0 for the whole slice, and refuses a negative one.
        let stride = match stride {
            Stride::Constant(stride) => Ty::I32.int(stride.get()),
            Stride::Loaded(path) => {
                let stride = follow(w, path, call).0;
                w.ir.call(Ty::I32, "@fence_job_stride", &[stride])
            }
        };
        let bytes = Ty::I32.int(element_bytes(w, ty));
        match usage {
            Sharing::WritesRecords => w.ir.call(Ty::Void, "@fence_job_records", &[count, slice, stride]),
            _ => {
                let writes = Ty::I32.int(usage == Sharing::Writes);
                w.ir.call(Ty::Void, "@fence_job_share", &[count, slice, stride, bytes, writes])
            }
        };
    }
}

/// Gives null or 0 past a null reference, where the work itself will stop if it gets that far.
fn follow<'a>(w: &mut Writer<'a>, path: PathId, call: JobCall) -> (Typed<'a>, TypeId) {
    let given = |value: Value| (w.values[value], w.type_of(value));
    match w.program.facts.paths[path] {
        Path::Work => given(call.work),
        Path::Context => given(call.context),
        Path::State(shape) => (objects::instance(w, shape), w.ast.shapes[shape].ty),
        Path::Global(global) => (w.get_global(global), w.ast.globals[global].ty),
        Path::Field(parent, field) => {
            let (args, ty) =
                ([follow(w, parent, call).0, Ty::I32.int(w.layout.offsets[field])], w.ast.fields[field].ty);
            match ty {
                TypeId::INT => (w.ir.call(Ty::I32, "@fence_job_number", &args), ty),
                _ => (w.ir.call(Ty::Ptr, "@fence_job_reference", &args), ty),
            }
        }
    }
}
