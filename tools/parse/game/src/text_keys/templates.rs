//! Finds the keys in a component's template, and the English that still waits for one.
//!
//! A template is only HTML-shaped, and a hole may hold `<`, `>` and quotes, so no XML parser can place its parts.

use fence_project::Template;
use fence_schema::diagnostic::Location;

const TEXT_ATTRIBUTES: [&str; 5] = ["title", "label", "hint", "text", "caption"];

pub enum Found<'a> {
    /// `t('name', ..)`, and how many values it gives.
    Key(&'a str, usize),
    English(&'a str),
}

struct Scan<'a> {
    template: &'a Template,
    found: Vec<(Location, Found<'a>)>,
    /// The open elements, and whether each one's words are translated.
    open: Vec<(&'a str, bool)>,
}

pub fn scan(template: &Template) -> Vec<(Location, Found<'_>)> {
    let (mut scan, mut rest) = (Scan { template, found: Vec::new(), open: Vec::new() }, template.xml.as_str());
    while !rest.is_empty() {
        let (text, markup) = split_outside_holes(rest, |letter| letter == '<');
        scan.text(text, scan.translates());
        let past = |end: &str| markup.split_once(end).map_or("", |(_, after)| after);
        rest = match markup.as_bytes() {
            [b'<', b'!', b'-', b'-', ..] => past("-->"),
            [b'<', b'!' | b'?', ..] => past(">"),
            [b'<', b'/', ..] => {
                let name = split_name(&markup[2..]).0;
                scan.open.truncate(scan.open.iter().rposition(|&(open, _)| open == name).unwrap_or(usize::MAX));
                past(">")
            }
            [b'<', ..] if split_name(&markup[1..]).0 == "style" => past("</style>"),
            [b'<', ..] => scan.element(&markup[1..]),
            _ => "",
        };
    }
    scan.found
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|letter: char| !letter.is_alphanumeric() && !"_-:.".contains(letter)).unwrap_or(text.len()))
}

fn split_outside_holes(text: &str, ends: impl Fn(char) -> bool) -> (&str, &str) {
    let mut depth = 0;
    let end = text.find(|letter| {
        depth = (depth + i32::from(letter == '{') - i32::from(letter == '}')).max(0);
        depth == 0 && ends(letter)
    });
    text.split_at(end.unwrap_or(text.len()))
}

/// `Play` or `no room`, but not `center` or `icons/axe.png`.
fn reads_as_words(text: &str) -> bool {
    let is_word = |word: &str| word.trim_end_matches(['.', ',', '!', '?', ':']).chars().all(char::is_alphabetic);
    let words = text.split_whitespace().filter(|word| word.starts_with(char::is_alphabetic) && is_word(word)).count();
    words > 1 || words == 1 && text.trim_start().starts_with(char::is_uppercase)
}

/// How many arguments follow in a call, which is open. A last `''` is padding.
fn count_values(rest: &str) -> usize {
    let (mut depth, mut quote) = (0, None);
    let end = |letter| {
        match (quote, letter) {
            (Some(open), _) => quote = (open != letter).then_some(open),
            (_, '\'' | '"') => quote = Some(letter),
            (_, '(' | '[') => depth += 1,
            (_, ')' | ']') => depth -= 1,
            _ => {}
        }
        quote.is_none() && (depth < 0 || depth == 0 && letter == ',')
    };
    let (mut values, mut parts) = (Vec::new(), rest.split_inclusive(end));
    while let Some(part) = parts.next().filter(|_| values.last().is_none_or(|last: &&str| last.ends_with(','))) {
        values.push(part);
    }
    let is_padding = |value: &&&str| matches!(value.trim_end_matches([',', ')']).trim(), "''" | "\"\"");
    values.iter().skip(1).rev().skip_while(is_padding).count()
}

impl<'a> Scan<'a> {
    fn translates(&self) -> bool {
        self.open.last().is_none_or(|&(_, translates)| translates)
    }

    fn note(&mut self, part: &'a str, found: Found<'a>) {
        let before = &self.template.xml[..part.as_ptr().addr() - self.template.xml.as_ptr().addr()];
        let (line, col) = (before.split('\n').count(), before.rsplit('\n').next().unwrap_or("").chars().count() + 1);
        self.found.push((Location { file: self.template.xml_path.clone(), line: line as u32, col: col as u32 }, found));
    }

    /// Reads a start tag from its name on, and gives what follows it.
    fn element(&mut self, tag: &'a str) -> &'a str {
        let ((name, mut rest), mut attributes) = (split_name(tag), Vec::new());
        while let (attribute, after) = split_name(rest.trim_start())
            && !attribute.is_empty()
        {
            let value = after.trim_start().strip_prefix('=').map(str::trim_start);
            rest = match value.and_then(|value| Some((value.chars().next()?, value))) {
                Some((quote @ ('"' | '\''), value)) => {
                    let (value, after) = split_outside_holes(&value[1..], |letter| letter == quote);
                    attributes.push((attribute, value));
                    after.get(1..).unwrap_or("")
                }
                Some((_, bare)) => split_outside_holes(bare, |letter| letter.is_whitespace() || letter == '>').1,
                None => after,
            };
        }
        let given = attributes.iter().find(|(attribute, _)| *attribute == "translate");
        let translates = given.map_or(self.translates(), |(_, value)| *value != "no");
        for (attribute, value) in attributes {
            // Most other attributes take keywords, classes or code, none of which starts as a sentence does.
            let is_sentence = value.starts_with(char::is_uppercase) && value.contains(' ') && reads_as_words(value);
            let is_text = TEXT_ATTRIBUTES.contains(&attribute) || is_sentence && !attribute.starts_with("on");
            self.text(value, translates && is_text);
        }
        let (end, after) = rest.split_once('>').unwrap_or((rest, ""));
        self.open.extend((!end.ends_with('/')).then_some((name, translates)));
        after
    }

    /// Text with holes in it. `is_read` says whether the player reads it.
    fn text(&mut self, mut rest: &'a str, is_read: bool) {
        while !rest.is_empty() {
            let (words, holed) = rest.split_at(rest.find('{').unwrap_or(rest.len()));
            let mut outside_entities =
                words.split(';').map(|part| part.rsplit_once('&').map_or(part, |(before, _)| before));
            if is_read && outside_entities.any(|part| part.contains(char::is_alphabetic)) {
                self.note(words.trim(), Found::English(words.trim()));
            }
            let (hole, after) = split_outside_holes(holed, |_| true);
            self.hole(hole, is_read);
            rest = after.get(1..).unwrap_or("");
        }
    }

    fn hole(&mut self, mut rest: &'a str, is_read: bool) {
        while let Some(start) = rest.find(['\'', '"'])
            && let Some((quoted, after)) = rest[start + 1..].split_once(&rest[start..=start])
        {
            let (before, next) = (rest[..start].trim_end(), after.trim_start());
            let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '.';
            let is_key = before.strip_suffix("t(").is_some_and(|before| !before.ends_with(is_in_name));
            if is_key && next.starts_with([',', ')']) {
                self.note(quoted, Found::Key(quoted, count_values(after)));
            } else if is_read
                && before.ends_with(['?', ':', '{', '+'])
                && !next.starts_with(['=', '!'])
                && reads_as_words(quoted)
            {
                self.note(quoted, Found::English(quoted));
            }
            rest = after;
        }
    }
}
