// Decodes the module's sounds, and plays the voices that it lists.
//
// A browser is silent until the player has pressed something. So each voice keeps its own time, and is heard from wherever
// it has got to by then.

function openSound() {
  const RATE = 48000;
  // By id: undefined while it is being decoded, and null if it could not be.
  const buffers = new Map();
  const voices = new Map();
  let context;

  function advance(voice) {
    const [now, buffer] = [performance.now() / 1000, buffers.get(voice.sound)];
    if (buffer) voice.position += (now - voice.time) * voice.pitch;
    voice.time = now;
    voice.hasEnded ||= buffer === null || (buffer && !voice.loops && voice.position >= buffer.duration);
    if (buffer && !voice.hasEnded && !voice.source && context?.state === "running") start(voice, buffer);
  }

  function start(voice, buffer) {
    voice.source = new AudioBufferSourceNode(context, { buffer, loop: voice.loops, playbackRate: voice.pitch });
    const stereo = new GainNode(context, { channelCount: 2, channelCountMode: "explicit" });
    const sides = voice.source.connect(stereo).connect(context.createChannelSplitter(2));
    const both = context.createChannelMerger(2);
    voice.sides = voice.gains.map((gain, side) => {
      const node = sides.connect(new GainNode(context, { gain }), side);
      node.connect(both, 0, side);
      return node;
    });
    both.connect(context.destination);
    voice.source.onended = () => both.disconnect();
    voice.source.start(0, voice.position % buffer.duration);
  }

  // Safari starts a context only within a gesture, so this is called for each, and for each frame.
  function wake(isGesture) {
    if (buffers.size > 0 && !document.hidden && (navigator.userActivation?.hasBeenActive ?? isGesture)) {
      context ??= new AudioContext();
      if (isGesture && context.state !== "running") context.resume();
    }
    voices.forEach(advance);
  }

  document.addEventListener("visibilitychange", () => (document.hidden ? context?.suspend() : context?.resume()));

  return {
    wake,
    load(id, path, bytes) {
      if (buffers.has(id)) return;
      buffers.set(id, undefined);
      const failed = () => {
        console.warn(`warning: this browser cannot decode the sound ${JSON.stringify(path)}`);
        return null;
      };
      new OfflineAudioContext(2, 1, RATE).decodeAudioData(bytes.slice().buffer).catch(failed).then((buffer) => {
        voices.forEach(advance);
        if (buffers.has(id)) buffers.set(id, buffer);
        wake(false);
      });
    },
    unload: (id) => void buffers.delete(id),
    // Starts or adjusts a voice, and tells whether it goes on.
    keep(id, sound, loops, left, right, pitch) {
      const [gains, isNew] = [[left, right], !voices.has(id)];
      if (isNew) voices.set(id, { sound, loops: loops !== 0, gains, pitch, position: 0, time: 0 });
      const voice = voices.get(id);
      if (isNew) voice.time = performance.now() / 1000;
      if (isNew && buffers.get(sound) && context?.state === "running") start(voice, buffers.get(sound));
      advance(voice);
      if (voice.source && (pitch !== voice.pitch || String(gains) !== String(voice.gains))) {
        voice.source.playbackRate.value = pitch;
        voice.sides.forEach((node, side) => (node.gain.value = gains[side]));
      }
      Object.assign(voice, { gains, pitch, isKept: !voice.hasEnded });
      return voice.isKept;
    },
    // Stops each voice that was not kept since the last sweep. The speaker lags, so one that has ended is left to finish.
    sweep() {
      for (const [id, voice] of voices) {
        if (!voice.isKept && !voice.hasEnded) voice.source?.stop();
        if (!voice.isKept) voices.delete(id);
        voice.isKept = false;
      }
    },
  };
}
