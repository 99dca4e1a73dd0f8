// Where the time went: in the slowest frames, in the chosen one, and over the whole run.

const SLOWEST_LISTED = 8;
const PARTS_LISTED = 8;

const slow = data.slow;
const slowFrames = new Map(slow?.frames.map((frame) => [frame.index, frame]));

const timeCell = (micros) => element("td", { class: "number" }, formatTime(micros));
const frameLink = (index) => element("button", { class: "link", onclick: () => chooseFrame(index) }, frameName(index));
const partCell = (part) => element("td", {}, part.label, " ", part.file && placeLink(part));

function shareCell(time, whole) {
  const percent = Math.round((100 * time) / (whole || 1));
  return element("td", { class: "number" }, element("meter", { value: percent, max: 100 }), ` ${percent}%`);
}

/** Only the slowest frames come with their parts. */
function showFrameTime(index) {
  const frame = slowFrames.get(index);
  byId("frame-time").replaceChildren();
  if (!frame) return;
  const visible = frame.parts.filter(([, time]) => time >= frame.time / 200);
  const rows = visible.slice(0, PARTS_LISTED).map(([number, time]) => {
    const part = slow.parts[number];
    return [partCell(part), timeCell(time), shareCell(time, frame.time), timeCell(part.usual)];
  });
  byId("frame-time").append(table([`Its ${formatTime(frame.time)} went to`, "Time", "Share", "Usually"], rows));
  if (frame.displaced > frame.time / 10) {
    const note = `Other programs had the processor for ${formatTime(frame.displaced)} of this.`;
    byId("frame-time").append(element("p", { class: "hint" }, note));
  }
}

function setUpSlowFrames() {
  if (!slowFrames.size) return;
  const listed = slow.frames.filter((frame) => frame.parts.length).slice(0, SLOWEST_LISTED);
  const slowest = listed.map(({ index, time, parts: [[part, own]], displaced }) => [
    element("td", { class: "number" }, frameLink(index)),
    timeCell(Math.max(0, time - displaced)),
    partCell(slow.parts[part]),
    shareCell(own, time),
  ]);
  const whole = slow.parts.reduce((sum, part) => sum + part.total, 0);
  const costliest = slow.parts.toSorted((a, b) => b.total - a.total).slice(0, PARTS_LISTED);
  const overall = costliest.map((part) => [
    partCell(part),
    shareCell(part.total, whole),
    timeCell(part.usual),
    element("td", { class: "number" }, `${formatTime(part.worst)} in `, frameLink(part.worst_index)),
  ]);
  byId("slowest").append(
    element("h2", {}, `The slowest frames (the usual one takes ${formatTime(slow.usual)})`),
    table(["Frame", "Own time", "Mostly in", "Share"], slowest),
  );
  byId("whole-time").append(
    element("h2", {}, "Time in the whole run"),
    table(["Part", "Share", "Usually", "At worst"], overall),
  );
}
