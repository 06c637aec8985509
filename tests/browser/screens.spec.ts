import { expect } from "@playwright/test";
import { inMenu } from "./support/exports.ts";
import { test } from "./support/fixtures.ts";
import { check, checkDialog, onEachScreen, showSidebar } from "./support/screens.ts";
import { STRAYS } from "./support/tables.ts";

onEachScreen(() => {
  test("every screen fits and has no accessibility fault", async ({ app, page }) => {
    test.slow();
    await app.button("Paste cells").click();
    await checkDialog(page, "paste");
    await check(page, "start");

    await app.openExample();
    await app.button("Show all rows").click();
    await expect(app.card("d1").getByRole("cell").first()).toHaveText("B01");
    await check(page, "table");
    await showSidebar(page);
    await app.fitExample();
    await app.button("Labels").click();
    await app.button("R code").click();
    await app.card("r1").locator("figure").scrollIntoViewIfNeeded();
    await check(page, "figure");
    await inMenu(app.card("r1"), /^Export/, "Download CSV");
    await check(page, "menu");
    await page.keyboard.press("Escape");

    await showSidebar(page);
    await check(page, "sidebar");
    for (const tool of await page.locator(".tools button:enabled").all()) {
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
    await showSidebar(page);
    await app.pick("elisa.csv", STRAYS);
    await expect(app.card("d2").getByRole("cell").first()).toHaveText("A");
    await check(page, "strays");
    await app.button("Decide").click();
    await app.dialog.getByLabel("Read as").first().selectOption("number");
    await checkDialog(page, "import");

    await showSidebar(page);
    await app.openTool(/^Filter/);
    await app.choose({ Action: "exclude" });
    await app.dialog.getByLabel("Condition").fill('arm == "B"');
    await app.dialog.getByLabel("Reason").fill("The plate dried out");
    await app.run();
    await expect(app.card("d3").getByRole("cell").first()).toHaveText("A");
    await check(page, "derived");
  });
});
