//! Expressions of a wanted type, which reuse what is in scope more often than they make something new.

use crate::program::{Access, Feature, Function, Writer};
use crate::sketch::Seedling;
use crate::types::{Signature, Type};

impl Writer {
    /// The variables in scope, the global and the components, with all that fields and first elements lead to.
    pub fn places(&self) -> Vec<Access> {
        let mut places = self.scope.variables.clone();
        if self.has(Feature::Entities) {
            let row = |ty: Type| Access { text: format!("{ty}.of(0)"), ty, assignable: false };
            places.extend([row(Type::Node), row(Type::Dot)]);
        }
        if self.has(Feature::Globals) {
            places.push(Access { text: "global".into(), ty: Type::Node, assignable: true });
        }
        let mut next = 0;
        while let Some(Access { text, ty, .. }) = places.get(next).cloned() {
            places.extend(ty.parts().into_iter().map(|(step, ty)| Access {
                text: text.clone() + &step,
                ty,
                assignable: true,
            }));
            next += 1;
        }
        places
    }

    pub fn place(&mut self, fits: impl Fn(&Access) -> bool) -> Option<Access> {
        let places = self.places();
        // The choice is made by name, which the program's number and the order of declarations do not change.
        let text = self.dice.choose(places.iter().filter(|place| fits(place)).map(|place| &place.text))?;
        places.iter().find(|place| place.text == *text).cloned()
    }

    pub fn expression(&mut self, ty: &Type, depth: u32) -> String {
        let found = match self.dice.below(if depth == 0 { 3 } else { 8 }) {
            0 => None,
            1..=3 => self.place(|place| place.ty == *ty).map(|place| place.text),
            4 | 5 => self.call(Some(ty), depth - 1).map(|(call, _)| call),
            _ => self.derived(ty, depth - 1),
        };
        found.unwrap_or_else(|| self.fresh(ty, depth))
    }

    pub fn condition(&mut self) -> String {
        let record = self.place(|place| matches!(place.ty, Type::Dot | Type::Node)).filter(|_| self.dice.one_in(4));
        match record {
            Some(Access { text, ty, .. }) => format!("{text} != {}", self.expression(&ty, 0)),
            None => format!("tick() % {} != 0", 2 + self.dice.below(3)),
        }
    }

    pub fn fresh(&mut self, ty: &Type, depth: u32) -> String {
        let (depth, form) = (depth.saturating_sub(1), self.dice.below(4));
        if *ty == Type::Text && form == 3 && self.has(Feature::Phrases) {
            return format!("clip({})", self.sentence("\"fresh\""));
        }
        let mut of = |ty: &Type| self.expression(ty, depth);
        match (ty, form) {
            (Type::Int, _) => "tick()".into(),
            (Type::Text, 0) => "\"literal\"".into(),
            (Type::Text, 1) => "string(tick())".into(),
            (Type::Text, _) => "`text {tick()}`".into(),
            (Type::Dot, _) => "new Dot { x: tick() }".into(),
            (Type::Node, 0) => format!("new Node {{ n: tick(), dot: {}, next: {} }}", of(&Type::Dot), of(ty)),
            (Type::Node, 1) => format!("new Node {{ n: tick(), text: {} }}", of(&Type::Text)),
            (Type::Node, 2) => format!("new Node {{ dot: {} }}", of(&Type::Dot)),
            (Type::Node, _) => "new Node { n: tick() }".into(),
            (Type::Shape, 0) => format!("Pair({}, {})", of(&Type::Text), of(ty)),
            (Type::Shape, 1) => format!("One({})", of(&Type::Node)),
            (Type::Shape, 2) => format!("Leaf({})", of(&Type::Dot)),
            (Type::Shape, _) => "Empty".into(),
            (Type::Dict, _) => "Dict.new()".into(),
            (Type::Outcome, 0) => "ok(tick())".into(),
            (Type::Outcome, _) => format!("err({})", of(&Type::Text)),
            (Type::Pointer, _) => format!("erase({})", of(&Type::Node)),
            (Type::Bag(_) | Type::World(_), _) => {
                let fields: String =
                    ty.parts().iter().map(|(name, ty)| format!("{}: {}, ", &name[1..], of(ty))).collect();
                format!("new {ty} {{ {fields}}}")
            }
            (Type::List(item), 0) if **item == Type::Int => "words(3)".into(),
            (Type::List(item), 1) => format!("[{}, {}]", of(item), of(item)),
            (Type::List(item), _) => format!("[{}]", of(item)),
            (Type::Boxed(value), 0 | 1) => format!("boxed({})", of(value)),
            (Type::Boxed(value), _) => format!("new {ty} {{ value: {} }}", of(value)),
            (Type::Function(Signature { params, result: Some(result) }), 0) if params.is_empty() => {
                format!("constant(TAG$, {})", of(result))
            }
            (Type::Function(signature), _) => {
                let named =
                    self.functions.iter().filter(|function| function.guarded && function.signature == *signature);
                let named =
                    self.dice.choose(named).filter(|_| form == 1).map(|function| format!("fn {}", function.name));
                named.unwrap_or_else(|| self.closure(signature, &[], depth))
            }
        }
    }

