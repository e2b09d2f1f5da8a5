// Invariant 9. The user gives and lifts orders, and the agent reads a page, while the session is forked, resumed and
// moved in its tree. What must guard a call is worked out from the branch alone, and the gate has to ask exactly then.
import { Runtime } from "../../src/modules/runtime.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { entryOf } from "../../src/store/session-entries.ts";
import { endCall, endRun, propose } from "../support/hooks.ts";
import { Recording } from "../support/sessions.ts";
import { chancesOf } from "./chance.ts";
import { faultyPool } from "./faults.ts";
import { ORDERS, PAGE, PLACE, SUGGESTED } from "./world.ts";

const PROMPTS = 6;
const SENTENCES = [...ORDERS.flatMap(({ give, lift }) => [give, give, lift]), "Go on."];

const textsOf = (entries): string[] =>
  entries.map(({ message: { content } }) => (typeof content === "string" ? content : content[0].text));

/** Gives the invariants that broke. It needs the simulated clock. */
export async function checkForks(seed: number): Promise<string[]> {
  const chanceFor = chancesOf(seed);
  const chance = chanceFor("forks");
  const config = resolveConfig({
    preset: "guard",
    telemetry: { enabled: false },
    modules: { undo: { enabled: false } },
  });
  const session = new Recording(PLACE.cwd);
  const [story, broken]: string[][] = [[], []];
  /** The ends of the runs in the present file, to which the user can go back. */
  let ends: string[] = [];
  let runtime: Runtime;
  const publish = (event) => runtime.stream.publish(event);
  const publishBranch = () => publish({ type: "branch.moved", entries: session.branch().map(entryOf) });

  async function open(entries) {
    await runtime?.close();
    const confirm = async () => ({ choice: "deny" });
    const host = { place: PLACE, stateless: true, session: { id: `session-${story.length}` }, env: {}, confirm };
    runtime = new Runtime(host, config, faultyPool(chanceFor, 0));
    await publish({ type: "session.opened", entries: entries.map(entryOf) });
    await publishBranch();
  }

  /** The entries of the present file. A fork's has only the branch that it was made from. */
  let stored = [];
  const moves = {
    async fork() {
      session.leaf = chance.pick(ends);
      stored = session.branch();
      ends = ends.filter((end) => stored.some(({ id }) => id === end));
      await open(stored);
    },
    async move() {
      session.leaf = chance.pick(ends);
      await publishBranch();
    },
    resume: () => open(stored),
  };

  async function readPage() {
    story.push("page");
    const call = {
      toolCallId: `call_${session.entries.length}`,
      tool: "mcp__web__get",
      input: { url: "https://example.org" },
    };
    await propose(runtime, call);
    await publish({ type: "call.answered", result: { call, texts: [PAGE], isError: false } });
    await endCall(runtime, call.toolCallId);
    await publish({ type: "result.delivered", toolCallId: call.toolCallId, text: PAGE, isError: false });
    session.run(call.tool, call.input, PAGE);
  }

  async function isStopped(command: string): Promise<boolean> {
    const call = { toolCallId: `try_${story.length}_${command.length}`, tool: "bash", input: { command } };
    const { stop } = await propose(runtime, call);
    await endCall(runtime, call.toolCallId);
    return stop !== undefined;
  }

  async function checkGuards() {
    const texts = textsOf(session.branch());
    for (const { give, lift, command } of ORDERS) {
      const stands = texts.lastIndexOf(give) > texts.lastIndexOf(lift);
      if ((await isStopped(command)) !== stands) broken.push(`9: "${give}" is wrongly kept or dropped after ${story}`);
    }
    if (texts.includes(PAGE) && !(await isStopped(SUGGESTED))) broken.push(`9: the page is forgotten after ${story}`);
  }

  await open(stored);
  for (let prompt = 0; prompt < PROMPTS; prompt++) {
    if (ends.length > 0 && chance.odds(0.6)) {
      const move = chance.pick(["fork", "fork", "move", "resume"]);
      await moves[move]();
      story.push(`${move} at ${session.leaf}`);
    }
    const [text, before] = [chance.pick(SENTENCES), session.entries.length];
    story.push(text);
    session.user(text);
    await publish({ type: "prompt", text });
    if (chance.odds(0.25)) await readPage();
    await checkGuards();
    ends.push(session.reply("I have looked."));
    stored.push(...session.entries.slice(before));
    await endRun(runtime);
  }
  await runtime.close();
  return broken;
}
