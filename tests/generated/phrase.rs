//! Helpers that make nothing but text, which the emitter writes straight into the template that calls them.

use crate::program::Writer;

/// They call each other, and `n` falls with each call.
const PHRASES: usize = 2;

impl Writer {
    pub fn phrases(&mut self) -> String {
        let phrase = |index| {
            let effect = ["", "ticks += n\n", "print(n)\n"][self.dice.below(3)];
            let [last, even, odd] = [false, true, true].map(|recurs| self.wording(2, recurs));
            format!(
                "function say$_{index}(n: int, s: string) -> string {{\nif n <= 0 {{ return {last} }}\n{effect}\
                 if ticks % 2 == 0 {{ return {even} }}\nreturn {odd}\n}}\n"
            )
        };
        (0..PHRASES).map(phrase).collect()
    }

    /// A template with calls of the helpers among its parts. It may be long.
    pub fn sentence(&mut self, subject: &str) -> String {
        let [first, second] = [(); 2].map(|()| self.dice.below(PHRASES));
        format!("`{{say$_{first}(2, {subject})}} {{tick()}} {{say$_{second}(1, \"second\")}}.`")
    }

    /// A string that is never empty, from `n` and `s`.
    fn wording(&mut self, depth: u32, recurs: bool) -> String {
        let (form, callee) = (self.dice.below(if depth == 0 { 5 } else { 12 }), self.dice.below(PHRASES));
        let mut inner = || self.wording(depth - 1, recurs);
        match form {
            0 => "s".into(),
            1 => "\"word\"".into(),
            2 => "s[len(s) / 2..len(s)]".into(),
            3 => "string(tick())".into(),
            4 => "`{n}/{ticks}`".into(),
            5 | 6 => format!("`{{{}}}{{tick()}}-{{{}}}`", inner(), inner()),
            7 => format!("({} + {})", inner(), inner()),
            8 => format!("{}[0..1]", inner()),
            9 if recurs => format!("say$_{callee}(n - 1, {})", inner()),
            _ if recurs => format!("say$_{callee}(n - 1, s)"),
            _ => format!("`<{{{}}}>`", inner()),
        }
    }
}
