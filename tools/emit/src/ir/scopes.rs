//! A function's lines, scopes and variables, for a debugger.

use fence_schema::ast::{FileId, Span};

use super::operation::tag;
use super::text::{Escaped, put};

/// Each method that takes `data` writes the metadata that it needs there.
pub struct Scopes {
    pub subprogram: u32,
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
    pub fn new(subprogram: u32, name: &str, span: Span, file: u32, data: &mut String) -> Self {
        let line = span.line();
        put!(
            *data,
            "!{subprogram} = distinct !DISubprogram(name: \"{}\", scope: !{file}, file: !{file}, line: {line}, scopeLine: {line}, \
             type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: {})\n",
            Escaped(name),
            tag::DEBUG_UNIT,
        );
        let (file, open) = ((span.file(), file), vec![subprogram]);
        Self { subprogram, file, open, numbered: subprogram, location: ((0, 0), 0), quiet: true, line }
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
        if !self.quiet && span.file() == self.file.0 {
            self.line = span.line();
        }
        let (line, scope) = (self.line, self.innermost());
        if self.location.0 != (line, scope) {
            self.numbered += 1;
            self.location = ((line, scope), self.numbered);
            put!(*data, "!{} = !DILocation(line: {line}, scope: !{scope})\n", self.numbered);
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
