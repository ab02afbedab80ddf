import { centreOf, expect, test } from "./support/studio";

const MESSAGE_TEST = `[flow]
version = 1
name = "message-test"
on = "message.received"
enabled = true
blocking = false
start = ["log"]
when = 'text == "test"'

[flow.inputs]
text = "event.text"

[[node]]
id = "log"
type = "action"
action = "log"
[node.params]
text = "Matched test"
`;

test("the nine steps of the quick start", async ({ page, project, studio }) => {
  const message = (text: string) => ({ command_id: "sample", author: "captain", text });
  const served = (text: string) =>
    project.nav(
      ["serve"],
      JSON.stringify({ trigger: "message.received", payload: message(text) }) + "\n",
    );

  await test.step("1. open the Studio", async () => {
    await studio.open();
    await expect(page).toHaveURL(new RegExp(`#/studio\\?ws=${project.root}$`));
  });
  await test.step("2. create the flow", async () => {
    await studio.click("New flow");
    await studio.field("Name").fill("message-test");
    await page.getByRole("radio", { name: "This workspace" }).check();
    await studio.menu("Event it listens to").selectOption("message.received");
    await studio.click("Create");
    await expect(page).toHaveURL(new RegExp(`ws=${project.root}&flow=message-test&loc=workspace$`));
    expect(project.read("message-test")).toContain('action = "log"');
  });
  await test.step("3. declare the input and use it", async () => {
    await studio.select("trigger");
    await studio.click("event.text");
    await studio.field("When").fill('event.text == "test"');
    await expect(studio.card("trigger").locator(".error")).toBeVisible();
    await studio.field("When").fill('text == "test"');
    await expect(studio.card("trigger").locator(".error")).toBeHidden();
  });
  await test.step("4. set the action's text", async () => {
    await studio.select("log");
    await studio.field("text").fill("Matched test");
    await expect(studio.card("log")).toContainText("Matched test");
    await expect(studio.wire("trigger", "event", "log")).toBeAttached();
  });
  await test.step("5. trust", async () => {
    await expect(studio.trust).toContainText('+name = "message-test"');
    await studio.click("Trust this workspace's flows");
    await expect(studio.trust).toBeHidden();
  });
  await test.step("6. save, then reload", async () => {
    await studio.save();
    await expect(studio.standing).toHaveText("saved · not reloaded");
    expect(served("test")).not.toContain("Matched test");
    await studio.reload();
    await expect(studio.notice).toContainText("follows on its next event");
    expect(served("test")).toContain("Matched test");
  });
  await test.step("7. replace the payload", () => studio.setPayload(message("test")));
  await test.step("8. run the sample", async () => {
    for (const other of ["Test", "test\n"]) {
      await studio.click("Run sample");
      await expect(studio.result).toContainText("proposes log · not applied");
      await expect(studio.card("log").locator(".value")).toHaveText("Matched test");
      await expect(page.locator(".react-flow__edge.taken")).toHaveCount(1);
      await studio.setPayload(message(other));
      await studio.click("Run sample");
      await expect(studio.result).toContainText("skipped: when is false");
      await studio.setPayload(message("test"));
    }
  });
  await test.step("9. clear the run", async () => {
    await studio.click("Clear run");
    await expect(studio.result).toBeEmpty();
    await expect(studio.canvas.locator(".value, .taken, .passed-over")).toHaveCount(0);
    expect(project.read("message-test")).toBe(MESSAGE_TEST);
  });
});

test("a guard built with the mouse alone is enforced by the hook", async ({
  page,
  project,
  studio,
}) => {
  let keys = 0;
  await page.exposeFunction("countKey", () => keys++);
  await page.addInitScript(
    'for (const type of ["keydown", "input"]) addEventListener(type, () => countKey(), true)',
  );
  async function leadTo(kind: string, node: string, port: string, down: number) {
    await studio.click("Zoom out");
    const { x, y } = await centreOf(studio.port(node, port));
    await studio.drag(studio.port(node, port), { x: x + 70, y: y + down });
    await page.getByRole("menuitem", { name: new RegExp(`^${kind} `) }).click();
    await expect(studio.wire(node, port, kind)).toBeAttached();
    await studio.click("Close the inspector");
  }

  await studio.open();
  await studio.click("New flow");
  await studio.click("Create");
  await studio.click("Trust this workspace's flows");
  await expect(studio.trust).toBeHidden();
  await studio.select("log");
  await studio.click("Remove node");
  await expect(studio.card("log")).toBeHidden();
  await leadTo("match", "trigger", "event", 0);
  await leadTo("deny", "match", "force_push", -40);
  await leadTo("ask_captain", "match", "unknown", 90);
  await studio.save();
  for (const id of ["trigger", "match", "deny", "ask_captain"])
    expect(project.read("new-flow")).toContain(`\n${id} = { x = `);
  await studio.click("Auto layout");
  await studio.save();
  expect(project.hook("git push --force").decision).toBe("none");

  await studio.reload();
  expect(project.hook("cd src && git push -f origin main").decision).toBe("deny");
  expect(project.hook("$TOOL push").decision).toBe("ask");
  expect(project.hook("git push origin main").decision).toBe("none");
  expect(keys).toBe(0);
});
