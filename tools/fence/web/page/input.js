// Queues what the player does, for tools/fencert/platform/src/page/events.rs to take.

function openInput({ stage, canvas }, onGesture) {
  // The numbers of `Kind` there.
  const [KEY, CURSOR, TRAVEL, BUTTON, WHEEL, TOUCH, PAD, LET_GO] = [1, 2, 3, 4, 5, 6, 7, 8];
  // For each `PadButton`, its place in the standard mapping.
  const PAD_BUTTONS = [0, 1, 2, 3, 4, 5, 8, 9];
  const DEAD_ZONE = 0.08;
  // By `deltaMode`: pixels, lines and pages.
  const NOTCH = [100, 3, 1];
  const BROWSERS_KEYS = ["F5", "F11", "F12"];
  const [events, pads, listening] = [[], [], new AbortController()];
  const push = (kind, numbers = [], text = "") => events.push({ kind, numbers, text });
  const on = (target, names, listener) => {
    for (const name of names.split(" ")) target.addEventListener(name, listener, { passive: false, signal: listening.signal });
  };

  on(window, "keydown keyup", (event) => {
    const isShortcut = (event.ctrlKey || event.altKey || event.metaKey) && !event.getModifierState("AltGraph");
    // Space and the arrows would else scroll the page around an iframe.
    if (!event.ctrlKey && !event.metaKey && !BROWSERS_KEYS.includes(event.code)) event.preventDefault();
    const typed = [...event.key].length === 1 ? event.key : "";
    push(KEY, [event.type === "keydown", event.repeat, isShortcut], `${event.code} ${typed}`);
    // macOS sends no release for a key that was pressed with Command.
    if (event.type === "keyup" && event.key === "Meta") push(LET_GO);
  });
  on(window, "blur", () => push(LET_GO));

  on(stage, "pointerdown pointermove pointerup pointercancel", (event) => {
    const box = canvas.getBoundingClientRect();
    const shrink = (x, y) => [(x * canvas.width) / box.width, (y * canvas.height) / box.height];
    const place = shrink(event.clientX - box.left, event.clientY - box.top);
    if (event.type === "pointerdown") {
      window.focus();
      if (!document.pointerLockElement) stage.setPointerCapture(event.pointerId);
    }
    if (event.pointerType === "touch") push(TOUCH, [...place, event.pointerId, event.buttons !== 0]);
    // The first finger is the mouse too, so that a game for the mouse can be played on a phone.
    if (!event.isPrimary) return;
    if (document.pointerLockElement) push(TRAVEL, shrink(event.movementX, event.movementY));
    else if (event.type !== "pointercancel") push(CURSOR, place);
    for (const button of [0, 1, 2]) push(BUTTON, [button, (event.buttons >> button) & 1]);
  });
  on(stage, "wheel", (event) => {
    event.preventDefault();
    // A wheel's notch is not as many pixels on every system, but where the old measure exists it is 120 of that.
    const isNotched = event.wheelDeltaY && event.wheelDeltaY % 120 === 0;
    push(WHEEL, [isNotched ? event.wheelDeltaY / 120 : -event.deltaY / NOTCH[event.deltaMode]]);
  });
  on(stage, "contextmenu mousedown", (event) => event.preventDefault());
  on(window, "keydown pointerdown pointerup", onGesture);

  function connectedPads() {
    try {
      return navigator.getGamepads();
    } catch {
      // An iframe may be denied them, and a page that is not on HTTPS may lack them.
      return [];
    }
  }

  return {
    next: () => events.shift(),
    close: () => listening.abort(),
    // Only a change is sent, so that `Input.set_pad` holds where there is no device.
    readPads() {
      const found = connectedPads();
      for (let index = 0; index < 4; index++) {
        const [pad, isHeard] = [found[index], document.hasFocus()];
        if (!pad?.connected && !pads[index]) continue;
        const buttons = PAD_BUTTONS.reduce((mask, place, bit) => mask | ((isHeard && pad?.buttons[place]?.pressed) << bit), 0);
        const axes = [0, 1, 2, 3].map((axis) => (isHeard && Math.abs(pad?.axes[axis]) > DEAD_ZONE ? pad.axes[axis] : 0));
        const state = [index, Boolean(pad?.connected), buttons, ...axes];
        if (String(state) !== pads[index]) push(PAD, state);
        pads[index] = String(state);
      }
    },
  };
}
