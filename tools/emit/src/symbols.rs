//! The names of globals and the numbers of metadata. Each comes from source names or content, never from a row number.

use fence_schema::analysis::listing;
use fence_schema::ast::*;
use fence_schema::facts::{Fact, Facts};
use fence_schema::options::Options;
use fence_schema::table::Table;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use crate::ir::{Escaped, commas};

/// A function's metadata numbers come in blocks of this many.
const BLOCK: u32 = 64;

pub struct Symbols {
    pub funcs: Table<FuncId, String>,
    pub natives: Table<NativeId, String>,
    pub texts: Table<TextId, String>,
    pub globals: Table<GlobalId, String>,
    pub columns: Table<ColumnId, String>,
    /// Descriptors. A record's is its shape's.
    pub types: Table<TypeId, String>,
    pub shapes: Table<ShapeId, String>,
    /// The one object of a state, or of a variant or closure with no fields.
    pub instances: Table<ShapeId, String>,
    /// The first of each function's metadata numbers. Each version has one for each local, and three for each instruction.
    pub subprograms: Table<FuncId, u32>,
    /// Those of the function by which a debugger finds a row.
    pub column_subprograms: Table<ColumnId, u32>,
    pub files: Table<FileId, u32>,
    /// Each has two numbers: its alias class and its debug type.
    pub type_numbers: Table<TypeId, u32>,
    pub field_numbers: Table<FieldId, u32>,
}

impl Symbols {
    pub fn new(ast: &Ast, facts: &Facts, options: &Options) -> Self {
        let shape_names: Table<ShapeId, String> = ast.shapes.ids().map(|shape| shape_name(ast, shape)).collect();
        let shapes: Table<ShapeId, String> = shape_names.rows.iter().map(|name| global("shape", name)).collect();
        let type_names: Table<TypeId, String> = ast.types.ids().map(|ty| ast.type_symbol(ty)).collect();
        let descriptor = |(id, ty): (TypeId, &Type)| match *ty {
            Type::Record(shape) | Type::Value(shape) => shapes[shape].clone(),
            _ => global("type", &type_names[id]),
        };
        let field_hash = |field: &Field| hash(&shape_names[field.shape]).rotate_left(1) ^ hash(ast.name(field.name));
        let mut low = Numbers { taken: FxHashSet::default(), first: BLOCK, step: BLOCK };
        let mut high = Numbers { taken: FxHashSet::default(), first: 1 << 31, step: 2 };
        let numbers = |func: FuncId| {
            let (body, own) = (&ast.bodies[func], facts.funcs[func]);
            let copies = if own.unrolled > 0 { u32::from(own.unrolled) + 2 } else { 0 };
            let repeats = facts.notes_of(func).iter().any(|note| matches!(note.fact, Fact::Dense(_)));
            let versions = (1 + u32::from(own.appends) + u32::from(own.counts) + copies) << u32::from(repeats);
            versions * (8 + body.locals.len() + 3 * body.code.len()) as u32
        };
        Self {
            funcs: ast.funcs.rows.iter().map(|func| global("ludic", ast.name(func.symbol))).collect(),
            natives: ast.natives.rows.iter().map(|native| native_name(ast, native, options)).collect(),
            texts: ast.texts.rows.iter().map(|text| format!("@t{:x}", xxh3_64(text))).collect(),
            globals: ast.globals.rows.iter().map(|row| global("global", ast.name(row.symbol))).collect(),
            columns: ast.columns.rows.iter().map(|column| global("column", ast.name(column.name))).collect(),
            types: ast.types.iter().map(descriptor).collect(),
            instances: shape_names.iter().map(|(shape, name)| instance_name(ast, shape, name, options)).collect(),
            subprograms: ast
                .funcs
                .iter()
                .map(|(id, func)| low.take_run(hash(ast.name(func.symbol)), numbers(id)))
                .collect(),
            column_subprograms: ast.columns.rows.iter().map(|column| low.take(hash(ast.name(column.name)))).collect(),
            files: ast.files.rows.iter().map(|file| high.take(hash(&file.path))).collect(),
            type_numbers: type_names.rows.iter().map(|name| high.take(hash(name))).collect(),
            field_numbers: ast.fields.rows.iter().map(|field| high.take(field_hash(field))).collect(),
            shapes,
        }
    }
}

pub fn hash(name: &str) -> u64 {
    xxh3_64(name.as_bytes())
}

/// The dot keeps it apart from every C name.
pub fn global(kind: &str, name: &str) -> String {
    format!("@\"{kind}.{}\"", Escaped(name))
}

/// The `\01` makes LLVM take a name of the user's as it is, even one that starts with `llvm.`.
pub fn c_name(name: &str) -> String {
    format!("@\"\\01{}\"", Escaped(name))
}

fn native_name(ast: &Ast, native: &Native, options: &Options) -> String {
    let symbol = ast.name(native.symbol);
    match options.is_wasm().then(|| fence_abi::web::stand_in(symbol)).flatten() {
        None if native.effect == Effect::Reenters => c_name(symbol),
        stand_in => format!("@\"{}\"", Escaped(stand_in.as_deref().unwrap_or(symbol))),
    }
}

/// Under `fence dev` a closure's captures may change while old ones live on, so they are part of its name.
fn shape_name(ast: &Ast, id: ShapeId) -> String {
    let (shape, name) = (&ast.shapes[id], ast.name(ast.shapes[id].symbol));
    match shape.kind {
        ShapeKind::Closure(_) => {
            let types = ast.fields_of(id).iter().map(|field| field.ty).chain([shape.ty]);
            format!("{name}.{:x}", hash(&commas(types.map(|ty| ast.type_symbol(ty)))) as u32)
        }
        _ => name.into(),
    }
}

/// Under `fence dev` a closure with no captures stays one object, and so equal to itself, until its code is edited.
fn instance_name(ast: &Ast, id: ShapeId, shape_name: &str, options: &Options) -> String {
    match ast.shapes[id].kind {
        ShapeKind::Closure(code) if options.dev && ast.is_constant(id) => {
            global("the", &format!("{shape_name}.{:x}", hash(&listing(ast, &ast.bodies[code]))))
        }
        _ => global("the", shape_name),
    }
}

/// Deals out numbers from half of the 32-bit range. An artifact has too few rows to use them up.
struct Numbers {
    taken: FxHashSet<u32>,
    first: u32,
    step: u32,
}

impl Numbers {
    fn take(&mut self, hash: u64) -> u32 {
        self.take_run(hash, 1)
    }

    fn take_run(&mut self, hash: u64, numbers: u32) -> u32 {
        let steps = numbers.div_ceil(self.step);
        let starts = (1 << 31) / self.step - 2 - steps;
        let mut start = (hash % u64::from(starts)) as u32;
        while let Some(taken) = (start..start + steps).find(|slot| self.taken.contains(slot)) {
            start = (taken + 1) % starts;
        }
        self.taken.extend(start..start + steps);
        self.first + start * self.step
    }
}
