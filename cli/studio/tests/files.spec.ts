import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DEPLOYS } from "./support/flows";
import { expect, type Studio, test } from "./support/studio";

const MINE = DEPLOYS.replace("Use the pipeline.", "Mine.");
const THEIRS = DEPLOYS.replace("Use the pipeline.", "Theirs.");

test.beforeEach(async ({ project, studio }) => {
  project.guard({ deploys: DEPLOYS });
  await studio.open("deploys");
});

async function editNote(studio: Studio) {
  await studio.select("refuse");
  await studio.field("note").fill("Mine.");
  await expect(studio.card("refuse")).toContainText("Mine.");
}

/** The content of the file that the notice names. */
async function kept(studio: Studio) {
  await expect(studio.notice).toContainText("kept in");
  return readFileSync((await studio.notice.innerText()).split("kept in ")[1]?.trim() ?? "", "utf8");
}

test("a draft saved over a changed file keeps the other version, and needs trust", async ({
  project,
  studio,
}) => {
  await editNote(studio);
  project.write("deploys", THEIRS);
  await studio.click("Save");
  await expect(studio.dialog.locator(".differs pre")).toHaveText([/Theirs\./, /Mine\./]);
  await studio.click("Keep editing");
  expect(project.read("deploys")).toBe(THEIRS);

  await studio.click("Save");
  await studio.click("Save my draft over it");
  expect(await kept(studio)).toBe(THEIRS);
  expect(project.read("deploys")).toBe(MINE);
  await expect(studio.trust).toBeVisible();
});

test("a draft given up for the file on disk is kept, and no undo goes behind a read of the file", async ({
  project,
  studio,
}) => {
  await editNote(studio);
  project.write("deploys", THEIRS);
  await studio.click("Save");
  await studio.click("Use the version on disk");
  await expect(studio.card("refuse")).toContainText("Theirs.");
  expect(await kept(studio)).toBe(MINE);
  await expect(studio.button("Undo")).toBeDisabled();
  expect(project.read("deploys")).toBe(THEIRS);

  await editNote(studio);
  await studio.save();
  project.write("deploys", DEPLOYS);
  await studio.refocus();
  await expect(studio.card("refuse")).toContainText("Use the pipeline.");
  await expect(studio.button("Undo")).toBeDisabled();
});

test("a draft outlives a refresh, a restart of the server and its own file", async ({
  page,
  project,
  studio,
}) => {
  await editNote(studio);
  await page.reload();
  await expect(studio.card("refuse")).toContainText("Mine.");
  await expect(studio.standing).toHaveText("unsaved");

  await project.stop();
  await studio.click("Save");
  await expect(studio.notice).toContainText("does not answer");
  rmSync(project.path("deploys"));
  studio.url = await project.serve("--port", new URL(studio.url).port);
  await studio.open("deploys");
  await studio.click("Save");
  await expect(studio.dialog).toContainText("was deleted on disk");
  await studio.click("Save my draft over it");
  await expect(studio.dialog).toBeHidden();
  expect(project.read("deploys")).toBe(MINE);
});

test("a save keeps trust, unless something else changed too", async ({ project, studio }) => {
  await editNote(studio);
  await studio.save();
  await expect(studio.standing).toHaveText("saved · not reloaded");
  await studio.reload();
  expect(project.hook("make deploy").reason).toContain("Mine.");

  await studio.field("note").fill("Again.");
  project.write("pulled", DEPLOYS.replace('"deploys"', '"pulled"'));
  await studio.save();
  await expect(studio.standing).toHaveText("saved · not trusted");
  await expect(studio.trust).toContainText('+name      = "pulled"');
  await studio.click("Run sample");
  await expect(studio.notice).toContainText("not trusted, so it cannot run");
  await expect(studio.notice.locator("p")).not.toHaveClass(/sentence/);
  await studio.click("Reload");
  await expect(studio.notice).not.toContainText("cannot run");
  expect(project.hook("make deploy").reason).toContain("Mine.");
});

