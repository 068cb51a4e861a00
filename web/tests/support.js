// The native program, real Chromium and throwaway files, for the tests and the benchmarks.

import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from "@zip.js/zip.js";
import { chromium } from "playwright-core";

/** A path from the project's root. @param {string} path */
export const project = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const VIEWER = new URL("../dist/index.html", import.meta.url);

/** @type {string | undefined} */
let program;

/** The path of the native program, which is built if need be. */
export function nativeProgram() {
  program ??= execFileSync("cargo", ["build", "--quiet", "--bin", "samediff", "--message-format", "json"], {
    cwd: project(""),
    encoding: "utf8",
    maxBuffer: Infinity,
  })
    .split("\n")
    .flatMap((line) => (line && JSON.parse(line).executable) || [])[0];
  return String(program);
}

/** What the native program prints. @param {string} folder @param {string[]} args */
export function native(folder, ...args) {
  const { stdout, stderr } = spawnSync(nativeProgram(), args, {
    cwd: folder,
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  if (!stdout) throw new Error(stderr);
  return stdout;
}

const scratch = mkdtempSync(join(tmpdir(), "samediff-test-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/** A folder with these files, removed when the process ends. @param {Record<string, string | Uint8Array>} files */
export function folderWith(files) {
  const folder = mkdtempSync(join(scratch, "files-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** Two commits, of the first and the last text of each file. @param {Record<string, string[]>} files */
export function repository(files) {
  const folder = folderWith({});
  /** @param {string[]} args */
  const git = (...args) =>
    execFileSync(
      "git",
      ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false", ...args],
      { cwd: folder },
    );
  git("init", "-q");
  for (const side of [0, -1]) {
    for (const [name, texts] of Object.entries(files))
      writeFileSync(join(folder, name), texts.at(side) ?? "");
    git("add", "-A");
    git("commit", "-qm", "Change");
  }
  return folder;
}

export const DIFFERENTIAL = ["differential", "--base", "HEAD~1", "--head", "HEAD"];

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

/** The first of these programs on the path. @param {string[]} names */
export function browserPath(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = names
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((path) => existsSync(path));
  if (!found) throw new Error(`${names[0]} was not found; run scripts/setup`);
  return found;
}

export function launch() {
  const executablePath =
    process.env.SAMEDIFF_BROWSER || browserPath("google-chrome", "chromium", "chromium-browser");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", "--disable-sync"] });
}

/** @param {Record<string, string | Uint8Array>} files */
export async function zip(files) {
  const writer = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false, zip64: false });
  for (const [name, content] of Object.entries(files))
    await writer.add(name, new Uint8ArrayReader(new Uint8Array(Buffer.from(content))));
  return Buffer.from(await writer.close());
}

/**
 * For a page of either browser's driver.
 * @param {{ evaluate(work: (files: string[][]) => void, files: string[][]): Promise<void> }} page
 * @param {string} folder @param {string[]} names
 */
export function dropFiles(page, folder, names) {
  return page.evaluate(
    (files) => {
      const dataTransfer = new DataTransfer();
      for (const [name = "", bytes = ""] of files)
        dataTransfer.items.add(new File([Uint8Array.from(atob(bytes), (byte) => byte.charCodeAt(0))], name));
      const drop = Object.assign(new Event("drop", { bubbles: true }), { dataTransfer });
      document.body.dispatchEvent(drop);
    },
    names.map((name) => [name, readFileSync(join(folder, name), "base64")]),
  );
}

/**
 * A snapshot in which each route is `[path, status, body]`, with the bodies of later samples after those.
 * @param {[string, number, ...unknown[]][]} routes @param {object} more
 */
export function snapshot(routes, more = {}) {
  /** @param {unknown} body */
  const content = (body) => {
    const text = typeof body === "string" ? body : JSON.stringify(body);
    const sha256 = createHash("sha256").update(text).digest("hex");
    if (typeof body !== "string") return { content: { kind: "json", sha256, size: text.length }, body };
    return {
      content: { kind: "text", sha256, size: text.length },
      body: { textHash: sha256, bytes: text.length },
      text,
    };
  };
  /** @param {[string, number, ...unknown[]]} route */
  const entry = ([path, status, body, ...later]) => {
    const textual = String(body).startsWith("<")
      ? "text/html"
      : path.endsWith(".csv")
        ? "text/csv"
        : "text/plain";
    const contentType = typeof body === "string" ? textual : "application/json";
    const reply = {
      status,
      contentType,
      headers: {},
      redirects: [],
      ...content(body),
      samples: later.map(content),
    };
    return { method: "GET", path, ...(status ? reply : { error: body, unsent: true }) };
  };
  const capturedAt = "2026-01-01T00:00:00Z";
  return JSON.stringify({
    formatVersion: 2,
    baseUrl: "http://127.0.0.1",
    capturedAt,
    ...more,
    routes: routes.map(entry),
  });
}

/** Waits until the viewer has finished what it was given. @param {import("playwright-core").Page} page */
export const settled = (page) =>
  page.locator("body:not([data-state=busy])").waitFor({ state: "attached", timeout: 120_000 });
