// Gives the viewer's logic every order and subset of a red run's files, with core behind it and no browser.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { test } from "node:test";
import { buildSync } from "esbuild";
import { Comparer, Loaded, Report, initSync } from "../dist/wasm/samediff_wasm.js";
import { folderWith, native, project, snapshot } from "./support.js";

const SEED = 20260101;
const DISGUISES = 12;

initSync({ module: readFileSync(project("web/dist/wasm/samediff_wasm_bg.wasm")) });
const [bundle] = buildSync({
  stdin: {
    contents: 'export * from "./state.ts"; export * from "./review.ts"',
    resolveDir: project("web/viewer"),
  },
  bundle: true,
  format: "esm",
  write: false,
}).outputFiles;
const { EMPTY, fails, makingRoom, mustAsk, review, withFiles } = await import(
  `data:text/javascript,${encodeURIComponent(bundle.text)}`
);

/** Park and Miller's generator. */
function shuffler(seed) {
  return (items) => {
    const keyed = items.map((item) => [(seed = (seed * 48271) % 2147483647), item]);
    return keyed.sort(([a], [b]) => a - b).map(([, item]) => item);
  };
}

function* sequences(items) {
  for (const item of items) {
    yield [item];
    for (const rest of sequences(items.filter((other) => other !== item))) yield [item, ...rest];
  }
}

function cached(work) {
  const results = new Map();
  return (key, ...args) => results.get(key) ?? results.set(key, work(...args)).get(key);
}

const load = ({ file }) => new Loaded(file.name, Buffer.from(file.text));
const identify = cached((file) => load({ file }).identify());
const outcomeOf = cached(({ verb, saved, before, after, noise, contracts = [] }) => {
  const comparer = new Comparer({ strict: false, all: false });
  try {
    if (verb === "open") return { verdict: Report.open(load(saved), false).verdict() };
    const more = verb === "compare" ? [noise.map(load), ...contracts.map(load)] : [];
    return {
      verdict: comparer[verb === "compare" ? "snapshots" : "specs"](
        load(before),
        load(after),
        ...more,
      ).verdict(),
    };
  } catch (fault) {
    assert.ok(fault.file, fault);
    return { verdict: "error", message: fault.message };
  }
});
const compare = async (subjects) =>
  subjects.map((subject) => {
    const key = JSON.stringify(subject, (key, value) =>
      key === "file" ? value.id : key === "zip" ? 0 : value,
    );
    return outcomeOf(key, subject);
  });

const opened = (file, zip) => ({
  ...identify(file.id, file),
  file: zip ? file : { ...file, name: basename(file.name) },
  zip,
});
const zipped = (files, name = "run.zip") => {
  const zip = { name, files };
  return files.map((file) => opened(file, zip));
};
/** Each gives a list of drops, and a drop is a list of the files that it opens to. */
const DELIVERIES = {
  together: (files) => [files.map((file) => opened(file))],
  "one at a time": (files) => files.map((file) => [opened(file)]),
  "in a zip": (files) => [zipped(files)],
  "in two zips": ([first, ...rest]) => [[...zipped([first], "a.zip"), ...zipped(rest, "b.zip")]],
  "a zip at a time": (files) => files.map((file, index) => zipped([file], `${index}.zip`)),
};

async function isGreen(drops) {
  let state = EMPTY;
  for (const files of drops)
    state = withFiles(makingRoom(state, new Set(files.map((it) => it.zip ?? it)).size), files);
  let found;
  try {
    found = await review(state, compare);
  } catch (fault) {
    // A refusal is no pass, but a slip in the logic must not count as one.
    if (fault.constructor !== Error) throw fault;
    return false;
  }
  const isPass = found.results.length > 0 && !found.results.some(({ outcome }) => fails(outcome));
  return isPass && !mustAsk(found);
}

let nextId = 0;

/** `holdsChange` is given the `tag`s of the files. */
async function check(run, holdsChange) {
  const all = run.map((file) => ({ ...file, id: nextId++ }));
  let greens = 0;
  for (const files of sequences(all)) {
    for (const [how, deliver] of Object.entries(DELIVERIES)) {
      if (!(await isGreen(deliver(files)))) continue;
      greens++;
      const given = files.map(({ name, tag }) => `${name} (${tag})`).join(", ");
      assert.ok(!holdsChange(new Set(files.map(({ tag }) => tag))), `green for ${given}, ${how}`);
    }
  }
  assert.ok(greens > 0, "files that hold no change can pass");
}

const shot = (n, minute, more) =>
  snapshot([["/", 200, { n }]], { capturedAt: `2026-01-01T00:0${minute}:00Z`, ...more });

test("captures of two versions never pass, whatever their names and times suggest", async () => {
  const shuffled = shuffler(SEED);
  for (let round = 0; round < DISGUISES; round++) {
    const names = shuffled(["before", "after", "again", "main", "latest", "x", "y"]);
    const minutes = shuffled([1, 2, 3, 4]);
    const run = ["base", "base", "head", "head"].map((tag, index) => ({
      tag,
      name: `${names[index]}.json`,
      text: shot(tag, minutes[index], round % 3 === 0 ? { commit: tag } : {}),
    }));
    await check(run, (tags) => tags.has("base") && tags.has("head"));
  }
});

test("the files of a run's folder pass only if they hold none of its changes", async () => {
  const spec = (...paths) =>
    JSON.stringify({ openapi: "3.1.0", paths: Object.fromEntries(paths.map((path) => [path, { get: {} }])) });
  const [before, after] = [{ side: "before" }, { side: "after" }];
  const pair = folderWith({ "a.json": shot(1, 1), "b.json": shot(2, 2) });
  const report = native(pair, "compare", "a.json", "b.json", "--json");
  const run = [
    ["report", "report.json", report],
    ["quiet", "service-a/base.snapshot.json", shot(1, 1, before)],
    ["quiet", "service-a/head.snapshot.json", shot(1, 2, after)],
    ["base contract", "service-a/base.openapi.json", spec("/", "/gone")],
    ["head contract", "service-a/head.openapi.json", spec("/")],
    ["base explored", "service-a/explored-1/base.snapshot.json", shot(1, 3, before)],
    ["head explored", "service-a/explored-1/head.snapshot.json", shot(2, 4, after)],
  ].map(([tag, name, text]) => ({ tag, name, text }));
  const isPaired = (tags, what) => tags.has(`base ${what}`) && tags.has(`head ${what}`);
  const holdsChange = (tags) =>
    tags.has("report") || isPaired(tags, "contract") || isPaired(tags, "explored");
  // The orders of all seven files at once would take seven times as long.
  await check(run.slice(0, 5), holdsChange);
  await check(run.slice(1), holdsChange);
});
