import { expect } from "@playwright/test";
import { EFFECT, test } from "./support/fixtures.ts";

test("the main job by forms, with no endpoint", async ({ app, page, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await app.openExample();
  await app.openTool("One-way ANOVA");
  await app.choose({ Response: "assay_signal", Factor: "formulation" });
  await app.run();
  await expect(app.card("r1")).toContainText(/21\.44.*24\.78.*19\.71/);

  await app.fitExample();
  const card = app.card("r2");
  await expect(card.locator(".summary")).toContainText(EFFECT);
  await expect(card.getByRole("row", { name: /^batch/ })).toContainText("3.60");
  await expect(card.getByRole("row", { name: /^Residual/ })).toContainText("2.26");
  await expect(card).toContainText("1,728 of 1,728 rows used");

  await card.getByRole("button", { name: "R code" }).click();
  await expect(card.locator("pre")).toContainText("lmer(", { useInnerText: true });
  await card.getByRole("button", { name: "Copy", exact: true }).click();
  await expect(app.button("Copied")).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain("formulation[B]\t3.34\t");
});

test("the first offer answers the question, and a warning's call is one click away", async ({ app }) => {
  await app.openExample();
  await app.card("d1").locator(".actions button").first().click();
  await app.choose({ Response: "assay_signal" });
  await app.tick("formulation");
  await app.run();
  await expect(app.card("r1").locator(".summary")).toContainText("3.34");

  await app.openTool("One-way ANOVA");
  await app.choose({ Response: "assay_signal", Factor: "formulation" });
  await app.run();
  await app
    .card("r2")
    .getByRole("button", { name: /^Run suggested/ })
    .click();
  await expect(app.card("r3")).toContainText("Variance components");
});

test("lists of values are filled in without JSON", async ({ app }) => {
  await app.openExample();
  await app.fitExample();
  await app.card("r1").getByRole("button", { name: "Predict" }).click();
  await app.button("Add a row").click();
  await app.button("Add a row").click();
  const settings = [
    ["formulation", "B"],
    ["operator", "Op1"],
    ["dose", "10"],
  ];
  for (const [row, [column, value]] of settings.entries()) {
    await app.dialog.getByLabel("Column").nth(row).selectOption(column);
    await app.dialog.getByLabel("Value").nth(row).fill(value);
  }
  await app.button("Remove").nth(1).click();
  await expect(app.dialog.getByLabel("Column").nth(1)).toHaveValue("dose");
  await app.run();
  // B's mean of 24.78 is at a dose of 7.5, and each further unit adds 0.211.
  await expect(app.card("r2")).toContainText("25.3");
});

test("an error offers its corrected call", async ({ app, page }) => {
  await app.openExample();
  await app.openTool("Mixed model");
  await app.dialog.getByText("More options").click();
  await app.dialog
    .getByLabel("Formula", { exact: true })
    .fill("assay_signal ~ formulaton + dose + (1 | batch)");
  await app.run();
  await expect(page.getByRole("alert")).toContainText("formulaton");
  await page.getByRole("button", { name: /^Run suggested/ }).click();
  await expect(app.card("r1")).toContainText(EFFECT);
});

test("every tool's form opens and closes from the keyboard", async ({ app, page }) => {
  await app.openExample();
  await app.fitExample();
  await expect(app.card("r1")).toBeVisible();
  const tools = await page.locator(".tools button:enabled").all();
  expect(tools.length).toBeGreaterThan(2);
  for (const tool of tools) {
    await tool.press("Enter");
    await expect(app.dialog.getByRole("heading")).toHaveText(await tool.innerText());
    await page.keyboard.press("Escape");
    await expect(page.locator("dialog")).toHaveCount(0);
    await expect(tool).toBeFocused();
  }
});
