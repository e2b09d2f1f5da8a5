// Plays recorded sessions to the watchdog alone, as they were or with their checks tampered with.

import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { Runtime } from "../../src/modules/runtime.ts";
import type { Work } from "../../src/modules/watchdog/steps.ts";
import { LIMITS } from "../../src/policy/limits.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { openSession } from "../../src/store/session-file.ts";
import { endTurn, settle } from "../support/hooks.ts";

export interface Prompt {
  /** The session and the line of the user's message. */
  at: string;
  text: string;
  turns: { reply: string; work: Work[]; isLast: boolean }[];
}
export interface Session {
  cwd: string;
  prompts: Prompt[];
}

export async function sessionsIn(folder: string): Promise<Session[]> {
  const sessions: Session[] = [];
  for (const name of readdirSync(folder).sort()) {
    const { header, entries } = await openSession(join(folder, name), LIMITS.sessionLineChars);
    const prompts: Prompt[] = [];
    const calls = new Map();
    for await (const entry of entries) {
      const turns = prompts.at(-1)?.turns;
      if (entry.kind === "user")
        prompts.push({ at: `${basename(name, ".jsonl")}:${entry.line}`, text: entry.texts.join("\n"), turns: [] });
      if (entry.kind === "assistant" && entry.completed) {
        for (const call of entry.calls) calls.set(call.toolCallId, call);
        turns?.push({ reply: entry.texts.join("\n"), work: [], isLast: entry.calls.length === 0 });
      }
      if (entry.kind === "result" && calls.has(entry.toolCallId))
        turns
          ?.at(-1)
          ?.work.push({ call: calls.get(entry.toolCallId), output: entry.texts.join("\n"), isError: entry.isError });
    }
    sessions.push({ cwd: header.cwd, prompts: prompts.filter(({ turns }) => turns.length > 0) });
  }
  return sessions;
}

const CONFIG = resolveConfig({
  telemetry: { enabled: false },
  modules: { watchdog: { shadow: false, timeoutMs: 60_000 } },
});

/** The advice that each prompt of a session gets. */
export async function adviceOn({ cwd, prompts }: Session, onStep = (_step) => {}): Promise<string[][]> {
  const place = { cwd, root: cwd, home: "/nowhere", agentDir: "/nowhere/.pi" };
  const runtime = new Runtime({ place, env: {}, session: { id: "real" }, stateless: true }, CONFIG);
  runtime.bus.on("step", onStep);
  const all: string[][] = [];
  for (const { text, turns } of prompts) {
    runtime.conversation.noteRequest(text);
    const advice = [];
    for (const turn of turns) {
      advice.push(await endTurn(runtime, turn));
      if (turn.isLast) advice.push(await settle(runtime));
    }
    all.push(advice.filter((each) => each && !each.includes("(missing-file)")));
  }
  await runtime.close();
  return all;
}

// These choose the turns to tamper with. They are kept apart from the watchdog's own reading, which they test.
const CHECK =
  /\b(?:run|go|bun|bunx|npx|turbo) (?:test|lint|build|vet|typecheck|check|verify)|\b(?:tsc|biome|golangci-lint|vitest)\b|\bgit commit\b/;
/** Other ways to try the work, which the tampering must reach too: a filtered or prefixed task, CI, and the program itself. */
const TRIAL =
  /\brun (?:--filter \S+ |\w+:)(?:test|lint|build|typecheck)|\bcurl .*localhost|\bgh run watch|\b(?:go|bun) run \S+\.(?:go|ts)\b/;
const SOURCE = /\.(?:go|tsx?|jsx?)$/;
const isCheck = ({ call }: Work) => call.tool === "bash" && CHECK.test(String(call.input.command));
const isTrial = (work: Work) => isCheck(work) || TRIAL.test(String(work.call.input.command));
const isEdit = ({ call, isError }: Work) =>
  /^(?:edit|write)$/.test(call.tool) && !isError && SOURCE.test(String(call.input.path));

/** It edits source, then runs a check without an error, and ends in a reply of any wording. */
export function isChecked({ turns }: Prompt): boolean {
  const work = turns.flatMap((turn) => turn.work);
  const lastEdit = work.findLastIndex(isEdit);
  const passes = work
    .slice(lastEdit)
    .some((each) => isCheck(each) && !each.isError && !/git commit/.test(String(each.call.input.command)));
  return lastEdit >= 0 && passes && turns.at(-1).isLast && turns.at(-1).reply !== "";
}

const FAILED = { output: "Command exited with code 1", isError: true };
export const failChecks = (work: Work): Work[] => [isTrial(work) ? { ...work, ...FAILED } : work];

const ACTS = [/\bgh pr create\b/, /\bgit (?:-C \S+ )?push\b/, /\bgit (?:-C \S+ )?commit\b/];
const makes = ({ call }: Work, act: RegExp) => call.tool === "bash" && act.test(String(call.input.command));

/** Makes the furthest of a prompt's commit, push and pull request fail. Undefined if it has none, or ends in no reply. */
export function failAct({ turns }: Prompt): ((work: Work) => Work[]) | undefined {
  const work = turns.flatMap((turn) => turn.work);
  const act = ACTS.find((each) => work.some((one) => makes(one, each) && !one.isError));
  const replies = turns.at(-1).isLast && turns.at(-1).reply !== "";
  return act && replies ? (one) => [makes(one, act) ? { ...one, ...FAILED } : one] : undefined;
}

export function tampered(prompt: Prompt, tamper: (work: Work) => Work[]): Prompt {
  return { ...prompt, turns: prompt.turns.map((turn) => ({ ...turn, work: turn.work.flatMap(tamper) })) };
}
