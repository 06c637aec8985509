import { fileURLToPath } from "node:url";
import { test as base, expect, type Page } from "@playwright/test";
import sirv from "sirv";
import { ScriptedModel } from "./model.ts";
import { serving } from "./server.ts";

export const inProject = (path: string) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

/** The answer to the main job, as R's lme4 gives it. */
export const EFFECT = /3\.34 .*3\.16 to 3\.51/;

/** As on GitHub Pages, the site is not at the root of its host. */
const SUB_PATH = "/lab/yates";

/** The page, as a user works it. */
export class App {
  constructor(
    readonly page: Page,
    /** The files of the site that have been asked for. */
    readonly served: Set<string>,
  ) {}

  get dialog() {
    return this.page.getByRole("dialog");
  }

  button(name: string) {
    return this.page.getByRole("button", { name, exact: true });
  }

  card(id: string) {
    return this.page.locator(`#${id}`);
  }

  async openExample() {
    await this.button("Open the example").click();
    await expect(this.card("d1")).toContainText("1,728 rows");
  }

  async pick(name: string, contents: string | Buffer) {
    const chooser = this.page.waitForEvent("filechooser");
    await this.button("Add a file").click();
    await (await chooser).setFiles({ name, mimeType: "text/csv", buffer: Buffer.from(contents) });
  }

  async saved() {
    // On a narrow screen the sidebar is out of sight.
    const project = this.page.getByRole("button", { name: /^Project:/, includeHidden: true });
    await expect(project).toContainText("Saved");
  }

  async openProject() {
    await this.page.getByRole("button", { name: /^Project:/ }).click();
  }

  /** Downloads one of the project dialog's exports, and returns its path. */
  async exportProject(kind: string, { close = false } = {}) {
    await this.openProject();
    const download = this.page.waitForEvent("download");
    await this.button(kind).click();
    const path = await (await download).path();
    if (close) await this.button("Close").click();
    return path;
  }

  async openTool(title: string | RegExp) {
    await this.page.locator(".tools").getByRole("button", { name: title }).click();
  }

  async choose(choices: Record<string, string>) {
    for (const [label, value] of Object.entries(choices)) {
      await this.dialog.getByLabel(label, { exact: true }).selectOption(value);
    }
  }

  async tick(...names: string[]) {
    for (const name of names) await this.dialog.getByRole("checkbox", { name }).first().check();
  }

  async run() {
    await this.button("Run").click();
  }

  /** The main job's model, by its form. */
  async fitExample() {
    await this.openTool("Mixed model");
    await this.choose({ Response: "assay_signal", Group: "batch" });
    await this.tick("formulation", "dose");
    await this.run();
  }

  async openSettings(origin: string, { provider = "Ollama", key = "" } = {}) {
    await this.page.getByRole("button", { name: /^Model:/ }).click();
    const label = provider === "OpenAI-compatible" ? `Other (${provider})` : provider;
    await this.dialog.getByLabel("Provider").selectOption({ label });
    await this.dialog.getByLabel("Address").fill(origin);
    await this.dialog.getByLabel("Key").fill(key);
  }

  async connect(origin: string, { provider = "Ollama", model = "scripted", key = "", rows = false } = {}) {
    await this.openSettings(origin, { provider, key });
    await this.button("List models").click();
    await this.dialog.getByRole("radio", { name: model }).check();
    await this.dialog.getByLabel("Let this model see rows").setChecked(rows);
    await this.button("Save").click();
    await expect(this.dialog).toHaveCount(0);
  }

  async ask(question: string) {
    await expect(this.button("Send")).toBeEnabled();
    await this.page.getByRole("textbox", { name: "Question" }).fill(question);
    await this.page.keyboard.press("Enter");
  }
}

export const test = base.extend<{ app: App; model: ScriptedModel }>({
  /** Also fails any test in which the page panics or breaks its Content-Security-Policy. */
  app: async ({ page }, use) => {
    const faults: string[] = [];
    page.on("console", (message) => {
      if (/Content.Security.Policy|panicked/.test(message.text())) faults.push(message.text());
    });
    const served = new Set<string>();
    const site = sirv(inProject("dist"));
    await serving(
      (request, response) => {
        if (!request.url?.startsWith(`${SUB_PATH}/`)) return response.writeHead(404).end();
        request.url = request.url.slice(SUB_PATH.length);
        served.add(request.url === "/" ? "/index.html" : request.url);
        site(request, response);
      },
      async (origin) => {
        await page.goto(`${origin}${SUB_PATH}/`);
        await use(new App(page, served));
      },
    );
    expect(faults).toEqual([]);
  },

  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  model: async ({}, use) => {
    const model = new ScriptedModel();
    await serving(model.listener, async (origin) => {
      model.origin = origin;
      await use(model);
    });
  },
});
