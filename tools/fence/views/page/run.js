// The recorded run: which frame is chosen and in view, what it kept, and the sites that grew over the whole run.

const FEWEST_IN_VIEW = 20;
const MOST_CULPRITS = 50;
/** How many pixels from a bad frame a click still chooses it. */
const SNAP = 5;

const run = data.run;
const frameCount = run?.time.length ?? 0;
if (!judgesFrames) run.bad = [];
const badFrames = new Map(run?.bad.map((bad) => [bad.index, bad]));
const view = { start: 0, length: frameCount, cursor: 0 };
const frameName = (index) => `frame ${run.first + index}`;

const charts = SERIES.map((series) => ({
  series,
  value: element("span"),
  range: element("span"),
  canvas: element("canvas", { "aria-hidden": true }),
}));
const badMarks = element("canvas", { class: "marks", "aria-hidden": true });
const axis = element("div", { class: "axis" });

function drawCharts() {
  drawBadFrames(badMarks, view);
  for (const { series, value, range, canvas } of charts) {
    const chosen = run[series.key][view.cursor];
    value.textContent = chosen === null ? "not tracked" : series.format(chosen);
    range.textContent = drawSeries(canvas, series, view).map(series.format).join(" to ");
  }
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((part) => view.start + Math.round(part * (view.length - 1)));
  axis.replaceChildren(...[...new Set(ticks)].map((index) => element("span", {}, String(run.first + index))));
}

function chooseFrame(index) {
  view.cursor = clamp(index, 0, frameCount - 1);
  view.start = clamp(view.start, view.cursor + 1 - view.length, view.cursor);
  drawCharts();
  const bad = badFrames.get(view.cursor);
  const calm = run.judged[view.cursor] ? "kept nothing" : "was not judged";
  const judgement = bad ? `is bad: it kept ${formatBytes(bad.kept)}` : calm;
  const verdict = `Frame ${run.first + view.cursor}${judgesFrames ? ` ${judgement}` : ""}`;
  const values = charts.map(({ series, value }) => `${series.title} ${value.textContent}`);
  byId("charts").setAttribute("aria-valuenow", run.first + view.cursor);
  byId("charts").setAttribute("aria-valuetext", [verdict, ...values].join(", "));
  byId("frame-number").value = run.first + view.cursor;
  const rows = bad?.sites.map(([culprit, bytes]) => culpritCells(run.culprits[culprit], bytes));
  byId("frame-detail").replaceChildren(
    element("h2", {}, bad && element("span", { class: "bad-mark" }, "▼ "), verdict),
    ...(bad ? [table(["Grew", "Site", "Held by"], rows)] : []),
  );
  showFrameTime(view.cursor);
}

function culpritCells(culprit, bytes) {
  const callers = culprit.callers.map((caller) => `, from \`${caller}\``).join("");
  const what = sentence(`\`${culprit.kind}\` in \`${culprit.function}\`${callers}`);
  return [
    element("td", { class: "number" }, `+${formatBytes(bytes)}`),
    element("td", {}, placeLink(culprit), element("small", {}, what)),
    element("td", {}, element("code", {}, culprit.holder ?? "")),
  ];
}

function stepBadFrame(direction) {
  const beyond = ({ index }) => (index - view.cursor) * direction > 0;
  const bad = direction > 0 ? run.bad.find(beyond) : run.bad.findLast(beyond);
  if (bad) chooseFrame(bad.index);
}

function zoom(factor) {
  view.length = Math.min(frameCount, Math.max(FEWEST_IN_VIEW, Math.round(view.length * factor)));
  view.start = clamp(view.cursor - (view.length >> 1), 0, frameCount - view.length);
  drawCharts();
}

function chooseFrameAt(event) {
  const { left, width } = byId("charts").getBoundingClientRect();
  const exact = view.start + (clamp(event.clientX - left, 0, width - 1) / width) * view.length;
  const distance = ({ index }) => Math.abs(index + 0.5 - exact);
  const near = run.bad.filter((bad) => (distance(bad) * width) / view.length <= SNAP);
  chooseFrame(near.sort((a, b) => distance(a) - distance(b))[0]?.index ?? Math.floor(exact));
}

function drawCulprits() {
  const worst = data.growth.slice(0, MOST_CULPRITS);
  const rows = worst.map((growth) => {
    const { bytes, frames, first } = growth;
    const link = element("button", { class: "link", onclick: () => chooseFrame(first) }, frameName(first));
    const when = element("td", { class: "number" }, link, element("small", {}, `of ${counted(frames, "bad frame")}`));
    return [...culpritCells(growth, bytes), when];
  });
  const title =
    data.growth.length > worst.length ? `The ${worst.length} sites that grew most` : "Sites that grew in the whole run";
  byId("culprits").append(element("h2", {}, title), table(["Grew", "Site", "Held by", "First in"], rows));
}

function setUpRun() {
  if (!frameCount) {
    const why = run ? "The run ended no frame, so there is nothing to chart." : "This report has no recorded run.";
    byId("run").replaceChildren(element("p", { class: "hint" }, why));
    return;
  }
  const area = byId("charts");
  area.append(badMarks);
  for (const { series, value, range, canvas } of charts) {
    area.append(element("div", { class: "chart-title" }, element("b", {}, series.title), value, range), canvas);
  }
  area.append(axis);
  area.setAttribute("aria-valuemin", run.first);
  area.setAttribute("aria-valuemax", run.first + frameCount - 1);
  area.addEventListener("pointerdown", chooseFrameAt);
  area.addEventListener("pointermove", (event) => event.buttons === 1 && chooseFrameAt(event));

  const step = (frames) => () => chooseFrame(view.cursor + frames);
  const page = (direction) => () => chooseFrame(view.cursor + direction * Math.ceil(view.length / 10));
  const [next, previous] = [() => stepBadFrame(1), () => stepBadFrame(-1)];
  const [zoomIn, zoomOut] = [() => zoom(1 / 4), () => zoom(4)];
  onKeys(area, { ArrowLeft: step(-1), ArrowRight: step(1), Home: step(-frameCount), End: step(frameCount) });
  onKeys(area, { PageUp: page(1), PageDown: page(-1), n: next, p: previous, "+": zoomIn, "=": zoomIn, "-": zoomOut });
  const buttons = { "next-bad": next, "previous-bad": previous, "zoom-in": zoomIn, "zoom-out": zoomOut };
  for (const id in buttons) byId(id).addEventListener("click", buttons[id]);
  byId("next-bad").disabled = byId("previous-bad").disabled = run.bad.length === 0;
  for (const node of document.querySelectorAll(".frame-judge")) node.hidden = !judgesFrames;
  byId("frame-number").addEventListener("change", ({ target }) => chooseFrame(Math.round(target.value - run.first)));

  onThemeChange(drawCharts);
  new ResizeObserver(drawCharts).observe(area);
  if (run.bad.length) drawCulprits();
  chooseFrame(run.bad[0]?.index ?? slow.frames[0]?.index ?? 0);
}
