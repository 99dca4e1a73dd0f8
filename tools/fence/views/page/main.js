// The header and the tabs, and what the page shows first.

const tabs = [...document.querySelectorAll("[role=tab]")];

function showTab(chosen) {
  for (const tab of tabs) {
    tab.setAttribute("aria-selected", tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}

function setUpTabs() {
  tabs.forEach((tab, index) => {
    const step = (direction) => () => {
      const next = tabs.at((index + direction) % tabs.length);
      showTab(next);
      next.focus();
    };
    tab.addEventListener("click", () => showTab(tab));
    onKeys(tab, { ArrowLeft: step(-1), ArrowRight: step(1) });
  });
  byId("tab-findings").append(` (${formatNumber(data.findings.length)})`);
  showTab(byId(frameCount ? "tab-run" : "tab-findings"));
}

/** A class and a sentence. A run with no judged frame must not look like a pass. */
function verdict() {
  if (!run) return ["", "No recorded run"];
  const judged = run.judged.filter(Boolean).length;
  const ending = run.exit === null ? "the recording is cut short" : `exit ${run.exit}`;
  const whole = `${counted(frameCount, "frame")} in all; ${ending}`;
  if (growers[0]?.leaks) return ["bad-mark", `▼ Growth judge: ${growers[0].holder} grows without bound (${whole})`];
  if (!judgesFrames) {
    if (!run.growth) return ["", `No verdict (${whole})`];
    if (run.growth.too_short || growers.length) return ["", `Growth judge: the run is too short to judge (${whole})`];
    return [run.exit === 0 ? "good-mark" : "", `✓ Growth judge: nothing grows without bound (${whole})`];
  }
  if (run.bad.length)
    return ["bad-mark", `▼ ${counted(run.bad.length, "bad frame")} of ${formatNumber(judged)} judged (${whole})`];
  if (!judged) return ["", `No frame was judged${run.mode === "off" ? ": the fence was off" : ""} (${whole})`];
  return run.exit === 0
    ? ["good-mark", `✓ No bad frame of ${formatNumber(judged)} judged (${whole})`]
    : ["", `No bad frame (${whole})`];
}

function setUpHeader() {
  document.title = `${data.program}: Fence memory report`;
  byId("program").textContent = data.program;
  [byId("verdict").className, byId("verdict").textContent] = verdict();
  for (const placement in SHAPES) {
    const count = data.sites.filter((site) => site.placement === placement).length;
    byId("legend").append(element("li", {}, placementChip(placement, `${placement} ${formatNumber(count)}`)));
  }
  byId("theme").addEventListener("change", ({ target }) => (document.documentElement.style.colorScheme = target.value));
}

setUpHeader();
setUpTabs();
setUpSource();
setUpFindings();
setUpRoots();
setUpRun();
setUpSlowFrames();
setUpGrowth();

const firstCulprit = growers[0]?.sites[0] ?? data.growth[0];
const firstSerious = data.findings.find((finding) => KINDS[finding.kind].serious);
const slowestPart = slow?.parts[slow.frames[0]?.parts[0]?.[0]];
const start = [firstCulprit, firstSerious, slowestPart, data.sites[0], { file: data.files[0].path, line: 1 }].find((at) =>
  files.has(at?.file),
);
showLine(start.file, start.line, { centre: true });
