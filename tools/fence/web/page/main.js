// Loads the game, gives it its frames, and says how it ended.
//
// The page holds this after host.js and the other files of this folder, as one script, which no server can give a wrong type.

const FRAME_MS = 1000 / 60;
// After a longer stall the game goes on from where it was.
const MOST_FRAMES_OWED = 4;
const MOST_KEPT_LETTERS = 20000;

const settingsOf = (id) => JSON.parse(document.getElementById(id)?.textContent ?? "{}");
// `fence run` adds the second, which has arguments and variables.
const settings = { args: [], env: {}, ...settingsOf("game"), ...settingsOf("run") };
const notice = document.getElementById("notice");
const [heading, progress, details, again] = ["h1", "progress", "pre", "button"].map((tag) => notice.querySelector(tag));

function announce(headline, text) {
  [heading.textContent, details.textContent] = [headline, text.trimEnd()];
  [notice.hidden, progress.hidden, again.hidden] = [false, true, false];
  again.onclick = () => location.reload();
}

// The sizes are the build's, since a server that compresses gives another.
async function download({ name, version, size }) {
  if (location.protocol === "file:") throw new Error("A browser cannot load it from the disk. Put its folder on a web server.");
  const response = await fetch(`${name}?${version}`).catch((error) => ({ status: error.message }));
  if (!response.ok) throw new Error(`Cannot load ${name} (${response.status}).`);
  const [bytes, reader] = [new Uint8Array(size), response.body.getReader()];
  let filled = 0;
  for (let piece; !(piece = await reader.read()).done; filled += piece.value.length) {
    if (filled + piece.value.length <= size) bytes.set(piece.value, filled);
    progress.value += piece.value.length;
  }
  if (filled !== size) throw new Error(`${name} has ${filled} bytes, and not ${size}. It is damaged, or of another build.`);
  return bytes;
}

// Gives a function that waits until a frame is due: 60 a second, whatever the display's rate.
function pacer() {
  let [owed, last, began] = [0, undefined, 0];
  return async () => {
    // A game that is too slow to catch up is better shown than hurried.
    if (owed < 1 || performance.now() - began > FRAME_MS) {
      // The first frame of a refresh may come a little early, so that a display near 60 Hz does not stutter.
      do {
        const now = await new Promise(requestAnimationFrame);
        owed = Math.min(owed + (now - (last ?? now - FRAME_MS)) / FRAME_MS, MOST_FRAMES_OWED);
        last = now;
      } while (owed < 0.75);
      began = performance.now();
    }
    owed -= 1;
  };
}

// Sends whole lines to the console, and keeps the last of the text.
function openStream(log) {
  const decoder = new TextDecoder();
  let [kept, line] = ["", ""];
  return {
    write(bytes) {
      const text = decoder.decode(bytes, { stream: true });
      const lines = (line + text).split("\n");
      [kept, line] = [(kept + text).slice(-MOST_KEPT_LETTERS), lines.pop()];
      for (const whole of lines) log(whole);
    },
    close() {
      if (line !== "") log(line);
      return kept;
    },
  };
}

async function play() {
  document.title = heading.textContent = settings.title;
  progress.max = settings.module.size + settings.pack.size;
  const [module, pack] = await Promise.all([settings.module, settings.pack].map(download));

  const [screen, sound, paced] = [openScreen(settings.title), openSound(), pacer()];
  const input = openInput(screen, () => (sound.wake(true), screen.grant(true)));
  const streams = { 1: openStream(console.log), 2: openStream(console.warn) };
  const nextFrame = async () => {
    await paced();
    sound.wake(false);
    input.readPads();
  };
  const view = (Type, address, length) => new Type(program.memory.buffer, address >>> 0, length);
  const text = (address, length) => new TextDecoder().decode(view(Uint8Array, address, length));
  const cannotWait = () => {
    throw new Error("this browser cannot pause a loop in an `entry`. It needs WebAssembly's promise integration (JSPI)");
  };
  const { Suspending } = WebAssembly;

  // The imports of tools/fencert/platform/src/page/host.rs.
  const page = {
    wait: Suspending ? new Suspending(nextFrame) : cannotWait,
    next_event(numbers, letters, room) {
      const event = input.next();
      if (!event) return 0;
      view(Float64Array, numbers, event.numbers.length).set(event.numbers);
      new TextEncoder().encodeInto(event.text, view(Uint8Array, letters, room).fill(0));
      return event.kind;
    },
    show: (address, count) => screen.show(view(Uint32Array, address, count)),
    set_size: screen.setSize,
    set_status: (address, length) => screen.setStatus(text(address, length)),
    set_icon: (address, width, height) => screen.setIcon(view(Uint32Array, address, width * height), width, height),
    set_cursor_mode: screen.setCursorMode,
    set_stretch: screen.setStretch,
    set_fullscreen: screen.setFullscreen,
    is_fullscreen: () => Boolean(document.fullscreenElement),
    scale: () => Math.max(Math.round(devicePixelRatio), 1),
    load_sound: (id, path, pathLength, file, length) => sound.load(id, text(path, pathLength), view(Uint8Array, file, length)),
    unload_sound: sound.unload,
    keep_voice: sound.keep,
    sweep_voices: sound.sweep,
  };
  const program = await instantiate(module, {
    args: [settings.name, ...settings.args],
    env: { HOME: "/home", ...settings.env },
    write: (stream, bytes) => streams[stream].write(bytes),
    files: openFiles(unpack(pack), settings.name),
    sleep: Suspending && new Suspending((ms) => new Promise((wake) => setTimeout(wake, ms))),
    imports: { page },
  });

  notice.hidden = true;
  let status = await program.start();
  while (status === undefined) {
    await nextFrame();
    status = program.frame();
  }
  input.close();
  sound.sweep();
  screen.setCursorMode(0);
  screen.setFullscreen(0);
  const [printed, errors] = [streams[1].close(), streams[2].close()];
  const headline = status === 0 ? `${settings.title} has ended` : `${settings.title} stopped with status ${status}`;
  announce(headline, (screen.hasShown() ? "" : printed) + errors);
}

play().catch((error) => {
  console.error(error);
  announce(`${settings.title} cannot start`, error.message);
});
