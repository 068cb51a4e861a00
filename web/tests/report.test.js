import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { LOOKS, assertAccessible, visit } from "./pages.js";
import { native, pairs, project } from "./support.js";

const folder = pairs();
const SNAPSHOTS = ["compare", "before.json", "after.json"];
const { causes } = JSON.parse(native(folder, ...SNAPSHOTS, "--json"));

function report(...command) {
  const path = join(folder, `${command.join("-")}.html`);
  writeFileSync(path, native(folder, ...command, "--format", "html"));
  return pathToFileURL(path).href;
}

const listed = (page) => page.locator("#causes .cause:visible .what").allTextContents();

for (const look of LOOKS) {
  test(`reports are accessible when opened out, ${look.colorScheme} at ${look.viewport.width}`, async (t) => {
    for (const command of [SNAPSHOTS, ["openapi", "base.json", "head.json"]]) {
      const page = await visit(t, report(...command), look);
      await page.evaluate(() =>
        document.querySelectorAll("details").forEach((details) => (details.open = true)),
      );
      await assertAccessible(page);
    }
  });
}

test("search and filters narrow the causes, and Escape brings them back", async (t) => {
  const page = await visit(t, report(...SNAPSHOTS));
  const summaries = (wanted) => causes.filter(wanted).map((cause) => cause.summary);
  await page.keyboard.press("/");
  await page.keyboard.type("HTTPONLY");
  assert.deepEqual(
    await listed(page),
    summaries((cause) => /httponly/i.test(cause.summary)),
  );
  assert.equal((await listed(page)).length, 1);
  await page.keyboard.press("Escape");
  assert.deepEqual(
    await listed(page),
    summaries(() => true),
  );
  await page.locator(".chip", { hasText: "Removed or retyped" }).click();
  assert.deepEqual(
    await listed(page),
    summaries((cause) => cause.harm === "breaking"),
  );
});

test("keys move, open and tick", async (t) => {
  const page = await visit(t, report(...SNAPSHOTS));
  for (const key of ["j", "j", "j", "j", "j", "k", "Enter", "x"]) await page.keyboard.press(key);
  const fourth = page.locator(`#cause-${causes[3].fingerprint}`);
  assert.ok(await fourth.locator(".actions").isVisible());
  assert.ok(await fourth.getByRole("checkbox").isChecked());
});

test("a link opens its finding, and a finding leads to its route side by side", async (t) => {
  const { fingerprint } = causes.at(-1);
  const page = await visit(t, `${report(...SNAPSHOTS)}#cause-${fingerprint}`);
  await page.locator(`#cause-${fingerprint} .spots a`).first().click();
  await page.locator("#side-by-side .entry:target .after").first().waitFor();
});

test("the report reads without its script", async (t) => {
  const page = await visit(t, report(...SNAPSHOTS), { javaScriptEnabled: false });
  assert.equal((await listed(page)).length, causes.length);
  assert.ok(await page.locator(".cause .before").first().isVisible());
});

test("the slider moves the line between two screenshots", async (t) => {
  for (const side of ["before", "after"])
    writeFileSync(
      join(folder, `page-${side}.json`),
      readFileSync(project(`tests/fixtures/pages/${side}.json`)),
    );
  const page = await visit(t, report("compare", "page-before.json", "page-after.json"));
  await page.getByRole("button", { name: "Open all" }).click();
  assert.deepEqual(
    await page.locator(".pictures img").evaluateAll((images) => images.map((image) => image.naturalWidth)),
    Array(5).fill(480),
  );
  await page.getByRole("slider").fill("20");
  assert.match(
    await page.locator(".slider img + img").evaluate((image) => getComputedStyle(image).clipPath),
    /20%/,
  );
  await assertAccessible(page);
});
