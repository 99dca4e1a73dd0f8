//! Writes a sketch as Ludic.
//!
//! Invariant: the program is well typed, and gets to the end of its last frame. Every cycle of calls passes through a
//! call of an earlier function or of a function value, and whatever can be called that way is `guarded` by the fuel.

use crate::sketch::{Dice, Seedling, Sketch, hash};
use crate::types::{self, Signature, Type};

/// What a program prints after its last frame.
pub const ENDED: &str = "ended";
pub const SUPPORT: &str = include_str!("support.ludic");

/// What a program may leave out altogether. One that had them all would keep nearly everything that it makes.
#[derive(Clone, Copy, Hash)]
pub enum Feature {
    Marks,
    Entities,
    Events,
    Actions,
    Keeps,
    Recursion,
    Views,
    Globals,
    Phrases,
}

#[derive(Clone, Hash)]
pub struct Function {
    pub name: String,
    pub signature: Signature,
    pub takes_world: bool,
    /// It calls nothing once the fuel is spent.
    pub guarded: bool,
}

/// A variable, or a path from one.
#[derive(Clone, Hash)]
pub struct Access {
    pub text: String,
    pub ty: Type,
    pub assignable: bool,
}

/// What code can see and do where it stands.
#[derive(Clone, Default)]
pub struct Scope {
    pub variables: Vec<Access>,
    /// The first function that comes after this one.
    pub later: usize,
    pub may_call: bool,
    pub in_loop: bool,
    pub result: Option<Type>,
}

pub struct Writer {
    seed: u32,
    pub dice: Dice,
    pub palette: Vec<Type>,
    pub functions: Vec<Function>,
    pub scope: Scope,
}

/// One executable's source. Its argument says which of the programs to run.
pub fn source(sketches: &[Sketch]) -> String {
    let numbered = |text: &str, number: usize| text.replace('$', &number.to_string());
    let for_each = |text: &str| (0..sketches.len()).map(|number| numbered(text, number)).collect::<String>();
    let programs: String =
        sketches.iter().enumerate().map(|(number, sketch)| numbered(&write(sketch), number)).collect();
    let (worlds, runs) = (for_each("w$: mut World$, "), for_each("if arg(1) == \"$\" { main$(w$) }\n"));
    SUPPORT.to_string() + &indent(&format!("{programs}program Generated {{\nentry ({worlds}) {{\n{runs}}}\n}}\n"))
}

fn indent(text: &str) -> String {
    let mut depth = 0;
    let line = |line: &str| {
        depth -= usize::from(line.starts_with('}'));
        let indented = format!("{}{line}\n", "  ".repeat(depth));
        depth += usize::from(line.ends_with('{'));
        indented
    };
    text.lines().map(line).collect()
}

fn write(sketch: &Sketch) -> String {
    let mut dice = Dice(sketch.seed.into());
    let palette = types::palette(&mut dice);
    let world = Type::World(types::some_of(&mut dice, &palette, 1..4));
    let functions = sketch.functions.iter().map(|part| Function::of(part, &palette)).collect();
    let mut writer = Writer { seed: sketch.seed, dice, palette, functions, scope: Scope::default() };
    let mut text = writer.declarations(&world) + &writer.main(&world);
    for (index, part) in sketch.functions.iter().enumerate() {
        text += &writer.function(index, part, &world);
    }
    text
}

impl Function {
    fn of(part: &Seedling, palette: &[Type]) -> Self {
        let mut dice = Dice(part.seed.into());
        let signature = match dice.choose(palette) {
            Some(Type::Function(signature)) => signature.clone(),
            _ => Signature::random(&mut dice, palette),
        };
        Self { name: format!("f$_{:x}", part.seed), signature, takes_world: dice.one_in(2), guarded: dice.one_in(2) }
    }
}

impl Writer {
    pub fn has(&self, feature: Feature) -> bool {
        let odds = if matches!(feature, Feature::Marks | Feature::Recursion | Feature::Views) { 2 } else { 5 };
        hash((self.seed, feature)).is_multiple_of(odds)
    }

    pub fn any_type(&mut self) -> Type {
        self.palette[self.dice.below(self.palette.len())].clone()
    }

    pub fn declare(&mut self, ty: &Type, assignable: bool) -> String {
        let taken = |name: &String| self.scope.variables.iter().any(|variable| variable.text == *name);
        let name = std::iter::repeat_with(|| format!("v{}", self.dice.below(1000))).find(|name| !taken(name)).unwrap();
        self.scope.variables.push(Access { text: name.clone(), ty: ty.clone(), assignable });
        name
    }

    /// Puts the scope back afterwards.
    pub fn scoped(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let outer = self.scope.clone();
        let text = write(self);
        self.scope = outer;
        text
    }

    /// Runs `write` with dice of its own, so that it is the same whatever shrinking does to the code around it.
    pub fn seeded(&mut self, seed: u64, write: impl FnOnce(&mut Self) -> String) -> String {
        let outer = std::mem::replace(&mut self.dice, Dice(hash(seed)));
        let text = write(self);
        self.dice = outer;
        text
    }

    fn enter(&mut self, world: Option<&Type>, later: usize) {
        let world = world.map(|ty| Access { text: "world".into(), ty: ty.clone(), assignable: false });
        self.scope = Scope { variables: Vec::from_iter(world), later, ..Scope::default() };
    }

