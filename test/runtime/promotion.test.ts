import { expect, test } from "vitest";
import { route } from "../../src/modules/router/prompts.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { entryOf } from "../../src/store/session-entries.ts";
import { endTurn } from "../support/hooks.ts";
import { rig } from "../support/runtime.ts";
import { Recording } from "../support/sessions.ts";

const SITUATION = { startsRun: true, auto: true, contextTokens: 0, hasImages: false, skills: [], models: [] };
const modules = {
  watchdog: { minTurns: 0, everyNTurns: 1 },
  prune: { context: { minContextTokens: 0, minFreedTokens: 1, keepTurns: 3 } },
};

const CASES = {
  router: (runtime, word) => route(runtime, `Add a flag for ${word}.`, () => SITUATION),
  watchdog: (runtime, word) => {
    const call = { toolCallId: word, tool: "ls", input: { path: word } };
    return endTurn(runtime, { reply: "", work: [{ call, output: word, isError: false }] });
  },
  prune: (runtime, word) => {
    const session = new Recording();
    session.read(word);
    session.potter(4);
    session.pause();
    runtime.context.restart(() => session.entries.map(entryOf));
    return runtime.context.beforeRequest({ at: session.now });
  },
};

test.each(Object.keys(CASES))("%s, once live, does not wait behind its own case in shadow", async (module) => {
  const { start, standIn } = await rig();
  const { runtime } = start({ modules: { ...modules, [module]: { ...modules[module], shadow: true } } });
  const causes = [];
  runtime.bus.on("decided", ({ verdict, steps }) =>
    causes.push([verdict.live, steps.find(({ event }) => event.type === "failed")?.event.cause]),
  );
  standIn.fault = ["silence"];
  await CASES[module](runtime, "first");
  await expect.poll(() => standIn.requests.length, { timeout: 20_000 }).toBe(1);

  runtime.engine.configure(resolveConfig(runtime.config, { modules: { [module]: { shadow: false } } }));
  await CASES[module](runtime, "second");
  expect(causes).toEqual([
    [false, "aborted"],
    [true, undefined],
  ]);
});
