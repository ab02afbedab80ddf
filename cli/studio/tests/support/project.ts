import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";

const REPOSITORY = resolve(import.meta.dirname, "../../../..");
const TARGET = resolve(REPOSITORY, process.env.CARGO_TARGET_DIR ?? "target");
const NAV = process.env.NAV ?? join(TARGET, "debug/nav");

/** A git repository, and a user with a home of their own and an otherwise empty environment. */
export class Project {
  readonly sandbox = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "studio-")));
  readonly root = join(this.sandbox, "shop");
  readonly home = join(this.sandbox, "home");
  private readonly servers: ChildProcess[] = [];
  private readonly options = { cwd: this.root, env: { HOME: this.home, PATH: process.env.PATH } };

  constructor() {
    [this.root, this.home].forEach((folder) => fs.mkdirSync(folder));
    execFileSync("git", ["init", "--quiet", "--initial-branch=main"], this.options);
  }

  /** Throws unless it succeeds. */
  nav(args: string[], input = ""): string {
    return execFileSync(NAV, args, { ...this.options, input, encoding: "utf8", stdio: "pipe" });
  }

  path = (name: string) => join(this.root, `.withnav/flows/${name}.toml`);
  read = (name: string) => fs.readFileSync(this.path(name), "utf8");
  write = (name: string, text: string) => this.put(this.path(name), text);
  configure = (file: string, text: string) =>
    this.put(join(this.home, ".config/withnav", file), text);

  private put(path: string, text: string) {
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, text);
  }

  /** Writes flows by name, and has them trusted and running. */
  guard(flows: Record<string, string>) {
    Object.entries(flows).forEach(([name, text]) => this.write(name, text));
    this.nav(["flows", "trust", "--yes", "--reload"]);
  }

  /** What the real hook tells Claude Code about `command`, which is never run. */
  hook(command: string): { decision: string; reason: string } {
    const fixture = join(REPOSITORY, "fixtures/hosts/claude/pre-tool-use-shell.json");
    const recorded = JSON.parse(fs.readFileSync(fixture, "utf8")) as object;
    const event = { ...recorded, cwd: this.root, tool_input: { command } };
    const answer = JSON.parse(
      this.nav(["hook", "claude"], JSON.stringify(event)).trim() || "{}",
    ) as {
      hookSpecificOutput?: Record<string, string>;
    };
    const { permissionDecision = "none", permissionDecisionReason = "" } =
      answer.hookSpecificOutput ?? {};
    return { decision: permissionDecision, reason: permissionDecisionReason };
  }

  /** Starts a Studio, and gives the address that it prints. */
  async serve(...args: string[]): Promise<string> {
    const server = spawn(NAV, ["studio", "--no-open", ...args], {
      ...this.options,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.servers.push(server);
    for await (const line of createInterface(server.stdout)) return line;
    throw new Error("nav studio printed no address");
  }

  async stop() {
    for (const server of this.servers.splice(0)) if (server.kill()) await once(server, "exit");
  }

  async remove() {
    await this.stop();
    fs.rmSync(this.sandbox, { recursive: true, force: true });
  }
}
