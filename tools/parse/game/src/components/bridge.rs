//! The functions that ludic.ui calls, and the record that hands them over.
//!
//! The package's own `UiClass` and `UiView` say which of them it takes, and with how many arguments.

use fence_project::Template;
use fence_syntax::*;

use super::members::Writer;

impl Writer<'_, '_> {
    /// A state's default registers the class, so that it follows the package's own state, in each test too.
    pub fn register(&mut self, class: &Record, template: &Template) {
        let [make, renew, props, register, state] =
            ["$make", "$reset", "$props", "$register", "$class"].map(|part| self.own_name(part, self.span));
        let (given, hand_over) = (self.props(), self.of_package("ui_register", class));
        let [model, call] = self.model_and_call(class);
        let texts = [
            ("xml", &*template.xml),
            ("lss", &template.lss),
            ("xml_path", &template.xml_path),
            ("lss_path", template.lss_path.as_deref().unwrap_or_default()),
        ];
        let functions =
            [("make", make, 0), ("renew", renew, 1), ("props", props, 2), ("model", model, 2), ("call", call, 4)];
        let class = self.describe(class, &texts, &functions);
        let quote = self.quote().with("make", make).with("reset", renew).with("props", props).with("given", given);
        let quote =
            quote.with("register", register).with("State", state).with("hand_over", hand_over).with("class", class);
        let decls = quote.decls(
            "function $make() -> pointer { let $self = new $Instance; $members.$renew($self); return $self }
             function $reset($instance: pointer) { $members.$renew($instance) }
             function $props($instance: pointer, $values: $Val) { let $self: $Instance = $instance; $given }
             function $register() -> bool { $members.$hand_over($class); return true }
             @Transient state $State { registered: bool = $register() }",
        );
        decls.into_iter().for_each(|decl| self.declare(decl));
    }

    pub fn view(&mut self, view: &Record) {
        let [model, call] = self.model_and_call(view);
        let described = self.describe(view, &[], &[("model", model, 1), ("call", call, 3)]);
        let name = format!("view_{}", self.sources.text(self.component.name.sym).to_ascii_lowercase());
        let quote = self.quote().with_name("name", &name).with("View", view.name).with("view", described);
        let decl = quote.decl("export function $name() -> $View { return $view }");
        self.declare(decl);
    }

    /// The name under `$members` of one of the package's functions. It stands in the package, so no `uses` is needed.
    fn of_package(&mut self, function: &str, interface: &Record) -> Name {
        let [name, target] =
            [&format!("${function}"), function].map(|text| self.sources.new_name(text, interface.name.span));
        self.alias(name, target);
        name
    }

    /// A new `interface`, with those of these fields that it has. Each function comes with its count of parameters.
    fn describe(&mut self, interface: &Record, texts: &[(&str, &str)], functions: &[(&str, Name, usize)]) -> ExprId {
        let (span, own_name, mut args) = (self.span, self.sources.text(self.component.name.sym).to_owned(), Vec::new());
        let fields = self.sources.tree[interface.fields].to_vec();
        for FieldDecl { name, ty, .. } in fields {
            let field = self.sources.text(name.sym).to_owned();
            let text =
                texts.iter().chain(&[("name", &*own_name)]).find(|(own, _)| *own == field).map(|&(_, text)| text);
            let value = match (text, functions.iter().find(|(own, ..)| *own == field)) {
                (Some(text), _) => {
                    self.sources.tree.add(Expr { kind: ExprKind::Str(self.sources.symbols.intern(text)), span })
                }
                (_, Some(&(_, function, takes))) => self.function_value(function, takes, ty),
                _ => continue,
            };
            args.push(Arg { label: Some(name), value });
        }
        let (ty, args) = (self.quote().with("T", interface.name).ty("$T"), self.sources.tree.add_all(&args));
        self.sources.tree.add(Expr { kind: ExprKind::New(ty, args), span })
    }

