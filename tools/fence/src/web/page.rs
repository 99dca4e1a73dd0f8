//! The page that runs a module in a browser, and the pack beside it.

use std::fs;
use std::path::{Path, PathBuf};

use fence_schema::summary::Summary;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::MODULE;
use crate::assets::{self, BUNDLED_PACK};
use crate::error::{Error, Result};

pub const PAGE: &str = "index.html";
const MARKUP: &str = include_str!("../../web/page/index.html");
const OWN_MARK: &str = r#"<meta name="generator" content="Fence">"#;
const SCRIPT: &str = concat!(
    include_str!("../../web/host.js"),
    include_str!("../../web/page/files.js"),
    include_str!("../../web/page/sound.js"),
    include_str!("../../web/page/screen.js"),
    include_str!("../../web/page/input.js"),
    include_str!("../../web/page/main.js"),
);

/// The name and content of each file that goes in `folder` beside the module.
pub fn files(folder: &Path, module: &[u8], summary: &Summary) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let page = folder.join(PAGE);
    if fs::read(&page).is_ok_and(|old| !String::from_utf8_lossy(&old).contains(OWN_MARK)) {
        return Err(Error::Usage(format!("Fence did not write {}; give the output another folder", page.display())));
    }
    let (name, pack) = assets::name_and_pack(&summary.entry, folder)?;
    // The version goes in the file's URL, so that no cache joins the files of two builds.
    let about = |name: &str, bytes: &[u8]| json!({ "name": name, "size": bytes.len(), "version": format!("{:016x}", xxh3_64(bytes)) });
    let title = summary.options.title.as_ref().unwrap_or(&name);
    let settings =
        json!({ "name": name, "title": title, "module": about(MODULE, module), "pack": about(BUNDLED_PACK, &pack) });
    let html = format!("{MARKUP}{}<script type=\"module\">\n{SCRIPT}</script>\n", data_block("game", &settings));
    Ok(vec![(BUNDLED_PACK.into(), pack), (PAGE.into(), html.into())])
}

/// With no `<` in it, no text can end the element.
pub fn data_block(id: &str, data: &Value) -> String {
    format!("<script type=\"application/json\" id=\"{id}\">{}</script>\n", data.to_string().replace('<', "\\u003c"))
}
