import { readFile } from "node:fs/promises";
import { expect, type Page } from "@playwright/test";
import { App, test } from "./support/fixtures.ts";
import { ScriptedModel, type Turn } from "./support/model.ts";
import { check, onEachScreen, showSidebar } from "./support/screens.ts";
import { serving } from "./support/server.ts";

const KEY = "sk-secret-canary";
const PROFILE: Turn = { calls: [["describe_dataset", {}]], usage: [9000, 20] };
const MEAN: Turn = { calls: [["mean", { column: "height" }]] };

const answer = (page: Page) => page.locator(".answer").last();
const stored = (page: Page) => page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));
const reopenSettings = (app: App) => app.button("Model: scripted").click();

async function testConnection(app: App, model = "scripted") {
  await app.dialog.getByLabel("Model", { exact: true }).fill(model);
  await app.button("Test connection").click();
  return app.dialog.locator(".outcome").last();
}

for (const provider of ["Ollama", "llama.cpp", "OpenAI", "Anthropic"]) {
  test(`a tool round in the format of ${provider}, with its tokens counted`, async ({ app, page, model }) => {
    model.script = [PROFILE, { text: "Readings repeat.", usage: [12_000, 5] }];
    await app.openExample();
    await app.connect(model.origin, { provider });
    await app.ask("What is in it?");
    await expect(answer(page)).toHaveText("Readings repeat.");
    await expect(page.locator(".tokens")).toContainText("21,000 in, 25 out");
    expect(model.bodies[1]).toContain("repeat within batch");
    expect(model.bodies[1].includes('"signed"')).toBe(["OpenAI", "Anthropic"].includes(provider));

    await app.button("New conversation").click();
    await expect(page.locator(".tokens")).toHaveCount(0);
  });
}

test.describe("when a request fails", () => {
  test("a refusal says why, and can be tried again", async ({ app, page, model }) => {
    model.script = [{ status: 401 }, { text: "Here now." }];
    await app.connect(model.origin);
    await app.ask("Hello");
    await expect(page.getByRole("alert")).toContainText(/scripted failure.*Check the key/);
    await app.button("Try again").click();
    await expect(answer(page)).toHaveText("Here now.");
  });

  test("a busy server is waited for, until Cancel", async ({ app, page, model }) => {
    const limited = { status: 429, headers: { "Retry-After": "60" } };
    model.script = [{ status: 503 }, { text: "Here now." }, limited, { text: "Never asked for." }];
    await page.clock.install();
    await app.connect(model.origin);
    await app.ask("Hello");
    await expect(answer(page)).toHaveText("Here now.");

    await app.ask("Again");
    await expect(page.locator(".activity")).toContainText("busy (429). Trying again in 60 s");
    await app.button("Cancel").click();
    await page.clock.runFor(70_000);
    await app.button("What was sent").click();
    await expect(app.dialog.getByRole("option", { name: /bytes/ })).toHaveCount(3);
  });

  for (const [what, turn, cause] of [
    ["a broken stream", { text: "Half an", breaks: true }, "ended early"],
    ["a prompt cut short in silence", { text: "Paris.", usage: [31, 3] }, "read 31 tokens"],
  ] as [string, Turn, string][]) {
    test(`${what} is reported, and the conversation is kept`, async ({ app, page, model }) => {
      model.script = [PROFILE, turn, { text: "Whole." }];
      await app.openExample();
      await app.connect(model.origin, { provider: "OpenAI-compatible" });
      await app.ask("What is in it?");
      await expect(page.getByRole("alert")).toContainText(cause);
      await app.button("Try again").click();
      await expect(answer(page)).toHaveText("Whole.");
      expect(model.bodies[2]).toBe(model.bodies[1]);
    });
  }
});