    /// With no statements it calls nothing, and so needs no guard.
    pub fn closure(&mut self, signature: &Signature, parts: &[Seedling], depth: u32) -> String {
        self.scoped(|writer| {
            writer.scope.variables.iter_mut().for_each(|captured| captured.assignable = false);
            writer.scope.may_call &= !parts.is_empty();
            format!("fn({}", writer.body(signature, !parts.is_empty(), parts, depth))
        })
    }

    /// A value that a helper or a built-in makes from others.
    fn derived(&mut self, ty: &Type, depth: u32) -> Option<String> {
        let (form, list) = (self.dice.below(6), Type::List(Box::new(ty.clone())));
        let (views, keeps, condition) = (self.has(Feature::Views), self.has(Feature::Keeps), self.condition());
        let (listed, erased) = (self.palette.contains(&list), self.palette.contains(&Type::Pointer));
        let mut of = |ty: &Type| self.expression(ty, depth);
        Some(match (ty, form) {
            (_, 0) => format!("pick({condition}, {}, {})", of(ty), of(ty)),
            (_, 1) if listed => format!("List.last({})", of(&list)),
            (Type::Text | Type::Dot | Type::Node | Type::List(_), 2) if keeps => format!("keep({})", of(ty)),
            (Type::Text, 1) => format!("Text.trim({})", of(ty)),
            (Type::Text, 4) if keeps => format!("intern({})", of(ty)),
            (Type::Text, 3) => format!("({})[0..1]", of(ty)),
            (Type::Text, _) => format!("clip({} + {})", of(ty), of(ty)),
            (Type::Dot, _) => format!("add({}, {})", of(ty), of(ty)),
            (Type::Node, 3 | 4) if erased => format!("restore({})", of(&Type::Pointer)),
            (Type::Node, _) => format!("follow({})", of(ty)),
            (Type::List(_), 3) if views => format!("tail({})", of(ty)),
            (Type::List(_), _) if views => format!("view({}, 0, 1)", of(ty)),
            _ => return None,
        })
    }

    /// A call of a function or of a value, with this result if one is wanted.
    pub fn call(&mut self, result: Option<&Type>, depth: u32) -> Option<(String, Signature)> {
        if !self.scope.may_call {
            return None;
        }
        let fits = |signature: &Signature| result.is_none_or(|result| signature.result.as_deref() == Some(result));
        let value = self.place(|place| matches!(&place.ty, Type::Function(signature) if fits(signature)));
        if let Some(Access { text, ty: Type::Function(signature), .. }) = value.filter(|_| !self.dice.one_in(3)) {
            return Some((format!("{text}({})", self.arguments(&signature, depth)), signature));
        }
        let (recurs, later) = (self.has(Feature::Recursion), self.scope.later);
        let has_world = self.scope.variables.iter().any(|variable| matches!(variable.ty, Type::World(_)));
        let reachable = self.functions.iter().enumerate().filter(|&(index, function)| {
            (index >= later || recurs && function.guarded) && (has_world || !function.takes_world)
        });
        let function = self
            .dice
            .choose(reachable.map(|(_, function)| function).filter(|function| fits(&function.signature)))?
            .clone();
        Some((self.call_named(&function, depth), function.signature))
    }

    pub fn call_named(&mut self, function: &Function, depth: u32) -> String {
        let world = if function.takes_world { "world, " } else { "" };
        format!("{}({world}{})", function.name, self.arguments(&function.signature, depth))
    }

    pub fn arguments(&mut self, signature: &Signature, depth: u32) -> String {
        signature.params.iter().fold("TAG$".into(), |text, ty| text + ", " + &self.expression(ty, depth))
    }
}
