//! Statements, and the reads that turn a dangling reference into different output.

use crate::program::{Access, Feature, Writer};
use crate::sketch::Seedling;
use crate::types::{Signature, Type};

impl Writer {
    /// Ends by reading some of what it declared.
    pub fn statements(&mut self, parts: &[Seedling]) -> String {
        let first = self.scope.variables.len();
        let text: String =
            parts.iter().map(|part| self.seeded(part.seed.into(), |writer| writer.statement(part))).collect();
        if self.dice.one_in(4) { text } else { text + &self.observe_from(first) }
    }

    fn block(&mut self, parts: &[Seedling]) -> String {
        self.scoped(|writer| format!("{{\n{}}}", writer.statements(parts)))
    }

    fn statement(&mut self, part: &Seedling) -> String {
        let written =
            if part.inner.is_empty() { self.simple(part.depth) } else { self.compound(&part.inner, part.depth) };
        written.unwrap_or_else(|| self.variable(part.depth))
    }

    fn variable(&mut self, depth: u32) -> String {
        let ty = self.any_type();
        // The typed slot does the conversion, where an expression would call a helper.
        let from = match ty {
            Type::Pointer => Type::Node,
            Type::Node if self.palette.contains(&Type::Pointer) && self.dice.one_in(2) => Type::Pointer,
            _ => ty.clone(),
        };
        let value = self.expression(&from, depth);
        format!("var {}: {ty} = {value}\n", self.declare(&ty, true))
    }

    fn simple(&mut self, depth: u32) -> Option<String> {
        Some(match self.dice.below(24) {
            0..=6 => self.assignment(depth)?,
            7..=9 => self.container_edit(depth)?,
            10..=12 => self.call(None, depth).map(|(call, signature)| self.bind(call, &signature))?,
            13 => self.place(|_| true).map(|place| self.observe(&place.text, &place.ty))?,
            14 if self.scope.in_loop => {
                format!("if not ({}) {{ {} }}\n", self.condition(), ["break", "continue"][self.dice.below(2)])
            }
            14 => format!("if not ({}) {{\n{}}}\n", self.condition(), self.leave(depth)),
            15 | 16 if self.has(Feature::Marks) => "Mem.frame()\n".into(),
            17 if self.has(Feature::Marks) && self.dice.one_in(2) => "print(Mem.kept())\n".into(),
            17 => "Mem.collect()\n".into(),
            18 if self.has(Feature::Events) => format!("emit Heard$(heard: {})\n", self.expression(&Type::Node, depth)),
            19 if self.has(Feature::Actions) => {
                format!("dispatch Act$ {{ node: {} }}\n", self.expression(&Type::Node, depth))
            }
            20 if self.has(Feature::Entities) => {
                format!("spawn Thing {{ Node {{ next: {} }} }}\n", self.expression(&Type::Node, depth))
            }
            21 | 22 if self.has(Feature::Phrases) => {
                let subject = self.place(|place| place.ty == Type::Text)?.text;
                format!("print({})\n", self.sentence(&subject))
            }
            _ => return None,
        })
    }

    pub fn assignment(&mut self, depth: u32) -> Option<String> {
        let number = |text: String| Access { text, ty: Type::Int, assignable: true };
        let Access { text, ty, .. } = match self.dice.below(8) {
            0 => number(self.place(|place| place.ty == Type::Dot)?.text + ".y"),
            1 | 2 => {
                self.place(|place| place.ty == Type::Node).map(|node| Access { text: node.text + ".next", ..node })?
            }
            3 | 4 => self.dice.choose(self.scope.variables.iter().filter(|variable| variable.assignable))?.clone(),
            _ => self.place(|place| place.assignable)?,
        };
        Some(format!("{text} = {}\n", self.expression(&ty, depth)))
    }

    fn container_edit(&mut self, depth: u32) -> Option<String> {
        let Access { text, ty, .. } =
            self.place(|place| matches!(place.ty, Type::List(_) | Type::Boxed(_) | Type::Dict))?;
        Some(match (&ty, self.dice.below(8)) {
            (Type::List(item), 0) => {
                format!("List.insert({text}, 0, {})\n", self.expression(item, depth))
            }
            (Type::List(_), 1) => format!("List.reverse({text})\n"),
            (Type::List(_), 2) => format!("if len({text}) > 1 {{ List.pop({text}) }}\n"),
            (Type::List(item), 3) => {
                format!("for i in 0 .. turns(10) {{\npush({text}, {})\n}}\n", self.expression(item, depth))
            }
            (Type::List(item), 4) if **item == Type::Node => {
                let pivot = self.place(|place| place.ty == Type::Node)?.text;
                format!("List.sort_by({text}, fn(node: Node) -> int {{ return len(`{{node.n ^ {pivot}.n}}`) }})\n")
            }
            (Type::List(item), 5) if **item == Type::Node => {
                format!("push(erase_all({text}), {})\n", self.expression(item, depth))
            }
            (Type::List(item), 0..=6) => format!("push({text}, {})\n", self.expression(item, depth)),
            (Type::List(item), _) => format!("{text}[len({text}) - 1] = {}\n", self.expression(item, depth)),
            (Type::Boxed(value), _) => format!("put({text}, {})\n", self.expression(value, depth)),
            _ => format!("Dict.set({text}, {}, tick())\n", self.expression(&Type::Text, depth)),
        })
    }

