//! Short programs that are expanded from templates. They are cheap, so many share an executable.

use proptest::collection::vec;
use proptest::prelude::*;

use crate::sketch::Dice;

const DEPTH: usize = 4;

/// In all of its text `$` is the program's number, and in a template `#` is a number of that template's own.
pub struct Grammar {
    /// What the programs of an executable share.
    pub shared: &'static str,
    /// What each has its own copy of, with `main$(yard: mut Yard$)`. `<BODY>` stands for its statements.
    pub program: &'static str,
    /// What each hole, such as `<S>`, may stand for. Statements come first, and each rule has a template with no hole.
    pub rules: &'static [(&'static str, &'static [&'static str])],
    /// The run-time errors that may stop a program.
    pub stops: &'static [&'static str],
}

/// A seed for each statement.
pub fn program() -> impl Strategy<Value = Vec<u32>> {
    vec(any::<u32>().no_shrink(), 2..7)
}

impl Grammar {
    pub fn source(&self, programs: &[Vec<u32>]) -> String {
        let (mut text, mut yards, mut runs) = (self.shared.to_string(), String::new(), String::new());
        for (number, seeds) in programs.iter().enumerate() {
            let statement = |&seed: &u32| self.expand(self.rules[0].1, DEPTH, &mut Dice(seed.into())) + "\n";
            let body: String = seeds.iter().map(statement).collect();
            text += &self.program.replace("<BODY>", &body).replace('$', &number.to_string());
            yards += &format!("yard{number}: mut Yard{number}, ");
            runs += &format!("if arg(1) == \"{number}\" {{ main{number}(yard{number}) }}\n");
        }
        format!("{text}program Short {{\nentry ({yards}) {{\n{runs}}}\n}}\n")
    }

    fn expand(&self, templates: &[&str], depth: usize, dice: &mut Dice) -> String {
        let fits = |template: &&&str| depth > 0 || self.first_hole(template).is_none();
        let templates: Vec<_> = templates.iter().filter(fits).collect();
        let mut text = templates[dice.below(templates.len())].replace('#', &dice.below(1 << 30).to_string());
        while let Some((hole, templates)) = self.first_hole(&text) {
            text = text.replacen(hole, &self.expand(templates, dice.below(depth), dice), 1);
        }
        text
    }

    fn first_hole(&self, text: &str) -> Option<(&'static str, &'static [&'static str])> {
        self.rules.iter().copied().find(|(hole, _)| text.contains(hole))
    }
}
