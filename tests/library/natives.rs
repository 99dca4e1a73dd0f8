//! The prelude's `extern`s against the functions that they name, and fencert's layers against their rules.

use crate::common;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use common::{Project, repository};
use fence_abi::natives::{self, Effects, Passed, Signature, WHOLE_SLICE};

static ARCHIVE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let read = |name| fs::read(format!("{}/lib{name}.a", env!("OUT_DIR"))).unwrap();
    ["fencert", "fencert_annex_http", "fencert_annex_library"].map(read).concat()
});
static TABLE: LazyLock<BTreeMap<&str, Signature>> = LazyLock::new(|| natives::table(&ARCHIVE));

/// An `extern function`, with its types as they are written.
struct Declaration<'a> {
    attributes: &'a str,
    params: Vec<&'a str>,
    result: &'a str,
    symbol: &'a str,
}

fn files_under(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let all = paths.flat_map(|path| if path.is_dir() { files_under(&path, ending) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|own| own == ending)).collect()
}

/// Every file of the prelude, without its lines of comment.
fn prelude() -> String {
    let files = files_under(&repository("tools/parse"), "ludic").into_iter();
    let files = files.filter(|path| path.iter().any(|part| part == "prelude"));
    let text: String = files.map(|path| fs::read_to_string(path).unwrap()).collect();
    text.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(|line| [line, "\n"]).collect()
}

fn declarations(source: &str) -> Vec<Declaration<'_>> {
    let read = |at: usize| {
        let (before, rest) = source.split_at(at);
        // Attributes stand before the keyword, on its line or on one of their own.
        let line = before.rfind('\n').map_or(0, |end| end + 1);
        let earlier = before[..line].trim_end().rfind('\n').map_or(0, |end| end + 1);
        let has_own_line = before[earlier..line].split_whitespace().all(|word| word.starts_with('@'));
        let (params, rest) = rest.split_once('(')?.1.split_once(')')?;
        let (result, rest) = rest.split_once("= \"")?;
        let params = params.split(',').filter_map(|param| Some(param.split_once(':')?.1.split('=').next()?.trim()));
        Some(Declaration {
            attributes: &before[if has_own_line { earlier } else { line }..],
            params: params.collect(),
            result: result.trim().trim_start_matches("->").trim(),
            symbol: rest.split_once('"')?.0,
        })
    };
    let all = source.match_indices("extern function ");
    all.map(|(at, _)| read(at).unwrap_or_else(|| panic!("cannot read: {:.80}", &source[at..]))).collect()
}

impl Declaration<'_> {
    fn has(&self, attribute: &str) -> bool {
        self.attributes.split_whitespace().any(|own| own == attribute)
    }

    fn passed(ty: &str, slices_whole: bool) -> Passed {
        match ty {
            "" | "void" => Passed::Nothing,
            "int" | "bool" | "fixed" | "byte" | "entity" => Passed::Int,
            "long" => Passed::Long,
            "float" => Passed::Float,
            "double" => Passed::Double,
            "string" => Passed::Text,
            "pointer" | "Val" => Passed::Address(0),
            _ if ty.starts_with("[]") && slices_whole => Passed::Address(WHOLE_SLICE),
            "[]byte" => Passed::Address(1),
            "[]int" | "[]bool" | "[]fixed" | "[]float" => Passed::Address(4),
            "[]long" | "[]double" | "[]string" => Passed::Address(8),
            // Only a type parameter has a name of one letter.
            _ if ty.trim_start_matches("[]").len() == 1 => Passed::Address(0),
            _ => panic!("this test does not know how a `{ty}` crosses to a native"),
        }
    }

    /// None if the runtime has no such native.
    fn verdict(&self) -> Option<Result<(), String>> {
        let params = self.params.iter().map(|ty| Self::passed(ty, self.has("@whole"))).collect();
        let [located, stops, allocates, drafts, aliases] =
            ["@located", "@stops", "@allocates", "@drafts", "@aliases"].map(|own| self.has(own));
        let declared = Signature { params, result: Self::passed(self.result, true) };
        Some(TABLE.get(self.symbol)?.check(&declared, Effects { located, stops, allocates, drafts, aliases }))
    }

    /// C that compiles only if its own headers declare this function so.
    fn in_c(&self, number: usize) -> String {
        let c_type = |ty: &str| match ty {
            "string" => "const char *".to_string(),
            "pointer" => "char **".into(),
            "" => "void".into(),
            same => same.into(),
        };
        let params: Vec<_> = self.params.iter().map(|ty| c_type(ty)).collect();
        let params = if params.is_empty() { "void".into() } else { params.join(", ") };
        format!("{} (*native{number})({params}) = {};\n", c_type(self.result), self.symbol)
    }
}

