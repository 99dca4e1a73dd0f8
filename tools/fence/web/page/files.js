// The game's files: its pack, under what it has written to the browser's storage.

const refusal = (code) => Object.assign(new Error(code), { code });

// docs/shipping.md has the layout.
function unpack(bytes) {
  const words = new DataView(bytes.buffer, bytes.byteOffset);
  const word = (index) => words.getUint32(4 * index, true);
  const packed = new Map();
  for (let entry = 0; entry < word(2); entry++) {
    const [name, start, length, hash] = [0, 1, 2, 3].map((field) => word(8 + 4 * entry + field));
    const path = new TextDecoder().decode(bytes.subarray(name, bytes.indexOf(0, name)));
    const content = bytes.subarray(start, start + length);
    if (fnv1a(content) !== hash) throw new Error(`game.lpak is damaged: ${path} does not match its hash.`);
    packed.set(path, content);
  }
  return packed;
}

function fnv1a(bytes) {
  let hash = 0x811c9dc5;
  for (let at = 0; at < bytes.length; at++) hash = Math.imul(hash ^ bytes[at], 0x01000193);
  return hash >>> 0;
}

// The working folder is "", and an absolute path keeps its slash.
function plainPath(path) {
  if (path === "") throw refusal("ENOENT");
  const parts = [];
  for (const part of path.split("/")) {
    if (part === ".." && parts.length > 0 && parts.at(-1) !== "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return (path.startsWith("/") ? "/" : "") + parts.join("/");
}

// An item's key is `fence/NAME/PATH`, and its value has one character for each byte. A folder's key ends in a slash.
function openStorage(name) {
  const prefix = `fence/${name}/`;
  const PIECE = 8192;
  const use = (act, otherwise) => {
    try {
      return act(localStorage);
    } catch (error) {
      // A browser that blocks storage throws at any use of it.
      if (otherwise === undefined) throw refusal(error.name === "QuotaExceededError" ? "ENOSPC" : "EACCES");
      return otherwise;
    }
  };
  return {
    paths: () => use(Object.keys, []).filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length)),
    get(path) {
      const text = use((storage) => storage.getItem(prefix + path), null);
      return text === null ? undefined : Uint8Array.from(text, (letter) => letter.charCodeAt(0));
    },
    set(path, bytes) {
      let text = "";
      for (let at = 0; at < bytes.length; at += PIECE) text += String.fromCharCode(...bytes.subarray(at, at + PIECE));
      use((storage) => storage.setItem(prefix + path, text));
    },
    remove: (path) => use((storage) => storage.removeItem(prefix + path)),
  };
}

function openFiles(packed, name) {
  const stored = openStorage(name);
  const content = (path) => stored.get(path) ?? packed.get(path);
  const parent = (path) => path.slice(0, Math.max(path.lastIndexOf("/"), Number(path.startsWith("/"))));
  const below = (folder) => {
    const start = folder === "" || folder === "/" ? folder : `${folder}/`;
    const isBelow = (path) => path.startsWith(start) && (start !== "" || !path.startsWith("/"));
    return [...packed.keys(), ...stored.paths()].filter(isBelow).map((path) => path.slice(start.length));
  };
  const isFolder = (path) => ["", "/", "/home", "/tmp"].includes(path) || below(path).length > 0;
  const refuse = (code) => {
    throw refusal(code);
  };

  const actions = {
    stat(path) {
      const size = content(path)?.length;
      return size !== undefined ? { size, isFolder: false } : isFolder(path) ? { size: 0, isFolder: true } : refuse("ENOENT");
    },
    read: (path) => content(path) ?? refuse(isFolder(path) ? "EISDIR" : "ENOENT"),
    write(path, bytes) {
      if (isFolder(path)) refuse("EISDIR");
      if (!actions.stat(parent(path)).isFolder) refuse("ENOTDIR");
      stored.set(path, bytes);
    },
    append(path, bytes) {
      const old = content(path) ?? [];
      const whole = new Uint8Array(old.length + bytes.length);
      whole.set(old);
      whole.set(bytes, old.length);
      actions.write(path, whole);
    },
    list(path) {
      if (!actions.stat(path).isFolder) refuse("ENOTDIR");
      return [...new Set(below(path).map((rest) => rest.split("/")[0]))].filter((name) => name !== "");
    },
    remove(path) {
      if (stored.get(path)) return stored.remove(path);
      if (packed.has(path)) refuse("EACCES");
      if (actions.list(path).length > 0) refuse("ENOTEMPTY");
      stored.remove(`${path}/`);
    },
    makeFolder(path) {
      if (content(path)) refuse("EEXIST");
      if (isFolder(path)) return;
      actions.makeFolder(parent(path));
      stored.set(`${path}/`, []);
    },
  };
  return Object.fromEntries(Object.entries(actions).map(([name, act]) => [name, (path, bytes) => act(plainPath(path), bytes)]));
}