test.describe("the connection test", () => {
  test("passes a model that calls a tool, and sends it no data", async ({ app, model }) => {
    model.script = [MEAN];
    await app.openExample();
    await app.openSettings(model.origin);
    const outcome = await testConnection(app);
    await expect(outcome).toHaveText(/^It works/);
    expect(model.bodies.join()).not.toContain("assay_signal");
    await app.dialog.getByLabel("Model", { exact: true }).fill("another");
    await expect(outcome).toBeEmpty();
  });

  test("finds a stopped server", async ({ app }) => {
    await serving(
      () => {},
      (origin) => app.openSettings(origin),
    );
    await expect(await testConnection(app)).toContainText(/Nothing answered.*Start the server/);
  });

  test("finds CORS at fault, and names the origin to allow", async ({ app, page, model }) => {
    model.allowsPages = false;
    await app.openSettings(model.origin);
    const outcome = await testConnection(app);
    await expect(outcome).toContainText(/server is running.*OLLAMA_ORIGINS/);
    await expect(outcome).toContainText(new URL(page.url()).origin);
  });

  test("finds a bad key, and does not quote it", async ({ app, model }) => {
    model.key = "another";
    await app.openSettings(model.origin, { provider: "OpenAI", key: KEY });
    await expect(await testConnection(app)).toContainText(
      /not accept the key: Bearer \[key\].*Check the key/,
    );
  });

  test("finds an unknown model", async ({ app, model }) => {
    model.script = [{ status: 404, error: "model 'nope' not found" }];
    await app.openSettings(model.origin);
    await expect(await testConnection(app, "nope")).toContainText(/no such model.*ollama pull/);
  });

  test("finds a model without tools, whether it is refused them or ignores them", async ({ app, model }) => {
    model.script = [{ status: 400, error: "scripted does not support tools" }, { text: "170 cm." }];
    await app.openSettings(model.origin);
    await expect(await testConnection(app)).toContainText(/does not support tools.*Choose a model/);
    await expect(await testConnection(app)).toContainText(/it did not.*Choose a model/);
  });

  test("hangs up when the dialog closes", async ({ app, model }) => {
    model.script = [{ text: "Hm", hangs: true }];
    await app.openSettings(model.origin);
    await testConnection(app);
    await expect.poll(() => model.openReplies).toBe(1);
    await app.button("Close").click();
    await expect.poll(() => model.openReplies).toBe(0);
  });

  test("finds a denied permission", async ({ app, page, model, playwright, launchOptions }) => {
    // Only a public page needs the permission, so this browser is told that the site's port is public.
    const site = new URL(page.url());
    const args = [...(launchOptions.args ?? []), `--ip-address-space-overrides=${site.host}=public`];
    const browser = await playwright.chromium.launch({ ...launchOptions, args });
    try {
      const context = await browser.newContext({ serviceWorkers: "block" });
      const visitor = new App(await context.newPage(), app.served);
      await visitor.page.goto(site.href);
      await visitor.openSettings(model.origin);
      await expect(await testConnection(visitor)).toContainText(/browser does not let.*address bar/);

      model.script = [MEAN];
      await context.grantPermissions(["local-network-access"]);
      await expect(await testConnection(visitor)).toContainText("It works");
    } finally {
      await browser.close();
    }
  });
});

test.describe("a key", () => {
  test("is gone after a reload, though the settings stay", async ({ app, page, model }) => {
    model.script = [{ text: "One." }, { text: "Two." }];
    await app.connect(model.origin, { key: KEY });
    await app.ask("Hello");
    await expect(answer(page)).toHaveText("One.");
    expect(await stored(page)).not.toContain(KEY);

    await app.saved();
    await page.reload();
    await app.ask("Hello");
    await expect(answer(page)).toHaveText("Two.");
    expect(model.authorizations).toEqual([`Bearer ${KEY}`, undefined]);
  });

  test("is kept on request, for its own host, until it is forgotten", async ({ app, page, model }) => {
    model.script = [{ text: "One." }];
    await app.connect(model.origin, { key: KEY });
    await reopenSettings(app);
    await app.tick("Keep on this computer");
    await app.button("Save").click();
    await page.reload();
    await app.ask("Hello");
    await expect(answer(page)).toHaveText("One.");
    expect(model.authorizations).toEqual([`Bearer ${KEY}`]);

    const setAddress = (address: string) =>
      page.evaluate((address) => {
        localStorage["yates.endpoint"] = JSON.stringify({
          ...JSON.parse(localStorage["yates.endpoint"]),
          address,
        });
      }, address);
    await app.saved();
    for (const [address, key] of [
      ["https://other.test", ""],
      [model.origin, KEY],
    ]) {
      await setAddress(address);
      await page.reload();
      await reopenSettings(app);
      await expect(app.dialog.getByLabel("Key")).toHaveValue(key);
    }
    await app.button("Forget").click();
    expect(await stored(page)).not.toContain(KEY);
  });

  test("does not follow a redirect, and nor does the question", async ({ app, page, model }) => {
    const reached: unknown[] = [];
    const elsewhere = new ScriptedModel();
    await serving(
      (request, response) => {
        reached.push(request.url);
        return elsewhere.listener(request, response);
      },
      async (origin) => {
        model.script = [{ status: 307, headers: { Location: `${origin}/api/chat` } }];
        await app.connect(model.origin, { key: KEY });
        await app.ask("Hello");
        await expect(page.getByRole("alert")).toContainText("points to another address");
      },
    );
    expect(reached).toEqual([]);
  });

  test("is in no export, and not in the record of what was sent", async ({ app, page, model }) => {
    model.script = [PROFILE, { text: "Done." }];
    await app.openExample();
    await app.connect(model.origin, { key: KEY });
    await app.ask("What is in it?");
    await expect(answer(page)).toHaveText("Done.");
    for (const kind of ["Project file", "Report"]) {
      const contents = await readFile(await app.exportProject(kind, { close: true }), "utf8");
      expect(contents).toContain("What is in it?");
      expect(contents).not.toContain(KEY);
    }
    await app.button("What was sent").click();
    expect(JSON.stringify(await downloadSent(app))).not.toContain(KEY);
  });
});

