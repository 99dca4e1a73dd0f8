//! The grammar of statements.

use smallvec::SmallVec;

use crate::nodes::*;
use crate::parser::{Construct, Parsed, Parser, Splice};
use crate::symbols::sym;
use crate::token::Tok;

impl Parser<'_> {
    pub(crate) fn block(&mut self) -> Parsed<Block> {
        self.open_brace()?;
        let (first, mut stmts) = (self.at - 1, SmallVec::<[Stmt; 8]>::new());
        loop {
            self.skip_lines();
            if self.unwinding || self.tok() == Tok::End {
                let unclosed = self.expected::<()>("`}`");
                if self.is_guessing {
                    unclosed?;
                }
                self.unwinding = true;
                stmts.push(Stmt { kind: StmtKind::Error, span: self.span() });
                break;
            }
            if self.eat_mark(b'}') {
                break;
            }
            if let Some(Splice::Statements(block)) = self.splice() {
                self.bump();
                stmts.extend_from_slice(&self.tree[block]);
                continue;
            }
            let (start, depth) = (self.at, self.depth);
            match self.stmt().and_then(|stmt| self.end_of_statement().map(|()| stmt)) {
                Ok(stmt) => stmts.push(stmt),
                Err(failed) if self.is_guessing => return Err(failed),
                Err(_) => {
                    self.depth = depth;
                    self.skip_item(start);
                    stmts.push(self.stand_in(start));
                }
            }
        }
        self.note(Construct::Block, first);
        Ok(self.tree.add_all(&stmts))
    }

    fn end_of_statement(&mut self) -> Parsed<()> {
        if matches!(self.tok(), Tok::Line | Tok::Mark(b'}') | Tok::End) || self.unwinding {
            return Ok(());
        }
        self.expected("a new line, `;` or `}` after the statement")
    }

    /// What takes the place of the wrong statement at `start`. A `let` or a `var` still declares its name.
    #[cold]
    fn stand_in(&mut self, start: usize) -> Stmt {
        let span = self.tokens[start].span;
        let kind = match (self.tokens[start].tok, self.tokens.get(start + 1).map(|name| (name.tok, name.span))) {
            (Tok::Name(sym::LET | sym::VAR), Some((Tok::Name(sym), span))) => {
                let value = Some(self.tree.add(Expr { kind: ExprKind::Error, span }));
                StmtKind::Let { mutable: true, name: Name { sym, span }, ty: None, value }
            }
            _ => StmtKind::Error,
        };
        Stmt { kind, span }
    }

    fn stmt(&mut self) -> Parsed<Stmt> {
        self.descend()?;
        let (first, span) = (self.at, self.span());
        let kind = match (self.tok(), self.ahead(1)) {
            (Tok::Mark(b'@'), _) => self.alloc_ok()?,
            (Tok::Name(sym::UNSAFE), Tok::Mark(b'{')) => self.keyword(|parser| parser.block().map(StmtKind::Unsafe))?,
            (Tok::Name(sym::DISPATCH), Tok::Name(_) | Tok::Spliced(_)) => self.game(Self::dispatch)?,
            (Tok::Name(word), _) => match word {
                sym::LET | sym::VAR => self.keyword(|parser| parser.binding(word == sym::VAR))?,
                sym::IF => self.keyword(Self::branches)?,
                sym::WHILE => self.keyword(|parser| Ok(StmtKind::While(parser.expr()?, parser.block()?)))?,
                sym::FOR if self.ahead(1) == Tok::Mark(b'(') => self.game(Self::query)?,
                sym::FOR => self.keyword(Self::range_loop)?,
                sym::MATCH => {
                    self.keyword(|parser| Ok(StmtKind::Match(parser.expr()?, parser.list(b'{', Self::arm)?)))?
                }
                sym::MACHINE => self.keyword(Self::machine)?,
                sym::BECOME => self.keyword(|parser| parser.name().map(StmtKind::Become))?,
                sym::RETURN => self.keyword(Self::result)?,
                sym::BREAK => self.keyword(|_| Ok(StmtKind::Break))?,
                sym::CONTINUE => self.keyword(|_| Ok(StmtKind::Continue))?,
                sym::CANCEL => self.game(|_| Ok(GameStmt::Cancel))?,
                sym::DESPAWN => self.game(|parser| parser.expr().map(GameStmt::Despawn))?,
                sym::ATTACH | sym::DETACH => self.game(|parser| parser.attachment(word == sym::ATTACH))?,
                sym::ENABLE | sym::DISABLE => self.game(|parser| parser.switch(word == sym::ENABLE))?,
                _ => self.assignment()?,
            },
            _ => self.assignment()?,
        };
        self.depth -= 1;
        self.note(Construct::Statement, first);
        Ok(Stmt { kind, span })
    }

    /// Takes a statement's keyword, then the `rest`.
    fn keyword(&mut self, rest: impl FnOnce(&mut Self) -> Parsed<StmtKind>) -> Parsed<StmtKind> {
        self.bump();
        rest(self)
    }

    fn game(&mut self, rest: impl FnOnce(&mut Self) -> Parsed<GameStmt>) -> Parsed<StmtKind> {
        self.keyword(|parser| rest(parser).map(StmtKind::Game))
    }

    fn alloc_ok(&mut self) -> Parsed<StmtKind> {
        self.bump();
        self.word(sym::ALLOC_OK)?;
        let span = self.span();
        match (self.eat_mark(b'('), self.tok()) {
            (true, Tok::Str(reason)) if !self.symbols.bytes(reason).is_empty() => self.bump(),
            _ => return self.fail(span, "`@alloc_ok` needs a reason: `@alloc_ok(\"why\")`"),
        }
        self.mark(b')')?;
        self.skip_lines();
        let stmt = self.stmt()?;
        Ok(StmtKind::AllocOk(self.tree.add(stmt)))
    }

    fn binding(&mut self, mutable: bool) -> Parsed<StmtKind> {
        let name = self.name()?;
        let ty = self.after(Tok::Mark(b':'), Self::type_expr)?;
        Ok(StmtKind::Let { mutable, name, ty, value: self.after(Tok::Assign(None), Self::expr)? })
    }

    fn assignment(&mut self) -> Parsed<StmtKind> {
        let target = self.expr()?;
        let Tok::Assign(op) = self.tok() else { return Ok(StmtKind::Expr(target)) };
        self.bump();
        self.note_assigned(target);
        Ok(StmtKind::Assign { target, op, value: self.expr()? })
    }

    fn note_assigned(&mut self, target: ExprId) {
        self.assigned.extend(self.tree.name(target).map(|name| name.sym));
    }

    fn result(&mut self) -> Parsed<StmtKind> {
        let bare = matches!(self.tok(), Tok::Line | Tok::Mark(b'}' | b','));
        Ok(StmtKind::Return(if bare { None } else { Some(self.expr()?) }))
    }

    fn branches(&mut self) -> Parsed<StmtKind> {
        let mut branches = SmallVec::<[Branch; 2]>::new();
        let otherwise = loop {
            branches.push(Branch { test: self.expr()?, body: self.block()? });
            if !self.eat_else() {
                break None;
            }
            if !self.eat_word(sym::IF) {
                break Some(self.block()?);
            }
        };
        Ok(StmtKind::If(self.tree.add_all(&branches), otherwise))
    }

    fn range_loop(&mut self) -> Parsed<StmtKind> {
        let name = self.name()?;
        self.word(sym::IN)?;
        let from = self.expr()?;
        if !self.eat(Tok::DotDot) {
            return self.expected("`..` (a `for` runs over a range, such as `0 .. len(xs)`)");
        }
        let (to, before) = (self.expr()?, self.assigned.len());
        let body = self.block()?;
        Ok(StmtKind::For { name, assigned: self.assigned[before..].contains(&name.sym), from, to, body })
    }

    fn arm(&mut self) -> Parsed<Arm> {
        let mut patterns = SmallVec::<[ExprId; 4]>::from_elem(self.expr()?, 1);
        while self.eat_mark(b',') {
            self.skip_lines();
            patterns.push(self.expr()?);
        }
        self.expect(Tok::FatArrow)?;
        self.skip_lines();
        let body =
            if self.at_mark(b'{') { self.block()? } else { self.stmt().map(|stmt| self.tree.add_all(&[stmt]))? };
        Ok(Arm { patterns: self.tree.add_all(&patterns), body })
    }

    fn machine(&mut self) -> Parsed<StmtKind> {
        let store = self.expr()?;
        self.note_assigned(store);
        let states = self.list(b'{', |parser| {
            parser.word(sym::STATE)?;
            let (name, value) = (parser.name()?, parser.after(Tok::Assign(None), Self::expr)?);
            Ok(MachineState { name, value, body: parser.block()? })
        })?;
        Ok(StmtKind::Machine(store, states))
    }

    fn query(&mut self) -> Parsed<GameStmt> {
        let variables = self.list(b'(', Self::name)?;
        self.word(sym::IN)?;
        self.word(sym::QUERY)?;
        let terms = self.list(b'[', |parser| {
            let (braced, name) = (parser.eat_mark(b'{'), parser.name()?);
            if braced {
                parser.mark(b'}')?;
            }
            Ok(Term { name, braced })
        })?;
        let filter = self.after(Tok::Name(sym::WHERE), Self::expr)?;
        let (before, body) = (self.assigned.len(), self.block()?);
        let assigned = self.tree[variables].iter().any(|name| self.assigned[before..].contains(&name.sym));
        let query = Query { variables, assigned, terms, filter, body };
        Ok(GameStmt::Query(self.tree.add(query)))
    }

    fn dispatch(&mut self) -> Parsed<GameStmt> {
        Ok(GameStmt::Dispatch(Initializer { name: self.name()?, fields: self.record_on_this_line()? }))
    }

    fn attachment(&mut self, attach: bool) -> Parsed<GameStmt> {
        let name = self.name()?;
        self.word(sym::ON)?;
        let entity = self.expr()?;
        if !attach {
            return Ok(GameStmt::Detach { property: name, entity });
        }
        Ok(GameStmt::Attach { component: Initializer { name, fields: self.record_on_this_line()? }, entity })
    }

    fn switch(&mut self, on: bool) -> Parsed<GameStmt> {
        let first = self.name()?;
        let (name, target) = match (first.sym, self.tok()) {
            (_, Tok::Name(sym::ON)) => {
                self.bump();
                (first, Switched::Component(self.expr()?))
            }
            (sym::LAYER, Tok::Name(_)) => (self.name()?, Switched::Layer),
            (sym::SYSTEM, Tok::Name(_)) => (self.name()?, Switched::System),
            _ => (first, Switched::Named),
        };
        Ok(GameStmt::Switch { on, name, target })
    }
}
