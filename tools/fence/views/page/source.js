// The source and the inspector below it. Only the lines in sight are in the document, so any size opens at once.

const LINE_HEIGHT = 20;
const SPARE_LINES = 20;
const MOST_CHIPS = 6;

const files = new Map(data.files.map((file) => [file.path, file]));
for (const table of ["sites", "findings", "growth"]) {
  for (const file of files.values()) file[table] = new Map();
  for (const row of data[table]) {
    const byLine = files.get(row.file)?.[table];
    if (byLine && !byLine.get(row.line)?.push(row)) byLine.set(row.line, [row]);
  }
}

const reading = { file: null, line: 1 };

function linesOf(file) {
  return (file.lines ??= (file.text ?? "# This file could not be read when the report was made.").split(/\r?\n/));
}

/** A link that shows a line of the source; plain text if the report does not have that file. */
function placeLink({ file, line }, label = `${file}:${line}`) {
  if (!files.has(file)) return element("span", { class: "place" }, label);
  const onclick = () => {
    showLine(file, line, { centre: true });
    byId("source").focus();
  };
  return element("button", { class: "link place", onclick }, label);
}

function showLine(path, wanted, { centre = false } = {}) {
  const [file, pane] = [files.get(path), byId("source")];
  const line = file.text === null ? wanted : clamp(wanted, 1, linesOf(file).length);
  Object.assign(reading, { file, line });
  byId("file").value = path;
  byId("lines").style.height = `${linesOf(file).length * LINE_HEIGHT}px`;
  const top = (line - 1) * LINE_HEIGHT;
  const inSight = clamp(pane.scrollTop, top + LINE_HEIGHT - pane.clientHeight, top);
  pane.scrollTop = centre ? top - pane.clientHeight / 2 : inSight;
  pane.setAttribute("aria-activedescendant", `line-${line}`);
  drawLines();
  inspect(file, line);
}

function drawLines() {
  const { scrollTop, clientHeight } = byId("source");
  const first = Math.max(1, Math.floor(scrollTop / LINE_HEIGHT) - SPARE_LINES);
  const last = Math.min(
    linesOf(reading.file).length,
    Math.ceil((scrollTop + clientHeight) / LINE_HEIGHT) + SPARE_LINES,
  );
  byId("lines").replaceChildren(...Array.from({ length: last - first + 1 }, (_, index) => drawLine(first + index)));
}

function drawLine(line) {
  const { file } = reading;
  const sites = file.sites.get(line) ?? [];
  const placements = [...new Set(sites.map((site) => site.placement))];
  const kinds = [...new Set(file.findings.get(line)?.map((finding) => finding.kind))];
  const attributes = { class: "line", id: `line-${line}`, role: "option", "aria-selected": line === reading.line };
  const row = element(
    "div",
    { ...attributes, onclick: () => getSelection().isCollapsed && showLine(file.path, line) },
    element("span", { class: "line-number" }, String(line)),
    markSites(linesOf(file)[line - 1], sites),
    file.growth.has(line) && grewChip(),
    [...placements.map((one) => placementChip(one)), ...kinds.map((kind) => findingChip(kind))].slice(0, MOST_CHIPS),
  );
  row.style.top = `${(line - 1) * LINE_HEIGHT}px`;
  return row;
}

/** The line's text, with the token at each site's column marked by its costliest placement. */
function markSites(text, sites) {
  if (/^\s*#/.test(text)) return [element("span", { class: "comment" }, text)];
  const characters = [...text];
  const parts = [];
  let done = 0;
  for (const [col, placement] of new Map(sites.map((site) => [site.col, site.placement]))) {
    if (col <= done) continue;
    const token = characters
      .slice(col - 1, col + 200)
      .join("")
      .match(/^(?:new\s+[\w[\].]+|`[^`]*`|[\w.]+|.)/u)?.[0];
    if (!token) continue;
    parts.push(characters.slice(done, col - 1).join(""), element("mark", { class: placement }, token));
    done = col - 1 + [...token].length;
  }
  return [...parts, characters.slice(done).join("")];
}

function inspect(file, line) {
  const [sites, findings] = [file.sites.get(line) ?? [], file.findings.get(line) ?? []];
  const growth = file.growth.get(line) ?? [];
  const reached = findings.find((finding) => finding.branch !== null);
  byId("inspector").replaceChildren(
    element("h2", {}, `${file.path}:${line}`),
    ...(sites.length + findings.length + growth.length
      ? []
      : [element("p", { class: "hint" }, "Nothing is allocated on this line.")]),
    ...(reached ? [chainCard(reached.branch)] : []),
    ...(growth.length ? [element("div", { class: "card" }, growth.map(growthLine))] : []),
    ...sites.map(siteCard),
    ...(findings.length ? [element("div", { class: "card" }, findings.map(findingLine))] : []),
  );
}

function chainCard(branch) {
  const chain = chainTo(branch);
  const links = chain.map((link, index) => [
    index > 0 && " › ",
    placeLink(chain[index + 1]?.from ?? link, branchName(link)),
  ]);
  return element("p", { class: "chain" }, "Frames get here by ", links);
}

function siteCard(site) {
  const owner = site.owner === null ? "" : ` in \`${site.owner}\``;
  const reasons = site.why.map((reason, index) => {
    const file = files.get(reason.file);
    const before = site.why[index - 1] ?? site;
    const elsewhere = reason.file !== before.file || reason.line !== before.line;
    const excerpt =
      elsewhere && file?.text && element("code", { class: "excerpt" }, linesOf(file)[reason.line - 1]?.trim());
    return element("li", {}, sentence(reason.what), elsewhere && [" at ", placeLink(reason)], excerpt);
  });
  const title = sentence(` \`${site.kind}\` in \`${site.function}\`, column ${site.col}: ${site.keep}${owner}`);
  return element("div", { class: "card site" }, placementChip(site.placement), title, element("ol", {}, reasons));
}

const grewChip = () => element("span", { class: "chip finding serious" }, "▼ grew");

function growthLine({ bytes, frames, holder }) {
  const grew = ` by ${formatBytes(bytes)} in ${counted(frames, "bad frame")}`;
  return element("p", {}, grewChip(), grew, holder !== null && [", held by ", element("code", {}, holder)]);
}

const findingLine = (finding) => element("p", {}, findingChip(finding.kind), " ", sentence(finding.message));

/** Goes to the next line that has a site, or with a `direction` of -1 to the one before. */
function stepSite(direction) {
  const lines = [...reading.file.sites.keys()].filter((line) => (line - reading.line) * direction > 0);
  if (lines.length) showLine(reading.file.path, lines.at(direction > 0 ? 0 : -1), { centre: true });
}

function setUpSource() {
  for (const file of files.values()) byId("file").append(element("option", { value: file.path }, file.path));
  byId("file").addEventListener("change", (event) => showLine(event.target.value, 1));
  byId("previous-site").addEventListener("click", () => stepSite(-1));
  byId("next-site").addEventListener("click", () => stepSite(1));
  const pane = byId("source");
  const move = (lines) => () =>
    showLine(reading.file.path, clamp(reading.line + lines, 1, linesOf(reading.file).length));
  onKeys(pane, {
    ArrowUp: move(-1),
    ArrowDown: move(1),
    PageUp: move(-SPARE_LINES),
    PageDown: move(SPARE_LINES),
    Home: move(-Infinity),
    End: move(Infinity),
    n: () => stepSite(1),
    p: () => stepSite(-1),
  });
  pane.addEventListener("scroll", drawLines);
  new ResizeObserver(drawLines).observe(pane);
}
