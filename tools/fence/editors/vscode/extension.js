// @ts-check
// Starts `fence lsp`, and starts it again when its settings change.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/** @returns {Promise<void>} */
async function deactivate() {
  if (client?.isRunning()) await client.stop();
  client = undefined;
}

/** @returns {Promise<void>} */
async function restart() {
  await deactivate();
  const settings = vscode.workspace.getConfiguration("fence");
  const server = { command: settings.get("path", "fence"), args: ["lsp", ...settings.get("flags", [])] };
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "ludic" }));
  client = new LanguageClient("fence", "Fence", server, { documentSelector });
  await client.start();
}

/**
 * @param {vscode.ExtensionContext} context
 * @returns {Promise<void>}
 */
function activate(context) {
  context.subscriptions.push(
    vscode.commands.registerCommand("fence.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("fence") && restart()),
  );
  return restart();
}

module.exports = { activate, deactivate };
