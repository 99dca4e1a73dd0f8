//! Decides whether the work of a `Job.spawn` may run while the program goes on.
//!
//! The program may then drop or regrow anything, so such work gets a copy of each record and slice that it uses. It must
//! reach all of those from its context by fields, and may read nothing else but numbers in states and captures.

use fence_schema::ast::*;
use fence_schema::batches::{Hindrance, Path, PathId, Share, Sharing, Stride};
use fence_schema::table::Table;

use super::intern;
use super::known::Known;
use super::walk::{Access, Place, Refusal};
use crate::facts::subject::Subject;

/// What to copy: the context if it is a reference, and then each path after the one that it extends.
pub fn copies(
    Subject { ast, survey, .. }: &Subject,
    paths: &mut Table<PathId, Path>,
    (context, call): (TypeId, Span),
    accesses: &[Access],
) -> Result<Vec<Share>, Refusal> {
    let can_copy = |ty: TypeId| match ast.types[ty] {
        Type::Record(_) => !ast.is_state(ty) && !survey.types[ty].raw,
        Type::Slice(element) => !ast.is_reference(element),
        _ => false,
    };
    let mut copied = Vec::new();
    if context != TypeId::INT {
        copied.push(can_copy(context).then(|| intern(paths, Path::Context)).ok_or((Hindrance::Reaches, call))?);
    }
    for &Access { place, object, writes, at, .. } in accesses {
        let Known::Shared(path) = object else { return Err((Hindrance::Reaches, at)) };
        match place {
            Place::Field(field) if ast.is_reference(ast.fields[field].ty) => {
                if !copied.contains(&path) || !can_copy(ast.fields[field].ty) {
                    return Err((Hindrance::Reaches, at));
                }
                copied.push(intern(paths, Path::Field(path, field)));
            }
            _ if copied.contains(&path) => {}
            _ if !writes && matches!(paths[path], Path::Work | Path::State(_)) => {}
            _ => return Err((Hindrance::Reaches, at)),
        }
    }
    Ok(copied.into_iter().map(|path| Share { path, stride: Stride::WHOLE, usage: Sharing::Copied }).collect())
}
