// The growth judge's verdict: a chart of each holder that was rising as the run ended, and the lines that feed it.

/** The holder's amount at each sample, over the whole run. The part that the verdict rests on is filled. */
function drawGrower(canvas, { samples, since, leaks }) {
  const { pen, width, height, scale } = prepare(canvas, { start: 0, length: 1 });
  const most = Math.max(1, ...samples.map(([, amount]) => amount));
  const x = (frame) => (frame * width) / (run.first + frameCount);
  const y = (amount) => height - scale - (amount / most) * (height - 4 * scale);
  const line = (points) => `M ${points.map(([frame, amount]) => `${x(frame)} ${y(amount)}`).join(" L ")}`;
  pen.fillStyle = themeColour(canvas, "--rule");
  pen.fillRect(0, height - scale, width, scale);
  pen.fillStyle = pen.strokeStyle = themeColour(canvas, leaks ? "--bad" : "--heap");
  pen.lineWidth = 2 * scale;
  pen.stroke(new Path2D(line(samples)));
  pen.globalAlpha = 0.2;
  const rise = samples.filter(([frame]) => frame >= since);
  pen.fill(new Path2D(`${line(rise)} V ${height} H ${x(since)} Z`));
}

function growerSection(grower) {
  const { holder, leaks, unit, since, samples, sites } = grower;
  const hourly = `${formatNumber(grower.per_hour)} ${unit} and ${formatBytes(grower.bytes_per_hour)}`;
  const now = `${formatNumber(samples.at(-1)?.[1] ?? 0)} ${unit} at the end`;
  const canvas = element("canvas", { role: "img", "aria-label": `${holder} by frame: ${now}` });
  const draw = () => drawGrower(canvas, grower);
  new ResizeObserver(draw).observe(canvas);
  onThemeChange(draw);
  const verdict = leaks ? " grows without bound" : " was still growing";
  return element(
    "section",
    { class: "grower" },
    element("h2", {}, leaks && element("span", { class: "bad-mark" }, "▼ "), element("code", {}, holder), verdict),
    element("div", { class: "chart-title" }, `Since frame ${formatNumber(since)}: ${hourly} in an hour of play; ${now}`),
    canvas,
    table(
      ["Grew", "Site", "Held by"],
      sites.map((site) => culpritCells(site, site.bytes)),
    ),
  );
}

function setUpGrowth() {
  byId("growth")?.append(...growers.map(growerSection));
}
