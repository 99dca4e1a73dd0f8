//! A pack's file in WebAssembly, whose host gives only whole files.

use std::io::{self, ErrorKind};
use std::rc::Rc;

pub struct File(pub Rc<Vec<u8>>);

impl File {
    pub(crate) fn metadata(&self) -> io::Result<&Self> {
        Ok(self)
    }

    pub(crate) fn len(&self) -> u64 {
        self.0.len() as u64
    }

    pub(crate) fn try_clone(&self) -> io::Result<Self> {
        Ok(Self(self.0.clone()))
    }

    pub(crate) fn read_exact_at(&self, out: &mut [u8], at: u64) -> io::Result<()> {
        let bytes = usize::try_from(at).ok().and_then(|at| self.0.get(at..)?.get(..out.len()));
        bytes.map(|bytes| out.copy_from_slice(bytes)).ok_or(ErrorKind::UnexpectedEof.into())
    }
}
