//! Words for the functions that the checker declares itself. The rest of the library is described by its own source.

use fence_syntax::Tok;

use crate::view::View;

/// Each signature, and what the function does. `T` is any type, and `N` any number.
const BUILTINS: &[(&str, &str)] = &[
    ("print(x: T)", "Writes a line to standard output."),
    ("eprint(x: T)", "Writes a line to standard error."),
    ("string(x: T) -> string", "`x` as `print` would show it."),
    ("int(x: N) -> int", "Converts a number."),
    ("long(x: N) -> long", "Converts a number."),
    ("fixed(x: N) -> fixed", "Converts a number."),
    ("float(x: N) -> float", "Converts a number."),
    ("double(x: N) -> double", "Converts a number."),
    ("floor(x: fixed) -> int", "Rounds down."),
    ("as_int(x: fixed) -> int", "The same bits, as an `int`."),
    ("as_fixed(bits: int) -> fixed", "The same bits, as a `fixed`."),
    ("float_bits(x: float) -> int", "The same bits, as an `int`."),
    ("float_from_bits(bits: int) -> float", "The same bits, as a `float`."),
    ("double_bits(x: double) -> long", "The same bits, as a `long`."),
    ("double_from_bits(bits: long) -> double", "The same bits, as a `double`."),
    ("min(a: N, b: N) -> N", "The lesser. The operands mix as for `+`."),
    ("max(a: N, b: N) -> N", "The greater. The operands mix as for `+`."),
    ("abs(x: N) -> N", "`x` without its sign."),
    ("clamp(x: N, lo: N, hi: N) -> N", "`x`, kept from `lo` to `hi`."),
    ("len(xs: []T) -> int", "The elements of a slice, or the bytes of a string."),
    ("push(xs: []T, value: T)", "Appends to a slice."),
    ("words(n: int) -> []int", "A slice of `n` zeros."),
    ("buffer(n: int) -> []byte", "A slice of `n` zeros."),
    ("floats(n: int) -> []float", "A slice of `n` zeros."),
    ("doubles(n: int) -> []double", "A slice of `n` zeros."),
    ("fixeds(n: int) -> []fixed", "A slice of `n` zeros."),
    ("pointers(n: int) -> []pointer", "A slice of `n` nulls."),
    ("view(xs: []T, start: int, count: int) -> []T", "A slice that shares those elements."),
    ("keep(x: T) -> T", "Declares that `x` is meant to outlive its frame."),
    ("data_of(xs: []T) -> pointer", "The address of the first element. It is unsafe."),
    ("some(value: T) -> option", "An `option` with a payload of 32 bits."),
    ("none() -> option", "An `option` with no payload."),
    ("ok(value: T) -> result", "A `result` with a payload of 32 bits."),
    ("err(message: string) -> result", "A `result` that has failed."),
    ("panic(message: string)", "Ends the program with this message."),
    ("assert(test: bool, message: string)", "Ends the program unless `test` holds."),
    ("expect(test: bool)", "Fails the test unless this holds, and goes on."),
    ("expect_eq(got: T, want: T)", "Fails the test unless the two are equal, and goes on."),
    ("expect_near(got: N, want: N, tolerance: N)", "Fails the test unless the two are this near, and goes on."),
    ("List.len(xs: []T) -> int", "The elements of a slice."),
    ("List.push(xs: []T, value: T)", "Appends to a slice."),
    ("Log.trace(message: string)", "Logs at this level."),
    ("Log.debug(message: string)", "Logs at this level."),
    ("Log.info(message: string)", "Logs at this level."),
    ("Log.warn(message: string)", "Logs at this level."),
    ("Log.error(message: string)", "Logs at this level."),
];

/// Those that the game layer adds. `P` is any property.
const OF_GAMES: &[(&str, &str)] = &[
    ("self() -> entity", "The entity that this query or hook is running for."),
    ("tick_fixed()", "Runs the phases from `Input` to `LateUpdate` once."),
    ("tick_render()", "Runs the phases `Render` and `Overlay` once."),
    ("drain_actions()", "Reduces the actions that are waiting."),
    ("P.of(e: entity) -> P", "This entity's component, in place."),
    ("P.has(e: entity) -> bool", "Whether this entity has the component."),
    ("P.count() -> int", "How many entities have the component."),
    ("P.despawn_all()", "Despawns every entity that has the component."),
];

#[derive(Clone, Copy)]
pub struct Builtin {
    pub name: &'static str,
    pub signature: &'static str,
    pub about: &'static str,
}

/// Those that may stand at this word.
pub fn at<'a>(view: &View<'a>, word: usize) -> impl Iterator<Item = Builtin> + use<'a> {
    let (text, before) = (view.text, word.wrapping_sub(2));
    let owner = match text.tok(word.wrapping_sub(1)) {
        Tok::Mark(b'.') if view.names_record(before) => Some("P"),
        Tok::Mark(b'.') => Some(text.spelling(before)).filter(|&name| !name.is_empty() && name != "P"),
        _ => Some(""),
    };
    owner.into_iter().flat_map(of)
}

/// The one that is called at this word.
pub fn called_at(view: &View, word: usize) -> Option<Builtin> {
    let is_call = view.text.tok(word + 1) == Tok::Mark(b'(');
    is_call.then(|| at(view, word).find(|builtin| builtin.name == view.text.spelling(word)))?
}

/// Those that follow `owner.`, or for the empty owner, those that stand alone.
fn of(owner: &str) -> impl Iterator<Item = Builtin> {
    BUILTINS.iter().chain(OF_GAMES).filter_map(move |&(signature, about)| {
        let path = signature.split('(').next()?;
        let (own, name) = path.split_once('.').unwrap_or(("", path));
        (own == owner).then_some(Builtin { name, signature, about })
    })
}

#[test]
fn every_builtin_of_the_checker_is_described() {
    let described = |owner| Vec::from_iter(of(owner).map(|builtin| builtin.name));
    // Only the prelude may call `truncate`.
    let names = fence_parse::BUILTINS.iter().map(|&(name, _)| name).filter(|&name| name != "truncate");
    assert_eq!(Vec::from_iter(names.filter(|name| !described("").contains(name))), [""; 0]);
    assert_eq!(described("Log"), fence_parse::LOG_LEVELS);
}
