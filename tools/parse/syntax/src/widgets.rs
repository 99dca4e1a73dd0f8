//! The grammar of a `ui` block.

use crate::nodes::*;
use crate::parser::{Parsed, Parser};
use crate::token::Tok;

impl Parser<'_> {
    pub(crate) fn widget_tree(&mut self) -> Parsed<WidgetTree> {
        let (name, first) = (self.name()?, self.tree.all::<Expr>().len());
        let mut widgets = Vec::new();
        self.open_brace()?;
        self.each_until(Tok::Mark(b'}'), |parser| match widgets.is_empty() {
            true => parser.widget(None, &mut widgets),
            false => parser.fail(parser.span(), "a `ui` block holds one widget: put these in a `col` or a `row`"),
        })?;
        if widgets.is_empty() {
            return self.fail(name.span, "a `ui` block needs a widget, such as `panel { }`");
        }
        let owners = self.tree.all::<Expr>()[first..].iter().filter_map(|expr| match expr.kind {
            ExprKind::Field(owner, _) => self.tree.name(owner),
            _ => None,
        });
        Ok(WidgetTree { name, widgets, owners: owners.collect() })
    }

    fn widget(&mut self, parent: Option<usize>, widgets: &mut Vec<Widget>) -> Parsed<()> {
        self.descend()?;
        let (kind, own, mut pairs) = (self.name()?, widgets.len(), Vec::new());
        while matches!((self.tok(), self.ahead(1)), (Tok::Name(_), Tok::Mark(b':'))) {
            let label = Some(self.name()?);
            self.bump();
            pairs.push(Arg { label, value: self.expr()? });
        }
        widgets.push(Widget { kind, parent, pairs: self.tree.add_all(&pairs) });
        if self.eat_mark(b'{') {
            self.each_until(Tok::Mark(b'}'), |parser| parser.widget(Some(own), widgets))?;
        }
        self.depth -= 1;
        Ok(())
    }
}
