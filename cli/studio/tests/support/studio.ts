import { join } from "node:path";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { Project } from "./project";

export { expect };

type Point = { x: number; y: number };

export async function centreOf(locator: Locator): Promise<Point> {
  const box = await locator.boundingBox();
  if (!box) throw new Error(`${locator.toString()} is not on the page`);
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

/** The page, by the names that a user sees. */
export class Studio {
  url = "";
  readonly canvas: Locator;
  readonly inspector: Locator;
  readonly toml: Locator;
  readonly notice: Locator;
  readonly result: Locator;
  readonly standing: Locator;
  readonly trust: Locator;
  readonly dialog: Locator;

  constructor(
    readonly page: Page,
    private readonly project: Project,
  ) {
    this.canvas = page.getByRole("region", { name: "Canvas" });
    this.inspector = page.getByRole("region", { name: "Inspector" });
    this.toml = page.getByRole("textbox", { name: "TOML" });
    this.notice = page.getByRole("status", { name: "Messages" });
    this.result = page.getByRole("status", { name: "Run result" });
    this.standing = page.getByTestId("standing");
    this.trust = page.getByRole("region", { name: "Trust" });
    this.dialog = page.getByRole("dialog");
  }

  async open(flow?: string, loc = "workspace") {
    this.url ||= await this.project.serve();
    await this.page.goto(flow ? `${this.url}&flow=${flow}&loc=${loc}` : this.url);
    await expect(this.page.getByRole("heading", { level: 1 })).toHaveText(flow ?? /./);
  }

  button = (name: string | RegExp) => this.page.getByRole("button", { name, exact: true });
  click = (name: string | RegExp) => this.button(name).click();
  field = (name: string) => this.page.getByRole("textbox", { name, exact: true });
  menu = (name: string) => this.page.getByRole("combobox", { name, exact: true });
  card = (id: string) => this.page.locator(`.react-flow__node[data-id="${id}"]`);
  port = (id: string, port: string) => this.card(id).locator(`[data-handleid="${port}"]`);
  wire = (from: string, port: string, to: string) =>
    this.page.getByLabel(`Wire from ${from} ${port} to ${to}`, { exact: true });

  async select(id: string) {
    await this.card(id).locator(".head").click();
    await expect(this.card(id)).toHaveClass(/selected/);
  }

  async drag(from: Locator, to: Locator | Point, steps = 4) {
    await from.hover();
    await this.page.mouse.down();
    const { x, y } = "x" in to ? to : await centreOf(to);
    await this.page.mouse.move(x, y, { steps });
    await this.page.mouse.up();
  }

  /** Replaces all of a code editor's text. */
  async retype(editor: Locator, text: string) {
    await editor.click();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.page.keyboard.insertText(text);
  }

  async setPayload(payload: object | string) {
    const editor = this.field("Sample payload JSON");
    if (!(await editor.isVisible())) await this.click(/^Payload/);
    await this.retype(editor, typeof payload === "string" ? payload : JSON.stringify(payload));
  }

  /** Saves a draft that differs from the file. */
  async save() {
    const answered = this.page.waitForResponse("**/api/save");
    await this.click("Save");
    expect((await answered).status()).toBe(200);
    await expect(this.standing).not.toHaveText("unsaved");
  }

  /** As when the user comes back from another window. */
  refocus = () => this.page.evaluate(() => dispatchEvent(new Event("focus")));

  /** Whether a refresh would ask first. */
  warnsOnLeaving = () =>
    this.page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));

  async reload() {
    await this.click("Reload");
    await expect(this.standing).toHaveText("running");
  }
}

/** Serves a build from elsewhere, so that a change to the page can be tried without Cargo. */
async function serveBuild(page: Page, folder: string) {
  for (const [name, contentType] of [
    ["studio.js", "text/javascript"],
    ["studio.css", "text/css"],
  ]) {
    const body = gunzipSync(readFileSync(join(folder, `${name}.gz`)));
    await page.route(`**/${name}`, (route) =>
      route.fulfill({ body, contentType: `${contentType}; charset=utf-8` }),
    );
  }
}

/** Every test also fails on an uncaught error, a breach of the page's policy, or a request to elsewhere. */
export const test = base.extend<{ project: Project; studio: Studio }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern for what a fixture needs
  async project({}, use) {
    const project = new Project();
    await use(project);
    await project.remove();
  },
  async studio({ page, project }, use) {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on(
      "console",
      (message) =>
        /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
    );
    page.on(
      "request",
      (request) => new URL(request.url()).hostname !== "127.0.0.1" && faults.push(request.url()),
    );
    page.on("dialog", (dialog) => {
      if (dialog.type() !== "beforeunload") faults.push(`a dialog: ${dialog.message()}`);
      void dialog.accept();
    });
    if (process.env.STUDIO_DIST) await serveBuild(page, process.env.STUDIO_DIST);
    await use(new Studio(page, project));
    expect(faults).toEqual([]);
  },
});
