// The viewer takes the right sides from what is dropped, and says when it guesses or cannot.

import assert from "node:assert/strict";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { LOOKS, choose, drop, press, visit } from "./pages.js";
import { VIEWER, folderWith, native, settled, snapshot, zip } from "./support.js";

const shot = (n, minute, commit) =>
  snapshot([["/", 200, { n }]], { commit, capturedAt: `2026-01-01T00:0${minute}:00Z` });
const spec = (...paths) =>
  JSON.stringify({
    openapi: "3.1.0",
    paths: Object.fromEntries(paths.map((path) => [path, { get: { responses: {} } }])),
  });
// A run starts base again after head.
const RUN = {
  "base.snapshot.json": shot(1, 1, "aaa"),
  "head.snapshot.json": shot(2, 2, "bbb"),
  "re-1.snapshot.json": shot(1, 3, "aaa"),
};
const NAMES = [
  ["main", "feature"],
  ["openapi", "openapi (1)"],
  ["specBefore", "specAfter"],
  ["previous", "current"],
  ["before", "after"],
];
const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));
const reportOn = (...files) => native(folderWith(RUN), "compare", ...files, "--json");
const [red, green] = [
  reportOn("base.snapshot.json", "head.snapshot.json"),
  reportOn("base.snapshot.json", "re-1.snapshot.json"),
];
const pet = (type) => ({
  "api/openapi.yaml":
    "openapi: 3.1.0\npaths: {/pet: {get: {responses: {200: {content: {application/json: {schema: {$ref: parts/pet.yaml}}}}}}}}",
  "api/parts/pet.yaml": `type: ${type}`,
});

const folder = folderWith({
  ...RUN,
  ...Object.fromEntries(
    NAMES.flatMap(([old, later]) => [
      [`${old}.json`, spec("/a", "/b")],
      [`${later}.json`, spec("/a")],
    ]),
  ),
  "x.json": RUN["base.snapshot.json"],
  "y.json": RUN["head.snapshot.json"],
  "z.json": RUN["re-1.snapshot.json"],
  "new-but-early.json": shot(2, 0),
  "old-but-late.json": shot(1, 5),
  "run.zip": await zip(inFolder("service-shop", RUN)),
  "cut.zip": await zip({ ...inFolder("run/service-shop", RUN), "run/report.json": red.slice(0, 200) }),
  "runs.zip": await zip({ "one/report.json": red, "two/report.json": green }),
  "red.zip": await zip({ "report.json": red }),
  "green.zip": await zip({ "report.json": green }),
  "v1.zip": await zip(pet("object")),
  "v2.zip": await zip(pet("string")),
  "flags-1.json": '{"swagger": "on", "routes": []}',
  "flags-2.json": '{"swagger": "off", "routes": []}',
  "job-1.json": '{"formatVersion": 1, "exitCode": 0}',
  "job-2.json": '{"formatVersion": 1, "exitCode": 3}',
  "broken.json": "{",
  "huge.json": "[]",
});

const text = (page, selector) => page.locator(selector).innerText();
const slots = (page) =>
  Promise.all(["before", "after", "again"].map((slot) => page.locator(`#${slot} .name`).textContent()));

test("a run's sides come from its layout, or else from its commits, and never from its times alone", async (t) => {
  const page = await visit(t);
  for (const [files, isGuess] of [
    [Object.keys(RUN), false],
    [["run.zip"], false],
    [["z.json", "y.json", "x.json"], true],
  ]) {
    await drop(page, folder, ...files);
    assert.match(await text(page, ".cause .what"), /^n: 1 → 2/);
    assert.equal(await page.locator("#guess").isVisible(), isGuess);
  }
});

test("a damaged report is named with its zip, and nothing is shown in its place", async (t) => {
  const page = await visit(t);
  await drop(page, folder, "cut.zip");
  assert.match(await text(page, "#error"), /^cut\.zip: run\/report\.json:\d+/);
  assert.equal(await page.locator(".report").count(), 0);
});

