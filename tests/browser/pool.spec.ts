import { expect } from "@playwright/test";
import { type App, test } from "./support/fixtures.ts";

/** Enough to be worth sharing on a fast computer. A debug build needs fewer. */
const TRIALS = Number(process.env.TRIALS ?? 20_000);

const useCores = (app: App, cores: number) =>
  app.page.evaluate(
    (value) => Object.defineProperty(navigator, "hardwareConcurrency", { value, configurable: true }),
    cores,
  );

async function simulate(app: App, trials: number) {
  await app.card("r1").getByRole("button", { name: "Simulate its power" }).click();
  await app.dialog.getByText("More options").last().click();
  await app.dialog.getByLabel("Trials").fill(String(trials));
  await app.dialog.getByRole("checkbox", { name: "Compare sizes" }).uncheck();
  await app.run();
}

test("a long simulation shows progress on several workers, and Cancel ends them all", async ({
  app,
  page,
}) => {
  test.slow();
  await app.button("Open the example plan").click();
  await useCores(app, 3);
  await simulate(app, 1_000_000);
  await expect.poll(() => page.workers().length, { timeout: 30_000 }).toBe(3);
  await expect(page.getByRole("status").filter({ hasText: "Simulating the experiment" })).toBeVisible();
  const done = () => page.getByRole("progressbar").evaluate((bar: HTMLProgressElement) => bar.value);
  const before = await done();
  await expect.poll(done, { timeout: 30_000 }).toBeGreaterThan(before);
  await app.button("Cancel").click();
  await expect.poll(() => page.workers().length).toBe(0);
  await expect(app.card("r2")).toHaveCount(0);
});

test("any number of workers gives the same answer, and a short job starts none", async ({ app, page }) => {
  test.slow();
  await app.button("Open the example plan").click();
  await expect(app.card("r1")).toContainText("27 observations");
  let started = 0;
  page.on("worker", () => started++);
  const answer = async (id: string, cores: number, trials: number) => {
    await useCores(app, cores);
    await simulate(app, trials);
    const counts = app.card(id).getByText(/had a variance of zero/);
    await expect(counts).toBeVisible({ timeout: 150_000 });
    return [await app.card(id).locator(".summary").innerText(), await counts.innerText()];
  };
  await answer("r2", 3, 20);
  const alone = await answer("r3", 1, TRIALS);
  expect(started).toBe(0);
  expect(await answer("r4", 3, TRIALS)).toEqual(alone);
  expect(started).toBe(2);
  await expect.poll(() => page.workers().length).toBe(1);
});
