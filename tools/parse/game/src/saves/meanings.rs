//! Works out which fields and registers hold variants, rows or machine states, though their type is only an integer.
//!
//! Each integer or slice has a set of [`Origin`]s. A store, an index or a comparison is an edge from those to a [`Sink`].
//! An edge that names a parameter stays in its function's summary, and each call replays it, so `max(hp, 0)` and
//! `max(item, 0)` do not mix. A [`Cell`] stands for all the integers in it, however deep in slices they are.
//!
//! Statement order is ignored, and a literal of 0 or less counts as no evidence, since it is a default or means "none".

use std::collections::BTreeSet;

use fence_schema::ast::*;
use fence_schema::table::Id;
use rustc_hash::{FxHashMap, FxHashSet};

use fence_check::{Checker, Named, Numbering};

use crate::saves::fields::Saved;

/// What is known of one field.
#[derive(Clone, Default)]
pub struct Meaning {
    /// Its integers are stored from, compared with or used as these.
    pub numberings: BTreeSet<Numbering>,
    /// The field is also given numbers that were computed or written out.
    pub mixed: bool,
    /// The field holds one bit for each name of these.
    pub masks: BTreeSet<Numbering>,
    /// Its slices are indexed by these. The number is that of the `[]`s in the indexed slice's type.
    pub indexes: BTreeSet<(u32, Numbering)>,
}

