// The data, and the small parts that every view is built from. The user's text only ever becomes text nodes.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

// What each site of the run grew by in all its bad frames, largest first.
data.growth = data.run?.culprits.map((culprit) => ({ ...culprit, bytes: 0, frames: 0, first: null })) ?? [];
for (const { index, sites } of data.run?.bad ?? []) {
  for (const [culprit, bytes] of sites) {
    data.growth[culprit].bytes += bytes;
    data.growth[culprit].frames += 1;
    data.growth[culprit].first ??= index;
  }
}
data.growth.sort((a, b) => b.bytes - a.bytes);

/** The holders that were rising as the run ended, leaks first. */
const growers = data.run?.growth?.holders ?? [];
/** Under `growth` no single frame is judged. */
const judgesFrames = data.run?.mode !== "growth";

const SHAPES = { static: "○", stack: "▲", frame: "◆", heap: "■" };
const KINDS = {
  fgrow: { serious: true, meaning: "only ever grows" },
  fkeep: { serious: false, meaning: "may outlive its frame" },
  falloc: { serious: false, meaning: "allocated in a frame" },
  fbirth: { serious: false, meaning: "garbage made outside a frame" },
  rdrop: { serious: true, meaning: "a new handle is dropped" },
  oleak: { serious: true, meaning: "an owned handle is not released" },
};

/** Makes an element. `onclick` is a listener, other keys are attributes, and a child that is not there is skipped. */
function element(tag, { onclick, ...attributes } = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (onclick) node.addEventListener("click", onclick);
  node.append(...children.flat(2).filter((child) => child !== null && child !== undefined && child !== false));
  return node;
}

const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const formatNumber = (number) => numbers.format(number);
const counted = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
const clamp = (number, low, high) => Math.max(low, Math.min(number, high));

function inUnits(amount, step, units) {
  const power = clamp(Math.floor(Math.log(Math.abs(amount) || 1) / Math.log(step)), 0, units.length - 1);
  return `${formatNumber(amount / step ** power)} ${units[power]}`;
}
const formatBytes = (bytes) => inUnits(bytes, 1024, ["B", "KiB", "MiB", "GiB"]);
const formatTime = (micros) => inUnits(micros, 1000, ["µs", "ms", "s"]);

/** A sentence whose `quoted` names are set as code. */
const sentence = (text) => text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));

const placementChip = (placement, label = placement) =>
  element("span", { class: `chip ${placement}` }, `${SHAPES[placement]} ${label}`);

function findingChip(kind, label = kind) {
  const { serious, meaning } = KINDS[kind];
  return element("span", { class: `chip finding ${serious ? "serious" : ""}`, title: meaning }, serious && "! ", label);
}

/** The functions from a frame root down to this branch of the tree. */
function chainTo(branch) {
  const chain = [];
  for (let index = branch; index !== null; index = data.tree[index].parent) chain.push(data.tree[index]);
  return chain.reverse();
}

const branchName = (branch) => (branch.closure ? `closure in ${branch.name}` : branch.name);

/** Calls the handler that `keys` has for a key press. */
function onKeys(node, keys) {
  node.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
}

/** A table with a row of cells for each of `rows`. */
function table(headings, rows) {
  const head = element(
    "tr",
    {},
    headings.map((heading) => element("th", { scope: "col" }, heading)),
  );
  return element(
    "table",
    {},
    element("thead", {}, head),
    element(
      "tbody",
      {},
      rows.map((row) => element("tr", {}, row)),
    ),
  );
}
