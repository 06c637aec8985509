import { defineConfig } from "@playwright/test";

export default defineConfig({
  outputDir: "../../target/browser-tests",
  forbidOnly: true,
  workers: 2,
  fullyParallel: true,
  reporter: "list",
  timeout: 150_000,
  expect: { timeout: 30_000 },
  use: {
    screenshot: "only-on-failure",
    // It would fetch the whole site in every test. The tests of offline use allow it.
    serviceWorkers: "block",
    launchOptions: { executablePath: process.env.CHROMIUM, args: ["--disable-quic"] },
  },
  projects: [
    { name: "scripted", testIgnore: ["servers/*", "bench/*"] },
    {
      name: "firefox",
      testMatch: "chat.spec.ts",
      grep: /the main job/,
      // Playwright drives a stock Firefox through WebDriver BiDi. From 1.65 it needs a command that ESR 153 lacks.
      use: {
        browserName: "firefox",
        channel: "moz-firefox",
        launchOptions: { executablePath: process.env.FIREFOX },
      },
    },
    { name: "bench", testDir: "bench", timeout: 300_000 },
    { name: "servers", testDir: "servers", timeout: 900_000 },
  ],
});
