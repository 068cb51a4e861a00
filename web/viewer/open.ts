// Tells what each dropped file is, and each entry of a zip. It runs in the worker.

import { Loaded } from "../dist/wasm/samediff_wasm.js";
import { isZip, unpack } from "./archive.ts";
import { beside } from "./files.ts";
import type { Opened } from "./messages.ts";

/** What a run writes. If one of these is damaged, the rest would tell another story. */
const OF_A_RUN = /(^|[/.])(report|snapshot)\.json$/i;

const ARCHIVE = /\.(zip|tar|t?gz|xz|7z)$/i;
/** The other formats of a report, by their endings. Markdown may even pass for YAML. */
const UNREAD_FORMATS: [RegExp, string][] = [
  [/\.html?$/i, "an HTML report opens by itself"],
  [/\.(md|markdown)$/i, "this is markdown"],
];

function read<T>(file: File, ask: (loaded: Loaded) => T): T {
  const loaded = Loaded.fromFile(file);
  // Not in a `finally`: after a trap, freeing would throw and hide it.
  const answer = ask(loaded);
  loaded.free();
  return answer;
}

async function identify(file: File): Promise<Opened> {
  const opened = { file, ...read(file, (loaded) => loaded.identify()) };
  if (!isSecureContext) return opened;
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer()));
  return { ...opened, sha256: Array.from(hash, (byte) => byte.toString(16).padStart(2, "0")).join("") };
}

/** The readable files that a contract refers to, directly or not. */
function referencesOf({ file }: Opened, readable: Map<string, File>): string[] {
  // A set visits what is added to it while it is walked.
  const wanted = new Set([file.name.slice(file.name.lastIndexOf("/") + 1)]);
  for (const relative of wanted) {
    const part = readable.get(beside(file.name, relative));
    if (part) for (const further of read(part, (loaded) => loaded.references(relative))) wanted.add(further);
  }
  return [...wanted].map((relative) => beside(file.name, relative));
}

async function inZip(archive: File): Promise<Opened[]> {
  const entries = await unpack(archive);
  const zip = { name: archive.name, files: entries.filter(({ isData }) => isData).map(({ file }) => file) };
  const all: Opened[] = [];
  for (const { file, checksum, isData } of entries) {
    const unread: Opened = { kind: "other", file, zip, checksum };
    if (ARCHIVE.test(file.name))
      unread.fault = `${file.name} is an archive inside the zip; unpack it, and drop that`;
    try {
      all.push(isData ? { ...unread, ...(await identify(file)) } : unread);
    } catch (fault) {
      if (fault instanceof WebAssembly.RuntimeError || !(fault instanceof Error)) throw fault;
      if (OF_A_RUN.test(file.name)) throw new Error(`${zip.name}: ${fault.message}`);
      all.push({ ...unread, fault: fault.message });
    }
  }

  const readable = new Map(all.filter(({ kind }) => kind !== "other").map(({ file }) => [file.name, file]));
  if (readable.size === 0) {
    const fault = all.find(({ fault }) => fault)?.fault ?? "it holds no report, snapshot or spec";
    // The logs of a service that never started say that it was not checked.
    if (!all.some(({ file }) => /(^|\/)(base|head)\.[^/]*log$/.test(file.name)))
      throw new Error(`${zip.name}: ${fault}`);
  }
  for (const opened of all) if (opened.kind === "spec") opened.references = referencesOf(opened, readable);
  return all;
}

async function inFile(file: File): Promise<Opened[]> {
  if (await isZip(file)) return inZip(file);
  for (const [ending, what] of UNREAD_FORMATS)
    if (ending.test(file.name)) throw new Error(`${file.name}: ${what}; the viewer reads report.json`);
  return [await identify(file)];
}

export const open = async (dropped: File[]) => (await Promise.all(dropped.map(inFile))).flat();
