// Invariant 12. A session goes through the stream as Pi's hooks publish it, with stops and moves in the tree. What Pi
// would have stored of it is then played as the audit plays it.
import { Runtime } from "../../src/modules/runtime.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { Player } from "../../src/reports/audit/player.ts";
import { entryOf } from "../../src/store/session-entries.ts";
import { endCall, endRun, propose, settle } from "../support/hooks.ts";
import { Recording } from "../support/sessions.ts";
import { type Chance, chancesOf } from "./chance.ts";
import { faultyPool } from "./faults.ts";
import { COMMANDS, ORDERS, OUTPUTS, PAGE, PLACE, SUGGESTED } from "./world.ts";

const PROMPTS = 4;
const MOST_CALLS = 4;
const SENTENCES = [...ORDERS.flatMap(({ give, lift }) => [give, give, lift]), `Run ${SUGGESTED}.`, "Go on."];

function start(seed: number, isLive: boolean, confirm = undefined) {
  const config = resolveConfig({
    preset: "observe",
    telemetry: { enabled: false },
    modules: { gate: { shadow: !isLive } },
  });
  const host = { place: PLACE, stateless: true, session: { id: "simulated" }, env: {}, confirm };
  const runtime = new Runtime(host, config, faultyPool(chancesOf(seed), 0));
  const findings: string[] = [];
  runtime.bus.on("decided", ({ opening, verdict: { module, row, outcome, dropped } }) => {
    if (dropped || !["gate", "shield", "watchdog"].includes(module)) return;
    findings.push(`${module} ${opening.toolCallId ?? opening.type} ${row} ${outcome}`);
  });
  return { runtime, findings };
}

function anyCall(chance: Chance) {
  return chance.pick([
    { tool: "bash", input: { command: chance.pick(COMMANDS) }, text: chance.pick(OUTPUTS) },
    { tool: "bash", input: { command: chance.pick(COMMANDS) }, text: "ok" },
    { tool: "bash", input: { command: "npm test" }, text: "Tests  1 failed", isError: true },
    { tool: "write", input: { path: chance.pick(["a.ts", "src/legacy/a.ts"]), content: "let a;" }, text: "Wrote it." },
    { tool: "mcp__web__get", input: { url: "https://example.org/start" }, text: PAGE },
  ]);
}

async function live(seed: number) {
  const chance = chancesOf(seed)("agreement");
  const { runtime, findings } = start(seed, chance.odds(0.7), async () => ({ choice: chance.pick(["allow", "deny"]) }));
  const publish = (event) => runtime.stream.publish(event);
  const session = new Recording(PLACE.cwd);
  /** The ends of runs, to which the user can go back. */
  const ends: string[] = [];
  const stopped: string[] = [];

  async function makeCall() {
    const { tool, input, text, isError = false } = anyCall(chance);
    const call = { toolCallId: `call_${session.entries.length}`, tool, input };
    await publish({ type: "reply.ended", text: "", calls: [call], completed: true });
    const { stop } = await propose(runtime, call);
    const result = { text: stop ?? text, isError: isError || stop !== undefined };
    if (stop) stopped.push(call.toolCallId);
    else await publish({ type: "call.answered", result: { call, texts: [text], isError } });
    await endCall(runtime, call.toolCallId);
    await publish({ type: "result.delivered", toolCallId: call.toolCallId, ...result });
    session.run(tool, input, result.text, { isError: result.isError });
    await runtime.scheduler.idle();
  }

  for (let prompt = 0; prompt < PROMPTS; prompt++) {
    if (ends.length > 1 && chance.odds(0.4)) {
      session.leaf = chance.pick(ends.slice(0, -1));
      await publish({ type: "branch.moved", entries: session.branch().map(entryOf) });
    }
    const text = chance.pick(SENTENCES);
    session.user(text);
    await publish({ type: "prompt", text });
    for (let left = chance.upTo(MOST_CALLS); left > 0; left--) await makeCall();
    const reply = chance.pick(["Done. All tests pass.", "I could not do it."]);
    ends.push(session.reply(reply));
    await publish({ type: "reply.ended", text: reply, calls: [], completed: true });
    await settle(runtime);
    await endRun(runtime);
    await runtime.scheduler.idle();
  }
  await runtime.close();
  return { session, findings, stopped };
}

async function audited(seed: number, session: Recording) {
  const { runtime, findings } = start(seed, false);
  const entries = session.entries.map((entry, at) => ({ ...entryOf(entry), line: at + 2 }));
  const forks = new Map<string, number>();
  for (const [at, { parentId }] of entries.entries())
    if (at > 0 && parentId !== entries[at - 1].id) forks.set(parentId, (forks.get(parentId) ?? 0) + 1);
  const player = new Player(runtime, { calls: new Map() }, forks);
  for (const entry of entries) await player.play(entry);
  await player.endTurn();
  await runtime.close();
  return findings;
}

/** Gives the invariants that broke. It needs the simulated clock. */
export async function checkAgreement(seed: number): Promise<string[]> {
  const { session, findings, stopped } = await live(seed);
  // The audit cannot tell the notice of a stop from a tool's output, and screens it too.
  const isOfNotice = (finding: string) => stopped.some((id) => finding.startsWith(`shield ${id} `));
  const found = (await audited(seed, session)).filter((finding) => !isOfNotice(finding));
  const [ours, theirs] = [findings.sort(), found.sort()];
  const at = ours.findIndex((finding, place) => finding !== theirs[place]);
  if (at < 0 && ours.length === theirs.length) return [];
  return [`12: the session has "${ours.at(at)}", and its audit "${theirs.at(at)}"`];
}
