//! Records and enums: their shapes, fields and members.
//!
//! A shape gets its id when its type is first named, and its fields later, so types may refer to each other freely.

use fence_schema::ast::*;
use fence_schema::table::{Id, Run};
use fence_syntax::{Arg, Decl, DeclKind, List, Name, Record, RecordKind, Sym, Variant, sym};
use rustc_hash::FxHashSet;

use crate::ids::{EnumId, RecordId};
use crate::names::entries::{Def, Enumeration, Space};
use crate::operand::{ERROR, Operand};
use crate::types::parts::{Formula, Layout, Member, Purpose, Setting, ShapeSource};
use crate::types::table::Types;

impl<'s> Types<'s> {
    fn note_member(&self, name: Name, member: &Member) {
        self.names.references.note_typed(name, member.name.span, false, || Some(self.type_name(member.slot)));
    }

    /// Gives the index every record's fields, those of the library's that the program has yet to use among them.
    pub(crate) fn note_fields(&mut self) {
        for &(decl, record) in &self.names.records {
            if decl.exported && record.type_params.is_empty() && self.src.in_prelude(decl.span) {
                self.declared_record(record);
            }
        }
        for shape in Vec::from_iter(self.shapes.ids().filter(|&shape| self.record_decl(shape).is_some())) {
            for Member { name, decl, slot, .. } in self.members(shape) {
                if !self.src.in_prelude(name.span) || self.tree.attr(decl.attrs, sym::PRIVATE).is_none() {
                    let (owner, ty) = (self.type_name(self.shapes[shape].ty), self.type_name(slot));
                    self.names.references.note_field(crate::Field { owner, name, ty });
                }
            }
        }
    }

    pub fn ask_for_user_types(&mut self) {
        for decl in &self.src.decls {
            if let DeclKind::Record(record) = &decl.kind
                && record.type_params.is_empty()
            {
                self.declared_record(record);
            }
        }
        for id in (0..self.names.enums.len() as u32).map(EnumId) {
            if !self.src.in_prelude(self.names.enumeration(id).name.span) {
                self.enum_type(id);
            }
        }
    }

    pub fn unused_generic_records(&self) -> Vec<(RecordId, &'s Record)> {
        let used: FxHashSet<_> = self.record_instances.keys().map(|&(id, _)| id).collect();
        let all = (0..).map(RecordId).zip(self.names.records.iter().map(|&(_, record)| record));
        all.filter(|(id, record)| {
            !record.type_params.is_empty() && !used.contains(id) && self.src.in_project(record.name.span)
        })
        .collect()
    }

    /// The shape of a declaration that is not generic.
    pub fn declared_record(&mut self, record: &Record) -> ShapeId {
        let ty = self.record_type(self.names.by_span[&(record.name.span, record.name.sym)], &[], record.name.span);
        self.shape_of(ty).unwrap_or_default()
    }

    /// The record that a name means, if that is one and is not generic.
    pub fn record_named(&mut self, name: Name) -> Option<(ShapeId, &'s Record)> {
        let item = self.names.peek(Space::Type, name).filter(|item| !self.names.is_generic_record(item.def))?;
        let Def::Record(id) = self.names.reach(name, item) else { return None };
        let ty = self.record_type(id, &[], name.span);
        Some((self.shape_of(ty)?, self.names.records[id.0 as usize].1))
    }

    pub fn record_decl(&self, shape: ShapeId) -> Option<(&'s Decl, &'s Record)> {
        let (decl, record) = self.names.records[self.record_instance(shape).0?.0 as usize];
        Some((decl, record))
    }

    pub fn record_instance(&self, shape: ShapeId) -> (Option<RecordId>, &[TypeId]) {
        match self.layouts.get(shape.index()).map(|layout| &layout.source) {
            Some(ShapeSource::Record(record, types, _)) => (Some(*record), types),
            _ => (None, &[]),
        }
    }

    /// The `T` of a type that is `NAME<T>`, for a generic record that the language knows by its name.
    pub fn argument_of(&self, ty: TypeId, name: Sym) -> Option<TypeId> {
        let shape = self.shape_of(ty)?;
        match (self.record_decl(shape)?.1, self.record_instance(shape).1) {
            (record, &[only]) if record.name.sym == name => Some(only),
            _ => None,
        }
    }

    pub fn states(&self) -> Vec<ShapeId> {
        self.shapes.iter().filter(|(_, shape)| shape.kind == ShapeKind::State).map(|(id, _)| id).collect()
    }