    /// `fn function`, for a slot that may lack the last parameter: the node to write the answer in.
    fn function_value(&mut self, function: Name, takes: usize, slot: TypeRef) -> ExprId {
        let gives = if let TypeKind::Func(params, _) = self.sources.tree[slot].kind {
            self.sources.tree[params].len()
        } else {
            takes
        };
        let template = match (gives, takes) {
            (0, 1) => "fn() -> $Val { return $f(null) }",
            (1, 2) => "fn($instance: pointer) -> $Val { return $f($instance, null) }",
            (2, 3) => "fn($name: string, $values: $Val) -> $Val { return $f($name, $values, null) }",
            (3, 4) => {
                "fn($instance: pointer, $name: string, $values: $Val) -> $Val { return $f($instance, $name, $values, null) }"
            }
            _ => "fn $f",
        };
        self.quote().with("f", function).expr(template)
    }

    /// Adds the statements of a template in which `$library` is the prelude's function of that name.
    fn write(&mut self, body: &mut Vec<Stmt>, library: &str, words: &[(&str, Splice)], template: &'static str) {
        let library = self.sources.library_name(library);
        let quote = words.iter().fold(self.quote().with("library", library), |quote, &(word, it)| quote.with(word, it));
        let block = quote.block(template);
        body.extend_from_slice(&self.sources.tree[block]);
    }

    fn library_call(&mut self, function: &str, argument: Splice, template: &'static str) -> ExprId {
        let function = self.sources.library_name(function);
        self.quote().with("library", function).with("it", argument).expr(template)
    }

    /// The template's value `given` as that type. The package has its own way to make text of a number.
    fn read_as(&mut self, ty: TypeRef, given: ExprId) -> ExprId {
        match self.reader(ty) {
            Some("member_text") if self.package_makes_text() => {
                let name = self.sources.new_name("$ui_val_text", self.package_span());
                self.quote().with("text", name).with("it", given).expr("$members.$text($it)")
            }
            Some(reader) => self.library_call(reader, given.into(), "$library($it)"),
            None => self.sources.tree.add(Expr { kind: ExprKind::Error, span: self.span }),
        }
    }

    fn text_maker(&self) -> Option<&Decl> {
        let name = self.sources.symbols.find("ui_val_text")?;
        self.index.decls.iter().find(|decl| matches!(decl.kind, DeclKind::Function(it) if it.name.sym == name))
    }

    fn package_makes_text(&self) -> bool {
        self.text_maker().is_some()
    }

    fn package_span(&self) -> Span {
        self.text_maker().map_or(self.span, |decl| decl.span)
    }

    fn props(&mut self) -> Block {
        let mut body = Vec::new();
        for member in self.distinct() {
            let ComponentMember::Prop(FieldDecl { name, ty, .. }) = member else { continue };
            let given = self.library_call("member_prop", Splice::Text(name.sym), "$library($values, $it)");
            let words =
                [("key", Splice::Text(name.sym)), ("field", name.into()), ("value", self.read_as(ty, given).into())];
            self.write(
                &mut body,
                "member_is_given",
                &words,
                "{ if $library($values, $key) { $self.$field = $value } }",
            );
        }
        self.sources.tree.add_all(&body)
    }

