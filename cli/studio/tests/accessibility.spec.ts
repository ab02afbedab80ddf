import { AxeBuilder } from "@axe-core/playwright";
import { DEPLOYS, MUTATIONS } from "./support/flows";
import { expect, test } from "./support/studio";

for (const colorScheme of ["light", "dark"] as const) {
  test(`axe finds nothing serious in the ${colorScheme} scheme`, async ({
    page,
    project,
    studio,
  }) => {
    async function check(view: string) {
      // Legacy mode spares a second tab, which only pages with frames need.
      const { violations } = await new AxeBuilder({ page })
        .setLegacyMode()
        .options({ resultTypes: ["violations"] })
        .analyze();
      const serious = violations.filter(
        ({ impact }) => impact === "serious" || impact === "critical",
      );
      const found = serious.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
      );
      expect.soft(found, view).toEqual([]);
    }
    await page.emulateMedia({ colorScheme });
    project.guard({ "guard-mutations": MUTATIONS, deploys: DEPLOYS });
    project.hook("make deploy");

    await studio.open("guard-mutations");
    await studio.select("effect");
    await studio.click(/^Payload/);
    await studio.menu("Answer of effect").selectOption("read_only");
    await studio.click("Run sample");
    await expect(studio.result).toContainText("invented");
    await check("a decision, the payload and a sample");

    await studio.open("deploys");
    await studio.click("Recent runs");
    await studio.click("Flow settings");
    await studio.click("Add node");
    await check("the flow's settings, the menu and the recent runs");
    await page.keyboard.press("Escape");
    await studio.click("View run");
    await studio.select("kind");
    await check("a match node and a record");

    await studio.click("Health");
    await studio.click("TOML");
    await studio.retype(studio.toml, DEPLOYS.replace('"deny"', '"dney"'));
    project.write("deploys", DEPLOYS.replace('"deny"', '"ask_captain"'));
    await studio.click("Reload");
    await expect(studio.trust).toBeVisible();
    await check("the trust banner, the TOML with an error, a message and health");

    await studio.retype(studio.toml, `${DEPLOYS}# Mine.\n`);
    await studio.click("Save");
    await expect(studio.dialog).toBeVisible();
    await check("a conflict");
    await studio.click("Keep editing");
    await studio.click("New flow");
    await check("a form");
  });
}
