//! What holds of every input. The fuzz target shares this.

use fence_syntax::{Dialect, File, FileId, Input, LexemeKind, Parser, Tok, spell};

pub fn hold(source: &[u8], dialect: Dialect) {
    let file = File::parse(source, dialect);
    let mut rebuilt = Vec::new();
    for lexeme in &file.lexemes {
        assert_eq!(lexeme.bytes.start, rebuilt.len(), "{lexeme:?} does not follow on");
        let text = &source[lexeme.bytes.clone()];
        // Where a token has only one spelling, that is used, and not its range.
        match lexeme.kind {
            LexemeKind::Token(Tok::Name(name) | Tok::Decimal(name), _) => rebuilt.extend(file.symbols.bytes(name)),
            LexemeKind::Token(Tok::Mark(mark), _) => rebuilt.push(mark),
            LexemeKind::Token(Tok::Op(op), _) => rebuilt.extend(spell(op).bytes()),
            LexemeKind::Token(Tok::Assign(op), _) => rebuilt.extend(op.map_or("", spell).bytes().chain(*b"=")),
            LexemeKind::Token(Tok::Backtick, _) => rebuilt.push(b'`'),
            LexemeKind::Token(Tok::End, _) => {}
            LexemeKind::Token(..) => rebuilt.extend(text),
            LexemeKind::ByteOrderMark => rebuilt.extend("\u{feff}".bytes()),
            LexemeKind::Space => rebuilt.extend(text.iter().filter(|byte| b" \t\r".contains(byte))),
            LexemeKind::Comment => rebuilt.extend(b"#".iter().chain(text[1..].iter().filter(|&&byte| byte != b'\n'))),
        }
    }
    assert_eq!(rebuilt, source);
    assert!(file.extents.iter().all(|extent| source.get(extent.bytes.clone()).is_some()));
    assert!(file.errors.iter().all(|error| file.token_at(error.span).is_some()), "{:?}", file.errors);
    let has_bad_token = file.lexemes.iter().any(|lexeme| matches!(lexeme.kind, LexemeKind::Token(Tok::Bad(_), _)));
    assert!(!has_bad_token || !file.errors.is_empty());

    // The compiler keeps no trivia, and takes a shorter way through the lexer.
    let (mut tree, mut symbols) = Default::default();
    let (parser, input) = (Parser::new(&mut tree, &mut symbols), Input::Source(source.into()));
    let faults = match dialect {
        Dialect::Resource => parser.resource(input, FileId::of(0)).1,
        _ => parser.source(input, FileId::of(0), dialect).1,
    };
    assert_eq!(format!("{:?}", faults.errors), format!("{:?}", file.errors));
}
