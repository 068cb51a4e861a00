import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { LOOKS, assertAccessible, copied, visit } from "./pages.js";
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
  await page.locator("#side-by-side .entry:target .after:visible").first().waitFor();
});

test("the report reads without its script", async (t) => {
  const page = await visit(t, report(...SNAPSHOTS), { javaScriptEnabled: false });
  assert.equal((await listed(page)).length, causes.length);
  assert.ok(await page.locator(".cause .before").first().isVisible());
});

async function screenshots(t, look) {
  const [before, after] = ["before", "after"].map((side) => project(`tests/fixtures/pages/${side}.json`));
  writeFileSync(join(folder, "pages.html"), native(folder, "compare", before, after, "--format", "html"));
  const page = await visit(t, pathToFileURL(join(folder, "pages.html")).href, look);
  await page.getByRole("button", { name: "Open all" }).click();
  return page;
}

test("on a phone, a screenshot grows past the screen, and only it scrolls", async (t) => {
  const page = await screenshots(t, LOOKS[1]);
  await page.getByRole("button", { name: "Enlarge" }).first().click();
  const { width } = await page.getByAltText("Screenshot: Before").first().boundingBox();
  assert.ok(width > 2 * LOOKS[1].viewport.width);
  await assertAccessible(page);
});

test("a screenshot can be enlarged, and its slider keeps its size and follows the mouse and the keys", async (t) => {
  const page = await screenshots(t);
  assert.deepEqual(
    await page.locator(".pictures img").evaluateAll((images) => images.map((image) => image.naturalWidth)),
    Array(5).fill(480),
  );
  const width = async () => (await page.getByAltText("Screenshot: Before").first().boundingBox()).width;
  const small = await width();
  await page.getByRole("button", { name: "Enlarge" }).first().click();
  assert.ok((await width()) > 2 * small);

  const split = () => page.locator(".slider img + img").evaluate((image) => getComputedStyle(image).clipPath);
  const picture = await page.locator(".slider img").first().boundingBox();
  assert.equal(picture.width, 480);
  await page.getByRole("slider").click({ position: { x: picture.width / 5, y: 20 } });
  assert.match(await split(), /(19|20)%/);
  await page.keyboard.press("End");
  assert.match(await split(), /100%/);
  await assertAccessible(page);
});

test("Enter opens the first match, Escape leaves the box, and j goes on from where the reader is", async (t) => {
  const page = await visit(t, report(...SNAPSHOTS));
  const focused = () => page.evaluate(() => document.activeElement.closest("[id]")?.id ?? "");
  assert.ok((await page.locator(".keys").boundingBox()).y < (await page.locator("#causes").boundingBox()).y);
  await page.keyboard.press("/");
  await page.keyboard.type(causes[0].fingerprint);
  await page.keyboard.press("Enter");
  assert.ok(await page.locator(`#cause-${causes[0].fingerprint} .actions`).isVisible());
  await page.keyboard.press("/");
  await page.keyboard.press("Escape");
  assert.equal(await page.getByRole("search").locator(":focus").count(), 0);

  await page.locator("#noise summary").focus();
  await page.keyboard.press("j");
  assert.equal(await focused(), "routes-changed");
});

test("copying is one key or one Tab from a tick", async (t) => {
  const page = await visit(t, report(...SNAPSHOTS));
  const pasted = async () => {
    await page.getByRole("button", { name: "Copied" }).first().waitFor();
    return page.evaluate(() => navigator.clipboard.readText());
  };
  await page.getByLabel("Accept cause 1", { exact: true }).check();
  for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
  assert.match(await pasted(), new RegExp(causes[0].fingerprint));
  await page.reload();
  await page.getByLabel("Accept cause 2", { exact: true }).check();
  await page.keyboard.press("c");
  assert.match(await pasted(), new RegExp(causes[1].fingerprint));
});

test("a tick says what it is and is large enough for a finger, and no badge touches its title", async (t) => {
  const phone = await visit(t, report(...SNAPSHOTS), LOOKS[1]);
  const tick = phone.locator(".tick").first();
  assert.ok((await tick.textContent()) === "Accept" && (await tick.boundingBox()).height >= 44);
  const wide = await visit(t, report(...SNAPSHOTS), LOOKS[0]);
  const card = wide.locator("[data-label=removed-or-retyped]").first();
  const [badge, title] = await Promise.all(
    [".badge", ".what"].map((part) => card.locator(part).boundingBox()),
  );
  assert.ok(title.x - badge.x - badge.width >= 8);
});

test("ticks outlast a reload and a way back", async (t) => {
  const page = await visit(t, report(...SNAPSHOTS));
  await page.getByLabel("Accept cause 2", { exact: true }).check();
  await page.reload();
  await page.goto("about:blank");
  await page.goBack();
  assert.ok(await page.getByLabel("Accept cause 2", { exact: true }).isChecked());
  assert.equal(
    await copied(page, "Copy as a command"),
    `samediff accept --no-report --to samediff.rules.yml ${causes[1].fingerprint} --reason "why this is intended"`,
  );
});

test("copied rules work in a JSON config and under an indented `rules:`", async (t) => {
  const page = await visit(t, report(...SNAPSHOTS));
  for (const number of [1, 2]) await page.getByLabel(`Accept cause ${number}`, { exact: true }).check();
  for (const [form, name, config] of [
    ["JSON", "pasted.json", (rules) => `{"rules": [\n${rules}]}`],
    ["YAML, indented by 4", "pasted.yml", (rules) => `  rules:\n    - {ignore: $.x, reason: mine}\n${rules}`],
  ]) {
    await page.getByLabel("Copied rules go under").selectOption({ label: form });
    writeFileSync(join(folder, name), config(await copied(page, "Copy 2 accept rules")));
    assert.equal(JSON.parse(native(folder, ...SNAPSHOTS, "--rules", name, "--json")).accepted.length, 2);
  }
});
