//! A function's lines, scopes and variables, for a debugger.

use fence_schema::ast::{FileId, Span};

use super::operation::tag;
use super::spell::Spell;
use super::text::{Escaped, put};

/// Each method that takes `data` writes the metadata that it needs there.
pub struct Scopes {
    pub subprogram: u32,
    /// Without this only calls have lines, and there are no variables.
    pub in_full: bool,
    /// The function's file, and that file's metadata.
    file: (FileId, u32),
    /// The scope of each open construct. It shares its parent's until it declares a variable.
    open: Vec<u32>,
    /// The last metadata number in use.
    numbered: u32,
    /// The line and scope of the latest location, and its number.
    location: ((u32, u32), u32),
    /// Instructions get no line of their own now.
    pub quiet: bool,
    /// The line of the last instruction that got one.
    line: u32,
}

pub struct Subprogram<'a> {
    pub name: &'a str,
    pub span: Span,
    /// The metadata of its file.
    pub file: u32,
    /// The metadata of its result, and then perhaps of its parameters.
    pub types: &'a str,
    /// The user did not write it, so a call stack leaves it out.
    pub artificial: bool,
}

pub struct Variable<'a> {
    pub name: &'a str,
    /// Which parameter it is, from 1, or else 0.
    pub arg: u32,
    /// The metadata of its type.
    pub ty: u32,
    /// Its value is the address so far into its slot, and not what the slot holds.
    pub points_at: Option<u32>,
}

impl Scopes {
    /// The function may use the metadata numbers from `subprogram` on.
    pub fn new(subprogram: u32, function: Subprogram, in_full: bool, data: &mut String) -> Self {
        let Subprogram { name, span, file, types, artificial } = function;
        let (line, flags) = (span.line(), if artificial { "DIFlagArtificial" } else { "0" });
        put!(
            *data,
            "!{subprogram} = distinct !DISubprogram(name: \"{}\", scope: !{file}, file: !{file}, line: {line}, scopeLine: {line}, \
             type: !DISubroutineType(types: !{{{types}}}), flags: {flags}, spFlags: DISPFlagDefinition, unit: {})\n",
            Escaped(name),
            tag::DEBUG_UNIT,
        );
        let (file, open) = ((span.file(), file), vec![subprogram]);
        Self { subprogram, in_full, file, open, numbered: subprogram, location: ((0, 0), 0), quiet: true, line }
    }

    pub fn numbers_used(&self) -> u32 {
        self.numbered + 1 - self.subprogram
    }

    pub fn open(&mut self) {
        self.open.push(self.innermost());
    }

    pub fn close(&mut self) {
        self.open.pop();
    }

    fn innermost(&self) -> u32 {
        self.open[self.open.len() - 1]
    }

    /// The metadata number of an instruction's location.
    pub fn locate(&mut self, span: Span, data: &mut String) -> u32 {
        // A default value or a constant may come from another file, whose lines mean nothing here.
        if !self.quiet && span.file() == self.file.0 && span.line() != 0 {
            self.line = span.line();
        }
        let (line, scope) = (if span.line() == 0 { 0 } else { self.line }, self.innermost());
        if self.location.0 != (line, scope) {
            self.numbered += 1;
            self.location = ((line, scope), self.numbered);
            let _ = ('!', self.numbered, " = !DILocation(line: ", line, ", scope: !", scope, ")\n").spell(data);
        }
        self.location.1
    }

    /// The last two arguments of `llvm.dbg.declare`.
    pub fn declare(&mut self, variable: Variable, line: u32, data: &mut String) -> String {
        let (Variable { name, arg, ty, points_at }, file) = (variable, self.file.1);
        if let [.., parent, own] = &mut self.open[..]
            && parent == own
        {
            self.numbered += 1;
            *own = self.numbered;
            put!(*data, "!{own} = distinct !DILexicalBlock(scope: !{parent}, file: !{file}, line: {line})\n");
        }
        let expression = points_at.map(|offset| format!("DW_OP_plus_uconst, {offset}, DW_OP_stack_value"));
        format!(
            "metadata !DILocalVariable(name: \"{}\", arg: {arg}, scope: !{}, file: !{file}, line: {line}, type: !{ty}), \
             metadata !DIExpression({})",
            Escaped(name),
            self.innermost(),
            expression.unwrap_or_default(),
        )
    }
}
