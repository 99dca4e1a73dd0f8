//! Records and enums: their shapes and fields, and making and reading their values.
//!
//! A shape gets its id when its type is first named, and its fields later, so types may refer to each other freely.

use fence_schema::ast::*;
use fence_schema::table::{Id, Run};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::formulas::{Formula, Purpose};
use super::generics::Setting;
use super::names::{Def, Space};
use super::types::{self, TypeList};
use super::{Checker, ERROR, Operand};
use crate::syntax::{self, Arg, Decl, DeclKind, ExprId, FieldDecl, List, Name, RecordKind, Sym, Variant, sym};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RecordId(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EnumId(u32);

#[derive(Default)]
pub struct Records<'s> {
    /// With the type of each one that is not generic, once it has been named.
    declared: Vec<(&'s Decl, &'s syntax::Record, TypeId)>,
    by_span: FxHashMap<(Span, Sym), RecordId>,
    instances: FxHashMap<(RecordId, TypeList), TypeId>,
    enums: Vec<Enumeration<'s>>,
    variants: FxHashMap<(EnumId, Sym), u32>,
    /// One for each shape.
    layouts: Vec<Layout>,
    waiting: Vec<ShapeId>,
    members: Vec<Member>,
    by_name: FxHashMap<(ShapeId, Sym), u32>,
}

#[derive(Clone, Copy)]
pub struct Enumeration<'s> {
    pub name: Name,
    pub variants: &'s [Variant],
    pub tagged: bool,
    exported: bool,
    ty: TypeId,
}

pub enum Source {
    Record(RecordId, TypeList, Setting),
    Variant(EnumId, usize),
    Closure,
}

struct Layout {
    source: Source,
    /// None until it is laid out.
    members: Option<Run>,
}

/// A field as it is declared, whether stored or `@Computed`.
#[derive(Clone, Copy)]
pub struct Member {
    pub name: Name,
    pub slot: TypeId,
    /// None if it is `@Computed`.
    pub field: FieldId,
    pub decl: FieldDecl,
    pub(super) shape: ShapeId,
    pub(super) enumeration: Option<EnumId>,
}

impl<'s> Checker<'s> {
    pub(super) fn declare_record(&mut self, decl: &'s Decl, record: &'s syntax::Record) {
        let (id, tree) = (RecordId(self.records.declared.len() as u32), self.tree);
        self.records.declared.push((decl, record, TypeId::NONE));
        self.records.by_span.insert((record.name.span, record.name.sym), id);
        self.declare_type(record.name, Def::Record(id), decl.exported);
        self.check_distinct(tree[record.type_params].iter().copied());
        self.check_distinct(tree[record.fields].iter().map(|field| field.name));
    }

    pub(super) fn declare_enum(&mut self, decl: &Decl, name: Name, variants: List<Variant>) {
        let (id, variants) = (EnumId(self.records.enums.len() as u32), &self.tree[variants]);
        let (tagged, exported) = (variants.iter().any(|variant| !variant.payloads.is_empty()), decl.exported);
        self.records.enums.push(Enumeration { name, variants, tagged, exported, ty: TypeId::NONE });
        if self.declare_type(name, Def::Enum(id), exported) {
            self.enter(Space::Value, name.sym, self.item(Def::Enum(id), name, exported));
        }
        self.check_distinct(variants.iter().map(|variant| variant.name));
        for (index, variant) in (0..).zip(variants) {
            self.records.variants.entry((id, variant.name.sym)).or_insert(index);
            if tagged {
                self.enter(
                    Space::Variant,
                    variant.name.sym,
                    self.item(Def::Variant(id, index), variant.name, exported),
                );
            }
        }
    }

    fn declare_type(&mut self, name: Name, def: Def, exported: bool) -> bool {
        if types::basic(name.sym).is_some() {
            self.refuse(
                name.span,
                format!("`{}` is a built-in type", self.text(name.sym)),
                "give this one another name",
            );
        }
        self.enter(Space::Type, name.sym, self.item(def, name, exported))
    }

    pub(super) fn is_generic_record(&self, def: Def) -> bool {
        matches!(def, Def::Record(id) if !self.records.declared[id.0 as usize].1.type_params.is_empty())
    }

