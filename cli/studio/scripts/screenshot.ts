// Writes test-results/FLOW-SCHEME-VIEW.png, to be looked at. FLOW names one more flow file to show.

import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { DEPLOYS, largestFlow, MUTATIONS } from "../tests/support/flows";
import { expect, test } from "../tests/support/studio";

const extra = process.env.FLOW;
const flows = {
  deploys: DEPLOYS,
  "guard-mutations": MUTATIONS,
  largest: largestFlow(),
  ...(extra && { [basename(extra, ".toml")]: readFileSync(extra, "utf8") }),
};

for (const colorScheme of ["light", "dark"] as const) {
  test(colorScheme, async ({ page, project, studio }) => {
    const shoot = (flow: string, view: string) =>
      page.screenshot({ path: `test-results/${flow}-${colorScheme}-${view}.png` });
    await page.emulateMedia({ colorScheme });
    project.guard(flows);
    for (const command of ["make deploy", "git push --force", "npm test", "ls"])
      project.hook(command);

    await studio.open("largest");
    await expect(studio.card("git")).toBeVisible();
    await shoot("largest", "canvas");
    await studio.click("Fit to view");
    await shoot("largest", "whole");
    await studio.click("Health");
    await expect(page.getByRole("img", { name: /Runs in each/ })).toBeVisible();
    await shoot("largest", "health");
    await studio.click("Recent runs");
    await studio.button("View run").nth(2).click();
    await expect(studio.result).toContainText("proposes");
    await shoot("largest", "run");
    await studio.click("Clear run");

    await studio.open("guard-mutations");
    await expect(studio.card("effect")).toBeVisible();
    await shoot("guard-mutations", "canvas");
    await studio.click(/^Payload/);
    await studio.menu("Answer of effect").selectOption("local_change");
    await page.getByLabel("Answer of asked_for").fill("0.2");
    await studio.click("Run sample");
    await expect(studio.result).toContainText("proposes");
    await shoot("guard-mutations", "sample");
    await studio.click(/^Payload/);
    await shoot("guard-mutations", "run");
    await studio.select("asked_for");
    await expect(studio.inspector.getByRole("button", { name: "event.tool" })).toBeVisible();
    await shoot("guard-mutations", "inspector");
    await studio.click("Clear run");
    await studio.click("TOML");
    await shoot("guard-mutations", "toml");

    project.write("deploys", DEPLOYS.replace('"deny"', '"ask_captain"'));
    await studio.open("deploys");
    await page.reload();
    await studio.click("Flow settings");
    await studio.menu("Event it listens to").selectOption("message.received");
    await expect(studio.card("trigger")).toContainText("message.received");
    await studio.click("Add node");
    await shoot("deploys", "trust");
  });
}
