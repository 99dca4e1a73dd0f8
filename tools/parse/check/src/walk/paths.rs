//! What a name means in a body: a local, a field, a module-level value or a member of a namespace.

use fence_project::Offer;
use fence_schema::ast::*;
use fence_syntax::{ExprId, Name, Sym};

use crate::names::entries::{Def, Item, Method, MethodTarget, Space};
use crate::operand::{ERROR, Operand};
use crate::types::parts::Member;
use crate::walk::checker::Checker;
use crate::walk::scopes::{Access, Binding, Storage};

impl<'s> Checker<'s> {
    #[inline]
    pub(crate) fn bind(&mut self, name: Name, slot: TypeId, storage: Storage) -> &mut Binding {
        if !matches!(storage, Storage::Field(..)) {
            self.scopes.namesake(name.sym).inspect(|&first| self.report.declared_twice(name, first));
            self.note_local(name, name.span, slot);
        }
        self.scopes.push(name, slot, storage)
    }

    #[inline]
    pub(crate) fn note_local(&self, name: Name, declared: Span, slot: TypeId) {
        self.names.references.note_typed(name, declared, true, || Some(self.types.type_name(slot)));
    }

    /// The names that a misspelt value may have meant.
    fn value_spellings(&self) -> Vec<&'s str> {
        let mut known = self.names.spellings(Space::Value);
        if self.report.still_guesses() {
            known.extend(self.scopes.visible_locals().map(|local| self.src.text(local)));
        }
        known
    }

    pub fn name(&mut self, name: Name, slot: TypeId) -> Operand {
        if let Some(local) = self.local(name) {
            return local;
        }
        let value = self.names.peek(Space::Value, name).filter(|item| matches!(item.def, Def::Datum(_)));
        let def = self.sibling(name, Space::Value).or_else(|| {
            let item = value.or_else(|| self.bare_variant(name, slot))?;
            Some(self.names.reach(name, item))
        });
        match def {
            Some(Def::Datum(id)) => self.read_datum(id, name.span),
            Some(Def::Variant(id, index)) => self.variant(id, index, None, name.span),
            _ => self.unknown_value(name),
        }
    }

    #[cold]
    fn unknown_value(&mut self, name: Name) -> Operand {
        let text = self.src.text(name.sym);
        if self.names.peek(Space::Type, name).is_some() {
            return self.type_is_no_value(name);
        }
        if self.names.peek(Space::Function, name).is_some_and(|item| !item.library) {
            return self.report.refuse(
                name.span,
                format!("`{text}` is a function"),
                format!("call it, or write `fn {text}`"),
            );
        }
        match self.report.still_guesses().then(|| self.names.plain_enum_with(name.sym)).flatten() {
            Some(owner) => {
                self.report.refuse(name.span, format!("unknown name `{text}`"), format!("write `{owner}.{text}`"))
            }
            None => self.names.unknown("name", name, self.value_spellings()),
        }
    }

    pub(crate) fn type_is_no_value(&mut self, name: Name) -> Operand {
        let text = self.src.text(name.sym);
        let help = match self.types.record_named(name) {
            Some((shape, _)) if self.types.shapes[shape].kind == ShapeKind::State => {
                format!("no expression names a state's instance: take it as a parameter, `s: {text}`")
            }
            Some(_) => format!("make one with `new {text}`"),
            None => "name a value of that type".into(),
        };
        self.report.refuse(name.span, format!("`{text}` is a type, not a value"), help)
    }

    /// The tagged enum's variant that a bare name means. Where two enums share the name, the slot decides.
    pub(crate) fn bare_variant(&mut self, name: Name, slot: TypeId) -> Option<Item> {
        let nearest = self.names.peek(Space::Variant, name)?;
        let wanted = self.types.tagged_enum(slot);
        let of_slot = |item: &Item| matches!(item.def, Def::Variant(id, _) if Some(id) == wanted);
        if let Some(item) = self.names.items(Space::Variant, name.sym).find(of_slot) {
            return Some(item);
        }
        let module = |item: &Item| (item.library, self.src.modules.of(item.span.file()));
        if slot != ERROR
            && self.names.items(Space::Variant, name.sym).filter(|item| module(item) == module(&nearest)).count() > 1
        {
            let text = self.src.text(name.sym);
            self.report.refuse(
                name.span,
                format!("more than one enum has a variant `{text}`"),
                format!("write `Enum.{text}`"),
            );
        }
        Some(nearest)
    }

    pub(crate) fn bare_function(&self, value: ExprId) -> Option<Name> {
        let name = self.tree.name(value).filter(|name| self.scopes.find_local(name.sym).is_none())?;
        let is_value = [Space::Value, Space::Variant].iter().any(|&space| self.names.peek(space, name).is_some());
        let is_function =
            self.sibling(name, Space::Function).is_some() || self.names.peek(Space::Function, name).is_some();
        (is_function && !is_value).then_some(name)
    }

    pub fn field(&mut self, base: ExprId, name: Name) -> Operand {
        if let Some(owner) = self.qualifier(base) {
            return self.qualified_value(owner, name);
        }
        let object = self.expr(base);
        let Some(member) = self.types.member(object, name) else { return Operand::error(name.span) };
        let value = self.code.value(object);
        Operand { read_only: object.read_only, ..self.read_member(value, member, name.span) }
    }

    fn read_member(&mut self, object: Value, member: Member, span: Span) -> Operand {
        let operand = match member.field.some() {
            Some(field) => self.code.make(Op::Field(object, field), member.slot.loaded(), span),
            None => match self.types.member_formula(member) {
                Some(formula) => self.use_formula(formula, &[object], span),
                None => Operand::error(span),
            },
        };
        Operand { enumeration: member.enumeration, ..operand }
    }

    /// What a bare name means inside a namespace's block.
    pub(crate) fn sibling(&self, name: Name, space: Space) -> Option<Def> {
        let method = self.names.method(self.types.setting.namespace?, name, self.src.in_prelude(name.span))?;
        let MethodTarget::Item(item) = method.target else { return None };
        let fits = match (item.def, space) {
            (Def::Function(_), Space::Function) => true,
            (Def::Datum(_), Space::Value) => item.library,
            _ => false,
        };
        fits.then(|| self.names.references.note(name, item.span)).map(|()| item.def)
    }

    /// The name before a dot, unless that is a variable.
    pub(crate) fn qualifier(&self, base: ExprId) -> Option<Name> {
        let name = self.tree.name(base).filter(|name| self.scopes.find_local(name.sym).is_none())?;
        let is_datum = |item: Item| matches!(item.def, Def::Datum(_));
        (!self.names.peek(Space::Value, name).is_some_and(is_datum) && self.sibling(name, Space::Value).is_none())
            .then_some(name)
    }

    /// What a method is, after reporting anything that keeps it from this file. An alias gives its labels too.
    pub(crate) fn open(&mut self, owner: Name, name: Name, method: Method<'s>) -> Option<(Def, Option<&'s [Name]>)> {
        self.names.note_owner(owner);
        let inside = self.types.setting.namespace == Some(owner.sym) || self.src.in_prelude(name.span);
        if method.internal && !inside {
            let message =
                format!("`{}.{}` is internal to its namespace", self.src.text(owner.sym), self.src.text(name.sym));
            self.report.refuse(name.span, message, "drop the `internal` from its declaration to call it from outside");
            return None;
        }
        match method.target {
            MethodTarget::Item(item @ Item { def: Def::Datum(id), .. }) => {
                self.names.references.note(name, self.names.datum(id).decl.name.span);
                Some((self.names.reach(owner, item), None))
            }
            MethodTarget::Item(item) => Some((self.names.reach(name, item), None)),
            MethodTarget::Alias(alias) => {
                self.names.references.note(name, alias.name.span);
                let item = self.names.peek(Space::Function, alias.target)?;
                let def = self.names.reach(Name { span: name.span, ..alias.target }, item);
                Some((def, alias.labels.map(|labels| &self.tree[labels])))
            }
        }
    }

    /// `Owner.name`, not called.
    fn qualified_value(&mut self, owner: Name, name: Name) -> Operand {
        let def = match self.names.qualified_variant(owner, name) {
            Some(variant) => Some(variant),
            None => match self.names.user_method(owner, name).or_else(|| self.names.method(owner.sym, name, true)) {
                Some(method) => self.open(owner, name, method).map(|(def, _)| def),
                None => return self.unknown_member(owner, name),
            },
        };
        match def {
            Some(Def::Datum(id)) => self.read_datum(id, name.span),
            Some(Def::Variant(id, index)) => self.variant(id, index, None, name.span),
            Some(_) => {
                let full = format!("{}.{}", self.src.text(owner.sym), self.src.text(name.sym));
                self.report.refuse(name.span, format!("`{full}` is a function"), format!("call it: `{full}(..)`"))
            }
            None => Operand::error(name.span),
        }
    }

    pub(crate) fn unknown_member(&mut self, owner: Name, name: Name) -> Operand {
        let (owner_text, text) = (self.src.text(owner.sym), self.src.text(name.sym));
        let is_namespace =
            [true, false].iter().any(|&library| self.names.namespaces.declared.contains_key(&(owner.sym, library)));
        let (what, known): (_, Vec<Sym>) = match self.names.peek(Space::Type, owner).map(|item| item.def) {
            Some(Def::Enum(id)) => {
                ("variant", self.names.enumeration(id).variants.iter().map(|v| v.name.sym).collect())
            }
            _ if is_namespace => {
                let methods =
                    self.names.namespaces.methods.iter().filter(|(key, all)| key.0 == owner.sym && !all[0].internal);
                ("member", methods.map(|(key, _)| key.1).collect())
            }
            Some(_) => return self.type_is_no_value(owner),
            None => {
                let mut known = self.value_spellings();
                known.extend(self.names.namespaces.declared.keys().map(|&(namespace, _)| self.src.text(namespace)));
                self.src.unread_names(Offer::Namespace).for_each(|namespace| known.push(namespace));
                return self.names.unknown("name", owner, known);
            }
        };
        let help = self.report.guess(name.sym, known.into_iter().map(|sym| self.src.text(sym)));
        self.report.error_with(name.span, format!("`{owner_text}` has no {what} `{text}`"), help)
    }

    /// Declares a local that starts as `first`, and is read-only if that is a read-only record or slice.
    pub fn declare(&mut self, name: Name, first: Operand, access: Access) {
        let value = self.code.value(first);
        let local = self.code.named_local(name, value, first.ty);
        let storage = match access {
            Access::Var => Storage::Variable(local),
            Access::Let if matches!(self.types.kind(first.ty), Type::Func { .. }) => Storage::Function(local),
            Access::Let => Storage::Fixed(value),
        };
        let read_only = first.read_only && self.types.is_shared(first.ty);
        let binding = self.bind(name, first.ty, storage);
        (binding.read_only, binding.enumeration) = (read_only, first.enumeration);
    }

    /// Makes each field of a record a bare name, which reads or writes that field.
    pub fn bind_fields(&mut self, record: Operand) {
        let (value, Type::Record(shape)) = (self.code.value(record), self.types.kind(record.ty)) else { return };
        for member in self.types.members(shape) {
            self.bind(member.name, member.slot, Storage::Field(value, member)).read_only = record.read_only;
        }
    }

    /// Reads the local with this name, if there is one.
    #[inline]
    pub fn local(&mut self, name: Name) -> Option<Operand> {
        self.scopes.find_local(name.sym).map(|index| self.read_local(index, name.span))
    }

    #[inline]
    pub(crate) fn read_local(&mut self, index: usize, span: Span) -> Operand {
        let Binding { name, slot, storage, read_only, enumeration, .. } = *self.scopes.binding(index);
        self.note_local(Name { span, ..name }, name.span, slot);
        let value = match storage {
            _ if index < self.scopes.first_own => self.read_capture(index, slot.loaded(), span),
            Storage::Fixed(value) => value,
            Storage::Function(local) | Storage::Variable(local) => self.code.get(local, span),
            Storage::Field(record, member) => {
                let field = self.read_member(record, member, span);
                return Operand { read_only, ..field };
            }
        };
        Operand { read_only, enumeration, ..Operand::made(value, slot.loaded(), span) }
    }

    fn read_capture(&mut self, binding: usize, ty: TypeId, span: Span) -> Value {
        let (capture, _) = self.context.captures.insert_full(binding);
        let read = self.code.emit(Op::Field(self.context.environment, FieldId::NONE), ty, span);
        self.context.capture_reads.push((read, capture));
        read
    }
}
