//! Holds the tests and the manual to the prelude, which is the one declaration of the library.
//!
//! `UPDATE_DOCS=1 cargo test --test library methods` rewrites docs/methods.md.

use crate::common;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::{env, fs};

use common::{files_under, repository};

#[derive(Default)]
pub struct Namespace {
    about: String,
    pub methods: Vec<Method>,
    constants: Vec<String>,
}

pub struct Method {
    pub name: String,
    /// What follows the name, for each overload.
    pub signatures: Vec<String>,
    bare: Vec<String>,
    about: String,
}

fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
}

impl Namespace {
    fn declare(&mut self, declaration: &str, about: String) {
        let Some((attributes, rest)) = declaration.split_once("function ") else { return };
        if attributes.contains("internal") {
            return;
        }
        let head = match attributes.contains("extern") {
            true => rest.rsplit_once(" = \"").unwrap().0,
            false => rest.split(" {").next().unwrap(),
        };
        let (name, signature) = head.split_at(head.find(['(', '<']).unwrap());
        let signature = signature.replace("( ", "(").replace(" )", ")").replace(" -> void", "");
        if let Some(method) = self.methods.iter_mut().find(|method| method.name == name) {
            return method.signatures.push(signature);
        }
        let bare = between(attributes, "@bare(", ")").into_iter().flat_map(|names| names.split(", "));
        let bare = bare.map(String::from).collect();
        self.methods.push(Method { name: name.into(), signatures: vec![signature], bare, about });
    }
}

/// The prelude's layout is regular: a namespace's members are indented once, under their comments.
pub fn namespaces() -> BTreeMap<String, Namespace> {
    let mut all = BTreeMap::<String, Namespace>::new();
    for file in files_under(&repository("tools/parse/prelude")) {
        let (mut open, mut comment, mut pending) = (None, Vec::new(), String::new());
        let source = fs::read_to_string(file).unwrap();
        for line in source.lines() {
            if let Some(text) = line.strip_prefix("# ").or(line.strip_prefix("  # ")) {
                comment.push(text);
                continue;
            }
            if let Some(name) = between(line, "namespace ", " {") {
                open = Some(name);
                let namespace = all.entry(name.into()).or_default();
                namespace.about = format!("{} {}", namespace.about, comment.join(" ")).trim().into();
            } else if line == "}" {
                open = None;
            } else if let Some(namespace) = open.and_then(|name| all.get_mut(name)) {
                namespace.constants.extend(between(line, "  const ", ":").map(String::from));
                if !pending.is_empty() || !line.starts_with("   ") && (line.contains("function ") || line.contains('@'))
                {
                    write!(pending, " {}", line.trim()).unwrap();
                    if !pending.contains(" {") && !pending.contains(" = \"") {
                        continue;
                    }
                    namespace.declare(&std::mem::take(&mut pending), comment.join(" "));
                }
            }
            comment.clear();
        }
    }
    all
}

/// Whether `name(` stands in the code as a whole name.
fn calls(code: &str, name: &str) -> bool {
    let is_part_of_a_name = |letter: char| letter.is_alphanumeric() || "_.".contains(letter);
    code.match_indices(&format!("{name}(")).any(|(at, _)| !code[..at].ends_with(is_part_of_a_name))
}

#[test]
fn every_method_is_called_by_a_test_program() {
    let programs = files_under(&repository("tests")).into_iter().filter(|file| {
        file.extension().is_some_and(|ending| ending == "ludic") && !file.iter().any(|folder| folder == "rejected")
    });
    let sources: String = programs.map(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned()).collect();
    let code: String =
        sources.lines().filter(|line| !line.trim_start().starts_with('#')).collect::<Vec<_>>().join("\n");
    let methods: Vec<String> = namespaces()
        .iter()
        .flat_map(|(name, namespace)| namespace.methods.iter().map(move |method| format!("{name}.{}", method.name)))
        .collect();
    assert!(methods.len() > 400, "only {} methods were found in the prelude", methods.len());
    let uncalled: Vec<_> = methods.iter().filter(|method| !calls(&code, method)).collect();
    assert!(uncalled.is_empty(), "no program under tests/ calls {uncalled:?}");
}

fn quoted(items: &[String]) -> String {
    items.iter().map(|item| format!("`{item}`")).collect::<Vec<_>>().join(", ")
}

fn row(method: &Method) -> String {
    let Method { name, signatures, bare, about } = method;
    assert!(!about.is_empty(), "{name} has no comment");
    let types = |signature: &str| -> Vec<String> {
        signature.split(": ").skip(1).map(|rest| rest.split([',', ')']).next().unwrap().into()).collect()
    };
    // An overload is known by the first of its types that sets it apart.
    let usual = types(&signatures[0]);
    let first_type = |signature: &String| {
        let own = types(signature);
        own.iter().zip(&usual).find(|(own, usual)| own != usual).map_or(&own[0], |(own, _)| own).clone()
    };
    let mut row = format!("| `{name}{}` | {about}", signatures[0]);
    if signatures.len() > 1 {
        write!(row, " Also for {}.", quoted(&signatures[1..].iter().map(first_type).collect::<Vec<_>>())).unwrap();
    }
    if !bare.is_empty() {
        write!(row, " Bare: {}.", quoted(bare)).unwrap();
    }
    row + " |\n"
}

#[test]
fn the_manual_lists_every_method() {
    let all = namespaces();
    let links: Vec<_> = all.keys().map(|name| format!("[{name}](#{})", name.to_lowercase())).collect();
    let mut page = format!(
        "# Library methods\n\nEvery namespace of the [standard library](library.md). `tests/library/methods.rs` makes this page \
         from the declarations in `tools/parse/prelude`.\n\n{}\n",
        links.join(" · ")
    );
    for (name, namespace) in &all {
        write!(page, "\n## {name}\n\n{}\n", namespace.about).unwrap();
        if !namespace.methods.is_empty() {
            page += "\n| method | meaning |\n| --- | --- |\n";
            page.extend(namespace.methods.iter().map(row));
        }
        if !namespace.constants.is_empty() {
            write!(page, "\nConstants: {}.\n", quoted(&namespace.constants)).unwrap();
        }
    }
    let path = repository("docs/methods.md");
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    let written = fs::read_to_string(path).unwrap();
    assert!(written == page, "docs/methods.md is stale: run `UPDATE_DOCS=1 cargo test --test library methods`");
}