test("the banner shows the diff and its impact, and trusts only what it showed", async ({
  project,
  studio,
}) => {
  expect(project.hook("make deploy").decision).toBe("deny");
  project.write("deploys", DEPLOYS.replace("make deploy", "make nothing"));
  await studio.click("Run sample");
  await expect(studio.trust).toContainText("The last reloaded versions still run.");
  await expect(studio.trust).toContainText(/weaken/);
  await expect(studio.trust).toContainText('-deploy = { shell = ["make deploy"] }');
  await expect(studio.trust).toContainText("would pass");

  project.write("deploys", DEPLOYS.replace("make deploy", "make other"));
  await studio.click("Trust this workspace's flows");
  await expect(studio.notice).toContainText("changed while you were reading");
  await expect(studio.trust).toContainText("make other");
  await studio.click("I have read the new changes");

  project.write("deploys", DEPLOYS.replace("make deploy", "make release"));
  await studio.refocus();
  await expect(studio.trust).toContainText("The flows changed while you were reading");
  await expect(studio.button("Trust this workspace's flows")).toBeDisabled();
  await expect(studio.trust).toContainText("make release");
  await expect(studio.card("kind")).toContainText("make release");
  await studio.click("I have read the new changes");
  await studio.click("Trust this workspace's flows");
  await expect(studio.standing).toHaveText("saved · not reloaded");
  expect(project.hook("make release").decision).toBe("none");
  await studio.reload();
  expect(project.hook("make release").decision).toBe("deny");
});

test("a flow is disabled, renamed, duplicated and deleted", async ({ page, project, studio }) => {
  const title = page.getByRole("heading", { level: 1 });
  const submit = (verb: string) => studio.dialog.getByRole("button", { name: verb }).click();
  await page.getByRole("switch", { name: "Enabled" }).click();
  await studio.click("Rename");
  await expect(studio.notice).toContainText("Save or discard your draft");
  await expect(studio.dialog).toBeHidden();
  await studio.save();
  await studio.click("Reload");
  await expect(studio.standing).toHaveText("disabled");
  expect(project.hook("make deploy").decision).toBe("none");

  await studio.click("Rename");
  await studio.field("Name").fill("releases");
  await submit("Rename");
  await expect(title).toHaveText("releases");
  expect(existsSync(project.path("deploys"))).toBe(false);

  await studio.click("Duplicate");
  await page.getByRole("radio", { name: "Global" }).check();
  await submit("Duplicate");
  await expect(title).toHaveText("releases-copy");
  const copy = join(project.home, ".config/withnav/flows/releases-copy.toml");
  const text = readFileSync(copy, "utf8");
  expect(text).toBe(project.read("releases").replace('"releases"', '"releases-copy"'));

  await studio.click("Delete");
  await submit("Delete");
  expect(await kept(studio)).toBe(text);
  expect(existsSync(copy)).toBe(false);
  await expect(studio.trust).toBeHidden();

  await page.getByRole("link", { name: "deleted · still runs" }).click();
  await expect(page.getByRole("main")).toContainText("To stop it, choose Reload.");
});

test("a built-in flow that is off here says why", async ({ page, studio }) => {
  await page.getByText(/^\d+ off here$/).click();
  await page.getByRole("link", { name: "nav-session-prompt" }).click();
  await expect(studio.standing).toHaveText("off");
  await expect(page.locator("header")).toContainText(".nav-config.json");
});

test("a built-in flow is read-only, and its copy is not", async ({ page, studio }) => {
  await page.getByRole("link", { name: "protect-nav" }).click();
  await expect(page).toHaveURL(/flow=protect-nav&loc=builtin/);
  await expect(studio.canvas).toContainText("a built-in flow is read-only");
  await expect(studio.button("Save")).toBeDisabled();
  await studio.click("Copy to edit");
  await expect(studio.dialog).toHaveAccessibleName("Copy protect-nav to edit");
  await studio.click("Copy");
  await expect(page).toHaveURL(/flow=protect-nav-copy&loc=global/);
  await expect(studio.button("Add node")).toBeEnabled();
});
