//! Slices.

use fence_abi::SiteKind;
use fence_schema::ast::*;

use super::Writer;
use super::memory::Class;
use super::sites::Placed;
use crate::layout::{FIRST_ELEMENTS, SLICE_BLOCK};
use crate::lower::Operation;
use crate::operand::{Operand, Ty, Typed, put};
use crate::program::home;

/// A literal with more constants than this is copied from a table.
const MOST_STORES: usize = 16;

impl<'a> Writer<'a> {
    pub(super) fn element_of(&self, list: TypeId) -> TypeId {
        self.ast.element(list).unwrap_or(TypeId::BYTE)
    }

    pub(super) fn element_size(&self, list: Value) -> (Ty, Operand<'a>) {
        (Ty::I64, Operand::Int(self.program.layout.stored(self.element_of(self.body.type_of(list))).bytes().into()))
    }

    pub(super) fn list(&mut self, ty: TypeId, items: &[Value]) -> Operand<'a> {
        let (element, len) = (self.element_of(ty), items.len() as u32);
        // On the heap a literal has no room to spare, and an empty one takes its first room at its first push.
        let is_viewed = self.program.survey.types[ty].viewed;
        let capacity = if is_viewed && len > 0 { len } else { len.max(FIRST_ELEMENTS) };
        let bytes = u64::from(SLICE_BLOCK) + self.program.layout.room(element, capacity);
        let Placed { home, loan } = self.place(0, (len <= FIRST_ELEMENTS).then_some(SLICE_BLOCK.into()));
        let (room, descriptor) = (self.room(0), self.type_descriptor(ty));
        let [site, at] = self.blame(descriptor, SiteKind::New);
        let counts = [len, capacity, if is_viewed { capacity } else { self.program.layout.lent_capacity(element) }];
        let [len, capacity, lent] = counts.map(|count| (Ty::I32, Operand::Int(count.into())));
        let bytes = (Ty::I64, Operand::Int(bytes as i64));
        let args = [(Ty::I32, home), (Ty::Ptr, loan), (Ty::Ptr, room), bytes, len, capacity, lent, site, at];
        let list = self.operate(Operation::List, Ty::Ptr, &args);
        self.list_homes.insert(list, home);
        if !items.is_empty() {
            self.fill(list, ty, items);
        }
        self.fresh(list)
    }

    fn fill(&mut self, list: Operand<'a>, ty: TypeId, items: &[Value]) {
        let (element, data) = (self.element_of(ty), self.operate(Operation::Data, Ty::Ptr, &[(Ty::Ptr, list)]));
        let stored = self.program.layout.stored(element);
        if items.len() > MOST_STORES && items.iter().all(|&item| self.values[item].is_constant()) {
            let cut = |&item: &Value| match (stored, self.values[item]) {
                (Ty::I8, Operand::Int(number)) => (stored, Operand::Int((number as i8).into())),
                constant => constant,
            };
            let (constants, table): (Vec<_>, _) = (items.iter().map(cut).collect(), self.private());
            put!(
                self.data,
                "{table} = private unnamed_addr constant [{} x {stored}] [{}]\n",
                items.len(),
                Typed(&constants)
            );
            let bytes = items.len() * stored.bytes() as usize;
            return act!(self, "call void @llvm.memcpy.p0.p0.i64(ptr {data}, ptr {table}, i64 {bytes}, i1 false)");
        }
        let class = self.element_class(ty, element);
        for (index, &item) in (0..).zip(items) {
            let address = self.offset(data, index * stored.bytes());
            self.store(element, address, self.values[item], class);
        }
    }

    pub(super) fn zeros(&mut self, ty: TypeId, count: Value) -> Operand<'a> {
        let (home, descriptor) = (self.place(0, None).home, self.type_descriptor(ty));
        let ([site, at], [origin, line]) = (self.blame(descriptor, SiteKind::New), self.here());
        let list =
            self.operate(Operation::Zeros, Ty::Ptr, &[(Ty::I32, home), site, at, self.typed(count), origin, line]);
        self.fresh(list)
    }

    pub(super) fn view(&mut self, list: Value, start: Value, count: Value) -> Operand<'a> {
        let (whole, descriptor) = (self.not_null(list), self.type_descriptor(self.body.type_of(list)));
        let (view, [origin, line]) = (self.allocate(descriptor, SLICE_BLOCK), self.here());
        let args = [
            (Ty::Ptr, view),
            (Ty::Ptr, whole),
            self.wide(start),
            self.wide(count),
            self.element_size(list),
            origin,
            line,
        ];
        self.operate(Operation::View, Ty::Void, &args);
        view
    }

    pub(super) fn len(&mut self, of: Value) -> Operand<'a> {
        if self.body.type_of(of) == TypeId::STRING {
            return self.text_len(of);
        }
        let list = self.not_null(of);
        self.operate(Operation::Len, Ty::I32, &[(Ty::Ptr, list)])
    }

    /// The address of an element of a slice, or of a byte of raw memory.
    fn element(&mut self, of: Value, index: Value) -> (Operand<'a>, Class) {
        let (ty, base, given, index) = (self.body.type_of(of), self.not_null(of), self.typed(index), self.wide(index));
        let Some(element) = self.ast.element(ty) else {
            return (value!(self, "getelementptr i8, ptr {base}, i64 {}", index.1), Class(None));
        };
        let [origin, line] = self.here();
        // A negative index is out of range either way, and this widening costs no instruction.
        let unsigned = match given {
            (Ty::I32, int) if self.program.optimises() && !int.is_constant() => {
                (Ty::I64, value!(self, "zext i32 {int} to i64"))
            }
            _ => index,
        };
        let args = [(Ty::Ptr, base), unsigned, index, self.element_size(of), origin, line];
        let address = self.operate(Operation::Element, Ty::Ptr, &args);
        (address, self.element_class(ty, element))
    }

    pub(super) fn index(&mut self, of: Value, index: Value) -> Operand<'a> {
        let ty = self.body.type_of(of);
        if ty == TypeId::STRING {
            return self.text_byte(of, index);
        }
        let (element, (address, class)) = (self.element_of(ty), self.element(of, index));
        if !self.program.survey.types[ty].loose {
            self.prefetch_chains(of, index, element);
            return self.load(element, address, class);
        }
        let pointer = self.load(TypeId::POINTER, address, class);
        self.check_type(pointer, element, self.program.survey.types[element].raw);
        pointer
    }

    pub(super) fn set_index(&mut self, of: Value, index: Value, value: Value) {
        let (address, class) = self.element(of, index);
        self.store_element(of, address, value, class);
    }

    pub(super) fn push(&mut self, list: Value, item: Value) {
        let (ty, reference) = (self.body.type_of(list), self.not_null(list));
        let descriptor = self.type_descriptor(ty);
        let [site, at] = self.blame(descriptor, SiteKind::Grow);
        let home = self.home_of(list);
        let grow = if self.program.survey.types[ty].viewed { "@fence_list_move" } else { "@fence_list_grow" };
        let grow = (Ty::Ptr, Operand::Symbol(grow, 0));
        let address = self.operate(
            Operation::Push,
            Ty::Ptr,
            &[home, (Ty::Ptr, reference), self.element_size(list), grow, site, at],
        );
        let class = self.element_class(ty, self.element_of(ty));
        self.store_element(list, address, item, class);
    }

    /// Where a slice lives, if it was made here. Any other may be on the heap.
    pub(super) fn home_of(&self, list: Value) -> (Ty, Operand<'a>) {
        (Ty::I32, self.list_homes.get(&self.values[list]).copied().unwrap_or(Operand::Int(home::HEAP)))
    }

    fn store_element(&mut self, list: Value, address: Operand<'a>, value: Value, class: Class) {
        self.store(self.element_of(self.body.type_of(list)), address, self.values[value], class);
        if self.is_watched(list, value) {
            self.operate(Operation::ListBarrier, Ty::Void, &[self.home_of(list), self.typed(list), (Ty::Ptr, address)]);
        }
    }

    pub(super) fn truncate(&mut self, list: Value, len: Value) {
        let holds_references = self.ast.is_reference(self.element_of(self.body.type_of(list)));
        let cleared = if holds_references { self.element_size(list) } else { (Ty::I64, Operand::Int(0)) };
        let (reference, given) = (self.not_null(list), self.values[len]);
        if holds_references && self.program.watches_drops() {
            act!(self, "call void @fence_list_dropping(ptr {reference}, i32 {given})");
        }
        let (len, [origin, line]) = (self.wide(len), self.here());
        self.operate(Operation::Truncate, Ty::Void, &[(Ty::Ptr, reference), len, cleared, origin, line]);
    }
}
