import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { compareJson, compareOpenapi, compareSnapshots, render } from "samediff";
import { folderWith, native, nativeProgram, pairs, project } from "./support.js";

const folder = pairs();
process.chdir(folder);

const CALLS = [
  [
    () => compareSnapshots("before.json", "after.json", { noise: "again.json" }),
    "compare before.json after.json --noise again.json",
  ],
  [
    () => compareSnapshots("before.json", "after.json", { strict: true, all: true }),
    "compare before.json after.json --strict --all",
  ],
  [
    () => compareOpenapi("base.json", "head.json", { failOn: "any" }),
    "openapi base.json head.json --fail-on any",
  ],
  [() => compareJson("old.json", "new.yaml"), "json old.json new.yaml"],
];

for (const [call, command] of CALLS) {
  test(`every format equals \`samediff ${command}\``, () => {
    const [report, args] = [call(), command.split(" ")];
    assert.deepEqual(report, JSON.parse(native(folder, ...args, "--json")));
    for (const format of ["text", "markdown", "json", "html", "junit", "sarif"]) {
      assert.equal(render(report, format), native(folder, ...args, "--format", format), format);
    }
  });
}

test("an error names its file and line, and `failOn` holds for every comparison", () => {
  assert.throws(() => compareJson({ text: "{\n,", name: "cut.json" }, { value: 1 }), {
    file: "cut.json",
    line: 2,
  });
  const verdict = (failOn) => compareJson({ value: { a: 1 } }, { value: { a: 2 } }, { failOn }).verdict;
  assert.deepEqual(["breaking", "value", undefined].map(verdict), ["compatible", "changed", "changed"]);
});

test("values, text and bytes are compared, under rules", () => {
  const before = { value: { id: 1, at: "noon" } };
  assert.equal(compareJson(before, { text: "at: noon\nid: 1.0" }).verdict, "same");
  const after = Buffer.from('{"id": 1, "at": "night"}');
  assert.equal(compareJson(before, after).verdict, "changed");
  assert.equal(
    compareJson(before, after, { rules: [{ ignore: "$.at", reason: "a clock" }] }).verdict,
    "same",
  );
});

test("a rule may select by pattern", () => {
  const rules = [{ ignore: "$[?match(@.name, 'tmp-.*')].size", reason: "scratch files" }];
  const verdict = (name) =>
    compareJson({ value: [{ name, size: 1 }] }, { value: [{ name, size: 2 }] }, { rules }).verdict;
  assert.deepEqual([verdict("tmp-1"), verdict("a-tmp-1")], ["same", "changed"]);
});

test("a spec's other files are read, but none outside its repository", () => {
  const spec =
    "openapi: 3.1.0\npaths: {/a: {post: {requestBody: {content: {application/json: {schema: {$ref: parts/a.yaml}}}}}}}";
  const side = (name, type) => ({
    [`${name}/api.yaml`]: spec,
    [`${name}/parts/a.yaml`]: "$ref: b.yaml",
    ...(type && { [`${name}/parts/b.yaml`]: `type: ${type}` }),
  });
  const root = folderWith({
    ...side("base", "string"),
    ...side("head", "integer"),
    ...side("linked"),
    "linked/.git": "",
  });
  const [base, head, linked] = ["base", "head", "linked"].map((name) => `${root}/${name}/api.yaml`);
  assert.equal(render(compareOpenapi(base, head), "json"), native(root, "openapi", base, head, "--json"));
  assert.equal(compareOpenapi(base, head).verdict, "changed");
  symlinkSync(`${root}/base/parts/b.yaml`, `${root}/linked/parts/b.yaml`);
  assert.match(render(compareOpenapi(base, linked), "text"), /outside the repository/);
});

test("bad input throws an error that names the cause", () => {
  assert.throws(() => compareJson({ text: "{", name: "cut.json" }, "old.json"), /cut\.json:1/);
  assert.throws(() => compareJson("missing.json", "old.json"), /missing\.json/);
  assert.throws(() => compareJson('{"a": 1}', "old.json"), /a string is a path/);
  assert.throws(() => compareJson({ value: 1, unit: "kg" }, "old.json"), /before: give a path/);
  assert.throws(
    () => compareOpenapi("base.json", "head.json", { failOn: "all" }),
    /the levels are failure, breaking/,
  );
  assert.throws(() => render(compareJson("old.json", "old.json"), "pdf"), /the formats are/);
});

test("the package has the program's version", () => {
  assert.equal(
    `samediff ${JSON.parse(readFileSync(project("web/node/package.json"))).version}\n`,
    native(folder, "--version"),
  );
});

test("packed and installed in an empty folder, it runs from JavaScript and type-checks from TypeScript", () => {
  const use = "console.log(compareJson({ value: 1 }, { value: 2 }).verdict);";
  const typed = `import { compareJson, compareOpenapi, compareSnapshots, render, type Cause } from "samediff";
    const causes: Cause[] = compareJson("a", { value: 1 }, { rules: [{ ignore: "$.a", reason: "r" }] }).causes;
    const changed: number = compareSnapshots("a", "b", { noise: ["c"] }).changed;
    const kinds: string[] = compareOpenapi("a", "b").breakingChanges.map((change) => change.kind);
    // @ts-expect-error: no such format
    render("report.json", "pdf");`;
  const cwd = folderWith({
    "package.json": "{}",
    "use.mjs": `import { compareJson } from "samediff"; ${use}`,
    "use.cjs": `const { compareJson } = require("samediff"); ${use}`,
    "typed.mts": typed,
    "typed.cts": typed,
  });
  const run = (program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8" }).trim();
  const packed = run("npm", "pack", "--silent", project("web/node"));
  run("npm", "install", "--offline", "--no-audit", packed);
  run(project("scripts/tutorial.py"), nativeProgram(), packed);
  for (const script of ["use.mjs", "use.cjs"]) assert.equal(run("node", script), "changed");
  const flags = ["--noEmit", "--strict", "--module", "nodenext"];
  const checked = spawnSync(project("web/node_modules/.bin/tsc"), [...flags, "typed.mts", "typed.cts"], {
    cwd,
    encoding: "utf8",
  });
  assert.deepEqual([checked.stdout, checked.status], ["", 0]);
});
