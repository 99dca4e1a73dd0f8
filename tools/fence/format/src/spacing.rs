//! What goes between two tokens of one line.

use fence_syntax::{Binary, Sym, Tok, sym};

use crate::roles::Role;

#[derive(Clone, Copy, PartialEq)]
pub enum Gap {
    None,
    Space,
    /// Both ways are usual.
    AsWritten,
}

#[derive(Clone, Copy)]
pub struct Word {
    pub tok: Tok,
    pub role: Role,
    /// It stands where a function has its name, in `entry`, `on enter`, `on exit` or a test.
    is_title: bool,
}

/// The innermost brackets, where they change the spacing.
#[derive(Clone, Copy, PartialEq)]
pub enum Within {
    Code,
    Square,
    Query,
    /// `{Enemy}` in a query.
    Tag,
    /// A `ui` block, which may say `id=Root`.
    Ui,
}

/// The keywords that an operand or a type follows. A bracket after one of them is no call and no index.
const LEADING: &[Sym] = {
    use sym::*;
    &[AND, DESPAWN, FOR, IF, IN, LASTS, MACHINE, MATCH, MUT, NEW, NOT, OF, ON, OR, QUERY, RETURN, TRY, WHERE, WHILE]
};

impl Word {
    /// Settles what the parser has not, from the token before this one.
    pub fn after(tok: Tok, mut role: Role, previous: Option<Word>) -> Self {
        let is_named = matches!(previous.map(|word| word.tok), Some(Tok::Name(sym::FUNCTION) | Tok::Mark(b'.' | b'@')));
        let is_title =
            !role.ends_operand && matches!(tok, Tok::Name(sym::ENTRY | sym::ENTER | sym::EXIT) | Tok::Str(_));
        role.ends_operand |= match tok {
            Tok::Name(word) => is_named || !LEADING.contains(&word),
            Tok::Mark(b')' | b']') | Tok::Int(_) | Tok::Long(_) | Tok::Decimal(_) | Tok::Str(_) => true,
            Tok::Op(Binary::Gt | Binary::Shr) => role.is_suffix,
            _ => false,
        };
        role.is_prefix |= tok == Tok::Op(Binary::Sub) && !previous.is_some_and(|word| word.role.ends_operand);
        Self { tok, role, is_title }
    }
}

pub fn between(left: Word, right: Word, within: Within) -> Gap {
    use Tok::{Assign, DotDot, Line, Mark, Op};
    match (left.tok, right.tok) {
        // Without their space, `> >` would be another token.
        (Op(Binary::Gt), Op(Binary::Gt | Binary::Shr | Binary::Ge)) | (Mark(b'{'), Mark(b'}')) => Gap::AsWritten,
        (Mark(b'(' | b'[' | b'.' | b'@' | b'~'), _) | (_, Mark(b')' | b']' | b',' | b':' | b'.') | Line) => Gap::None,
        (Mark(b'{'), _) | (_, Mark(b'}')) if within == Within::Tag => Gap::None,
        _ if left.role.is_prefix || right.role.is_suffix => Gap::None,
        (DotDot, _) | (_, DotDot) if within == Within::Square => Gap::AsWritten,
        (Assign(None), _) | (_, Assign(None)) if within == Within::Ui => Gap::AsWritten,
        (_, Mark(b'(')) if left.is_title => Gap::AsWritten,
        (_, Mark(b'(' | b'[')) if left.role.ends_operand && !right.role.starts_item => Gap::None,
        _ => Gap::Space,
    }
}
