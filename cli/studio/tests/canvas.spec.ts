import { DEPLOYS, largestFlow, MUTATIONS } from "./support/flows";
import { centreOf, expect, test } from "./support/studio";

test("a wire that would be invalid is refused, with the reason", async ({ project, studio }) => {
  project.guard({ "guard-mutations": MUTATIONS });
  await studio.open("guard-mutations");
  const refused: [string, string, string, RegExp][] = [
    ["overreach", "true", "effect", /loop|cycle/],
    ["audit", "then", "docs_host", /action/],
    ["reach", "below", "deny", /verdict/],
    ["reach", "below", "trigger", /starts at the trigger/],
  ];
  for (const [from, port, to, reason] of refused) {
    await studio.drag(studio.port(from, port), studio.card(to).locator(".head"));
    await expect(studio.notice).toContainText(reason);
    await studio.click("Dismiss");
  }
  await expect(studio.standing).toHaveText("running");
  await studio.drag(studio.port("ask", "then"), studio.card("audit"));
  await expect(studio.wire("ask", "then", "audit")).toBeAttached();
  await studio.drag(studio.port("reach", "below"), studio.card("reach").locator(".head"));
  await expect(studio.notice).toContainText(/loop|cycle/);
});

test("an edit changes only its own lines, and undo takes it back", async ({
  page,
  project,
  studio,
}) => {
  const list = '[\n  "npm publish", # CI\n  "make deploy", # production\n]';
  const commented = DEPLOYS.replace(
    'deploy = { shell = ["make deploy"] }',
    `deploy.shell = ${list}`,
  );
  const stored = `\ufeff${commented.replaceAll("\n", "\r\n")}`;
  project.guard({ deploys: stored });
  await studio.open("deploys");
  await studio.select("refuse");
  await studio.click("Save");
  await studio.reload();
  expect(project.read("deploys")).toBe(stored);

  // With a slow server, the action is changed while the last letters are still on their way.
  await page.route("**/api/edit", async (route) => {
    await new Promise((resolve) => setTimeout(resolve, 300));
    await route.continue();
  });
  await studio.field("note").fill("");
  await studio.field("note").pressSequentially("Ask first.");
  for (const action of ["no_objection", "deny"]) {
    await studio.menu("Action").selectOption(action);
    await expect(studio.menu("Action")).toHaveValue(action);
  }
  await studio.select("kind");
  for (const typed of ["xnpm publish\nmake deploy", "x\nnpm publish", "x\nnpm publish\nmake it"]) {
    const answered = page.waitForResponse("**/api/edit");
    await studio.field("Patterns, one on each line").fill(typed);
    await answered;
  }
  await page.keyboard.press("ControlOrMeta+s");
  const edited = stored
    .replace("Use the pipeline.", "Ask first.")
    .replace('"npm', '"x",\r\n  "npm')
    .replace("make deploy", "make it");
  await expect.poll(() => project.read("deploys")).toBe(edited);

  await studio.select("refuse");
  await studio.click("Remove node");
  await expect(studio.card("refuse")).toBeHidden();
  await studio.click("Undo");
  await expect(studio.wire("kind", "deploy", "refuse")).toBeAttached();
  await expect(studio.standing).toHaveText("saved · not reloaded");
  await studio.click("Redo");
  await expect(studio.card("refuse")).toBeHidden();
  await studio.click("Discard");

  const { x, y } = await centreOf(studio.card("refuse"));
  await studio.drag(studio.card("refuse"), { x, y: y + 150 });
  await studio.save();
  expect(project.read("deploys").replace(/\s*\[layout\][^]*/, "\r\n")).toBe(edited);
  expect(project.read("deploys")).toMatch(/\[layout\][^]*refuse = \{ x = \d+, y = \d+ \}\r\n/);
});

