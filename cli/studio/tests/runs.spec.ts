import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { DEPLOYS, MUTATIONS } from "./support/flows";
import { expect, test } from "./support/studio";

test("a live run is listed, viewed, replayed through the draft and counted", async ({
  page,
  project,
  studio,
}) => {
  project.guard({ deploys: DEPLOYS });
  for (const command of ["make deploy", "make deploy now", "make test"]) project.hook(command);
  await studio.open("deploys");
  await studio.click("Recent runs");
  await page
    .getByRole("row", { name: "make deploy now" })
    .getByRole("button", { name: "View run" })
    .click();
  await expect(studio.result).toContainText("proposes deny · applied");
  await expect(studio.card("kind").locator(".value")).toHaveText("make deploy now");
  await expect(studio.card("kind").locator(".port.taken")).toHaveText("deploy");

  await studio.select("refuse");
  await studio.menu("Action").selectOption("ask_captain");
  await studio.click("Replay");
  await expect(studio.result).toContainText(
    /proposes ask_captain · not applied.*was: proposes deny/,
  );

  await studio.click("Run sample");
  await expect(studio.result).toContainText("sample");
  await studio.click("Health");
  await expect(page.getByText("3 runs in 24 hours")).toBeVisible();
  await expect(
    page.getByRole("group", { name: "Outcomes" }).getByRole("listitem").first(),
  ).toHaveText("deny2");
});

test("with no provider the answers are typed, and called invented", async ({
  page,
  project,
  studio,
}) => {
  project.guard({ "guard-mutations": MUTATIONS });
  await studio.open("guard-mutations");
  await studio.click("Run sample");
  await expect(studio.notice).toContainText("reaches effect; type its answer");
  await studio.menu("Answer of effect").selectOption("local_change");
  await page.getByLabel("Answer of asked_for").pressSequentially("0,1");
  await expect(page.getByText("Type a number")).toBeVisible();
  await page.getByLabel("Answer of asked_for").fill("0.2");
  await studio.click("Run sample");
  await expect(studio.result).toContainText(/are invented.*proposes deny, log · not applied/);
  await expect(studio.card("asked_for").locator(".value")).toHaveText("0.2");
  await expect(studio.card("reach").locator(".card")).toHaveClass(/not_reached/);

  await studio.select("overreach");
  await studio.click("event.url");
  await studio.field("Value of least").fill('if(url == "x", 0.9, 0.6)');
  await studio.click("Run sample");
  await expect(studio.result).toContainText("failed");
  await studio.click("View run");
  await expect(studio.card("overreach").locator(".value")).toHaveText(/^[^`]+$/);
  await expect(page.getByRole("group", { name: "Record" })).toHaveText(/^[^`]+failure[^`]+$/);
  await studio.click("Discard");
  await studio.click("Reload");
  await expect(studio.notice.locator(".caution")).toContainText("will fail");

  await studio.setPayload("{ not json");
  await studio.click("Run sample");
  await expect(studio.notice).toContainText("not valid JSON");
});

test("a sample asks the provider, and a replay does not", async ({ project, studio }) => {
  const states: string[] = [];
  const provider = createServer(async (request, response) => {
    states.push(((await json(request)) as { state: string }).state);
    response.end(JSON.stringify({ answers: { effect: { type: "choice", choice: "read_only" } } }));
  })
    .listen(0, "127.0.0.1")
    .unref();
  await once(provider, "listening");
  const endpoint = `http://127.0.0.1:${(provider.address() as AddressInfo).port}/v1/systemone`;
  project.configure("config.toml", `[instinct]\nendpoint = "${endpoint}"\nmodel = "scripted"\n`);
  project.guard({ "guard-mutations": MUTATIONS });

  await studio.open("guard-mutations");
  await studio.select("effect");
  await expect(studio.inspector.locator(".state")).toContainText("tool = ");
  const previewed = await studio.inspector.locator(".state").textContent();
  await studio.click("Run sample");
  await expect(studio.result).toContainText("proposes no_objection");
  await expect(studio.result).not.toContainText("invented");
  await studio.click("Replay");
  await expect(studio.result).toContainText("was: proposes no_objection");
  await studio.field("Instructions").fill("Is this another question?");
  await studio.click("Replay");
  await expect(studio.result).toContainText("not comparable: question_changed at effect");
  expect(states).toEqual([previewed]);
  provider.close();
});
