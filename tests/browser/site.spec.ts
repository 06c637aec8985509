import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { inProject, test } from "./support/fixtures.ts";

const FIRST_LOAD_BYTES = 1_500_000;

test("the first load is under 1.5 MB gzipped, and gives the first answer", async ({ app }) => {
  await app.openExample();
  await app.card("d1").getByRole("button", { name: "Analyse my data" }).click();
  await app.choose({ Response: "assay_signal" });
  await app.tick("formulation");
  await app.run();
  await expect(app.card("r1")).toContainText("1,728 of 1,728 rows");
  const files = [...app.served];
  expect(files.filter((file) => file.startsWith("/full/"))).toEqual([]);
  expect(files.filter((file) => file.endsWith(".wasm")).length).toBeGreaterThanOrEqual(2);
  const bytes = files.reduce((sum, file) => sum + gzipSync(readFileSync(inProject(`dist${file}`))).length, 0);
  console.log(`First load, with the example: ${bytes} bytes gzipped`);
  expect(bytes).toBeLessThan(FIRST_LOAD_BYTES);
});

test("the Content-Security-Policy blocks an inline script", async ({ app, page }) => {
  await app.openExample();
  page.removeAllListeners("console");
  const title = await page.evaluate(() => {
    document.head.append(Object.assign(document.createElement("script"), { text: "document.title = 'ran'" }));
    return document.title;
  });
  expect(title).toBe("Yates");
});

test("the main job fits a phone's screen", async ({ app, page }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  await app.openExample();
  await app.button("Menu").click();
  await app.fitExample();
  await expect(app.card("r1").locator(".summary")).toBeInViewport();
  const overflow = await page.locator(".scroller").evaluate((it) => it.scrollWidth - innerWidth);
  expect(overflow).toBeLessThanOrEqual(0);
});
