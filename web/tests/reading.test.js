// What a reviewer reads in the HTML report is true, and all of it can be found.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { copied, opened } from "./pages.js";
import { DIFFERENTIAL, folderWith, native, repository, snapshot } from "./support.js";

const COMPARE = ["compare", "before.json", "after.json"];
const pair = (before, after) =>
  folderWith({ "before.json": snapshot(before), "after.json": snapshot(after) });
const compared = (t, before, after) => opened(t, pair(before, after), ...COMPARE);
const range = (count) => [...Array(count).keys()];

test("each side of an edit is a line that was sent", async (t) => {
  const [before, after] = ["Subtotal 100 tax 20 total 120", "Subtotal 200 tax 40 total 240"];
  const { texts } = await compared(t, [["/bill", 200, before]], [["/bill", 200, after]]);
  assert.deepEqual(
    [await texts(".cause .before"), await texts(".cause .after")],
    [before, after].map((it) => Array(3).fill(it)),
  );
});

test("accepted routes are listed as that, worst first, and side by side", async (t) => {
  const same = ["/same", 200, {}];
  const folder = pair(
    [same, ["/a", 200, { n: 1 }], ["/down", 200, {}], ["/gone", 200, {}]],
    [same, ["/a", 200, { n: 2 }], ["/down", 500, {}]],
  );
  writeFileSync(join(folder, "report.json"), native(folder, ...COMPARE, "--json"));
  native(folder, "accept", "--all", "--reason", "meant", "--report", "report.json", "--to", "rules.yml");
  const { texts, unfold } = await opened(t, folder, ...COMPARE, "--rules", "rules.yml");
  await unfold();
  assert.match((await texts(".headline"))[0], /^1 route identical, 0 changed.*; 3 accepted$/);
  assert.deepEqual(await texts("#accepted .what"), ["status: 200 → 500", "route removed", "n: 1 → 2"]);
  assert.deepEqual(await texts("#routes-same li"), ["GET /same"]);
  assert.deepEqual(
    await texts("#routes-accepted li"),
    await texts("#side-by-side .entry > details > summary"),
  );
  assert.equal((await texts("#routes-accepted li")).length, 3);
});

test("a change among a hundred noisy rows of a minified page stands open and marked", async (t) => {
  const table = (draw, word) =>
    `<table>${range(100)
      .map(
        (row) =>
          `<tr data-k="k${(draw * 7919 + row * 104729) % 99991}x"><td>row ${row}</td><td>${row === 80 ? word : "fine"}</td></tr>`,
      )
      .join("")}</table>`;
  const side = (first, word) => [["/", 200, ...range(3).map((draw) => table(first + draw, word))]];
  const { page, texts } = await compared(t, side(1, "fine"), side(4, "broken"));
  await page.locator(".cause .spots a").click();
  await page.locator("#side-by-side ins").first().waitFor();
  assert.deepEqual(await texts("#side-by-side ins"), ["broken"]);
  await page.locator("#side-by-side summary.fold").first().click();
  assert.match((await texts("#side-by-side .after")).join(), /row 40/);
});

test("routes that failed alike or were never sent are named with the reason", async (t) => {
  const routes = [
    ["/admin", 401, {}],
    ["/order", 0, "vars.id is not set"],
    ["/fine", 200, {}],
  ];
  const { texts, unfold } = await compared(t, routes, routes);
  await unfold();
  assert.match((await texts(".note")).join(), /1 × 401\): GET \/admin/);
  assert.match((await texts("#not-checked .entry"))[0], /GET \/order\s+vars\.id is not set/);
  assert.match((await texts("#routes-failed-alike li"))[0], /GET \/admin\s+401 on both sides/);
  assert.deepEqual(await texts("#routes-same li"), ["GET /fine"]);
});

test("a route's name shows that route alone, even past a cap, and printed labels match nothing", async (t) => {
  const side = (n) => [
    ...range(600).map((id) => [`/users/${id}`, 200, { all: n, [`own${id}`]: id < 20 ? n : 0 }]),
    ["/users", 200, { all: n }],
  ];
  const { page, texts } = await compared(t, side(1), side(2));
  const search = (text) => page.getByLabel("Search the report").fill(text);
  await search("GET /users");
  assert.deepEqual(await texts(".cause .what"), ["all: 1 → 2"]);
  assert.deepEqual(await texts("#items li"), ["GET /users"]);
  await search("get /users/1");
  assert.deepEqual(await texts(".cause .what"), ["all: 1 → 2", "own1: 1 → 2"]);
  assert.deepEqual(await texts(".matches"), ["Only get /users/1: 2 causes"]);
  assert.equal(await page.locator("#causes .count").getAttribute("data-shown"), "2");
  await search("before");
  assert.deepEqual(await texts(".cause"), []);
});

test("an outage comes before a fix, and is the open card", async (t) => {
  const { texts } = await compared(
    t,
    [
      ["/a", 404, {}],
      ["/b", 404, {}],
      ["/c", 200, {}],
      ["/d", 200, { x: 1, y: 1 }],
    ],
    [
      ["/a", 200, {}],
      ["/b", 200, {}],
      ["/c", 500, {}],
      ["/d", 200, { x: 2, y: 3 }],
    ],
  );
  assert.deepEqual(await texts(".cause > details[open] .what"), ["status: 200 → 500"]);
  assert.match((await texts(".glance"))[0], /Worst\s+status: 200 → 500 \(GET \/c\)/);
});