    pub fn record_type(&mut self, id: RecordId, args: &[TypeId], span: Span) -> TypeId {
        let ((decl, record), plain) = (self.names.records[id.0 as usize], self.of_records[id.0 as usize]);
        let takes = self.tree[record.type_params].len();
        if takes != args.len() {
            return self.report.wrong_type_arguments(Name { span, ..record.name }, takes, args.len());
        }
        if let Some(ty) = plain.some().or_else(|| self.record_instances.get(&(id, args.into())).copied()) {
            return ty;
        }
        let setting = if args.contains(&ERROR) && !self.on_trial {
            None
        } else {
            self.instantiate(record.type_params, args, span)
        };
        let Some(setting) = setting else { return ERROR };
        let shape = ShapeId::new(self.shapes.len());
        let (ty, kind) = match record.kind {
            RecordKind::State => (Type::Record(shape), ShapeKind::State),
            _ if self.names.library_attr(decl, sym::VALUE) => (Type::Value(shape), ShapeKind::Value),
            _ => (Type::Record(shape), ShapeKind::Record),
        };
        let (ty, text, span) = (self.add_type(ty, args), self.src.text(record.name.sym), record.name.span);
        let name = self.pool.new_name(&self.instance_name(text, args, false));
        let symbol =
            self.pool.new_symbol(&self.src.qualified(&self.instance_name(text, args, true), span, decl.exported));
        let source = ShapeSource::Record(id, args.into(), setting);
        self.add_shape(Shape { name, symbol, ty, fields: Run::EMPTY, kind, span }, source);
        if args.is_empty() {
            self.of_records[id.0 as usize] = ty;
        } else {
            self.record_instances.insert((id, args.into()), ty);
        }
        ty
    }

    pub fn add_shape(&mut self, shape: Shape, source: ShapeSource) -> ShapeId {
        let id = ShapeId::new(self.shapes.len());
        self.layouts.push(Layout { source, members: None });
        self.waiting.push(id);
        self.shapes.push(shape)
    }

    /// The tagged enum that a type is.
    pub fn tagged_enum(&self, ty: TypeId) -> Option<EnumId> {
        let Type::Enum { variants, .. } = self.kind(ty) else { return None };
        match self.layouts[variants.range().start].source {
            ShapeSource::Variant(id, _) => Some(id),
            _ => None,
        }
    }

    pub fn enum_type(&mut self, id: EnumId) -> TypeId {
        let (Enumeration { name, variants, tagged, exported }, ty) =
            (self.names.enumeration(id), self.of_enums[id.0 as usize]);
        if !tagged || ty != TypeId::NONE {
            return if tagged { ty } else { TypeId::INT };
        }
        let run = Run::new(self.shapes.len(), variants.len());
        let (prefix, name) =
            (self.src.qualified(self.src.text(name.sym), name.span, exported), self.pool.name_of(name.sym));
        let ty = self.add_type(Type::Enum { name, variants: run }, &[]);
        self.of_enums[id.0 as usize] = ty;
        for (index, Variant { name, .. }) in variants.iter().enumerate() {
            let symbol = self.pool.new_symbol(&format!("{prefix}.{}", self.src.text(name.sym)));
            let (name, span, kind) = (self.pool.name_of(name.sym), name.span, ShapeKind::Variant);
            self.add_shape(Shape { name, symbol, ty, fields: Run::EMPTY, kind, span }, ShapeSource::Variant(id, index));
        }
        ty
    }

    /// A variant's shape and payload fields.
    pub fn variant_shape(&mut self, id: EnumId, index: u32) -> (ShapeId, Run) {
        let ty = self.enum_type(id);
        let Type::Enum { variants, .. } = self.kind(ty) else { return Default::default() };
        let shape = ShapeId::new(variants.range().start + index as usize);
        self.lay_out(shape);
        (shape, self.shapes[shape].fields)
    }

    pub fn lay_out(&mut self, shape: ShapeId) -> Run {
        let Some(layout) = self.layouts.get(shape.index()) else { return Run::EMPTY };
        let members = match layout.source {
            _ if layout.members.is_some() => return layout.members.unwrap_or_default(),
            ShapeSource::Record(id, _, setting) => self.in_setting(setting, |types| types.lay_out_record(shape, id)),
            ShapeSource::Variant(id, index) => {
                self.in_setting(Setting::default(), |types| types.lay_out_variant(shape, id, index));
                Run::EMPTY
            }
            ShapeSource::Closure => Run::EMPTY,
        };
        self.layouts[shape.index()].members = Some(members);
        members
    }

    fn lay_out_record(&mut self, shape: ShapeId, id: RecordId) -> Run {
        let (tree, first_field, first) = (self.tree, self.fields.len(), self.members.len());
        for &decl in &tree[self.names.records[id.0 as usize].1.fields] {
            let (name, slot) = (decl.name, self.resolve_type(decl.ty));
            let mut field = FieldId::NONE;
            if tree.attr(decl.attrs, sym::COMPUTED).is_none() {
                let frame = name.sym == sym::TICK || tree.attr(decl.attrs, sym::FRAME).is_some();
                let (owns, span, name) =
                    (self.handle_kind(decl.attrs, sym::OWNS), name.span, self.pool.name_of(name.sym));
                field = self.fields.push(Field { name, shape, ty: slot, owns, frame, span });
                self.note_declared_numbering(field, decl.ty, decl.attrs);
            } else if decl.default.is_none() {
                self.report.refuse(name.span, "a `@Computed` field needs an expression", "add `= ..` after its type");
            }
            self.by_name.entry((shape, name.sym)).or_insert(self.members.len() as u32);
            let enumeration = self.names.enumeration_of(decl.ty, slot);
            let member = Member { name, slot, field, decl, shape, enumeration };
            self.note_member(name, &member);
            self.members.push(member);
        }
        self.shapes[shape].fields = Run::new(first_field, self.fields.len() - first_field);
        Run::new(first, self.members.len() - first)
    }

