// The native program, real Chromium and throwaway files, for the tests and the benchmarks.

import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

/** A path from the project's root. @param {string} path */
export const project = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const VIEWER = new URL("../dist/index.html", import.meta.url);

/** @type {string | undefined} */
let program;

/** What the native program prints. @param {string} folder @param {string[]} args */
export function native(folder, ...args) {
  program ??= execFileSync("cargo", ["build", "--quiet", "--bin", "samediff", "--message-format", "json"], {
    cwd: project(""),
    encoding: "utf8",
    maxBuffer: Infinity,
  })
    .split("\n")
    .flatMap((line) => (line && JSON.parse(line).executable) || [])[0];
  const { stdout, stderr } = spawnSync(String(program), args, {
    cwd: folder,
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  if (!stdout) throw new Error(stderr);
  return stdout;
}

/** A folder with these files, removed when the process ends. @param {Record<string, string | Uint8Array>} files */
export function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), "samediff-test-"));
  process.on("exit", () => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** One pair of each kind. */
export const pairs = () =>
  folderWith({
    "before.json": readFileSync(project("web/viewer/example/before.json")),
    "again.json": readFileSync(project("web/viewer/example/before-again.json")),
    "after.json": readFileSync(project("web/viewer/example/after.json")),
    "base.json": readFileSync(project("tests/fixtures/field/fastapi/base.openapi.json")),
    "head.json": readFileSync(project("tests/fixtures/field/fastapi/head.openapi.json")),
    "old.json": '{"id": 9007199254740992, "tags": ["a", "b"], "note": "<img src=x onerror=alert(1)>"}',
    "new.yaml": "id: 9007199254740993\ntags: [a, c, b]\nnote: </main><script>alert(2)</script>\n",
  });

export function launch() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const executablePath = process.env.SAMEDIFF_BROWSER || candidates.find((path) => existsSync(path));
  if (!executablePath) throw new Error("no browser was found; run scripts/setup, or set SAMEDIFF_BROWSER");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", "--disable-sync"] });
}

/** Waits until the viewer has finished what it was given. @param {import("playwright-core").Page} page */
export const settled = (page) =>
  page.locator("body:not([data-state=busy])").waitFor({ state: "attached", timeout: 120_000 });
