// Bundles the viewer and the Node package around the module that wasm-pack left in dist.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { buildSync, transformSync } from "esbuild";
import { compile } from "json-schema-to-typescript";

const WASM = "dist/wasm/samediff_wasm_bg.wasm";
const REPORT = "../core/src/report/render/html";

/** @param {string} path */
const read = (path) => readFileSync(path, "utf8");

/** @param {string} entry @param {Record<string, unknown>} constants */
function bundle(entry, constants) {
  const define = Object.fromEntries(
    Object.entries(constants).map(([name, value]) => [name, JSON.stringify(value)]),
  );
  const { outputFiles } = buildSync({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    target: "es2022",
    write: false,
    define,
    alias: { "stream/web": "./viewer/streams.ts" },
  });
  return outputFiles.map((file) => file.text).join("");
}

function buildViewer() {
  const example = readdirSync("viewer/example").map((name) => [
    `example-${name}`,
    read(`viewer/example/${name}`),
  ]);
  const script = bundle("viewer/main.ts", {
    WORKER_SOURCE: bundle("viewer/worker.ts", { "import.meta.url": "" }),
    PACKED_WASM: execFileSync("xz", ["--stdout", "--check=crc32", "--lzma2=preset=6e,lc=4,pb=0", WASM], {
      maxBuffer: Infinity,
    }).toString("base64"),
    EXAMPLE: Object.fromEntries(example),
  });
  const ofReport = ["theme", "report", "diff", "changed_lines"].map((name) => `${REPORT}/${name}.css`);
  const sheets = [...ofReport, "viewer/viewer.css"];
  const style = transformSync(sheets.map(read).join(""), { loader: "css", minifyWhitespace: true }).code;
  /** @param {string} source */
  const hash = (source) => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;
  const policy =
    `default-src 'none'; script-src ${hash(script)} 'wasm-unsafe-eval'; worker-src blob:; style-src ${hash(style)}; ` +
    "img-src data:; base-uri 'none'; form-action 'none'";
  const parts = new Map(Object.entries({ policy, style, script }));
  const page = read("viewer/page.html").replace(/\{\{(\w+)\}\}/g, (_, name) => parts.get(name) ?? "");
  writeFileSync("dist/index.html", page);
  console.log(`web/dist/index.html: ${Math.round(gzipSync(page).length / 1000)} kB gzipped`);
}

async function buildPackage() {
  rmSync("node/dist", { recursive: true, force: true });
  const rules = JSON.parse(read("../schemas/rules.schema.json"));
  // A type that both schemas have is declared once, with the rules.
  const report = JSON.parse(read("../schemas/report.schema.json"), (_, value) => {
    const name = typeof value?.$ref === "string" && value.$ref.split("/").at(-1);
    return name && name in rules.$defs ? { tsType: name } : value;
  });
  const options = { bannerComment: "", additionalProperties: false };
  writeFileSync(
    "node/report.ts",
    (await compile(report, "Report", options)) + (await compile(rules, "RulesFile", options)),
  );

  /** @type {import("esbuild").BuildOptions} */
  const common = { entryPoints: ["node/index.ts"], bundle: true, platform: "node", target: "node20" };
  buildSync({ ...common, format: "esm", outfile: "node/dist/index.js" });
  const banner = {
    js: '"use strict"; const moduleUrl = require("node:url").pathToFileURL(__filename).href;',
  };
  buildSync({
    ...common,
    format: "cjs",
    outfile: "node/dist/index.cjs",
    banner,
    define: { "import.meta.url": "moduleUrl" },
  });
  execFileSync("npx", ["tsc", "--project", "node"], { stdio: "inherit" });
  cpSync(WASM, "node/dist/samediff.wasm");
  cpSync("../schemas", "node/dist/schemas", { recursive: true });
  for (const licence of ["LICENSE-MIT", "LICENSE-APACHE"]) cpSync(`../${licence}`, `node/dist/${licence}`);
}

buildViewer();
await buildPackage();
