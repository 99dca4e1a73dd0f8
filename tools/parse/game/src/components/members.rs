//! Turns the members of one component or view into a record and functions.

use fence_project::Sources;
use fence_schema::diagnostic::Diagnostic;
use fence_syntax::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::scope::{Meaning, Scope};
use crate::index::Index;

/// The parameter that holds the instance, as the templates here spell it.
const INSTANCE: &str = "$self";

pub struct Writer<'a, 'i> {
    pub sources: &'a mut Sources,
    pub index: &'a Index<'i>,
    pub component: &'a Component,
    pub errors: &'a mut Vec<Diagnostic>,
    pub span: Span,
    meanings: FxHashMap<Sym, Meaning>,
    decls: Vec<Decl>,
    aliases: Vec<NamespaceMember>,
}

impl<'a, 'i> Writer<'a, 'i> {
    pub fn new(
        sources: &'a mut Sources,
        index: &'a Index<'i>,
        component: &'a Component,
        errors: &'a mut Vec<Diagnostic>,
    ) -> Self {
        let (meanings, decls, aliases) = Default::default();
        Self { sources, index, component, errors, span: component.name.span, meanings, decls, aliases }
    }

    /// `Counter.part`, which no program can write as one name.
    pub fn own_name(&mut self, part: &str, span: Span) -> Name {
        let suffix = if self.component.is_view { ".view" } else { "" };
        let text = format!("{}{suffix}.{part}", self.sources.text(self.component.name.sym));
        self.sources.new_name(&text, span)
    }

