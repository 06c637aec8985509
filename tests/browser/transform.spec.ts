import { expect } from "@playwright/test";
import { test } from "./support/fixtures.ts";

test("steps show only their own fields, and give a table with its lineage", async ({ app }) => {
  await app.openExample();
  await app.openTool(/^Filter/);
  const action = app.dialog.getByLabel("Action");
  await action.selectOption("filter");
  await app.dialog.getByLabel("Condition").fill("this is left behind");
  await action.selectOption("derive");
  await expect(app.dialog.getByLabel("Condition")).toHaveCount(0);
  await app.dialog.getByLabel("Name", { exact: true }).fill("doubled");
  await app.dialog.getByLabel("Expression").fill("2 * assay_signal");

  await app.button("Add a step").click();
  await action.last().selectOption("aggregate");
  await app.dialog.getByRole("group", { name: "Columns" }).getByLabel("doubled").check();
  await app.dialog.getByRole("group", { name: "By", exact: true }).getByLabel("formulation").check();
  await app.run();

  await expect(app.card("d2").locator(".lineage li")).toHaveText([/doubled/, /1,728 rows in, 3 out/]);
  // Twice A's mean of 21.44.
  await expect(app.card("d2").getByRole("row").nth(1)).toContainText(/A.*42\.8/);
});
