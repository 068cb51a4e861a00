// Prints the milliseconds from choosing two files in the viewer until their report is painted.

import { VIEWER, launch, settled } from "../tests/support.js";

const files = process.argv.slice(2);
if (files.length !== 2) throw new Error("usage: node web/bench/viewer.js BEFORE AFTER");

const browser = await launch();
try {
  const page = await browser.newPage();
  await page.goto(VIEWER.href);
  const start = performance.now();
  await page.locator("#before input").setInputFiles(files);
  await settled(page);
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  const elapsed = performance.now() - start;
  const fault = await page.locator("#error").textContent();
  if (fault) throw new Error(fault);
  console.log(elapsed.toFixed(0));
} finally {
  await browser.close();
}
