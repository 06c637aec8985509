import { expect, type Locator } from "@playwright/test";
import { test } from "./support/fixtures.ts";

const HOSTILE = "<img src=x onerror=alert(1)>";
const MICE = `${HOSTILE};Weight (g)\nchow;20,5\nchow;21,5\nchow;\nfat;30,0\nfat;31,0\nfat;32,0\n`;

const paste = (target: Locator, text: string) =>
  target.evaluate((element, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, text);

test("a second, awkward file is previewed and analysed", async ({ app, page }) => {
  await app.openExample();
  await app.pick("mice.csv", MICE);
  await expect(app.card("d2").getByRole("columnheader").last()).toHaveText(/Weight \(g\).*number.*1 missing/);

  await app.openTool("One-way ANOVA");
  await expect(app.dialog.getByLabel("Table")).toHaveValue("d2");
  await app.choose({ Response: "Weight (g)", Factor: HOSTILE });
  await app.run();
  await expect(app.card("r1")).toContainText("5 of 6 rows used");
  await expect(app.card("r1").getByRole("row", { name: /^chow/ })).toContainText("21");
  await expect(app.card("r1").locator("figure svg")).toContainText(HOSTILE);
  await expect(page.locator("main img")).toHaveCount(0);
});

test("a table can be dropped, pasted on the page, or pasted in a box", async ({ app, page }) => {
  await expect(app.button("Choose a file")).toBeVisible();
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "dropped.csv"));
    return transfer;
  }, MICE);
  await page.locator("main").dispatchEvent("drop", { dataTransfer });
  await expect(app.card("d1")).toContainText(/dropped\.csv.*6 rows/);

  await paste(page.getByRole("textbox", { name: "Question" }), "dose\tsignal\n1\t2\n3\t4\n");
  await expect(app.card("d2")).toContainText("2 rows");

  await app.button("Paste").click();
  await app.dialog.getByRole("textbox").fill("dose,signal\n1,2\n3,4\n5,6\n");
  await app.button("Load").click();
  await expect(app.card("d3")).toContainText("3 rows");
});

test("a file that is no table is refused, and takes no id", async ({ app, page }) => {
  await app.pick("empty.csv", "");
  await expect(page.getByRole("alert")).toContainText("empty.csv could not be read");
  await app.openExample();
});
