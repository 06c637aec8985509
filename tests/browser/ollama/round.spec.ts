import { expect } from "@playwright/test";
import { test } from "../support/fixtures.ts";

const ollama = `http://${process.env.OLLAMA_HOST}`;
const patiently = { timeout: 400_000 };

// A model this small cannot pick a tool, so its first reply is held to the shape of one call.
// This checks the wire format and CORS against the real server, not the model's judgement.
const oneOf = (value: string) => ({ type: "string", enum: [value] });
const format = {
  type: "object",
  required: ["name", "arguments"],
  properties: {
    name: oneOf("anova_effect"),
    arguments: {
      type: "object",
      required: ["response", "factor"],
      properties: { response: oneOf("assay_signal"), factor: oneOf("formulation") },
    },
  },
};

test("a real Ollama calls a tool and replies to its result", async ({ app, page }) => {
  await page.route(
    `${ollama}/api/chat`,
    (route) => route.continue({ postData: { ...route.request().postDataJSON(), format } }),
    { times: 1 },
  );
  const followUp = page.waitForResponse(
    (response) => response.request().postData()?.includes('"role":"tool"') ?? false,
    patiently,
  );
  await app.openExample();
  await app.connect(ollama, { model: "smol:latest" });
  await app.ask("Does the formulation change the assay signal?");

  await expect(app.card("r1").or(page.getByRole("alert")).first()).toBeVisible(patiently);
  await expect(app.card("r1")).toContainText("24.78");
  expect((await followUp).status()).toBe(200);
  await expect(page.locator(".entry:has(#r1) ~ .entry .answer").first()).toContainText(/\w/, patiently);
});
