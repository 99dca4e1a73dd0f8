//! Interned names and string literals.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Sym(pub(crate) u32);

impl Sym {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether this is one of [`sym`], as every keyword is.
    pub(crate) fn is_known(self) -> bool {
        self.index() < KNOWN.len()
    }
}

/// The most bytes of a name that [`Symbols::intern_short`] takes.
pub(crate) const SHORT: usize = size_of::<u128>();

const RECENT_BITS: u32 = 10;

pub struct Symbols {
    all: IndexSet<Box<[u8]>, FxBuildHasher>,
    /// Short names, padded with zeros, each in the slot that it hashes to.
    recent: Box<[(u128, Sym); 1 << RECENT_BITS]>,
}

impl Default for Symbols {
    fn default() -> Self {
        let all = KNOWN.iter().map(|word| word.as_bytes().into()).collect();
        Self { all, recent: Box::new([(0, Sym(0)); _]) }
    }
}

impl Symbols {
    pub fn intern(&mut self, text: impl AsRef<[u8]>) -> Sym {
        let text = text.as_ref();
        Sym(self.all.get_index_of(text).unwrap_or_else(|| self.all.insert_full(text.into()).0) as u32)
    }

    /// Interns the name that is the first `length` bytes of `window`.
    #[inline]
    pub(crate) fn intern_short(&mut self, window: &[u8; SHORT + 1], length: usize) -> Sym {
        let [bytes @ .., _] = *window;
        let name = u128::from_le_bytes(bytes) & u128::MAX >> (8 * (SHORT - length));
        let slot = ((name ^ name >> 61) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - RECENT_BITS);
        if self.recent[slot as usize].0 != name {
            self.recent[slot as usize] = (name, self.intern(&window[..length]));
        }
        self.recent[slot as usize].1
    }

    /// Interns all that `other` has, and gives the number here of each symbol there.
    pub(crate) fn absorb(&mut self, other: &Self) -> Vec<Sym> {
        let known = (0..KNOWN.len() as u32).map(Sym);
        known.chain(other.all[KNOWN.len()..].iter().map(|text| self.intern(text))).collect()
    }

    /// The text of each symbol, from number `first` on.
    pub fn texts_from(&self, first: usize) -> impl Iterator<Item = &[u8]> {
        self.all[first..].iter().map(|text| &**text)
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn find(&self, text: &str) -> Option<Sym> {
        self.all.get_index_of(text.as_bytes()).map(|index| Sym(index as u32))
    }

    #[inline]
    pub fn bytes(&self, sym: Sym) -> &[u8] {
        &self.all[sym.index()]
    }

    /// A name's text. A string literal that is not UTF-8 gives a placeholder.
    #[inline]
    pub fn text(&self, sym: Sym) -> &str {
        str::from_utf8(self.bytes(sym)).unwrap_or("\u{fffd}")
    }
}

/// Every word that the grammar knows. Most of them may also be names.
pub fn keywords() -> &'static [&'static str] {
    &KNOWN[..sym::WILDCARD.index()]
}

pub fn basic_types() -> &'static [&'static str] {
    &KNOWN[sym::BOOL.index()..=sym::WORDS.index()]
}

macro_rules! known {
    ($($name:ident $text:literal)*) => {
        const KNOWN: &[&str] = &[$($text),*];

        /// The words that the parser and the checker look for. One that the prelude declares is read for every program.
        pub mod sym {
            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Position { $($name),* }

            $(pub const $name: super::Sym = super::Sym(Position::$name as u32);)*
        }
    };
}

known! {
    ACTION "action" ALIAS "alias" AND "and" AS "as" ATTACH "attach" BECOME "become" BIND "bind" BREAK "break"
    CANCEL "cancel" CANCELLABLE "cancellable" COMPONENT "component" CONST "const" CONTINUE "continue" DEF "def"
    DESPAWN "despawn" DETACH "detach" DISABLE "disable" DISPATCH "dispatch" ELSE "else" EMIT "emit" ENABLE "enable"
    ENTER "enter" ENTRY "entry" ENUM "enum" EVENT "event" EXIT "exit" EXPORT "export" EXTERN "extern" FALSE "false"
    FN "fn" FOR "for" FRIEND "friend" FROM "from" FUNCTION "function" HANDLER "handler" IF "if" IMPORT "import" IN "in"
    INTERNAL "internal" IS "is" LASTS "lasts" LAYER "layer" LET "let" LOADS "loads" MACHINE "machine" MATCH "match"
    MODEL "model" MODULE "module" MUT "mut" NAMESPACE "namespace" NEW "new" NOT "not" NULL "null" NUMBERS "numbers"
    OF "of" ON "on" OPEN "open" OR "or" PHASE "phase" PORT "port" PREFAB "prefab" PROGRAM "program" PROPERTY "property"
    PROP "prop" PUBLIC "public" QUERY "query" REDUCER "reducer" REGISTRY "registry" RETURN "return" SCENE "scene" SHOWS "shows"
    SPAWN "spawn" START "start" STATE "state" SYSTEM "system" TEST "test" THEN "then" TRUE "true" TRY "try" UI "ui"
    UNSAFE "unsafe" USES "uses" VAR "var" VIEW "view" WHERE "where" WHILE "while" WILDCARD "_"

    BOOL "bool" BYTE "byte" BYTES "bytes" COUNTDOWN "countdown" DOUBLE "double" DOUBLES "doubles" ENTITY "entity"
    FIXED "fixed" FIXEDS "fixeds" FLOAT "float" FLOATS "floats" INT "int" LONG "long" POINTER "pointer"
    POINTERS "pointers" STRING "string" KEY_TYPE "Key" VOID "void" WORDS "words"

    ERROR "error" TICK "tick"

    ALIASES "aliases" ALLOC_OK "alloc_ok" ALLOCATES "allocates" BARE "bare" COLLECTS "collects" COMPUTED "Computed"
    CREATES "creates" DETERMINISTIC "deterministic" FOLD "fold" FRAME "frame" IN_NAMESPACE "Namespace" LOCATED "located"
    MARKS "marks" MAX "max" MUTATES "mutates" NEEDS_UNSAFE "needs_unsafe" OWNS "owns" PER_MAP "PerMap"
    CHUNKED "Chunked"
    PRIVATE "private" PURE "pure" REF "Ref" TRANSIENT "Transient"
    QUERIES "Queries" READS "reads" REENTERS "reenters" RELEASES "releases" SEEKS "seeks" STOPS "stops" VALUE "value"
    WHOLE "whole" DRAFTS "drafts" LOCAL "local" INLINE "inline" NOINLINE "noinline"

    TARGET "Target" COLUMN "Column" ROW_VERB "RowVerb" TABLE_MACHINE "Machine" ROW "Row" TABLE "Table"
    NET "Net" BROADCAST "Broadcast" VALIDATE "Validate" PREDICTED "Predicted" TEXT_KEY "TextKey"

    // An attribute that no program can write.
    ONCE "runs once"
}
