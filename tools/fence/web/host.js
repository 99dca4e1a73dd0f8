// Runs a module that Fence built, in a page or in Node. The imports are those of tools/fencert/system/src/web/host.rs.

const ERRNO = {
  EPERM: 13, ENOENT: 2, EACCES: 13, EEXIST: 17, ENOTDIR: 20, EISDIR: 21, ENOSPC: 28, EROFS: 30, EPIPE: 32, ENOTEMPTY: 39,
};
const OTHER_ERRNO = 5;
const MOST_RANDOM_BYTES = 65536;
// Thrown through the module's calls, to get back to whoever called it.
const LEAVE = Symbol("leave");

const encode = (text) => new TextEncoder().encode(text);
const zeroEnded = (texts) => encode(texts.map((text) => `${text}\0`).join(""));

// In the order of `Action` in disk.rs. The first three give bytes.
const ACTIONS = [
  (files, path) => {
    const { size, isFolder } = files.stat(path);
    return new Uint8Array(Float64Array.of(isFolder ? -(size ?? 0) : size).buffer);
  },
  (files, path) => files.read(path),
  (files, path) => zeroEnded(files.list(path)),
  (files, path, bytes) => void files.write(path, bytes),
  (files, path, bytes) => void files.append(path, bytes),
  (files, path) => void files.remove(path),
  (files, path) => void files.makeFolder(path),
];

// Where each of the module's calls is in its file. Safari does not tell.
function callStack() {
  const { stackTraceLimit, prepareStackTrace } = Error;
  Error.stackTraceLimit = Infinity;
  // V8 then spares itself the text, which takes long for a deep recursion.
  Error.prepareStackTrace = (_, calls) => calls;
  const { stack } = new Error();
  Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  const isOwn = (call) => call.getFileName()?.startsWith("wasm:");
  const places = Array.isArray(stack)
    ? stack.slice(stack.findIndex(isOwn), stack.findLastIndex(isOwn) + 1).map((call) => call.getPosition())
    : Array.from(stack.matchAll(/wasm-function\[\d+\]:(0x[\da-f]+)/g), ([, place]) => Number(place));
  return new Uint8Array(Uint32Array.from(places).buffer);
}

/**
 * `module` is the bytes of game.wasm. `options` has:
 *   args, env            strings
 *   write(stream, bytes) 1 is standard output, and 2 standard error
 *   read()               more of standard input, or no bytes at its end
 *   files                stat, read, list, write, append, remove and makeFolder, which throw an error with a `code`
 *   sleep(ms)            may be a WebAssembly.Suspending
 *   pid, random(bytes)   the process's id, and a source of secrets
 *   imports              more modules of imports
 * `start()` and `frame()` give the exit status, or undefined while the program wants more frames.
 */
export async function instantiate(module, options) {
  let [answer, failure, status] = [new Uint8Array(0), "", undefined];
  // Addresses past 2 GiB arrive as negative numbers.
  const view = (address, len) => new Uint8Array(exports.memory.buffer, address >>> 0, len >>> 0);
  const give = (bytes = new Uint8Array(0)) => (bytes.length < 2 ** 31 ? (answer = bytes).length : -OTHER_ERRNO);
  const attempt = (act) => {
    try {
      return give(act());
    } catch (error) {
      return -(ERRNO[error?.code] ?? OTHER_ERRNO);
    }
  };
  const spin = (ms) => {
    for (const end = performance.now() + ms; performance.now() < end; );
  };
  const random = options.random ?? ((bytes) => crypto.getRandomValues(bytes));

  const host = {
    take(to) {
      view(to, answer.length).set(answer);
      give();
    },
    arguments: () => give(zeroEnded(options.args ?? ["game"])),
    environment: () => give(zeroEnded(Object.entries(options.env ?? {}).map((pair) => pair.join("=")))),
    process_id: () => options.pid ?? 1,
    exit(code) {
      status = code & 255;
      throw LEAVE;
    },
    wait_for_frames() {
      throw LEAVE;
    },
    write: (stream, address, len) => attempt(() => void options.write(stream, view(address, len))),
    read: () => attempt(() => options.read?.()),
    ms_since_1970: () => Date.now(),
    steady_ms: () => performance.now(),
    sleep: spin,
    random(address, len) {
      for (let at = 0; at < len; at += MOST_RANDOM_BYTES) random(view(address + at, Math.min(len - at, MOST_RANDOM_BYTES)));
    },
    file(action, name, nameLen, content, len) {
      const path = new TextDecoder("utf-8", { ignoreBOM: true }).decode(view(name, nameLen));
      return attempt(() => ACTIONS[action](options.files, path, view(content, len)));
    },
    call_stack: () => give(callStack()),
    failure: () => give(encode(failure)),
    module_file: () => give(module instanceof WebAssembly.Module ? undefined : new Uint8Array(module)),
  };

  const compiled = module instanceof WebAssembly.Module ? module : await WebAssembly.compile(module);
  // A frame that the browser has called for cannot wait, so a program with handlers sleeps by spinning.
  const hasFrames = WebAssembly.Module.imports(compiled).some(({ name }) => name === "wait_for_frames");
  if (options.sleep && !hasFrames) host.sleep = options.sleep;
  const { exports } = await WebAssembly.instantiate(compiled, { ...options.imports, host });

  function caught(error) {
    if (error === LEAVE) return status;
    const isOverflow = /call stack|too much recursion/.test(error?.message);
    failure = isOverflow ? "stack overflow\n" : `the program crashed: ${error?.message ?? error}\n`;
    try {
      exports.fence_abandon();
    } catch {
      // It ends by throwing, whether it gets as far as `exit` or not.
    }
    return (status ??= 1);
  }

  return {
    memory: exports.memory,
    exports,
    async start() {
      try {
        await (!hasFrames && WebAssembly.promising ? WebAssembly.promising(exports.fence_main) : exports.fence_main)();
      } catch (error) {
        return caught(error);
      }
    },
    frame() {
      try {
        return status ?? exports.fence_frame();
      } catch (error) {
        return caught(error);
      }
    },
  };
}
