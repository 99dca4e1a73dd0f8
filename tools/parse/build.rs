//! Lists `prelude/*.ludic` for the compiler to embed, each with the names that it declares, so that a program has only
//! those files parsed that it may need. A syntax error in one fails the build.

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
    let mut list = String::new();
    for name in names {
        let file = File::parse(&fs::read(Path::new("prelude").join(&name))?, Dialect::Prelude);
        for error in &file.errors {
            println!("cargo::error=prelude/{name}:{}: {}", error.span.line(), error.message);
        }
        let offers = file.decls.iter().flat_map(|decl| offers(&file, decl));
        let offers: Vec<_> =
            offers.map(|(name, offer)| format!("({:?}, Offer::{offer})", file.symbols.text(name.sym))).collect();
        let source = format!("include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/prelude/\", {name:?}))");
        _ = writeln!(list, "LibraryFile {{ name: {name:?}, source: {source}, names: &[{}] }},", offers.join(", "));
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("prelude.rs"), format!("&[{list}]"))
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
