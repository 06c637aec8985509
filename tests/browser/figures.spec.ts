import { crc32 } from "node:zlib";
import { expect } from "@playwright/test";
import { downloaded, inMenu } from "./support/exports.ts";
import { test } from "./support/fixtures.ts";

test.use({ colorScheme: "dark" });

test.beforeEach(async ({ app }) => {
  await app.openExample();
  await app.fitExample();
});

test("edited labels reach the download and survive a reload", async ({ app, page }) => {
  await app.button("Labels").click();
  await app.card("r1").getByLabel("Title", { exact: true }).fill("B raises the signal");
  await app.card("r1").getByLabel("Y axis").fill("Signal (µV)");
  const plain = (await downloaded(app.button("Download SVG"))).toString();
  expect(plain).toContain(">Signal (µV)</text>");
  expect(plain).not.toMatch(/currentColor|>B raises/);
  await app.card("r1").getByLabel("Draw the title").check();
  expect((await downloaded(app.button("Download SVG"))).toString()).toContain(">B raises the signal</text>");

  await app.saved();
  await page.reload();
  await expect(app.card("r1").locator("figure")).toContainText(/Signal \(µV\).*B raises the signal\./);
});

test("a PNG is 300 dpi and black on white, even in the dark theme", async ({ app, page }) => {
  const svg = (await downloaded(app.button("Download SVG"))).toString();
  const png = await downloaded(app.button("Download PNG"));
  expect(png.readUInt32BE(16)).toBe(Math.round((Number(svg.match(/width="(\d+)"/)?.[1]) * 300) / 96));
  const at = png.indexOf("pHYs");
  expect(png.readUInt32BE(at + 4) * 0.0254).toBeCloseTo(300, 1);
  expect(png.readUInt32BE(at + 13)).toBe(crc32(png.subarray(at, at + 13)));

  const shares = await page.evaluate(
    async (bytes) => {
      const image = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
      const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
      context?.drawImage(image, 0, 0);
      const pixels = new Uint32Array(
        context?.getImageData(0, 0, image.width, image.height).data.buffer ?? [],
      );
      const share = (colour: number) => pixels.filter((pixel) => pixel === colour).length / pixels.length;
      return { white: share(0xffffffff), black: share(0xff000000) };
    },
    [...png],
  );
  expect(shares.white).toBeGreaterThan(0.7);
  expect(shares.black).toBeGreaterThan(0.003);
});

test("a result's menu runs it again, deletes it and shuts by keyboard", async ({ app, page }) => {
  const again = await inMenu(app.card("r1"), /^More for/, "Run again");
  await again.press("Escape");
  await expect(again).toBeHidden();
  await expect(page.getByLabel(/^More for r1/)).toBeFocused();

  await (await inMenu(app.card("r1"), /^More for/, "Run again")).click();
  await expect(page.getByText("r2 has the same numbers as r1.")).toBeVisible();
  await (await inMenu(app.card("r1"), /^More for/, "Delete")).click();
  await expect(app.card("r1")).toBeHidden();
  await app.button("Undo").click();
  await expect(app.card("r1")).toBeVisible();
});
