import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
if (!executablePath) throw new Error("no chromium on PATH; install it, or name one in CHROMIUM");

export default defineConfig({
  forbidOnly: true,
  fullyParallel: true,
  workers: 2,
  timeout: 120_000,
  expect: { timeout: 15_000 },
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 900 },
    actionTimeout: 15_000,
    screenshot: "only-on-failure",
    launchOptions: { executablePath, args: ["--disable-quic"] },
  },
  projects: [
    { name: "tests", testDir: "tests" },
    { name: "bench", testDir: "scripts", testMatch: "bench.ts" },
    { name: "screenshot", testDir: "scripts", testMatch: "screenshot.ts" },
  ],
});
