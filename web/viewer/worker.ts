// Does one job with core, off the page's thread. Ending the worker frees all that it loaded.

import { Comparer, Loaded, Report, initSync } from "../dist/wasm/samediff_wasm.js";
import { beside } from "./files.ts";
import type { Jobs, Opened, Outcome, Request, Subject } from "./messages.ts";
import { open } from "./open.ts";

const load = ({ file, sha256 }: Opened) => Loaded.fromFile(file, sha256);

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

/** Files that core only borrows. They are freed before the next comparison, so that many need no more room than one. */
const borrowed: Loaded[] = [];

function lent(file: Loaded): Loaded {
  borrowed.push(file);
  return file;
}

type Settings = Jobs["compare"]["given"];

function compare(subject: Subject, { strict, all }: Settings): Report {
  if (subject.verb === "open") return Report.open(lent(load(subject.saved)), all);
  const comparer = new Comparer({ strict, all });
  const { verb, noise, contracts } = subject;
  const read = verb === "openapi" ? loadSpec : load;
  const [before, after] = [lent(read(subject.before)), lent(read(subject.after))];
  if (verb === "openapi") return comparer.specs(before, after);
  if (verb === "json") return comparer.documents(before, after);
  const [base, head] = contracts?.map(loadSpec) ?? [];
  return comparer.snapshots(before, after, noise.map(load), base, head);
}

const isOutOfMemory = (fault: unknown) =>
  fault instanceof WebAssembly.RuntimeError || fault instanceof RangeError;

function outcomeOf(subject: Subject, settings: Settings): Outcome {
  for (const file of borrowed.splice(0)) file.free();
  try {
    const report = compare(subject, settings);
    const rendered = settings.render
      ? { html: report.render("html"), markdown: report.render("markdown") }
      : undefined;
    const verdict = report.verdict();
    report.free();
    return { verdict, rendered };
  } catch (fault) {
    if (isOutOfMemory(fault) || !(fault instanceof Error)) throw fault;
    return { verdict: "error", message: fault.message };
  }
}

async function answer(request: Request): Promise<void> {
  if (request.job === "load") return void initSync({ module: request.module });
  if (request.job === "open") return postMessage({ result: await open(request.files) });
  postMessage({ result: request.subjects.map((subject) => outcomeOf(subject, request)) });
}

function filesOf(request: Request): File[] {
  if (request.job !== "compare") return request.job === "open" ? request.files : [];
  const opened = request.subjects.flatMap((it) => (it.verb === "open" ? [it.saved] : [it.before, it.after]));
  return [...new Set(opened.map(({ file }) => file))];
}

function explain(fault: unknown, request: Request): Error {
  if (isOutOfMemory(fault)) {
    const names = filesOf(request).map(({ name }) => name);
    return new Error(`${names.join(", ")}: this is too large for a browser; use the samediff program`);
  }
  return fault instanceof Error ? fault : new Error(String(fault));
}

onmessage = ({ data }: MessageEvent<Request>) =>
  answer(data).catch((fault) => postMessage({ error: explain(fault, data) }));