    pub(super) fn ask_for_user_types(&mut self) {
        for decl in &self.src.decls {
            if let DeclKind::Record(record) = &decl.kind
                && record.type_params.is_empty()
            {
                self.declared_record(record);
            }
        }
        for id in (0..self.records.enums.len() as u32).map(EnumId) {
            if !self.in_prelude(self.enumeration(id).name.span) {
                self.enum_type(id);
            }
        }
    }

    /// The shape of a declaration that is not generic.
    pub fn declared_record(&mut self, record: &syntax::Record) -> ShapeId {
        let ty = self.record_type(self.records.by_span[&(record.name.span, record.name.sym)], &[], record.name.span);
        self.shape_of(ty).unwrap_or_default()
    }

    /// The record that a name means, if that is one and is not generic.
    pub fn record_named(&mut self, name: Name) -> Option<(ShapeId, &'s syntax::Record)> {
        let item = self.peek(Space::Type, name).filter(|item| !self.is_generic_record(item.def))?;
        let Def::Record(id) = self.reach(name, item) else { return None };
        let ty = self.record_type(id, &[], name.span);
        Some((self.shape_of(ty)?, self.records.declared[id.0 as usize].1))
    }

    pub fn record_decl(&self, shape: ShapeId) -> Option<(&'s Decl, &'s syntax::Record)> {
        let (decl, record, _) = self.records.declared[self.record_instance(shape).0?.0 as usize];
        Some((decl, record))
    }

    pub(super) fn record_instance(&self, shape: ShapeId) -> (Option<RecordId>, &[TypeId]) {
        match self.records.layouts.get(shape.index()).map(|layout| &layout.source) {
            Some(Source::Record(record, types, _)) => (Some(*record), types),
            _ => (None, &[]),
        }
    }

    pub fn states(&self) -> Vec<ShapeId> {
        self.program.shapes.iter().filter(|(_, shape)| shape.kind == ShapeKind::State).map(|(id, _)| id).collect()
    }

    pub(super) fn shape_of(&self, ty: TypeId) -> Option<ShapeId> {
        match self.kind(ty) {
            Type::Record(shape) | Type::Value(shape) => Some(shape),
            _ => None,
        }
    }

    pub(super) fn record_type(&mut self, id: RecordId, args: &[TypeId], span: Span) -> TypeId {
        let (decl, record, plain) = self.records.declared[id.0 as usize];
        let takes = self.tree[record.type_params].len();
        if takes != args.len() {
            return self.wrong_type_arguments(Name { span, ..record.name }, takes, args.len());
        }
        if let Some(ty) = plain.some().or_else(|| self.records.instances.get(&(id, args.into())).copied()) {
            return ty;
        }
        let setting = if args.contains(&ERROR) && !self.on_trial {
            None
        } else {
            self.instantiate(record.type_params, args, span)
        };
        let Some(setting) = setting else { return ERROR };
        let shape = ShapeId::new(self.program.shapes.len());
        let (ty, kind) = match record.kind {
            RecordKind::State => (Type::Record(shape), ShapeKind::State),
            _ if self.library_attr(decl, sym::VALUE) => (Type::Value(shape), ShapeKind::Value),
            _ => (Type::Record(shape), ShapeKind::Record),
        };
        let (ty, text, span) = (self.add_type(ty, args), self.text(record.name.sym), record.name.span);
        let name = self.new_name(&self.instance_name(text, args, false));
        let symbol = self.new_symbol(&self.qualified(&self.instance_name(text, args, true), span, decl.exported));
        let source = Source::Record(id, args.into(), setting);
        self.add_shape(Shape { name, symbol, ty, fields: Run::EMPTY, kind, span }, source);
        if args.is_empty() {
            self.records.declared[id.0 as usize].2 = ty;
        } else {
            self.records.instances.insert((id, args.into()), ty);
        }
        ty
    }

    pub(super) fn add_shape(&mut self, shape: Shape, source: Source) -> ShapeId {
        let id = ShapeId::new(self.program.shapes.len());
        // Shapes that were pushed from outside this file have no declaration.
        self.records.layouts.resize_with(id.index(), || Layout { source: Source::Closure, members: None });
        self.records.layouts.push(Layout { source, members: None });
        self.records.waiting.push(id);
        self.program.shapes.push(shape)
    }

