//! One LLVM module: its pieces, then a definition or a declaration of all that they name.

use std::fmt::Display;

use fence_abi::{TEXT, TEXT_HASH_SHIFT, TEXT_SLACK, keys};
use fence_schema::ast::*;
use fence_schema::optimisation::Optimisation;
use rustc_hash::FxHashSet;

use crate::ir::{CString, Escaped, Operand, Tally, commas, put, tag};
use crate::layout::HEADER;
use crate::piece::{Need, Needs, Piece};
use crate::program::Program;
use crate::{debug_types, wrappers};

/// The linkage of a function that another unit defines, and that this one may inline.
pub const COPY: &str = "available_externally hidden";

pub struct Module<'a> {
    pub program: &'a Program<'a>,
    pub text: String,
    pub needs: Needs,
    /// This is the only module of its program.
    whole: bool,
    /// This module has the program's data.
    pub has_data: bool,
    /// The C names, cells and literals that it has, since several rows can share one.
    pub names: FxHashSet<String>,
    funcs: FxHashSet<FuncId>,
    /// The statements that put its functions in their cells, and in the closures that capture nothing.
    swaps: String,
    pub operations: Tally,
    /// The metadata of the states and module-level values that it defines.
    pub debug_variables: Vec<String>,
    /// How many unnamed constants the program's data has.
    privates: u32,
}

impl<'a> Module<'a> {
    pub fn new(program: &'a Program<'a>, whole: bool) -> Self {
        let (needs, names, funcs, swaps, operations) = Default::default();
        Self {
            program,
            text: String::new(),
            needs,
            whole,
            has_data: false,
            names,
            funcs,
            swaps,
            operations,
            debug_variables: Vec::new(),
            privates: 0,
        }
    }

    pub fn has(&self, func: FuncId) -> bool {
        self.funcs.contains(&func)
    }

    pub fn add(&mut self, piece: &Piece, linkage: &str) {
        self.funcs.insert(piece.func);
        self.text.push_str(&piece.data);
        piece.definitions.iter().for_each(|definition| self.text.extend(["define ", linkage, " ", definition]));
        self.needs.extend(&piece.needs);
        self.operations.add(&piece.operations);
        if let Some(cell) = self.program.cell(piece.func).filter(|_| linkage != COPY) {
            let code = wrappers::for_cell(self.program, piece.func, &mut self.text);
            put!(self.text, "{cell} = global ptr {code}\n");
            match self.program.options.sealed {
                true => put!(self.swaps, " call void @fence_seal_cell(ptr {cell}, ptr {code})\n"),
                false => put!(self.swaps, " store ptr {code}, ptr {cell}\n"),
            }
            self.names.insert(cell);
        }
    }

