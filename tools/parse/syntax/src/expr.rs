//! The grammar of expressions.

use smallvec::SmallVec;

use crate::handle::{Id, List};
use crate::nodes::*;
use crate::parser::{Construct, Dialect, Parsed, Parser, Splice};
use crate::place::{Binary, Span};
use crate::symbols::sym;
use crate::token::Tok;

/// A binary operator, and how tightly it binds.
fn operator(tok: Tok) -> Option<(BinaryOp, u8)> {
    use Binary::*;
    Some(match tok {
        Tok::Op(op @ (Mul | Div | Rem | Shl | Shr | And)) => (BinaryOp::Eager(op), 5),
        Tok::Op(op @ (Add | Sub | Or | Xor)) => (BinaryOp::Eager(op), 4),
        Tok::Op(op) => (BinaryOp::Eager(op), 3),
        Tok::Name(sym::AND) => (BinaryOp::And, 2),
        Tok::Name(sym::OR) => (BinaryOp::Or, 1),
        _ => return None,
    })
}

impl Parser<'_> {
    pub(crate) fn expr(&mut self) -> Parsed<ExprId> {
        self.tighter_than(0)
    }

    /// Adds the expression whose tokens start at `first` and have all been taken.
    #[inline(always)]
    fn node(&mut self, kind: ExprKind, span: Span, first: usize) -> ExprId {
        let expr = self.tree.add(Expr { kind, span });
        self.note(Construct::Expr(expr), first);
        expr
    }

    fn tighter_than(&mut self, floor: u8) -> Parsed<ExprId> {
        let (first, start) = (self.at, self.span());
        let mut left = self.operand(start)?;
        while let Some((op, strength)) = operator(self.tok()).filter(|&(_, strength)| strength > floor) {
            self.bump();
            if matches!(self.tok(), Tok::Line) {
                return self.expected("an operand (a line does not continue after an operator)");
            }
            let right = self.tighter_than(strength)?;
            left = self.node(ExprKind::Binary(op, left, right), start, first);
        }
        Ok(left)
    }

    /// A short way for the commonest operands: a lone name or number.
    #[inline(always)]
    fn operand(&mut self, span: Span) -> Parsed<ExprId> {
        let kind = match self.tok() {
            Tok::Int(value) => ExprKind::Int(value),
            Tok::Name(name) if !name.is_known() => ExprKind::Name(name),
            _ => return self.unary(),
        };
        if matches!(self.ahead(1), Tok::Mark(b'.' | b'[' | b'(')) || self.dialect == Dialect::QueryAttribute {
            return self.unary();
        }
        let first = self.at;
        self.bump();
        Ok(self.node(kind, span, first))
    }

    fn unary(&mut self) -> Parsed<ExprId> {
        let (first, span, depth) = (self.at, self.span(), self.depth);
        self.descend()?;
        let op = match self.tok() {
            Tok::Op(Binary::Sub) => Some(UnaryOp::Neg),
            Tok::Mark(b'~') => Some(UnaryOp::Complement),
            Tok::Name(sym::NOT) => Some(UnaryOp::Not),
            _ => None,
        };
        let expr = match op {
            Some(op) => {
                self.bump();
                let operand = self.unary()?;
                self.node(ExprKind::Unary(op, operand), span, first)
            }
            None => self.postfix()?,
        };
        self.depth = depth;
        Ok(expr)
    }

    #[inline(always)]
    fn postfix(&mut self) -> Parsed<ExprId> {
        let (first, start) = (self.at, self.span());
        let mut expr = self.primary()?;
        loop {
            let (kind, span) = match self.tok() {
                Tok::Mark(b'.') => {
                    self.bump();
                    let field = self.name()?;
                    (ExprKind::Field(expr, field.sym), field.span)
                }
                Tok::Mark(b'[') => {
                    self.bump();
                    let (from, to) = (self.expr()?, self.after(Tok::DotDot, Self::expr)?);
                    self.mark(b']')?;
                    (to.map_or(ExprKind::Index(expr, from), |to| ExprKind::Range(expr, from, to)), start)
                }
                Tok::Mark(b'(') => (ExprKind::Call(expr, self.args()?), start),
                _ => return Ok(expr),
            };
            self.descend()?;
            expr = self.node(kind, span, first);
        }
    }

    #[inline(always)]
    fn primary(&mut self) -> Parsed<ExprId> {
        let (first, span) = (self.at, self.span());
        let kind = match self.tok() {
            Tok::Spliced(_) => return self.spliced_expr(),
            Tok::Name(sym::AND | sym::OR) => return self.expected("an expression"),
            Tok::Name(word) => {
                self.bump();
                let is_plain = !word.is_known() && self.dialect != Dialect::QueryAttribute;
                if is_plain { ExprKind::Name(word) } else { self.after_word(Name { sym: word, span })? }
            }
            Tok::Mark(b'(') => {
                self.bump();
                return self.enclosed(b')');
            }
            Tok::Mark(b'[') => ExprKind::List(self.list(b'[', Self::expr)?),
            Tok::Mark(b'{') if self.dialect == Dialect::Resource => ExprKind::Record(self.record()?),
            Tok::Backtick => self.template()?,
            _ => self.literal()?,
        };
        Ok(self.node(kind, span, first))
    }

    #[cold]
    fn spliced_expr(&mut self) -> Parsed<ExprId> {
        if let Some(Splice::Expr(expr)) = self.splice() {
            self.bump();
            return Ok(expr);
        }
        let Name { sym, span } = self.name()?;
        Ok(self.tree.add(Expr { kind: ExprKind::Name(sym), span }))
    }

    fn name_node(&mut self) -> Parsed<Id<Name>> {
        self.name().map(|name| self.tree.add(name))
    }

    fn literal(&mut self) -> Parsed<ExprKind> {
        let kind = match self.tok() {
            Tok::Int(value) => ExprKind::Int(value),
            Tok::Long(bytes) => {
                ExprKind::Long(self.symbols.bytes(bytes).first_chunk().map_or(0, |&bytes| i64::from_le_bytes(bytes)))
            }
            Tok::Decimal(digits) => ExprKind::Decimal(digits),
            Tok::Str(text) => ExprKind::Str(text),
            Tok::TextKey(marked) => ExprKind::TextKey(marked),
            _ => return self.expected("an expression"),
        };
        self.bump();
        Ok(kind)
    }

    /// The rest of a group or a hole.
    #[inline(always)]
    fn enclosed(&mut self, close: u8) -> Parsed<ExprId> {
        self.skip_lines();
        let inner = self.expr()?;
        self.skip_lines();
        self.mark(close)?;
        Ok(inner)
    }

    #[inline(never)]
    fn after_word(&mut self, word: Name) -> Parsed<ExprKind> {
        let next_name = match self.tok() {
            Tok::Name(sym::AND | sym::OR | sym::NOT | sym::IN | sym::IS) => false,
            next => matches!(next, Tok::Name(_) | Tok::Spliced(_)),
        };
        Ok(match word.sym {
            sym::TRUE | sym::FALSE => ExprKind::Bool(word.sym == sym::TRUE),
            sym::NULL => ExprKind::Null,
            sym::NEW => ExprKind::New(self.type_expr()?, self.record_on_this_line()?),
            sym::TRY => {
                let tried = self.expr()?;
                if !self.eat_else() {
                    return self.expected("`else` and a block, which every `try` needs");
                }
                ExprKind::Try(tried, self.block()?)
            }
            sym::SPAWN => ExprKind::Spawn(self.name_node()?, self.list(b'{', Self::initializer)?),
            sym::EMIT if next_name => ExprKind::Emit(self.name_node()?, self.args()?),
            sym::FN if next_name => ExprKind::FnRef(self.name_node()?),
            sym::FN if self.at_mark(b'(') => {
                let (params, result) = (self.params(true)?, self.after(Tok::Arrow, Self::type_expr)?);
                let closure = self.with_body(word, params, result)?;
                ExprKind::Closure(self.tree.add(closure))
            }
            name if self.dialect == Dialect::QueryAttribute && self.at_mark(b'{') => {
                ExprKind::Constrained(name, self.list(b'{', Self::expr)?)
            }
            name => ExprKind::Name(name),
        })
    }

    #[inline(never)]
    fn template(&mut self) -> Parsed<ExprKind> {
        self.bump();
        let mut parts = SmallVec::<[ExprId; 8]>::new();
        while !self.eat(Tok::Backtick) {
            parts.push(if self.eat_mark(b'{') { self.enclosed(b'}')? } else { self.primary()? });
        }
        Ok(ExprKind::Template(self.tree.add_all(&parts)))
    }

    pub(crate) fn args(&mut self) -> Parsed<List<Arg>> {
        self.list(b'(', |parser| match (parser.tok(), parser.ahead(1)) {
            (Tok::Name(_) | Tok::Spliced(_), Tok::Mark(b':')) => parser.labelled(true),
            _ => Ok(Arg { label: None, value: parser.expr()? }),
        })
    }

    fn labelled(&mut self, may_break: bool) -> Parsed<Arg> {
        let label = Some(self.name()?);
        self.mark(b':')?;
        if may_break {
            self.skip_lines();
        }
        Ok(Arg { label, value: self.expr()? })
    }

    fn record(&mut self) -> Parsed<List<Arg>> {
        self.list(b'{', |parser| parser.labelled(false))
    }

    pub(crate) fn record_on_this_line(&mut self) -> Parsed<List<Arg>> {
        if self.at_mark(b'{') { self.record() } else { Ok(List::EMPTY) }
    }

    /// All of a resource file. A row that has an error is left out.
    pub(crate) fn rows(&mut self) -> List<Initializer> {
        let mut rows = Vec::new();
        _ = self.each_until(Tok::End, |parser| parser.initializer().map(|row| rows.push(row)));
        self.tree.add_all(&rows)
    }

    pub(crate) fn initializer(&mut self) -> Parsed<Initializer> {
        Ok(Initializer { name: self.name()?, fields: self.record()? })
    }
}
