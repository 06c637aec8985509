import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { expect, type Page } from "@playwright/test";
import sirv from "sirv";
import { App, EFFECT, inProject, test } from "./support/fixtures.ts";
import { serving } from "./support/server.ts";

test.use({ serviceWorkers: "allow" });

const installed = (page: Page) => page.waitForFunction(() => navigator.serviceWorker.controller);

test("after one visit it works with the server gone, on-demand tools and Excel included", async ({
  page,
}) => {
  const app = new App(page, new Set());
  const hosts = new Set<string>();
  page.context().on("request", (request) => hosts.add(new URL(request.url()).origin));
  await serving(sirv(inProject("dist")), async (origin) => {
    await page.goto(origin);
    await installed(page);
  });
  await page.reload();
  await app.openExample();
  await app.fitExample();
  await expect(app.card("r1")).toContainText(EFFECT);

  await app.openTool(/^Correlation/);
  await app.choose({ X: "dose", Y: "assay_signal" });
  await app.run();
  await expect(app.card("r2")).toContainText("1,728 of 1,728 rows");
  await app.pick("tables.xlsx", readFileSync(await app.exportProject("Workbook", { close: true })));
  await expect(page.getByText("tables.xlsx").first()).toBeVisible();
  await expect(page.locator("main")).toContainText("r1 Fixed effects");
  expect([...hosts]).toEqual([new URL(page.url()).origin]);
});

test("the site can be installed", async ({ app, page, context }) => {
  await app.openExample();
  const browser = await context.newCDPSession(page);
  const { installabilityErrors } = await browser.send("Page.getInstallabilityErrors");
  // The tests' browser is a private one, which installs nothing.
  expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);
  expect((await browser.send("Page.getAppManifest")).errors).toEqual([]);
});

test("an update arrives whole, once no tab has the old release, or not at all", async ({ context }, info) => {
  const site = info.outputPath("site");
  cpSync(inProject("dist"), site, { recursive: true });
  const edit = (file: string, from: string, to: string) =>
    writeFileSync(`${site}/${file}`, readFileSync(`${site}/${file}`, "utf8").replace(from, to));
  const update = (page: Page) =>
    page.evaluate(async () => {
      const { installing } = await (await navigator.serviceWorker.ready).update();
      await new Promise((resolve) => installing?.addEventListener("statechange", resolve));
      return installing?.state;
    });

  await serving(sirv(site, { dev: true }), async (origin) => {
    const page = await context.newPage();
    await page.goto(origin);
    await installed(page);

    // Half a deployment: a file has changed, and the list of checksums is not that file's.
    edit("index.html", "<title>Yates", "<title>New Yates");
    edit("service-worker.js", 'RELEASE = "', 'RELEASE = "next');
    expect(await update(page)).toBe("redundant");

    execFileSync(inProject("scripts/lib/service-worker.sh"), {
      cwd: inProject(""),
      env: { ...process.env, TRUNK_STAGING_DIR: site },
    });
    expect(await update(page)).toBe("installed");
    await page.reload();
    await expect(page).toHaveTitle("Yates");
    await page.close();

    await expect(async () => {
      const later = await context.newPage();
      await later.goto(origin);
      const title = await later.title();
      await later.close();
      expect(title).toBe("New Yates");
    }).toPass();
  });
});
