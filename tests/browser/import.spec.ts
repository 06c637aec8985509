import { expect } from "@playwright/test";
import { downloaded, inMenu } from "./support/exports.ts";
import { test } from "./support/fixtures.ts";
import { PLATES, STRAYS } from "./support/tables.ts";

test("text among numbers is named by row and read as the user decides", async ({ app }) => {
  await app.pick("elisa.csv", STRAYS);
  await expect(app.card("d1")).toContainText("“<LOD” in signal, rows 2 and 5");
  await expect(app.card("d1")).toContainText("Semicolons · Names on line 1");
  await app.button("Decide").click();
  const stray = (name: string) => app.dialog.getByRole("group", { name });
  await stray("<LOD").getByLabel("Read as").selectOption("number");
  await stray("<LOD").getByLabel("Value", { exact: true }).fill("half");
  await app.button("Read again").click();
  await expect(app.dialog.locator("input:invalid")).toHaveValue("half");
  await stray("<LOD").getByLabel("Value", { exact: true }).fill("0.05");
  await stray("#DIV/0!").getByLabel("Read as").selectOption("missing");
  await app.button("Read again").click();

  await expect(app.card("d1")).toBeHidden();
  await expect(app.card("d2").locator("td:last-child")).toHaveText([
    "1.5",
    "0.05",
    "2.5",
    "missing",
    "0.05",
    "4",
  ]);
  await expect(app.card("d2")).toContainText("Semicolons · Decimal comma");
  await expect(app.button("Decide")).toHaveCount(0);
});

test("changing a column's type and back loses nothing", async ({ app }) => {
  await app.pick("doses.csv", "sample,signal\n007,1.50\n010,2.25\n");
  for (const [type, id, cells] of [
    ["number", "d2", ["7", "10"]],
    ["", "d3", ["007", "010"]],
  ] as const) {
    await app.button("Change how it is read").click();
    await app.dialog.getByRole("group", { name: "sample" }).getByLabel("Type").selectOption(type);
    await app.button("Read again").click();
    await expect(app.card(id).locator("td:first-of-type")).toHaveText(cells);
  }
});

test("a refused file is mended from its error", async ({ app, page }) => {
  await app.pick("old.csv", Buffer.from("dose (µM),y\n1,2\n3,4\n", "latin1"));
  await page.getByRole("alert").getByRole("button", { name: "Change how it is read" }).click();
  await app.choose({ Encoding: "windows-1252" });
  await app.button("Read again").click();
  await expect(app.card("d1").getByRole("columnheader").nth(1)).toContainText("dose (µM)");
});

test("plate grids are listed, and can be picked", async ({ app }) => {
  await app.pick("reader.csv", PLATES);
  await expect(app.card("d1")).toContainText(/192 rows.*Grid 2: Day 2 \(8 × 12/);
  await app.button("Change how it is read").click();
  await app.tick("Grid 2");
  await app.button("Read again").click();
  await expect(app.card("d2")).toContainText(/96 rows.*Grid 1: Day 1 .*left out/);
});

test("a table goes out as a workbook and comes back the same", async ({ app }) => {
  await app.pick("a.csv", "gene,level\nSEPT2,0.125\n007,\nMARCH1,3\n");
  const workbook = await downloaded(await inMenu(app.card("d1"), /^More for/, "Download for Excel"));
  await app.pick("a.xlsx", workbook);
  await expect(app.card("d2").locator("td")).toHaveText(["SEPT2", "0.125", "007", "missing", "MARCH1", "3"]);
  await app.card("d2").getByRole("button", { name: "Change how it is read" }).click();
  await expect(app.dialog.getByLabel("Sheet")).toBeVisible();
  await expect(app.dialog.getByLabel("Encoding")).toHaveCount(0);
});

test("a million rows scroll by key, wheel and scroll bar", async ({ app, page }) => {
  await app.pick("long.csv", `y\n${Array.from({ length: 1e6 }, (_, row) => `${row + 1}.5\n`).join("")}`);
  await app.button("Show all rows").click();
  const grid = app.card("d1").getByRole("group", { name: "The rows of d1" });
  const cells = grid.locator("td");
  for (const [key, first] of [
    ["End", "999986.5"],
    ["ArrowUp", "999985.5"],
    ["PageUp", "999970.5"],
    ["Home", "1.5"],
    ["ArrowDown", "2.5"],
  ]) {
    await grid.press(key);
    await expect(cells.first()).toHaveText(first);
  }
  await app.card("d1").getByLabel("Go to row").fill("654,321");
  await page.keyboard.press("Enter");
  await expect(cells.first()).toHaveText("654321.5");
  await grid.hover();
  await page.mouse.wheel(0, 100);
  await expect(cells.first()).toHaveText("654325.5");
  await grid.evaluate((element) => element.scrollTo(0, element.scrollHeight));
  await expect(cells.last()).toHaveText("1000000.5");
  await expect(cells.last()).toBeInViewport();
  await expect(cells).toHaveCount(15);
});

test("a wide table is shown and changed a part at a time", async ({ app }) => {
  const line = (cell: (at: number) => string) => Array.from({ length: 500 }, (_, at) => cell(at + 1)).join();
  await app.pick("genes.csv", [line((at) => `gene${at}`), line((at) => `${at}.5`), line(String)].join("\n"));
  await app.button("Later columns").click();
  await expect(app.card("d1").locator("td").first()).toHaveText("61.5");
  await app.button("Change how it is read").click();
  await app.dialog.getByLabel("Find among 500 columns").fill("gene499");
  await expect(app.dialog.getByRole("group", { name: /^gene/ })).toHaveCount(1);
});
