// Opens the viewer or a report in Chromium, and fails a test in which the page errs or reaches for the network.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { VIEWER, dropFiles, launch, native, settled } from "./support.js";

const browser = await launch();
after(() => browser.close());

export async function visit(test, url = VIEWER.href, options = {}) {
  const context = await browser.newContext({
    permissions: ["clipboard-read", "clipboard-write"],
    ...options,
  });
  context.setDefaultTimeout(120_000);
  const page = await context.newPage();
  const faults = [];
  context.on(
    "request",
    (request) =>
      /^(blob|data):/.test(request.url()) ||
      request.url() === url.split("#")[0] ||
      faults.push(request.url()),
  );
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => (faults.push(dialog.message()), dialog.dismiss()));
  test.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return Object.assign(page, { faults });
}

/** The program's HTML report for a command. */
export async function opened(t, folder, ...command) {
  writeFileSync(join(folder, "report.html"), native(folder, ...command, "--format", "html"));
  const page = await visit(t, pathToFileURL(join(folder, "report.html")).href);
  const texts = (selector) => page.locator(`${selector}:visible`).allInnerTexts();
  const unfold = () =>
    page.evaluate(() => document.querySelectorAll("details").forEach((it) => (it.open = true)));
  return { page, texts, unfold };
}

export async function choose(page, slot, folder, ...names) {
  await page.locator(`#${slot} input`).setInputFiles(names.map((name) => join(folder, name)));
  await settled(page);
}

export async function drop(page, folder, ...names) {
  await dropFiles(page, folder, names);
  await settled(page);
}

export async function press(page, name) {
  await page.getByRole("button", { name }).first().click();
  await settled(page);
}

export async function copied(page, name) {
  await press(page, name);
  await page.getByRole("button", { name: "Copied" }).first().waitFor();
  return page.evaluate(() => navigator.clipboard.readText());
}

export async function savedHtml(page) {
  assert.equal(await page.locator("#error").textContent(), "");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Save as HTML")]);
  return readFileSync(await download.path(), "utf8");
}

export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => globalThis.axe.run({ preload: false }));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
    [],
  );
  assert.ok(
    await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
    "the page scrolls sideways",
  );
}

/** Both themes, wide and at a phone's width. */
export const LOOKS = ["light", "dark"].flatMap((colorScheme) =>
  [1280, 360].map((width) => ({ colorScheme, viewport: { width, height: 800 } })),
);