#[test]
fn every_extern_of_the_prelude_has_the_signature_of_its_function() {
    let prelude = prelude();
    let all = declarations(&prelude);
    assert!(all.len() > 250, "only {} externs were found", all.len());
    let wrong = all.iter().filter_map(|one| Some(format!("{}: {}", one.symbol, one.verdict()?.err()?)));
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));

    // The rest must be the C library's, but for those that only a page has, which the tests of the page call.
    let of_page = fs::read_to_string(repository("tools/fencert/system/src/web/entry.rs")).unwrap();
    let is_unknown = |one: &&Declaration| one.verdict().is_none() && !of_page.contains(&format!("fn {}(", one.symbol));
    let of_c = all.iter().filter(is_unknown).enumerate().map(|(number, one)| one.in_c(number));
    let headers = "#include <math.h>\n#include <stdlib.h>\n#include <unistd.h>\n".to_string();
    let project = Project::with(&[("natives.c", &of_c.fold(headers, |text, line| text + &line))]);
    project.shell("cc -fsyntax-only -Werror natives.c").succeeds();
}

#[test]
fn a_wrong_signature_or_effect_is_found() {
    let is_right = |source: &str| declarations(source)[0].verdict().unwrap().is_ok();
    let wrong_forms = [
        (
            r#"@located extern function f(n: long) -> pointer = "fence_bytes""#,
            &[
                ("n: long", "n: int"),
                ("n: long", "n: long, more: int"),
                ("-> pointer", "-> int"),
                ("-> pointer", ""),
                ("@located", ""),
                ("@located", "@located @stops"),
                ("@located", "@located @allocates"),
                ("@located", "@located @aliases"),
            ][..],
        ),
        (
            r#"extern function f(s: []int, n: int) = "fence_sort_ints""#,
            &[("[]int", "[]long"), ("extern", "@whole extern")],
        ),
        (r#"@whole extern function f<T>(s: []T, a: int, b: int, n: int) = "fence_list_shift""#, &[("@whole", "")]),
        (r#"extern function f(p: string) -> bool = "fence_fs_exists""#, &[("string", "[]byte"), ("bool", "float")]),
        (
            r#"@drafts extern function f(s: string, n: int, managed: bool) -> string = "fence_text_upper""#,
            &[("@drafts", "@allocates"), ("-> string", "-> pointer")],
        ),
        (r#"@stops extern function f(status: int) = "fence_exit""#, &[("@stops", "")]),
    ];
    for (right, edits) in wrong_forms {
        assert!(is_right(right), "{right}");
        edits.iter().for_each(|(old, new)| assert!(!is_right(&right.replace(old, new)), "{right}: {old} as {new}"));
    }
}

#[test]
fn each_native_that_a_stage_knows_by_name_exists() {
    let stages = ["parse", "escape", "frame", "emit"].map(|stage| files_under(&repository("tools").join(stage), "rs"));
    let is_symbol = |word: &str| word.starts_with("fence_") && word != "fence_" && !word.contains([' ', ':', '(', '{']);
    for path in stages.concat() {
        let text = fs::read_to_string(&path).unwrap();
        let quoted = text.split('"').filter(|word| is_symbol(word));
        quoted.for_each(|symbol| assert!(TABLE.contains_key(symbol), "{}: there is no `{symbol}`", path.display()));
    }
}

#[test]
fn only_the_system_layer_and_the_back_ends_reach_the_operating_system() {
    let allowed = [
        "system",
        "machine",
        "annex/http",
        "annex/library/src/machine.rs",
        "platform/src/window",
        "platform/src/sound/alsa.rs",
    ]
    .map(|part| repository("tools/fencert").join(part));
    for path in files_under(&repository("tools/fencert"), "rs") {
        let text = fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]").next().unwrap();
        let found = [
            "libc::",
            "std::os",
            "std::fs",
            "std::net",
            "std::process",
            "std::thread",
            "env::var",
            "Instant",
            "SystemTime",
        ];
        let found =
            found.into_iter().find(|word| code.contains(word) && !allowed.iter().any(|own| path.starts_with(own)));
        assert_eq!(found, None, "{} should ask fencert-system", path.display());
    }
}
