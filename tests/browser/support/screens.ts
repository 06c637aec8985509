import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";
import { test } from "./fixtures.ts";

/** Also leaves a picture of the screen among the test's output. */
export async function check(page: Page, screen: string, part = "html") {
  await page.screenshot({ path: test.info().outputPath(`${screen}.png`) });
  // The page has no frames, so axe need not open a second page for each check.
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().include(part).analyze();
  const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  expect.soft(found, screen).toEqual([]);
  const spills = await page
    .locator("html, .scroller, dialog form > .fields")
    .evaluateAll((all) => all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.className));
  expect.soft(spills, `${screen} scrolls sideways`).toEqual([]);
}

export async function checkDialog(page: Page, screen: string) {
  await expect(page.getByRole("dialog")).toBeVisible();
  await check(page, screen, "dialog");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toHaveCount(0);
}

export async function showSidebar(page: Page) {
  if (await page.locator("aside nav").isHidden()) await page.locator("aside header button").click();
}

/** Defines the same tests for a wide light screen and for a narrow dark one. */
export function onEachScreen(define: () => void) {
  for (const [colorScheme, width] of [
    ["light", 1280],
    ["dark", 390],
  ] as const) {
    test.describe(`${colorScheme}, ${width} px`, () => {
      test.use({ colorScheme, viewport: { width, height: 860 } });
      define();
    });
  }
}
