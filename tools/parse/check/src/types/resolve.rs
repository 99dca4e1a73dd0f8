//! Reads types and signatures from syntax.

use fence_schema::ast::*;
use fence_syntax::{Attr, Function, List, Name, Param, Sym, TypeKind, TypeRef, sym};

use crate::ids::TemplateId;
use crate::names::builtin::basic;
use crate::names::entries::{Def, Space};
use crate::operand::ERROR;
use crate::types::parts::{Formula, Purpose, Setting, TypeList};
use crate::types::table::Types;

impl<'s> Types<'s> {
    /// The type of something that holds a value, so not `void`.
    pub fn resolve_type(&mut self, written: TypeRef) -> TypeId {
        match self.resolve_result(Some(written)) {
            TypeId::VOID => self.report.error(self.tree[written].span, "only a function's result can be `void`").ty,
            ty => ty,
        }
    }

    fn resolve_result(&mut self, written: Option<TypeRef>) -> TypeId {
        let Some(written) = written.map(|written| self.tree[written]) else { return TypeId::VOID };
        match written.kind {
            TypeKind::Named(sym, args) => self.named_type(Name { sym, span: written.span }, args),
            TypeKind::Slice(element) => {
                let element = self.resolve_type(element);
                self.slice_of(element)
            }
            TypeKind::Func(params, result) => {
                let (params, result) = (self.resolve_types(params), self.resolve_result(result));
                self.function_type(&params, result)
            }
        }
    }

    fn resolve_types(&mut self, written: List<TypeRef>) -> TypeList {
        let tree = self.tree;
        tree[written].iter().map(|&ty| self.resolve_type(ty)).collect()
    }

    fn named_type(&mut self, name: Name, args: List<TypeRef>) -> TypeId {
        let ty = match (self.type_argument(name), basic(name.sym)) {
            (Some(ty), _) | (_, Some((ty, false))) => ty,
            (_, Some((element, true))) => self.slice_of(element),
            _ => match self.names.find(Space::Type, name) {
                Some(Def::Record(record)) => {
                    let args = self.resolve_types(args);
                    return self.record_type(record, &args, name.span);
                }
                Some(Def::Enum(enumeration)) => self.enum_type(enumeration),
                _ if name.sym == sym::KEY_TYPE => self.key_type(),
                _ => {
                    let mut known = self.names.spellings(Space::Type);
                    known.extend(["int", "long", "bool", "fixed", "float", "double", "string"]);
                    return self.names.unknown("type", name, known).ty;
                }
            },
        };
        if args.is_empty() { ty } else { self.report.wrong_type_arguments(name, 0, self.tree[args].len()) }
    }

    pub fn resolve_signature(&mut self, function: &Function) -> (TypeList, TypeId) {
        let tree = self.tree;
        let params = tree[function.params].iter().map(|param| self.param_slot(param)).collect();
        (params, self.resolve_result(function.result))
    }

    fn param_slot(&mut self, param: &Param) -> TypeId {
        let slot = self.resolve_type(param.ty);
        if param.mutable && slot != ERROR && !self.is_state(slot) && self.argument_of(slot, sym::ROW).is_none() {
            let message = format!("only a state can be `mut`, and `{}` is not one", self.type_name(slot));
            self.report.refuse(
                param.name.span,
                message,
                "drop the `mut`: a function may change a record that it is given",
            );
        }
        slot
    }

    /// How many of a function's first parameters are states.
    pub fn leading_states(&mut self, id: TemplateId) -> usize {
        let (function, tree) = (self.names.template_at(id).function, self.tree);
        let is_state = |param: &&Param| {
            matches!(tree[param.ty].kind, TypeKind::Named(..))
                && !self.mentions(param.ty, &tree[function.type_params])
                && {
                    let ty = self.in_setting(Setting::default(), |types| types.resolve_type(param.ty));
                    self.is_state(ty)
                }
        };
        tree[function.params].iter().take_while(is_state).count()
    }

    /// The `Kind` of `@creates(Kind)` and its kin.
    pub fn handle_kind(&mut self, attrs: List<Attr>, attr: Sym) -> NameId {
        let kind = self.tree.attr(attrs, attr).and_then(|attr| self.tree.name(self.tree[attr.args].first()?.value));
        kind.map_or(NameId::NONE, |kind| self.pool.name_of(kind.sym))
    }

    pub fn default_formula(&self, param: &Param, slot: TypeId, setting: Setting) -> Option<Formula> {
        param.default.map(|expr| Formula { name: param.name, expr, slot, setting, purpose: Purpose::Default })
    }

    /// The prelude's `option` or `result`.
    pub fn outcome_shape(&mut self, name: &str, span: Span) -> Option<ShapeId> {
        let sym = self.src.symbols.find(name)?;
        let Def::Record(record) = self.names.items(Space::Type, sym).find(|item| item.library)?.def else {
            return None;
        };
        let ty = self.record_type(record, &[], span);
        self.shape_of(ty).inspect(|&shape| drop(self.members(shape)))
    }
}
