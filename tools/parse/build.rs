//! Indexes `prelude/*.ludic` for the compiler to embed, so that a program has only those declarations parsed that it may
//! need. A syntax error in the prelude fails the build.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs, io};

use fence_syntax::{Decl, DeclKind, Dialect, File, Name, sym};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=prelude");
    let mut names = Vec::new();
    for entry in fs::read_dir("prelude")? {
        names.extend(entry?.file_name().into_string().ok().filter(|name| name.ends_with(".ludic")));
    }
    names.sort();
    let (mut files, mut decls, mut offered) = (String::new(), Vec::new(), Vec::new());
    for (number, name) in names.iter().enumerate() {
        let source = fs::read(Path::new("prelude").join(name))?;
        let file = File::parse(&source, Dialect::Prelude);
        for error in &file.errors {
            println!("cargo::error=prelude/{name}:{}: {}", error.span.line(), error.message);
        }
        _ = writeln!(
            files,
            "({name:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/prelude/\", {name:?}))),"
        );
        for decl in &file.decls {
            let keyword = file.token_at(decl.span).expect("a declaration starts with a token").start;
            let bytes = file.around(keyword).last().expect("a declaration has an extent").bytes.clone();
            let line = source[..bytes.start].split(|&byte| byte == b'\n').count();
            offered.extend(
                offers(&file, decl)
                    .iter()
                    .map(|(name, offer)| (file.symbols.text(name.sym).to_owned(), *offer, decls.len())),
            );
            decls.push(format!("Excerpt {{ file: {number}, line: {line}, bytes: {bytes:?} }},\n"));
        }
    }
    offered.sort();
    let names: String =
        offered.iter().map(|(name, offer, decl)| format!("({name:?}, Offer::{offer}, {decl}),\n")).collect();
    let prelude = format!("Prelude {{ files: &[{files}], decls: &[{}], names: &[{names}] }}", decls.concat());
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("prelude.rs"), prelude)
}

/// Each name whose mention needs this declaration, and its `fence_project::Offer`.
fn offers(File { tree, .. }: &File, decl: &Decl) -> Vec<(Name, &'static str)> {
    let if_exported = |offer| if decl.exported { offer } else { "Nothing" };
    match &decl.kind {
        DeclKind::Function(function) => vec![(function.name, if_exported("Function"))],
        DeclKind::Data(data) => vec![(data.name, if_exported("Value"))],
        DeclKind::Record(record) => vec![(record.name, if_exported("Type"))],
        DeclKind::Enum(name, variants) => {
            let is_tagged = tree[*variants].iter().any(|variant| !variant.payloads.is_empty());
            let bare = if is_tagged { if_exported("Value") } else { "Nothing" };
            let variants = tree[*variants].iter().map(|variant| (variant.name, bare));
            ["Type", "Value"].map(|offer| (*name, if_exported(offer))).into_iter().chain(variants).collect()
        }
        DeclKind::Namespace(name, members) => {
            let bare = members.iter().filter_map(|member| tree.attr(member.decl.attrs, sym::BARE));
            let bare =
                bare.flat_map(|attr| &tree[attr.args]).filter_map(|arg| Some((tree.name(arg.value)?, "Function")));
            [(*name, "Namespace")].into_iter().chain(bare).collect()
        }
        _ => Vec::new(),
    }
}
