import { expect } from "@playwright/test";
import { type App, EFFECT, test } from "./support/fixtures.ts";

// The WebAssembly reads the clock as each request starts, so a clock that misbehaves is a way to
// hang or trap it from inside.
const faults = {
  hang: () => {
    Date.now = () => {
      for (;;);
    };
  },
  trap: () => {
    Date.now = () => {
      throw new WebAssembly.RuntimeError("unreachable");
    };
  },
};

async function fitThenBreak(app: App, fault: () => void) {
  await app.openExample();
  await app.fitExample();
  await expect(app.card("r1")).toContainText(EFFECT);
  await app.page.workers()[0].evaluate(fault);
  await app.button("Check assumptions").last().click();
}

/** The new worker has neither the table nor the model until the page replays them. */
async function expectModelRebuilt(app: App) {
  await expect.poll(() => app.page.workers().length).toBe(0);
  await app.button("Check assumptions").last().click();
  await expect(app.card("r2")).toContainText("Check assumptions");
}

test("Cancel ends a stuck worker, and a model fitted earlier can still be read", async ({ app }) => {
  await fitThenBreak(app, faults.hang);
  await expect(app.page.getByRole("progressbar")).toBeVisible();
  await app.button("Cancel").click();
  await expectModelRebuilt(app);
});

test("a worker that crashes is reported and replaced", async ({ app, page }) => {
  await fitThenBreak(app, faults.trap);
  await expect(page.getByRole("alert")).toContainText(/stopped unexpectedly.*unreachable/);
  await expectModelRebuilt(app);
});

test("text that needs Unicode's tables is handed to the full build", async ({ app }) => {
  const fetchedFull = () => [...app.served].some((file) => file.startsWith("/full/"));
  await app.pick("plain.csv", "\ufeffsite,dose_µM\nOrléans,1\nOrléans,2\nLyon,3\nLyon,4\n");
  await expect(app.card("d1")).toContainText("2 levels");
  expect(fetchedFull()).toBe(false);
  await app.pick("accents.csv", "site,dose\nOrléans,1\nOrle\u0301ans,2\nLyon,3\nLyon,4\n");
  await expect(app.card("d2")).toContainText("2 levels");
  expect(fetchedFull()).toBe(true);
  await app.pick("wide.csv", Buffer.from("\ufeffsite,dose\n東京,1\n大阪,2\n", "utf16le"));
  await expect(app.card("d3").getByRole("cell").first()).toHaveText("東京");
});
