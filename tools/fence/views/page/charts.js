// The charts by frame. Each column of pixels shows the largest value among its frames, so no spike is lost.

const SERIES = [
  { key: "time", title: "Frame time", format: formatTime, tint: "--static" },
  { key: "arena", title: "Arena", format: formatBytes, tint: "--frame" },
  { key: "heap", title: "Heap", format: formatBytes, tint: "--heap" },
  { key: "held", title: "Held", format: formatBytes, tint: "--heap", fromLowest: true },
  { key: "pause", title: "Pauses", format: formatTime, tint: "--static" },
  { key: "entities", title: "Entities", format: formatNumber, tint: "--stack" },
].filter(({ key }) => (key !== "entities" || data.run?.entities.some(Boolean)) && (key !== "held" || judgesFrames));

/** A colour of the current theme. A canvas cannot read `light-dark()`, so an element works it out. */
function themeColour(canvas, name) {
  canvas.style.color = `var(${name})`;
  return getComputedStyle(canvas).color;
}

function onThemeChange(draw) {
  for (const source of [matchMedia("(prefers-color-scheme: dark)"), byId("theme")]) {
    source.addEventListener("change", () => requestAnimationFrame(draw));
  }
}

/** Clears the canvas at its present size, and splits the frames in view among its columns of pixels. */
function prepare(canvas, { start, length }) {
  const scale = devicePixelRatio;
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * scale));
  Object.assign(canvas, { width, height });
  const columns = Array.from({ length: width }, (_, x) => {
    const from = start + Math.floor((x * length) / width);
    return [from, Math.max(from + 1, start + Math.floor(((x + 1) * length) / width))];
  });
  const xOf = (index) => ((index - start + 0.5) * width) / length;
  return { pen: canvas.getContext("2d"), width, height, scale, columns, xOf };
}

/** The largest of the values in a range; null if it has none. */
function largest(values, [from, to]) {
  let most = null;
  for (let index = from; index < to; index++) {
    if (values[index] !== null && (most === null || values[index] > most)) most = values[index];
  }
  return most;
}

/** Draws one series, and returns the range of its scale. */
function drawSeries(canvas, series, view) {
  const { pen, width, height, scale, columns, xOf } = prepare(canvas, view);
  const peaks = columns.map((range) => largest(data.run[series.key], range));
  const known = peaks.filter((peak) => peak !== null);
  const high = Math.max(0, ...known);
  // A small leak on top of much that is held would be a flat line from zero.
  const lowest = Math.min(high, ...known);
  const low = series.fromLowest && lowest < high ? lowest : 0;

  pen.fillStyle = themeColour(canvas, "--rule");
  pen.fillRect(0, height - scale, width, scale);
  columns.forEach((range, x) => {
    if (!judgesFrames || largest(data.run.judged, range)) return;
    for (let y = (8 * scale - (x % (8 * scale))) | 0; y < height; y += 8 * scale) pen.fillRect(x, y, 1, scale);
  });
  pen.fillStyle = themeColour(canvas, series.tint);
  peaks.forEach((peak, x) => {
    if (!peak) return;
    const top = Math.round((1 - (peak - low) / (high - low)) * (height - 4 * scale) + 2 * scale);
    pen.globalAlpha = 0.3;
    pen.fillRect(x, top, 1, height - top);
    pen.globalAlpha = 1;
    pen.fillRect(x, top, 1, 2 * scale);
  });
  pen.fillStyle = themeColour(canvas, "--ink");
  pen.fillRect(Math.min(Math.floor(xOf(view.cursor)), width - scale), 0, scale, height);
  return [low, high];
}

/** Draws a triangle over each bad frame, and a bar over those that are too close to tell apart. */
function drawBadFrames(canvas, view) {
  const { pen, height, scale, xOf } = prepare(canvas, view);
  pen.fillStyle = themeColour(canvas, "--bad");
  const inView = data.run.bad.filter(({ index }) => index >= view.start && index < view.start + view.length);
  let drawn = -Infinity;
  for (const x of new Set(inView.map(({ index }) => Math.round(xOf(index))))) {
    pen.fillRect(x, 0, scale, 2 * scale);
    if (x - drawn < 10 * scale) continue;
    pen.fill(new Path2D(`M ${x - 5 * scale} 0 H ${x + 5 * scale} L ${x} ${height - scale} Z`));
    drawn = x;
  }
}
