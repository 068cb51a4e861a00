// Does one job with core, off the page's thread. Ending the worker frees all that it loaded.

import { Comparer, Loaded, Report, initSync } from "../dist/wasm-web/samediff_wasm.js";
import type { Jobs, Opened, Request } from "./messages.ts";
import { offersIn } from "./offers.ts";

const load = ({ file, sha256 }: Opened) => Loaded.fromFile(file, sha256);

/** A path in a zip, from the folder of `main`. */
function beside(main: string, relative: string): string {
  const steps = main.split("/").slice(0, -1);
  for (const step of relative.split("/")) {
    if (step === "..") steps.pop();
    else steps.push(step);
  }
  return steps.join("/");
}

function loadSpec(opened: Opened): Loaded {
  const [main, name] = [load(opened), opened.file.name];
  if (!opened.zip) return main;
  const own = name.slice(name.lastIndexOf("/") + 1);
  const files = new Map(opened.zip.files.map((file) => [file.name, file]));
  // A set visits what is added to it while it is walked.
  const wanted = new Set(main.references(own));
  for (const relative of wanted) {
    if (relative === own) continue;
    const file = files.get(beside(name, relative));
    if (!file) {
      main.lack(relative, `it is not in ${opened.zip.name}`);
      continue;
    }
    const part = Loaded.fromFile(file);
    for (const further of part.references(relative)) wanted.add(further);
    main.attach(relative, part);
  }
  return main;
}

function compare({ subject, strict, all }: Jobs["compare"]["given"]): Report {
  if (subject.verb === "open") return Report.open(load(subject.saved), all);
  const comparer = new Comparer({ strict, all });
  const { verb, before, after, noise } = subject;
  if (verb === "openapi") return comparer.specs(loadSpec(before), loadSpec(after));
  if (verb === "json") return comparer.documents(load(before), load(after));
  return comparer.snapshots(load(before), load(after), noise.map(load));
}

async function answer(request: Request): Promise<void> {
  if (request.job === "load") return void initSync({ module: request.module });
  if (request.job === "open") return postMessage({ result: await offersIn(request.files) });
  const report = compare(request);
  postMessage({ result: { html: report.html(), markdown: report.markdown() } });
}

function filesOf(request: Request): File[] {
  if (request.job !== "compare") return request.job === "open" ? request.files : [];
  const { subject } = request;
  return (subject.verb === "open" ? [subject.saved] : [subject.before, subject.after]).map(
    ({ file }) => file,
  );
}

function explain(fault: unknown, request: Request): Error {
  if (fault instanceof WebAssembly.RuntimeError || fault instanceof RangeError) {
    const names = filesOf(request).map(({ name }) => name);
    return new Error(`${names.join(", ")}: this is too large for a browser; use the samediff program`);
  }
  return fault instanceof Error ? fault : new Error(String(fault));
}

onmessage = ({ data }: MessageEvent<Request>) =>
  answer(data).catch((fault) => postMessage({ error: explain(fault, data) }));
