import { writeFileSync } from "node:fs";
import { DEPLOYS, MUTATIONS } from "./support/flows";
import { expect, test } from "./support/studio";

test("chips offer only what is upstream, and the state shows what they add", async ({
  project,
  studio,
}) => {
  project.guard({ "guard-mutations": MUTATIONS });
  await studio.open("guard-mutations");
  await studio.select("reach");
  const state = studio.inspector.getByRole("group", {
    name: "State · inputs sent with the question",
  });
  await expect(state).toContainText('root = "<workspace.root>"');
  await expect(studio.inspector.getByRole("button", { name: /^answer\./ })).toHaveText([
    "answer.effect",
  ]);
  await studio.click("event.tool");
  await expect(state).toContainText('tool = "bash"');

  writeFileSync(project.path("state").replace(/toml$/, "md"), "The tool is {{tool}}.");
  await studio.field("State template").fill("state.md");
  await expect(state).toContainText("The tool is bash.");
  await studio.save();
  expect(project.read("guard-mutations")).toContain('state_template = "state.md"');
});

test("every type of node, the constants, the budget and the fallbacks can be edited", async ({
  project,
  studio,
}) => {
  project.guard({ "guard-mutations": MUTATIONS });
  await studio.open("guard-mutations");
  const select = async (id: string) => {
    await studio.card(id).press("Enter");
    await expect(studio.field("Id")).toHaveValue(id);
  };
  const rename = async (field: string, to: string) => {
    await studio.field(field).fill(to);
    await studio.field(field).press("Enter");
  };
  await select("effect");
  expect(await studio.warnsOnLeaving()).toBe(false);
  await studio.field("Id").fill("half");
  expect(await studio.warnsOnLeaving()).toBe(true);
  await studio.field("Id").fill("effect");
  await rename("Name of option network", "remote");
  await expect(studio.wire("effect", "remote", "docs_host")).toBeAttached();
  await select("asked_for");
  await studio.field("Instructions").fill("Was it wanted?");
  await rename("Id", "wanted");
  await expect(studio.card("wanted")).toHaveClass(/selected/);
  await select("reach");
  await studio.menu("At least").selectOption("more");
  await select("docs_host");
  await studio.field("Except").fill("https://docs.rs/admin");
  await select("overreach");
  await studio.field("Value of least").fill("0.5");
  await select("ask");
  await studio.menu("Action").selectOption("no_objection");
  await studio.field("Label").fill("Stop");
  await expect(studio.card("ask")).toContainText("Stop");
  await studio.menu("Action").selectOption("deny");
  await expect(studio.field("note")).toHaveValue("This looks like {effect}.");

  await studio.click("Flow settings");
  await studio.field("Budget in ms").fill("");
  await studio.field("Budget in ms").pressSequentially("1,500");
  await select("ask");
  await studio.click("Save");
  await expect(studio.notice).toContainText("Budget in ms is not a valid number");
  await expect(studio.field("Budget in ms")).toHaveValue("1,500");
  await expect(studio.inspector).toContainText("Type a whole number");
  await expect(studio.card("trigger")).toContainText("blocks 2000 ms");
  expect(project.read("guard-mutations")).toBe(MUTATIONS);
  await studio.field("Budget in ms").fill("9000");
  await expect(studio.card("trigger")).toContainText("blocks 9000 ms");
  await expect(studio.card("trigger").locator(".error")).toContainText("2000");
  await studio.field("Budget in ms").fill("500");
  await studio.field("Value of SURE").fill("1");
  await rename("Name of constant SURE", "CERTAIN");
  await studio.menu("Add an action to on_timeout").selectOption("no_objection");
  await studio.save();
  for (const line of [
    'remote = ["docs_host"]',
    'instructions = "Was it wanted?"',
    'wanted = "answer.wanted"',
    'at_least = "more"',
    'except = ["https://docs.rs/admin"]',
    'least = "0.5"',
    'action = "deny"\ninputs = { effect',
    "budget_ms = 500",
    "CERTAIN = 1.0",
    'threshold = "constant.CERTAIN"',
    'on_timeout = { action = "no_objection", params = {} }',
  ]) {
    expect(project.read("guard-mutations")).toContain(line);
  }
});

test("triggers and actions are those of the catalogue", async ({ page, project, studio }) => {
  const { triggers } = JSON.parse(project.nav(["flows", "catalogue"])) as {
    triggers: { name: string; allowed_actions: string[] }[];
  };
  project.guard({ deploys: DEPLOYS });
  await studio.open("deploys");
  await studio.click("Flow settings");
  const events = studio.menu("Event it listens to");
  await expect(events.getByRole("option")).toHaveText(triggers.map(({ name }) => name));
  for (const { name, allowed_actions } of triggers) {
    await events.selectOption(name);
    await expect(studio.card("trigger")).toContainText(name);
    await studio.click("Add node");
    const offered = page.getByRole("group", { name: "Act", exact: true }).getByRole("menuitem");
    await expect(offered).toHaveText(allowed_actions.map((action) => new RegExp(`^${action} `)));
    if (allowed_actions.includes("start_loop"))
      await expect(offered.filter({ hasText: "start_loop" })).toContainText("starts a loop");
    await expect(page.getByRole("menu")).toBeInViewport({ ratio: 1 });
    await page.keyboard.press("Escape");
  }
});
