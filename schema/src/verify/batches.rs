//! The contract of `workers`: a batch is a call that hands work out, and each path is well typed and leads to what its
//! share needs. A batch with no hindrance names its work, which then hands no new object out.

use super::rules::{Broken, Verdict, each, require, row};
use crate::ast::*;
use crate::batches::{Batch, Hindrance, JobCall, Path, PathId, Sharing, Stride};
use crate::facts::Facts;
use crate::placement::Plan;

pub fn batches(ast: &Ast, plan: &Plan, facts: &Facts) -> Verdict {
    require(facts.batches.is_sorted_by_key(|batch| (batch.func, batch.inst)), "the batches are not sorted")?;
    each("batch", &facts.batches, |_, &Batch { func, inst, hindrance, at, shares }| {
        let body = row(&ast.bodies, func)?;
        row(&ast.files, at.file())?;
        let JobCall { work, context, spawns } =
            ast.job_call(body, row(&body.code, inst)?.op).ok_or("it is another call")?;
        if hindrance != Hindrance::None {
            return require(shares.count() == 0, "it has shares, and runs in order");
        }
        let code = ast.closure_made(body.code[work].op).ok_or("its work is not named")?;
        require(plan.funcs[code].outlets.count() == 0, "its work has an outlet")?;
        let type_of = |path| checked_type(ast, facts, [work, context].map(|given| body.type_of(given)), path);
        let shares = facts.shares.get(shares.range()).ok_or("its shares are missing")?;
        for (number, share) in shares.iter().enumerate() {
            let fits = match (ast.types[type_of(share.path)?], facts.paths[share.path]) {
                (ty, _) if !spawns => matches!(ty, Type::Slice(_)),
                (Type::Slice(_) | Type::Record(_), Path::Field(parent, _)) => {
                    shares[..number].iter().any(|earlier| earlier.path == parent)
                }
                (ty, path) => matches!(ty, Type::Slice(_) | Type::Record(_)) && path == Path::Context,
            };
            require(fits && spawns == (share.usage == Sharing::Copied), "a share does not suit its call")?;
            if let Stride::Loaded(path) = share.stride {
                require(type_of(path)? == TypeId::INT, "a stride is no `int`")?;
            }
        }
        Ok(())
    })
}

fn checked_type(ast: &Ast, facts: &Facts, given: [TypeId; 2], path: PathId) -> Result<TypeId, Broken> {
    Ok(match *row(&facts.paths, path)? {
        Path::Work => given[0],
        Path::Context => given[1],
        Path::State(shape) => row(&ast.shapes, shape)?.ty,
        Path::Global(global) => row(&ast.globals, global)?.ty,
        Path::Field(parent, field) => {
            let field = row(&ast.fields, field)?;
            let fits = parent < path && checked_type(ast, facts, given, parent)? == ast.shapes[field.shape].ty;
            require(fits, "a path takes a field that its record lacks")?;
            field.ty
        }
    })
}
