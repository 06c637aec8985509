// Times what a user waits for in the page, clicks included. `./dev bench` runs it; no time is asserted.
import { appendFileSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { expect, type Locator } from "@playwright/test";
import { inProject, test } from "../support/fixtures.ts";

/** Playwright's own assertions poll too seldom to time anything. */
async function seconds(start: () => Promise<unknown>, done: Locator) {
  const began = performance.now();
  await start();
  while (!(await done.count())) await done.page().waitForTimeout(10);
  return ((performance.now() - began) / 1000).toFixed(2);
}

test("the first answer", async ({ app, page }) => {
  await page.addInitScript(() => {
    new MutationObserver((_, observer) => {
      const button = [...document.querySelectorAll("button")].find(
        (it) => it.textContent === "Open the example",
      );
      button?.click();
      if (button) observer.disconnect();
    }).observe(document, { childList: true, subtree: true });
  });
  const table = await seconds(() => page.reload(), app.card("d1"));
  await app.openTool("Mixed model");
  await app.choose({ Response: "assay_signal", Group: "batch" });
  await app.tick("formulation", "dose");
  const fit = await seconds(() => app.run(), app.card("r1"));
  console.log(`The example: ${table} s from navigation to its table, ${fit} s from Run to the mixed model`);
});

for (const count of [1_000_000, 10_000_000]) {
  test(`the example repeated, with new batches, to ${count} rows`, async ({ app, page }, info) => {
    const [header, ...rows] = readFileSync(inProject("data/doe_experiment.csv"), "utf8").trim().split("\n");
    const file = info.outputPath("large.csv");
    writeFileSync(file, `${header}\n`);
    for (let written = 0; written < count; written += rows.length) {
      const copy = rows.slice(0, count - written).map((row) => `${written}${row}\n`);
      appendFileSync(file, copy.join(""));
    }
    const chooser = page.waitForEvent("filechooser");
    await app.button("Add a file").click();
    const load = await seconds(async () => (await chooser).setFiles(file), app.card("d1"));
    await app.openTool("Mixed model");
    await app.choose({ Response: "assay_signal", Group: "batch" });
    await app.tick("formulation", "dose");
    const fit = await seconds(() => app.run(), app.card("r1"));
    await expect(app.card("r1")).toContainText(`${count.toLocaleString("en")} of`);
    const megabytes = Math.round(statSync(file).size / 1e6);
    console.log(`${count} rows, ${megabytes} MB: ${load} s to load, ${fit} s to the mixed model`);
  });
}