    /// Declares the two functions, and gives their names.
    fn model_and_call(&mut self, interface: &Record) -> [Name; 2] {
        if self.package_makes_text() {
            self.of_package("ui_val_text", interface);
        }
        let (mut filled, mut answered) = (Vec::new(), Vec::new());
        self.write(&mut filled, "model_object", &[], "{ let $model = $library($into) }");
        for member in self.distinct() {
            match member {
                ComponentMember::Function(_, function) => self.answer(&mut answered, &function, false),
                ComponentMember::Event(_, function) => self.answer(&mut answered, &function, true),
                _ => {
                    let name = member.name();
                    let value = self.quote().with("field", name).expr("$field");
                    self.scope().expr(value);
                    let words = [("key", Splice::Text(name.sym)), ("value", value.into())];
                    self.write(&mut filled, "model_field", &words, "{ $library($model, $key, $value) }");
                }
            }
            if let ComponentMember::State(field) = member {
                self.answer_set(&mut answered, &field);
            }
        }
        self.write(&mut answered, "model_of_no_member", &[], "{ return $library($into) }");
        let [model, call] = ["$model", "$call"].map(|part| self.own_name(part, self.span));
        let [filled, answered] = [filled, answered].map(|body| self.sources.tree.add_all(&body));
        let template = match self.component.is_view {
            true => {
                "function $fill($into: $Val) -> $Val { $filled; return $model }
                     function $call($name: string, $values: $Val, $into: $Val) -> $Val { $answered }"
            }
            false => {
                "function $fill($instance: pointer, $into: $Val) -> $Val {
                        let $self: $Instance = $instance; $filled; return $model
                      }
                      function $call($instance: pointer, $name: string, $values: $Val, $into: $Val) -> $Val {
                        let $self: $Instance = $instance; $answered
                      }"
            }
        };
        let quote =
            self.quote().with("fill", model).with("call", call).with("filled", filled).with("answered", answered);
        quote.decls(template).into_iter().for_each(|decl| self.declare(decl));
        [model, call]
    }

    fn argument(&mut self, index: usize, ty: TypeRef) -> ExprId {
        let given = self.library_call("member_argument", Splice::Int(index as i32), "$library($values, $it)");
        self.read_as(ty, given)
    }

    /// A template's `set count = 0` is the call `set:count`.
    fn answer_set(&mut self, body: &mut Vec<Stmt>, field: &FieldDecl) {
        let key = format!("set:{}", self.sources.text(field.name.sym));
        let (key, value) = (Splice::Text(self.sources.symbols.intern(key)), self.argument(0, field.ty));
        let words = [("key", key), ("field", field.name.into()), ("value", value.into())];
        self.write(
            body,
            "model_of_nothing",
            &words,
            "{ if $name == $key { $self.$field = $value; return $library($into) } }",
        );
    }

    /// A function whose parameters no template can give is only for the other members.
    fn answer(&mut self, body: &mut Vec<Stmt>, function: &Function, is_event: bool) {
        let (name, params) = (function.name, self.sources.tree[function.params].to_vec());
        if let Some(param) = params.iter().find(|param| self.reader(param.ty).is_none()) {
            let message = "a template can pass an event only a number, a `bool`, a `string`, a `Key` or a `Val`";
            self.errors.extend(is_event.then(|| self.sources.error(param.name.span, message)));
            return;
        }
        if !function.type_params.is_empty() {
            return;
        }
        let is_void = |&ty: &TypeRef| matches!(self.sources.tree[ty].kind, TypeKind::Named(sym::VOID, _));
        let (library, template) = match function.result.filter(|ty| !is_void(ty)) {
            Some(_) => ("model_of", "{ if $name == $key and $fits { return $library($into, $call) } }"),
            None => ("model_of_nothing", "{ if $name == $key and $fits { $call; return $library($into) } }"),
        };
        // There is one call for each number of arguments that the defaults allow.
        for count in params.iter().rposition(|param| param.default.is_none()).map_or(0, |last| last + 1)..=params.len()
        {
            let args =
                Vec::from_iter((0..count).map(|at| Arg { label: None, value: self.argument(at, params[at].ty) }));
            let (callee, args) = (self.quote().with("f", name).expr("$f"), self.sources.tree.add_all(&args));
            let call = self.sources.tree.add(Expr { kind: ExprKind::Call(callee, args), span: name.span });
            self.scope().expr(call);
            let test = if count == params.len() { "true" } else { "$library($values) <= $it" };
            let fits = self.library_call("member_arguments", Splice::Int(count as i32), test);
            let words = [("key", Splice::Text(name.sym)), ("fits", fits.into()), ("call", call.into())];
            self.write(body, library, &words, template);
        }
    }
}
