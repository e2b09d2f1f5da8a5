import { join } from "node:path";
import type { Host } from "../../src/host/host.ts";
import { judgeAlone } from "../../src/modules/gate/judging.ts";
import type { Runtime } from "../../src/modules/runtime.ts";
import type { Layer } from "../../src/policy/config.ts";
import { merge } from "../../src/policy/layers.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { askWhatIf } from "../../src/reports/what-if/report.ts";
import { foldersIn } from "../../src/store/folders.ts";
import { EVERY_ROW } from "./config.ts";
import { endTurn } from "./hooks.ts";
import { runCommand } from "./processes.ts";
import { rig } from "./runtime.ts";
import { writeFiles } from "./sandbox.ts";
import type { Wanted } from "./stand-in.ts";

/** A command that no local rule knows, and that the stand-in answers as it says. */
export const asking = (answers: Record<string, number>, name = "x") =>
  `frobnicate ${name} ${Object.entries(answers)
    .map(([question, p]) => `${question}=${p}`)
    .join(" ")}`;

function answersIn(state): Wanted {
  const text = [state.command, state.tool_output, state.prompt, JSON.stringify(state.recent_turns?.at(-1))].join(" ");
  return Object.fromEntries([...text.matchAll(/(\w+)=([\d.]+)/g)].map(([, question, p]) => [question, Number(p)]));
}

/** Real runs of the runtime, each with a log and a Pi session file, and what it takes to report on them. */
export async function evidenceRig() {
  const base = await rig();
  const { cwd, home, agentDir, standIn } = base;
  standIn.answers = answersIn;
  const configure = (layer: Layer) => base.configure(merge(EVERY_ROW, layer));
  configure({});
  const env = { ...base.env, TYPESAFE_BASE_URL: standIn.url };
  const setup = (layer: Layer = {}, keys: Record<string, string> = { TYPESAFE_API_KEY: standIn.key }) => ({
    host: { place: { cwd, root: cwd, home, agentDir }, env: keys, session: { id: "report" } },
    config: resolveConfig({ preset: "observe", baseUrl: standIn.url }, EVERY_ROW, layer),
    folders: foldersIn(agentDir),
  });
  let runs = 0;

  async function run(layer: Layer, work: (agent: Agent) => Promise<unknown>, host: Partial<Host> = {}) {
    const name = `session-${++runs}.jsonl`;
    const { runtime } = base.start(merge(EVERY_ROW, layer), {
      session: { id: name, file: join(base.root, name) },
      ...host,
    });
    const agent = new Agent(runtime);
    const decisions = [];
    runtime.bus.on("decided", (decision) => decisions.push(decision));
    await work(agent);
    await base.close();
    writeFiles(base.root, { [name]: agent.entries.map((entry) => `${JSON.stringify(entry)}\n`).join("") });
    return { log: runtime.log?.file as string, decisions };
  }

  return {
    ...base,
    configure,
    setup,
    run,
    whatIf: (log: string, overrides: Layer) => askWhatIf({ paths: [log], overrides }, setup()),
    cli: (args: string[], more = {}) => runCommand(args, { cwd, env: { ...env, ...more } }),
  };
}

/** Makes calls as Pi's hooks would, and keeps them as Pi's session file would. Nothing is run. */
export class Agent {
  readonly runtime: Runtime;
  readonly entries: unknown[] = [{ type: "session", version: 1, id: "test", cwd: "/" }];
  #calls = 0;

  constructor(runtime: Runtime) {
    this.runtime = runtime;
  }

  #call(tool: string, input: Record<string, unknown>, toolCallId = `c${++this.#calls}`) {
    const content = [{ type: "toolCall", id: toolCallId, name: tool, arguments: input }];
    this.entries.push({ type: "message", message: { role: "assistant", content } });
    return { toolCallId, tool, input };
  }

  async bash(...commands: string[]) {
    for (const command of commands) {
      await judgeAlone(this.runtime, this.#call("bash", { command }));
      await this.runtime.scheduler.idle();
    }
  }

  async result(text: string, { tool = "web_fetch", id = undefined, parentId = undefined } = {}) {
    const call = { ...this.#call(tool, {}, id), parentId };
    await this.runtime.results.screen({ call, texts: [text], isError: false });
    await this.runtime.scheduler.idle();
  }

  async turn(reply: string, command: string) {
    const work = [{ call: this.#call("bash", { command }), isError: false, output: "same" }];
    await endTurn(this.runtime, { reply, work });
    await this.runtime.scheduler.idle();
  }
}
