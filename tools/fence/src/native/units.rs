//! The modules that LLVM is to compile, which may still be on their way from `fence-emit`.

use std::cmp::Reverse;
use std::io::Read;

use fence_schema::container::{Artifact, Damage, Parts};
use fence_schema::options::Options;

use crate::error::{Context, Result};

/// One LLVM module.
pub struct Unit {
    pub name: String,
    pub text: String,
    /// It comes from a file that anyone may have edited, so LLVM verifies it.
    pub untrusted: bool,
}

pub struct Units<'a> {
    pub options: Options,
    /// None while more are to come.
    pub count: Option<usize>,
    /// In the order to compile them in, each with its place in the link.
    pub queue: Box<dyn Iterator<Item = Result<(usize, Unit)>> + Send + 'a>,
}

impl<'a> Units<'a> {
    pub fn all(options: Options, units: Vec<Unit>) -> Self {
        let mut queue = Vec::from_iter(units.into_iter().enumerate());
        // The biggest go first, so that no thread is left with one at the end.
        queue.sort_by_key(|(_, unit)| Reverse(unit.text.len()));
        Self { options, count: Some(queue.len()), queue: Box::new(queue.into_iter().map(Ok)) }
    }

    /// Waits only for the first part of what `fence-emit --units` writes.
    pub fn read(input: impl Read + Send + 'a) -> Result<Self> {
        let mut parts = Parts::new(input);
        let (options, first) = contents(parts.next().unwrap_or(Err(Damage::Empty)))?;
        if parts.have_ended() {
            return Ok(Self::all(options, first));
        }
        let rest = parts.flat_map(|part| match contents(part) {
            Ok((_, units)) => units.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        });
        let queue = first.into_iter().map(Ok).chain(rest).enumerate().map(|(index, unit)| Ok((index, unit?)));
        Ok(Self { options, count: None, queue: Box::new(queue) })
    }
}

fn contents(part: std::result::Result<Artifact, Damage>) -> Result<(Options, Vec<Unit>)> {
    let copy = |part: Artifact| {
        let units = part.open().units()?.into_iter().map(|unit| Unit {
            name: unit.name.as_str().into(),
            text: unit.text.as_str().into(),
            untrusted: false,
        });
        Ok((part.options.clone(), units.collect()))
    };
    part.and_then(copy).cannot("read", "what the stages wrote")
}
