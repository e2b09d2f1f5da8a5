// Turns in a real Pi, timed at the model: from the end of its reply to the arrival of the next request.
import { setTimeout as sleep } from "node:timers/promises";
import { EXTENSION, RpcPi } from "../../test/support/processes.ts";
import { makeSandbox, type Sandbox } from "../../test/support/sandbox.ts";
import { type Say, startScriptedModel } from "../../test/support/scripted-model.ts";

export interface Setup {
  /** Pi's arguments. Left out, it loads pi-jev. */
  args?: string[];
  config?: unknown;
  env?: Record<string, string>;
  prepare?(sandbox: Sandbox): void;
}

/** Long enough for everything to have loaded. */
const START_MS = 1500;

export async function startAgent({ args = EXTENSION, config = { preset: "observe" }, env, prepare }: Setup) {
  const model = await startScriptedModel();
  const sandbox = makeSandbox(model.url);
  Object.assign(sandbox.env, env);
  sandbox.configure(config);
  prepare?.(sandbox);
  const pi = new RpcPi(args, sandbox);
  await pi.send("get_state");
  await sleep(START_MS);
  return {
    pi,
    sandbox,
    /** One prompt, with a turn for each reply. The model takes `thinkMs` over each. Gives each turn's time. */
    async turns(replies: Exclude<Say, (...args: never) => unknown>[], thinkMs: number): Promise<number[]> {
      for (const reply of [...replies, "Those are the parts."])
        model.script.push(() => {
          // A long session's requests would otherwise fill the memory.
          model.requests.length = 0;
          return sleep(thinkMs, reply);
        });
      await pi.prompt("Look through the parts.");
      const times = model.times.splice(0);
      pi.events.length = 0;
      return replies.map((_, at) => times[at + 1].asked - times[at].replied);
    },
    async stop(): Promise<void> {
      await pi.stop();
      model.close();
      sandbox.remove();
    },
  };
}

export type Agent = Awaited<ReturnType<typeof startAgent>>;
