//! Plain look-ups in a verified program.

use super::*;
use crate::facts::MAX_KEY_PARTS;

impl Ast {
    pub fn name(&self, name: NameId) -> &str {
        &self.names[name]
    }

    pub fn func_name(&self, func: FuncId) -> &str {
        self.name(self.funcs[func].name)
    }

    pub fn path(&self, span: Span) -> &str {
        &self.files[span.file()].path
    }

    /// `file:line`.
    pub fn place(&self, span: Span) -> String {
        format!("{}:{}", self.path(span), span.line())
    }

    pub fn type_list(&self, run: Run) -> &[TypeId] {
        &self.type_lists[run.range()]
    }

    #[inline]
    pub fn is_reference(&self, ty: TypeId) -> bool {
        self.types[ty].is_reference()
    }

    pub fn is_state(&self, ty: TypeId) -> bool {
        matches!(self.types[ty], Type::Record(shape) if self.shapes[shape].kind == ShapeKind::State)
    }

    pub fn params(&self, func: FuncId) -> &[Local] {
        &self.bodies[func].locals.rows[..self.funcs[func].params.get() as usize]
    }

    /// A variant's place in its enum; 0 for any other shape.
    pub fn tag_of(&self, shape: ShapeId) -> u32 {
        match self.types[self.shapes[shape].ty] {
            Type::Enum { variants, .. } => shape.get() - variants.start.get(),
            _ => 0,
        }
    }

    pub fn fields_of(&self, shape: ShapeId) -> &[Field] {
        self.fields.run(self.shapes[shape].fields)
    }

    /// A record's shape, or those of an enum's variants; none for any other type.
    pub fn shapes_of(&self, ty: TypeId) -> &[Shape] {
        match self.types[ty] {
            Type::Record(shape) => std::slice::from_ref(&self.shapes[shape]),
            Type::Enum { variants, .. } => self.shapes.run(variants),
            _ => &[],
        }
    }

    pub fn holds_references(&self, shape: ShapeId) -> bool {
        self.fields_of(shape).iter().any(|field| self.is_reference(field.ty))
    }

    /// Whether every object of this shape is the same one: a variant or closure with no fields.
    pub fn is_constant(&self, shape: ShapeId) -> bool {
        let shape = &self.shapes[shape];
        shape.fields.count() == 0 && matches!(shape.kind, ShapeKind::Variant | ShapeKind::Closure(_))
    }

    /// The element type of a slice.
    pub fn element(&self, ty: TypeId) -> Option<TypeId> {
        match self.types[ty] {
            Type::Slice(element) => Some(element),
            _ => None,
        }
    }

    /// `Record.field`.
    pub fn field_path(&self, field: FieldId) -> String {
        let field = &self.fields[field];
        format!("{}.{}", self.name(self.shapes[field.shape].name), self.name(field.name))
    }

    /// The type as the user writes it.
    pub fn type_name(&self, ty: TypeId) -> String {
        self.spell(ty, false)
    }

    /// Like [`Self::type_name`], but different for every type.
    pub fn type_symbol(&self, ty: TypeId) -> String {
        self.spell(ty, true)
    }

    fn spell(&self, ty: TypeId, unique: bool) -> String {
        match self.types[ty] {
            Type::Record(shape) | Type::Value(shape) if unique => self.name(self.shapes[shape].symbol).into(),
            Type::Record(shape) | Type::Value(shape) => self.name(self.shapes[shape].name).into(),
            // Enums of two modules may share a name, but their variants' symbols differ.
            Type::Enum { variants, .. } if unique => format!("enum {}", self.name(self.shapes.run(variants)[0].symbol)),
            Type::Enum { name, .. } => self.name(name).into(),
            Type::Slice(element) => format!("[]{}", self.spell(element, unique)),
            Type::Func { params, result } => {
                let params: Vec<String> = self.type_list(params).iter().map(|&ty| self.spell(ty, unique)).collect();
                match result {
                    TypeId::VOID => format!("fn({})", params.join(", ")),
                    _ => format!("fn({}) -> {}", params.join(", "), self.spell(result, unique)),
                }
            }
            basic => format!("{basic:?}").to_lowercase(),
        }
    }

    /// The field's `@max`, if it has one and that is a constant.
    pub fn constant_cap(&self, field: FieldId) -> Option<u32> {
        self.caps.iter().find(|cap| cap.field == field).map(|cap| cap.most.get()).filter(|&most| most != u32::MAX)
    }

    /// Whether a field with a `@max` has this type.
    pub fn may_be_capped(&self, list: TypeId) -> bool {
        self.caps.iter().any(|cap| self.fields[cap.field].ty == list)
    }

    /// Whether nothing that the native is given can be reached through it, or through what it returns.
    pub fn only_borrows(&self, native: NativeId) -> bool {
        !self.natives[native].aliases && self.natives[native].effect != Effect::Reenters
    }

    /// Whether it makes a string by writing onto the end of a draft.
    #[inline]
    pub fn writes_draft(&self, op: Op) -> bool {
        match op {
            Op::CallNative(native, _) => self.natives[native].drafts,
            _ => matches!(op, Op::Text { .. } | Op::Substring(..)),
        }
    }

