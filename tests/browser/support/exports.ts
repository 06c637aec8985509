import { readFile } from "node:fs/promises";
import type { Locator } from "@playwright/test";

/** The file that a button gives. */
export async function downloaded(button: Locator) {
  const download = button.page().waitForEvent("download");
  await button.click();
  return readFile(await (await download).path());
}

/** Opens one of a card's menus, and finds a button in it. */
export async function inMenu(card: Locator, menu: RegExp, name: string) {
  await card.getByLabel(menu).first().click();
  return card.getByRole("button", { name, exact: true });
}
