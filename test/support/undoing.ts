import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { bashCall } from "../../src/host/calls.ts";
import type { Confirmation, Host, ToolCall, UserReply } from "../../src/host/host.ts";
import { Runtime } from "../../src/modules/runtime.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { endCall, endRun, propose } from "./hooks.ts";
import { runCommand } from "./processes.ts";
import { project } from "./trees.ts";

export const COMMITTED = `mkdir src; echo a > src/a; echo b > b
  printf '.env\\n*.db*\\n*.log\\n*.raw\\nout\\ntmp\\nnode_modules\\n' > .gitignore; git add -A; git commit -qm one`;

interface Options {
  undo?: object;
  gate?: object;
  /** The answers to the dialogs. Left out, there is nobody to ask. */
  replies?: UserReply["choice"][];
  /** The folder that holds the sandbox. */
  on?: string;
}

/** A project under the gate and undo, without Pi. Every command is the test's own, and runs in its temp folder. */
export function guarded(setUp: string, { undo = {}, gate = {}, replies, on }: Options = {}) {
  const p = project(undo, on);
  p.sh(setUp);
  const layer = { preset: "guard", modules: { undo, gate } } as const;
  p.configure(layer);
  let calls = 0;

  function agent(session: string, began?: Host["began"]) {
    const [notices, dialogs]: string[][] = [[], []];
    const confirm = async ({ concern }: Confirmation) => ({ choice: replies[dialogs.push(concern) - 1] ?? "deny" });
    const host = { place: p.workspace.place, env: p.env, session: { id: session }, began, confirm: replies && confirm };
    const runtime = new Runtime(host, resolveConfig(layer));
    onTestFinished(() => runtime.close());
    runtime.bus.on("notice", ({ text }) => notices.push(text));

    /** Takes a call up to where it would run. `gated`: through the gate too. */
    async function begin(command: string | Pick<ToolCall, "tool" | "input">, gated = false) {
      const toolCallId = `c${++calls}`;
      const call = typeof command === "string" ? bashCall(command, toolCallId) : { ...command, toolCallId };
      const captureAlone = () => runtime.undo.use((recording) => recording.capture(call, {}));
      const { stop } = await (gated ? propose(runtime, call) : captureAlone());
      const end = async () => {
        await (gated ? endCall(runtime, call.toolCallId) : runtime.undo.use((recording) => recording.compare()));
        await endRun(runtime);
      };
      return { stop, end };
    }
    /** Gives the reason, if the call was stopped. */
    async function make(command: Parameters<typeof begin>[0], work: () => unknown, gated?: boolean) {
      const { stop, end } = await begin(command, gated);
      if (stop === undefined) await work();
      await end();
      return stop;
    }
    return {
      runtime,
      notices,
      dialogs,
      begin,
      run: (command: string) => make(command, () => p.sh(command)),
      judgeAndRun: (command: string) => make(command, () => p.sh(command), true),
      /** Takes a call through the gate, and does `work` in its place. */
      judgeAndDo: (command: string, work: () => unknown) => make(command, work, true),
      judgeAndWrite: (path: string, content: string) =>
        make({ tool: "write", input: { path, content } }, () => p.write({ [path]: content }), true),
      /** A call whose effects cannot be told from its text. */
      script: (work: string | (() => unknown)) =>
        make("frobnicate", typeof work === "string" ? () => p.sh(work) : work),
    };
  }

  /** Runs the `pi-jev` command, and gives its exit code and what it printed. */
  async function cli(...args: string[]) {
    const { code, stdout, stderr } = await runCommand(args, p);
    return { code, text: stdout + stderr };
  }
  return { ...p, ...agent("one"), agent, cli, takeBack: (...args: string[]) => cli("undo", "--yes", ...args) };
}

/** A process of its own that runs each line that it is sent as JavaScript, and answers with the result. */
export function server(cwd: string) {
  const program = `const fs = require("node:fs"), { DatabaseSync } = require("node:sqlite");
    require("node:readline").createInterface(process.stdin).on("line", (line) => console.log(JSON.stringify((0, eval)(line) ?? null)));
    Object.assign(globalThis, { fs, DatabaseSync });`;
  const child = spawn(process.execPath, ["--no-warnings", "-e", program], { cwd, stdio: ["pipe", "pipe", "inherit"] });
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  const exited = once(child, "exit");
  const kill = () => {
    child.kill("SIGKILL");
    return exited;
  };
  onTestFinished(() => void kill());
  return {
    pid: child.pid,
    kill,
    async run(code: string) {
      child.stdin.write(`${code.replaceAll("\n", " ")}\n`);
      return JSON.parse((await answers.next()).value);
    },
  };
}