    fn declarations(&mut self, world: &Type) -> String {
        let fields =
            |ty: &Type| ty.parts().iter().map(|(name, ty)| format!("{}: {ty}, ", &name[1..])).collect::<String>();
        let mut text =
            format!("\nproperty Tag$ {{ n: int }}\nconst TAG$: Tag$ = null\nstate World$ {{ {}}}\n", fields(world));
        if let Some(bag) = self.palette.iter().find(|ty| matches!(ty, Type::Bag(_))) {
            text += &format!("property Bag$ {{ {}}}\n", fields(bag));
        }
        if self.has(Feature::Phrases) {
            text += &self.phrases();
        }
        if self.has(Feature::Events) {
            let body = self.listener(world, "heard");
            text +=
                &format!("event Heard$ {{ heard: Node }}\n@On(Heard$) handler Hear$(world: mut World$) {{\n{body}}}\n");
        }
        if self.has(Feature::Actions) {
            let body = self.listener(world, "act.node");
            text += &format!(
                "action Act$ {{ node: Node }}\nreducer World$ on Act$(world: mut World$, act: Act$) {{\n{body}}}\n"
            );
        }
        text
    }

    fn listener(&mut self, world: &Type, node: &str) -> String {
        self.enter(Some(world), 0);
        let name = self.declare(&Type::Node, false);
        format!("let {name} = {node}\n{}print(sum_node({name}))\n", self.assignment(1).unwrap_or_default())
    }

    /// Calls each function in each frame, and reads all that is kept in the next.
    fn main(&mut self, world: &Type) -> String {
        self.enter(None, 0);
        let fill = world.parts().into_iter().map(|(field, ty)| format!("world{field} = {}\n", self.fresh(&ty, 0)));
        let mut start: String = fill.collect();
        self.enter(Some(world), 0);
        self.scope.may_call = true;
        let mut kept = self.scoped(|writer| writer.observe("world", world));
        if self.has(Feature::Globals) {
            kept += "print(sum_node(global))\n";
        }
        if self.has(Feature::Entities) {
            start.insert_str(0, "spawn Thing {}\n");
            kept += "for (node, dot) in query [Node, Dot] { print(sum_node(node) + sum_dot(dot)) }\n";
        }
        let calls = self.functions.clone().into_iter().map(|function| {
            self.seeded(hash(&function.name), |writer| writer.scoped(|writer| writer.trial_call(&function)))
        });
        let calls: String = calls.collect();
        // The one run-time error: in half of these programs, the last hole is null.
        let last = match self.has(Feature::Phrases) {
            true => format!("print(`{{{}}}{{perhaps(tick())}}`)\n", self.sentence("\"last\"")),
            false => String::new(),
        };
        let drain = if self.has(Feature::Actions) { "drain_actions()\n" } else { "" };
        format!(
            "function main$(world: mut World$) -> void {{\n{start}Mem.frame()\nMem.settled()\nfor frame in 0 .. frames() {{\n\
             step$(world)\nticks += scrub(20) & 1\n{drain}Mem.frame()\nprint(Mem.bad_frames())\nfuel = 20\n{kept}}}\n\
             print(\"{ENDED}\")\n{last}}}\n\
             function step$(world: mut World$) -> void {{\n{calls}}}\n"
        )
    }

    /// The arguments are read again after the call, and some are one object.
    fn trial_call(&mut self, function: &Function) -> String {
        let mut text = String::new();
        for ty in &function.signature.params {
            if self.dice.one_in(2) || !self.scope.variables.iter().any(|variable| variable.ty == *ty) {
                let value = self.fresh(ty, 1);
                text += &format!("let {} = {value}\n", self.declare(ty, false));
            }
        }
        let call = self.call_named(function, 0);
        text += &self.bind(call, &function.signature);
        if self.dice.one_in(3) {
            text += &self.assignment(0).unwrap_or_default();
        }
        format!("fuel = 30\nif spend() {{\n{text}ticks += scrub(4) & 1\n{}}}\n", self.observe_from(1))
    }

    fn function(&mut self, index: usize, part: &Seedling, world: &Type) -> String {
        let Function { name, signature, takes_world, guarded } = self.functions[index].clone();
        self.enter(takes_world.then_some(world), index + 1);
        self.scope.may_call = true;
        let leading = if takes_world { "world: mut World$, " } else { "" };
        let rest = self.seeded(part.seed.into(), |writer| writer.body(&signature, guarded, &part.inner, part.depth));
        format!("function {name}({leading}{rest}\n")
    }

    /// All of a function or closure after its `(`.
    pub fn body(&mut self, signature: &Signature, guarded: bool, parts: &[Seedling], depth: u32) -> String {
        let params: String = signature.params.iter().map(|ty| format!(", {}: {ty}", self.declare(ty, true))).collect();
        let result = signature.result.as_deref();
        (self.scope.result, self.scope.in_loop) = (result.cloned(), false);
        let mut text = String::new();
        if guarded {
            let may_call = std::mem::replace(&mut self.scope.may_call, false);
            text = format!("if not spend() {{\n{}}}\n", self.leave(0));
            self.scope.may_call = may_call;
        }
        text += &self.statements(parts);
        text += &self.leave(depth);
        format!("tag: Tag${params}){} {{\n{text}}}", signature.arrow())
    }
}
