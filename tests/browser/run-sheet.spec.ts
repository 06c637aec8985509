import { readFile } from "node:fs/promises";
import { expect } from "@playwright/test";
import { downloaded, inMenu } from "./support/exports.ts";
import { type App, test } from "./support/fixtures.ts";
import { box, giveFactors, newRuns, paste, type Run, sheetOf } from "./support/runs.ts";
import { check } from "./support/screens.ts";

/** The noise cancels within each pair of replicates, so that heat's effect is exactly 21. */
function measured(runs: Run[]) {
  const isFirst = (run: Run) => run === runs.find((it) => it.heat === run.heat && it.time === run.time);
  return runs.map((run) => 40 + (run.heat > 150 ? 21 : 0) + run.time + (isFirst(run) ? 0.25 : -0.25));
}
const EFFECT = /heat from 120\.5 to 152\.5 changes yield by 21\.0/;

async function factorial(app: App, replicates = 2) {
  await app.openTool("Make a design");
  await app.choose({ "Design type": "full_factorial" });
  await giveFactors(app, { heat: [120.5, 152.5], time: [1, 5] });
  await app.dialog.getByLabel("Responses").fill("yield");
  await app.dialog.getByLabel("Replicates").fill(String(replicates));
  await app.run();
  const sheet = sheetOf(app, "r1");
  const runs = await newRuns(sheet);
  return { sheet, runs, results: measured(runs) };
}

const column = (cells: unknown[]) => cells.map((cell) => [cell]);

async function newProject(app: App) {
  await app.openProject();
  await app.button("New project").click();
  await expect(app.card("r1")).toHaveCount(0);
}

test("a slip is marked and kept, and nothing is analysed until it is put right", async ({ app, page }) => {
  const { sheet, runs, results } = await factorial(app);
  expect(new Set(runs.map((run) => run.heat))).toEqual(new Set([120.5, 152.5]));
  await expect(app.button("Analyse the results")).toBeDisabled();
  await paste(box(sheet, 2), column(results));
  await expect(sheet).toContainText("Nothing was pasted");
  await paste(box(sheet, 1), column(results.map((result) => String(result).replace(".", ","))));
  await box(sheet, 3).fill("4o.5");
  await expect(box(sheet, 3)).toHaveAttribute("aria-invalid", "true");
  await expect(app.button("Analyse the results")).toBeDisabled();
  await check(page, "slip");

  await app.saved();
  await page.reload();
  await expect(sheet).toContainText("Run 3, yield: “4o.5” is not a number");
  await app.openTool("Analyse a design's results");
  await app.run();
  await expect(page.getByRole("alert")).toContainText("Run 3");

  await box(sheet, 3).fill("");
  await app.button("Analyse the results").click();
  await app.run();
  await expect(app.card("r2")).toContainText("7 of 8 rows used");
  await box(sheet, 3).fill(String(results[2]));
  await (await inMenu(app.card("r2"), /^More for/, "Run again")).click();
  await expect(page.getByText("r3 has the same numbers as r2.")).toBeVisible();
  await app.card("r2").getByRole("button", { name: "Edit" }).click();
  await app.run();
  await expect(app.card("r4")).toContainText(EFFECT);
});

test("what is typed travels in a project file, a report and a downloaded sheet", async ({ app }) => {
  const { sheet, results } = await factorial(app);
  await paste(box(sheet, 1), column(results));
  const csv = await downloaded(sheet.getByRole("button", { name: "Download CSV" }));
  const workbook = await downloaded(sheet.getByRole("button", { name: "Download for Excel" }));
  const report = await readFile(await app.exportProject("Report", { close: true }), "utf8");
  expect(report).toContain(`>${results[0]}</td>`);
  const project = await readFile(await app.exportProject("Project file", { close: true }));

  const [header, ...rows] = csv.toString().trim().split("\r\n");
  const shuffled = [header, ...rows.slice(3), ...rows.slice(0, 3)].join("\n");
  const files = { "sheet.csv": shuffled, "sheet.xlsx": workbook, "all.yates": project };
  for (const [name, contents] of Object.entries(files)) {
    await newProject(app);
    await app.pick(name, contents);
    await app.button("Analyse the results").click();
    await app.run();
    await expect(app.page.locator(".result").last(), name).toContainText(EFFECT);
  }
});

test("a plain table with a column of runs is read by it, with or without its design", async ({ app }) => {
  const { runs, results } = await factorial(app);
  const lines = runs.map((run, at) => [run.run, results[at], run.heat, run.time]).reverse();
  await app.pick("results.csv", ["run,yield", ...lines.map((line) => line.slice(0, 2))].join("\n"));
  await app.button("Analyse as the results of r1").click();
  await expect(app.card("r2")).toContainText(EFFECT);

  await newProject(app);
  await app.pick("own.csv", ["run,yield,heat,time", ...lines].join("\n"));
  await app.button("Analyse as the runs of a design").click();
  await giveFactors(app, { heat: [120.5, 152.5], time: [1, 5] });
  await app.run();
  await expect(app.card("r1")).toContainText(EFFECT);
});

test("a paste into 500 runs can be undone", async ({ app }) => {
  const { sheet, results } = await factorial(app, 125);
  await box(sheet, 500).fill("7");
  await paste(box(sheet, 1), column(results));
  await expect(sheet).toContainText("500 of 500 runs");
  await app.button("Undo").click();
  await expect(sheet).toContainText("1 of 500 runs");
  await expect(box(sheet, 500)).toHaveValue("7");
});

test("a model can have the typed results analysed, and is sent none of them", async ({ app, model }) => {
  const { sheet, results } = await factorial(app);
  const typed = results.map((result) => (result + 0.0137).toFixed(4));
  await paste(box(sheet, 1), column(typed));
  model.script = [
    { calls: [["analyze_design", { result_id: "r1", directon: "maximize" }]] },
    { calls: [["analyze_design", { result_id: "r1" }]] },
    { calls: [["propose_and_decide", { result_id: "r1", intent: "optimize" }]] },
    { text: "Done." },
  ];
  await app.connect(model.origin);
  await app.ask("What next?");
  await expect(app.page.locator(".answer .prose")).toHaveText("Done.");
  const sent = JSON.stringify(model.requests);
  expect(sent).toMatch(EFFECT);
  for (const result of typed) expect(sent).not.toContain(result);
});
