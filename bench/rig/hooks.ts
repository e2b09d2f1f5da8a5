// Loads an extension into a real Pi session in this process, and calls its hooks directly, so that only their wait is timed.
import { setTimeout as sleep } from "node:timers/promises";
import {
  createAgentSession,
  DefaultResourceLoader,
  type ExtensionFactory,
  SessionManager,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import piJev from "../../pi/index.ts";
import { VARIABLES } from "../../src/policy/environment.ts";
import { makeSandbox } from "../../test/support/sandbox.ts";
import { sum, timed } from "../measure.ts";
import baseline from "./baseline.ts";
import type { Work } from "./workload.ts";

const WARM_UP_MS = 400;

const sandbox = makeSandbox();
// The caller's own settings would change what is measured, and could send it to another provider.
for (const name of Object.keys(VARIABLES)) delete process.env[name];
Object.assign(process.env, sandbox.env, { PI_JEV_BASE_URL: sandbox.env.TYPESAFE_BASE_URL });
process.on("exit", sandbox.remove);

const text = (words: string) => [{ type: "text", text: words }];
const callOf = ({ tool, input }: Pick<Work, "tool" | "input">, toolCallId: string) => ({
  toolCallId,
  toolName: tool,
  input,
});

/** `config` is the user's `jev.json`, or `"baseline"` for the plain extension. Open one at a time. */
export async function openHooks(config: object | "baseline", recordedCwd?: string) {
  const handlers = new Map<string, ((event, ctx) => unknown)[]>();
  const factory: ExtensionFactory = (pi) => {
    const on = (hook, handler) => {
      handlers.set(hook, [...(handlers.get(hook) ?? []), handler]);
      // Recorded commands are judged from the folder that they ran in, which need not exist.
      return pi.on(hook, (event, ctx) =>
        handler(event, Object.create(ctx, { cwd: { value: recordedCwd ?? ctx.cwd } })),
      );
    };
    return (config === "baseline" ? baseline : piJev)({ ...pi, on });
  };
  if (config !== "baseline") sandbox.configure(config);
  const { cwd, agentDir } = sandbox;
  const settingsManager = SettingsManager.inMemory({ defaultProvider: "scripted", defaultModel: "medium" });
  const resourceLoader = new DefaultResourceLoader({ cwd, agentDir, settingsManager, extensionFactories: [factory] });
  await resourceLoader.reload();
  const { session } = await createAgentSession({
    cwd,
    agentDir,
    resourceLoader,
    settingsManager,
    sessionManager: SessionManager.create(cwd),
  });
  // A dialog is answered at once: the user's own time is not what is measured.
  const uiContext = new Proxy(
    {},
    {
      get: () => () => undefined,
      ownKeys: () => ["select", "notify", "setStatus", "setWidget"],
      getOwnPropertyDescriptor: () => ({ enumerable: true, configurable: true }),
    },
  );
  await session.bindExtensions({ mode: "rpc", uiContext });
  const ctx = session.extensionRunner.createContext();
  await sleep(WARM_UP_MS);

  /** How long Pi would wait. */
  const fire = (type: string, event: object) =>
    timed(async () => {
      for (const handler of handlers.get(type) ?? []) await handler({ type, ...event }, ctx);
    });
  let calls = 0;
  const nextId = () => `c${++calls}`;
  const assistant = (reply: string, work: Pick<Work, "tool" | "input">[]) => ({
    role: "assistant",
    content: [
      ...text(reply),
      ...work.map(({ tool, input }) => ({ type: "toolCall", id: nextId(), name: tool, arguments: input })),
    ],
  });
  const boundary = {
    outcome: "completed",
    entries: [],
    continue: false,
    context: { contextEntries: [], contextMessages: [], llmMessages: [], pendingMessages: [], canContinue: true },
  };

  return {
    async prompt(prompt: string) {
      const waited = await fire("before_agent_start", {
        messageType: "user",
        prompt,
        systemPromptOptions: { contextFiles: [], skills: [], sections: {}, promptGuidelines: [], selectedTools: [] },
      });
      return waited + (await fire("message_end", { message: { role: "user", content: prompt } }));
    },
    call: (work: Pick<Work, "tool" | "input">) => fire("tool_call", callOf(work, nextId())),
    result: (work: Omit<Work, "request">) =>
      fire("tool_result", { ...callOf(work, nextId()), content: text(work.output), isError: work.isError }),
    async turn(work: Omit<Work, "request">, reply = "") {
      const message = assistant(reply, [work]);
      const result = { toolCallId: message.content[1].id, toolName: work.tool, isError: work.isError };
      // The baseline looks at a turn in `turn_end`, and pi-jev when its last message ends.
      const waits = [
        await fire("message_end", { message }),
        await fire("message_end", { message: { role: "toolResult", ...result, content: text(work.output) } }),
        await fire("turn_end", { ...boundary, message }),
      ];
      await fire("agent_settled", {});
      return sum(waits);
    },
    say: (reply: string) => fire("message_end", { message: { ...assistant(reply, []), stopReason: "stop" } }),
    settle: () => fire("agent_before_settle", boundary),
    async close() {
      await session.extensionRunner.emit({ type: "session_shutdown", reason: "quit" });
      session.dispose();
    },
  };
}

export type Hooks = Awaited<ReturnType<typeof openHooks>>;
