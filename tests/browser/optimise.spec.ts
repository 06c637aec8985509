import { expect, type Locator } from "@playwright/test";
import { type App, test } from "./support/fixtures.ts";
import { box, giveFactors, newRuns, paste, type Run, sheetOf } from "./support/runs.ts";
import { check } from "./support/screens.ts";

const FACTORS: Record<string, number[]> = {
  temp: [20, 40],
  stirring: [100, 400],
  pH: [6, 8],
  salt: [0, 200],
  glucose: [2, 10],
  antifoam: [0.1, 0.5],
  volume: [20, 50],
};
/** Only these matter. The yield is a bell, which no polynomial fits exactly. */
const OPTIMUM: Run = { temp: 34, pH: 6.55, glucose: 7.6 };
const PEAK = 90;
const NOISE_SD = 1;

/** In halves of the factor's range. */
const offBy = (run: Run, name: string) =>
  (2 * (run[name] - OPTIMUM[name])) / (FACTORS[name][1] - FACTORS[name][0]);

const trueYield = (run: Run) =>
  PEAK * Math.exp(-Object.keys(OPTIMUM).reduce((sum, name) => sum + offBy(run, name) ** 2, 0) / 5);

/** Measures runs with normal noise: Park and Miller's generator, and Box and Muller's transform. */
function bench(seed: number) {
  let state = seed;
  const uniform = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  return (run: Run) => (trueYield(run) + NOISE_SD * normal()).toFixed(1);
}

const inCard = (app: App, id: string, name: string) =>
  app.card(id).getByRole("button", { name, exact: true });

async function checkPart(part: Locator, screen: string) {
  await part.evaluate((it) => it.scrollIntoView());
  await check(part.page(), screen, `#${await part.evaluate((it) => it.closest(".card")?.id)}`);
}

for (const [colorScheme, width, seed] of [
  ["light", 1280, 20240],
  ["dark", 390, 77001],
] as const) {
  test.describe(`${colorScheme}, ${width} px`, () => {
    test.use({ colorScheme, viewport: { width, height: 860 } });

    test("seven factors are screened, and three optimised over two waves", async ({ app, page }) => {
      test.slow();
      const measure = bench(seed);
      const typeResults = async (id: string) => {
        const runs = await newRuns(sheetOf(app, id));
        await box(sheetOf(app, id), runs[0].run).focus();
        for (const run of runs) await page.keyboard.type(`${measure(run)}\n`);
        await expect(sheetOf(app, id)).toContainText(new RegExp(`${runs.length} of ${runs.length} `));
      };

      await app.button("Choose my runs").click();
      await app.choose({ Goal: "screening" });
      await giveFactors(app, FACTORS);
      await app.dialog.getByLabel("Budget").fill("20");
      await app.dialog.getByLabel("Responses").fill("yield");
      await check(page, "recommend form", "dialog");
      await app.run();
      const screen = await newRuns(sheetOf(app, "r1"));
      expect(screen.length).toBeLessThanOrEqual(20);
      await check(page, "recommend");
      const keyed = screen.map((run) => [run.run, measure(run)]).reverse();
      await paste(box(sheetOf(app, "r1"), 1), [["run", "yield"], ...keyed]);
      await checkPart(sheetOf(app, "r1"), "run sheet");

      await inCard(app, "r1", "Evaluate it").click();
      await checkPart(app.card("r2").locator("figure").first(), "evaluate");

      await inCard(app, "r1", "Analyse the results").click();
      await check(page, "analysis form", "dialog");
      await app.run();
      await checkPart(app.card("r3"), "screening");
      await inCard(app, "r3", "Map the factors that matter").click();
      const names = app.dialog.getByLabel("Name", { exact: true });
      await expect(names).toHaveCount(3);
      for (const [at, name] of Object.keys(OPTIMUM).entries()) await expect(names.nth(at)).toHaveValue(name);
      await app.dialog.getByLabel("Budget").fill("20");
      await app.run();

      await typeResults("r4");
      await inCard(app, "r4", "Propose the next runs").click();
      await check(page, "proposal form", "dialog");
      await app.run();
      await checkPart(app.card("r5"), "proposal");
      await typeResults("r5");
      await checkPart(sheetOf(app, "r5"), "second wave");

      await app.saved();
      await page.reload();
      await inCard(app, "r5", "Propose the next runs").click();
      await expect(app.card("r6")).toContainText("Progress");
      await checkPart(app.card("r6"), "decision");

      await inCard(app, "r5", "Analyse the results").click();
      const profiler = app.card("r7").locator(".profiler");
      await checkPart(profiler, "profiler");
      const best: Run = {};
      for (const name of Object.keys(OPTIMUM)) {
        best[name] = Number(await profiler.getByLabel(`${name}, as a number`).inputValue());
        expect(Math.abs(offBy(best, name)), name).toBeLessThan(0.2);
      }
      // The middle of the ranges gives 81.1.
      expect(trueYield(best)).toBeGreaterThan(PEAK - NOISE_SD);
    });
  });
}

test("the example is marked as simulated throughout, and its profiler follows the keyboard", async ({
  app,
  page,
}) => {
  await app.button("Open the example process").click();
  await expect(sheetOf(app, "r1")).toContainText("15 of 15 runs");
  await expect(sheetOf(app, "r1")).toContainText("They are not measurements");
  await app.button("Analyse the results").click();
  await app.run();
  await expect(app.card("r2").locator(".summary")).toContainText("Simulated data, not a finding");

  const profiler = app.card("r2").locator(".profiler");
  const prediction = profiler.getByRole("status");
  const atBest = await prediction.textContent();
  await profiler.getByRole("slider", { name: "hours" }).press("Home");
  await expect(profiler.getByLabel("hours, as a number")).toHaveValue("4");
  await page.keyboard.press("ArrowRight");
  await expect(profiler.locator("svg")).toContainText("= 4.16");
  for (const [name, middle] of Object.entries({ temperature_C: "28", inducer_mM: "0,5", hours: "12" })) {
    await profiler.getByLabel(`${name}, as a number`).fill(middle);
    await page.keyboard.press("Enter");
  }
  // A Box-Behnken design's quadratic passes through the mean of its centre runs.
  const centre = (await newRuns(sheetOf(app, "r1"))).filter(
    (run) => run.temperature_C === 28 && run.hours === 12,
  );
  const results = await Promise.all(
    centre.map(({ run }) => box(sheetOf(app, "r1"), run, "protein_mg_per_L").inputValue()),
  );
  const mean = results.reduce((sum, result) => sum + Number(result), 0) / centre.length;
  await expect(prediction).toContainText(new RegExp(`: ${mean.toFixed(1)} \\([\\d.]+ to [\\d.]+\\)`));
  await app.button("Back to the best settings").click();
  await expect(prediction).toHaveText(atBest ?? "");

  await inCard(app, "r2", "Propose the next runs").click();
  await expect(app.card("r3").locator(".summary")).toContainText("Simulated data, not a finding");
});
