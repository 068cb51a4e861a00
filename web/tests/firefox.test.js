// The viewer's main tasks in Firefox, on a host that is no secure context.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import puppeteer from "puppeteer-core";
import { VIEWER, browserPath, dropFiles, native, pairs, zip } from "./support.js";

const folder = pairs();
const SNAPSHOTS = ["compare", "before.json", "after.json"];
writeFileSync(
  join(folder, "run.zip"),
  await zip({ "run/report.json": native(folder, ...SNAPSHOTS, "--json") }),
);

const server = createServer((_, reply) =>
  reply.setHeader("content-type", "text/html").end(readFileSync(VIEWER)),
);
await once(server.listen(0, "127.0.0.1"), "listening");
const browser = await puppeteer.launch({
  browser: "firefox",
  executablePath: browserPath("firefox-esr", "firefox"),
  timeout: 120_000,
  // Firefox takes this name to be loopback, and still not to be secure as it does `localhost`.
  extraPrefsFirefox: {
    "network.dns.localDomains": "viewer.test",
    "network.proxy.type": 0,
    "dom.security.https_first": false,
  },
});
after(async () => {
  await browser.close();
  server.close();
});

async function visit(t, url = `http://viewer.test:${server.address().port}/`) {
  const page = await browser.newPage();
  const faults = [];
  page.setDefaultTimeout(120_000);
  page.on("pageerror", (error) => faults.push(error.message));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

async function drop(page, ...names) {
  await dropFiles(page, folder, names);
  await page.waitForSelector("body:is([data-state=shown], [data-state=failed])");
  assert.equal(await page.$eval("#error", (error) => error.textContent), "");
}

/** What the clipboard holds after a click, as a paste finds it. */
async function copied(page, selector) {
  await page.click(selector);
  await page.evaluate(() => document.body.appendChild(document.createElement("textarea")).focus());
  await page.keyboard.down("Control");
  await page.keyboard.press("v");
  await page.keyboard.up("Control");
  await page.waitForFunction(() => document.activeElement.value);
  return page.$eval("textarea", (box) => (box.remove(), box.value));
}

test("each kind of file gives the native report", async (t) => {
  const page = await visit(t);
  for (const [files, command] of [
    [
      ["after.json", "again.json", "before.json"],
      [...SNAPSHOTS, "--noise", "again.json"],
    ],
    [
      ["head.json", "base.json"],
      ["openapi", "base.json", "head.json"],
    ],
    [
      ["new.yaml", "old.json"],
      ["json", "old.json", "new.yaml"],
    ],
    [["run.zip"], SNAPSHOTS],
  ]) {
    await drop(page, ...files);
    assert.equal(await copied(page, "#markdown"), native(folder, ...command, "--format", "markdown"));
  }
});

test("rules are copied on a plain-HTTP host, and accept what was ticked", async (t) => {
  const page = await visit(t);
  assert.equal(await page.evaluate(() => isSecureContext), false);
  await drop(page, "before.json", "after.json");
  for (const key of ["j", "x", "j", "x"]) await page.keyboard.press(key);
  writeFileSync(join(folder, "rules.yml"), await copied(page, ".ticked .primary"));
  assert.equal(JSON.parse(native(folder, ...SNAPSHOTS, "--rules", "rules.yml", "--json")).accepted.length, 2);
});

test("from a file, the example can be searched and swapped", async (t) => {
  const page = await visit(t, VIEWER.href);
  const shown = () =>
    page.$$eval("#causes .cause:not([hidden]) .what", (all) => all.map((it) => it.textContent));
  await page.click("#example");
  await page.waitForSelector(".report");
  await page.type(".report input[type=search]", "httponly");
  assert.match((await shown()).join("\n"), /^[^\n]*HttpOnly removed[^\n]*$/);
  await page.click("#swap");
  await page.waitForSelector("body[data-state=shown]");
  assert.ok((await shown()).some((title) => title.includes("HttpOnly added")));
});
