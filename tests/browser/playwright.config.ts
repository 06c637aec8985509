import { defineConfig } from "@playwright/test";

export default defineConfig({
  outputDir: "../../target/browser-tests",
  forbidOnly: true,
  workers: 1,
  reporter: "list",
  timeout: 90_000,
  expect: { timeout: 20_000 },
  use: {
    screenshot: "only-on-failure",
    launchOptions: { executablePath: process.env.CHROMIUM, args: ["--disable-quic"] },
  },
  projects: [
    { name: "scripted", testIgnore: "ollama/*" },
    { name: "ollama", testDir: "ollama", timeout: 900_000 },
  ],
});
