// The report's search finds what a reviewer asks for, and its command accepts just what was ticked.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { copied, opened } from "./pages.js";
import { DIFFERENTIAL, folderWith, native, nativeProgram, pairs, repository, snapshot } from "./support.js";

const COMPARE = ["compare", "before.json", "after.json"];

/** `routes` is given 1 for before and 2 for after. */
const compared = (t, routes, ...flags) =>
  opened(
    t,
    folderWith({ "before.json": snapshot(routes(1)), "after.json": snapshot(routes(2)) }),
    ...COMPARE,
    ...flags,
  );
const search = (page, text) => page.getByLabel("Search the report").fill(text);
const range = (count) => [...Array(count).keys()];

function paste(folder, command) {
  const env = { ...process.env, PATH: dirname(nativeProgram()) + delimiter + process.env.PATH };
  return execFileSync("sh", ["-c", command], { cwd: folder, env, encoding: "utf8", stdio: "pipe" });
}

test("one route of a large cause shows its own row and its own request", async (t) => {
  for (const price of [(id, side) => (side === 1 ? id : `${id}`), (_, side) => (side === 1 ? 249 : "249")]) {
    const { page, texts } = await compared(t, (side) =>
      range(250).map((id) => [`/items/${id}`, 200, { price: price(id, side) }]),
    );
    const shown = () => Promise.all([".cause .spots li", ".cause .before", ".cause .steps pre"].map(texts));
    const whole = await shown();
    await search(page, "GET /items/249");
    const [spots, values, [request]] = await shown();
    assert.deepEqual([spots, values], [["GET /items/249 price"], ["249"]]);
    assert.match(request, /^curl .*\/items\/249\b/);
    assert.equal(await copied(page, /^Copy$/), request);
    await page.keyboard.press("Escape");
    assert.deepEqual(await shown(), whole);
  }
});

test("filtered noise is counted in places, and not against differences", async (t) => {
  const { page, texts } = await compared(t, (side) =>
    range(3).map((id) => [`/${id}`, 200, { red: side, blue: side }, { red: side + 5, blue: side + 5 }]),
  );
  await search(page, "blue");
  assert.deepEqual(await texts(".matches"), ["Found: 0 causes, 1 noisy place"]);
  assert.match((await texts("#noise [data-shown='1']")).join(), /^The evidence, for 2 places$/);
});

test("names that differ only in case are told apart", async (t) => {
  const { page, texts } = await compared(t, (side) => [
    ["/users", 200, { small: side }],
    ["/Users", 200, { capital: side }],
  ]);
  for (const [name, ...causes] of [
    ["GET /users", "small: 1 → 2"],
    ["get /Users", "capital: 1 → 2"],
    ["GET /USERS", "capital: 1 → 2", "small: 1 → 2"],
  ]) {
    await search(page, name);
    assert.deepEqual((await texts(".cause .what")).sort(), causes);
  }
});

test("a contract's causes are found by their label, and by their file and line", async (t) => {
  const [folder, command] = [pairs(), ["openapi", "base.json", "head.json"]];
  const { causes } = JSON.parse(native(folder, ...command, "--json"));
  const { page, texts } = await opened(t, folder, ...command);
  const breaking = (await texts(".cause .badge")).filter((label) => /breaking/i.test(label));
  await search(page, "breaking");
  assert.ok(breaking.length > 0);
  assert.deepEqual(await texts(".cause .badge"), breaking);
  const { file, line } = causes[0].contract.location;
  await search(page, `${file}:${line}`);
  assert.ok(await page.locator(`#cause-${causes[0].fingerprint}`).isVisible());
  assert.ok((await texts(".cause")).length < causes.length);
});

test("the command from `compare`, `openapi` or `json` writes rules that accept what was ticked", async (t) => {
  for (const command of [COMPARE, ["openapi", "base.json", "head.json"], ["json", "old.json", "new.yaml"]]) {
    const folder = pairs();
    const { page } = await opened(t, folder, ...command);
    const tick = page.getByLabel("Accept cause 2", { exact: true });
    await tick.check();
    const rules = /--rules (.*)/.exec(paste(folder, await copied(page, "Copy as a command")))[1];
    const { accepted } = JSON.parse(native(folder, ...command, "--rules", rules, "--json"));
    assert.deepEqual(
      accepted.map((cause) => cause.fingerprint),
      [await tick.getAttribute("value")],
    );
  }
});

test("among services, a search and a tick mean one of them", async (t) => {
  const contract = (...names) => {
    const properties = Object.fromEntries(names.map((name) => [name, { type: "string" }]));
    const content = { "application/json": { schema: { type: "object", properties } } };
    return JSON.stringify({ openapi: "3.1.0", paths: { "/": { get: { responses: { 200: { content } } } } } });
  };
  const serve = (body) =>
    `require("http").createServer((_, reply) => reply.setHeader("content-type", "application/json").end('${JSON.stringify(body)}')).listen(process.env.PORT, "127.0.0.1")`;
  const service = (name, more) => ({
    name,
    command: "node serve.cjs",
    rerun: false,
    routes: [{ path: "/" }],
    ...more,
  });
  const services = [
    service("billing", { openapi: "billing.json" }),
    ...["stock", "till"].map((name) => service(name, { openapi: "stock.json" })),
    service("mail", { command: "exit 1" }),
  ];
  const folder = repository({
    "samediff.json": [JSON.stringify({ safety: { allowCommands: true }, services })],
    "serve.cjs": [serve({ name: "Ada" }), serve({ name: "Ada", town: "Bath" })],
    "billing.json": [contract("name"), contract("name", "town")],
    "stock.json": [contract("name")],
  });
  const { page, texts } = await opened(t, folder, ...DIFFERENTIAL);

  await search(page, "mail");
  assert.match((await texts(".matches"))[0], /^Only mail: \d not checked$/);
  await search(page, "undeclared");
  assert.deepEqual(await texts(".cause .reach"), ["stock: GET /", "till: GET /"]);

  await search(page, "stock");
  await page.locator(".tick input:visible").check();
  paste(folder, await copied(page, "Copy as a command"));
  const { rules } = JSON.parse(readFileSync(join(folder, "samediff.json")));
  assert.deepEqual(
    rules.map((rule) => rule.routes),
    ["stock: *"],
  );
});
