//! What Fence gives each editor: the grammar for VS Code, and the manual's lines for Neovim.

use crate::common::{Project, have, repository, run};

use std::fs;

use serde_json::{Value, json};

/// `FENCE_BLESS=1` writes the compiler's words into the grammar.
#[test]
fn the_grammar_has_the_compilers_words() {
    let folder = repository("tools/fence/editors/vscode");
    let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
    let manifest: Value = serde_json::from_str(&read("package.json")).unwrap();
    let path = manifest["contributes"]["grammars"][0]["path"].as_str().unwrap();
    let mut wanted = read(path);
    let grammar: Value = serde_json::from_str(&wanted).unwrap();
    let lists = [
        ("keyword.control.ludic", fence_syntax::keywords()),
        ("support.type.primitive.ludic", fence_syntax::basic_types()),
    ];
    for (scope, words) in lists {
        let rule = grammar["patterns"].as_array().unwrap().iter().find(|rule| rule["name"] == scope).unwrap();
        let listed = rule["match"].as_str().unwrap().split_once(r"\b(").unwrap().1.split_once(')').unwrap().0;
        wanted = wanted.replace(listed, &words.join("|"));
    }
    if std::env::var_os("FENCE_BLESS").is_some() {
        fs::write(folder.join(path), &wanted).unwrap();
    }
    assert!(read(path) == wanted, "the grammar is behind the compiler: run this test with FENCE_BLESS=1");
}

const SESSION: &str = r#"
local seen = {}
local function await(name, look)
  vim.wait(120000, function() seen[name] = look(); return seen[name] ~= nil end, 20)
end
local line = vim.fn.getline(4)
vim.api.nvim_buf_set_lines(0, 4, 4, true, { '    print("😀" + nowhere)' })
await('diagnostic', function()
  local first = vim.diagnostic.get(0)[1]
  return first and vim.api.nvim_buf_get_text(0, first.lnum, first.col, first.end_lnum, first.end_col, {})[1]
end)
vim.api.nvim_buf_set_lines(0, 4, 5, true, {})
await('hint', function()
  local first = vim.lsp.inlay_hint.get({ bufnr = 0 })[1]
  return first and { first.inlay_hint.label, first.inlay_hint.position.line }
end)
vim.api.nvim_win_set_cursor(0, { 4, (line:find('Dot')) })
vim.lsp.buf.definition()
await('definition', function()
  return vim.fn.expand('%:t') ~= 'main.ludic' and { vim.fn.expand('%:t'), vim.fn.expand('<cword>') } or nil
end)
io.stdout:write(vim.json.encode(seen))
"#;

#[test]
fn neovim_shows_a_diagnostic_a_definition_and_a_hint() {
    if !have("nvim") {
        return;
    }
    let page = fs::read_to_string(repository("docs/editors.md")).unwrap();
    let settings = page.split_once("```lua\n").unwrap().1.split_once("```").unwrap().0;
    let main = "program P {\n  import \"dot.ludic\"\n  entry {\n    let dot = new Dot; print(dot.x)\n  }\n}\n";
    let files = [
        ("main.ludic", main),
        ("dot.ludic", "\nproperty Dot { x: int }\n"),
        ("init.lua", settings),
        ("session.lua", SESSION),
    ];
    let project = Project::with(&files);
    let arguments = ["--headless", "--clean", "-n", "-u", "init.lua", "main.ludic", "+luafile session.lua", "+qall!"];
    let outcome = run(project.command("nvim", arguments).env("XDG_STATE_HOME", project.cache())).succeeds();
    let seen: Value = serde_json::from_str(&outcome.stdout).unwrap_or_default();
    assert_eq!(
        seen,
        json!({ "diagnostic": "nowhere", "hint": ["stack", 3], "definition": ["dot.ludic", "Dot"] }),
        "{outcome}"
    );
}
