import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { App, EFFECT, inProject, test } from "./support/fixtures.ts";

async function fitAndSave(app: App) {
  await app.openExample();
  await app.fitExample();
  await expect(app.card("r1")).toContainText(EFFECT);
  await app.saved();
}

/** Reading the model proves that the table's file was kept, and not just the card. */
async function expectWorkingProject(app: App, nextId = "r2") {
  await expect(app.card("r1")).toContainText(EFFECT);
  await app.card("r1").getByRole("button", { name: "Check assumptions" }).click();
  await expect(app.card(nextId)).toContainText("1,728 of 1,728 rows");
}

test("a project and its conversation survive a reload", async ({ app, page, model }) => {
  model.script = [{ text: "First answer." }, { text: "Second answer." }];
  await fitAndSave(app);
  await app.connect(model.origin);
  await app.ask("First question?");
  await expect(page.locator(".answer")).toHaveText("First answer.");
  await app.saved();
  await page.reload();
  await expect(page.locator(".answer")).toHaveText("First answer.");
  await expectWorkingProject(app);
  await app.ask("Second question?");
  await expect(page.locator(".answer").last()).toHaveText("Second answer.");
  expect(JSON.stringify(model.requests[1].messages)).toMatch(/First question.*First answer.*Second question/);
});

test("a reload in the middle of a fit loses nothing", async ({ app, page }) => {
  await fitAndSave(app);
  // The WebAssembly reads the clock as each request starts, so this holds the next fit open.
  await page.workers()[0].evaluate(() => {
    Date.now = () => {
      for (;;);
    };
  });
  await app.fitExample();
  await expect(page.getByRole("progressbar")).toBeVisible();
  await page.reload();
  await expectWorkingProject(app);
});

test("a second tab overwrites nothing", async ({ app, page, context }) => {
  await fitAndSave(app);
  const second = new App(await context.newPage(), app.served);
  await second.page.goto(page.url());
  await expectWorkingProject(second);
  await second.saved();

  await app.openTool("Describe the table");
  await app.run();
  await expect(page.getByText("saved as a copy")).toBeVisible();
  await app.saved();
  for (const tab of [app, second]) await tab.page.reload();
  await expect(app.card("r2")).toContainText("Describe the table");
  await expect(second.card("r2")).toContainText("Check assumptions");
});

test("an exported project opens whole, and replays to the same numbers", async ({ app, page }) => {
  await fitAndSave(app);
  const file = await app.exportProject("Project file");
  await app.button("New project").click();
  await expect(app.card("r1")).toHaveCount(0);
  await app.pick("assay.yates", readFileSync(file));
  await expectWorkingProject(app);
  await page.getByRole("button", { name: /^Project:/ }).click();
  await expect(page.getByRole("list", { name: "Saved projects" }).getByRole("listitem")).toHaveCount(2);

  const replay = JSON.parse(
    execFileSync(inProject("target/debug/yates"), ["replay", file], { encoding: "utf8" }),
  );
  expect(replay).toMatchObject({ same: true, steps: [{ id: "d1" }, { id: "r1" }] });
});

test("a project of format 2 opens with its checked answer, plate and run sheet", async ({ app, page }) => {
  await app.pick("sample.yates", readFileSync(inProject("tests/projects/format-2.yates")));
  await expect(page.locator(".answer").getByRole("link", { name: "3.34" })).toBeVisible();
  await expect(page.locator(".plate svg")).toBeVisible();
  await expect(page.locator(".card").filter({ hasText: "Box-Behnken" }).first()).toBeVisible();
});

test("a project of format 1 opens, and can be worked on", async ({ app, page }) => {
  await app.pick("sample.yates", readFileSync(inProject("tests/projects/format-1.yates")));
  await expect(page.locator(".draft")).toContainText("B is 3.34 above A");
  await expect(app.card("r2").locator("figure svg").first()).toBeVisible();
  await app.card("r2").getByRole("button", { name: "Check assumptions" }).click();
  await expect(app.card("r4")).toContainText("Check assumptions");
});

test("a project whose data was altered is refused, and the open one is kept", async ({ app, page }) => {
  await fitAndSave(app);
  const bytes = readFileSync(await app.exportProject("Project file"));
  await app.button("Close").click();
  bytes[bytes.length - 3] ^= 1;
  await app.pick("assay.yates", bytes);
  await expect(page.getByRole("alert")).toContainText("does not match its checksum");
  await expectWorkingProject(app);
});

test("the report stands alone, with the data's checksum and the methods", async ({ app, context }) => {
  await fitAndSave(app);
  const report = await context.newPage();
  const requests: string[] = [];
  report.on("request", (request) => requests.push(request.url()));
  await report.setContent(readFileSync(await app.exportProject("Report"), "utf8"));
  const checksum = createHash("sha256")
    .update(readFileSync(inProject("data/doe_experiment.csv")))
    .digest("hex");
  for (const text of [EFFECT, checksum, /fitted by REML \[1\]/, "Journal of Statistical Software"]) {
    await expect(report.locator("main")).toContainText(text);
  }
  await expect(report.locator("figure svg")).toBeVisible();
  expect(requests).toEqual([]);
});

test("a full store is said plainly, and the work can still be exported", async ({ app, page }) => {
  await page.evaluate(() => {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await app.openExample();
  await expect(page.getByRole("alert")).toContainText("not being saved");
  const download = page.waitForEvent("download");
  await app.button("Export the project").click();
  expect(readFileSync(await (await download).path(), "utf8")).toContain("B01,A,0.0,Op1,1,20.708");
});

test("the page works in a browser that refuses it any storage", async ({ app, page }) => {
  await page.addInitScript(() => {
    const refuse = () => {
      throw new DOMException("denied", "SecurityError");
    };
    for (const name of ["localStorage", "sessionStorage"])
      Object.defineProperty(window, name, { get: refuse });
    IDBFactory.prototype.open = refuse;
  });
  await page.reload();
  await app.openExample();
  await app.fitExample();
  await expect(app.card("r1")).toContainText(EFFECT);
  await expect(page.getByRole("alert")).toContainText("not being saved");
});
