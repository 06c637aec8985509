import { expect } from "@playwright/test";
import { EFFECT, test } from "./support/fixtures.ts";
import type { ChatRequest } from "./support/model.ts";

const QUESTION = "Does formulation B actually matter, once we account for batch-to-batch variation?";
const FIT = { response: "assay_signal", fixed_effects: ["formulation", "dose"], group: "batch" };

const lastResult = (request: ChatRequest) => JSON.parse(request.messages.at(-1)?.content ?? "");

for (const provider of ["Ollama", "OpenAI-compatible"]) {
  test(`the main job, by chat with an ${provider} endpoint`, async ({ app, page, model }) => {
    model.script = [
      { calls: [["describe_dataset", {}]] },
      { text: "Readings repeat within batches.", calls: [["fit_mixed_model", FIT]] },
      (request) => {
        const { summary, facts } = lastResult(request);
        return { text: `**Yes.** ${summary} ${facts.join(" ")}` };
      },
    ];
    await app.openExample();
    await app.connect(model.origin, { provider });
    await app.ask(QUESTION);

    const answer = page.locator(".answer").last();
    await expect(answer).toContainText(EFFECT);
    await expect(answer).toContainText(/3\.60 .* 2\.26/);
    await expect(answer.locator("strong")).toHaveText("Yes.");
    await expect(app.card("r2").locator("figure svg")).toBeVisible();
    await expect(app.card("r1").locator("table").first()).toBeHidden();

    const [first, second] = model.requests;
    expect(first.tools.map((tool) => tool.function.name)).toContain("fit_mixed_model");
    expect(first.messages[1].content).toMatch(/assay_signal.*Does formulation B/s);
    expect(lastResult(second).summary).toMatch(/repeat within batch/);
    // The first reading, which the page shows and the model must not get.
    await expect(app.card("d1")).toContainText("20.708");
    expect(JSON.stringify(model.requests)).not.toContain("20.708");
  });
}

test("a model's mistake goes back to it, and its call can be edited", async ({ app, page, model }) => {
  model.script = [
    { calls: [["fit_mixed_model", { ...FIT, fixed_effects: "formulation_id" }]] },
    (request) => ({ calls: [["fit_mixed_model", lastResult(request).remediation.suggested_call.arguments]] }),
    { text: "Done." },
  ];
  await app.openExample();
  await app.connect(model.origin);
  await app.ask(QUESTION);
  await expect(page.getByRole("alert")).toContainText("formulation_id");

  await app.card("r1").getByRole("button", { name: "Edit" }).click();
  await expect(app.dialog.getByRole("checkbox", { name: "formulation" })).toBeChecked();
  await app.tick("dose");
  await app.run();
  await expect(app.card("r2")).toContainText(EFFECT);
});

test("a model's markup is shown as text", async ({ app, page, model }) => {
  model.script = [{ text: `<img src=x onerror=alert()> ![plot](${model.origin}/x.png) [go](javascript:x)` }];
  await app.connect(model.origin);
  await app.ask("Hello");
  await expect(page.locator(".answer")).toContainText(/<img src=x onerror=alert\(\)>.*javascript:x/);
  await expect(page.locator(".answer :is(img, a)")).toHaveCount(0);
});

test("Cancel hangs up on the model, and the conversation goes on", async ({ app, page, model }) => {
  model.script = [{ text: "Let me think", hangs: true }, { text: "Back again." }];
  await app.connect(model.origin);
  await app.ask("First");
  await expect(page.locator(".draft")).toContainText(/Let me think\s*Its numbers have not been checked/);
  await app.button("Cancel").click();
  await expect.poll(() => model.openReplies).toBe(0);

  await app.ask("Second");
  await expect(page.locator(".answer").last()).toHaveText("Back again.");
  expect(model.requests[1].messages.at(-1)?.content).toBe("First\n\nSecond");
});
