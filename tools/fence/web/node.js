// Follows host.js, and runs the headless module of this file's name under Node as an executable would run.

import fs from "node:fs";
import { createRequire } from "node:module";
import paths from "node:path";
import { fileURLToPath } from "node:url";
import { Worker, isMainThread, workerData } from "node:worker_threads";

// Only a worker can be given a stack on which a recursion ends at its count of calls.
const STACK_MB = 2000;
const READ_BYTES = 65536;

const require = createRequire(import.meta.url);
const self = fileURLToPath(import.meta.url);
const sleep = (ms) => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

// A pipe or a terminal may have been left in the mode in which it does not wait.
function patiently(transfer) {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if (error.code !== "EAGAIN") throw error;
      sleep(1);
    }
  }
}

function write(stream, bytes) {
  for (let at = 0; at < bytes.length; ) at += patiently(() => fs.writeSync(stream, bytes, at));
}

function read() {
  const bytes = new Uint8Array(READ_BYTES);
  return bytes.subarray(0, patiently(() => fs.readSync(0, bytes)));
}

// Whatever fails, a reader finds the whole old file or the whole new one.
function replace(path, bytes) {
  const old = fs.statSync(path, { throwIfNoEntry: false });
  if (old ? !old.isFile() : fs.lstatSync(path, { throwIfNoEntry: false })) return fs.writeFileSync(path, bytes);
  const real = old ? fs.realpathSync(path) : path;
  const draft = paths.join(paths.dirname(real), `.fence-draft-node-${process.pid}`);
  const file = fs.openSync(draft, "wx");
  try {
    if (old) fs.fchmodSync(file, old.mode);
    write(file, bytes);
    fs.fsyncSync(file);
    fs.renameSync(draft, real);
  } finally {
    fs.closeSync(file);
    fs.rmSync(draft, { force: true });
  }
}

const files = {
  stat(path) {
    const found = fs.statSync(path);
    return { size: found.size, isFolder: found.isDirectory() };
  },
  read: (path) => fs.readFileSync(path),
  list: (path) => fs.readdirSync(path),
  write: replace,
  append: (path, bytes) => fs.appendFileSync(path, bytes),
  remove: (path) => (fs.lstatSync(path).isDirectory() ? fs.rmdirSync(path) : fs.unlinkSync(path)),
  makeFolder: (path) => fs.mkdirSync(path, { recursive: true }),
};

if (isMainThread) {
  // V8 never moves a running function to its optimised code, and `entry` runs only once.
  require("node:v8").setFlagsFromString("--no-liftoff");
  // Node would otherwise open the standard streams for the worker, and leave them in the mode that does not wait.
  const settings = { workerData: process.argv.slice(1), resourceLimits: { stackSizeMb: STACK_MB }, stdout: true, stderr: true };
  new Worker(self, settings).on("exit", (status) => process.exit(status));
} else {
  const module = fs.readFileSync(self.replace(/\.mjs$/, ".wasm"));
  const random = (bytes) => require("node:crypto").randomFillSync(bytes);
  // The optimiser may name the page's functions in a headless module, which never calls them.
  const imports = { page: new Proxy({}, { get: () => () => {} }) };
  const options = { imports, args: workerData, env: process.env, pid: process.pid, write, read, files, sleep, random };
  process.exit(await (await instantiate(module, options)).start());
}