    pub(super) fn enumeration(&self, id: EnumId) -> Enumeration<'s> {
        self.records.enums[id.0 as usize]
    }

    pub(super) fn plain_user_enums(&self) -> impl Iterator<Item = EnumId> {
        let wanted = |own: &Enumeration| !own.tagged && !self.in_prelude(own.name.span);
        (0..).zip(&self.records.enums).filter(move |(_, own)| wanted(own)).map(|(id, _)| EnumId(id))
    }

    pub(super) fn variant_index(&self, id: EnumId, name: Sym) -> Option<u32> {
        self.records.variants.get(&(id, name)).copied()
    }

    /// The name of a plain enum that has this variant.
    pub(super) fn plain_enum_with(&self, variant: Sym) -> Option<&'s str> {
        let mut ids = (0..self.records.enums.len() as u32).rev().map(EnumId);
        ids.find(|&id| self.variant_index(id, variant).is_some()).map(|id| self.text(self.enumeration(id).name.sym))
    }

    /// The tagged enum that a type is.
    pub(super) fn tagged_enum(&self, ty: TypeId) -> Option<EnumId> {
        let Type::Enum { variants, .. } = self.kind(ty) else { return None };
        match self.records.layouts[variants.range().start].source {
            Source::Variant(id, _) => Some(id),
            _ => None,
        }
    }

    pub(super) fn enum_type(&mut self, id: EnumId) -> TypeId {
        let Enumeration { name, variants, tagged, exported, ty } = self.enumeration(id);
        if !tagged || ty != TypeId::NONE {
            return if tagged { ty } else { TypeId::INT };
        }
        let run = Run::new(self.program.shapes.len(), variants.len());
        let (prefix, name) = (self.qualified(self.text(name.sym), name.span, exported), self.name_of(name.sym));
        let ty = self.add_type(Type::Enum { name, variants: run }, &[]);
        self.records.enums[id.0 as usize].ty = ty;
        for (index, Variant { name, .. }) in variants.iter().enumerate() {
            let symbol = self.new_symbol(&format!("{prefix}.{}", self.text(name.sym)));
            let (name, span, kind) = (self.name_of(name.sym), name.span, ShapeKind::Variant);
            self.add_shape(Shape { name, symbol, ty, fields: Run::EMPTY, kind, span }, Source::Variant(id, index));
        }
        ty
    }

    /// A variant's shape and payload fields.
    pub(super) fn variant_shape(&mut self, id: EnumId, index: u32) -> (ShapeId, Run) {
        let ty = self.enum_type(id);
        let Type::Enum { variants, .. } = self.kind(ty) else { return Default::default() };
        let shape = ShapeId::new(variants.range().start + index as usize);
        self.lay_out(shape);
        (shape, self.program.shapes[shape].fields)
    }

    pub(super) fn unused_generic_records(&self) -> Vec<(RecordId, &'s syntax::Record)> {
        let used: rustc_hash::FxHashSet<_> = self.records.instances.keys().map(|&(id, _)| id).collect();
        let all = (0..).map(RecordId).zip(self.records.declared.iter().map(|&(_, record, _)| record));
        all.filter(|(id, record)| {
            !record.type_params.is_empty() && !used.contains(id) && !self.in_prelude(record.name.span)
        })
        .collect()
    }

    pub(super) fn lay_out_next(&mut self) -> bool {
        self.records.waiting.pop().map(|shape| self.check_record(shape)).is_some()
    }

    /// Lays out a shape, and checks its defaults if they are the user's.
    pub(super) fn check_record(&mut self, shape: ShapeId) {
        let members = self.lay_out(shape);
        if !self.in_prelude(self.program.shapes[shape].span) {
            for index in members.range() {
                let member = self.records.members[index];
                self.member_formula(member).into_iter().chain(self.cap_formula(member)).for_each(|formula| {
                    self.check_formula(formula);
                });
            }
        }
    }

    fn lay_out(&mut self, shape: ShapeId) -> Run {
        let Some(layout) = self.records.layouts.get(shape.index()) else { return Run::EMPTY };
        let members = match layout.source {
            _ if layout.members.is_some() => return layout.members.unwrap_or_default(),
            Source::Record(id, _, setting) => self.in_setting(setting, |checker| checker.lay_out_record(shape, id)),
            Source::Variant(id, index) => {
                self.in_setting(Setting::default(), |checker| checker.lay_out_variant(shape, id, index));
                Run::EMPTY
            }
            Source::Closure => Run::EMPTY,
        };
        self.records.layouts[shape.index()].members = Some(members);
        members
    }

    fn lay_out_record(&mut self, shape: ShapeId, id: RecordId) -> Run {
        let (tree, first_field, first) = (self.tree, self.program.fields.len(), self.records.members.len());
        for &decl in &tree[self.records.declared[id.0 as usize].1.fields] {
            let (name, slot) = (decl.name, self.resolve_type(decl.ty));
            let mut field = FieldId::NONE;
            if tree.attr(decl.attrs, sym::COMPUTED).is_none() {
                let frame = name.sym == sym::TICK || tree.attr(decl.attrs, sym::FRAME).is_some();
                let (owns, span, name) = (self.handle_kind(decl.attrs, sym::OWNS), name.span, self.name_of(name.sym));
                field = self.program.fields.push(Field { name, shape, ty: slot, owns, frame, span });
                self.note_declared_numbering(field, decl.ty, decl.attrs);
            } else if decl.default.is_none() {
                self.refuse(name.span, "a `@Computed` field needs an expression", "add `= ..` after its type");
            }
            self.records.by_name.entry((shape, name.sym)).or_insert(self.records.members.len() as u32);
            let enumeration = self.enumeration_of(decl.ty, slot);
            self.records.members.push(Member { name, slot, field, decl, shape, enumeration });
        }
        self.program.shapes[shape].fields = Run::new(first_field, self.program.fields.len() - first_field);
        Run::new(first, self.records.members.len() - first)
    }

    fn lay_out_variant(&mut self, shape: ShapeId, id: EnumId, index: usize) {
        let (tree, first) = (self.tree, self.program.fields.len());
        let payloads = &tree[self.enumeration(id).variants[index].payloads];
        for (position, &payload) in payloads.iter().enumerate() {
            let (ty, name) = (self.resolve_type(payload), self.new_name(&position.to_string()));
            let field = self.program.fields.push(Field {
                name,
                shape,
                ty,
                owns: NameId::NONE,
                frame: false,
                span: tree[payload].span,
            });
            self.note_declared_numbering(field, payload, List::EMPTY);
        }
        self.program.shapes[shape].fields = Run::new(first, payloads.len());
    }

    pub fn members(&mut self, shape: ShapeId) -> Vec<Member> {
        let members = self.lay_out(shape);
        self.records.members[members.range()].to_vec()
    }

    /// The index of the member that a name means. If there is none, that is reported.
    fn member_index(&mut self, shape: ShapeId, name: Name) -> Option<usize> {
        let members = self.lay_out(shape);
        let hidden = |member: &Member| {
            !member.decl.attrs.is_empty()
                && self.in_prelude(member.name.span)
                && !self.in_prelude(name.span)
                && self.tree.attr(member.decl.attrs, sym::PRIVATE).is_some()
        };
        let index = self.records.by_name.get(&(shape, name.sym)).map(|&index| index as usize);
        if index.is_some_and(|index| !hidden(&self.records.members[index])) {
            return index;
        }
        let known = self.records.members[members.range()].iter().filter(|member| !hidden(member));
        let help = self.guess(name.sym, known.map(|member| member.name.sym));
        let record = self.type_name(self.program.shapes[shape].ty);
        self.error_with(name.span, format!("`{record}` has no field `{}`", self.text(name.sym)), help);
        None
    }

    pub(super) fn member(&mut self, object: Operand, name: Name) -> Option<Member> {
        let Some(shape) = self.shape_of(object.ty) else {
            let message = format!("{} has no field `{}`", self.a(object.ty), self.text(name.sym));
            let help = matches!(self.text(name.sym), "len" | "length").then(|| "write `len(..)`".into());
            if !object.is_error() {
                self.error_with(name.span, message, help);
            }
            return None;
        };
        self.member_index(shape, name).map(|index| self.records.members[index])
    }

    pub(super) fn read_member(&mut self, object: Value, member: Member, span: Span) -> Operand {
        let operand = match member.field.some() {
            Some(field) => self.make(Op::Field(object, field), member.slot.loaded(), span),
            None => match self.member_formula(member) {
                Some(formula) => self.use_formula(formula, &[object], span),
                None => Operand::error(span),
            },
        };
        Operand { enumeration: member.enumeration, ..operand }
    }

    fn setting_of(&self, shape: ShapeId) -> Setting {
        match self.records.layouts[shape.index()].source {
            Source::Record(_, _, setting) => setting,
            _ => Setting::default(),
        }
    }

    pub(super) fn member_formula(&self, member: Member) -> Option<Formula> {
        let purpose = if member.field == FieldId::NONE { Purpose::Computed(member.shape) } else { Purpose::Default };
        let (name, slot, setting) = (member.name, member.slot, self.setting_of(member.shape));
        member.decl.default.map(|expr| Formula { name, expr, slot, setting, purpose })
    }

    /// The `n` of a field's `@max(n)`.
    pub(super) fn cap_formula(&mut self, member: Member) -> Option<Formula> {
        let attr = self.tree.attr(member.decl.attrs, sym::MAX)?;
        match self.tree[attr.args] {
            [Arg { value: expr, .. }] if self.element(member.slot).is_some() => {
                let setting = self.setting_of(member.shape);
                Some(Formula { name: member.name, expr, slot: TypeId::INT, setting, purpose: Purpose::Default })
            }
            _ if member.slot == ERROR => None,
            _ => {
                self.refuse(
                    attr.name.span,
                    "`@max` takes one number, and goes on a slice",
                    "write `@max(64) items: []T`",
                );
                None
            }
        }
    }

    /// The member that a stored field is.
    pub(super) fn member_of(&mut self, field: FieldId) -> Option<Member> {
        let members = self.lay_out(self.program.fields.get(field)?.shape);
        self.records.members[members.range()].iter().find(|member| member.field == field).copied()
    }

    pub fn default_value(&mut self, member: Member, span: Span) -> Value {
        match self.member_formula(member) {
            Some(formula) => {
                let operand = self.use_formula(formula, &[], span);
                self.value(operand)
            }
            None => self.zero(member.slot, span),
        }
    }

    /// Each stored field in order, with the value that `args` give it. Wrong labels are reported.
    pub fn given_values(&mut self, shape: ShapeId, args: List<Arg>) -> SmallVec<[(Member, Option<ExprId>); 4]> {
        let (tree, members) = (self.tree, self.lay_out(shape).range());
        let mut given: SmallVec<[_; 4]> =
            self.records.members[members.clone()].iter().map(|&member| (member, None)).collect();
        for &Arg { label, value } in &tree[args] {
            let Some(label) = label else {
                self.refuse(tree[value].span, "this value names no field", "write `field: value`");
                continue;
            };
            let Some(index) = self.member_index(shape, label) else {
                self.expr_in(value, ERROR);
                continue;
            };
            let (member, earlier) = &mut given[index - members.start];
            if member.field == FieldId::NONE {
                self.error(label.span, format!("`{}` is `@Computed`, so it cannot be set", self.text(label.sym)));
            } else if earlier.replace(value).is_some() {
                self.error(label.span, format!("the field `{}` is given twice", self.text(label.sym)));
            }
        }
        given.retain(|(member, _)| member.field != FieldId::NONE);
        given
    }

    /// Evaluates a value for each stored field, in order: the one given, else its default, else zero.
    pub fn field_values(&mut self, shape: ShapeId, args: List<Arg>, span: Span) -> SmallVec<[Value; 8]> {
        let evaluate = |checker: &mut Self, (member, given): (Member, _)| match given {
            Some(value) => checker.expr_as(value, member.slot),
            None => checker.default_value(member, span),
        };
        self.given_values(shape, args).into_iter().map(|field| evaluate(self, field)).collect()
    }

    pub(super) fn new_object(&mut self, shape: ShapeId, values: &[Value], span: Span) -> Operand {
        let values = self.operands(values);
        self.make(Op::New(shape, values), self.program.shapes[shape].ty, span)
    }
}
