//! The program's tables of names and string literals.

use fence_schema::ast::{NameId, Op, Span, TextId, TypeId, Value};
use rustc_hash::FxHashMap;

use super::Checker;
use crate::syntax::Sym;

pub struct Pool {
    names: Vec<NameId>,
    texts: FxHashMap<Vec<u8>, TextId>,
    /// How often each symbol has been asked for.
    symbols: FxHashMap<String, u32>,
}

impl Pool {
    pub fn new(symbols: usize) -> Self {
        Self { names: vec![NameId::NONE; symbols], texts: Default::default(), symbols: Default::default() }
    }
}

impl<'s> Checker<'s> {
    pub fn text(&self, sym: Sym) -> &'s str {
        self.src.text(sym)
    }

    #[inline]
    pub fn name_of(&mut self, sym: Sym) -> NameId {
        if self.pool.names[sym.index()] == NameId::NONE {
            self.pool.names[sym.index()] = self.new_name(self.text(sym));
        }
        self.pool.names[sym.index()]
    }

    pub fn new_name(&mut self, text: &str) -> NameId {
        self.program.names.push(text.into())
    }

    /// A name that no other symbol has: `wanted`, or else that with a number.
    pub fn new_symbol(&mut self, wanted: &str) -> NameId {
        let uses = self.pool.symbols.entry(wanted.into()).or_default();
        *uses += 1;
        self.program.names.push(if *uses == 1 { wanted.into() } else { format!("{wanted}#{uses}") })
    }

    /// The symbol of a declaration, which tells the prelude's and each module's private names from the program's.
    pub fn qualified(&self, name: &str, span: Span, exported: bool) -> String {
        let module = self.src.modules.private_to(span.file(), exported);
        match self.src.module_name(module) {
            _ if self.in_prelude(span) => format!("std.{name}"),
            "" => name.into(),
            module => format!("{module}.{name}"),
        }
    }

    /// A string literal, which ends at its first zero byte.
    pub fn literal(&mut self, bytes: &[u8], span: Span) -> Value {
        let bytes = &bytes[..bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len())];
        let text = self.pool.texts.get(bytes).copied().unwrap_or_else(|| {
            let text = self.program.texts.push(bytes.into());
            self.pool.texts.insert(bytes.into(), text);
            text
        });
        self.emit(Op::Literal(text), TypeId::STRING, span)
    }

    #[inline]
    pub fn in_prelude(&self, span: Span) -> bool {
        self.src.file(span.file()).prelude
    }
}
