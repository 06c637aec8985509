import { expect, type Locator } from "@playwright/test";
import type { App } from "./fixtures.ts";

export type Run = Record<string, number>;

export const sheetOf = (app: App, id: string) => app.card(id).locator(".run-sheet");

export const box = (sheet: Locator, run: number, response = "yield") =>
  sheet.getByLabel(`${response}, run ${run}`, { exact: true });

/** The settings of the runs that are still to be done, as the sheet shows them. */
export async function newRuns(sheet: Locator): Promise<Run[]> {
  await expect(sheet).toBeVisible();
  return sheet.locator("table").evaluate((table: HTMLTableElement) => {
    const [head, ...rows] = [...table.querySelectorAll("tr:not(.earlier)")].map((row) =>
      [...row.querySelectorAll(":scope > :not(.entered)")].map((cell) => cell.textContent),
    );
    return rows.map((row) => Object.fromEntries(row.map((cell, at) => [head[at], Number(cell)])));
  });
}

export async function paste(into: Locator, lines: unknown[][]) {
  await into.focus();
  await into.evaluate(
    (input, text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", text);
      input.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    },
    lines.map((line) => `${line.join("\t")}\r\n`).join(""),
  );
}

export async function giveFactors(app: App, factors: Record<string, number[]>) {
  for (const [at, [name, [low, high]]] of Object.entries(factors).entries()) {
    if (at >= (await app.dialog.locator(".factor").count())) await app.button("Add a factor").click();
    for (const [label, value] of Object.entries({ Name: name, Low: low, High: high })) {
      await app.dialog.locator(".factor").nth(at).getByLabel(label, { exact: true }).fill(String(value));
    }
  }
}
