import { expect, type Page } from "@playwright/test";
import { type App, test } from "../support/fixtures.ts";
import type { ChatRequest } from "../support/model.ts";

const OLLAMA = `http://${process.env.OLLAMA_HOST}`;
const LLAMA = `http://127.0.0.1:${process.env.LLAMA_ARG_PORT}`;
const TOOL = "describe_dataset";
const QUESTION = "Describe the dataset.";
const patiently = { timeout: 400_000 };

// A model this small cannot pick a tool, so its first request is changed on the way to steer it to one.
// This checks the wire format and CORS against the real servers, not the model's judgement.
async function steer(page: Page, url: string, change: (request: ChatRequest) => object) {
  await page.route(url, (route) => route.continue({ postData: change(route.request().postDataJSON()) }), {
    times: 1,
  });
}

/** The second request, which holds the tool's result, goes exactly as the page wrote it. */
async function completeRound(app: App, page: Page) {
  const followUp = page.waitForResponse(
    (response) => /"role":"tool".*1,?728/.test(response.request().postData() ?? ""),
    patiently,
  );
  await app.ask(QUESTION);
  await expect(app.card("r1").or(page.getByRole("alert")).first()).toBeVisible(patiently);
  await expect(app.card("r1")).toContainText("assay_signal");
  expect((await followUp).status()).toBe(200);
  await expect(page.locator(".entry:has(#r1) ~ .entry .answer").first()).toContainText(/\w/, patiently);
  await expect(app.button("Send")).toBeEnabled(patiently);
  // Such a model may ramble until its limit. Any other failure is the connection's.
  await expect(page.getByRole("alert").filter({ hasNotText: "ran out of room" })).toHaveCount(0);
  await expect(page.locator(".tokens")).toContainText(/[\d,]{3,} in/);
}

test("Ollama calls a tool and replies to its result", async ({ app, page }) => {
  const oneOf = (value: string) => ({ type: "string", enum: [value] });
  const object = (properties: object) => ({ type: "object", properties, required: Object.keys(properties) });
  const format = object({ name: oneOf(TOOL), arguments: object({ data_id: oneOf("d1") }) });
  await app.openExample();
  await app.connect(OLLAMA, { model: "smol:latest" });
  await steer(page, `${OLLAMA}/api/chat`, (request) => ({ ...request, format }));
  await completeRound(app, page);
});

test("llama-server calls a tool and replies to its result", async ({ app, page }) => {
  const call = { id: "a", type: "function", function: { name: TOOL, arguments: '{"data_id":"d1"}' } };
  const example = [
    { role: "user", content: QUESTION },
    { role: "assistant", content: "", tool_calls: [call] },
  ];
  await app.openExample();
  await app.connect(LLAMA, { provider: "llama.cpp", model: "smol" });
  await steer(page, `${LLAMA}/v1/chat/completions`, (request) => ({
    ...request,
    messages: [...request.messages, example[1], ...example, ...example, example[0]],
  }));
  await completeRound(app, page);
});

test("the connection test reads Ollama's refusals", async ({ app }) => {
  await app.openSettings(OLLAMA);
  for (const [model, cause] of [
    ["nope", "no such model"],
    ["wordy", "does not support tools"],
  ]) {
    await app.dialog.getByLabel("Model", { exact: true }).fill(model);
    await app.button("Test connection").click();
    await expect(app.dialog.locator(".warning")).toContainText(cause);
  }
});

for (const provider of ["Ollama", "OpenAI-compatible"]) {
  test(`Ollama's full context is reported when it is reached as ${provider}`, async ({ app, page }) => {
    await app.connect(OLLAMA, { provider, model: "smol:latest" });
    await app.ask("one two three four five ".repeat(2000));
    await expect(page.getByRole("alert")).toContainText("no longer fits", patiently);
  });
}
