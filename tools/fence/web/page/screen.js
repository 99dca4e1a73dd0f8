// The canvas, and what a game may ask of its window.

function openScreen(title) {
  const [stage, canvas] = ["#stage", "canvas"].map((selector) => document.querySelector(selector));
  // The prelude's `CursorMode`.
  const [HIDDEN, LOCKED] = [1, 2];
  let [picture, stretches, cursorMode, wantsFullscreen] = [undefined, false, 0, false];

  // The rule of a native window: the largest whole scale in the device's pixels, unless none fits.
  function fit() {
    const room = [innerWidth, innerHeight].map((side) => Math.round(side * devicePixelRatio));
    const most = Math.min(room[0] / canvas.width, room[1] / canvas.height);
    const scale = stretches || most < 1 ? most : Math.floor(most);
    const [width, height] = [canvas.width * scale, canvas.height * scale];
    const box = { width, height, left: Math.floor((room[0] - width) / 2), top: Math.floor((room[1] - height) / 2) };
    for (const [name, length] of Object.entries(box)) canvas.style[name] = `${length / devicePixelRatio}px`;
  }
  addEventListener("resize", fit);
  fit();

  // A browser grants these only just after a key or click, so each of those asks again.
  function grant(isGesture) {
    if (!(navigator.userActivation?.isActive ?? isGesture)) return;
    if (cursorMode === LOCKED && !document.pointerLockElement) stage.requestPointerLock?.()?.catch(() => {});
    if (wantsFullscreen && document.fullscreenEnabled) {
      document.documentElement.requestFullscreen().then(() => (wantsFullscreen = false), () => {});
    }
  }

  // `colors` are 0xAARRGGBB, and a canvas wants the bytes R, G, B and A.
  function fill(image, colors, alpha) {
    const pixels = new Uint32Array(image.data.buffer);
    for (let at = 0; at < pixels.length; at++) {
      const color = colors[at];
      pixels[at] = alpha | (color & 0xff00ff00) | ((color & 255) << 16) | ((color >> 16) & 255);
    }
    return image;
  }

  return {
    stage,
    canvas,
    grant,
    hasShown: () => picture !== undefined,
    setSize(width, height) {
      Object.assign(canvas, { width, height });
      fit();
    },
    show(colors) {
      const { width, height } = canvas;
      if (picture?.width !== width || picture.height !== height) picture = new ImageData(width, height);
      canvas.getContext("2d", { alpha: false }).putImageData(fill(picture, colors, 0xff000000), 0, 0);
    },
    setIcon(colors, width, height) {
      const icon = Object.assign(document.createElement("canvas"), { width, height });
      icon.getContext("2d").putImageData(fill(new ImageData(width, height), colors, 0), 0, 0);
      document.querySelector("link[rel=icon]").href = icon.toDataURL();
    },
    setStatus: (status) => (document.title = status === "" ? title : `${title} - ${status}`),
    setStretch(isOn) {
      stretches = isOn !== 0;
      fit();
    },
    setCursorMode(mode) {
      if (mode === cursorMode) return;
      cursorMode = mode;
      stage.style.cursor = mode === HIDDEN || mode === LOCKED ? "none" : "";
      if (mode === LOCKED) grant(false);
      else document.exitPointerLock?.();
    },
    setFullscreen(isOn) {
      wantsFullscreen = isOn !== 0 && !document.fullscreenElement;
      if (wantsFullscreen) grant(false);
      else if (isOn === 0 && document.fullscreenElement) document.exitFullscreen().catch(() => {});
    },
  };
}
