import { once } from "node:events";
import { readFileSync, renameSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { DEPLOYS } from "./support/flows";
import { expect, test } from "./support/studio";

test.beforeEach(({ project }) => project.guard({ deploys: DEPLOYS }));

test("the page shows nothing without this launch's token", async ({ page, project, studio }) => {
  studio.url = await project.serve();
  const { origin } = new URL(studio.url);
  for (const address of [origin, `${origin}/?token=${"0".repeat(32)}`]) {
    await page.goto(address);
    await expect(page.getByRole("main")).toContainText("open the address that nav studio printed");
    await expect(page.getByText("deploys")).toHaveCount(0);
  }
  await studio.open("deploys");
  expect(page.url()).not.toContain("token");
  // The printed address can be opened again.
  await studio.open("deploys");
  await expect(studio.card("kind")).toBeVisible();
});

test("another page can neither call nor frame the Studio, even with the token", async ({
  page,
  project,
  request,
}) => {
  const url = new URL(await project.serve());
  const [api, authorization] = [
    `${url.origin}/api/overview`,
    `Bearer ${url.searchParams.get("token")}`,
  ];
  const statusWith = async (headers: Record<string, string>) =>
    (await request.post(api, { data: {}, headers: { authorization, ...headers } })).status();
  expect(await statusWith({ origin: url.origin })).toBe(200);
  expect(await statusWith({ origin: "http://other.invalid" })).toBe(403);
  expect(await statusWith({ host: `other.invalid:${url.port}` })).toBe(403);

  const other = createServer((_, response) =>
    response.setHeader("content-type", "text/html").end(`<iframe src="${url.href}"></iframe>`),
  );
  await once(other.listen(0, "127.0.0.1").unref(), "listening");
  const refusal = page.waitForEvent("console", (message) =>
    message.text().includes("frame-ancestors"),
  );
  await page.goto(`http://127.0.0.1:${(other.address() as AddressInfo).port}`);
  await refusal;
  const outcome = await page.evaluate(
    ({ api, authorization }) =>
      fetch(api, { method: "POST", body: "{}", headers: { authorization } }).then(
        () => "answered",
        () => "refused",
      ),
    { api, authorization },
  );
  expect(outcome).toBe("refused");
  other.close();
});

test("the browser holds the page to its policy", async ({ page, project }) => {
  await page.goto(await project.serve());
  await expect(page.getByRole("navigation")).toBeVisible();
  const breached = await page.evaluate(async () => {
    const violation = new Promise<SecurityPolicyViolationEvent>((resolve) =>
      document.addEventListener("securitypolicyviolation", resolve),
    );
    // The same server under its other name, which is another origin.
    await fetch(`http://localhost:${location.port}/`).catch(() => null);
    return (await violation).effectiveDirective;
  });
  expect(breached).toBe("connect-src");
  await expect(page.evaluate(() => (document.body.innerHTML = "<b>markup</b>"))).rejects.toThrow(
    "TrustedHTML",
  );
});

test("text from flows and records stays text", async ({ page, project, studio }) => {
  const markup = "<img src=x onerror=alert(1)>";
  const marked = DEPLOYS.replace("Use the pipeline.", markup).replace(
    'id = "kind"',
    `id = "kind"\nlabel = "${markup}"`,
  );
  project.guard({ deploys: marked });
  expect(project.hook(`make deploy '${markup}'`).decision).toBe("deny");
  await studio.open("deploys");
  await expect(studio.card("kind")).toContainText(markup);
  await expect(studio.card("refuse")).toContainText(markup);
  await studio.click("Recent runs");
  await expect(page.getByRole("table")).toContainText(markup);
  await studio.click("View run");
  await expect(page.getByRole("group", { name: "Path" })).toContainText(markup);
  await expect(page.locator("img")).toHaveCount(0);

  project.write("deploys", `# \u202e${markup}\n${marked}`);
  await page.reload();
  await expect(studio.trust).toContainText(markup);
  await expect(studio.trust).not.toContainText("\u202e");
  await expect(page.locator("img")).toHaveCount(0);
});

test("no name leaves the flow folder, and no save follows a symlink", async ({
  page,
  project,
  studio,
}) => {
  await studio.open("deploys");
  await studio.click("New flow");
  await studio.field("Name").fill("../../outside");
  await studio.click("Create");
  await expect(studio.dialog).toContainText("cannot name a flow");
  await studio.click("Cancel");

  await studio.select("refuse");
  await studio.field("note").fill("Written through a link.");
  const elsewhere = join(project.root, "elsewhere.toml");
  renameSync(project.path("deploys"), elsewhere);
  symlinkSync(elsewhere, project.path("deploys"));
  await studio.click("Save");
  await expect(studio.notice).toContainText(/symlink|symbolic link/);
  expect(readFileSync(elsewhere, "utf8")).toBe(DEPLOYS);

  await page.goto(`${studio.url}&flow=../../elsewhere`);
  await expect(page.getByRole("main")).toContainText("is not a file's name");
  await page.goto(studio.url.replace(/ws=.*/, `ws=${project.home}`));
  await expect(page.getByRole("main")).toContainText(`This Studio serves ${project.root}`);
});

test("the agent may not start the Studio", ({ project }) => {
  expect(project.hook("nav studio --no-open").decision).toBe("deny");
  expect(project.hook("nav flows status").decision).toBe("none");
});
