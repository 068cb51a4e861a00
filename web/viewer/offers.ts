// What dropped files hold that can be shown. It runs in the worker.

import { Loaded } from "../dist/wasm-web/samediff_wasm.js";
import { isZip, unpack } from "./archive.ts";
import type { Offer, Opened } from "./messages.ts";

/** What a run writes. If one of these is damaged, the rest would tell another story. */
const OF_A_RUN = /(^|[/.])(report|snapshot)\.json$/i;

function identify(file: File): Opened {
  const loaded = Loaded.fromFile(file);
  // Not in a `finally`: after a trap, freeing would throw and hide it.
  const identity = loaded.identify();
  loaded.free();
  return { file, ...identity };
}

async function hashed(opened: Opened): Promise<Opened> {
  if (!isSecureContext) return opened;
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", await opened.file.arrayBuffer()));
  return { ...opened, sha256: Array.from(hash, (byte) => byte.toString(16).padStart(2, "0")).join("") };
}

/** An artifact holds much else. Its reports say the most, and failing those its snapshots or contracts. */
async function inZip(zip: File): Promise<Offer[]> {
  const entries = await unpack(zip);
  const faults: Error[] = [];
  const files = entries.flatMap((entry) => {
    try {
      return [identify(entry)];
    } catch (fault) {
      if (fault instanceof WebAssembly.RuntimeError || !(fault instanceof Error)) throw fault;
      faults.push(new Error(`${zip.name}: ${fault.message}`));
      if (OF_A_RUN.test(entry.name)) throw faults.at(-1);
      return [];
    }
  });

  const kind = ["report", "snapshot", "spec", "document"].find((kind) =>
    files.some((it) => it.kind === kind),
  );
  const origin = { name: zip.name, files: kind === "spec" ? entries : [] };
  const found = files.filter((it) => it.kind === kind).map((it) => ({ ...it, zip: origin }));
  if (kind === "report") return found.map((it) => ({ label: `${zip.name}: ${it.file.name}`, files: [it] }));
  if (found.length < 2 && faults[0]) throw faults[0];
  if (found.length === 0) throw new Error(`${zip.name}: it holds no report, snapshot or spec`);

  const folderOf = (it: Opened) => it.file.name.replace(/[^/]*$/, "");
  const folders = [...new Set(found.map(folderOf))].map((folder) => ({
    label: `${zip.name}: ${folder}`,
    files: found.filter((it) => folderOf(it) === folder),
  }));
  const pairs = folders.filter(({ files }) => files.length >= 2);
  return pairs.length > 0 ? pairs : [{ label: zip.name, files: found }];
}

async function inFile(file: File): Promise<Offer[]> {
  if (await isZip(file)) return inZip(file);
  if (/\.html?$/i.test(file.name))
    throw new Error(`${file.name}: an HTML report opens by itself; the viewer reads report.json`);
  return [{ label: file.name, files: [identify(file)] }];
}

/** Single files belong together. A report or a run stands by itself, and the reader chooses among several. */
export async function offersIn(dropped: File[]): Promise<Offer[]> {
  const offers = (await Promise.all(dropped.map(inFile))).flat();
  for (const offer of offers) offer.files = await Promise.all(offer.files.map(hashed));
  const isSingle = ({ files: [first, second] }: Offer) => !second && first?.kind !== "report";
  const singles = offers.filter(isSingle).flatMap(({ files }) => files);
  const together = { label: singles.map(({ file }) => file.name).join(", "), files: singles };
  return [...offers.filter((offer) => !isSingle(offer)), ...(singles.length > 0 ? [together] : [])];
}
