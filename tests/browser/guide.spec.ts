import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { type App, test } from "./support/fixtures.ts";
import { check } from "./support/screens.ts";

const step = (app: App, title: string) =>
  app.dialog.getByRole("list", { name: "Steps" }).getByRole("button", { name: title }).click();
const field = (app: App, label: string) => app.dialog.getByLabel(label, { exact: true }).last();

test("an experiment is described a step at a time, saved incomplete, and finished later", async ({
  app,
  page,
}) => {
  await app.button("Start a plan").click();
  await field(app, "Name").fill("weight");
  await page.keyboard.press("Enter");
  await expect(app.dialog.getByRole("group", { name: "Units" }).first()).toBeVisible();
  await field(app, "Name").fill("cage");
  await field(app, "How many").fill("6");
  await app.button("Add a unit").click();
  await expect(field(app, "Name")).toBeFocused();
  await page.keyboard.type("mouse");
  await expect(app.dialog.getByRole("checkbox", { name: "cage" })).toBeChecked();
  await field(app, "How many").fill("4");
  await app.button("Save").click();
  await expect(app.card("r1")).toContainText("cannot be laid out yet");
  await expect(app.card("r1").getByRole("img")).toHaveAccessibleName(
    /mouse, within cage: 4 in each cage, 24/,
  );

  await app.card("r1").getByRole("button", { name: "Change the experiment" }).click();
  await step(app, "Treatments");
  await field(app, "Name").fill("diet");
  await field(app, "Levels").fill('chow, "2,4-D" ,<b>fat</b>');
  await expect(app.dialog.locator(".echo span")).toHaveText(["chow", "2,4-D", "<b>fat</b>"]);
  await field(app, "Applied to").selectOption("cage");
  await app.button("Save").click();
  await expect(app.card("r2")).toContainText("diet (chow, 2,4-D, <b>fat</b>), with 24 observations");

  await app.card("r2").getByRole("button", { name: "Edit" }).click();
  await step(app, "Treatments");
  await expect(field(app, "Levels")).toHaveValue('chow, "2,4-D", <b>fat</b>');
  await app.button("Close").click();
  expect(readFileSync(await app.exportProject("Report"), "utf8")).toContain(
    "4 in each cage, 24 in all</text>",
  );
});

test("a half-filled item holds its step, and Escape loses nothing", async ({ app, page }) => {
  await app.button("Start a plan").click();
  await field(app, "Aim").fill("Does it grow?");
  await field(app, "Kind").selectOption("count");
  await step(app, "Units");
  await expect(field(app, "Name")).toBeFocused();
  await page.keyboard.press("Escape");
  await expect(async () => {
    await page.keyboard.press("Escape");
    await expect(app.dialog).toHaveCount(0, { timeout: 500 });
  }).toPass();
  await app.button("Start a plan").click();
  await expect(field(app, "Aim")).toHaveValue("Does it grow?");
});

test("simulated responses are marked on their table, in the sidebar and in the report", async ({
  app,
  page,
}) => {
  await app.button("Open the example plan").click();
  await app.button("Make the sample table").click();
  await app.dialog.getByRole("checkbox", { name: /^Simulate/ }).check();
  await app.run();
  for (const place of [app.card("r2"), app.card("d1"), page.locator('aside [href="#d1"]')]) {
    await expect(place.locator(".badge")).toHaveText("Simulated");
  }
  await app.button("Analyse as planned").click();
  await expect(app.card("r3").locator(".badge")).toHaveText("Simulated");
  await check(page, "simulated");
  expect(readFileSync(await app.exportProject("Report"), "utf8")).toContain("Its responses are simulated.");
});
