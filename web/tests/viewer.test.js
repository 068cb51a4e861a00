import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { LOOKS, assertAccessible, choose, copied, drop, press, savedHtml, visit } from "./pages.js";
import { VIEWER, folderWith, native, pairs, project, settled, zip } from "./support.js";

const folder = pairs();
const read = (name) => readFileSync(join(folder, name));
const html = (...args) => native(folder, ...args, "--format", "html");

writeFileSync(join(folder, "report.json"), native(folder, "compare", "before.json", "after.json", "--json"));
const snapshots = {
  "after.json": read("after.json"),
  "before.json": read("before.json"),
  "api.log": Buffer.from("ready"),
};
writeFileSync(join(folder, "snapshots.zip"), await zip(snapshots));
writeFileSync(
  join(folder, "artifact.zip"),
  await zip({ ...snapshots, "run/report.json": read("report.json") }),
);

for (const side of ["base", "head"]) {
  const snapshot = readFileSync(project(`tests/fixtures/versions/2/watched/${side}.snapshot.json`));
  writeFileSync(join(folder, `${side}.snapshot.json`), snapshot);
}

const asked = [];
const server = createServer((request, response) => {
  asked.push(request.url);
  response.setHeader("content-type", "text/html").end(readFileSync(VIEWER));
}).listen(0, "127.0.0.1");
await once(server, "listening");
after(() => server.close());

const KINDS = [
  ["two snapshots", ["after.json", "before.json"], ["compare", "before.json", "after.json"]],
  [
    "three snapshots",
    ["after.json", "again.json", "before.json"],
    ["compare", "before.json", "after.json", "--noise", "again.json"],
  ],
  [
    "snapshots with calls and rows",
    ["head.snapshot.json", "base.snapshot.json"],
    ["compare", "base.snapshot.json", "head.snapshot.json"],
  ],
  ["two specs", ["head.json", "base.json"], ["openapi", "base.json", "head.json"]],
  ["JSON and YAML", ["new.yaml", "old.json"], ["json", "old.json", "new.yaml"]],
  ["a saved report", ["report.json"], ["compare", "before.json", "after.json"]],
  ["an artifact with a report", ["artifact.zip"], ["compare", "before.json", "after.json"]],
  ["an artifact with snapshots", ["snapshots.zip"], ["compare", "before.json", "after.json"]],
];

for (const [host, url] of [
  ["file://", VIEWER.href],
  ["a server", `http://127.0.0.1:${server.address().port}/some/sub/path/`],
]) {
  for (const [kind, files, command] of KINDS) {
    test(`from ${host}, ${kind}: the native report, byte for byte`, async (t) => {
      const page = await visit(t, url);
      await drop(page, folder, ...files);
      const expected = html(...command);
      assert.equal(await savedHtml(page), expected);
      const shownAsSaved = (html) =>
        new DOMParser()
          .parseFromString(html, "text/html")
          .querySelector(".report")
          .isEqualNode(document.querySelector(".report"));
      assert.ok(await page.evaluate(shownAsSaved, expected.replace(/<style>.*?<\/style>/s, "")));
      assert.ok(asked.every((path) => path === "/some/sub/path/"));
    });
  }
}

test("files chosen one by one keep their slots, show their hashes, and can be swapped", async (t) => {
  const page = await visit(t);
  await choose(page, "before", folder, "after.json");
  assert.equal(await page.locator("#status").textContent(), "Now add the after file.");
  await choose(page, "after", folder, "before.json");
  assert.equal(await savedHtml(page), html("compare", "after.json", "before.json"));
  assert.equal(
    await page.locator("#before .hash").textContent(),
    `SHA-256 ${createHash("sha256").update(read("after.json")).digest("hex")}`,
  );
  await press(page, "Swap");
  assert.equal(await savedHtml(page), html("compare", "before.json", "after.json"));
});

test("the switches do what the flags do, and the markdown is the native one", async (t) => {
  const page = await visit(t);
  await choose(page, "before", folder, "before.json", "after.json");
  for (const name of ["Strict", "Show all"]) await page.getByLabel(name).check();
  await settled(page);
  const command = ["compare", "before.json", "after.json", "--strict", "--all"];
  assert.notEqual(html(...command), html(...command.slice(0, 3)));
  assert.equal(await savedHtml(page), html(...command));
  assert.equal(await copied(page, "Copy as markdown"), native(folder, ...command, "--format", "markdown"));
});

test("ticked findings are copied as rules that accept them", async (t) => {
  const page = await visit(t);
  await drop(page, folder, "before.json", "after.json");
  for (const number of [1, 3]) await page.getByLabel(`Accept cause ${number}`, { exact: true }).check();
  writeFileSync(join(folder, "rules.yml"), await copied(page, "Copy 2 accept rules"));
  const { accepted } = JSON.parse(
    native(folder, "compare", "before.json", "after.json", "--rules", "rules.yml", "--json"),
  );
  const { causes } = JSON.parse(read("report.json"));
  assert.deepEqual(
    accepted.map((cause) => cause.fingerprint).sort(),
    [causes[0].fingerprint, causes[2].fingerprint].sort(),
  );
});

