import { execFile, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, type Sandbox } from "./sandbox.ts";

/** `PI_JEV_TEST_PI` names another Pi to test against. */
export const PI = realpathSync(process.env.PI_JEV_TEST_PI ?? join(CHECKOUT, "node_modules/.bin/pi"));
export const EXTENSION = ["-e", join(CHECKOUT, "index.ts")];

type Where = Pick<Sandbox, "cwd" | "env">;

/** Runs a program to its end. Never rejects. */
export function run(file: string, args: string[], { cwd, env }: Where, input = "") {
  return new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(file, args, { cwd, env, maxBuffer: 2 ** 28 }, (error, stdout, stderr) =>
      resolve({ code: error ? Number(error.code ?? -1) : 0, stdout, stderr }),
    );
    child.stdin.on("error", () => {}).end(input);
  });
}

export const runPi = (args: string[], where: Where) => run(process.execPath, [PI, ...args], where);

export const runCommand = (args: string[], where: Where, input?: string) =>
  run(process.execPath, [join(CHECKOUT, "bin/pi-jev.mjs"), ...args], where, input);

/** A real Pi in RPC mode, and the person at it. */
export class RpcPi {
  /** Everything that Pi has written. */
  events = [];
  stderr = "";
  /** The answers to the coming dialogs. `null` is Escape. With none left, a dialog stays open. */
  replies: (string | null)[] = [];
  readonly child;
  readonly exited: Promise<unknown>;
  readonly #arrivals = new EventEmitter();
  #ids = 0;

  constructor(args: string[], { cwd, env }: Where) {
    this.child = spawn(process.execPath, [PI, "--mode", "rpc", ...args], { cwd, env });
    this.exited = once(this.child, "close");
    this.child.stdin.on("error", () => {});
    this.child.stderr.on("data", (chunk) => {
      this.stderr += chunk;
    });
    let rest = "";
    this.child.stdout.setEncoding("utf8").on("data", (chunk) => {
      const lines = (rest + chunk).split("\n");
      rest = lines.pop();
      for (const line of lines) this.#receive(JSON.parse(line));
    });
  }

  #receive(event) {
    this.events.push(event);
    if (["select", "input", "confirm"].includes(event.method) && this.replies.length > 0) {
      const value = this.replies.shift();
      this.#write({
        type: "extension_ui_response",
        id: event.id,
        ...(value === null ? { cancelled: true } : { value, confirmed: value === "Yes" }),
      });
    }
    this.#arrivals.emit("event");
  }

  #write(message: unknown) {
    this.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  /** The first event from index `from` on that passes the test, whenever it comes. */
  async next(test: (event) => boolean, from = 0) {
    const ended = this.exited.then(() => true);
    for (let at = from; ; at++) {
      if (at >= this.events.length && (await Promise.race([once(this.#arrivals, "event"), ended])) === true) {
        throw new Error(`Pi exited early:\n${this.stderr}`);
      }
      if (test(this.events[at])) return this.events[at];
    }
  }

  async send(type: string, fields = {}) {
    const [id, from] = [`r${++this.#ids}`, this.events.length];
    this.#write({ id, type, ...fields });
    const response = await this.next((event) => event.type === "response" && event.id === id, from);
    if (!response.success) throw new Error(`${type}: ${response.error}`);
    return response.data;
  }

  /** Resolves when the agent has settled. */
  async prompt(message: string) {
    const from = this.events.length;
    await this.send("prompt", { message });
    await this.next(({ type }) => type === "agent_settled", from);
  }

  /** Runs a slash command, and gives what it showed last. */
  async command(message: string): Promise<string> {
    const from = this.events.length;
    await this.send("prompt", { message });
    return this.events.slice(from).findLast(({ method }) => method === "notify")?.message ?? "";
  }

  ui(method: string) {
    return this.events.filter((event) => event.type === "extension_ui_request" && event.method === method);
  }

  get notices(): string[] {
    return this.ui("notify").map(({ message }) => message);
  }

  get dialogs(): string[] {
    return this.ui("select").map(({ title }) => title);
  }

  get status(): string | undefined {
    return this.ui("setStatus").at(-1)?.statusText;
  }

  async stop() {
    this.child.stdin.end();
    await this.exited;
  }
}