const REGISTERS: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cell {
    Field(FieldId),
    Register(u32),
    TileMap,
    Global(GlobalId),
    /// The slices that one instruction makes.
    Made(FuncId, Value),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Named(Numbering),
    Computed,
    Cell(Cell),
    Param(u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Origin {
    source: Source,
    /// The value is `1 << source`, perhaps combined with other bits.
    shifted: bool,
}

const COMPUTED: Origin = Origin { source: Source::Computed, shifted: false };

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sink {
    Store,
    Compare,
    /// Into a slice whose type has so many `[]`s.
    Index(u32),
}

type Origins = FxHashSet<Origin>;
type Edge = (Origin, Sink, Source);

#[derive(Default)]
struct Summary {
    result: Origins,
    edges: FxHashSet<Edge>,
}

struct Flow<'a, 's> {
    checker: &'a Checker<'s>,
    summaries: Vec<Summary>,
    callers: Vec<FxHashSet<FuncId>>,
    /// Those that name no parameter.
    edges: FxHashSet<Edge>,
}

/// The cells that the library keeps, with the names that a save knows them by.
pub fn library_cells() -> impl Iterator<Item = (Cell, String)> {
    let registers = (0..REGISTERS).map(|number| (Cell::Register(number), format!("register {number}")));
    registers.chain([(Cell::TileMap, "the tile map".into())])
}

pub fn of_cells(checker: &Checker) -> FxHashMap<Cell, Meaning> {
    let funcs = &checker.code.funcs;
    let mut flow = Flow {
        checker,
        summaries: funcs.ids().map(|_| Summary::default()).collect(),
        callers: vec![FxHashSet::default(); funcs.len()],
        edges: FxHashSet::default(),
    };
    let mut pending: BTreeSet<usize> = (0..funcs.len()).collect();
    while let Some(func) = pending.pop_last() {
        if !checker.table::<Saved>().carriers.contains(&FuncId::new(func)) && flow.summarise(FuncId::new(func)) {
            pending.extend(flow.callers[func].iter().map(|caller| caller.index()));
        }
    }
    flow.solve()
}

fn only(source: Source) -> Origins {
    [Origin { source, shifted: false }].into_iter().collect()
}

impl Flow<'_, '_> {
    fn depth(&self, ty: TypeId) -> u32 {
        self.checker.types.element(ty).map_or(0, |element| 1 + self.depth(element))
    }

    fn registry_in(&self, cell: Cell) -> Option<Numbering> {
        let Cell::Global(global) = cell else { return None };
        self.checker.names.registry_at(self.checker.code.globals[global].span).map(Numbering::Registry)
    }

    /// True if the function's summary grew.
    fn summarise(&mut self, func: FuncId) -> bool {
        let size = |summary: &Summary| summary.result.len() + summary.edges.len();
        let (program, before) = (self.checker.written(), size(&self.summaries[func.index()]));
        let (body, Func { params, closure, export, .. }) = (&program.bodies[func], program.funcs[func]);
        let mut locals = vec![Origins::default(); body.locals.len()];
        let unknown_callers = closure.some().is_some() || export.some().is_some();
        for param in 0..params.get() {
            locals[param as usize] = only(Source::Param(param));
            locals[param as usize].extend(unknown_callers.then_some(COMPUTED));
        }
        let named = self.named_values(func);
        loop {
            let known = locals.iter().map(Origins::len).sum::<usize>();
            let mut values: Vec<Origins> = Vec::with_capacity(body.code.len());
            for (value, inst) in body.code.iter() {
                let mut origins = self.step(func, value, &values, &mut locals);
                if let Some(&Named { numbering, shifted }) = named.get(&value) {
                    origins.remove(&COMPUTED);
                    origins.insert(Origin { source: Source::Named(numbering), shifted });
                }
                let followed = matches!(inst.ty, TypeId::INT | TypeId::LONG) || self.depth(inst.ty) > 0;
                values.push(if followed { origins } else { Origins::default() });
            }
            if locals.iter().map(Origins::len).sum::<usize>() == known {
                return size(&self.summaries[func.index()]) > before;
            }
        }
    }

    /// The constants that were written as names, and the variables that index a registry, as `i` does in `Items[i]`.
    fn named_values(&self, func: FuncId) -> FxHashMap<Value, Named> {
        let code = &self.checker.written().bodies[func].code;
        let constants = self.checker.code.named.get(&func).into_iter().flatten().copied();
        let mut named: FxHashMap<_, _> = constants.collect();
        let mut locals = FxHashMap::default();
        for inst in &code.rows {
            if let Op::Index(list, index) = inst.op
                && let Op::GetGlobal(global) = code[list].op
                && let Some(numbering) = self.registry_in(Cell::Global(global))
            {
                let registry = Named { numbering, shifted: false };
                named.insert(index, registry);
                if let Op::Get(local) = code[index].op {
                    locals.insert(local, registry);
                }
            }
        }
        for (value, inst) in code.iter() {
            if let Op::Get(local) = inst.op {
                named.extend(locals.get(&local).map(|&registry| (value, registry)));
            }
        }
        named
    }

    /// Adds one instruction's edges, and gives the origins of its value.
    fn step(&mut self, func: FuncId, value: Value, values: &[Origins], locals: &mut [Origins]) -> Origins {
        let program = self.checker.written();
        let body = &program.bodies[func];
        let (op, of) = (body.code[value].op, |value: Value| &values[value.index()]);
        let operands = &body.operands[op.run().range()];
        let field = |field: FieldId| only(Source::Cell(Cell::Field(field)));
        let bits = |value: Value| of(value).iter().copied().filter(|origin| origin.shifted);
        match op {
            Op::Const(low, _) if low.get() as i32 <= 0 => {}
            Op::Declare(local, given) | Op::Set(local, given) => locals[local.index()].extend(of(given)),
            Op::Get(local) => return locals[local.index()].clone(),
            Op::GetGlobal(global) => return only(Source::Cell(Cell::Global(global))),
            Op::SetGlobal(global, given) => {
                self.join(func, of(given), Sink::Store, &only(Source::Cell(Cell::Global(global))))
            }
            Op::Field(_, read) => return field(read),
            Op::SetField(_, written, given) => self.join(func, of(given), Sink::Store, &field(written)),
            Op::New(shape, _) => {
                for (written, &given) in program.shapes[shape].fields.ids().zip(operands) {
                    self.join(func, of(given), Sink::Store, &field(written));
                }
            }
            Op::List(_) | Op::Zeros(_) => {
                let made = only(Source::Cell(Cell::Made(func, value)));
                operands.iter().for_each(|&given| self.join(func, of(given), Sink::Store, &made));
                return made;
            }
            Op::Index(list, index) | Op::SetIndex(list, index, _) if self.depth(body.code[list].ty) > 0 => {
                self.join(func, of(index), Sink::Index(self.depth(body.code[list].ty)), of(list));
                let Op::SetIndex(.., given) = op else { return of(list).clone() };
                self.join(func, of(given), Sink::Store, of(list));
            }
            Op::Push { list, item, .. } => self.join(func, of(item), Sink::Store, of(list)),
            Op::View(same, ..) | Op::Keep(same) => return of(same).clone(),
            Op::Convert(same) if matches!(body.code[same].ty, TypeId::INT | TypeId::LONG) => return of(same).clone(),
            // This is how an integer goes into a `byte`.
            Op::Binary(Binary::And, same, mask) if body.code[mask].op.bits() == Some(255) => return of(same).clone(),
            Op::Select(_, a, b) => return of(a) | of(b),
            Op::Binary(Binary::Eq | Binary::Ne, a, b) => {
                self.join(func, of(a), Sink::Compare, of(b));
                self.join(func, of(b), Sink::Compare, of(a));
            }
            Op::Binary(Binary::Shl, one, count) if body.code[one].op.bits() == Some(1) => {
                return of(count).iter().map(|&origin| Origin { shifted: true, ..origin }).chain([COMPUTED]).collect();
            }
            Op::Binary(Binary::And | Binary::Or | Binary::Xor, a, b) => {
                return bits(a).chain(bits(b)).chain([COMPUTED]).collect();
            }
            Op::Call(callee, _) => {
                let args: Vec<_> = operands.iter().map(|&given| of(given)).collect();
                let first = operands.first().and_then(|&given| body.code[given].op.bits());
                return self
                    .use_library(func, callee, first, &args)
                    .unwrap_or_else(|| self.replay(func, callee, &args));
            }
            Op::Return(result) => self.summaries[func.index()].result.extend(result.some().into_iter().flat_map(of)),
            _ => return only(Source::Computed),
        }
        Origins::default()
    }

    /// The origins of a call that reads or writes the library's cells. `first` is its first argument, if that is constant.
    fn use_library(&mut self, func: FuncId, callee: FuncId, first: Option<u64>, args: &[&Origins]) -> Option<Origins> {
        let Func { library: true, name, .. } = self.checker.written().funcs[callee] else { return None };
        let registers = || {
            let numbers = (0..REGISTERS).filter(|&number| first.is_none_or(|first| first == u64::from(number)));
            numbers.flat_map(|number| only(Source::Cell(Cell::Register(number)))).collect()
        };
        let (map, computed) = (|| only(Source::Cell(Cell::TileMap)), only(Source::Computed));
        match (self.checker.pool.text(name).as_str(), args) {
            ("reg", _) => return Some(registers()),
            ("Map.tile", _) => return Some(map()),
            ("set_reg", [_, given]) if first.is_some() => self.join(func, given, Sink::Store, &registers()),
            // Any register may get it, and so none is sure to hold only such numbers.
            ("set_reg", [_, given]) => self.join(func, &(*given | &computed), Sink::Store, &registers()),
            ("Map.set" | "Map.rect", [.., given]) => self.join(func, given, Sink::Store, &map()),
            ("Map.row", _) => self.join(func, &computed, Sink::Store, &map()),
            _ => return None,
        }
        Some(Origins::default())
    }

    fn join(&mut self, func: FuncId, from: &Origins, sink: Sink, to: &Origins) {
        let is_param = |source| matches!(source, Source::Param(_));
        let tells = |from: Source, to: Source| match (sink, to) {
            (_, Source::Computed) | (Sink::Compare, Source::Cell(_)) => false,
            (Sink::Store | Sink::Index(_), Source::Named(_)) => false,
            _ => sink == Sink::Store || from != Source::Computed,
        };
        for to in to.iter().filter(|to| !to.shifted).map(|to| to.source) {
            for &from in from.iter().filter(|from| tells(from.source, to)) {
                match is_param(from.source) || is_param(to) {
                    true => self.summaries[func.index()].edges.insert((from, sink, to)),
                    false => self.edges.insert((from, sink, to)),
                };
            }
        }
    }

    fn replay(&mut self, caller: FuncId, callee: FuncId, args: &[&Origins]) -> Origins {
        self.callers[callee.index()].insert(caller);
        let given = |origin: Origin| match origin.source {
            Source::Param(param) => {
                let shift = |arg: &Origin| Origin { shifted: arg.shifted || origin.shifted, ..*arg };
                args[param as usize].iter().map(shift).collect()
            }
            _ => Origins::from_iter([origin]),
        };
        for (from, sink, to) in self.summaries[callee.index()].edges.clone() {
            self.join(caller, &given(from), sink, &given(Origin { source: to, shifted: false }));
        }
        self.summaries[callee.index()].result.iter().flat_map(|&origin| given(origin)).collect()
    }

    /// What is stored flows forwards along the edges, and what a number is used as flows backwards.
    fn solve(&self) -> FxHashMap<Cell, Meaning> {
        let declared = |cell| match cell {
            Cell::Field(field) => self.checker.types.numbered.get(&field).copied(),
            _ => None,
        };
        let (mut stored, mut used) = (FxHashMap::<Cell, Meaning>::default(), FxHashMap::<Cell, BTreeSet<_>>::default());
        for (&field, &numbering) in &self.checker.types.numbered {
            stored.entry(Cell::Field(field)).or_default().numberings.insert(numbering);
            used.entry(Cell::Field(field)).or_default().insert(numbering);
        }
        let size = |all: &Meaning| all.numberings.len() + all.masks.len() + all.indexes.len() + usize::from(all.mixed);
        let mut grew = true;
        while std::mem::take(&mut grew) {
            for &(Origin { source, shifted }, sink, to) in &self.edges {
                let uses = match (sink, to) {
                    (Sink::Compare, Source::Named(numbering)) => BTreeSet::from([numbering]),
                    (Sink::Index(_), Source::Cell(list)) => self.registry_in(list).into_iter().collect(),
                    (Sink::Store, Source::Cell(cell)) => used.get(&cell).cloned().unwrap_or_default(),
                    _ => BTreeSet::new(),
                };
                let mut from = Meaning { mixed: source == Source::Computed, ..Meaning::default() };
                match source {
                    Source::Named(numbering) => _ = from.numberings.insert(numbering),
                    Source::Cell(cell) => {
                        from = stored.get(&cell).cloned().unwrap_or_default();
                        let known = used.entry(cell).or_default();
                        if !shifted && declared(cell).is_none() {
                            uses.into_iter().for_each(|numbering| grew |= known.insert(numbering));
                        }
                        if shifted || sink != Sink::Store {
                            from.numberings.extend(&*known);
                        }
                    }
                    _ => {}
                }
                let Source::Cell(cell) = to else { continue };
                let meaning = stored.entry(cell).or_default();
                let before = size(meaning);
                match sink {
                    Sink::Index(depth) if !shifted => {
                        meaning.indexes.extend(from.numberings.iter().map(|&by| (depth, by)))
                    }
                    Sink::Store if declared(cell).is_some() => {}
                    Sink::Store if shifted => meaning.masks.extend(from.numberings),
                    Sink::Store => {
                        meaning.numberings.extend(from.numberings);
                        meaning.masks.extend(from.masks);
                        meaning.indexes.extend(from.indexes);
                        meaning.mixed |= from.mixed;
                    }
                    _ => {}
                }
                grew |= size(meaning) > before;
            }
        }
        used.into_iter().for_each(|(cell, uses)| stored.entry(cell).or_default().numberings.extend(uses));
        stored
    }
}