test("the TOML view and the canvas follow each other", async ({ page, project, studio }) => {
  project.guard({ deploys: DEPLOYS });
  await studio.open("deploys");
  await studio.click("TOML");
  await studio.drag(studio.port("kind", "unknown"), studio.card("refuse"));
  await expect(studio.toml).toContainText('unknown = ["refuse"]  # Too many to ask about.');
  await studio.retype(studio.toml, DEPLOYS.replace("Use the pipeline.", "Nicht so, bitte 🚢"));
  await expect(studio.card("refuse")).toContainText("Nicht so, bitte 🚢");

  const underlined = page.locator(".cm-lintRange-error");
  const isLocked = async () => {
    await expect(studio.canvas).toContainText("Canvas locked");
    await expect(studio.button("Add node")).toBeDisabled();
    await expect(studio.card("kind")).not.toHaveClass(/draggable/);
  };
  await studio.retype(studio.toml, DEPLOYS.replace("[node.cases]", "[node.cases"));
  await expect(underlined).toBeVisible();
  await isLocked();
  await studio.click("Save");
  await expect(studio.notice).toContainText("not valid, so it was not written");
  expect(project.read("deploys")).toBe(DEPLOYS);

  // The offsets hold after characters that take two UTF-16 units.
  await studio.retype(studio.toml, `# 🚢 é\n${DEPLOYS.replace('"deny"', '"dney"')}`);
  await expect(underlined).toHaveText('"dney"');
  await expect(studio.card("refuse")).toContainText("dney");
  await expect(page.getByRole("list", { name: "Errors" })).toContainText("deny");

  await studio.retype(studio.toml, DEPLOYS);
  await expect(underlined).toHaveCount(0);
  await expect(studio.button("Add node")).toBeEnabled();
});

test("the keyboard selects, moves, adds, wires and removes", async ({ page, project, studio }) => {
  project.guard({ deploys: DEPLOYS });
  await studio.open("deploys");
  const { keyboard } = page;
  await studio.card("kind").focus();
  await keyboard.press("Tab");
  await keyboard.press("Enter");
  await expect(studio.field("Id")).toHaveValue("refuse");
  await keyboard.press("ArrowDown");
  await expect(studio.standing).toHaveText("unsaved");

  await studio.button("Add node").press("Enter");
  await keyboard.press("ArrowDown");
  await keyboard.press("Enter");
  await expect(studio.field("Id")).toHaveValue("expression");
  await expect(studio.card("expression")).toBeFocused();
  await studio.card("kind").press("Enter");
  await expect(studio.field("Id")).toHaveValue("kind");
  await keyboard.press("Enter");
  await expect(studio.inspector).toBeFocused();
  await studio.menu("Wire none to").press("e");
  await expect(studio.wire("kind", "none", "expression")).toBeAttached();

  await keyboard.press("Escape");
  await expect(studio.card("kind")).toBeFocused();

  await studio.wire("kind", "deploy", "refuse").press("Enter");
  await keyboard.press("Delete");
  await expect(studio.wire("kind", "deploy", "refuse")).not.toBeAttached();
  await expect(studio.card("kind")).toBeVisible();
  await keyboard.press("ControlOrMeta+z");
  await expect(studio.wire("kind", "deploy", "refuse")).toBeAttached();
  await keyboard.press("ControlOrMeta+s");
  await expect.poll(() => project.read("deploys")).toMatch(/none = \["expression"\][^]*\[layout\]/);
});

test("the largest flow is laid out with no card on another or on a wire, and a run comes into view", async ({
  page,
  project,
  studio,
}) => {
  project.guard({ largest: largestFlow() });
  await studio.open("largest");
  await expect(page.locator(".card")).toHaveCount(65);
  const boxes = await page
    .locator(".card")
    .evaluateAll((cards) => cards.map((card) => card.getBoundingClientRect().toJSON() as DOMRect));
  const meet = (a: DOMRect, b: DOMRect) =>
    a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  expect(boxes.filter((a) => boxes.some((b) => meet(a, b)))).toEqual([]);
  const hidden = await page
    .locator("path.react-flow__edge-path")
    .evaluateAll((paths: SVGPathElement[], boxes) => {
      const isHidden = (path: SVGPathElement, share: number) => {
        const { x, y } = path
          .getPointAtLength(share * path.getTotalLength())
          .matrixTransform(path.getScreenCTM() ?? undefined);
        return boxes.some((box) => box.left < x && x < box.right && box.top < y && y < box.bottom);
      };
      return paths.map((path) =>
        [0.2, 0.35, 0.5, 0.65, 0.8].some((share) => isHidden(path, share)),
      );
    }, boxes);
  expect(hidden).toEqual(Array(72).fill(false));

  await expect(studio.card("trigger")).toBeInViewport();
  await expect(studio.card("git_denied")).not.toBeInViewport();
  await studio.setPayload({ tool: "bash", call_id: "1", args: { command: "git push --force" } });
  await studio.click("Run sample");
  await expect(studio.result).toContainText("proposes deny, log");
  await expect(studio.card("git_denied")).toBeInViewport();
  await studio.menu("Go to node").selectOption("kill");
  await expect(studio.card("kill")).toBeInViewport();

  await studio.click("Add node");
  await page.getByRole("menuitem", { name: /^log / }).click();
  await expect(studio.notice).toContainText("at most 64 nodes");
});