    fn lay_out_variant(&mut self, shape: ShapeId, id: EnumId, index: usize) {
        let (tree, first) = (self.tree, self.fields.len());
        let payloads = &tree[self.names.enumeration(id).variants[index].payloads];
        for (position, &payload) in payloads.iter().enumerate() {
            let (ty, name) = (self.resolve_type(payload), self.pool.new_name(&position.to_string()));
            let field =
                self.fields.push(Field { name, shape, ty, owns: NameId::NONE, frame: false, span: tree[payload].span });
            self.note_declared_numbering(field, payload, List::EMPTY);
        }
        self.shapes[shape].fields = Run::new(first, payloads.len());
    }

    pub fn members(&mut self, shape: ShapeId) -> Vec<Member> {
        let members = self.lay_out(shape);
        self.members[members.range()].to_vec()
    }

    pub fn stored_members(&mut self, shape: ShapeId) -> Vec<Member> {
        self.members(shape).into_iter().filter(|member| member.field != FieldId::NONE).collect()
    }

    /// The index of the member that a name means. If there is none, that is reported.
    pub fn member_index(&mut self, shape: ShapeId, name: Name) -> Option<usize> {
        let members = self.lay_out(shape);
        let hidden = |member: &Member| {
            !member.decl.attrs.is_empty()
                && self.src.in_prelude(member.name.span)
                && !self.src.in_prelude(name.span)
                && self.tree.attr(member.decl.attrs, sym::PRIVATE).is_some()
        };
        let index = self.by_name.get(&(shape, name.sym)).map(|&index| index as usize);
        if let Some(member) = index.map(|index| &self.members[index]).filter(|member| !hidden(member)) {
            self.note_member(name, member);
            return index;
        }
        let known = self.members[members.range()].iter().filter(|member| !hidden(member));
        let help = self.report.guess(name.sym, known.map(|member| self.src.text(member.name.sym)));
        let record = self.type_name(self.shapes[shape].ty);
        self.report.error_with(name.span, format!("`{record}` has no field `{}`", self.src.text(name.sym)), help);
        None
    }

    pub fn member(&mut self, object: Operand, name: Name) -> Option<Member> {
        let Some(shape) = self.shape_of(object.ty) else {
            let message = format!("{} has no field `{}`", self.a(object.ty), self.src.text(name.sym));
            let help = matches!(self.src.text(name.sym), "len" | "length").then(|| "write `len(..)`".into());
            if !object.is_error() {
                self.report.error_with(name.span, message, help);
            }
            return None;
        };
        self.member_index(shape, name).map(|index| self.members[index])
    }

    fn setting_of(&self, shape: ShapeId) -> Setting {
        match self.layouts[shape.index()].source {
            ShapeSource::Record(_, _, setting) => setting,
            _ => Setting::default(),
        }
    }

    pub fn member_formula(&self, member: Member) -> Option<Formula> {
        let purpose = if member.field == FieldId::NONE { Purpose::Computed(member.shape) } else { Purpose::Default };
        let (name, slot, setting) = (member.name, member.slot, self.setting_of(member.shape));
        member.decl.default.map(|expr| Formula { name, expr, slot, setting, purpose })
    }

    /// The `n` of a field's `@max(n)`.
    pub fn cap_formula(&mut self, member: Member) -> Option<Formula> {
        let attr = self.tree.attr(member.decl.attrs, sym::MAX)?;
        match self.tree[attr.args] {
            [Arg { value: expr, .. }] if self.element(member.slot).is_some() => {
                let setting = self.setting_of(member.shape);
                Some(Formula { name: member.name, expr, slot: TypeId::INT, setting, purpose: Purpose::Default })
            }
            _ if member.slot == ERROR => None,
            _ => {
                self.report.refuse(
                    attr.name.span,
                    "`@max` takes one number, and goes on a slice",
                    "write `@max(64) items: []T`",
                );
                None
            }
        }
    }

    /// How many variants it has, if its type is a plain enum.
    pub fn variant_count(&self, member: Member) -> Option<usize> {
        member.enumeration.map(|id| self.names.enumeration(id).variants.len())
    }

    /// The member that a stored field is.
    pub fn member_of(&mut self, field: FieldId) -> Option<Member> {
        let members = self.lay_out(self.fields.get(field)?.shape);
        self.members[members.range()].iter().find(|member| member.field == field).copied()
    }
}