test("a wrong or hostile file gets a plain message, and the viewer goes on", async (t) => {
  const bomb = await zip({ "report.json": Buffer.alloc(257 << 20, " ") });
  const liar = Buffer.from(bomb);
  liar.writeUInt32LE(1000, liar.lastIndexOf("PK\x01\x02") + 24);
  liar.writeUInt32LE(1000, liar.lastIndexOf("PK\x07\x08") + 12);
  const aliases = Array.from(
    { length: 40 },
    (_, level) => `a${level + 1}: &a${level + 1} [*a${level}, *a${level}]`,
  );
  const wrong = {
    "picture.png": [
      Buffer.from([0x89, 0x50, 0x4e, 0x47, 13, 10, 26, 10, 0, 0xff]),
      /picture\.png: this is a picture/,
    ],
    "paper.pdf": [
      Buffer.from("%PDF-1.7\n%\xe2\xe3\xcf\xd3\n", "latin1"),
      /paper\.pdf: this is in PDF format/,
    ],
    "report.md": [
      "## Changed\n\nworst: price",
      /report\.md: this is markdown; the viewer reads report\.json/,
    ],
    "report.txt": ["Changed: 2 causes: price", /report\.txt: this is plain text/],
    "nested.zip": [
      await zip({ "run.zip": await zip({}) }),
      /nested\.zip: run\.zip is an archive inside the zip/,
    ],
    "empty.json": ["", /empty\.json: the file is empty/],
    "notes.txt": ["some words", /notes\.txt: this is plain text/],
    "cut.json": ['{\n"routes": [', /cut\.json:2:/],
    "routes.json": ['{"baseUrl": "http://localhost", "routes": []}', /routes\.json is a capture config/],
    "spec.yaml": ["openapi: 3.1.0", /before\.json is a snapshot, but spec\.yaml is an OpenAPI document/],
    "future.json": ['{"formatVersion": 99, "capturedAt": "", "routes": []}', /future\.json.*newer/],
    "deep.json": ["[".repeat(200_000), /deep\.json.*limit/],
    "deep.yaml": ["[".repeat(200_000), /deep\.yaml.*limit/],
    "aliases.yaml": [["a0: &a0 [x]", ...aliases].join("\n"), /aliases\.yaml.*limit/],
    "bomb.zip": [bomb, /bomb\.zip.*limit of 256 MiB/],
    "liar.zip": [liar, /liar\.zip: cannot open the zip/],
    "cut.zip": [bomb.subarray(0, 500), /cut\.zip: cannot open the zip/],
    "logs.zip": [await zip({ "api.log": Buffer.from("ready") }), /logs\.zip: it holds no report/],
  };
  const files = folderWith(
    Object.fromEntries(Object.entries(wrong).map(([name, [content]]) => [name, content])),
  );
  const page = await visit(t);
  await choose(page, "before", folder, "before.json", "after.json");
  for (const [name, [, message]] of Object.entries(wrong)) {
    await choose(page, "after", files, name);
    assert.match(await page.getByRole("alert").textContent(), message);
    assert.equal(await page.locator(".report").count(), 0);
  }
  await choose(page, "after", folder, "after.json");
  assert.equal(await savedHtml(page), html("compare", "before.json", "after.json"));
});

test("inputs at the limits give the native report", async (t) => {
  const spec = (schemas) => {
    const content = { "application/json": { schema: { $ref: "#/components/schemas/s0" } } };
    return JSON.stringify({
      openapi: "3.1.0",
      paths: { "/": { post: { requestBody: { content }, responses: {} } } },
      components: { schemas },
    });
  };
  const chain = (count, link, type) =>
    spec(
      Object.fromEntries(
        Array.from({ length: count + 1 }, (_, at) => [
          `s${at}`,
          at < count ? link({ $ref: `#/components/schemas/s${at + 1}` }) : { type },
        ]),
      ),
    );
  const kinds = {
    nested: ["json", (word) => `${"[".repeat(511)}"${word}"${"]".repeat(511)}`],
    exponent: ["json", (word) => `[${word[0] === "s" ? 1 : 2}e999999999]`],
    references: ["openapi", (type) => chain(20_000, (next) => next, type)],
    properties: ["openapi", (type) => chain(20_000, (next) => ({ properties: { next } }), type)],
    doubling: ["openapi", (type) => chain(40, (next) => ({ allOf: [next, next] }), type)],
  };
  const page = await visit(t);
  for (const [name, [verb, make]] of Object.entries(kinds)) {
    const names = [`${name}-1.json`, `${name}-2.json`];
    const files = folderWith({ [names[0]]: make("string"), [names[1]]: make("integer") });
    await choose(page, "before", files, ...names);
    assert.equal(await savedHtml(page), native(files, verb, ...names, "--format", "html"), name);
  }
});

test("the page's policy refuses the network", async (t) => {
  const page = await visit(t);
  const url = `http://127.0.0.1:${server.address().port}/leak`;
  assert.equal(
    await page.evaluate(
      (url) =>
        fetch(url, { mode: "no-cors" }).then(
          () => "sent",
          () => "refused",
        ),
      url,
    ),
    "refused",
  );
  assert.ok(!asked.includes("/leak"));
  page.removeAllListeners("console");
  page.faults.length = 0;
});

for (const look of LOOKS) {
  test(`the first visit and its example are accessible, ${look.colorScheme} at ${look.viewport.width}`, async (t) => {
    const page = await visit(t, VIEWER.href, look);
    await assertAccessible(page);
    await press(page, "Show an example");
    assert.equal(await page.locator(".report h1").textContent(), "Behaviour changed");
    await assertAccessible(page);
  });
}

test("the page is under 2 MB gzipped", () => assert.ok(gzipSync(readFileSync(VIEWER)).length < 2_000_000));
