// The table of findings, and the tree of what the frame roots reach.

const PAGE_OF_ROWS = 200;

const compareText = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
const KIND_ORDER = Object.keys(KINDS);
const COLUMNS = {
  Kind: (a, b) => KIND_ORDER.indexOf(a.kind) - KIND_ORDER.indexOf(b.kind),
  Line: (a, b) => compareText(a.file, b.file) || a.line - b.line,
  Function: (a, b) => compareText(a.function, b.function),
  Root: (a, b) => compareText(rootName(a), rootName(b)),
};

const listing = { kinds: new Set(KIND_ORDER), column: "Kind", direction: 1, shown: PAGE_OF_ROWS };

// A branch comes after its parent, so one pass down finds the roots, and one pass up the totals.
for (const branch of data.tree) {
  const parent = data.tree[branch.parent];
  Object.assign(branch, { root: parent?.root ?? branch, children: [], below: { falloc: 0, fkeep: 0 } });
  parent?.children.push(branch);
}
for (const { kind, branch } of data.findings) {
  if (branch !== null && kind in data.tree[branch].below) data.tree[branch].below[kind] += 1;
}
for (const { parent, below } of data.tree.toReversed()) {
  if (parent !== null) for (const kind in below) data.tree[parent].below[kind] += below[kind];
}

const rootName = (finding) => data.tree[finding.branch]?.root.name ?? "";

function drawFindings() {
  const words = byId("finding-filter").value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (finding) => {
    const text = `${finding.file}:${finding.line} ${finding.function} ${rootName(finding)} ${finding.message}`;
    return words.every((word) => text.toLowerCase().includes(word));
  };
  const found = data.findings.filter((finding) => listing.kinds.has(finding.kind) && matches(finding));
  found.sort((a, b) => COLUMNS[listing.column](a, b) * listing.direction);
  const rows = found
    .slice(0, listing.shown)
    .map((finding) =>
      element(
        "tr",
        {},
        element("td", {}, findingChip(finding.kind)),
        element("td", {}, placeLink(finding), element("small", {}, sentence(finding.message))),
        element("td", {}, element("code", {}, finding.function)),
        element("td", {}, element("code", {}, rootName(finding))),
      ),
    );
  byId("finding-rows").replaceChildren(...rows);
  byId("finding-count").textContent = `Showing ${formatNumber(rows.length)} of ${counted(found.length, "finding")}.`;
  byId("more-findings").hidden = rows.length === found.length;
  for (const heading of byId("finding-columns").children) {
    const order = listing.direction > 0 ? "ascending" : "descending";
    heading.setAttribute("aria-sort", heading.textContent === listing.column ? order : "none");
  }
}

function setUpFindings() {
  const change = (changes) => {
    Object.assign(listing, { shown: PAGE_OF_ROWS }, changes);
    drawFindings();
  };
  for (const kind of KIND_ORDER) {
    const box = element("input", { type: "checkbox", checked: "", value: kind });
    box.addEventListener("change", () => {
      listing.kinds[box.checked ? "add" : "delete"](kind);
      change({});
    });
    const count = data.findings.filter((finding) => finding.kind === kind).length;
    byId("finding-kinds").append(element("label", {}, box, findingChip(kind, `${kind} ${formatNumber(count)}`)));
  }
  for (const column in COLUMNS) {
    const onclick = () => change({ column, direction: listing.column === column ? -listing.direction : 1 });
    byId("finding-columns").append(element("th", { scope: "col" }, element("button", { onclick }, column)));
  }
  byId("finding-filter").addEventListener("input", () => change({}));
  byId("more-findings").addEventListener("click", () => change({ shown: listing.shown + PAGE_OF_ROWS }));
  drawFindings();
}

/** A list of branches, worst first, that grows a page at a time. Children are made when their parent opens. */
function drawBranches(branches, open) {
  const waiting = branches.toSorted((a, b) => b.below.fkeep - a.below.fkeep || b.below.falloc - a.below.falloc);
  const more = element("li", {}, element("button", { onclick: () => grow() }, "Show more"));
  const list = element("ul", { class: "tree" }, more);
  const grow = () => {
    more.before(...waiting.splice(0, PAGE_OF_ROWS).map((branch) => drawBranch(branch, open)));
    more.hidden = waiting.length === 0;
  };
  grow();
  return list;
}

function drawBranch(branch, open) {
  const toggle = branch.children.length
    ? element("button", { "aria-label": `What ${branch.name} reaches` })
    : element("span");
  const counts = Object.entries(branch.below).filter(([, count]) => count > 0);
  const chips = counts.map(([kind, count]) => findingChip(kind, `${kind} ${formatNumber(count)}`));
  const item = element(
    "li",
    {},
    element("div", { class: "branch" }, toggle, placeLink(branch, branchName(branch)), chips),
  );
  const expand = (expanded) => {
    toggle.setAttribute("aria-expanded", expanded);
    toggle.textContent = expanded ? "▾" : "▸";
    if (expanded) item.append(drawBranches(branch.children, false));
    else item.querySelector(".tree")?.remove();
  };
  if (branch.children.length) {
    expand(open && branch.below.fkeep > 0);
    toggle.addEventListener("click", () => expand(toggle.getAttribute("aria-expanded") !== "true"));
  }
  return item;
}

function setUpRoots() {
  const roots = data.tree.filter((branch) => branch.parent === null);
  const summary = roots.length
    ? `${counted(roots.length, "root")} and ${counted(data.tree.length - roots.length, "function")} below. ` +
      "Each function is shown once, on its shortest chain, with the findings in it and under it."
    : "This program has no frame root: no handler, no listener, and no function in a `tick` or `@frame` field.";
  byId("roots").append(element("p", { class: "hint" }, sentence(summary)), drawBranches(roots, true));
}
