//! The pieces of grammar that the rest shares: lists, types, parameters and attributes.

use smallvec::SmallVec;

use crate::handle::List;
use crate::nodes::*;
use crate::parser::{Construct, Dialect, Parsed, Parser, Splice};
use crate::place::Binary;
use crate::symbols::sym;
use crate::token::Tok;
use crate::tree::Node;

impl Parser<'_> {
    pub(crate) fn list_until<T: Node + Copy>(
        &mut self,
        close: Tok,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<List<T>> {
        let mut items = SmallVec::<[T; 8]>::new();
        self.each_until(close, |parser| item(parser).map(|item| items.push(item)))?;
        Ok(self.tree.add_all(&items))
    }

    /// A list in the brackets that `open` starts.
    pub(crate) fn list<T: Node + Copy>(
        &mut self,
        open: u8,
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<List<T>> {
        if open == b'{' {
            self.skip_lines();
        }
        self.mark(open)?;
        self.list_until(Tok::Mark(closer(open)), item)
    }

    /// A list in `<` and `>`, if one comes next.
    pub(crate) fn angled<T: Node + Copy>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<List<T>> {
        let first = self.at;
        if !self.eat(Tok::Op(Binary::Lt)) {
            return Ok(List::EMPTY);
        }
        let mut items = SmallVec::<[T; 4]>::new();
        loop {
            let token = &mut self.tokens[self.at];
            match token.tok {
                Tok::Op(Binary::Gt) => self.bump(),
                Tok::Op(Binary::Shr) => token.tok = Tok::Op(Binary::Gt),
                Tok::Op(Binary::Ge) => token.tok = Tok::Assign(None),
                _ => {
                    items.push(item(self)?);
                    self.eat_mark(b',');
                    continue;
                }
            }
            self.note(Construct::Angled, first);
            return Ok(self.tree.add_all(&items));
        }
    }

    pub(crate) fn type_expr(&mut self) -> Parsed<TypeRef> {
        self.descend()?;
        let (first, mut span) = (self.at, self.span());
        let kind = match self.tok() {
            Tok::Mark(b'[') => {
                self.bump();
                self.mark(b']')?;
                TypeKind::Slice(self.type_expr()?)
            }
            Tok::Name(sym::FN) if self.ahead(1) == Tok::Mark(b'(') => {
                self.bump();
                TypeKind::Func(self.list(b'(', Self::type_expr)?, self.after(Tok::Arrow, Self::type_expr)?)
            }
            _ if let Some(Splice::Type(ty)) = self.splice() => {
                self.bump();
                self.depth -= 1;
                return Ok(ty);
            }
            Tok::Name(_) | Tok::Spliced(_) => {
                let name = self.name()?;
                span = name.span;
                TypeKind::Named(name.sym, self.angled(Self::type_expr)?)
            }
            _ => return self.expected("a type"),
        };
        self.depth -= 1;
        let ty = self.tree.add(TypeExpr { kind, span });
        self.note(Construct::Type(ty), first);
        Ok(ty)
    }

    /// Parameters in parentheses, if they come next. [`Self::with_body`] puts them in the tree.
    pub(crate) fn params(&mut self, needed: bool) -> Parsed<Vec<Param>> {
        let mut params = Vec::new();
        if needed || self.at_mark(b'(') {
            self.mark(b'(')?;
            self.each_until(Tok::Mark(b')'), |parser| {
                let name = parser.name()?;
                parser.mark(b':')?;
                let (mutable, ty) = (parser.eat_word(sym::MUT), parser.type_expr()?);
                let default = parser.after(Tok::Assign(None), Self::expr)?;
                params.push(Param { name, mutable, assigned: false, ty, default });
                Ok(())
            })?;
        }
        Ok(params)
    }

    pub(crate) fn with_body(
        &mut self,
        name: Name,
        mut params: Vec<Param>,
        result: Option<TypeRef>,
    ) -> Parsed<Function> {
        let before = self.assigned.len();
        let body = self.block()?;
        params.iter_mut().for_each(|param| param.assigned = self.assigned[before..].contains(&param.name.sym));
        let params = self.tree.add_all(&params);
        Ok(Function { name, type_params: List::EMPTY, params, result, body, is_unsafe: false, symbol: None })
    }

    /// Adds the attributes that come next to `attrs`.
    pub(crate) fn more_attrs(&mut self, attrs: &mut Vec<Attr>) -> Parsed<()> {
        while self.eat_mark(b'@') {
            let first = self.at - 1;
            attrs.push(self.attr()?);
            self.note(Construct::Attribute, first);
            self.skip_lines();
        }
        Ok(())
    }

    pub(crate) fn attrs(&mut self) -> Parsed<List<Attr>> {
        let mut attrs = Vec::new();
        self.more_attrs(&mut attrs)?;
        Ok(self.tree.add_all(&attrs))
    }

    fn attr(&mut self) -> Parsed<Attr> {
        let mut attr = Attr { name: self.name()?, args: List::EMPTY, opaque: false };
        if !self.at_mark(b'(') {
            return Ok(attr);
        }
        if attr.name.sym == sym::QUERIES {
            let outer = std::mem::replace(&mut self.dialect, Dialect::QueryAttribute);
            let args = self.args();
            self.dialect = outer;
            attr.args = args?;
        } else if let Some(args) = self.guess(Self::args) {
            attr.args = args;
        } else {
            self.skip_balanced(b'(')?;
            attr.opaque = true;
        }
        Ok(attr)
    }

    /// What `rule` reads. If it fails, nothing is taken and nothing is noted.
    fn guess<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Option<T> {
        let (at, depth, errors) = (self.at, self.depth, self.faults.errors.len());
        let (extents, was_guessing) = (self.extents.as_ref().map_or(0, Vec::len), self.is_guessing);
        self.is_guessing = true;
        let read = rule(self).ok();
        self.is_guessing = was_guessing;
        if read.is_none() {
            (self.at, self.depth) = (at, depth);
            self.faults.errors.truncate(errors);
            self.extents.iter_mut().for_each(|all| all.truncate(extents));
        }
        read
    }

    /// Skips from `open` to the bracket that closes it.
    pub(crate) fn skip_balanced(&mut self, open: u8) -> Parsed<()> {
        self.mark(open)?;
        let mut depth = 1usize;
        while depth > 0 {
            match self.tok() {
                Tok::Mark(mark) if mark == open => depth += 1,
                Tok::Mark(mark) if mark == closer(open) => depth -= 1,
                Tok::End | Tok::Bad(_) => return self.mark(closer(open)),
                _ => {}
            }
            self.bump();
        }
        Ok(())
    }
}

fn closer(open: u8) -> u8 {
    match open {
        b'(' => b')',
        b'[' => b']',
        _ => b'}',
    }
}
