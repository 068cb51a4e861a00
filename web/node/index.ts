// samediff for test suites and scripts. Each comparison returns what the command prints with `--format json`.

import { readFileSync } from "node:fs";
import { Comparer, type Loaded, Report as Engine, initSync } from "../dist/wasm/samediff_wasm.js";
import type { CompareReport, JsonReport, OpenapiReport, Report } from "./report.js";
import { load, loadSpec } from "./sources.js";
import type { Format, Options, SnapshotOptions, Source, SpecOptions } from "./types.js";

export type * from "./report.js";
export type * from "./types.js";

/** The text of each result, whose numbers are exact where JavaScript's are not. */
const originals = new WeakMap<object, { json: string; all: boolean }>();
let started = false;

type Keep = <T extends { free(): void }>(value: T) => T;

/** Runs `work` with the module loaded, then frees what it kept in WebAssembly's memory. */
function withEngine<T>(work: (keep: Keep) => T): T {
  if (!started) initSync({ module: readFileSync(new URL("samediff.wasm", import.meta.url)) });
  started = true;
  const kept: { free(): void }[] = [];
  try {
    return work((value) => (kept.push(value), value));
  } finally {
    for (const value of kept) value.free();
  }
}

function compare<R extends Report>(options: Options, work: (comparer: Comparer, keep: Keep) => Engine): R {
  const { rules, failOn } = options;
  const [strict, all] = [Boolean(options.strict), Boolean(options.all)];
  const json = withEngine((keep) => {
    const comparer = keep(new Comparer({ strict, all, failOn }));
    if (rules) comparer.addRules(keep(load(Array.isArray(rules) ? { value: rules } : rules, "rules")));
    return keep(work(comparer, keep)).render("json");
  });
  const report = JSON.parse(json) as R;
  originals.set(report, { json, all });
  return report;
}

/** `samediff compare`: two snapshots from `samediff capture` or behavior-diff. */
export function compareSnapshots(
  before: Source,
  after: Source,
  options: SnapshotOptions = {},
): CompareReport {
  return compare(options, (comparer, keep) => {
    const sides: [Loaded, Loaded] = [keep(load(before, "before")), keep(load(after, "after"))];
    return comparer.snapshots(
      ...sides,
      [options.noise ?? []].flat().map((source) => load(source, "noise")),
    );
  });
}

/** `samediff openapi`. The files that a spec refers to are read from beside it, when it is given as a path. */
export function compareOpenapi(base: Source, head: Source, options: SpecOptions = {}): OpenapiReport {
  return compare(options, (comparer, keep) =>
    comparer.specs(keep(loadSpec(base, "base")), keep(loadSpec(head, "head"))),
  );
}

/** `samediff json`: any two JSON or YAML documents. */
export function compareJson(before: Source, after: Source, options: Options = {}): JsonReport {
  return compare(options, (comparer, keep) =>
    comparer.documents(keep(load(before, "before")), keep(load(after, "after"))),
  );
}

/** A result, or a saved report, in one of the command's formats. */
export function render(report: Report | Source, format: Format): string {
  const original = typeof report === "object" ? originals.get(report) : undefined;
  if (original && format === "json") return original.json;
  const isResult = typeof report === "object" && "verdict" in report;
  const source = original ? { text: original.json } : isResult ? { value: report } : report;
  return withEngine((keep) =>
    keep(Engine.open(keep(load(source, "report")), original?.all ?? false)).render(format),
  );
}