test("an order that is guessed finds the break, and says that it is a guess", async (t) => {
  const page = await visit(t);
  for (const [old, later] of NAMES) {
    await drop(page, folder, `${later}.json`, `${old}.json`);
    assert.equal(await text(page, ".report h1"), "The contract breaks", old);
    assert.match(await text(page, "#guess"), /The order is a guess/);
  }
  await press(page, "Start over");
  for (const name of ["after.json", "before.json"]) await drop(page, folder, name);
  assert.equal(await text(page, ".report h1"), "The contract breaks");
  await drop(page, folder, "new-but-early.json", "old-but-late.json");
  assert.match(await text(page, "#guess"), /capture times, and their names say the opposite/);
  await press(page, "Turn it round");
  assert.ok((await text(page, ".cause .what")) === "n: 1 → 2" && (await page.locator("#guess").isHidden()));
});

test("of several runs, in one zip or in two, the worst is shown first", async (t) => {
  const page = await visit(t);
  for (const [files, greenLabel] of [
    [["runs.zip"], "runs.zip: two/report.json"],
    [["green.zip", "red.zip"], "green.zip: report.json"],
  ]) {
    await drop(page, folder, ...files);
    assert.equal(await text(page, ".report h1"), "Behaviour changed");
    await press(page, greenLabel);
    assert.equal(await text(page, ".report h1"), "No change in what was checked");
    assert.match(await text(page, "#doubts"), /The worst is changed/);
  }
});

test("a third snapshot joins the pair, and stays through two swaps", async (t) => {
  const page = await visit(t);
  await drop(page, folder, "x.json", "y.json");
  await drop(page, folder, "z.json");
  await press(page, "Swap");
  assert.match(await text(page, "#again .about"), /Not used/);
  await press(page, "Swap");
  assert.deepEqual(await slots(page), ["x.json", "y.json", "z.json"]);
  assert.match(await text(page, "#inputs"), /Before, again\s+z\.json/);
});

test("a file that is too large is refused by name", async (t) => {
  truncateSync(join(folder, "huge.json"), 292e6);
  const page = await visit(t);
  await choose(page, "before", folder, "huge.json");
  assert.match(await text(page, "#error"), /^huge\.json: it is too large for a browser/);
});

test("data that only looks like a contract can be compared as JSON", async (t) => {
  const page = await visit(t);
  await drop(page, folder, "flags-1.json", "flags-2.json");
  await page.getByLabel("As plain JSON").check();
  await settled(page);
  assert.equal(await text(page, ".cause .what"), "swagger: on → off");
});

test("data that has some of a report's keys is compared as JSON", async (t) => {
  const page = await visit(t);
  await drop(page, folder, "job-1.json", "job-2.json");
  assert.equal(await text(page, ".cause .what"), "exitCode: 0 → 3");
});

test("a contract of several files is read from its zip", async (t) => {
  const page = await visit(t);
  await drop(page, folder, "v2.zip", "v1.zip");
  assert.match(await text(page, ".cause .what"), /object.*string/);
});

test("new files leave nothing of the example, and a bad pair nothing of a good one", async (t) => {
  const page = await visit(t);
  await press(page, "Show an example");
  await page.getByRole("link", { name: "set aside as noise" }).click();
  await page.locator(".report section#noise:target").waitFor();
  await page.getByLabel("Accept cause 1", { exact: true }).check();
  await page.getByLabel("Show all").check();
  await page.getByRole("button", { name: "Copy 1 accept rule" }).waitFor();
  await page.getByLabel("Strict").check();
  await settled(page);

  await choose(page, "before", folder, "x.json");
  assert.deepEqual(await slots(page), ["x.json", "", ""]);
  assert.ok(!(await page.getByLabel("Strict").isChecked()) && !page.url().includes("#"));
  await choose(page, "after", folder, "y.json");
  await drop(page, folder, "z.json", "broken.json");
  assert.deepEqual(await slots(page), ["", "", ""]);
  assert.match(await text(page, "#error"), /^broken\.json/);
});

test("on a phone, removing and swapping are large enough for a finger", async (t) => {
  const page = await visit(t, VIEWER.href, LOOKS[1]);
  await drop(page, folder, "x.json", "y.json");
  for (const button of ["#swap", "#before .remove"]) {
    const { width, height } = await page.locator(button).boundingBox();
    assert.ok(Math.min(width, height) >= 44, button);
  }
});
