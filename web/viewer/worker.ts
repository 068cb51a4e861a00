// Does one job with core, off the page's thread.

import { Comparer, Loaded, Report, initSync, mostBytes } from "../dist/wasm-web/samediff_wasm.js";
import { isZip, unpack } from "./archive.ts";
import type { Jobs, Named, Opened, Request } from "./messages.ts";

const load = (file: Named & { sha256?: string }) => new Loaded(file.name, file.bytes, file.sha256);

function identify(file: Named): Opened {
  const loaded = load(file);
  try {
    return { ...file, ...(JSON.parse(loaded.identify()) as Pick<Opened, "kind" | "capturedAt">) };
  } finally {
    loaded.free();
  }
}

async function hashed(file: Opened): Promise<Opened> {
  if (!isSecureContext) return file;
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", file.bytes));
  return { ...file, sha256: Array.from(hash, (byte) => byte.toString(16).padStart(2, "0")).join("") };
}

/** An artifact holds much else. Its report says the most, and failing that its snapshots or specs. */
function chooseFromZip(zip: File, entries: Named[]): Opened[] {
  const faults: unknown[] = [];
  const files = entries.flatMap((entry) => {
    try {
      return [identify(entry)];
    } catch (fault) {
      if (fault instanceof WebAssembly.RuntimeError) throw fault;
      faults.push(fault);
      return [];
    }
  });
  for (const kind of ["report", "snapshot", "spec", "document"]) {
    const found = files.filter((file) => file.kind === kind);
    // Runs lie in folders named for their time, so the last report is the newest.
    if (kind === "report" && found.length > 0) return found.slice(-1);
    if (found.length > 0 && found.length <= (kind === "snapshot" ? 3 : 2)) return found;
    if (found.length > 0) {
      throw new Error(
        `${zip.name}: it holds no report, and ${found.length} files that could be compared; unpack it and choose two`,
      );
    }
  }
  throw faults[0] ?? new Error(`${zip.name}: it holds no report, snapshot or spec`);
}

async function open(file: File): Promise<Opened[]> {
  if (file.size > mostBytes())
    throw new Error(`${file.name}: the file is larger than the limit of ${mostBytes() >> 20} MiB`);
  const buffer = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name}: cannot read it; drop files or a zip, not a folder`);
  });
  const bytes = new Uint8Array(buffer);
  if (isZip(bytes)) return chooseFromZip(file, await unpack({ name: file.name, bytes }));
  if (/\.html?$/i.test(file.name))
    throw new Error(`${file.name}: an HTML report opens by itself; the viewer reads report.json`);
  return [identify({ name: file.name, bytes })];
}

function compare({ subject, strict, all }: Jobs["compare"]["given"]): Report {
  if ("saved" in subject) return Report.open(load(subject.saved), all);
  const comparer = new Comparer(strict, all);
  const [before, after] = [load(subject.before), load(subject.after)];
  if (subject.before.kind === "spec") return comparer.specs(before, after, "breaking");
  if (subject.before.kind !== "snapshot") return comparer.documents(before, after);
  return comparer.snapshots(before, after, subject.noise ? [load(subject.noise)] : []);
}

async function answer(request: Request): Promise<void> {
  if (request.job === "load") return void initSync({ module: request.module });
  if (request.job === "compare") {
    const report = compare(request);
    return postMessage({ result: { html: report.render("html"), markdown: report.render("markdown") } });
  }
  const opened = await Promise.all((await Promise.all(request.files.map(open))).flat().map(hashed));
  postMessage({ result: opened }, { transfer: opened.map((file) => file.bytes.buffer) });
}

function explain(fault: unknown): string {
  if (fault instanceof WebAssembly.RuntimeError || fault instanceof RangeError) {
    return "These files need more memory than a browser tab has. The samediff program can compare them.";
  }
  return fault instanceof Error ? fault.message : String(fault);
}

onmessage = ({ data }: MessageEvent<Request>) =>
  answer(data).catch((fault) => postMessage({ error: explain(fault) }));