    /// The linkage of data that other units may name.
    pub fn shared(&self) -> &'static str {
        if self.whole && !self.program.options.dev { "internal" } else { self.program.visibility() }
    }

    /// Defines a constant, and gives its name.
    pub fn private(&mut self, value: impl Display) -> String {
        self.privates += 1;
        put!(self.text, "@d{} = private unnamed_addr constant {value}\n", self.privates);
        format!("@d{}", self.privates)
    }

    pub fn c_string(&mut self, text: Option<&str>) -> String {
        text.map_or("null".into(), |text| self.private(CString(text)))
    }

    /// Each of the `rows` starts with its type. With none, this gives null.
    pub fn array(&mut self, ty: &str, rows: &[String]) -> String {
        if rows.is_empty() {
            "null".into()
        } else {
            self.private(format_args!("[{} x {ty}] [{}]", rows.len(), rows.join(", ")))
        }
    }

    /// Has the loader call a function. A module can have one.
    pub fn run_on_load(&mut self, function: &str) {
        put!(self.text, "@on_load = internal global ptr {function}, section \".init_array\", align 8\n");
        // Not `llvm.global_ctors`, which LLVM's C API puts in `.ctors`, where nothing runs it.
        self.text.push_str("@llvm.used = appending global [1 x ptr] [ptr @on_load], section \"llvm.metadata\"\n");
    }

    /// The text so far, after `opening` and all that it names, since LLVM reads a name faster if it has met it.
    pub fn finish(mut self, opening: &str) -> String {
        let definitions = std::mem::replace(&mut self.text, opening.into());
        let mut next = 0;
        while let Some(&need) = self.needs.get_index(next) {
            self.supply(need);
            next += 1;
        }
        if !self.swaps.is_empty() && !self.program.options.is_wasm() {
            // In a patch, the cells and closures are those of the running program.
            put!(self.text, "define internal void @swap() {{\n{} ret void\n}}\n", self.swaps);
            self.run_on_load("@swap");
        }
        if let Some(&Need::DebugFile(file)) = self.needs.iter().find(|need| matches!(need, Need::DebugFile(_))) {
            debug_types::define_unit(self.program, file, &self.debug_variables, &mut self.text);
        }
        let imports = !self.whole && self.program.shares_operations();
        self.program.lowering.supply(&self.operations, imports, &mut self.text);
        self.text + &definitions
    }

    fn supply(&mut self, need: Need) {
        let Program { ast, symbols, layout, .. } = self.program;
        let visibility = self.program.visibility();
        match need {
            Need::Func(func) if self.has(func) => {}
            Need::Func(func) => {
                for version in self.program.versions(func) {
                    let params = commas(self.program.signature(func, version).into_iter().map(|param| param.ty));
                    let (result, name) = (layout.held(ast.funcs[func].result), self.program.symbol(func, version));
                    put!(self.text, "declare hidden {result} {name}({params}) nounwind\n");
                }
            }
            Need::Cell(func) => {
                if let Some(cell) = self.program.cell(func).filter(|cell| !self.names.contains(cell)) {
                    put!(self.text, "{cell} = external global ptr\n");
                }
            }
            Need::Callback(_) if self.has_data => {}
            Need::Callback(func) => put!(self.text, "declare {visibility} void {}()\n", self.program.callback(func)),
            Need::Native(id) => self.declare_native(id),
            Need::Text(id) if self.names.insert(symbols.texts[id].clone()) => {
                let (text, name) = (&ast.texts[id], &symbols.texts[id]);
                let (len, zeros) = (text.len(), format!("[{} x i8]", TEXT_SLACK + 1));
                let hash = keys::hash(keys::words(text, xxhash_rust::xxh3::xxh3_64));
                let parts = format!(
                    "i64 {}, [{len} x i8] c\"{}\", {zeros} zeroinitializer",
                    TEXT | u64::from(hash) << TEXT_HASH_SHIFT | (len as u64) << 32,
                    Escaped(text.as_slice())
                );
                // Every unit must have the one address, if a comparison may go by that.
                let linkage = match self.program.options.uses(Optimisation::Literals) {
                    true if self.whole => "private",
                    true => "linkonce_odr hidden",
                    false => "private unnamed_addr",
                };
                put!(
                    self.text,
                    "{name} = {linkage} constant <{{ i64, [{len} x i8], {zeros} }}> <{{ {parts} }}>, align 8\n"
                );
            }
            Need::Text(_) => {}
            Need::Instance(shape) if ast.is_constant(shape) => self.define_constant(shape),
            Need::Instance(shape) => self.import(&symbols.instances[shape], "global", layout.block(shape)),
            Need::Global(id) => self.import(&symbols.globals[id], "global", layout.stored_bytes(ast.globals[id].ty)),
            Need::Column(id) => self.import(&symbols.columns[id], "global", layout.target.size::<fence_abi::Column>()),
            Need::Type(ty) => self.import(&symbols.types[ty], "constant", layout.target.size::<fence_abi::Type>()),
            Need::Shape(shape) => {
                self.import(&symbols.shapes[shape], "constant", layout.target.size::<fence_abi::Type>())
            }
            Need::FieldClass(field) => {
                let is_in_slice = self.program.facts.types[ast.shapes[ast.fields[field].shape].ty].inlined;
                self.define_class(symbols.field_numbers[field], if is_in_slice { tag::STORAGE } else { tag::ROOT })
            }
            Need::ElementClass(ty) => self.define_class(symbols.type_numbers[ty], tag::STORAGE),
            Need::FileName(file) => {
                put!(
                    self.text,
                    "@file{} = private unnamed_addr constant {}\n",
                    symbols.files[file],
                    CString(&ast.files[file].path)
                );
            }
            Need::DebugFile(file) => {
                put!(
                    self.text,
                    "!{} = !DIFile(filename: \"{}\", directory: \"{}\")\n",
                    symbols.files[file],
                    Escaped(ast.files[file].path.as_str()),
                    Escaped(self.program.options.source_folder.as_deref().unwrap_or(".")),
                );
            }
            Need::DebugType(ty) => {
                let description = debug_types::describe(self.program, ty, &mut self.needs);
                put!(self.text, "!{} = {description}\n", debug_types::debug_type(self.program, ty));
            }
        }
    }

    fn import(&mut self, name: &str, kind: &str, bytes: u32) {
        if !self.has_data && self.names.insert(name.into()) {
            put!(self.text, "{name} = external {} {kind} [{bytes} x i8], align 8\n", self.program.visibility());
        }
    }

    fn declare_native(&mut self, id: NativeId) {
        let Program { ast, symbols, layout, .. } = self.program;
        let (native, name) = (&ast.natives[id], &symbols.natives[id]);
        let foreign = native.effect == Effect::Reenters;
        if (foreign || !self.program.lowering.declares(ast.name(native.symbol))) && self.names.insert(name.clone()) {
            let declared = ast.type_list(native.params).iter().map(|&ty| layout.foreign(ty).to_string());
            let rest = self.program.is_variadic(native).then(|| "...".into());
            let params =
                (native.located || native.drafts).then(|| "ptr".into()).into_iter().chain(declared).chain(rest);
            // With no argument to be wrong, a pure call can leave a loop even if some turns do not make it.
            let is_constant = native.effect == Effect::Pure && native.params.count() == 0 && !native.allocates;
            let early = if is_constant { " readnone willreturn speculatable" } else { "" };
            put!(self.text, "declare {} {name}({}) nounwind{early}\n", layout.foreign(native.result), commas(params));
        }
    }

    /// Each unit that names it has a copy, so that LLVM sees its tag or code. The linker keeps one.
    fn define_constant(&mut self, shape: ShapeId) {
        let Program { ast, symbols, options, layout, .. } = self.program;
        let (ty, first, swapped) = match ast.shapes[shape].kind {
            ShapeKind::Closure(code) => ("ptr", symbols.funcs[code].clone(), options.dev),
            _ => ("i64", ast.tag_of(shape).to_string(), false),
        };
        let linkage = match self.shared() {
            "internal" => "internal",
            visibility => &format!("linkonce_odr {visibility}"),
        };
        let (name, descriptor) = (&symbols.instances[shape], &symbols.shapes[shape]);
        let kind = if swapped { "global" } else { "constant" };
        put!(self.text, "{name} = {linkage} {kind} {}, align 8\n", layout.static_object(descriptor, ty, &first));
        if swapped {
            put!(self.swaps, " store ptr {first}, ptr {}\n", Operand::Symbol(name, HEADER));
        }
        self.needs.insert(Need::Shape(shape));
    }

    fn define_class(&mut self, number: u32, parent: &str) {
        let class = format!("!{{!\"{number}\", {parent}}}");
        put!(self.text, "!{number} = !{{{class}, {class}, i64 0}}\n");
    }
}
