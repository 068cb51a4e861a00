// The viewer shows a pass only for what it compared.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible, choose, drop, press, savedHtml, visit } from "./pages.js";
import { folderWith, native, snapshot, zip } from "./support.js";

const shot = (n, minute, more = {}, path = "/") =>
  snapshot([[path, 200, { n }]], { capturedAt: `2026-01-01T00:0${minute}:00Z`, ...more });
const spec = (...paths) =>
  JSON.stringify({
    openapi: "3.1.0",
    paths: Object.fromEntries(paths.map((path) => [path, { get: { responses: { 200: {} } } }])),
  });
const service = (folder, headValue = 1) => ({
  [`${folder}/base.snapshot.json`]: shot(1, 1, { side: "before" }),
  [`${folder}/head.snapshot.json`]: shot(headValue, 2, { side: "after" }),
  [`${folder}/base.log`]: "ready",
  [`${folder}/head.log`]: "ready",
});
const onWindows = (files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [name.replaceAll("/", "\\"), text]));
const version = (...paths) => zip({ "openapi.yaml": spec(...paths), "common.yaml": spec() });

const folder = folderWith({
  "before.json": shot(1, 1),
  "after.json": shot(2, 2),
  "again.json": shot(1, 3),
  "x.json": shot(1, 1),
  "y.json": shot(2, 2),
  "z.json": shot(1, 3),
  "w.json": shot(1, 4),
  "p.json": shot(5, 5, {}, "/other"),
  "q.json": shot(6, 6, {}, "/other"),
  "a.yaml": spec("/a"),
  "b.yaml": spec("/a", "/b"),
  "old.yaml": spec("/a"),
  "new.yaml": spec("/a", "/b"),
  "quiet.zip": await zip(service("shop")),
  "contract.zip": await zip({
    ...service("shop"),
    "shop/base.openapi.json": spec("/", "/gone"),
    "shop/head.openapi.json": spec("/"),
  }),
  "yaml.zip": await zip({
    ...service("shop"),
    "shop/base.openapi.yaml": spec("/", "/gone"),
    "shop/head.openapi.yaml": spec("/"),
  }),
  "explored.zip": await zip({ ...service("shop"), ...service("shop/explored-1", 7) }),
  "crashed.zip": await zip({ ...service("shop"), "shop/head.crash.log": "panic" }),
  "unstarted.zip": await zip({ ...service("shop"), "mail/base.log": "ready", "mail/head.log": "no module" }),
  "headless.zip": await zip({ "shop/base.snapshot.json": shot(1, 1), "shop/base.log": "ready" }),
  "nested.zip": await zip({ ...service("shop"), "mail.zip": await zip(service("mail", 7)) }),
  "probe.zip": await zip({ ...service("shop"), "probe-help/head.stdout.txt": "usage" }),
  "windows.zip": await zip(onWindows({ ...service("run/shop"), "run/report.json": '{"formatVersion": 1, ' })),
  "one.zip": await version("/a", "/b"),
  "two.zip": await version("/a"),
});

const text = (page, selector) => page.locator(selector).innerText();
const slots = (page) =>
  Promise.all(["before", "after", "again"].map((slot) => page.locator(`#${slot} .name`).textContent()));

async function dropEach(page, ...names) {
  for (const name of names) await drop(page, folder, name);
}

async function assertAsks(page, about) {
  assert.equal(await page.locator(".report").count(), 0);
  assert.match(await text(page, "#doubts"), about);
}

test("a second capture finds its place, whenever it was taken or dropped", async (t) => {
  const page = await visit(t);
  const command = ["compare", "before.json", "after.json", "--noise", "again.json", "--format", "html"];
  await dropEach(page, "before.json", "again.json", "after.json");
  assert.equal(await savedHtml(page), native(folder, ...command));
  await drop(page, folder, "before.json", "again.json", "after.json");
  assert.equal(await savedHtml(page), native(folder, ...command));

  await drop(page, folder, "x.json", "y.json", "z.json");
  await assertAsks(page, /Which file is which/);
  await assertAccessible(page);
  await press(page, "Compare x.json → y.json");
  assert.deepEqual(await slots(page), ["x.json", "y.json", "z.json"]);
  assert.match(await text(page, ".cause .what"), /^n: 1 → 2/);
});

