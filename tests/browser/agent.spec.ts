import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { inProject, test } from "./support/fixtures.ts";
import type { ChatRequest } from "./support/model.ts";
import { check } from "./support/screens.ts";

const ANALYSIS = { response: "assay_signal", factors: ["formulation"] };
const lastMessage = (request: ChatRequest) => request.messages.at(-1)?.content ?? "";
const toolNames = (request: ChatRequest) => request.tools.map((tool) => tool.function.name);

test("numbers link to their cells, and a wrong one goes back once and is then marked", async ({
  app,
  page,
  model,
}) => {
  const text = (gain: string) =>
    `**Yes.** B is 3.34 higher than A (95% CI 3.13 to 3.54), a gain of ${gain}.\n\n{{r1 figure}}\n\n` +
    "C is the weakest:\n\n{{r1 Means by formulation}}\n\nBatches make up 61% of the noise.";
  model.script = [{ calls: [["analyze", ANALYSIS]] }, { text: text("17%") }, { text: text("16%") }];
  await app.openExample();
  await app.connect(model.origin);
  await app.ask("Does B matter?");

  const answer = page.locator(".answer");
  await expect(answer.locator("mark")).toHaveText("16% [not computed]");
  expect(lastMessage(model.requests[2])).toMatch(/match no result.*a gain of \[17%\]/);
  await expect(page.getByRole("log")).not.toContainText("17%");
  await expect(answer.locator("figure svg")).toBeVisible();
  await expect(answer.getByRole("cell", { name: "24.8" })).toBeVisible();
  await expect(app.card("r1").locator("figure").first()).toBeHidden();
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    await check(page, `answer-${colorScheme}`);
  }

  await answer.getByRole("link", { name: "3.54" }).click();
  await expect(app.card("r1").locator("td.pointed")).toHaveText("3.13 to 3.54");
  await expect(app.card("r1").locator("td.pointed")).toBeInViewport();
  await check(page, "cell");

  await app.saved();
  await page.reload();
  await expect(answer.locator("mark")).toHaveText("16% [not computed]");
  await page.setViewportSize({ width: 390, height: 844 });
  await answer.scrollIntoViewIfNeeded();
  await check(page, "answer-narrow");
  await page.setViewportSize({ width: 1280, height: 720 });
  const report = readFileSync(await app.exportProject("Report"), "utf8");
  expect(report).toMatch(/<a href="#r1"[^>]*>3\.34<\/a>.*16% <small>\[not computed\].*<svg/s);
});

test("a serious warning is shown though the model keeps quiet about it", async ({ app, page, model }) => {
  const naive = { response: "assay_signal", factor: "formulation" };
  model.script = [{ calls: [["anova_effect", naive]] }, { text: "B wins, and there is nothing to add." }];
  await app.openExample();
  await app.connect(model.origin);
  await app.ask("Does B matter?");
  await expect(page.locator(".answer .warning")).toContainText(/r1: .*batch/);
});

test("the consultant plans, finds a tool that it was not shown, and hands over to the analyst", async ({
  app,
  page,
  model,
}) => {
  const plan = JSON.parse(readFileSync(inProject("data/example_plan.json"), "utf8"));
  const power = JSON.stringify({ test: "correlation", effect_size: 0.5, power: 0.8 });
  model.script = [
    { calls: [["define_experiment", plan]] },
    { calls: [["search_tools", { query: "sample size" }]] },
    { calls: [["describe_tool", { name: "power_analysis" }]] },
    { calls: [["run_tool", { name: "power_analysis", arguments: power }]] },
    { text: "These are the units:\n\n{{r1 figure}}\n\nThe correlation needs 29 of them." },
    { text: "Now I analyse." },
    { text: "Now I plan." },
  ];
  await expect(page.getByLabel("Role")).toHaveCount(0);
  await app.connect(model.origin);
  await expect(page.getByLabel("Role")).toHaveValue("Design consultant");
  await app.ask("Help me plan.");
  await expect(page.locator(".answer").getByRole("link", { name: "29" })).toHaveAttribute("href", "#r2");
  await expect(page.locator(".card.result")).toHaveCount(2);
  expect(lastMessage(model.requests[3])).toContain("effect_size (number)");
  expect(toolNames(model.requests[4])).toEqual(toolNames(model.requests[0]));
  await check(page, "consultant");

  await app.pick("pilot.csv", "arm,y\na,1\na,2\na,3\nb,4\nb,5\nb,7\n");
  await expect(page.getByLabel("Role")).toHaveValue("Analyst");
  await app.ask("And this?");
  await expect(page.locator(".answer").last()).toHaveText("Now I analyse.");
  expect(toolNames(model.requests[5])).toContain("analyze");
  await page.getByLabel("Role").selectOption("Design consultant");
  await app.ask("Back to the plan.");
  await expect(page.locator(".answer").last()).toHaveText("Now I plan.");
  expect(toolNames(model.requests[6])).toContain("define_experiment");
});

test("rows go only while they are allowed", async ({ app, page, model }) => {
  const rows = { calls: [["get_result", { result_id: "d1" }]] as [string, object][] };
  model.script = [rows, { text: "The first is 20.708." }, rows, { text: "I cannot see them." }];
  await app.openExample();
  await app.connect(model.origin, { rows: true });
  await expect(page.locator(".hint")).toContainText("summaries and rows go to");
  await app.ask("What is the first reading?");
  await expect(page.locator(".answer").getByRole("link", { name: "20.708" })).toBeVisible();

  await app.saved();
  await page.reload();
  await app.ask("And the second?");
  await expect(page.getByRole("alert")).toContainText("may hold rows");
  expect(model.requests).toHaveLength(2);
  await page.getByRole("alert").getByRole("button", { name: "New conversation" }).click();
  await app.ask("And the second?");
  await expect(page.locator(".answer").last()).toHaveText("I cannot see them.");
  expect(JSON.stringify(model.requests.slice(2))).not.toContain("20.708");
});
