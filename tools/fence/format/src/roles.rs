//! What a token is for, where its spelling does not say: `<` in a type, a `-` with one operand, `query` as a variable.

use fence_syntax::{Binary, Construct, ExprKind, File, LexemeKind, Tok};

#[derive(Clone, Copy, Default)]
pub struct Role {
    /// It starts a statement, a declaration or an item of a list.
    pub starts_item: bool,
    pub ends_operand: bool,
    /// It belongs to the token after it, as a sign does, and the `]` of `[]int`.
    pub is_prefix: bool,
    /// It belongs to the token before it, as the angle brackets of a type do.
    pub is_suffix: bool,
}

/// A role for each lexeme.
pub fn roles(file: &File) -> Vec<Role> {
    let lexemes = &file.lexemes;
    let mut roles = vec![Role::default(); lexemes.len()];
    let tok = |at: usize| if let LexemeKind::Token(tok, _) = lexemes[at].kind { Some(tok) } else { None };
    let next = |at: usize| (at + 1..lexemes.len()).find(|&at| tok(at).is_some()).unwrap_or(at);
    for extent in &file.extents {
        let first = lexemes.partition_point(|lexeme| lexeme.bytes.start < extent.bytes.start);
        let last = lexemes.partition_point(|lexeme| lexeme.bytes.end < extent.bytes.end);
        match extent.construct {
            Construct::Declaration | Construct::Item | Construct::Statement => roles[first].starts_item = true,
            Construct::Expr(expr) => {
                roles[last].ends_operand = true;
                roles[first].is_prefix |=
                    matches!(file.tree[expr].kind, ExprKind::Unary(..)) && tok(first) == Some(Tok::Op(Binary::Sub));
            }
            Construct::Type(_) if tok(first) == Some(Tok::Mark(b'[')) => roles[next(first)].is_prefix = true,
            Construct::Angled => {
                (roles[first].is_prefix, roles[first].is_suffix) = (true, true);
                roles[last].is_suffix |= matches!(tok(last), Some(Tok::Op(Binary::Gt | Binary::Shr)));
                // A `>>` or `>=` that closes this list ends something else too, and lies outside the extent.
                roles[next(last)].is_suffix |= matches!(tok(next(last)), Some(Tok::Op(Binary::Shr | Binary::Ge)));
            }
            _ => {}
        }
    }
    roles
}