test("contracts pass unasked only if their names rule out the order that breaks", async (t) => {
  const page = await visit(t);
  await drop(page, folder, "a.yaml", "b.yaml");
  await assertAsks(page, /Compare b\.yaml → a\.yaml/);
  await press(page, "Show what was compared");
  assert.equal(await text(page, ".report h1"), "Nothing breaks");
  await drop(page, folder, "new.yaml", "old.yaml");
  assert.equal(await text(page, ".report h1"), "Nothing breaks");
});

test("all that a service's folder holds is compared, and every file is listed", async (t) => {
  const page = await visit(t);
  await drop(page, folder, "quiet.zip");
  await assertAsks(page, /shop is part of a run\. Only that run's report\.json says/);
  await press(page, "Show what was compared");
  assert.equal(await text(page, ".report h1"), "No change in what was checked");
  assert.deepEqual(await page.locator("#files dd").allTextContents(), [
    "Left aside: holds nothing to compare",
    "Before",
    "Left aside: holds nothing to compare",
    "After",
  ]);
  for (const name of ["contract.zip", "yaml.zip"]) {
    await drop(page, folder, name);
    assert.equal(await text(page, ".report h1"), "The contract breaks");
    assert.ok(await page.locator("#guess").isHidden());
  }
  await drop(page, folder, "explored.zip");
  assert.equal(await text(page, ".cause .what"), "n: 1 → 7");
});

test("a crash, a service that did not start and a file that was left aside are no pass", async (t) => {
  const page = await visit(t);
  for (const [name, gap] of [
    ["crashed.zip", /shop was not checked in full: it crashed/],
    ["unstarted.zip", /mail was not checked/],
    ["nested.zip", /may hold a change: nested\.zip: mail\.zip/],
    ["probe.zip", /may hold a change: probe\.zip: probe-help\/head\.stdout\.txt/],
  ]) {
    await drop(page, folder, name);
    await assertAsks(page, gap);
    await press(page, "Show what was compared");
    assert.match(await text(page, "#doubts"), gap);
    await press(page, "Start over");
  }
});

test("a service's folder with no head is named as that", async (t) => {
  const page = await visit(t);
  await drop(page, folder, "headless.zip");
  await assertAsks(page, /shop was not checked: it has no snapshot of head/);
});

test("a run that is chosen as After does not pass in place of what was chosen as Before", async (t) => {
  const page = await visit(t);
  for (const name of ["explored.zip", "before.json"]) {
    await choose(page, "before", folder, name);
    await choose(page, "after", folder, "quiet.zip");
    await assertAsks(page, new RegExp(`may hold a change: ${name}`));
    await press(page, "Start over");
  }
});

test("the next pair, dropped a file at a time, does not become noise of a pair that passed", async (t) => {
  const page = await visit(t);
  await drop(page, folder, "x.json", "z.json");
  await dropEach(page, "p.json", "q.json");
  await assertAsks(page, /Which file is which/);
  await press(page, "Compare p.json → q.json");
  assert.equal(await text(page, ".cause .what"), "n: 5 → 6");
});

test("two zips in the slots are compared with each other", async (t) => {
  const page = await visit(t);
  await choose(page, "before", folder, "one.zip");
  await choose(page, "after", folder, "two.zip");
  assert.equal(await text(page, ".report h1"), "The contract breaks");
  assert.deepEqual(await slots(page), ["openapi.yaml", "openapi.yaml", ""]);
  await press(page, "Swap");
  assert.equal(await text(page, ".report h1"), "Nothing breaks");
});

test("a damaged report is an error in a zip with backslashes too", async (t) => {
  const page = await visit(t);
  await drop(page, folder, "windows.zip");
  assert.match(await text(page, "#error"), /^windows\.zip: run\/report\.json:\d+/);
});

test("second captures stay in their slot, and go when their before goes", async (t) => {
  const page = await visit(t);
  await drop(page, folder, "before.json", "after.json");
  await choose(page, "again", folder, "z.json", "w.json");
  assert.deepEqual(await slots(page), ["before.json", "after.json", "z.json, w.json"]);
  await choose(page, "before", folder, "p.json");
  await choose(page, "after", folder, "q.json");
  assert.deepEqual(await slots(page), ["p.json", "q.json", ""]);
});