    fn compound(&mut self, inner: &[Seedling], depth: u32) -> Option<String> {
        let function = self.palette.iter().filter(|ty| matches!(ty, Type::Function(_)));
        let function = self.dice.choose(function).cloned();
        Some(match (self.dice.below(12), &function) {
            (0..=3, Some(ty @ Type::Function(signature))) => {
                let closure = self.closure(signature, inner, depth);
                format!("var {} = {closure}\n", self.declare(ty, true))
            }
            (0 | 4, _) => {
                let (first, rest) = inner.split_at(inner.len() / 2);
                format!("if {} {} else {}\n", self.condition(), self.block(rest), self.block(first))
            }
            (5 | 6, _) if self.palette.contains(&Type::Shape) => self.choice(inner, depth),
            (7, _) if self.has(Feature::Keeps) => {
                format!("@alloc_ok(\"generated\") if spend() {}\n", self.block(inner))
            }
            (8, _) if self.has(Feature::Entities) => self.scoped(|writer| {
                let node = writer.declare(&Type::Node, false);
                writer.scope.in_loop = true;
                format!("for ({node}) in query [Node] where spend() {}\n", writer.block(inner))
            }),
            (9 | 10, _) => self.carrying_loop(inner, depth),
            _ => self.scoped(|writer| {
                writer.scope.in_loop = true;
                format!("for i in 0 .. turns(3) {}\n", writer.block(inner))
            }),
        })
    }

    /// Each turn makes a value, and then reads the one that the turn before made.
    fn carrying_loop(&mut self, inner: &[Seedling], depth: u32) -> String {
        let ty = self.any_type();
        let first = self.fresh(&ty, 0);
        let carried = self.declare(&ty, true);
        let turn = self.scoped(|writer| {
            writer.scope.in_loop = true;
            let (text, value) = (writer.statements(inner), writer.expression(&ty, depth));
            if writer.dice.one_in(2) {
                return format!("{text}{carried} = {value}\n");
            }
            format!("{text}let next = {value}\n{}{carried} = next\n", writer.observe(&carried, &ty))
        });
        format!("var {carried} = {first}\nwhile spend() and tick() % 5 != 0 {{\n{turn}}}\n")
    }

    fn choice(&mut self, inner: &[Seedling], depth: u32) -> String {
        let subject = self.expression(&Type::Shape, depth);
        let variants = [("One", &[Type::Node][..]), ("Pair", &[Type::Text, Type::Shape]), ("Leaf", &[Type::Dot])];
        let arms =
            variants.iter().cycle().skip(self.dice.below(3)).zip(inner.chunks(1)).map(|((variant, payloads), part)| {
                self.scoped(|writer| {
                    let names: Vec<String> = payloads.iter().map(|ty| writer.declare(ty, true)).collect();
                    format!("{variant}({}) => {}\n", names.join(", "), writer.block(part))
                })
            });
        format!("match {subject} {{\n{}_ => print(0)\n}}\n", arms.collect::<String>())
    }

    pub fn leave(&mut self, depth: u32) -> String {
        match self.scope.result.clone() {
            Some(ty) => format!("return {}\n", self.expression(&ty, depth)),
            // A closure that only returned would show nothing of what it captured.
            None => self.assignment(depth).unwrap_or_default() + "return\n",
        }
    }

    pub fn bind(&mut self, call: String, signature: &Signature) -> String {
        match &signature.result {
            Some(ty) => format!("var {} = {call}\n", self.declare(ty, true)),
            None => call + "\n",
        }
    }

    pub fn observe_from(&mut self, first: usize) -> String {
        let variables = self.scope.variables[first..].to_vec();
        variables.iter().map(|variable| self.observe(&variable.text, &variable.ty)).collect()
    }

    /// Prints a sum of all that `path` reaches. A function value is called.
    pub fn observe(&mut self, path: &str, ty: &Type) -> String {
        let sum = match ty {
            Type::Int => return format!("print({path})\n"),
            Type::Pointer => return self.observe(&format!("restore({path})"), &Type::Node),
            Type::Text => "sum_text",
            Type::Dot => "sum_dot",
            Type::Node => "sum_node",
            Type::Shape => "sum_shape",
            Type::Dict => "sum_dict",
            Type::Outcome => "sum_outcome",
            Type::Bag(_) | Type::World(_) | Type::Boxed(_) => {
                return ty.parts().iter().map(|(step, ty)| self.observe(&format!("{path}{step}"), ty)).collect();
            }
            // What is read may be a function that changes the slice, so this reads only ends, which are always there.
            Type::List(item) => {
                return self.observe(&format!("{path}[0]"), item) + &self.observe(&format!("List.last({path})"), item);
            }
            Type::Function(_) if !self.scope.may_call => return String::new(),
            Type::Function(signature) => {
                let call = format!("{path}({})", self.arguments(signature, 0));
                let first = self.scope.variables.len();
                return self.bind(call, signature) + &self.observe_from(first);
            }
        };
        format!("print({sum}({path}))\n")
    }
}