    /// Whether no program could tell if a function did this and then started again. A small helper that only reads counts.
    pub fn is_repeatable(&self, op: Op) -> bool {
        const LONGEST_HELPER: usize = 48;
        let Op::Call(callee, _) = op else { return op.stays_local() };
        let code = &self.bodies[callee].code.rows;
        code.len() <= LONGEST_HELPER && code.iter().all(|inst| inst.op.stays_local())
    }

    pub fn spawns(&self, op: Op) -> bool {
        self.calls_native(op, "fence_entity_new")
    }

    pub fn despawned_by(&self, body: &Body, op: Op) -> Option<Value> {
        self.calls_native(op, "fence_entity_free").then(|| body.values(op.run()).first().copied()).flatten()
    }

    /// The entity that gains or loses components here, if no other does.
    pub fn entity_changed_by(&self, body: &Body, op: Op) -> Option<Value> {
        if let Op::SetHas(_, entity, _) = op { Some(entity) } else { self.despawned_by(body, op) }
    }

    fn calls_native(&self, op: Op, symbol: &str) -> bool {
        matches!(op, Op::CallNative(native, _) if self.name(self.natives[native].symbol) == symbol)
    }

    /// Whether the native may make something outside the heap that the fence counts against the calling line.
    pub fn is_charged(&self, native: NativeId) -> bool {
        let Native { located, effect, result, .. } = self.natives[native];
        located && effect == Effect::Writes && result != TypeId::VOID
    }

    /// Whether it is a C function whose result is exact, so that LLVM may fold it or use an instruction. It would work out
    /// any other in its own way, as it does `pow(8, x)`, and the last digit would depend on what it could see.
    pub fn is_exact(&self, native: NativeId) -> bool {
        const EXACT: [&str; 10] =
            ["fabs", "fabsf", "floor", "floorf", "ceil", "ceilf", "round", "roundf", "sqrt", "sqrtf"];
        self.natives[native].effect == Effect::Pure && EXACT.contains(&self.name(self.natives[native].symbol))
    }

    /// Whether the instruction itself makes an object, so that `fence-escape` gives it a use.
    #[inline]
    pub fn is_site(&self, op: Op) -> bool {
        match op {
            Op::New(shape, _) => self.shapes[shape].kind != ShapeKind::Value,
            Op::Keep(_) | Op::List(_) | Op::Zeros(_) | Op::View(..) | Op::Text { .. } | Op::Substring(..) => true,
            Op::CallNative(native, _) => self.natives[native].allocates,
            _ => false,
        }
    }
}

impl Body {
    /// The `Text` that this stores straight away, if that starts with a load like the place that it goes to: `a.b += ..`.
    pub fn appended_by(&self, store: Value) -> Option<Value> {
        let (Op::SetField(.., text) | Op::SetIndex(.., text)) = self.code[store].op else { return None };
        let Op::Text { parts, .. } = self.code[text].op else { return None };
        let is_alike = match (self.code[*self.values(parts).first()?].op, self.code[store].op) {
            (Op::Field(_, loaded), Op::SetField(_, stored, _)) => loaded == stored,
            (Op::Index(from, _), Op::SetIndex(to, ..)) => self.type_of(from) == self.type_of(to),
            _ => false,
        };
        (is_alike && text.get() + 1 == store.get()).then_some(text)
    }

    /// The parts of a `Text` that are not literals, if they are at most [`MAX_KEY_PARTS`] strings and `int`s. `string(n)` counts as `n`.
    pub fn key_parts(&self, text: Value) -> Option<Vec<Value>> {
        let Op::Text { parts, .. } = self.code[text].op else { return None };
        let number_in = |&part: &Value| match self.code[part].op {
            Op::Text { parts, .. }
                if let [number] = *self.values(parts)
                    && self.type_of(number) == TypeId::INT =>
            {
                number
            }
            _ => part,
        };
        let mut parts = Vec::from_iter(self.values(parts).iter().map(number_in));
        parts.retain(|&part| !matches!(self.code[part].op, Op::Literal(_)));
        let is_plain = |&part: &Value| matches!(self.type_of(part), TypeId::STRING | TypeId::INT);
        (parts.len() <= MAX_KEY_PARTS && parts.iter().all(is_plain)).then_some(parts)
    }

    /// If all that it does is to return a template of literals and its `int` parameters, those parts.
    pub fn lone_template(&self) -> Option<&[Value]> {
        let end = self.code.rows.iter().position(|inst| matches!(inst.op, Op::Return(_)))?;
        let [parts @ .., template, last] = &self.code.rows[..=end] else { return None };
        let is_part = |inst: &Inst| match inst.op {
            Op::Get(param) => self.locals[param].ty == TypeId::INT,
            op => matches!(op, Op::Literal(_)),
        };
        match (template.op, last.op) {
            (Op::Text { parts: run, .. }, Op::Return(result))
                if result.get() as usize == parts.len() && parts.iter().all(is_part) =>
            {
                Some(self.values(run))
            }
            _ => None,
        }
    }
}