test("a key and leave to send rows are dropped with the host, and that leave is never stored", async ({
  app,
  page,
  model,
}) => {
  const rows = app.dialog.getByLabel("Let this model see rows");
  await app.connect(model.origin, { key: KEY, rows: true });
  await reopenSettings(app);
  await app.dialog.getByLabel("Address").fill(`${model.origin}/v1`);
  await expect(rows).toBeChecked();
  await expect(app.dialog.getByLabel("Key")).toHaveValue(KEY);
  await app.dialog.getByLabel("Address").fill("https://other.test");
  await expect(rows).not.toBeChecked();
  await expect(app.dialog.getByLabel("Key")).toHaveValue("");

  await page.reload();
  await reopenSettings(app);
  await expect(rows).not.toBeChecked();
});

test("taking back leave to send rows stops the question under way", async ({ app, model }) => {
  model.script = [{ text: "Hm", hangs: true }];
  await app.connect(model.origin, { rows: true });
  await app.ask("Hello");
  await expect.poll(() => model.openReplies).toBe(1);
  await reopenSettings(app);
  await app.dialog.getByLabel("Let this model see rows").uncheck();
  await app.button("Save").click();
  await expect.poll(() => model.openReplies).toBe(0);
});

async function downloadSent(app: App): Promise<{ url: string; body: string | null }[]> {
  const download = app.page.waitForEvent("download");
  await app.button("Download all").click();
  return JSON.parse(await readFile(await (await download).path(), "utf8"));
}

test("what was sent is shown as text, and is what the server received", async ({ app, page, model }) => {
  const question = 'Is <img src=x> "5 µM"?';
  model.script = [PROFILE, { text: "Done." }];
  await app.openExample();
  await app.connect(model.origin);
  await app.ask(question);
  await expect(answer(page)).toHaveText("Done.");

  await app.button("What was sent").click();
  const host = new RegExp(`\\d:\\d\\d.* to ${new URL(model.origin).host}`);
  await expect(app.dialog.getByRole("option")).toHaveText([host, host, host]);
  await expect(app.dialog.locator(".sent")).toContainText(question);
  await expect(app.dialog.locator("img")).toHaveCount(0);
  await app.button("Exact text").click();
  expect(await app.dialog.locator("pre").textContent()).toBe(model.bodies[1]);
  expect((await downloadSent(app)).map(({ url, body }) => [url, body])).toEqual([
    [`${model.origin}/api/tags`, null],
    ...model.bodies.map((body) => [`${model.origin}/api/chat`, body]),
  ]);
});

onEachScreen(() => {
  test("the model's screens fit and have no accessibility fault", async ({ app, page, model }) => {
    model.script = [MEAN, PROFILE, { text: "Done.", usage: [12_000, 5] }];
    await app.openExample();
    await showSidebar(page);
    await app.openSettings(model.origin, { key: KEY });
    model.allowsPages = false;
    await expect((await testConnection(app)).locator(".fix")).toBeInViewport({ ratio: 1 });
    await check(page, "refused", "dialog");
    model.allowsPages = true;
    await app.button("List models").click();
    await expect((await testConnection(app)).getByText("It works")).toBeInViewport();
    await check(page, "works", "dialog");
    await app.button("Save").click();
    const question = page.getByRole("textbox", { name: "Question" });
    if (await question.isHidden()) await page.locator("aside header button").click();

    await app.ask("What is in it?");
    await expect(answer(page)).toHaveText("Done.");
    await check(page, "tokens");
    await app.button("What was sent").click();
    await check(page, "sent", "dialog");
  });
});
