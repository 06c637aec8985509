import { expect } from "@playwright/test";
import { strFromU8, unzipSync } from "fflate";
import { downloaded, inMenu } from "./support/exports.ts";
import { test } from "./support/fixtures.ts";

const NAME = "<img src=x onerror=alert(1)>";
const ESCAPED = "&lt;img src=x onerror=alert(1)&gt;";
const CELL = "=cmd()";

test.beforeEach(async ({ app }) => {
  await app.pick(`${NAME}.csv`, `${NAME},y\n${CELL},1.5\n${CELL},2.5\n${CELL},2\nb,4.5\nb,5.5\nb,6\n`);
  await expect(app.card("d1").getByRole("cell").first()).toHaveText(CELL);
  await app.openTool("One-way ANOVA");
  await app.choose({ Response: "y", Factor: NAME });
  await app.run();
  await expect(app.card("r1").locator("figure")).toContainText(NAME);
});

function expectInertMarkup(markup: string) {
  expect(markup).toContain(ESCAPED);
  expect(markup).toContain(`>${CELL}<`);
  expect(markup).not.toMatch(/<img|<f[ >]/);
}

test("markup in a name stays text in every view", async ({ app, page }) => {
  await app.button("R code").click();
  await app.button("Labels").click();
  await expect(app.card("r1").getByLabel("X axis")).toHaveValue(NAME);
  await app.button("Change how it is read").click();
  await expect(app.dialog.getByRole("group", { name: NAME })).toBeVisible();
  await expect(page.locator("[onerror]")).toHaveCount(0);
});

test("no spreadsheet is handed a formula", async ({ app }) => {
  for (const [id, menu] of [
    ["d1", /^More for/],
    ["r1", /^Export/],
  ] as const) {
    const csv = await downloaded(await inMenu(app.card(id), menu, "Download CSV"));
    expect(csv.toString()).toContain(`\r\n'${CELL},`);
    const workbook = await downloaded(await inMenu(app.card(id), menu, "Download for Excel"));
    expectInertMarkup(
      Object.values(unzipSync(workbook))
        .map((part) => strFromU8(part))
        .join(),
    );
  }
});

test("what is copied for Word is a table of text", async ({ app, page, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await (await inMenu(app.card("r1"), /^Export/, "Copy for Word")).click();
  await expect(app.button("Copied")).toBeVisible();
  const [html, plain] = await page.evaluate(async () => {
    const [item] = await navigator.clipboard.read();
    return Promise.all(["text/html", "text/plain"].map(async (type) => (await item.getType(type)).text()));
  });
  expect(html).toContain("<table");
  expectInertMarkup(html);
  expect(plain).toContain(`\n'${CELL}\t3\t`);
});

test("the figure, the report and the R script hold them as text", async ({ app }) => {
  expectInertMarkup((await downloaded(app.button("Download SVG"))).toString());
  await app.openProject();
  expectInertMarkup((await downloaded(app.button("Report"))).toString());
  const script = (await downloaded(app.button("R script"))).toString();
  expect(script).toContain(NAME);
  const bare = script.replace(/"(\\.|[^"\\])*"|`[^`]*`|#.*/g, "");
  expect(bare).not.toMatch(/onerror|cmd\(/);
});
