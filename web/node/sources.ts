// A caller's files, text and values, loaded into WebAssembly.

import { createHash } from "node:crypto";
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { Loaded, mostBytes, mostSpecFiles } from "../dist/wasm/samediff_wasm.js";
import type { Source } from "./types.js";

const pathOf = (source: Source) =>
  source instanceof URL ? fileURLToPath(source) : typeof source === "string" ? source : undefined;

function readPath(path: string): Uint8Array {
  if (/^\s*[{[]|\n/.test(path) && !existsSync(path))
    throw new TypeError("a string is a path; give content as { text }");
  if (statSync(path).size > mostBytes())
    throw new Error(`${path}: the file is larger than the limit of ${mostBytes() >> 20} MiB`);
  return readFileSync(path);
}

function read(source: Source, role: string): [name: string, bytes: Uint8Array] {
  const path = pathOf(source);
  if (path !== undefined) return [path, readPath(path)];
  // `instanceof` fails for a Buffer from another realm, as under Jest.
  if (ArrayBuffer.isView(source)) return [role, source];
  const { name = role, text, value } = Object(source) as { name?: string; text?: unknown; value?: unknown };
  // A caller's own data may have one of these keys by chance, and comparing only that part would hide the rest.
  const isWrapper = Object.keys(Object(source)).filter((key) => key !== "name").length === 1;
  const content = typeof text === "string" ? text : JSON.stringify(value);
  if (!isWrapper || content === undefined)
    throw new TypeError(`${role}: give a path, a URL, bytes, { text } or { value }`);
  return [name, Buffer.from(content)];
}

export function load(source: Source, role: string): Loaded {
  const [name, bytes] = read(source, role);
  return new Loaded(name, bytes, createHash("sha256").update(bytes).digest("hex"));
}

function repositoryAround(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : repositoryAround(dirname(folder));
}

/** A spec may come from a stranger's pull request, so no `$ref` or symlink leads out of its repository. */
function loadReferenced(path: string, repository: string | undefined): Loaded {
  const real = realpathSync(path);
  if (repository && !real.startsWith(join(repository, sep)))
    throw new Error("it lies outside the repository");
  if (!statSync(real).isFile()) throw new Error("it is not a regular file");
  return load(path, path);
}

export function loadSpec(source: Source, role: string): Loaded {
  const [main, path] = [load(source, role), pathOf(source)];
  if (path === undefined) return main;
  const repository = repositoryAround(realpathSync(dirname(path)));
  // A set visits what is added to it while it is walked.
  const wanted = new Set(main.references(basename(path)));
  let count = 0;
  for (const relative of wanted) {
    if (relative === basename(path)) continue;
    try {
      if (++count > mostSpecFiles())
        throw new Error(`the spec is past the limit of ${mostSpecFiles()} files`);
      const file = loadReferenced(join(dirname(path), relative), repository);
      for (const further of file.references(relative)) wanted.add(further);
      main.attach(relative, file);
    } catch (fault) {
      main.lack(relative, (fault as Error).message);
    }
  }
  return main;
}
