import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";
import { inMenu } from "./support/exports.ts";
import { test } from "./support/fixtures.ts";
import { STRAYS } from "./support/tables.ts";

/** Also leaves a picture of the screen among the test's output. */
async function check(page: Page, screen: string, part = "html") {
  await page.screenshot({ path: test.info().outputPath(`${screen}.png`) });
  const { violations } = await new AxeBuilder({ page }).include(part).analyze();
  const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  expect.soft(found, screen).toEqual([]);
  const spills = await page
    .locator("html, .scroller, dialog form > .fields")
    .evaluateAll((all) => all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.className));
  expect.soft(spills, `${screen} scrolls sideways`).toEqual([]);
}

async function checkDialog(page: Page, screen: string) {
  await expect(page.getByRole("dialog")).toBeVisible();
  await check(page, screen, "dialog");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toHaveCount(0);
}

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 1280],
  ["light", 390],
  ["dark", 390],
] as const) {
  test.describe(`${colorScheme}, ${width} px`, () => {
    test.use({ colorScheme, viewport: { width, height: 860 } });

    test("every screen fits and has no accessibility fault", async ({ app, page }) => {
      test.slow();
      const showSidebar = async () => {
        if (await page.locator("aside nav").isHidden()) await page.locator("aside header button").click();
      };
      await app.button("Paste cells").click();
      await checkDialog(page, "paste");
      await check(page, "start");

      await app.openExample();
      await app.button("Show all rows").click();
      await expect(app.card("d1").getByRole("cell").first()).toHaveText("B01");
      await check(page, "table");
      await showSidebar();
      await app.fitExample();
      await app.button("Labels").click();
      await app.button("R code").click();
      await app.card("r1").locator("figure").scrollIntoViewIfNeeded();
      await check(page, "figure");
      await inMenu(app.card("r1"), /^Export/, "Download CSV");
      await check(page, "menu");
      await page.keyboard.press("Escape");

      await showSidebar();
      await check(page, "sidebar");
      for (const tool of await page.locator(".tools button").all()) {
        const title = await tool.innerText();
        await tool.click();
        if (title.startsWith("Filter")) await app.choose({ Action: "normalise" });
        await checkDialog(page, `form ${title}`);
      }
      await page.getByRole("button", { name: /^Model:/ }).click();
      await checkDialog(page, "model");
      await app.openProject();
      await checkDialog(page, "project");

      await app.pick("empty.csv", "");
      await expect(page.getByRole("alert")).toBeVisible();
      await showSidebar();
      await app.pick("elisa.csv", STRAYS);
      await expect(app.card("d2").getByRole("cell").first()).toHaveText("A");
      await check(page, "strays");
      await app.button("Decide").click();
      await app.dialog.getByLabel("Read as").first().selectOption("number");
      await checkDialog(page, "import");

      await showSidebar();
      await app.openTool(/^Filter/);
      await app.choose({ Action: "exclude" });
      await app.dialog.getByLabel("Condition").fill('arm == "B"');
      await app.dialog.getByLabel("Reason").fill("The plate dried out");
      await app.run();
      await expect(app.card("d3").getByRole("cell").first()).toHaveText("A");
      await check(page, "derived");
    });
  });
}
