//! The grammar of `component` and `view`.

use crate::nodes::{Component, ComponentMember, FieldDecl};
use crate::parser::{Parsed, Parser};
use crate::symbols::sym;
use crate::token::Tok;

impl Parser<'_> {
    pub(crate) fn component(&mut self, is_view: bool) -> Parsed<Component> {
        let (name, states, mut members) = (self.name()?, self.params(false)?, Vec::new());
        self.braced(|parser| parser.component_member(is_view).map(|member| members.push(member)))?;
        Ok(Component { is_view, name, states: self.tree.add_all(&states), members })
    }

    fn component_member(&mut self, is_view: bool) -> Parsed<ComponentMember> {
        let (attrs, span) = (self.attrs()?, self.span());
        // Any of the keywords may also name a field.
        let keyword = match (self.tok(), self.ahead(1)) {
            (Tok::Name(word), Tok::Name(_)) => Some(word),
            _ => None,
        };
        match keyword {
            Some(sym::FUNCTION | sym::UNSAFE) => return Ok(ComponentMember::Function(attrs, self.function()?)),
            Some(sym::ON) => {
                self.bump();
                let name = self.name()?;
                return Ok(ComponentMember::Event(attrs, self.routine(name)?));
            }
            _ if !attrs.is_empty() => return self.fail(span, "a component's or a view's field takes no attribute"),
            Some(sym::PROP | sym::STATE) if is_view => {
                return self.fail(span, "a view has no `prop` or `state`: only a component has instances");
            }
            Some(sym::PROP | sym::STATE) => self.bump(),
            Some(_) => return self.expected("`prop`, `state`, `function`, `on` or a field"),
            None => {}
        }
        let name = self.name()?;
        if keyword.is_none() {
            let ty = self.after(Tok::Mark(b':'), Self::type_expr)?;
            self.expect(Tok::Assign(None))?;
            return Ok(ComponentMember::Derived { name, ty, value: self.expr()? });
        }
        self.mark(b':')?;
        let field =
            FieldDecl { attrs, name, ty: self.type_expr()?, default: self.after(Tok::Assign(None), Self::expr)? };
        Ok(if keyword == Some(sym::PROP) { ComponentMember::Prop(field) } else { ComponentMember::State(field) })
    }
}