    /// A template in which `$Instance` is the instance's record, `$members` the members' namespace, and `$Val` the prelude's.
    pub fn quote(&mut self) -> Quote<'_> {
        let [record, members] = ["$instance", "$members"].map(|part| self.own_name(part, self.span));
        let val = self.sources.library_name("Val");
        self.sources.quote(self.span).with("Instance", record).with("members", members).with("Val", val)
    }

    pub fn declare(&mut self, decl: Decl) {
        self.decls.push(decl);
    }

    fn declare_kind(&mut self, attrs: List<Attr>, span: Span, kind: DeclKind) {
        self.declare(Decl { attrs, exported: false, span, kind });
    }

    /// Lets `$members.name(..)` call `target`, with its leading states supplied.
    pub fn alias(&mut self, name: Name, target: Name) {
        let kind = DeclKind::Alias(Alias { name, labels: None, target });
        let decl = Decl { attrs: List::EMPTY, exported: true, span: name.span, kind };
        self.aliases.push(NamespaceMember { internal: false, decl });
    }

    pub fn finish(mut self) -> Vec<Decl> {
        let (name, aliases) = (self.own_name("$members", self.span), std::mem::take(&mut self.aliases));
        self.declare_kind(List::EMPTY, self.span, DeclKind::Namespace(name, aliases));
        self.decls
    }

    pub fn scope(&mut self) -> Scope<'_> {
        let instance = (!self.component.is_view).then(|| self.sources.symbols.intern(INSTANCE));
        let namespace = self.own_name("$members", self.span).sym;
        let Sources { tree, symbols, .. } = self.sources;
        let locals = tree[self.component.states].iter().map(|state| state.name.sym).collect();
        Scope { tree, symbols, meanings: &self.meanings, instance, namespace, locals }
    }

    /// The member as a function of the program's: it takes the header's states and the instance first.
    fn lifted(&mut self, function: Function) -> Function {
        let mut params = self.sources.tree[self.component.states].to_vec();
        if !self.component.is_view {
            let (name, ty) = (self.sources.new_name(INSTANCE, self.span), self.quote().ty("$Instance"));
            params.push(Param { name, mutable: false, assigned: false, ty, default: None });
        }
        params.extend_from_slice(&self.sources.tree[function.params]);
        let text = self.sources.text(function.name.sym).to_owned();
        Function {
            name: self.own_name(&text, function.name.span),
            params: self.sources.tree.add_all(&params),
            ..function
        }
    }

    fn routine(name: Name, result: Option<TypeRef>, body: Block) -> Function {
        Function { name, type_params: List::EMPTY, params: List::EMPTY, result, body, is_unsafe: false, symbol: None }
    }

    fn declare_member(&mut self, attrs: List<Attr>, function: Function) {
        let lifted = self.lifted(function);
        self.alias(function.name, lifted.name);
        self.declare_kind(attrs, function.name.span, DeclKind::Function(lifted));
    }

    /// Those that are not a second of their name.
    pub fn distinct(&self) -> Vec<ComponentMember> {
        let mut seen = FxHashSet::default();
        self.component.members.iter().filter(|member| seen.insert(member.name().sym)).copied().collect()
    }

    pub fn members(&mut self) {
        self.refuse_repeats();
        let members = self.distinct();
        for member in &members {
            let meaning = match *member {
                ComponentMember::Prop(_) | ComponentMember::State(_) => Meaning::Stored,
                ComponentMember::Derived { name, ty, value } => {
                    let body = self.sources.tree.add_all(&[Stmt { kind: StmtKind::Expr(value), span: name.span }]);
                    let field = self.lifted(Self::routine(name, ty, body));
                    Meaning::Derived(self.sources.tree.add(field))
                }
                ComponentMember::Function(..) | ComponentMember::Event(..) => Meaning::Called,
            };
            self.meanings.insert(member.name().sym, meaning);
        }
        for &member in &members {
            match member {
                ComponentMember::Prop(_) | ComponentMember::State(_) => {}
                ComponentMember::Derived { value, .. } => self.scope().expr(value),
                ComponentMember::Function(attrs, function) | ComponentMember::Event(attrs, function) => {
                    let mut scope = self.scope();
                    // In `on pack() { pack() }` the event calls the program's function, and not itself.
                    scope.locals.extend(matches!(member, ComponentMember::Event(..)).then_some(function.name.sym));
                    scope.function(&function);
                    self.declare_member(attrs, function);
                }
            }
        }
        if !self.component.is_view {
            self.instance(&members);
        }
    }

    fn refuse_repeats(&mut self) {
        let states = self.sources.tree[self.component.states].iter().map(|state| state.name);
        let mut seen = FxHashMap::default();
        for name in states.chain(self.component.members.iter().map(ComponentMember::name)) {
            if let Some(first) = seen.insert(name.sym, name.span) {
                let message = format!("`{}` is declared twice", self.sources.text(name.sym));
                self.errors.push(self.sources.twice(message, name.span, first));
            }
        }
        for Param { name, ty, .. } in &self.sources.tree[self.component.states] {
            if self.index.record_of_type(self.sources, *ty).is_none_or(|record| record.kind != RecordKind::State) {
                let message = format!("`{}` must be a state, since nothing passes it", self.sources.text(name.sym));
                self.errors.push(self.sources.error(name.span, message));
            }
        }
    }

    /// The record, and the member `$renew`, which gives each field its default. A default may use the header's states.
    fn instance(&mut self, members: &[ComponentMember]) {
        let (mut fields, mut body) = (Vec::new(), Vec::new());
        for member in members {
            let (ComponentMember::Prop(field) | ComponentMember::State(field)) = *member else { continue };
            if self.reader(field.ty).is_none_or(|reader| reader == "member_fixed") {
                let message = "a prop or a state is an `int`, a `float`, a `bool`, a `string`, a `Key` or a `Val`";
                self.errors.push(self.sources.error(field.name.span, message));
            }
            field.default.inspect(|&default| self.scope().expr(default));
            let blank = if self.sources.tree.is_string(field.ty) { "\"\"" } else { "(new $Instance).$field" };
            let value = field.default.unwrap_or_else(|| self.quote().with("field", field.name).expr(blank));
            let store = self.quote().with("field", field.name).with("value", value).block("{ $self.$field = $value }");
            body.extend_from_slice(&self.sources.tree[store]);
            fields.push(FieldDecl { default: None, ..field });
        }
        let (name, fields) = (self.own_name("$instance", self.span), self.sources.tree.add_all(&fields));
        let record = Record { kind: RecordKind::Property, name, type_params: List::EMPTY, fields };
        self.declare_kind(List::EMPTY, self.span, DeclKind::Record(record));
        let (renew, body) = (self.sources.new_name("$renew", self.span), self.sources.tree.add_all(&body));
        self.declare_member(List::EMPTY, Self::routine(renew, None, body));
    }

    /// The prelude's function that reads a template's value as this type, if there is one.
    pub fn reader(&self, ty: TypeRef) -> Option<&'static str> {
        let TypeExpr { kind: TypeKind::Named(sym, _), span } = self.sources.tree[ty] else { return None };
        let declared = self.index.find(self.sources, Name { sym, span }, |kind| match kind {
            DeclKind::Enum(_, variants) => Some(self.sources.tree[*variants].iter().all(|it| it.payloads.is_empty())),
            DeclKind::Record(_) => Some(false),
            _ => None,
        });
        Some(match (declared, self.sources.text(sym)) {
            (Some(true), _) | (None, "int" | "entity") => "member_int",
            (None, "float") => "member_float",
            (None, "fixed") => "member_fixed",
            (None, "bool") => "member_bool",
            (None, "string") => "member_text",
            (None, "Key") => "member_key",
            (None, "Val") => "member_val",
            _ => return None,
        })
    }
}
