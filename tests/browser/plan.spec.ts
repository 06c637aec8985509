import { expect } from "@playwright/test";
import { downloaded } from "./support/exports.ts";
import { type App, test } from "./support/fixtures.ts";
import { check, checkDialog, onEachScreen, showSidebar } from "./support/screens.ts";

const RESPONSE = "IL6_pg_ml";
const EFFECTS: Record<string, number> = { DMSO: 0, A: -120, B: -340 };
/** It sums to zero over each compound's nine wells, so the estimates are exactly the effects. */
const NOISE = [-30, 10, 20, 5, -25, 20, 40, -10, -30];
const ANSWER = /B .*340\b/;

const inCard = (app: App, id: string, name: string | RegExp) => app.card(id).getByRole("button", { name });

/** What a scientist would read in each well of the example's sheet. */
function measured(sheet: Buffer) {
  const [header, ...rows] = sheet
    .toString()
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  const cell = (row: string[], column: string) => row[header.indexOf(column)];
  const seen: Record<string, number> = { DMSO: 0, A: 2, B: 4 };
  const wells = new Map<string, number>();
  for (const row of rows) {
    const compound = cell(row, "compound");
    const donor = 90 * Number(cell(row, "donor").slice(-1));
    const reading = compound ? 700 + donor + EFFECTS[compound] + NOISE[seen[compound]++ % 9] : 55;
    row[header.indexOf(RESPONSE)] = String(reading);
    wells.set(cell(row, "well"), reading);
  }
  const columns = Array.from({ length: 12 }, (_, at) => at + 1);
  const grid = [..."ABCDEFGH"].map((row) => [row, ...columns.map((at) => wells.get(row + at) ?? 2)]);
  const csv = (lines: unknown[][]) => lines.map((line) => line.join(",")).join("\n");
  return { filled: csv([header, ...rows.reverse()]), grid: csv([["", ...columns], ...grid]) };
}

async function mapExample(app: App) {
  await app.button("Open the example plan").click();
  await app.button("Make a plate map").click();
  await app.run();
  await expect(app.card("d1")).toContainText("to be filled in");
}

async function newProject(app: App) {
  await showSidebar(app.page);
  await app.openProject();
  await app.button("New project").click();
  await expect(app.card("r1")).toHaveCount(0);
  await showSidebar(app.page);
}

onEachScreen(() => {
  test("from an empty page through critique, power and a map to the planned analysis", async ({
    app,
    page,
  }) => {
    test.slow();
    await app.button("Open the example plan").click();
    await expect(app.card("r1")).toContainText("27 observations");
    await check(page, "plan");
    await inCard(app, "r1", "Critique the design").click();
    await expect(app.card("r2").locator('[data-severity="serious"]').first()).toBeVisible();
    await app
      .card("r2")
      .getByRole("heading", { name: "Findings" })
      .evaluate((it) => it.scrollIntoView());
    await check(page, "findings");

    await inCard(app, "r2", "Change the experiment").click();
    for (let step = 1; step < 6; step++) {
      await check(page, `step ${step}`, "dialog");
      await app.button("Next").click();
    }
    await app.choose({ Method: "mixed_model", "Counted as n": "donor" });
    await check(page, "step 6", "dialog");
    await app.button("Save").click();
    await inCard(app, "r3", "Critique the design").click();
    await expect(app.card("r4")).toContainText("Skeleton ANOVA");
    await expect(app.card("r4")).not.toContainText("t test");

    await inCard(app, "r4", "Simulate its power").click();
    await check(page, "power form", "dialog");
    await app.dialog.getByText("More options").last().click();
    await app.dialog.getByLabel("Trials").fill("40");
    await app.run();
    await expect(app.card("r5").locator(".summary")).toContainText(/\d%/, { timeout: 120_000 });
    await check(page, "power");

    await inCard(app, "r5", "Make a plate map").click();
    await checkDialog(page, "map form");
    await inCard(app, "r5", "Make a plate map").click();
    await app.run();
    await expect(app.card("r6")).toContainText("1 plate of 96 wells");
    await check(page, "map");
    const { filled } = measured(await downloaded(inCard(app, "r6", "Download CSV").first()));

    await newProject(app);
    await app.pick("filled.csv", filled);
    await app.button("Analyse as planned").click();
    await expect(app.card("r1").locator(".summary")).toContainText(ANSWER);
    await expect(app.card("r1")).toContainText("donor");
    await check(page, "planned analysis");
  });
});

test("a reader's grid is analysed by a plan that comes back, later, as a workbook", async ({ app, page }) => {
  await mapExample(app);
  const { grid } = measured(await downloaded(inCard(app, "r2", "Download CSV").first()));
  const workbook = await downloaded(inCard(app, "r2", "Download for Excel").first());
  await newProject(app);
  await app.pick("reader.csv", grid);
  await expect(app.card("d1")).toContainText("96 rows");
  await expect(inCard(app, "d1", /by the plan/)).toHaveCount(0);
  await app.pick("map.xlsx", workbook);
  await inCard(app, "d1", "Analyse by the plan in map.xlsx").click();
  await expect(app.card("r1").locator(".summary")).toContainText(ANSWER);
  await check(page, "grid");
});

test("a reader's grid finds its plan after a reload", async ({ app, page }) => {
  await mapExample(app);
  const { grid } = measured(await downloaded(inCard(app, "r2", "Download CSV").first()));
  await app.saved();
  await page.reload();
  await app.pick("reader.csv", grid);
  await inCard(app, "d2", /by the plan/).click();
  await expect(app.card("r3").locator(".summary")).toContainText(ANSWER);
});

test("sample size is found with no table and no plan", async ({ app, page }) => {
  await app.openTool("Sample size and power");
  await app.choose({ Test: "t_two_sample" });
  for (const [label, value] of Object.entries({ Difference: "1", SD: "1", Power: "0.9" })) {
    await app.dialog.getByLabel(label, { exact: true }).fill(value);
  }
  await check(page, "form", "dialog");
  await app.run();
  // R's power.t.test(delta = 1, power = 0.9) gives 22.02.
  await expect(app.card("r1").locator(".summary")).toContainText(/\b23\b/);
  await check(page, "sample size");
});
