//! The grammar of declarations.

use crate::handle::List;
use crate::nodes::*;
use crate::parser::{Dialect, Parsed, Parser};
use crate::retired;
use crate::symbols::{Sym, sym};
use crate::token::Tok;

const RESERVED: &[Sym] = {
    use sym::*;
    &[
        NEW, MATCH, MACHINE, BECOME, SPAWN, DESPAWN, QUERY, CANCEL, SCENE, LAYER, HANDLER, PROPERTY, MODEL, ENUM,
        EVENT, NAMESPACE, FUNCTION, LET, PREFAB, VAR, CONST, IF, ELSE, WHILE, FOR, RETURN, IMPORT, PROGRAM, ENTRY, UI,
        BREAK, CONTINUE, AND, OR, NOT, TRUE, FALSE, NULL,
    ]
};

impl Parser<'_> {
    pub(crate) fn file(&mut self) -> Vec<Decl> {
        let mut decls = Vec::new();
        self.declarations(Tok::End, |parser| {
            let decl = parser.decl()?;
            let opens_program = matches!(decl.kind, DeclKind::Program(_));
            decls.push(decl);
            if opens_program { parser.program_block(&mut decls) } else { Ok(()) }
        });
        decls
    }

    fn program_block(&mut self, decls: &mut Vec<Decl>) -> Parsed<()> {
        // A program's declarations need not be indented.
        self.margin = 0;
        self.braced(|parser| match parser.decl()? {
            Decl { kind: DeclKind::Program(_), span, .. } => parser.fail(span, "a `program` cannot hold another"),
            decl => {
                decls.push(decl);
                Ok(())
            }
        })?;
        self.skip_lines();
        if self.tok() != Tok::End {
            _ = self.expected::<()>("the end of the file after the `program` block");
            (self.unbalanced, self.faults.is_partial) = (true, true);
        }
        Ok(())
    }

    pub(crate) fn braced(&mut self, item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.open_brace()?;
        self.declarations(Tok::Mark(b'}'), item);
        Ok(())
    }

    pub(crate) fn decl(&mut self) -> Parsed<Decl> {
        self.assigned.clear();
        let mut attrs = Vec::new();
        self.more_attrs(&mut attrs)?;
        let exported = self.eat_word(sym::EXPORT);
        self.more_attrs(&mut attrs)?;
        let span = self.span();
        let kind = self.item(&mut attrs)?;
        Ok(Decl { attrs: self.tree.add_all(&attrs), exported, span, kind })
    }

    fn item(&mut self, attrs: &mut Vec<Attr>) -> Parsed<DeclKind> {
        if let Tok::Name(sym::FUNCTION | sym::UNSAFE | sym::EXTERN) = self.tok() {
            let function = self.function()?;
            let Name { sym: name, span } = function.name;
            if self.dialect != Dialect::Prelude && RESERVED.contains(&name) {
                return self
                    .fail(span, format!("`{}` is a keyword, and cannot name a function", self.symbols.text(name)));
            }
            return Ok(DeclKind::Function(function));
        }
        let Tok::Name(_) = self.tok() else { return self.expected("a declaration") };
        let keyword = self.name()?;
        Ok(match keyword.sym {
            sym::PROGRAM => DeclKind::Program(self.name()?),
            sym::IMPORT => DeclKind::Import(self.string()?),
            sym::NUMBERS => self.word(sym::FLOAT).map(|()| DeclKind::NumbersFloat)?,
            sym::MODULE | sym::FRIEND => DeclKind::Module(self.module_line(keyword.sym == sym::FRIEND)?),
            sym::CONST => self.data(DataKind::Const)?,
            sym::LET => self.data(DataKind::Let)?,
            sym::VAR => self.data(DataKind::Var)?,
            sym::PROPERTY => DeclKind::Record(self.record_decl(RecordKind::Property)?),
            sym::STATE => DeclKind::Record(self.record_decl(RecordKind::State)?),
            sym::ACTION => DeclKind::Record(self.record_decl(RecordKind::Action)?),
            sym::PORT => DeclKind::Port(self.record_decl(RecordKind::State)?),
            sym::EVENT => {
                let cancellable =
                    matches!(self.ahead(1), Tok::Name(_) | Tok::Spliced(_)) && self.eat_word(sym::CANCELLABLE);
                DeclKind::Record(self.record_decl(RecordKind::Event { cancellable })?)
            }
            sym::ENUM => DeclKind::Enum(self.name()?, self.list(b'{', Self::variant)?),
            sym::ENTRY => DeclKind::Entry(self.routine(keyword)?),
            sym::TEST => {
                let title = Name { sym: self.string()?, span: keyword.span };
                DeclKind::Test(self.routine(title)?)
            }
            sym::BIND => DeclKind::Bind(self.initializer()?),
            sym::NAMESPACE => self.namespace()?,
            sym::OPEN => self.word(sym::REGISTRY).and_then(|()| self.registry(true))?,
            sym::REGISTRY => self.registry(false)?,
            sym::DEF => self.def()?,
            sym::MODEL => self.model()?,
            sym::PREFAB => self.prefab()?,
            sym::HANDLER => DeclKind::Handler(self.handler(attrs)?),
            sym::SCENE => DeclKind::Scene(self.scene()?),
            sym::REDUCER => self.reducer()?,
            sym::UI => DeclKind::Widgets(self.widget_tree()?),
            sym::COMPONENT | sym::VIEW => DeclKind::Component(self.component(keyword.sym == sym::VIEW)?),
            other => {
                let word = self.symbols.text(other);
                let message =
                    retired::declaration(word).unwrap_or_else(|| format!("expected a declaration, found `{word}`"));
                return self.fail(keyword.span, message);
            }
        })
    }

    pub(crate) fn function(&mut self) -> Parsed<Function> {
        let is_extern = self.eat_word(sym::EXTERN);
        let is_unsafe = !is_extern && self.eat_word(sym::UNSAFE);
        self.word(sym::FUNCTION)?;
        let name = self.name()?;
        let generic = !is_extern || self.dialect == Dialect::Prelude;
        let type_params = if generic { self.angled(Self::name)? } else { List::EMPTY };
        let (params, result) = (self.params(true)?, self.after(Tok::Arrow, Self::type_expr)?);
        if !is_extern {
            return Ok(Function { type_params, is_unsafe, ..self.with_body(name, params, result)? });
        }
        self.expect(Tok::Assign(None))?;
        let (params, symbol) = (self.tree.add_all(&params), Some(self.string()?));
        Ok(Function { name, type_params, params, result, body: List::EMPTY, is_unsafe, symbol })
    }

    /// Optional parameters, and a block.
    pub(crate) fn routine(&mut self, name: Name) -> Parsed<Function> {
        let params = self.params(false)?;
        self.with_body(name, params, None)
    }

    fn module_line(&mut self, friend: bool) -> Parsed<ModuleLine> {
        if friend {
            self.word(sym::MODULE)?;
        }
        let name = self.name()?;
        let layer = self.after(Tok::Name(sym::IN), |parser| parser.word(sym::LAYER).and_then(|()| parser.name()))?;
        let of = if friend { self.after(Tok::Name(sym::OF), Self::names_on_this_line)? } else { None };
        Ok(ModuleLine { name, layer, uses: self.after(Tok::Name(sym::USES), Self::names_on_this_line)?, friend, of })
    }

    fn names_on_this_line(&mut self) -> Parsed<List<Name>> {
        let mut names = Vec::new();
        while matches!(self.tok(), Tok::Name(name) if name != sym::USES) {
            names.push(self.name()?);
            self.eat_mark(b',');
        }
        Ok(self.tree.add_all(&names))
    }

    fn data(&mut self, kind: DataKind) -> Parsed<DeclKind> {
        let name = self.name()?;
        if !self.eat_mark(b':') {
            return self.expected("`:` and a type, which module-level data needs");
        }
        let (ty, value) = (self.type_expr()?, self.after(Tok::Assign(None), Self::expr)?);
        if value.is_none() && kind != DataKind::Var {
            return self.expected("`=` and a value");
        }
        Ok(DeclKind::Data(Data { kind, name, ty, value }))
    }

    fn record_decl(&mut self, kind: RecordKind) -> Parsed<Record> {
        let name = self.name()?;
        let type_params = if kind == RecordKind::Property { self.angled(Self::name)? } else { List::EMPTY };
        Ok(Record { kind, name, type_params, fields: self.fields()? })
    }

    pub(crate) fn fields(&mut self) -> Parsed<List<FieldDecl>> {
        self.list(b'{', |parser| {
            let (attrs, name) = (parser.attrs()?, parser.name()?);
            parser.mark(b':')?;
            let ty = parser.type_expr()?;
            Ok(FieldDecl { attrs, name, ty, default: parser.after(Tok::Assign(None), Self::expr)? })
        })
    }

    fn variant(&mut self) -> Parsed<Variant> {
        let name = self.name()?;
        Ok(Variant { name, payloads: if self.at_mark(b'(') { self.list(b'(', Self::type_expr)? } else { List::EMPTY } })
    }

    fn namespace(&mut self) -> Parsed<DeclKind> {
        let (name, mut members) = (self.name()?, Vec::new());
        self.braced(|parser| parser.member().map(|member| members.push(member)))?;
        Ok(DeclKind::Namespace(name, members))
    }

    fn member(&mut self) -> Parsed<NamespaceMember> {
        let mut attrs = Vec::new();
        self.more_attrs(&mut attrs)?;
        let internal = !self.eat_word(sym::EXPORT) && self.eat_word(sym::INTERNAL);
        self.more_attrs(&mut attrs)?;
        let (span, prelude) = (self.span(), self.dialect == Dialect::Prelude);
        let kind = match self.tok() {
            Tok::Name(sym::FUNCTION | sym::UNSAFE) => DeclKind::Function(self.function()?),
            Tok::Name(sym::EXTERN | sym::CONST) if prelude => self.item(&mut attrs)?,
            Tok::Name(sym::ALIAS) => self.alias()?,
            _ => return self.expected("`function` or `alias`, which is all that a namespace holds"),
        };
        Ok(NamespaceMember {
            internal,
            decl: Decl { attrs: self.tree.add_all(&attrs), exported: !internal, span, kind },
        })
    }

    fn alias(&mut self) -> Parsed<DeclKind> {
        self.bump();
        let name = self.name()?;
        let labels = if self.at_mark(b'(') { Some(self.list(b'(', Self::name)?) } else { None };
        self.expect(Tok::Assign(None))?;
        Ok(DeclKind::Alias(Alias { name, labels, target: self.name()? }))
    }

    fn registry(&mut self, open: bool) -> Parsed<DeclKind> {
        let name = self.name()?;
        self.word(sym::OF)?;
        let (record, prefix) = (self.type_expr()?, self.after(Tok::Name(sym::AS), Self::name)?);
        let from = self.after(Tok::Name(sym::FROM), Self::string)?;
        Ok(DeclKind::Registry(Registry { open, name, record, prefix, from }))
    }

    fn def(&mut self) -> Parsed<DeclKind> {
        let registry = self.name()?;
        if matches!(self.ahead(1), Tok::Str(_)) && self.eat_word(sym::FROM) {
            return Ok(DeclKind::Def(Def { registry, from: Some(self.string()?), rows: List::EMPTY }));
        }
        let row = self.initializer()?;
        Ok(DeclKind::Def(Def { registry, from: None, rows: self.tree.add_all(&[row]) }))
    }

    fn model(&mut self) -> Parsed<DeclKind> {
        let (name, mut components) = (self.name()?, Vec::new());
        self.open_brace()?;
        self.each_until(Tok::Mark(b'}'), |parser| {
            components.push((parser.attrs()?, parser.name()?));
            Ok(())
        })?;
        Ok(DeclKind::Model(Model { name, components }))
    }

    fn prefab(&mut self) -> Parsed<DeclKind> {
        let name = self.name()?;
        self.mark(b':')?;
        Ok(DeclKind::Prefab(Prefab { name, base: self.name()?, parts: self.list(b'{', Self::initializer)? }))
    }

    fn handler(&mut self, attrs: &mut Vec<Attr>) -> Parsed<Handler> {
        let (name, params) = (self.name()?, self.params(false)?);
        self.more_attrs(attrs)?;
        let phase = self.after(Tok::Name(sym::PHASE), Self::name)?;
        self.more_attrs(attrs)?;
        Ok(Handler { attrs: self.tree.add_all(attrs), phase, function: self.with_body(name, params, None)? })
    }

    fn scene(&mut self) -> Parsed<Scene> {
        let (start, public, shows, lasts, loads, on_enter, on_exit, layers) = Default::default();
        let mut scene = Scene { name: self.name()?, start, public, shows, lasts, loads, on_enter, on_exit, layers };
        let then = |parser: &mut Self| parser.word(sym::THEN).and_then(|()| parser.name());
        while let Tok::Name(word @ (sym::START | sym::PUBLIC | sym::SHOWS | sym::LASTS | sym::LOADS)) = self.tok() {
            self.bump();
            match word {
                sym::START => scene.start = true,
                sym::PUBLIC => scene.public = true,
                sym::SHOWS => scene.shows = Some(self.name()?),
                sym::LASTS => scene.lasts = Some((self.expr()?, then(self)?)),
                _ => scene.loads = Some(then(self)?),
            }
        }
        self.braced(|parser| parser.scene_part(&mut scene))?;
        Ok(scene)
    }

    fn scene_part(&mut self, scene: &mut Scene) -> Parsed<()> {
        if self.eat_word(sym::LAYER) {
            return self.layer().map(|layer| scene.layers.push(layer));
        }
        let slot = match (self.eat_word(sym::ON), self.tok()) {
            (true, Tok::Name(sym::ENTER)) => &mut scene.on_enter,
            (true, Tok::Name(sym::EXIT)) => &mut scene.on_exit,
            _ => return self.expected("`on enter`, `on exit` or `layer`"),
        };
        let name = self.name()?;
        match slot.replace(self.routine(name)?) {
            Some(_) => self.fail(name.span, format!("this scene already has an `on {}`", self.symbols.text(name.sym))),
            None => Ok(()),
        }
    }

    fn layer(&mut self) -> Parsed<Layer> {
        let mut layer = Layer { name: self.name()?, public: self.eat_word(sym::PUBLIC), handlers: Vec::new() };
        self.braced(|parser| {
            let mut attrs = Vec::new();
            parser.more_attrs(&mut attrs)?;
            parser.word(sym::HANDLER)?;
            parser.handler(&mut attrs).map(|handler| layer.handlers.push(handler))
        })?;
        Ok(layer)
    }

    fn reducer(&mut self) -> Parsed<DeclKind> {
        let state = self.name()?;
        let table = self.after(Tok::Name(sym::IN), |parser| {
            let mut path = vec![parser.name()?];
            while path.len() == 1 || parser.at_mark(b'.') {
                parser.mark(b'.')?;
                path.push(parser.name()?);
            }
            Ok(parser.tree.add_all(&path))
        })?;
        let table = table.unwrap_or(List::EMPTY);
        self.word(sym::ON)?;
        let (action, params) = (self.name()?, self.params(true)?);
        Ok(DeclKind::Reducer(Reducer { table, action, function: self.with_body(state, params, None)? }))
    }
}