test("every place of a large cause has both values, and a removed field leads", async (t) => {
  const fields = (shift) => Object.fromEntries(range(20).map((at) => [`f${at}`, at + shift]));
  const { texts, unfold } = await compared(
    t,
    [["/", 200, { ...fields(100), zlast: "kept?" }]],
    [["/", 200, fields(200)]],
  );
  assert.equal((await texts(".cause .before"))[0], '"kept?"');
  await unfold();
  assert.deepEqual(
    [(await texts(".cause .before")).length, (await texts(".cause .after")).at(-1)],
    [21, "219"],
  );
});

test("a reply that is too large to show says so", async (t) => {
  const page = (word) => `${"words ".repeat(20_000)}${word}`;
  const { texts } = await compared(t, [["/", 200, page("old")]], [["/", 200, page("new")]]);
  assert.match((await texts(".cause .cut"))[0], /not shown side by side.*64 kB/);
});

test("invisible characters are named, a new route shows its reply, and CRLF leaves no mark", async (t) => {
  const { texts, unfold } = await compared(
    t,
    [
      ["/label", 200, { a: "SAVE", b: "net weight" }],
      ["/rows.csv", 200, "id,n\r\n1,2\r\n"],
    ],
    [
      ["/label", 200, { a: "SA\u200bVE", b: "net\u00a0weight" }],
      ["/rows.csv", 200, "id,n\r\n1,3\r\n"],
      ["/new", 201, { hello: 1 }],
    ],
  );
  await unfold();
  const titles = (await texts(".what")).join();
  assert.match(titles, /U\+200B zero-width space.*U\+00A0 no-break space/);
  assert.deepEqual(await texts("[data-label=added] .after"), ['201 {"hello":1}']);
  assert.doesNotMatch((await texts(".report"))[0], /\\r/);
});

test("the noise rule for text with an entity makes its cause go", async (t) => {
  const folder = pair([["/", 200, "<p>Tom &amp; Jerry</p>"]], [["/", 200, "<p>Tom &amp; Spike</p>"]]);
  const { page } = await opened(t, folder, ...COMPARE);
  writeFileSync(join(folder, "rules.yml"), await copied(page, "Copy noise rule"));
  assert.equal(JSON.parse(native(folder, ...COMPARE, "--rules", "rules.yml", "--json")).verdict, "same");
});

function contract(properties, paths = ["/info"]) {
  const schema = { type: "object", required: Object.keys(properties), properties };
  const get = { responses: { 200: { description: "", content: { "application/json": { schema } } } } };
  return JSON.stringify({
    openapi: "3.1.0",
    paths: Object.fromEntries(paths.map((path) => [path, { get }])),
  });
}

test("a witness is indented and whole, with its telling part marked", async (t) => {
  const others = Object.fromEntries(range(200).map((at) => [`field_number_${at}`, { type: "integer" }]));
  const side = (type) => contract({ ...others, price: { type } });
  const { texts } = await opened(
    t,
    folderWith({ "a.json": side("number"), "b.json": side("string") }),
    "openapi",
    "a.json",
    "b.json",
  );
  assert.equal(Object.keys(JSON.parse((await texts(".witness"))[0])).length, 201);
  assert.match((await texts(".witness mark")).join(), /^ {2}"price": "/);
});

/** A repository whose last commit turns each file's first text into its second. */
const config = (services) => [JSON.stringify({ safety: { allowCommands: true }, services })];

test("two services each have their own mark and coverage, apart from their contracts' operations", async (t) => {
  const [name, town] = [{ type: "string" }, { type: "string" }];
  const serve = (body) =>
    `require("http").createServer((_, reply) => reply.setHeader("content-type", "application/json").end('${JSON.stringify(body)}')).listen(process.env.PORT, "127.0.0.1")`;
  const service = (name) => ({
    name,
    command: "node serve.cjs",
    openapi: `${name}.json`,
    rerun: false,
    routes: [{ path: "/info" }],
  });
  const folder = repository({
    "samediff.json": config([service("billing"), service("stock")]),
    "serve.cjs": [serve({ name: "Ada" }), serve({ name: "Ada", town: "Bath" })],
    "billing.json": [contract({ name }), contract({ name, town })],
    "stock.json": [contract({ name }, ["/info", "/other"])],
  });
  const { page, texts, unfold } = await opened(t, folder, ...DIFFERENTIAL);
  await unfold();
  assert.match((await texts(".glance"))[0], /billing: 1 of 1; stock: 1 of 2/);
  assert.deepEqual(await texts("#routes-changed li"), ["billing: GET /info", "stock: GET /info"]);
  assert.match(
    (await texts("#contract-operations-same summary"))[0],
    /2 contract operations same\s+read, not asked/,
  );
  for (const [service, mark] of [
    ["billing", "declared in the contract"],
    ["stock", "undeclared"],
  ]) {
    await page.getByLabel("Search the report").fill(service);
    assert.deepEqual(await texts(".cause .what .tag"), [mark]);
  }
});

test("a service that fails to start shows each side's log, in order and without escape codes", async (t) => {
  const script = (word) => `echo one; printf '\\033[31m${word}\\033[0m\\n' >&2; echo three; exit 1`;
  const folder = repository({
    "samediff.json": config([{ name: "shop", command: "sh start.sh", routes: [{ path: "/" }] }]),
    "start.sh": [script("old"), script("new")],
  });
  const { texts } = await opened(t, folder, ...DIFFERENTIAL);
  assert.deepEqual(await texts("#not-checked pre"), ["one\nold\nthree", "one\nnew\nthree"]);
});
