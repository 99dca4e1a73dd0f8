//! Lines, scopes and variables for a debugger, under `--debug`. The library has none, so stepping passes over it.

use fence_schema::ast::*;
use fence_schema::table::Id;

use super::{Place, Writer};
use crate::debug_types::{UNIT, debug_type};
use crate::layout::HEADER;
use crate::operand::{Escaped, put};
use crate::piece::Need;

pub struct Scopes {
    pub subprogram: u32,
    /// The scope of each open construct. It shares its parent's until it declares a variable.
    open: Vec<u32>,
    /// The last metadata number in use.
    numbered: u32,
    /// The line and scope of the latest location, and its number.
    location: ((u32, u32), u32),
    /// Instructions get no line of their own now.
    quiet: bool,
    /// The line of the last instruction that got one.
    line: u32,
}

impl Writer<'_> {
    pub(super) fn describe_function(&mut self) {
        if !self.program.options.debug || self.func.library {
            return;
        }
        let (subprogram, file, line) = (self.program.symbols.subprograms[self.id], self.debug_file(), self.span.line());
        put!(
            self.data,
            "!{subprogram} = distinct !DISubprogram(name: \"{}\", scope: !{file}, file: !{file}, line: {line}, scopeLine: {line}, \
             type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: {UNIT})\n",
            Escaped(self.ast.name(self.func.name)),
        );
        self.debug = Some(Scopes {
            subprogram,
            open: vec![subprogram],
            numbered: subprogram,
            location: ((0, 0), 0),
            quiet: true,
            line,
        });
    }

    /// A debugger stops after this, when the parameters can be read.
    pub(super) fn end_prologue(&mut self) {
        self.debug.iter_mut().for_each(|debug| debug.quiet = false);
    }

    fn debug_file(&mut self) -> u32 {
        self.need(Need::DebugFile(self.func.span.file()));
        self.program.symbols.files[self.func.span.file()]
    }

    /// Gives its line to the instruction that starts at `start` of the code. Arithmetic takes that of what is before it.
    pub(super) fn locate(&mut self, start: usize) {
        let Some(debug) = &mut self.debug else { return };
        let instruction = &self.code[start..];
        let calls = instruction.starts_with("call");
        if calls || !debug.quiet && ["store", "load", "br", "ret"].iter().any(|word| instruction.starts_with(word)) {
            // A default value or a constant may come from another file, whose lines mean nothing here.
            if !debug.quiet && self.span.file() == self.func.span.file() {
                debug.line = self.span.line();
            }
            let (line, scope) = (debug.line, debug.open[debug.open.len() - 1]);
            if debug.location.0 != (line, scope) {
                debug.numbered += 1;
                debug.location = ((line, scope), debug.numbered);
                put!(self.data, "!{} = !DILocation(line: {line}, scope: !{scope})\n", debug.numbered);
            }
            self.code.extend([", !dbg !", itoa::Buffer::new().format(debug.location.1)]);
        }
    }

    /// For the jumps at the end of a construct, which would make a debugger step back to its first line.
    pub(super) fn without_line(&mut self, write: impl FnOnce(&mut Self)) {
        self.debug.iter_mut().for_each(|debug| debug.quiet = true);
        write(self);
        self.end_prologue();
    }

    pub(super) fn open_scope(&mut self) {
        self.debug.iter_mut().for_each(|debug| debug.open.extend_from_within(debug.open.len() - 1..));
    }

    pub(super) fn close_scope(&mut self) {
        self.debug.iter_mut().for_each(|debug| debug.open.truncate(debug.open.len() - 1));
    }

    pub(super) fn describe_local(&mut self, local: LocalId) {
        let (row, file, line) = (self.body.locals[local], self.debug_file(), self.span.line());
        self.need(Need::DebugType(row.ty));
        let Some(debug) = &mut self.debug else { return };
        if let [.., parent, own] = &mut debug.open[..]
            && parent == own
        {
            debug.numbered += 1;
            *own = debug.numbered;
            put!(self.data, "!{own} = distinct !DILexicalBlock(scope: !{parent}, file: !{file}, line: {line})\n");
        }
        let (scope, name, ty) =
            (debug.open[debug.open.len() - 1], Escaped(self.ast.name(row.name)), debug_type(self.program, row.ty));
        let arg = if local.get() < self.func.params.get() { local.index() + 1 } else { 0 };
        let (slot, expression) = match self.locals[local] {
            Place::Owned(block) => (block, format!("DW_OP_plus_uconst, {HEADER}, DW_OP_stack_value")),
            Place::Slot(slot) | Place::Fixed(slot) => (slot, String::new()),
        };
        act!(
            self,
            "call void @llvm.dbg.declare(metadata ptr {slot}, metadata !DILocalVariable(name: \"{name}\", arg: {arg}, \
             scope: !{scope}, file: !{file}, line: {line}, type: !{ty}), metadata !DIExpression({expression}))"
        );
    }
}
